"""A model as a list of rules. Every possible row meets exactly one of them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from .._models.conditions import Condition
from .outline import Outline, Path
from .wording import Wording


class Rule(NamedTuple):
    conditions: Sequence[Condition]
    outcome: str
    remark: str = ""


class _Region(NamedTuple):
    path: Path
    label: int
    rows: int
    agreeing: int


def format_rules(wording: Wording, rules: Iterable[Rule], *, show_missing: bool = True) -> str:
    """A paragraph for each rule, with a condition on each line, and then the notes."""
    if not show_missing:
        rules = _for_complete_rows(rules)
    paragraphs: list[str] = []
    words: dict[Condition, str] = {}  # the rules of a deep tree share most of their conditions
    for conditions, outcome, remark in rules:
        words.update({c: wording.condition(c) for c in conditions if c not in words})
        premise = "\nand  ".join(words[condition] for condition in conditions)
        conclusion = outcome.replace("\n", "\n     ") + (f"  [{remark}]" if remark else "")
        paragraphs.append(
            f"if   {premise}\nthen {conclusion}" if premise else f"always {conclusion}"
        )
    if notes := wording.notes((condition.feature for condition in words), show_missing):
        paragraphs.append("\n".join(notes))
    return "\n\n".join(paragraphs) + "\n"


def _for_complete_rows(rules: Iterable[Rule]) -> list[Rule]:
    return [
        Rule([replace(c, missing=False) for c in conditions if not c.has_all_values], *rest)
        for conditions, *rest in rules
        if all(condition.has_values for condition in conditions)
    ]


def tree_rules(outline: Outline) -> list[Rule]:
    """The rules of each class together, those with most rows first."""
    rules, regions = [], []
    for leaf in outline.leaves():
        path, counts = outline.paths[leaf], outline.tree.counts[leaf]
        if leaf in outline.formulas:
            rules.append(Rule(list(path.values()), outline.formulas[leaf], rows(counts.sum())))
        else:
            label = outline.label[leaf]
            regions.append(_Region(path, label, int(counts.sum()), int(counts[label])))
    for path, label, size, agreeing in sorted(_joined(regions), key=lambda r: (r.label, -r.rows)):
        rules.append(Rule(list(path.values()), outline.labels[label], support(agreeing, size)))
    return rules


def rows(count: int) -> str:
    return f"{count:,} row" + "s" * (int(count) != 1)


def support(agreeing: int, count: int) -> str:
    return f"{agreeing:,} of {rows(count)}" if count else "no rows"


def _joined(regions: list[_Region]) -> list[_Region]:
    """Join two regions of one class wherever they differ in one column, and meet there."""
    kept: dict[int, _Region] = {}
    alike: dict[tuple[int, int, int], list[int]] = {}  # by all but one column's condition
    for number, region in enumerate(regions):
        while True:
            hashes = {column: hash(condition) for column, condition in region.path.items()}
            total = sum(hashes.values())
            keys = [(region.label, column, total - own) for column, own in hashes.items()]
            partners = ((other, key[1]) for key in keys for other in alike.get(key, ()))
            for other, column in partners:
                if other in kept and (union := _union(kept[other], region, column)):
                    region = union
                    del kept[other]
                    break
            else:
                break
        kept[number] = region
        for key in keys:
            alike.setdefault(key, []).append(number)
    return list(kept.values())


def _union(first: _Region, second: _Region, column: int) -> _Region | None:
    either = first.path[column].joined(second.path[column])
    if either is None or {**first.path, column: either} != {**second.path, column: either}:
        return None
    path = {**first.path, column: either}
    if either == Condition(column):
        del path[column]
    return _Region(path, first.label, first.rows + second.rows, first.agreeing + second.agreeing)
