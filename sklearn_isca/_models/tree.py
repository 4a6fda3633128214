"""One flat fitted tree, for every estimator that grows one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from .._arrays import Bools, Floats, Ints
from .._data import Encoder, Table
from .._kernels.descent import descend
from .._threads import ONE_THREAD, Threads
from .model import Model

LEAF = -1


class Split(NamedTuple):
    """Left go the numbers up to ``threshold``, or the categories whose codes are ``members``.

    New categories go right. A threshold of infinity parts the missing values from the rest.
    """

    column: int
    missing_left: bool
    threshold: float = np.nan
    members: tuple[int, ...] = ()  # rising
    slot: tuple[float, float] = (np.inf, np.inf)  # see `_table.rounding`

    def sends_left(self, values: Floats) -> Bools:
        is_set = self.threshold != self.threshold
        left = np.isin(values, self.members) if is_set else values <= self.threshold
        return left | np.isnan(values) if self.missing_left else left


@dataclass(frozen=True)
class Tree(Model):
    """Arrays with an entry for each node. The root is 0, and children follow their parent."""

    encoder: Encoder
    column: Ints  # LEAF at a leaf
    children: Ints  # (nodes, 2); LEAF at a leaf
    cuts: Floats  # (nodes, 3): the threshold, NaN for a set of categories; its slot's two ends
    missing_left: Bools
    member_offsets: Ints  # node i owns members[member_offsets[i] : member_offsets[i + 1]]
    members: Ints
    label: Ints
    counts: Ints  # (nodes, classes): the rows that the search saw
    class_weights: Floats

    @classmethod
    def assemble(
        cls,
        encoder: Encoder,
        splits: Sequence[Split | None],
        children: Any,
        labels: Any,
        counts: Any,
        class_weights: Floats,
        **more: Any,
    ) -> Self:
        filled = [split or Split(LEAF, False) for split in splits]
        column = np.array([split.column for split in filled], dtype=np.int64)
        return cls(
            encoder,
            column,
            np.where(column[:, None] == LEAF, LEAF, np.array(children, dtype=np.int64)),
            np.array([(split.threshold, *split.slot) for split in filled], dtype=np.float64),
            np.array([split.missing_left for split in filled], dtype=bool),
            np.cumsum([0, *(len(split.members) for split in filled)], dtype=np.int64),
            np.array([code for split in filled for code in split.members], dtype=np.int64),
            np.array(labels, dtype=np.int16),
            np.array(counts, dtype=np.int64),
            class_weights,
            **more,
        )

    def split(self, node: int) -> Split | None:
        if self.column[node] == LEAF:
            return None
        threshold, low, high = self.cuts[node].tolist()
        members = self.members[self.member_offsets[node] : self.member_offsets[node + 1]]
        column, missing_left = int(self.column[node]), bool(self.missing_left[node])
        return Split(column, missing_left, threshold, tuple(members.tolist()), (low, high))

    @property
    def is_leaf(self) -> Bools:
        return np.asarray(self.column == LEAF)

    @property
    def n_leaves(self) -> int:
        return int(self.is_leaf.sum())

    @property
    def parents(self) -> Ints:
        """The parent of each node; 0 for the root."""
        parents = np.zeros(len(self.column), dtype=np.int64)
        inner = np.flatnonzero(~self.is_leaf)
        parents[self.children[inner]] = inner[:, None]
        return parents

    @property
    def depths(self) -> Ints:
        depths = [0]
        for parent in self.parents[1:].tolist():
            depths.append(depths[parent] + 1)
        return np.array(depths)

    def apply(self, table: Table) -> Ints:
        return self._descend(table, None, ONE_THREAD)[0]

    def predict(self, table: Table) -> Ints:
        return self._descend(table, self.label, ONE_THREAD)[0]

    def predict_with_ambiguity(
        self, table: Table, threads: Threads = ONE_THREAD
    ) -> tuple[Ints, Bools]:
        return self._descend(table, self.label, threads)

    def predict_proba(self, table: Table) -> Floats:
        return self.probabilities[self.apply(table)]

    @cached_property
    def probabilities(self) -> Floats:
        """Weighted class shares of each node. A node without rows has its parent's."""
        weights = self.counts * self.class_weights
        parents = self.parents
        for node in np.flatnonzero(weights.sum(axis=1) == 0):
            weights[node] = weights[parents[node]]
        return shares_that_favour(weights, self.label)

    @cached_property
    def _used_columns(self) -> tuple[Ints, Ints]:
        """The columns that some split reads, and each node's place among them."""
        used = np.unique(self.column[~self.is_leaf])
        return used, np.where(self.is_leaf, LEAF, used.searchsorted(self.column))

    def _descend(self, table: Table, payload: Ints | None, threads: Threads) -> tuple[Ints, Bools]:
        """Each row's leaf, or that leaf's entry in ``payload``; and the rows in doubt."""
        used, column = (
            (None, self.column) if self.encoder.passes_through(table) else self._used_columns
        )
        found = np.empty(table.n_rows, dtype=np.int64 if payload is None else payload.dtype)
        doubtful = np.empty(table.n_rows, dtype=bool)
        nodes = (
            column,
            self.children,
            self.cuts,
            self.missing_left,
            self.member_offsets,
            self.members,
        )

        def fill(start: int, stop: int) -> None:
            for first, block in self.encoder.blocks(table, used, (start, stop)):
                rows = slice(first, first + len(block))
                leaves = descend(block, *nodes, doubtful[rows])
                found[rows] = leaves if payload is None else payload[leaves]

        threads.map(fill, threads.spans(table.n_rows))
        return found, doubtful

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}


def shares_that_favour(weights: Floats, labels: Ints) -> Floats:
    """Normalise each row of ``weights``, raising its label to the top where it is not."""
    weights = weights.astype(np.float64)
    own = np.arange(len(labels)), labels
    held, weights[own] = weights[own], 0
    weights[own] = np.maximum(held, np.maximum(weights.max(axis=1) * (1 + 1e-6), 1e-300))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
