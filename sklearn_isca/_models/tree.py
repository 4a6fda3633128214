"""One flat fitted tree, for every estimator that grows one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from .._arrays import Array, Bools, Floats, Ints
from .._input.encoder import Encoder
from .._input.table import Table
from .._kernels.descent import descend
from .._threads import ONE_THREAD, Threads
from .checks import require, require_arrays, require_indexes
from .decisions import Answer, Forks, Sign
from .model import Model, Outcomes
from .splits import KernelForm, Split

LEAF = -1


class _KernelArrays(NamedTuple):
    """The arguments of ``descend`` that describe the tree."""

    column: Ints
    children: Ints
    cuts: Floats
    missing_left: Bools
    member_offsets: Ints
    members: Ints
    term_offsets: Ints
    term_columns: Ints
    term_weights: Floats


@dataclass(frozen=True)
class Tree(Model):
    """An entry for each node. The root is 0, and children follow their parent."""

    encoder: Encoder
    splits: tuple[Split | None, ...]  # None at a leaf
    children: Ints  # (nodes, 2); LEAF at a leaf
    label: Ints
    counts: Ints  # (nodes, classes): the rows that the search saw
    class_weights: Floats
    # These serve `predict_proba` alone. `proba` is (nodes, classes), and replaces the shares of
    # the counts. `refined` is this tree with further splits under its leaves. `by_cost` says that
    # the labels follow costs, and so need not be the likeliest classes.
    proba: Floats | None = field(default=None, kw_only=True)
    refined: Tree | None = field(default=None, kw_only=True)
    by_cost: bool | None = field(default=None, kw_only=True)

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
        is_leaf = np.array([split is None for split in splits])
        return cls(
            encoder,
            tuple(splits),
            np.where(is_leaf[:, None], LEAF, np.array(children, dtype=np.int64)),
            np.array(labels, dtype=np.int16),
            np.array(counts, dtype=np.int64),
            class_weights,
            **more,
        )

    @cached_property
    def inner_splits(self) -> dict[int, Split]:
        """The splits by node, without the leaves."""
        return {node: split for node, split in enumerate(self.splits) if split is not None}

    @property
    def is_leaf(self) -> Bools:
        return np.asarray(self.children[:, 0] == LEAF)

    @property
    def n_classes(self) -> int:
        return len(self.class_weights)

    @property
    def n_leaves(self) -> int:
        return int(self.is_leaf.sum())

    @property
    def n_cell_numbers(self) -> int:
        return len(self.splits)

    @property
    def possible_labels(self) -> Ints:
        return np.unique(self.label[self.is_leaf])

    @property
    def parents(self) -> Ints:
        """The parent of each node; 0 for the root."""
        parents = np.zeros(len(self.splits), dtype=np.int64)
        inner = np.flatnonzero(~self.is_leaf)
        parents[self.children[inner]] = inner[:, None]
        return parents

    @property
    def depths(self) -> Ints:
        depths = [0]
        for parent in self.parents[1:].tolist():
            depths.append(depths[parent] + 1)
        return np.array(depths)

    @property
    def depth(self) -> int:
        return int(self.depths.max())

    def sum_upwards(self, values: Array) -> Array:
        """Give each inner node the sum of its leaves' ``values``, in place."""
        for node in reversed(self.inner_splits):
            values[node] = values[self.children[node]].sum(axis=0)
        return values

    def count_by_node(self, leaves: Ints, labels: Ints) -> Ints:
        """What ``counts`` would be for rows with these leaves and labels."""
        counts = np.bincount(leaves * self.n_classes + labels, minlength=self.counts.size)
        return self.sum_upwards(counts.reshape(self.counts.shape))

    def apply(self, table: Table) -> Ints:
        return self._descend(table, None, ONE_THREAD)[0]

    def predict(self, table: Table) -> Ints:
        return self._descend(table, self.label, ONE_THREAD)[0]

    def outcomes(self, table: Table, threads: Threads = ONE_THREAD) -> Outcomes:
        leaves, doubtful = self._descend(table, None, threads)
        return Outcomes(self.label[leaves], doubtful, leaves)

    def predict_proba(self, table: Table) -> Floats:
        return self.finest.probabilities[self.finest.apply(table)]

    @property
    def finest(self) -> Tree:
        return self.refined or self

    def reads(self, column: int) -> bool:
        return any(column in split.used_columns for split in self.inner_splits.values())

    def decision(self) -> Forks:
        sides = {node: (s.side(True), s.side(False)) for node, s in self.inner_splits.items()}
        ends = {leaf: self._end(leaf) for leaf in np.flatnonzero(self.is_leaf).tolist()}
        return Forks(sides, self.children.tolist(), ends, self.counts)

    def _end(self, leaf: int) -> Answer | Sign:
        return Answer(int(self.label[leaf]), leaf, self.counts[leaf], self.probabilities[leaf])

    def recounted(self, table: Table, labels: Ints, class_weights: Floats) -> Self:
        counts = self.count_by_node(self.apply(table), labels)
        return replace(self.without_probabilities(), counts=counts, class_weights=class_weights)

    def without_probabilities(self) -> Self:
        return replace(self, proba=None, refined=None, by_cost=None)

    @cached_property
    def probabilities(self) -> Floats:
        """``proba``, or each node's weighted class shares. A node without rows has its parent's."""
        if self.proba is not None:
            return self.proba if self.by_cost else shares_that_favour(self.proba, self.label)
        weights = self.counts * self.class_weights
        parents = self.parents
        for node in np.flatnonzero(weights.sum(axis=1) == 0):
            weights[node] = weights[parents[node]]
        return shares_that_favour(weights, self.label)

    @cached_property
    def _kernel_arrays(self) -> _KernelArrays:
        blank = KernelForm()
        forms = [blank if split is None else split.kernel_form() for split in self.splits]
        columns = [(LEAF,) if split is None else split.used_columns for split in self.splits]
        terms = [own if form.weights else () for own, form in zip(columns, forms, strict=True)]
        cuts = [(f.threshold, f.band_low, f.band_high, f.sum_threshold) for f in forms]
        return _KernelArrays(
            np.array([own[0] for own in columns], dtype=np.int64),
            self.children,
            np.array(cuts, dtype=np.float64),
            np.array([form.missing_left for form in forms], dtype=bool),
            np.cumsum([0, *(len(form.members) for form in forms)], dtype=np.int64),
            np.array([code for form in forms for code in form.members], dtype=np.int64),
            np.cumsum([0, *map(len, terms)], dtype=np.int64),
            np.array([column for own in terms for column in own], dtype=np.int64),
            np.array([weight for form in forms for weight in form.weights], dtype=np.float64),
        )

    @cached_property
    def _narrow_kernel_arrays(self) -> tuple[Ints, _KernelArrays]:
        """The columns that some split reads, and the arrays for blocks of only those."""
        arrays = self._kernel_arrays
        used = np.union1d(arrays.column[~self.is_leaf], arrays.term_columns)
        column = np.where(self.is_leaf, LEAF, used.searchsorted(arrays.column))
        term_columns = used.searchsorted(arrays.term_columns)
        return used, arrays._replace(column=column, term_columns=term_columns)

    def _descend(self, table: Table, payload: Ints | None, threads: Threads) -> tuple[Ints, Bools]:
        """Each row's leaf, or that leaf's entry in ``payload``; and the ambiguous rows."""
        is_ready = self.encoder.passes_through(table)
        used, nodes = (None, self._kernel_arrays) if is_ready else self._narrow_kernel_arrays
        found = np.empty(table.n_rows, dtype=np.int64 if payload is None else payload.dtype)
        doubtful = np.empty(table.n_rows, dtype=bool)

        def fill(start: int, stop: int) -> None:
            for first, block in self.encoder.blocks(table, used, (start, stop)):
                rows = slice(first, first + len(block))
                leaves = descend(block, *nodes, doubtful[rows])
                found[rows] = leaves if payload is None else payload[leaves]

        threads.map(fill, threads.spans(table.n_rows))
        return found, doubtful

    def check(self) -> None:
        n_nodes, n_classes = len(self.splits), self.n_classes
        require_arrays(
            self,
            children=("i", (n_nodes, 2)),
            label=("i", (n_nodes,)),
            counts=("i", (n_nodes, n_classes)),
            class_weights=("f", (n_classes,)),
        )
        require_indexes(self.label, n_classes, "a label")
        inner = np.array(list(self.inner_splits), dtype=np.int64)
        children = self.children[inner]
        is_tree = (
            n_nodes > 0
            and (np.delete(self.children, inner, axis=0) == LEAF).all()
            and np.array_equal(np.sort(children, axis=None), np.arange(1, n_nodes))
            and (children > inner[:, None]).all()
        )
        require(is_tree, "the model's nodes do not form a tree")
        for split in self.inner_splits.values():
            split.check_against(self.encoder)
        if self.proba is not None:
            require_arrays(self, proba=("f", (n_nodes, n_classes)))
            require(((self.proba >= 0) & (self.proba <= 1)).all(), "a probability is out of range")
        if self.refined is not None:
            require(self._is_refined_by(self.refined), "its probabilities come from another tree")

    def _is_refined_by(self, finer: Tree) -> bool:
        """Whether ``finer`` has this tree's splits on top, and predicts the same classes."""
        pairs = [(0, 0)]
        while pairs:
            node, twin = pairs.pop()
            below = finer.children[twin].tolist() if finer.splits[twin] else []
            if self.splits[node] is None:
                if finer.label[twin] != self.label[node]:
                    return False
                pairs += ((node, child) for child in below)
            elif self.splits[node] == finer.splits[twin]:
                pairs += zip(self.children[node].tolist(), below, strict=True)
            else:
                return False
        return finer.encoder == self.encoder and finer.n_classes == self.n_classes

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}


def shares_that_favour(weights: Floats, labels: Ints) -> Floats:
    """Normalise each row of ``weights``, raising its label to the top where it is not."""
    weights = weights.astype(np.float64)
    own = np.arange(len(labels)), labels
    held, weights[own] = weights[own], 0
    weights[own] = np.maximum(held, np.maximum(weights.max(axis=1) * (1 + 1e-6), 1e-300))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
