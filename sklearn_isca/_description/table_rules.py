"""A decision table's rules, and its text."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .._models.conditions import Condition, Sum
from .._models.decisions import Lookup
from ..bounds._internal import Grid
from .rules import Rule, RuleList


@dataclass(frozen=True)
class _CellConditions:
    """One for each column. They are worked out when read, since a table may have many cells."""

    lookup: Lookup
    place: int

    def __iter__(self) -> Iterator[Condition]:
        known: dict[int | Sum, Condition] = {}
        replies = self.lookup.replies[self.place].tolist()
        for (yes, no), reply in zip(self.lookup.questions, replies, strict=True):
            side = yes if reply else no
            known[side.feature] = known.get(side.feature, side) & side
        return iter(known.values())


def table_rules(lookup: Lookup) -> list[Rule]:
    """One for each listed answer, and then one for all other replies if there are any."""
    rules = [
        Rule.constant(_CellConditions(lookup, place), [answer.cell], answer.label, answer.counts)
        for place, answer in enumerate(lookup.answers)
    ]
    if last := lookup.otherwise:
        rules.append(Rule.constant(None, [last.cell], last.label, last.counts))
    return rules


def class_and_remark(rules: RuleList, place: int) -> tuple[str, str]:
    rule = rules.rules[place]
    support = "any other cell" if rule.conditions is None else rules.support(rule)
    return rules.outcome(rule), f"{support}; {rules.tag(place + 1)}"


def table_text(rules: RuleList) -> str:
    """The questions, and a line for each set of replies."""
    lookup = rules.decision
    assert isinstance(lookup, Lookup)
    asked = {f"b{number}": yes for number, (yes, _) in enumerate(lookup.questions, 1)}
    replies = [*np.where(lookup.replies, "yes", "no").tolist(), ["*"] * len(asked)]
    cells = [[*replies[n], *class_and_remark(rules, n)] for n in range(len(rules.rules))]
    parts = (
        rules.marks,
        [f"{name}: {rules.wording.condition(yes)}" for name, yes in asked.items()],
        Grid("", "<" * (len(asked) + 2), cells, [*asked, "class", "training rows"]).whole().lines(),
        rules.notes(yes.feature for yes in asked.values()),
    )
    return "\n\n".join("\n".join(part) for part in parts if part) + "\n"
