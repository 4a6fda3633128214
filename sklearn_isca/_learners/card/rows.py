"""The binned rows from which a card learns: a sample of the real ones, and a teacher's."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..._arrays import Bools, Floats, Ints
from ..._binning.bins import Bins
from ..._binning.histograms import BinnedTable, bin_table
from ..._kernels.card import sum_by_bin
from ..._models.card import Premise
from ..teacher.lesson import Lesson
from ..training import TrainingData
from .gains import gains_alone

# These cap the work. A value is one column of one row.
_MOST_ROWS, _MOST_VALUES, _LEAST_ROWS = 100_000, 20_000_000, 5_000
_MOST_COLUMNS, _MOST_MADE_UP_VALUES = 256, 500_000


@dataclass(frozen=True)
class CardRows:
    """A wide table keeps only the ``columns`` that tell most alone, and ``bins`` has only those."""

    columns: Ints
    bins: Bins
    values: Ints  # (rows, columns): each value's bin within its column
    targets: Floats  # each row's chance of the positive class
    sizes: Floats  # how many counted rows each is worth

    @classmethod
    def draw(cls, training: TrainingData, bins: Bins, positive: int) -> CardRows:
        """On Dask, this sample is all that the search fetches."""
        encoder = training.book.encoder
        most = min(max(_MOST_VALUES // encoder.n_columns, _LEAST_ROWS), _MOST_ROWS)
        table, labels = training.draw_sample(most)
        binned = bin_table(bins, encoder, table, labels, 2, training.threads)
        columns = np.arange(encoder.n_columns)
        if len(columns) > _MOST_COLUMNS:
            gains = gains_alone(bins, binned.count_all().table(0, len(bins.edges)))
            best = np.maximum.reduceat(gains, bins.offsets[:-1])
            columns = np.sort(np.argsort(-best, kind="stable")[:_MOST_COLUMNS])
        edges = bins.edges[bins.is_cut & np.isin(bins.column, columns)]
        kept = Bins.lay_out(bins.n_cuts[columns], edges, bins.is_categorical[columns])
        # A row weighs 1, but for the rows of a counted group, which share that weight.
        size = training.class_weights @ training.store.class_counts() / training.store.n_rows
        sizes = np.full(len(labels), np.round(size, 6))
        return cls(columns, kept, _values(binned, columns), (labels == positive) * 1.0, sizes)

    def taught(
        self, lesson: Lesson, training: TrainingData, bins: Bins, positive: int, share: float
    ) -> CardRows:
        """With the teacher's rows, which take this share of the weight."""
        rows = np.arange(min(lesson.table.n_rows, _MOST_MADE_UP_VALUES // len(self.columns)))
        table, labels = lesson.table.take(rows), lesson.labels[rows]
        binned = bin_table(bins, training.book.encoder, table, labels, 2, training.threads)
        sizes = np.full(len(rows), share * self.sizes.sum() / len(rows))
        return replace(
            self,
            values=np.vstack([self.values, _values(binned, self.columns)]),
            targets=np.append(self.targets, lesson.proba[rows, positive]),
            sizes=np.append((1 - share) * self.sizes, sizes),
        )

    @cached_property
    def everyone(self) -> Bools:
        return np.ones(len(self.targets), dtype=bool)

    @cached_property
    def by_column(self) -> Ints:
        return np.ascontiguousarray(self.values.T)

    @cached_property
    def places(self) -> dict[int, int]:
        """Of the table's columns among those that are kept."""
        return {column: place for place, column in enumerate(self.columns.tolist())}

    @cached_property
    def bin_sizes(self) -> Floats:
        return self.sum_by_bin(np.column_stack([self.sizes, self.sizes]), self.everyone)[:, 0]

    def sum_by_bin(self, pairs: Floats, chosen: Bools) -> Floats:
        return sum_by_bin(self.values, self.bins.offsets, pairs, chosen)

    def members(self, premise: Premise) -> Bools:
        """The rows that meet all these conditions."""
        met = self.everyone
        for split, left in premise:
            place = self.places[split.column]
            first, stop = self.bins.offsets[place : place + 2]
            typical = np.append(self.bins.edges[first : stop - 1], np.nan)
            met = met & (split.sends_left(typical) == left).take(self.by_column[place])
        return met


def _values(binned: BinnedTable, columns: Ints) -> Ints:
    block = binned.block(np.arange(len(binned.labels)), columns)
    return np.ascontiguousarray(block.T, dtype=np.uint16)
