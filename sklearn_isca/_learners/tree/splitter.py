"""Choose the split of a node: the one whose gain best repays its nats."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..._arrays import Bools, Floats, Ints
from ..._binning.grid import Grid
from ..._binning.histograms import Histogram
from ..._binning.row_store import Routing
from ..._kernels.cell_weights import COLUMN, best_splits
from ..._kernels.gains import NO_SPLIT
from ..._models.splits import CategorySet, Cut, IsMissing, Split, WeightedSum
from .cut_prior import CutWeights
from .ledger_prior import SplitCost
from .monotony import Monotony
from .pairs import MOST_COLUMNS, MOST_ROWS, Pairs, screen_pairs
from .prior import Cell, Offer, TreePrior
from .scoring import Gains, Scorer

_GAIN_PER_OPTIMISM = 0.7
_BEST_OPENINGS = 4  # columns whose best split look-ahead tries, beside those of promising pairs
_ROWS_FOR_A_REFERENCE_ROW = 15  # with fewer reference rows, look-ahead tries every column


class SplitPlace(NamedTuple):
    """A split among the grid's bins or, with ``in_sums``, among those of the cell's sums."""

    column: int
    flat_bin: int
    in_sums: bool = False


class Prospect(NamedTuple):
    score: float
    place: SplitPlace


class SplitChoice(NamedTuple):
    score: float
    place: SplitPlace
    split: Split
    routing: Routing
    left_rows: Ints  # by class
    cost: SplitCost
    cells: Sequence[Cell]


@dataclass
class Splitter:
    """The splits of one node."""

    prior: TreePrior
    grid: Grid
    scorer: Scorer
    monotony: Monotony | None
    cell: Cell
    offer: Offer
    class_rows: Ints
    histogram: Histogram
    sum_histogram: Histogram | None

    def __post_init__(self) -> None:
        self._gains = self.scorer.gains(self.histogram, self.class_rows)
        if self.offer.sums is not None and self.sum_histogram is not None:
            scorer = replace(self.scorer, bins=self.offer.sums.sums.bins, n_listed=None)
            self._sum_gains = scorer.gains(self.sum_histogram, self.class_rows)

    def best(self) -> SplitChoice | None:
        places = self._best_places(1 + len(self.monotony.signs) if self.monotony else 1)
        first_allowed = next(filter(None, map(self.describe, places)), None)
        choices = [first_allowed, *map(self.describe, self._best_sum())]
        return max(filter(None, choices), key=lambda choice: choice.score, default=None)

    def prospect(self) -> Prospect | None:
        """The score and place of the best split, without the work of describing it."""
        scores, bins = self._scores(self._gains, self.grid, self.offer.cuts, 0.0)
        best = int(scores.argmax())
        return (
            Prospect(scores[best], SplitPlace(best, int(bins[best]))) if scores[best] > 0 else None
        )

    def pairs(self) -> Pairs | None:
        """What the cell's reference rows say of pairs of columns, if they are a fair sample."""
        rows, n_rows = self.cell.rows, len(self.cell.rows)
        if n_rows < min(self.class_rows.sum() / _ROWS_FOR_A_REFERENCE_ROW, MOST_ROWS / 4):
            return None
        rows = rows[np.arange(count := min(n_rows, MOST_ROWS)) * n_rows // count]
        columns = self._likeliest_columns()
        if len(columns) < 2:
            return None
        found = screen_pairs(self.prior.binned.block(rows, columns), self.prior.book.labels[rows])
        return found._replace(places=columns[found.places].tolist())

    def openings(self, pairs: Pairs | None) -> list[SplitPlace]:
        """The splits that look-ahead starts from. A pattern may hide any gain of its own."""
        bins, below = self.prior.book.bins, self.prior.book.bins.weight_below
        places = [*self._best_places(_BEST_OPENINGS), *self._best_sum()]
        for column in pairs.places if pairs else self._likeliest_columns().tolist():
            at, high = self.offer.cuts.reach[:2, column].tolist()
            if not bins.is_categorical[column]:  # its coarsest cut
                at += int(np.diff(below[at : high + 1]).argmax())
            first, stop = self.grid.bins.offsets[column : column + 2].tolist()
            places.append(
                SplitPlace(column, first + int((self.grid.book_bin[first:stop] == at).argmax()))
            )
        return places

    def _likeliest_columns(self) -> Ints:
        low, high, _ = self.offer.cuts.reach
        columns = np.flatnonzero(low < high)
        if len(columns) <= MOST_COLUMNS:
            return columns
        return columns[
            np.argsort(-self.offer.cuts.table[COLUMN, columns], kind="stable")[:MOST_COLUMNS]
        ]

    def describe(self, place: SplitPlace) -> SplitChoice | None:
        """Turn a place into a split in the user's values, unless it does not divide the rows."""
        column, at, in_sums = place
        menu = self.offer.sums if in_sums else None
        gains, bins = (self._sum_gains, menu.sums.bins) if menu else (self._gains, self.grid.bins)
        histogram = self.sum_histogram if menu else self.histogram
        assert histogram is not None
        run, (first, stop) = gains.run_of(column, at), bins.offsets[column : column + 2].tolist()
        if (gain := float(gains.values[run])) == NO_SPLIT:
            return None
        held, classes, counts = histogram.between(first, stop)
        if bins.is_categorical[column]:
            split, goes_left = self._category_set(column, gains.sides[first:stop].copy(), held)
        else:
            missing_left = bool(gains.missing_left[run])
            split = menu.split(column, at, missing_left) if menu else self._cut(place, missing_left)
            # Where no row has a missing value, their route is free.
            if held[-1] != stop - first - 1 and isinstance(split, (Cut, WeightedSum)):
                split = replace(split, missing_left=self.prior.usual_route(self.cell, split))
            goes_left = np.zeros(stop - first, dtype=bool)
            goes_left[: at - first + 1], goes_left[-1] = True, split.missing_left
        left_rows = np.bincount(classes, counts * goes_left[held], len(self.class_rows))
        if self.monotony and not self.monotony.allows(split, left_rows, self.class_rows):
            return None

        cost, *cells = self.prior.divide(self.cell, self.offer, split)
        nats = cost.column  # the gain of a set is net of the rest
        if not bins.is_categorical[column]:
            nats += cost.cut + len(cost.named) * self.scorer.name_nats
        if not math.isfinite(cost.nats):
            return None
        score = gain - self.scorer.gain_per_nat * nats - _GAIN_PER_OPTIMISM * cost.optimism
        routing = Routing(column, goes_left, menu.sums if menu else None)
        return SplitChoice(score, place, split, routing, left_rows.astype(np.int64), cost, cells)

    def _best_places(self, count: int) -> list[SplitPlace]:
        margin = 0.0 if count == 1 else math.inf
        scores, bins = self._scores(self._gains, self.grid, self.offer.cuts, margin)
        order = [scores.argmax()] if count == 1 else np.argsort(-scores, kind="stable")[:count]
        return [SplitPlace(int(c), int(bins[c])) for c in order if scores[c] > NO_SPLIT]

    def _best_sum(self) -> list[SplitPlace]:
        menu = self.offer.sums
        if menu is None:
            return []
        grid = Grid.of(self.grid.encoder, menu.sums.bins)
        scores, bins = self._scores(self._sum_gains, grid, menu.cuts, math.inf)
        best = int((scores - _GAIN_PER_OPTIMISM * menu.optimism).argmax())
        return [SplitPlace(best, int(bins[best]), True)] if scores[best] > NO_SPLIT else []

    def _scores(
        self, gains: Gains, grid: Grid, cuts: CutWeights, margin: float
    ) -> tuple[Floats, Ints]:
        return best_splits(
            *(gains.starts, gains.bins, gains.values),
            *(grid.bins.offsets, grid.bins.is_categorical, grid.book_bin),
            *(cuts.gains.starts, cuts.gains.bins, cuts.factors, cuts.table),
            *(cuts.bins.weight_below, cuts.reach),
            *(self.scorer.gain_per_nat, self.scorer.name_nats, margin),
        )

    def _cut(self, place: SplitPlace, missing_left: bool) -> Split:
        threshold, band = float(self.grid.bins.edges[place.flat_bin]), None
        if place.flat_bin == self.grid.bins.offsets[place.column + 1] - 2:
            return IsMissing(place.column)
        if (book_bin := self.grid.book_bin[place.flat_bin]) >= 0:
            low, high = self.prior.book.rounding_bands
            band = float(low[book_bin]), float(high[book_bin])
            threshold = float(self.prior.book.bins.edges[book_bin])
        return Cut(place.column, threshold, missing_left, band)

    def _category_set(self, column: int, goes_left: Bools, held: Ints) -> tuple[Split, Bools]:
        """Categories without a row here take the side that costs least."""
        listed, is_free = self.prior.book.bins.n_cuts[column], np.ones(len(goes_left), dtype=bool)
        is_free[held] = False
        is_free[listed:-1] = is_free[listed:-1].all()  # unlisted categories move as one
        in_book = np.append(goes_left[:listed], goes_left[-2:])
        goes_left[is_free] = self.prior.usual_side(self.cell, self.offer, column, in_book)
        if goes_left[-2]:  # new categories go right
            goes_left = ~goes_left
        goes_left[:listed] &= self.prior.reachable(self.cell, column)
        members = tuple(np.flatnonzero(goes_left[:-2]).tolist())
        return CategorySet(column, members, bool(goes_left[-1])), goes_left
