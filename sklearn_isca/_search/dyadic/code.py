"""The prices of dyadic trees. Each reads the code book, the cell and nothing else.

Because a price never depends on the way to a cell, a search can minimise their sum exactly.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..._arrays import Floats, Ints
from ..._table import CodeBook
from ..label_code import label_nats
from .cube import Cube

P = dict(blind=0.3, sharp=0.3, power=2.0, lo=0.25, hi=0.9, pure=0.1, mixed=0.5, none=0.4)

LN2 = math.log(2)


@dataclass(frozen=True)
class Code:
    book: CodeBook
    cube: Cube
    is_free: bool
    has_polynomials: bool

    @property
    def kind_nats(self) -> float:
        """The price of saying whether a leaf is constant."""
        return LN2 if self.has_polynomials else 0.0

    @cached_property
    def n_options(self) -> int:
        """How many columns a split could halve."""
        return max(int(self.cube.can_halve[:, 1].sum()), 1) if self.is_free else 1

    @cached_property
    def column_nats(self) -> Floats:
        """Columns that tell more about the reference rows' labels cost less."""
        usable = self.cube.can_halve[:, 1]
        if self.n_options == 1:
            return np.zeros(len(usable))
        merit = np.where(usable, np.maximum(self.cube.evidence, 0) + 1, 0.0) ** P["power"]
        return np.asarray(
            -np.log(P["blind"] / self.n_options + (1 - P["blind"]) * merit / merit.sum())
        )

    def shape_nats(self, reference: Ints) -> tuple[Floats, Floats]:
        """The price of a leaf and of a split, in cells with these reference rows by class."""
        rows = reference.sum(axis=1)
        dissent = rows - reference.max(axis=1)
        mixed = 0.5 + (P["hi"] - 0.5) * dissent / (dissent + 1 / P["mixed"])
        pure = P["lo"] + (P["none"] - P["lo"]) / (1 + P["pure"] * rows)
        chance = np.where(dissent > 0, mixed, pure)
        return self.kind_nats - np.log1p(-chance), -np.log(chance)

    def label_nats(self, reference: Ints, n_labels: int) -> Floats:
        return label_nats(reference[:, : self.book.n_classes], n_labels)

    def least_split_nats(self, reference: Ints, n_labels: int) -> Floats:
        """No subtree of two leaves or more costs less."""
        leaf = -math.log1p(-P["lo"]) + np.where(reference.any(axis=1), 0.0, math.log(n_labels))
        return np.asarray(self.shape_nats(reference)[1] + self.column_nats.min() + 2 * leaf)

    def cell_nats(self, depth: Ints) -> Floats:
        """The price of one cell as a leaf, whatever the rest of the tree, without its rule."""
        return np.asarray((2 * depth + 1) * LN2 + depth * math.log(self.n_options) + self.kind_nats)

    def lone_label_nats(self, labels: Ints) -> Floats:
        """The price of a label in such a leaf. One that the book lacks must also name a row."""
        book = self.book
        listed = book.new_class_nats(0) + math.log(max(book.n_classes, 1))
        return np.where(labels < book.n_classes, listed, book.new_class_nats(1))
