"""The prior over dyadic trees. Each cost reads the code book, the cell and nothing else.

Because a cost never depends on the way to a cell, a search can minimise their sum exactly.
"""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np

from ..._arrays import Floats, Ints
from ..._binning.code_book import CodeBook
from ..._models.polynomial_tree import PolynomialTree
from ..._models.tree import Tree
from ...bounds import Choice, Record, Weight
from ..cell_prior import Ledger, lone_label_nats, require, require_encoder
from ..label_prior import label_nats
from .cube import Cube, CubeSettings, build_cube, halvings, most_cuts
from .polynomial_prior import POLYNOMIAL_ODDS, price_polynomial

LN2 = math.log(2)

_URN = 16  # balls at the root; see `DyadicPrior.column_nats`
_BLIND_SHARE = 0.15  # of them, which are spread evenly over the columns
# The weight of splitting a cell. It starts from one half where the reference rows inside
# disagree, and from `_SPLIT_UNSEEN` where they do not, and moves with their number.
_SPLIT_MIXED, _SPLIT_UNSEEN, _SPLIT_PURE = 0.85, 0.33, 0.15
_ROWS_FOR_HALF_WAY = 4


@dataclass(frozen=True)
class PriorSettings(CubeSettings):
    is_free: bool  # whether a split may halve any column
    degree: int  # of the polynomials in leaves; 0 for none
    by_leaf: bool  # whether the theorem adds up a limit for each leaf


@dataclass(frozen=True)
class DyadicPrior:
    """The weights of whole trees, and of lone leaves. Each family sums to at most 1."""

    book: CodeBook
    settings: PriorSettings

    @cached_property
    def cube(self) -> Cube:
        """Of all columns. No cost depends on how fine it is."""
        return build_cube(self.book, self.settings, np.arange(self.book.table.n_columns))

    def cube_of(self, columns: Ints, n_levels: int) -> Cube:
        n_levels = min(n_levels, most_cuts(max(len(columns), 1)))
        return build_cube(self.book, replace(self.settings, n_levels=n_levels), columns)

    @cached_property
    def halvable_columns(self) -> Ints:
        return np.flatnonzero(self.cube.can_halve[:, 1])

    def ledger(self, tree: Tree) -> Ledger:
        """Price a finished tree, or raise ``ValueError`` if the prior cannot produce it."""
        book, is_leaf = self.book, tree.is_leaf
        require_encoder(book, tree.encoder)
        polynomials = tree.polynomials if isinstance(tree, PolynomialTree) else {}
        cube, reference = self._cube_for(tree), self._reference_rows(tree)
        stop, split = self.shape_nats(reference)
        column, path, formula = np.zeros((3, len(is_leaf)))
        for depth, (nodes, intervals) in enumerate(_levels(cube, tree)):
            for at in np.flatnonzero(np.isin(nodes, list(polynomials))):
                formula[nodes[at]] = price_polynomial(
                    polynomials[nodes[at]],
                    cube.box(intervals[at]),
                    self.settings.degree,
                    len(self.cube.numeric),
                )
            inner, intervals = nodes[~is_leaf[nodes]], intervals[~is_leaf[nodes]]
            axes = self._halved_axes(cube, tree, inner, intervals)
            halved = intervals[np.arange(len(inner)), axes]
            column[inner] = self.column_nats(np.array(depth), cube.columns[axes], halved)
            path[tree.children[inner]] = (path[inner] + split[inner] + column[inner] + LN2)[:, None]

        constant = np.setdiff1d(np.flatnonzero(is_leaf), list(polynomials))
        labels, pairs = tree.label[constant], [own.labels for own in polynomials.values()]
        new_classes = np.unique(np.concatenate([labels, *pairs]))
        new_classes = new_classes[new_classes >= book.n_classes]
        n_labels = book.n_classes + len(new_classes)
        records: list[Record] = [
            Weight("shape", np.where(is_leaf, stop, split).sum()),
            Weight("columns", max(float(column.sum()), 0.0)),
            Weight(
                "labels", max(self._chosen_nats(reference[constant], labels, n_labels).sum(), 0)
            ),
            Weight("list of classes", book.new_class_nats(len(new_classes))),
        ]
        if pairs:
            records.append(Weight("polynomials", math.fsum(formula)))
            records.append(Choice("their labels", n_labels, times=2 * len(pairs)))

        place, label = self.lone_leaf_nats(tree.depths), self.lone_label_nats(tree.label)
        if not self.settings.by_leaf:
            place = path + stop
            if book.n_rows:
                among_known = self._chosen_nats(reference, tree.label, book.n_classes)
                label = lone_label_nats(book, tree.label, among_known)
        pointers = 1 * (tree.label >= book.n_classes)
        for leaf, pair in zip(polynomials, pairs, strict=True):
            label[leaf] = formula[leaf] + self.lone_label_nats(pair).sum()
            pointers[leaf] = np.count_nonzero(pair >= book.n_classes)
        return Ledger(records, new_classes, place + label, pointers)

    def _reference_rows(self, tree: Tree) -> Ints:
        """The reference rows in each node, by class."""
        book = self.book
        counts = np.zeros((len(tree.splits), max(book.n_classes, 1)), dtype=np.int32)
        np.add.at(counts, (tree.apply(book.table), book.labels), 1)
        return tree.sum_upwards(counts)

    def _cube_for(self, tree: Tree) -> Cube:
        """One that has the tree's columns, and is fine enough for it."""
        n_levels = _most_halvings(tree)
        if n_levels <= self.cube.n_levels:
            return self.cube
        columns = [split.used_columns[0] for split in tree.inner_splits.values()]
        for polynomial in tree.polynomials.values() if isinstance(tree, PolynomialTree) else ():
            columns.extend(polynomial.columns)
        if not self.settings.is_free:  # all whose turn may have come
            columns.extend(self.halvable_columns[: tree.depths.max()])
        return self.cube_of(np.unique(columns), n_levels)

    def _halved_axes(self, cube: Cube, tree: Tree, nodes: Ints, intervals: Ints) -> Ints:
        """The axis of each node's split, which must halve the node's cell."""
        axes = cube.axes_of(tree, nodes)
        for node, axis, own in zip(nodes.tolist(), axes.tolist(), intervals, strict=True):
            require(
                cube.can_halve[axis, own[axis]]
                and tree.splits[node] == cube.split(axis, int(own[axis])),
                f"the split of node {node} is not the middle that the reference rows give",
            )
        if not self.settings.is_free:
            require((axes == cube.next_in_turn(intervals)).all(), "a column is cut out of turn")
        return axes

    def _chosen_nats(self, reference: Ints, labels: Ints, n_labels: int) -> Floats:
        """The cost of each cell's label. New classes all cost the same: one stands for any."""
        places = np.arange(len(labels)), np.minimum(labels, n_labels - 1)
        return np.asarray(self.label_nats(reference, n_labels)[places])

    @property
    def kind_nats(self) -> float:
        """The cost of saying that a leaf is constant. A polynomial pays the odds on top."""
        return math.log1p(POLYNOMIAL_ODDS) if self.settings.degree else 0.0

    @cached_property
    def n_options(self) -> int:
        """How many columns a split could halve."""
        return max(len(self.halvable_columns), 1) if self.settings.is_free else 1

    def column_nats(self, depth: Ints, columns: Ints, intervals: Ints) -> Floats:
        """The cost of halving these intervals of these columns, in cells of these depths.

        Polya's urn: each halving on the way to the cell has added a ball of its column.
        """
        if self.n_options == 1:
            return np.zeros(len(columns))
        balls = self._first_balls[columns] + halvings(intervals)
        return np.asarray(np.log((_URN + depth) / balls))

    @cached_property
    def _first_balls(self) -> Floats:
        """Columns that tell more about the reference rows' labels start with more."""
        merit = self.cube.can_halve[:, 1] * (np.maximum(self.cube.evidence, 0) + 1) ** 2
        shares = _BLIND_SHARE / self.n_options + (1 - _BLIND_SHARE) * merit / merit.sum()
        return np.asarray(_URN * shares)

    def shape_nats(self, reference: Ints) -> tuple[Floats, Floats]:
        """The cost of a leaf and of a split, in cells with these reference rows by class."""
        rows = reduce(np.add, reference.T)  # much faster than NumPy's sum over a short axis
        dissent = rows - reduce(np.maximum, reference.T)
        mixed = 0.5 + (_SPLIT_MIXED - 0.5) * dissent / (dissent + _ROWS_FOR_HALF_WAY)
        pure = _SPLIT_UNSEEN + (_SPLIT_PURE - _SPLIT_UNSEEN) * rows / (rows + _ROWS_FOR_HALF_WAY)
        chance = np.where(dissent > 0, mixed, pure)
        return self.kind_nats - np.log1p(-chance), -np.log(chance)

    def label_nats(self, reference: Ints, n_labels: int) -> Floats:
        """The cost of each label in each cell. Most cells hold no reference row at all."""
        known, seen = reference[:, : self.book.n_classes], reduce(np.add, reference.T) > 0
        nats = np.tile(label_nats(np.zeros((1, known.shape[1])), n_labels), (len(known), 1))
        nats[seen] = label_nats(known[seen], n_labels)
        return nats

    def least_split_nats(self, reference: Ints, depth: Ints, n_labels: int) -> Floats:
        """No subtree of two leaves or more costs less."""
        unseen = self.label_nats(np.zeros((1, n_labels), dtype=np.int32), n_labels).min()
        leaf = -math.log1p(-_SPLIT_PURE) + np.where(reduce(np.add, reference.T) > 0, 0.0, unseen)
        most_balls = _URN if self.n_options == 1 else self._first_balls.max()
        column = np.log((_URN + depth) / (most_balls + depth))
        return np.asarray(self.shape_nats(reference)[1] + column + 2 * leaf)

    def lone_leaf_nats(self, depth: Ints) -> Floats:
        """The cost of a cell under the theorem that goes leaf by leaf, without its label."""
        return np.asarray((2 * depth + 1) * LN2 + depth * math.log(self.n_options) + self.kind_nats)

    def lone_label_nats(self, labels: Ints) -> Floats:
        """The cost of a label in such a leaf."""
        return lone_label_nats(self.book, labels, math.log(max(self.book.n_classes, 1)))


def _levels(cube: Cube, tree: Tree) -> Iterator[tuple[Ints, Ints]]:
    """The nodes of each depth, and their cells as an interval of each axis."""
    nodes, intervals, is_leaf = np.zeros(1, dtype=np.int64), cube.whole(), tree.is_leaf
    while len(nodes):
        yield nodes, intervals
        inner, intervals = nodes[~is_leaf[nodes]], intervals[~is_leaf[nodes]].repeat(2, axis=0)
        nodes = tree.children[inner].ravel()
        at = np.arange(len(nodes)), cube.axes_of(tree, inner).repeat(2)
        intervals[at] = 2 * intervals[at] + at[0] % 2


def _most_halvings(tree: Tree) -> int:
    """How often one column is cut on a path."""
    on_path, most = {0: Counter[tuple[int, ...]]()}, 0
    for node, split in tree.inner_splits.items():
        cuts = on_path.pop(node).copy()
        cuts[split.used_columns] += 1
        most = max(most, cuts[split.used_columns])
        on_path.update(dict.fromkeys(tree.children[node].tolist(), cuts))
    return most
