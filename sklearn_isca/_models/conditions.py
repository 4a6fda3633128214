"""Sets of values of one feature: what a side of a split, or a path of splits, lets through."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .._arrays import Bools, Floats


class Sum(NamedTuple):
    """A weighted sum of numeric columns, added up from left to right in float64."""

    columns: tuple[int, ...]
    weights: tuple[float, ...]

    def of(self, values: Floats) -> Floats:
        """Term by term, since a matrix product may round a row differently in another batch."""
        totals = np.zeros(len(values))
        with np.errstate(all="ignore"):
            for weight, column in zip(self.weights, values.T, strict=True):
                totals += weight * column
        return totals


@dataclass(frozen=True)
class Condition:
    """A set of values of one feature. ``a & b`` is the intersection.

    It holds the numbers with ``above < x <= up_to``, or the category ``codes`` (all others, if
    ``negated``); and missing values, if ``missing``. Fields of the other kind keep their defaults.
    """

    feature: int | Sum  # a column, or a weighted sum of columns
    missing: bool = True
    above: float | None = None  # not minus infinity, which is a value
    up_to: float = math.inf
    codes: frozenset[int] = frozenset()
    negated: bool = True

    @classmethod
    def side_of(cls, feature: int | Sum, threshold: float, left: bool, missing: bool) -> Condition:
        """The numbers up to ``threshold`` if ``left``, and otherwise those above it."""
        if left:
            return cls(feature, missing, up_to=threshold)
        return cls(feature, missing, above=threshold)

    def __and__(self, other: Condition) -> Condition:
        if self.negated:
            codes = self.codes | other.codes if other.negated else other.codes - self.codes
        else:
            codes = self.codes - other.codes if other.negated else self.codes & other.codes
        return Condition(
            self.feature,
            self.missing and other.missing,
            max((end for end in (self.above, other.above) if end is not None), default=None),
            min(self.up_to, other.up_to),
            codes,
            self.negated and other.negated,
        )

    def holds(self, values: Floats) -> Bools:
        """For each of the feature's values, as ``Encoder`` gives them."""
        inside = (values <= self.up_to) & (np.isin(values, list(self.codes)) != self.negated)
        if self.above is not None:
            inside &= values > self.above
        return np.asarray(inside | (self.missing & np.isnan(values)))

    def joined(self, other: Condition) -> Condition | None:
        """The union with a disjoint condition, if one condition can say it."""
        missing = self.missing or other.missing
        for first, second in ((self, other), (other, self)):
            if not second.has_values:
                return replace(first, missing=missing)
            if first.has_values and first.up_to == second.above:
                return replace(first, missing=missing, up_to=second.up_to)
            if not second.negated:
                codes = first.codes - second.codes if first.negated else first.codes | second.codes
                return replace(first, missing=missing, codes=codes)
        return None

    @property
    def has_values(self) -> bool:
        """Whether anything but a missing value meets it."""
        has_numbers = self.above is None or self.above < self.up_to
        return has_numbers and (self.negated or bool(self.codes))

    @property
    def has_all_values(self) -> bool:
        return self == Condition(self.feature, self.missing)

    @property
    def is_empty(self) -> bool:
        return not (self.missing or self.has_values)
