"""Split the rows of a fit into reference rows and counted rows."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .._arrays import Bools, Ints
from ..bounds._internal import Groups, OrderCheck, Record
from . import sizes
from .groups import draw_representatives, read_groups
from .old_draws import ORDER_TEST_LEVEL, LabelOrder
from .row_sets import ListedRows, RowSet, draw_row_set


@dataclass(frozen=True)
class RowSplit:
    """Which rows a model may use for free, and which are counted.

    With ``groups``, the reference rows are whole groups, and one row of each other group is
    counted. The remaining rows depend on counted ones, so no prior or pointer may use them.
    """

    n_rows: int
    set_aside: RowSet  # the reference rows
    seed: int  # that the fit drew; it gives this split again
    search_seed: int  # for any further random step
    records: tuple[Record, ...]  # what the ledger must say about the split
    groups: Ints | None = None  # each row's group
    representatives: Ints | None = None  # the counted row of each counted group

    @cached_property
    def reference(self) -> Ints:
        """Their numbers, rising."""
        return self.set_aside.between(0, self.n_rows)

    @cached_property
    def counted(self) -> Bools:
        counted = np.full(self.n_rows, self.representatives is None)
        counted[self.reference] = False
        if self.representatives is not None:
            counted[self.representatives] = True
        return counted

    def counted_between(self, start: int, stop: int) -> Bools:
        if self.groups is None:
            return self.set_aside.outside(start, stop)
        return self.counted[start:stop]

    @property
    def groups_digest(self) -> str:
        """What the groups add to the rows' fingerprint."""
        if self.groups is None:
            return ""
        return "-" + _digest(self.groups).hex()[:16]

    @property
    def n_counted(self) -> int:
        if self.representatives is None:
            return self.n_rows - self.set_aside.size
        return len(self.representatives)

    def usable_rows(self) -> tuple[Ints, Ints]:
        """The reference rows and the counted rows together, and the places of the former.

        They stand group by group, so that no place depends on the size of a counted group. The
        reference rows keep their order among themselves.
        """
        if self.groups is None or self.representatives is None:
            return np.arange(self.n_rows), self.reference
        rows = np.append(self.reference, self.representatives)
        rows = rows[np.argsort(self.groups[rows], kind="stable")]
        places = np.flatnonzero(~self.counted[rows])
        rows[places] = self.reference
        return rows, places


@dataclass(frozen=True)
class RowDraw:
    """What fixes a split, beside its size."""

    seed: int
    groups: Any = None  # as the user passed them
    tests_order: bool = True  # a seed that was drawn afresh needs no guard against order
    in_blocks: bool = True  # the fits of format 1 drew any number of rows at once

    def split(
        self,
        labels: Ints,
        n_classes: int,
        size_of: Callable[[int], int],
        order: LabelOrder | None = None,
    ) -> RowSplit:
        """``size_of`` says how many of so many rows, or groups, are set aside for reference.

        Without groups, the labels are read only for their ``order``, if that is not given.
        """
        if self.groups is None:
            return self._split_rows(order or LabelOrder.of(labels, n_classes), size_of)
        n_rows = len(labels)
        groups = read_groups(self.groups, n_rows)
        first_rows = np.unique(groups, return_index=True)[1]
        # First rows, and not drawn ones, so that all the seeds of a search share one test.
        order = LabelOrder.of(labels[first_rows], n_classes)
        # Of interleaved groups the large ones tend to appear first, so a place tells of a size.
        pattern = _digest(groups) if (np.diff(groups) < 0).any() else b""
        reference_seed, search_seed, records = self._seeds(order, pattern)
        try:
            size = size_of(len(first_rows))
        except ValueError as error:
            raise ValueError(f"{error} With groups, it counts groups and not rows.") from None
        is_reference = np.zeros(len(first_rows), dtype=bool)
        is_reference[sizes.draw_rows(len(first_rows), size, reference_seed)] = True
        evenly_among = ~is_reference if self.tests_order else None
        standing = draw_representatives(groups, reference_seed, evenly_among)
        reference, standing = np.flatnonzero(is_reference[groups]), standing[~is_reference]
        records += (Groups("groups", len(standing), n_rows - len(reference)),)
        return RowSplit(
            n_rows, ListedRows(reference), self.seed, search_seed, records, groups, standing
        )

    def _split_rows(self, order: LabelOrder, size_of: Callable[[int], int]) -> RowSplit:
        n_rows = int(order.counts.sum())
        reference_seed, search_seed, records = self._seeds(order)
        reference = draw_row_set(n_rows, size_of(n_rows), reference_seed, in_blocks=self.in_blocks)
        return RowSplit(n_rows, reference, self.seed, search_seed, records)

    def _seeds(
        self, order: LabelOrder, pattern: bytes = b""
    ) -> tuple[int, int, tuple[Record, ...]]:
        """The seeds for the reference rows and for the search, and the ledger's entry.

        Where the order is informative, a digest of the labels is mixed in; so is ``pattern``.
        The same table still gives the same split, but two samples no longer share positions.
        """
        if not self.tests_order:
            return *sizes.draw_seeds(self.seed), ()
        mixed = (order.digest if order.is_informative() else b"") + pattern
        seed = self.seed + (int.from_bytes(mixed) << 32)
        record = OrderCheck("order of the rows", ORDER_TEST_LEVEL, bool(mixed))
        return *sizes.draw_seeds(seed), (record,)


def _digest(groups: Ints) -> bytes:
    return hashlib.sha256(groups.astype("<i8").tobytes()).digest()
