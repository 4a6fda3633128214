"""The kinds of split. Each routes rows, describes its two sides, and checks itself when loaded.

Rules, pictures and exports read a split through ``side``, and the compiled descent through
``kernel_form``. Values are as ``Encoder`` gives them: NaN if missing, and a code for a category.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._arrays import Bools, Floats
from .._input.encoder import Encoder
from .checks import require, require_indexes
from .conditions import Condition, Sum


class KernelForm(NamedTuple):
    """One node's entries in the arrays that ``descend`` reads. NaN stands for "does not apply"."""

    missing_left: bool = False
    threshold: float = math.nan
    band_low: float = math.nan
    band_high: float = math.nan
    sum_threshold: float = math.nan
    members: tuple[int, ...] = ()
    weights: tuple[float, ...] = ()


class Split(ABC):
    """A test that sends each row left or right."""

    missing_left: bool

    @property
    @abstractmethod
    def feature(self) -> int | Sum:
        """What is tested: a column, or a weighted sum of columns."""

    @abstractmethod
    def sends_left(self, values: Floats) -> Bools:
        """``values`` has an entry for each row; for a sum, one for each row and column."""

    @abstractmethod
    def side(self, left: bool) -> Condition:
        """The values of ``feature`` that go to one side."""

    @abstractmethod
    def kernel_form(self) -> KernelForm: ...

    @property
    def used_columns(self) -> tuple[int, ...]:
        feature = self.feature
        return feature.columns if isinstance(feature, Sum) else (feature,)

    def check_against(self, encoder: Encoder) -> None:
        require(type(self.missing_left) is bool, "a split has no route for missing values")
        is_column = (type(c) is int and 0 <= c < encoder.n_columns for c in self.used_columns)
        require(all(is_column), "the model has a column out of range")


@dataclass(frozen=True)
class ColumnSplit(Split):
    """A split that reads one column."""

    column: int

    @property
    def feature(self) -> int:
        return self.column

    def is_ambiguous(self, values: Floats) -> Bools:
        """The values whose side depends on how the split was rounded."""
        return np.zeros(len(values), dtype=bool)


@dataclass(frozen=True)
class Cut(ColumnSplit):
    """Left go the numbers up to ``threshold``.

    Rows with ``low < x <= high`` of the ``rounding_band`` are ambiguous; see ``_binning.rounding``.
    """

    threshold: float
    missing_left: bool
    rounding_band: tuple[float, float] | None = None

    def sends_left(self, values: Floats) -> Bools:
        return ~(values > self.threshold) if self.missing_left else values <= self.threshold

    def is_ambiguous(self, values: Floats) -> Bools:
        if self.rounding_band is None:
            return super().is_ambiguous(values)
        low, high = self.rounding_band
        return (low < values) & (values <= high)

    def side(self, left: bool) -> Condition:
        return Condition.side_of(self.column, self.threshold, left, self.missing_left == left)

    def kernel_form(self) -> KernelForm:
        return KernelForm(self.missing_left, self.threshold, *self.rounding_band or ())

    def check_against(self, encoder: Encoder) -> None:
        super().check_against(encoder)
        low, high = self.rounding_band or (0.0, 0.0)
        require(not math.isnan(self.threshold) and low <= high, "a cut is not a number")


@dataclass(frozen=True)
class CategorySet(ColumnSplit):
    """Left go the categories whose codes are ``members``, which rise. New categories go right."""

    members: tuple[int, ...]
    missing_left: bool

    def sends_left(self, values: Floats) -> Bools:
        left = np.isin(values, self.members)
        return left | np.isnan(values) if self.missing_left else left

    def side(self, left: bool) -> Condition:
        codes = frozenset(self.members)
        return Condition(self.column, self.missing_left == left, codes=codes, negated=not left)

    def kernel_form(self) -> KernelForm:
        return KernelForm(self.missing_left, members=self.members)

    def check_against(self, encoder: Encoder) -> None:
        super().check_against(encoder)
        require_indexes(self.members, len(encoder.categories[self.column]), "a category")
        require((np.diff(self.members) > 0).all(), "a set of categories is out of order")


@dataclass(frozen=True)
class IsMissing(ColumnSplit):
    """Missing values go right, and all others left."""

    missing_left = False

    def sends_left(self, values: Floats) -> Bools:
        return np.asarray(values == values)

    def side(self, left: bool) -> Condition:
        return Condition.side_of(self.column, math.inf, left, missing=not left)

    def kernel_form(self) -> KernelForm:
        return KernelForm(threshold=math.inf)


@dataclass(frozen=True)
class WeightedSum(Split):
    """Left go the rows whose ``Sum`` is at most ``threshold``. A sum of NaN counts as missing."""

    columns: tuple[int, ...]
    weights: tuple[float, ...]
    threshold: float
    missing_left: bool

    @property
    def feature(self) -> Sum:
        return Sum(self.columns, self.weights)

    def sends_left(self, values: Floats) -> Bools:
        totals = self.feature.of(values)
        return ~(totals > self.threshold) if self.missing_left else totals <= self.threshold

    def side(self, left: bool) -> Condition:
        return Condition.side_of(self.feature, self.threshold, left, self.missing_left == left)

    def kernel_form(self) -> KernelForm:
        return KernelForm(self.missing_left, sum_threshold=self.threshold, weights=self.weights)

    def check_against(self, encoder: Encoder) -> None:
        super().check_against(encoder)
        require(len(self.columns) == len(self.weights) > 0, "a sum lacks a weight for each column")
        require(encoder.categories.keys().isdisjoint(self.columns), "a sum holds categories")
        is_finite = all(map(math.isfinite, (*self.weights, self.threshold)))
        require(is_finite, "a weight or the threshold of a sum is not a finite number")
