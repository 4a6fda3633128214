"""A model as a numbered list of rules. Every possible row meets exactly one of them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from .._arrays import Array, Floats, Ints
from .._fits.record import TableFit
from .._fits.unchecked import warn_if_unchecked
from .._input.encoder import Encoder
from .._input.table import Table
from .._models.conditions import Condition, Sum
from .._models.decisions import Forks, Lookup
from ..bounds import Certificate
from ..bounds._internal import (
    Block,
    Bullets,
    Grid,
    Sentences,
    confidence,
    limit_words,
    rounded_up,
    unchecked_in,
)
from .rule_limits import rule_limits
from .wording import Wording, plain

_MOST_WEIGHTS_LISTED = 12
_OTHERWISE = "no other rule applies"


class Rule(NamedTuple):
    conditions: Iterable[Condition] | None  # None for the rows that meet no other rule
    leaves: tuple[int, ...]  # as `apply` numbers them
    outcome: int | str  # one of the model's classes, or a formula
    counts: Ints  # its training rows, by class
    right: Ints  # those of them that it predicts correctly

    @classmethod
    def constant(
        cls, conditions: Iterable[Condition] | None, leaves: Iterable[int], label: int, counts: Ints
    ) -> Rule:
        right = np.where(np.arange(len(counts)) == label, counts, 0)
        return cls(conditions, tuple(sorted(leaves)), label, counts, right)


@dataclass(frozen=True)
class RuleList:
    """The one source of the numbers in the text, the pictures and the data. They start at 1."""

    fit: TableFit
    certificate: Certificate  # the fit's own, or that restated for a search or another delta
    wording: Wording
    decision: Forks | Lookup
    rules: Sequence[Rule]

    @cached_property
    def classes(self) -> Array:
        """The user's labels, in the model's order."""
        return self.fit.model_classes

    @property
    def class_weights(self) -> Floats:
        return np.asarray(self.fit.model.class_weights)

    @property
    def marks(self) -> list[str]:
        """What stands in front of limits that rest on an unchecked bound."""
        return unchecked_in(self.certificate.assumptions)

    @cached_property
    def limits(self) -> Floats | None:
        """On each rule's error; ``None`` if the theorem or an old file has none."""
        warn_if_unchecked(self.certificate)
        return rule_limits(self.fit, [list(rule.leaves) for rule in self.rules], self.certificate)

    @cached_property
    def numbers(self) -> dict[int, int]:
        """The rule of each leaf."""
        return {leaf: n for n, rule in enumerate(self.rules, 1) for leaf in rule.leaves}

    @cached_property
    def is_weighted(self) -> bool:
        return bool(np.ptp(self.class_weights) > 1e-9 * self.class_weights.max())

    def limit(self, number: int) -> float | None:
        return None if self.limits is None else float(self.limits[number - 1])

    def records(self) -> list[dict[str, Any]]:
        words = cache(self.wording.condition)  # a deep tree's rules share most conditions
        return [
            {
                "rule": number,
                "leaves": list(leaves),
                "conditions": [_OTHERWISE] if conditions is None else list(map(words, conditions)),
                "prediction": outcome if isinstance(outcome, str) else plain(self.classes[outcome]),
                "rows": int(counts.sum()),
                "errors": int(counts.sum() - right.sum()),
                "error_bound": self.limit(number),
            }
            for number, (conditions, leaves, outcome, counts, right) in enumerate(self.rules, 1)
        ]

    def text(self, *, show_missing: bool = True) -> str:
        rules = dict(enumerate(self.rules, 1))
        if not show_missing:
            rules = _for_complete_rows(rules)
        features = {c.feature for rule in rules.values() for c in rule.conditions or ()}
        notes = "\n".join(self.notes(features, show_missing=show_missing))
        return "\n\n".join(filter(None, [*self.marks, *self._paragraphs(rules), notes])) + "\n"

    def blocks(self) -> list[Block]:
        """For a report."""
        remark = (
            "This model has no limits for single rules."
            if self.limits is None
            else "The rules' limits are a separate statement. A rule with few rows has a wide "
            "limit, even if it was right on all of them."
        )
        features = {c.feature for rule in self.rules for c in rule.conditions or ()}
        header = ["Rule", "If all of this is true", "Answer", "Right in training", "Error at most"]
        cells = [
            [
                str(record["rule"]),
                record["conditions"] or ["always"],
                self.outcome(rule).splitlines(),
                self.support(rule).split(", "),
                limit_words(record["error_bound"]),
            ]
            for rule, record in zip(self.rules, self.records(), strict=True)
        ]
        return [
            Sentences([f"Every row meets exactly one rule, and gets that rule's answer. {remark}"]),
            Bullets("", self.notes(features)),
            Grid("", "><<>>", cells, header).whole(),
        ]

    def explain(self, table: Table) -> Array:
        """Each row's rule, as it applies to that row: it mentions only its own missing values."""
        leaves, places = np.unique(self.fit.model.apply(table), return_inverse=True)
        if not all(leaf in self.numbers for leaf in leaves.tolist()):
            raise ValueError(
                "Some row meets no rule, because a column that held only True and False in fit "
                "holds other numbers now. Convert it with column.astype(bool)."
            )
        numbers = [self.numbers[leaf] for leaf in leaves.tolist()]
        words = cache(self.wording.condition)

        @cache
        def paragraph(number: int, missing: tuple[int | Sum, ...] = ()) -> str:
            if (conditions := self.rules[number - 1].conditions) is None:
                return self._paragraph(number, [_OTHERWISE])
            met = [
                Condition(c.feature, negated=False)
                if c.feature in missing
                else replace(c, missing=False)
                for c in conditions
            ]
            lines = [words(c) for c in met if not c.has_all_values]
            present = (f"{self.wording.name_of(c.feature)} has a value" for c in met)
            return self._paragraph(number, lines or present)

        texts = np.array(list(map(paragraph, numbers)), dtype=object)[places]
        features = {c.feature for n in numbers for c in self.rules[n - 1].conditions or ()}
        for row, missing in _missing_features(self.wording.encoder, table, list(features)):
            texts[row] = paragraph(numbers[places[row]], missing)
        return texts

    def outcome(self, rule: Rule) -> str:
        is_formula = isinstance(rule.outcome, str)
        return str(rule.outcome) if is_formula else self.wording.literal(self.classes[rule.outcome])

    def support(self, rule: Rule) -> str:
        """How many of its training rows a rule gets right."""
        n_rows, weight = rule.counts.sum(), rule.counts @ self.class_weights
        words = f"{rule.right.sum():,} of {rows(n_rows)}" if n_rows else "no rows"
        if self.is_weighted and weight > 0:
            words += f", {rule.right @ self.class_weights / weight:.0%} by weight"
        return words

    def tag(self, number: int) -> str:
        """A rule's number and its limit."""
        if (limit := self.limit(number)) is None:
            return f"rule {number}"
        shown = rounded_up(limit)
        words = f"error at most {shown}" if float(shown) < 1 else "no limit on the error"
        return f"rule {number}: {words}"

    def remark(self, number: int) -> str:
        return f"{self.support(self.rules[number - 1])}; {self.tag(number)}"

    def notes(self, features: Iterable[int | Sum], *, show_missing: bool = True) -> list[str]:
        """What a reader must know about rules on these features."""
        notes = self.wording.notes(features, show_missing)
        if self.limits is not None:
            notes.append(
                f"With probability at least {confidence(self.certificate.delta)}, every rule's "
                "true error rate is within its limit."
            )
        if self.is_weighted:
            notes += [
                f"The classes were weighted ({self._weights()}).",
                "Rules follow the weighted rows, so a rule can predict a class that most of its "
                "rows do not have.",
                *["The limits ignore the weights."] * (self.limits is not None),
            ]
        return notes

    def _weights(self) -> str:
        weights = self.class_weights / self.class_weights[self.class_weights > 0].min()
        listed = [
            f"{self.wording.literal(label)}: {weight:.4g}"
            for label, weight in zip(self.classes[:_MOST_WEIGHTS_LISTED], weights, strict=False)
        ]
        return ", ".join(listed + ["..."] * (len(weights) > len(listed)))

    def _paragraphs(self, rules: dict[int, Rule]) -> Iterator[str]:
        words = cache(self.wording.condition)
        for number, rule in rules.items():
            lines = [_OTHERWISE] if rule.conditions is None else map(words, rule.conditions)
            yield self._paragraph(number, lines)

    def _paragraph(self, number: int, lines: Iterable[str]) -> str:
        """A condition on each line, and then the outcome."""
        premise, outcome = "\nand  ".join(lines), self.outcome(self.rules[number - 1])
        conclusion = outcome.replace("\n", "\n     ") + f"  [{self.remark(number)}]"
        return f"if   {premise}\nthen {conclusion}" if premise else f"always {conclusion}"


def _missing_features(
    encoder: Encoder, table: Table, features: list[int | Sum]
) -> Iterator[tuple[int, tuple[int | Sum, ...]]]:
    """The rows that lack a value of some of these features, each with those that it lacks."""
    sums = [own if isinstance(own, Sum) else Sum((own,), (1.0,)) for own in features]
    columns = np.unique([column for own in sums for column in own.columns])
    for first, block in encoder.blocks(table, columns) if features else ():
        values = [own.of(block[:, columns.searchsorted(own.columns)]) for own in sums]
        missing = np.isnan(values).T
        for row in np.flatnonzero(missing.any(axis=1)).tolist():
            yield first + row, tuple(compress(features, missing[row]))


def rows(count: int) -> str:
    return f"{count:,} row" + "s" * (int(count) != 1)


def _for_complete_rows(rules: dict[int, Rule]) -> dict[int, Rule]:
    kept = {}
    for number, rule in rules.items():
        conditions = list(rule.conditions or ())
        if all(condition.has_values for condition in conditions):
            shown = [replace(c, missing=False) for c in conditions if not c.has_all_values]
            kept[number] = rule._replace(conditions=shown)
    return kept
