"""A fitted scorecard: rules with whole points, a threshold on their total, and a map to risk."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import expit

from .._arrays import Bools, Floats, Ints
from .._input.encoder import Encoder
from .._input.table import Table
from .._threads import ONE_THREAD, Threads
from .checks import require, require_arrays, require_indexes
from .decisions import Answer, Points, PointsTable
from .model import Model, Outcomes
from .splits import ColumnSplit


class Side(NamedTuple):
    """One condition of a rule: the rows that a split sends to the left, or those to the right."""

    split: ColumnSplit
    left: bool


Premise = tuple[Side, ...]  # a rule's conditions, by rising column


@dataclass(frozen=True)
class Card(Model):
    """A row's cell is its total less the lowest total. Points rise with the label ``positive``."""

    encoder: Encoder
    splits: tuple[ColumnSplit, ...]  # of all rules in turn
    lefts: tuple[bool, ...]  # the side of each split that its rule asks for
    lengths: tuple[int, ...]  # how many splits each rule has; none, for the base points
    points: tuple[int, ...]
    positive: int
    threshold: int  # the least total that predicts `positive`
    log_odds: tuple[float, float]  # of `positive`: at a total of 0, and for each point
    rows: Ints  # the training rows that meet each rule
    counts: Ints  # (cells, classes): the training rows

    @classmethod
    def uncounted(cls, encoder: Encoder, rules: Mapping[Premise, int], positive: int) -> Card:
        """A card that can add up points, and no more."""
        sides, nothing = list(chain(*rules)), np.arange(0)
        splits, lefts = tuple(s.split for s in sides), tuple(s.left for s in sides)
        lengths, points = tuple(map(len, rules)), tuple(rules.values())
        return cls(encoder, splits, lefts, lengths, points, positive, 0, (0, 1), nothing, nothing)

    @cached_property
    def premises(self) -> list[Premise]:
        sides = map(Side, self.splits, self.lefts)
        return [tuple(next(sides) for _ in range(length)) for length in self.lengths]

    @cached_property
    def possible_totals(self) -> Ints:
        """From the lowest to the highest, whether or not a row can have each."""
        pairs = list(zip(self.points, self.lengths, strict=True))
        low, high = (sum(end(p, 0) if length else p for p, length in pairs) for end in (min, max))
        return np.arange(low, high + 1)

    @property
    def n_classes(self) -> int:
        return int(self.counts.shape[1])

    @property
    def n_cell_numbers(self) -> int:
        return len(self.possible_totals)

    @property
    def possible_labels(self) -> Ints:
        return np.unique(self._labels)

    def apply(self, table: Table) -> Ints:
        return self._add_up(table)[0]

    def totals(self, table: Table) -> Ints:
        return np.asarray(self.possible_totals[self.apply(table)])

    def predict(self, table: Table) -> Ints:
        return np.asarray(self._labels[self.apply(table)])

    def outcomes(self, table: Table, threads: Threads = ONE_THREAD) -> Outcomes:
        cells = self.apply(table)
        return Outcomes(self._labels[cells], None, cells)

    def predict_proba(self, table: Table) -> Floats:
        return np.asarray(self._probabilities[self.apply(table)])

    def reads(self, column: int) -> bool:
        return any(split.column == column for split in self.splits)

    def decision(self) -> PointsTable:
        rules = [
            Points(points, tuple(split.side(left) for split, left in premise))
            for points, premise in zip(self.points, self.premises, strict=True)
        ]
        cells = self._labels.tolist(), range(len(self.counts)), self.counts, self._probabilities
        lowest = int(self.possible_totals[0])
        return PointsTable(rules, lowest, list(map(Answer, *cells)), self.rows.tolist())

    def count(self, table: Table, labels: Ints, n_classes: int) -> Ints:
        """The fields ``rows`` and ``counts`` as one array, which adds up over parts of a table."""
        cells, rows = self._add_up(table)
        counts = np.bincount(cells * n_classes + labels, minlength=self.n_cell_numbers * n_classes)
        return np.append(rows, counts)

    def with_counts(self, counted: Ints) -> Self:
        rows, counts = np.split(counted, [len(self.points)])
        return replace(self, rows=rows, counts=counts.reshape(self.n_cell_numbers, -1))

    def recounted(self, table: Table, labels: Ints, class_weights: Floats) -> Self:
        return self.with_counts(self.count(table, labels, len(class_weights)))

    def meets(self, values: Floats, columns: Sequence[int]) -> Bools:
        """For each rule, the rows that meet it. ``values`` has a row for each of ``columns``."""
        by_column = dict(zip(columns, values, strict=True))
        met = np.ones((len(self.points), values.shape[1]), dtype=bool)
        for own, premise in zip(met, self.premises, strict=True):
            for split, left in premise:
                own &= split.sends_left(by_column[split.column]) == left
        return met

    def _add_up(self, table: Table) -> tuple[Ints, Ints]:
        """Each row's cell, and how many rows meet each rule."""
        cells, rows = np.zeros(table.n_rows, np.int64), np.zeros(len(self.points), np.int64)
        used = sorted({split.column for split in self.splits}) or [0]
        for first, block in self.encoder.blocks(table, np.array(used)):
            met = self.meets(np.ascontiguousarray(block.T), used)
            totals = np.einsum("r,rn->n", np.array(self.points, dtype=np.int32), met)
            cells[first : first + len(block)] = totals - self.possible_totals[0]
            rows += [np.count_nonzero(own) for own in met] or 0
        return cells, rows

    @cached_property
    def _labels(self) -> Ints:
        return np.where(self.possible_totals >= self.threshold, self.positive, 1 - self.positive)

    @cached_property
    def _probabilities(self) -> Floats:
        if self.n_classes == 1:
            return np.ones((self.n_cell_numbers, 1))
        log_odds = self.log_odds[0] + self.log_odds[1] * self.possible_totals
        columns = _rising(expit(-log_odds[::-1]))[::-1], _rising(expit(log_odds))
        return np.column_stack(columns if self.positive else columns[::-1])

    def check(self) -> None:
        whole = (*self.points, *self.lengths, self.threshold, self.positive)
        require(all(type(number) is int for number in whole), "the card's points are not whole")
        is_aligned = len(self.splits) == len(self.lefts) == sum(self.lengths)
        require(is_aligned and min(self.lengths, default=0) >= 0, "a rule lacks its conditions")
        require(self.positive in (0, 1) and self.n_classes <= 2, "a card has two classes")
        n_cells = 1 + sum(abs(p) for p, n in zip(self.points, self.lengths, strict=True) if n)
        require_arrays(
            self, rows=("i", (len(self.points),)), counts=("i", (n_cells, self.n_classes))
        )
        require_indexes(self._labels, self.n_classes, "a label")
        intercept, slope = self.log_odds
        require(math.isfinite(intercept) and 0 < slope < math.inf, "risk must rise with points")
        for split in self.splits:
            require(isinstance(split, ColumnSplit), "a condition reads more than one column")
            split.check_against(self.encoder)

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}


def _rising(chances: Floats) -> Floats:
    """Strictly, even where they round to 1: limits on AUC need them to rank as the totals do.

    Neighbouring floats have neighbouring bit patterns.
    """
    places = np.arange(len(chances))
    bits = chances.clip(min=1e-300).view(np.int64) - places
    return np.asarray((np.minimum.accumulate(bits[::-1])[::-1] + places).view(np.float64))
