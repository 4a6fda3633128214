"""Split the rows of a fit into reference rows and counted rows.

A fixed seed alone would draw the same positions in every table, and a position may tell of a row's
values. So whatever picks among the counted rows is keyed by a digest of the table.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Protocol

import numpy as np

from .._arrays import Bools, Ints
from ..bounds._internal import Groups, Record
from . import sizes
from .groups import digest_groups, draw_representatives, read_groups
from .old_draws import LabelOrder, even_representatives, mixed_seed
from .row_sets import ListedRows, RowSet, draw_row_set

KEYED_FORMAT = 3  # the first whose draws are keyed by the table


class Drawable(Protocol):
    """What a draw may read of the rows. Only formats 1 and 2 read their labels."""

    @property
    def n_rows(self) -> int: ...
    @property
    def key(self) -> int: ...
    @property
    def labels(self) -> Any: ...
    @property
    def label_order(self) -> LabelOrder: ...


@dataclass(frozen=True)
class RowSplit:
    """Which rows a model may use for free, and which are counted.

    With ``groups``, the reference rows are whole groups, and one row of each other group is
    counted. The remaining rows depend on counted ones, so no prior or pointer may use them.
    """

    n_rows: int
    seed: int  # that the fit drew; it gives this split again
    search_seed: int  # for any further random step; it does not depend on the table
    order_seed: int | None  # keyed by the table: it may shuffle the counted rows, and do no more
    format_version: int
    set_aside: RowSet  # the reference rows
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

    @property
    def is_keyed(self) -> bool:
        return self.format_version >= KEYED_FORMAT

    def shuffled(self) -> Ints:
        """An order of the counted rows, for whatever picks among them by their places."""
        if self.order_seed is None:
            return np.arange(self.n_counted)
        return np.random.default_rng(self.order_seed).permutation(self.n_counted)

    def counted_between(self, start: int, stop: int) -> Bools:
        if self.groups is None:
            return self.set_aside.outside(start, stop)
        return self.counted[start:stop]

    @property
    def groups_digest(self) -> str:
        """What the groups add to the rows' fingerprint."""
        if self.groups is None:
            return ""
        return "-" + digest_groups(self.groups).hex()[:16]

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
    """What fixes a split, beside its size and the table."""

    seed: int
    groups: Any = None  # as the user passed them
    format_version: int = KEYED_FORMAT  # a stored model's rows are drawn by the rule of its format
    tested_order: bool = False  # in format 2

    def split(self, rows: Drawable, size_of: Callable[[int], int]) -> RowSplit:
        """``size_of`` says how many of so many rows, or groups, are set aside for reference."""
        n_rows, seed, version = rows.n_rows, self.seed, self.format_version
        groups = None if self.groups is None else read_groups(self.groups, n_rows)
        records: tuple[Record, ...] = ()
        if self.tested_order:
            seed, check = mixed_seed(seed, rows.label_order, rows.labels, groups)
            records = (check,)
        (reference_seed, search_seed), order_seed = sizes.draw_seeds(seed), None
        if version >= KEYED_FORMAT:
            reference_seed, order_seed = sizes.keyed_seeds(seed, rows.key)
        made = partial(RowSplit, n_rows, self.seed, search_seed, order_seed, version)
        if groups is None:
            drawn = draw_row_set(n_rows, size_of(n_rows), reference_seed, in_blocks=version > 1)
            return made(drawn, records)

        is_counted = np.ones(n_groups := int(groups.max()) + 1, dtype=bool)
        try:
            is_counted[sizes.draw_rows(n_groups, size_of(n_groups), reference_seed)] = False
        except ValueError as error:
            raise ValueError(f"{error} With groups, it counts groups and not rows.") from None
        if self.tested_order:
            standing = even_representatives(groups, reference_seed, is_counted)[is_counted]
        else:
            standing = draw_representatives(groups, reference_seed)[is_counted]
        reference = np.flatnonzero(~is_counted[groups])
        records += (Groups("groups", len(standing), n_rows - len(reference)),)
        return made(ListedRows(reference), records, groups, standing)


def stream_order(counted: Bools, seed: int, order_seed: int | None) -> Ints:
    """A random order of all rows.

    The key decides only which counted row stands where. The places of the reference rows come from
    ``seed`` alone, or the counted rows could shape the run through them.
    """
    order = np.random.default_rng(seed).permutation(len(counted))
    if order_seed is None:
        return order
    keyed = np.random.default_rng(order_seed).permutation(np.flatnonzero(counted))
    return np.append(np.flatnonzero(~counted), keyed)[order]
