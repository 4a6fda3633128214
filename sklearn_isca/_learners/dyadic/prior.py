"""The prices of dyadic trees. Each reads the code book, the cell and nothing else.

Because a price never depends on the way to a cell, a search can minimise their sum exactly.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from ..._arrays import Floats, Ints
from ..._data import CodeBook
from ..label_prior import label_nats
from .cube import Cube

LN2 = math.log(2)
POLYNOMIAL_ODDS = 1 / 9  # the weight of all polynomials in a leaf, over that of all constants

_URN = 16  # balls at the root; see `DyadicPrior.column_nats`
_BLIND_SHARE = 0.15  # of them, which are spread evenly over the columns
# The weight of splitting a cell. It starts from one half where the reference rows inside
# disagree, and from `_SPLIT_UNSEEN` where they do not, and moves with their number.
_SPLIT_MIXED, _SPLIT_UNSEEN, _SPLIT_PURE = 0.85, 0.33, 0.15
_ROWS_FOR_HALF_WAY = 4


@dataclass(frozen=True)
class DyadicPrior:
    """The weights of whole trees, and of lone leaves. Each family sums to at most 1."""

    book: CodeBook
    cube: Cube
    is_free: bool
    has_polynomials: bool

    @property
    def kind_nats(self) -> float:
        """The price of saying that a leaf is constant. A polynomial pays the odds on top."""
        return math.log1p(POLYNOMIAL_ODDS) if self.has_polynomials else 0.0

    @cached_property
    def n_options(self) -> int:
        """How many columns a split could halve."""
        return max(int(self.cube.can_halve[:, 1].sum()), 1) if self.is_free else 1

    def column_nats(self, depth: Ints, columns: Ints, intervals: Ints) -> Floats:
        """The price of halving these intervals of these columns, in cells of these depths.

        Polya's urn: each halving on the way to the cell has added a ball of its column.
        """
        if self.n_options == 1:
            return np.zeros(len(columns))
        balls = self._first_balls[columns] + (np.frexp(intervals)[1] - 1)
        return np.asarray(np.log((_URN + depth) / balls))

    @cached_property
    def _first_balls(self) -> Floats:
        """Columns that tell more about the reference rows' labels start with more."""
        merit = self.cube.can_halve[:, 1] * (np.maximum(self.cube.evidence, 0) + 1) ** 2
        shares = _BLIND_SHARE / self.n_options + (1 - _BLIND_SHARE) * merit / merit.sum()
        return np.asarray(_URN * shares)

    def shape_nats(self, reference: Ints) -> tuple[Floats, Floats]:
        """The price of a leaf and of a split, in cells with these reference rows by class."""
        rows = reduce(np.add, reference.T)  # much faster than NumPy's sum over a short axis
        dissent = rows - reduce(np.maximum, reference.T)
        mixed = 0.5 + (_SPLIT_MIXED - 0.5) * dissent / (dissent + _ROWS_FOR_HALF_WAY)
        pure = _SPLIT_UNSEEN + (_SPLIT_PURE - _SPLIT_UNSEEN) * rows / (rows + _ROWS_FOR_HALF_WAY)
        chance = np.where(dissent > 0, mixed, pure)
        return self.kind_nats - np.log1p(-chance), -np.log(chance)

    def label_nats(self, reference: Ints, n_labels: int) -> Floats:
        """The price of each label in each cell. Most cells hold no reference row at all."""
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

    def cell_nats(self, depth: Ints) -> Floats:
        """The price of one cell as a leaf, whatever the rest of the tree, without its rule."""
        return np.asarray((2 * depth + 1) * LN2 + depth * math.log(self.n_options) + self.kind_nats)

    def lone_label_nats(self, labels: Ints) -> Floats:
        """The price of a label in such a leaf. One that the book lacks must also name a row."""
        book = self.book
        listed = book.new_class_nats(0) + math.log(max(book.n_classes, 1))
        return np.where(labels < book.n_classes, listed, book.new_class_nats(1))
