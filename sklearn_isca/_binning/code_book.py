"""The code book: all that a model may know without paying for it.

:func:`build_code_book` is handed the reference rows and no others, so nothing in a
:class:`CodeBook` can depend on a counted row.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .._arrays import Bools, Floats, Ints
from .._input.columns import CodedColumn, Unit, unit_of
from .._input.encoder import Encoder
from .._input.table import Table
from .._limits import MAX_CATEGORIES
from .._threads import ONE_THREAD, Threads
from .bins import Bins
from .cuts import ListedCuts, list_cuts

FEW_CATEGORIES = 32  # in a column with more, a value that occurs once is an identifier

_MOST_SEEN_ONCE = 0.75  # of the rows; past it, too, such values are identifiers


@dataclass(frozen=True)
class CodeBook:
    """The reference rows, and the kinds, categories and cuts that they give.

    ``labels`` number the reference rows' own classes, from 0 to ``n_classes - 1``. A model that
    was stored ``before_format_3`` is checked against the book that it had.
    """

    table: Table
    labels: Ints
    n_classes: int
    encoder: Encoder
    max_bins: int | None
    threads: Threads = ONE_THREAD
    before_format_3: bool = False

    @property
    def n_rows(self) -> int:
        return self.table.n_rows

    @property
    def bins(self) -> Bins:
        return self._cuts.bins

    @property
    def rounding_bands(self) -> tuple[Floats, Floats]:
        """The low and high end of the rounding band of each bin's upper edge."""
        return self._cuts.band_low, self._cuts.band_high

    @property
    def has_missing(self) -> Bools:
        """Whether each column has a missing value among the reference rows."""
        return self._cuts.has_missing

    @cached_property
    def cut_weights(self) -> Floats:
        """The weight of each bin's cut. They sum to 1 in a numeric column, and are 0 elsewhere."""
        bins = self.bins
        totals = np.diff(bins.weight_below[bins.offsets])
        return np.asarray(np.diff(bins.weight_below) / np.maximum(totals, 1)[bins.column])

    def new_class_nats(self, count: int) -> float:
        """The nats for saying that a model has ``count`` classes that the reference rows lack."""
        if self.n_rows == 0:
            return count * math.log(2)  # a model has at least one class
        seen_once = int((np.bincount(self.labels) == 1).sum())
        chance = min((1 + seen_once) / (self.n_rows + 1), 0.5)  # Good and Turing's estimate
        return -math.log1p(-chance) if count == 0 else count * math.log(2) - math.log(chance)

    @cached_property
    def _cuts(self) -> ListedCuts:
        return list_cuts(self.encoder, self.table, self.labels, self.max_bins, self.threads)


def build_code_book(
    table: Table,
    labels: Ints,
    *,
    categorical: Bools | None = None,
    max_bins: int | None = 255,
    threads: Threads = ONE_THREAD,
    groups: Ints | None = None,
    before_format_3: bool = False,
) -> CodeBook:
    """Build the code book from the reference rows. Cuts are worked out when first asked for."""
    categories: dict[int, list[Any]] = {}
    units: dict[int, Unit] = {}
    matrix_unit: Unit = (
        "bool" if table.matrix is not None and table.matrix.dtype == bool else "number"
    )
    for index in range(table.n_columns):
        unit = matrix_unit if table.matrix is not None else table.columns[index].unit
        if unit is None or (categorical is not None and categorical[index]):
            column = table.column(index).coded()
            categories[index] = list_categories(
                column, _least_rows(column), groups, keeps_lone_text=before_format_3
            )
        if unit not in (None, "number") and not (unit == "bool" and index in categories):
            units[index] = unit
    encoder = Encoder(table.n_columns, categories, units)
    n_classes = int(labels.max(initial=-1)) + 1
    return CodeBook(table, labels, n_classes, encoder, max_bins, threads, before_format_3)


def list_categories(
    column: CodedColumn, least_rows: int, groups: Ints | None, *, keeps_lone_text: bool = False
) -> list[Any]:
    """Commonest first. Every model takes its categories from here.

    Text that only one row or group holds may be someone's name, so it counts as a new category.
    """
    counts = column.counts()
    order = np.argsort(-counts, kind="stable")
    order = order[counts[order] >= least_rows]
    is_shared = (column.holders(groups)[order] > 1) | keeps_lone_text
    levels = zip((column.levels[code] for code in order), is_shared.tolist(), strict=True)
    return [level for level, shared in levels if shared or unit_of(level)][:MAX_CATEGORIES]


def _least_rows(column: CodedColumn) -> int:
    counts = column.counts()
    recur = np.count_nonzero(counts == 1) <= _MOST_SEEN_ONCE * counts.sum()
    return 1 if recur or np.count_nonzero(counts) <= FEW_CATEGORIES else 2
