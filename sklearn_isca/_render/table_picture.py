"""A decision table as rules, as text and as a picture."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._arrays import Floats
from .._description.rules import Rule, RuleList
from .._description.structure import gini
from .._description.wording import Wording
from .._models.conditions import Condition
from .._models.decision_table import DecisionTable
from .canvas import INK, PLAIN, axes_or_new, class_legend, tinted

_MOST_CATEGORIES_DRAWN = 3
_MOST_CLASSES_IN_LEGEND = 12
_INCHES_A_LINE = 0.24


def _questions(
    model: DecisionTable, wording: Wording, most_categories: int | None = None
) -> list[str]:
    sides = zip(model.splits, model.yes_is_left.tolist(), strict=True)
    return [wording.side(split, left, most_categories) for split, left in sides]


@dataclass(frozen=True)
class _CellConditions:
    """One for each column. They are worked out when read, since a table may have many cells."""

    model: DecisionTable
    key: int

    def __iter__(self) -> Iterator[Condition]:
        known: dict[int, Condition] = {}
        for place, split in enumerate(self.model.splits, 1):
            side = split.side(left=not self.key >> len(self.model.splits) - place & 1)
            known[split.column] = known.get(split.column, side) & side
        return iter(known.values())


def table_rules(model: DecisionTable) -> list[Rule]:
    """One for each stored cell, and then one for all other cells if there are any."""
    keys, labels = model.keys.tolist(), model.label.tolist()
    rules = [
        Rule.constant(_CellConditions(model, key), [cell], labels[cell], model.counts[cell])
        for cell, key in enumerate(keys)
    ]
    if model.n_leaves > len(keys):
        rules.append(Rule.constant(None, [len(keys)], labels[-1], np.zeros(model.n_classes, int)))
    return rules


def _class_and_remark(rules: RuleList, cell: int) -> tuple[str, str]:
    rule = rules.rules[cell]
    support = "any other cell" if rule.conditions is None else rules.support(rule)
    return rules.outcome(rule), f"{support}; {rules.tag(cell + 1)}"


def format_table(model: DecisionTable, rules: RuleList) -> str:
    names = [f"b{number}" for number in range(1, len(model.splits) + 1)]
    questions = zip(names, _questions(model, rules.wording), strict=True)
    answers = [*np.where(model.answers, "yes", "no").tolist(), ["*"] * len(names)]
    table = [
        [*names, "class", "training rows"],
        *([*answers[cell], *_class_and_remark(rules, cell)] for cell in range(model.n_leaves)),
    ]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = ["  ".join(map(str.ljust, line, widths)).rstrip() for line in table]
    parts = list(map(": ".join, questions)), lines, rules.notes(model.columns.tolist())
    return "\n\n".join("\n".join(part) for part in parts if part) + "\n"


def draw_table(model: DecisionTable, rules: RuleList, colours: Floats, ax: Any, most: int) -> Any:
    """A line for each leaf: a filled square for yes, and a bar of its training rows by class."""
    wording, classes, n_bits = rules.wording, rules.classes, len(model.splits)
    sizes = model.counts.sum(axis=1)
    shown = np.sort(np.argsort(-sizes, kind="stable")[:most])
    bits = _questions(model, wording, _MOST_CATEGORIES_DRAWN)
    heading = 0.05 * max(map(len, bits), default=0)
    ax = axes_or_new(ax, (7.5 + 0.3 * n_bits, 1.2 + heading + _INCHES_A_LINE * (len(shown) + 2)))

    y, x = np.indices((len(shown), n_bits)).reshape(2, -1)
    fills = np.where(model.answers[shown].ravel(), INK, "white").tolist()
    ax.bar(x, 0.7, 0.7, y - 0.35, color=fills, edgecolor=INK, linewidth=0.6)
    span = 8 + n_bits / 3
    widths = model.counts[shown] * span / sizes.max()
    y, label = np.nonzero(widths)
    lefts = n_bits + widths.cumsum(axis=1) - widths
    ax.barh(y, widths[y, label], 0.7, lefts[y, label], color=tinted(colours[label], 0.8))

    remarks = ["{}  [{}]".format(*_class_and_remark(rules, cell)) for cell in shown]
    if len(shown) < len(sizes):
        remarks.append(f"... {len(sizes) - len(shown):,} smaller cells")
    if model.n_leaves > len(sizes):
        remarks.append("{}  [{}]".format(*_class_and_remark(rules, len(sizes))))
    ax.set(xlim=(-0.6, n_bits + span + 0.2), ylim=(len(remarks) - 0.4, -0.6), frame_on=False)
    ax.tick_params(length=0, labelsize=8, labeltop=True, labelbottom=False)
    ax.set_xticks(range(n_bits), bits, rotation=40, ha="left", rotation_mode="anchor", **PLAIN)
    ax.yaxis.tick_right()
    ax.set_yticks(range(len(remarks)), remarks, **PLAIN)
    ax.set_xlabel("filled: yes    bars: training rows by class", fontsize=8, loc="left")
    if len(classes) <= _MOST_CLASSES_IN_LEGEND:
        below = {"loc": "upper left", "bbox_to_anchor": (0, 0), "ncols": 4, "borderaxespad": 2}
        class_legend(ax, classes, tinted(colours, 0.8), frameon=False, fontsize=8, **below)
    return ax


def bit_importances(model: DecisionTable) -> Floats:
    """Each column's share of the fall in Gini impurity, taking the questions in turn."""
    weights, impurities = model.counts * model.class_weights, []
    for shift in range(len(model.splits), -1, -1):
        firsts = np.flatnonzero(np.diff(model.keys >> shift, prepend=-1))
        cells = np.add.reduceat(weights, firsts)
        impurities.append(gini(cells) @ cells.sum(axis=1))
    falls = -np.diff(impurities)
    falls[falls < 1e-12 * impurities[0]] = 0  # rounding
    totals = np.bincount(model.columns, falls, minlength=model.encoder.n_columns)
    return totals / (totals.sum() or 1.0)
