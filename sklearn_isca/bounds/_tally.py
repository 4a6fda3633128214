"""Sparse counts of rows by what a classifier did with them. Every limit is read from these."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._tails import Floats

Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

_BLOCK = 2**16  # rows at a time, so that their keys stay in the processor's cache
_DOUBTFUL, _NAMED, _N_FLAGS = 1, 2, 4


@dataclass(frozen=True, eq=False)
class Tally:
    """One entry for each kind of row that occurs. Tallies of different rows add with ``+``.

    All fields are arrays with one value for each entry. The last three are there if asked for.
    """

    cell: Ints  # a leaf or a subgroup, numbered from 0
    true: Ints  # the class, numbered from 0
    predicted: Ints  # likewise, or -1 for a label that is not among the classes
    doubtful: Bools  # within rounding of a cut, so that it might have gone either way
    named: Bools  # the model points to the row, so it is no fair test
    count: NDArray[np.int64]
    rival: Ints | None = None  # what another model predicts
    score: Floats | None = None  # a column for each class that is set against the rest
    rival_score: Floats | None = None

    @classmethod
    def from_rows(
        cls,
        true: Ints,
        predicted: Ints,
        *,
        cells: Ints | None = None,
        counted: Bools | None = None,
        doubtful: Bools | None = None,
        named: Sequence[int] | Ints = (),
        **further: Any,
    ) -> Tally:
        """Count the rows that are ``counted`` (by default all). ``named`` holds row numbers.

        ``further`` are the optional fields. With scores, each row stays an entry of its own.
        """
        flags = np.zeros(len(true), np.int8) if doubtful is None else doubtful.astype(np.int8)
        flags[np.asarray(named, dtype=np.intp)] |= _NAMED
        if further:
            ones, marks = np.ones(len(true), np.int64), (flags & _DOUBTFUL > 0, flags & _NAMED > 0)
            cells = 0 * ones if cells is None else cells * ones
            each = cls(cells, true, predicted, *marks, ones, **further)
            each = each if counted is None else each.where(counted)
            return each.merged() if each.score is None else each
        n_cells = 1 if cells is None else int(cells.max(initial=0)) + 1
        shape = n_cells, int(true.max(initial=0)) + 1, int(predicted.max(initial=0)) + 2, _N_FLAGS
        size = math.prod(shape)

        def keys_of(rows: slice) -> Ints:
            keys = true[rows].astype(np.int64)
            if cells is not None:
                keys += cells[rows].astype(np.int64) * shape[1]
            keys *= shape[2]
            keys += predicted[rows]
            keys += 1
            keys *= _N_FLAGS
            keys += flags[rows]
            return keys if counted is None else keys[counted[rows]]

        if size > max(len(true), _BLOCK):
            return cls._from_keys(*np.unique(keys_of(slice(None)), return_counts=True), shape)
        counts, block = np.zeros(size, np.int64), max(size, _BLOCK)
        for start in range(0, len(true), block):
            counts += np.bincount(keys_of(slice(start, start + block)), minlength=size)
        keys = np.flatnonzero(counts)
        return cls._from_keys(keys, counts[keys], shape)

    @classmethod
    def _from_keys(cls, keys: Ints, counts: Ints, shape: tuple[int, ...]) -> Tally:
        cell, true, predicted, flags = np.unravel_index(keys, shape)
        doubtful, named = (flags & _DOUBTFUL) > 0, (flags & _NAMED) > 0
        return cls(cell, true, predicted - 1, doubtful, named, counts.astype(np.int64))

    @property
    def columns(self) -> dict[str, Any]:
        return {name: values for name, values in vars(self).items() if values is not None}

    def __add__(self, other: Tally) -> Tally:
        both = {k: np.concatenate([v, other.columns[k]]) for k, v in self.columns.items()}
        return Tally(**both).merged()

    def merged(self) -> Tally:
        """With equal entries joined, in the order that ``from_rows`` gives them."""
        keys = np.zeros(len(self.count), np.int64)
        for codes in self.cell, self.true, self.predicted, self.named, self.doubtful, self.rival:
            if codes is not None:
                keys = keys * (int(codes.max(initial=0)) + 2) + codes + 1
        scores = [
            own for both in (self.score, self.rival_score) if both is not None for own in both.T
        ]
        keys = keys.astype(np.min_scalar_type(keys.max(initial=0)))  # small ones sort much faster
        order = np.lexsort([*scores, keys])
        is_first = np.arange(len(keys)) == 0
        for values in keys, *scores:
            is_first[1:] |= values[order[1:]] != values[order[:-1]]
        counts = np.add.reduceat(self.count[order], np.flatnonzero(is_first))
        return replace(self.where(order[is_first]), count=counts)

    def where(self, selected: Bools | Ints) -> Tally:
        return Tally(**{name: values[selected] for name, values in self.columns.items()})

    def of_rival(self) -> Tally:
        """The same rows, as the rival answered them."""
        assert self.rival is not None
        sure = np.zeros_like(self.doubtful)
        return replace(self, predicted=self.rival, score=self.rival_score, doubtful=sure)

    def without_scores(self) -> Tally:
        return self if self.score is None else replace(self, score=None, rival_score=None).merged()

    @property
    def wrong(self) -> Bools:
        return np.asarray(self.true != self.predicted)

    @property
    def missed(self) -> Bools:
        """The entries that count as errors: those that are wrong or in doubt."""
        return self.wrong | self.doubtful

    def total(self, where: Bools | bool = True) -> int:
        """The number of rows in the entries that ``where`` selects."""
        return int(self.count.sum(where=where))

    def sum_by(self, keys: Ints, size: int, where: Bools | bool = True) -> NDArray[np.int64]:
        """``total`` for each value below ``size`` of a field, such as ``cell`` or ``true``."""
        sums = np.zeros(size, np.int64)
        np.add.at(sums, keys, self.count * where)
        return sums
