"""A fitted decision table: a few yes-or-no questions, and a label for each set of answers."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from .._arrays import Bools, Floats, Ints
from .._input.encoder import Encoder
from .._input.table import Table
from .._threads import ONE_THREAD, Threads
from .checks import require, require_arrays, require_indexes
from .decisions import Answer, Lookup
from .model import Model, Outcomes
from .splits import ColumnSplit, IsMissing
from .tree import shares_that_favour

MAX_BITS = 62  # a cell's key is one integer

_MOST_BITS_TO_LIST = 16  # up to here, cells are looked up in a list of all keys


def pattern_keys(yes: Bools) -> Ints:
    """Read each column of answers as a binary number, with 1 for no and the first bit on top."""
    keys = np.zeros(yes.shape[1], dtype=np.int64)
    for answers in yes:
        keys = 2 * keys + ~answers
    return keys


@dataclass(frozen=True)
class DecisionTable(Model):
    """Only cells with training rows are stored. All the others form one last leaf."""

    encoder: Encoder
    splits: tuple[ColumnSplit, ...]  # the questions
    keys: Ints  # of the stored cells, rising; a binary digit is 0 where its split says left
    counts: Ints  # (stored cells, classes): the rows that the search saw
    label: Ints  # of each stored cell, and then of all others
    n_cells: int  # that a row can reach
    class_weights: Floats
    is_smoothed: bool = True  # whether each cell starts with a row in the shares of all rows

    @cached_property
    def columns(self) -> Ints:
        """The column of each question."""
        return np.array([split.column for split in self.splits], dtype=np.int64)

    @property
    def yes_is_left(self) -> Bools:
        """For each question. Only "is missing" is turned round, as it reads better that way."""
        return np.array([not isinstance(split, IsMissing) for split in self.splits], dtype=bool)

    def answers_of(self, table: Table) -> Bools:
        return self._unpack(self._keys_of(table, find_doubtful=False)[0])

    @property
    def n_classes(self) -> int:
        return len(self.class_weights)

    @property
    def n_leaves(self) -> int:
        return min(len(self.keys) + 1, self.n_cells)

    @property
    def depth(self) -> int:
        return len(self.splits)

    @property
    def n_cell_numbers(self) -> int:
        return len(self.label)

    @property
    def possible_labels(self) -> Ints:
        return np.unique(self.label)

    def apply(self, table: Table) -> Ints:
        return self._leaves(self._keys_of(table, find_doubtful=False)[0])

    def predict(self, table: Table) -> Ints:
        return np.asarray(self.label[self.apply(table)])

    def outcomes(self, table: Table, threads: Threads = ONE_THREAD) -> Outcomes:
        keys, doubtful = self._keys_of(table, find_doubtful=True)
        leaves = self._leaves(keys)
        return Outcomes(self.label[leaves], doubtful, leaves)

    def predict_proba(self, table: Table) -> Floats:
        return np.asarray(self._probabilities[self.apply(table)])

    def recounted(self, table: Table, labels: Ints, class_weights: Floats) -> Self:
        counts = np.zeros((len(self.label), self.n_classes), self.counts.dtype)
        np.add.at(counts, (self.apply(table), labels), 1)
        if counts[-1].any():
            raise ValueError("The table lacks a cell that holds training rows.")
        return replace(self, counts=counts[:-1], class_weights=class_weights)

    def reads(self, column: int) -> bool:
        return any(column in split.used_columns for split in self.splits)

    def decision(self) -> Lookup:
        sides = zip(self.splits, self.yes_is_left.tolist(), strict=True)
        questions = [(split.side(left), split.side(not left)) for split, left in sides]
        counts = np.vstack([self.counts, np.zeros(self.n_classes, int)])
        cells = self.label.tolist(), range(len(self.label)), counts, self._probabilities
        *answers, last = map(Answer, *cells)
        otherwise = last if self.n_leaves > len(answers) else None
        return Lookup(questions, self._unpack(self.keys), answers, otherwise)

    @cached_property
    def _probabilities(self) -> Floats:
        """Weighted class shares. A leaf without weight has those of all rows."""
        weights = np.vstack([self.counts * self.class_weights, np.zeros(self.counts.shape[1])])
        if self.is_smoothed:
            overall = weights.sum(axis=0) + 1 / self.n_classes
            weights += overall / overall.sum()
        weights[~weights.any(axis=1)] = weights.sum(axis=0)
        return shares_that_favour(weights, self.label)

    @cached_property
    def _all_leaves(self) -> Ints:
        return self._search_keys(np.arange(2 ** len(self.splits)))

    def _search_keys(self, keys: Ints) -> Ints:
        places = self.keys.searchsorted(keys)
        return np.where(self.keys.take(places, mode="clip") == keys, places, len(self.keys))

    def _leaves(self, keys: Ints) -> Ints:
        is_listed = len(self.splits) <= _MOST_BITS_TO_LIST
        return self._all_leaves[keys] if is_listed else self._search_keys(keys)

    def _unpack(self, keys: Ints) -> Bools:
        return np.asarray(
            keys[:, None] >> np.arange(len(self.splits))[::-1] & 1 != self.yes_is_left
        )

    def _keys_of(self, table: Table, *, find_doubtful: bool) -> tuple[Ints, Bools]:
        """Each row's cell; and if asked, the rows that fall in the rounding band of some cut."""
        keys, doubtful = np.zeros(table.n_rows, dtype=np.int64), np.zeros(table.n_rows, dtype=bool)
        used, places = np.unique(self.columns, return_inverse=True)
        for first, block in self.encoder.blocks(table, used) if len(used) else ():
            rows, columns = slice(first, first + len(block)), np.ascontiguousarray(block.T)
            questions = list(zip(self.splits, columns[places], strict=True))
            keys[rows] = pattern_keys(np.array([s.sends_left(values) for s, values in questions]))
            for split, values in questions if find_doubtful else ():
                doubtful[rows] |= split.is_ambiguous(values)
        return keys, doubtful

    def check(self) -> None:
        n_cells, n_classes = len(self.keys), self.n_classes
        require_arrays(
            self,
            keys=("i", (n_cells,)),
            counts=("i", (n_cells, n_classes)),
            label=("i", (n_cells + 1,)),
            class_weights=("f", (n_classes,)),
        )
        require_indexes(self.label, n_classes, "a label")
        require_indexes(self.keys, 2 ** min(len(self.splits), MAX_BITS), "a cell")
        require((np.diff(self.keys) > 0).all(), "the model's cells are out of order")
        for split in self.splits:
            require(isinstance(split, ColumnSplit), "a question reads more than one column")
            split.check_against(self.encoder)

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}
