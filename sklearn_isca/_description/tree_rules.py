"""A tree's rules. Leaves of one class become one rule wherever one condition can say it."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from .._arrays import Array
from .._models.conditions import Condition, Sum
from .._models.decisions import Product, Sign
from .outline import Outline, Path
from .rules import Rule
from .wording import Wording


class _Region(NamedTuple):
    path: Path
    label: int
    nodes: list[int]  # leaves of the outline


def tree_rules(outline: Outline, classes: Array) -> list[Rule]:
    """Formulas first. Then the rules of each class together, those with most rows first."""
    leaves, constant = outline.leaves(), []
    regions = [
        _Region(outline.paths[n], outline.label[n], [n]) for n in leaves if n in outline.label
    ]
    for path, label, nodes in _joined(regions):
        cells = [cell for node in nodes for cell in outline.cells[node]]
        counts = outline.forks.counts[nodes].sum(axis=0)
        constant.append(Rule.constant(path.values(), cells, label, counts))
    constant.sort(key=lambda rule: (rule.outcome, -rule.counts.sum()))
    return [leaf_rule(outline, n, classes) for n in leaves if n not in outline.label] + constant


def leaf_rule(outline: Outline, node: int, classes: Array) -> Rule:
    """One leaf of the outline by itself."""
    conditions, counts = outline.paths[node].values(), outline.forks.counts[node]
    if isinstance(end := outline.forks.ends.get(node), Sign):
        right = sum(Rule.constant((), (), a.label, a.counts).right for a in end.answers)
        words = _formula(end, outline.wording, classes)
        return Rule(conditions, (node,), words, counts, np.asarray(right))
    return Rule.constant(conditions, outline.cells[node], outline.label[node], counts)


def _formula(sign: Sign, wording: Wording, classes: Array) -> str:
    """The choice on one line, and a line for each of its variables."""
    products = [term for term in sign.total if isinstance(term, Product)]
    variables = dict.fromkeys(factor for term in products for factor in term.factors)
    names = {variable: f"u{number}" for number, variable in enumerate(variables, 1)}
    parts = []
    for weight, factors in products:
        powers = [names[factor] + f"**{n}" * (n > 1) for factor, n in Counter(factors).items()]
        parts += ["*".join([str(weight), *powers])] * bool(weight)
    total = " + ".join(parts).replace("+ -", "- ")
    negative, positive = (wording.literal(classes[answer.label]) for answer in sign.answers)
    lines = [f"{positive} if {total} > 0, else {negative}"]
    for (column, centre, scale, limit), name in names.items():
        moved = f"{wording.name(column)} {'-' if centre >= 0 else '+'} {abs(centre)!r}"
        lines.append(
            f"{name} = ({moved}) / {scale!r}, clipped to [-{limit}, {limit}]; 0 if missing"
        )
    return "\n".join(lines)


def _joined(regions: list[_Region]) -> list[_Region]:
    """Join two regions of one class wherever they differ in one feature, and meet there."""
    kept: dict[int, _Region] = {}
    alike: dict[tuple[int, int | Sum, int], list[int]] = {}  # by all but one feature's condition
    for number, region in enumerate(regions):
        while True:
            hashes = {feature: hash(condition) for feature, condition in region.path.items()}
            total = sum(hashes.values())
            keys = [(region.label, feature, total - own) for feature, own in hashes.items()]
            partners = ((other, key[1]) for key in keys for other in alike.get(key, ()))
            for other, feature in partners:
                if other in kept and (union := _union(kept[other], region, feature)):
                    region = union
                    del kept[other]
                    break
            else:
                break
        kept[number] = region
        for key in keys:
            alike.setdefault(key, []).append(number)
    return list(kept.values())


def _union(first: _Region, second: _Region, feature: int | Sum) -> _Region | None:
    either = first.path[feature].joined(second.path[feature])
    if either is None or {**first.path, feature: either} != {**second.path, feature: either}:
        return None
    path = {**first.path, feature: either}
    if either == Condition(feature):
        del path[feature]
    return _Region(path, first.label, first.nodes + second.nodes)
