"""A decision table as a picture."""

from typing import Any

import numpy as np

from .._arrays import Floats
from .._description.rules import RuleList
from .._description.table_rules import class_and_remark
from .._models.decisions import Lookup
from .canvas import INK, PLAIN, axes_or_new, class_legend, tinted

_MOST_CATEGORIES_DRAWN = 3
_MOST_CLASSES_IN_LEGEND = 12
_INCHES_A_LINE = 0.24


def draw_table(lookup: Lookup, rules: RuleList, colours: Floats, ax: Any, most: int) -> Any:
    """A line for each leaf: a filled square for yes, and a bar of its training rows by class."""
    wording, classes, n_bits = rules.wording, rules.classes, len(lookup.questions)
    counts = np.array([answer.counts for answer in lookup.answers])
    sizes = counts.sum(axis=1)
    shown = np.sort(np.argsort(-sizes, kind="stable")[:most])
    bits = [wording.condition(yes, _MOST_CATEGORIES_DRAWN) for yes, _ in lookup.questions]
    heading = 0.05 * max(map(len, bits), default=0)
    ax = axes_or_new(ax, (7.5 + 0.3 * n_bits, 1.2 + heading + _INCHES_A_LINE * (len(shown) + 2)))

    y, x = np.indices((len(shown), n_bits)).reshape(2, -1)
    fills = np.where(lookup.replies[shown].ravel(), INK, "white").tolist()
    ax.bar(x, 0.7, 0.7, y - 0.35, color=fills, edgecolor=INK, linewidth=0.6)
    span = 8 + n_bits / 3
    widths = counts[shown] * span / sizes.max()
    y, label = np.nonzero(widths)
    lefts = n_bits + widths.cumsum(axis=1) - widths
    ax.barh(y, widths[y, label], 0.7, lefts[y, label], color=tinted(colours[label], 0.8))

    remarks = ["{}  [{}]".format(*class_and_remark(rules, cell)) for cell in shown]
    if len(shown) < len(sizes):
        remarks.append(f"... {len(sizes) - len(shown):,} smaller cells")
    if lookup.otherwise:
        remarks.append("{}  [{}]".format(*class_and_remark(rules, len(sizes))))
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
