"""Choose the splits of some nodes: for each, the one whose gain best repays its nats."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..._arrays import Array, Bools, Floats, Ints
from ..._binning.grid import Grid
from ..._binning.histograms import Histogram
from ..._binning.row_store import Routing
from ..._kernels.cell_weights import COLUMN, N_NAMED, OPTIMISM, ROUTE_NATS
from ..._kernels.gains import NO_SPLIT
from ..._kernels.growth import best_splits, describe_cuts
from ..._kernels.histograms import BY_BIN, IN_BIN, OTHER, SPLIT
from ..._models.splits import CategorySet, Cut, Split, WeightedSum
from .cut_prior import CutWeights
from .monotony import Monotony
from .pairs import MOST_COLUMNS, MOST_ROWS, Pairs, screen_pairs
from .prior import Cells, Offers
from .scoring import Gains, Scorer

_GAIN_PER_OPTIMISM = 0.7
_BEST_OPENINGS = 4  # columns whose best split look-ahead tries, beside those of promising pairs
_ROWS_FOR_A_REFERENCE_ROW = 15  # with fewer reference rows, look-ahead tries every column

# A column and a flat bin of the grid. The column past the last stands for the node's sums, and the
# bin is then one of theirs.
Opening = tuple[int, int]


class Choices(NamedTuple):
    """An entry for each node. ``others`` has, by entry, the sets and sums."""

    splits: Array
    gains: Floats  # NO_SPLIT where it does not divide the rows, or is not allowed
    left_rows: Ints  # by class
    others: dict[int, tuple[Split, Routing]]


@dataclass
class Splitter:
    """The splits of some nodes, each of which is known by its place among them."""

    cells: Cells
    grid: Grid
    scorer: Scorer
    monotony: Monotony | None
    nodes: Ints
    children: Ints  # the number that each one's left child will have
    offers: Offers
    class_rows: Ints
    histogram: Histogram
    sum_histograms: Mapping[int, Histogram]

    def __post_init__(self) -> None:
        self.gains = self.scorer.gains(self.histogram, self.class_rows)
        self._n_columns = len(self.grid.bins.is_categorical)
        self._sum_gains: dict[int, Gains] = {}
        for place, counts in self.sum_histograms.items():
            scorer = replace(self.scorer, bins=self.offers.sums[place].sums.bins, n_listed=None)
            self._sum_gains[place] = scorer.gains(counts, self.class_rows[[place]])

    def prospects(self) -> tuple[Floats, Ints, Ints]:
        """The score, column and bin of each best split, without the work of describing it."""
        scores, bins = self._scores(0.0)
        best = np.arange(len(scores)), scores.argmax(axis=1)
        return scores[best], best[1], bins[best]

    def best(self, given: Mapping[int, Routing]) -> Choices:
        """A node takes the split that is ``given`` for its place, if that is allowed."""
        scores, bins = self._scores(math.inf if self.monotony or given else 0.0)
        for place, (column, goes_left, _) in given.items():
            first, stop = self.grid.bins.offsets[column : column + 2]
            if self.grid.bins.is_categorical[column]:
                self.gains.sides[place, first:stop] = goes_left
            else:
                runs = slice(*self.gains.starts[place * self._n_columns + column :][:2])
                self.gains.missing_left[runs] = goes_left[-1]
                bins[place, column] = first + np.count_nonzero(goes_left[:-1]) - 1
            scores[place, column] = math.inf
        places = np.arange(len(scores))
        while True:
            best = places, scores.argmax(axis=1)
            choices = self.describe(*best, bins[best])
            if given:
                n_left = choices.left_rows.sum(axis=1)
                smaller = np.minimum(n_left, self.class_rows.sum(axis=1) - n_left)
                choices.gains[smaller < self.scorer.min_leaf] = NO_SPLIT
            elif not self.monotony:
                choices.gains[scores[best] == NO_SPLIT] = NO_SPLIT
                return choices
            is_possible = scores[best] > NO_SPLIT
            if not (barred := is_possible & (choices.gains == NO_SPLIT)).any():
                choices.gains[~is_possible] = NO_SPLIT
                return choices
            scores[places[barred], best[1][barred]] = NO_SPLIT

    def describe(self, places: Ints, columns: Ints, bins: Ints) -> Choices:
        splits = np.zeros(len(places), dtype=SPLIT)
        splits["node"], splits["child"] = self.nodes.take(places), self.children.take(places)
        splits["place"], splits["column"], splits["bin"] = places, columns, bins
        sums, sets = [], []
        if self.offers.sums:
            sums = (columns == self._n_columns).nonzero()[0].tolist()
            splits["column"][sums] = splits["bin"][sums] = 0
        if self.scorer.n_listed is not None:
            is_set = np.append(self.grid.bins.is_categorical, False)[columns]
            sets = is_set.nonzero()[0].tolist()
        choices = _describe(splits, self.histogram, self.gains, self.grid.bins.offsets)
        for i in sums:
            self._describe_sum(choices, i, int(bins[i]))
        for i in sets:
            if choices.gains[i] > NO_SPLIT:
                self._describe_set(choices, i)
        for i in (choices.gains > NO_SPLIT).nonzero()[0].tolist() if self.monotony else ():
            if not self._is_monotone(choices, i):
                choices.gains[i] = NO_SPLIT
        return choices

    def is_turned(self, place: int, given: Routing, made: Routing) -> bool:
        """Whether a set became its complement, so that new categories go right."""
        first, stop = self.grid.bins.offsets[given.column :][:2]
        held = self.histogram.table(first, stop, place).any(axis=1)
        return bool((given.goes_left != made.goes_left)[held].all())

    def divide_cells(self, choices: Choices) -> tuple[Floats, Floats]:
        """Return the splits' scores and nats. Their free routes are settled too."""
        splits, book = choices.splits.copy(), self.cells.book
        others = {i: split for i, (split, _) in choices.others.items()}
        splits["bin"] = at = self.grid.book_bin.take(splits["bin"])
        for i in (
            ((at < 0) & (splits["kind"] == BY_BIN)).nonzero()[0].tolist()
            if min(at.tolist()) < 0
            else ()
        ):
            column, own = int(splits["column"][i]), choices.splits[i]
            first, stop = book.bins.offsets[column : column + 2]
            cut = Cut(column, float(self.grid.bins.edges[own["bin"]]), bool(own["missing_left"]))
            splits["bin"][i] = first + book.rounding_bands[0][first:stop].searchsorted(
                cut.threshold
            )
            splits["kind"][i], others[i] = IN_BIN, cut
        costs = self.cells.divide(self.offers, splits, others)
        choices.splits["missing_left"] = splits["missing_left"]
        # The gain of a set is net of all but its column's nats.
        rate, steering = self.scorer.gain_per_nat, costs[:, :ROUTE_NATS].sum(axis=1)
        nats = steering + costs[:, ROUTE_NATS]
        steering += costs[:, N_NAMED] * self.scorer.name_nats
        for i, split in others.items():
            if isinstance(split, CategorySet):
                steering[i] = costs[i, 0]
        scores = np.full(len(nats), NO_SPLIT)
        is_finite = nats < math.inf
        own = rate * steering[is_finite] + _GAIN_PER_OPTIMISM * costs[is_finite, OPTIMISM]
        scores[is_finite] = choices.gains[is_finite] - own
        return scores, nats

    def pairs(self, place: int) -> Pairs | None:
        """What a cell's reference rows say of pairs of columns, if they are a fair sample."""
        prior, n_rows = self.cells.prior, len(rows := self.cells.rows.of(self.nodes[place]))
        if n_rows < min(self.class_rows[place].sum() / _ROWS_FOR_A_REFERENCE_ROW, MOST_ROWS / 4):
            return None
        rows = np.sort(rows)[np.arange(count := min(n_rows, MOST_ROWS)) * n_rows // count]
        columns = self._likeliest_columns(place)
        if len(columns) < 2:
            return None
        found = screen_pairs(prior.binned.block(rows, columns), prior.labels[rows])
        return found._replace(places=columns[found.places].tolist())

    def openings(self, place: int, pairs: Pairs | None) -> list[Opening]:
        """The splits that look-ahead starts from. A pattern may hide any gain of its own."""
        (scores, at), bins = (own[place] for own in self._ranked), self.cells.book.bins
        order = np.argsort(-scores[: self._n_columns], kind="stable")[:_BEST_OPENINGS].tolist()
        order += range(self._n_columns, len(scores))
        openings = [(column, int(at[column])) for column in order if scores[column] > NO_SPLIT]
        for column in pairs.places if pairs else self._likeliest_columns(place).tolist():
            low, high = self.offers.cuts.reaches[place, :2, column].tolist()
            if not bins.is_categorical[column]:  # its coarsest cut
                low += int(np.diff(bins.weight_below[low : high + 1]).argmax())
            first, stop = self.grid.bins.offsets[column : column + 2].tolist()
            openings.append((column, first + int((self.grid.book_bin[first:stop] == low).argmax())))
        return openings

    @cached_property
    def _ranked(self) -> tuple[Floats, Ints]:
        return self._scores(math.inf)

    def _likeliest_columns(self, place: int) -> Ints:
        low, high, _ = self.offers.cuts.reaches[place]
        columns = np.flatnonzero(low < high)
        if len(columns) <= MOST_COLUMNS:
            return columns
        weights = self.offers.cuts.tables[place, COLUMN, columns]
        return columns[np.argsort(-weights, kind="stable")[:MOST_COLUMNS]]

    def _scores(self, margin: float) -> tuple[Floats, Ints]:
        """The best score and bin, by node and column."""
        scores, bins = self._best_in(self.gains, self.grid, self.offers.cuts, margin)
        if not self.offers.sums:
            return scores, bins
        scores = np.column_stack([scores, np.full(len(scores), NO_SPLIT)])
        bins, rate = np.column_stack([bins, bins[:, 0]]), self.scorer.gain_per_nat
        for place, menu in self.offers.sums.items():
            grid = Grid.of(self.grid.encoder, menu.sums.bins)
            (own,), (at,) = self._best_in(self._sum_gains[place], grid, menu.cuts, math.inf)
            own += rate * math.log(menu.share) - _GAIN_PER_OPTIMISM * menu.optimism
            scores[place] += rate * math.log1p(-menu.share)
            scores[place, -1], bins[place, -1] = own.max(), at[own.argmax()]
        return scores, bins

    def _best_in(
        self, gains: Gains, grid: Grid, cuts: CutWeights, margin: float
    ) -> tuple[Floats, Ints]:
        shape = cuts.tables.shape[::2]
        found = np.empty(shape), np.empty(shape, dtype=np.int64)
        best_splits(
            *(*gains[:3], grid.bins.offsets, grid.bins.is_categorical, grid.book_bin),
            *(*cuts.gains[:2], cuts.factors, cuts.tables, cuts.reaches, cuts.bins.weight_below),
            *(float(self.scorer.gain_per_nat), self.scorer.name_nats, margin, *found),
        )
        return found

    def _describe_sum(self, choices: Choices, i: int, at: int) -> None:
        record = choices.splits[i]
        menu, counts = self.offers.sums[record["place"]], self.sum_histograms[record["place"]]
        offsets = menu.sums.bins.offsets
        column = int(offsets.searchsorted(at, side="right")) - 1
        own = np.array([(0, 0, 0, column, at, BY_BIN, 0, 0)], dtype=SPLIT)
        found = _describe(own, counts, self._sum_gains[record["place"]], offsets)
        choices.gains[i], choices.left_rows[i] = found.gains[0], found.left_rows[0]
        split = menu.split(column, at, bool(own["missing_left"][0]))
        record["column"], record["kind"] = split.columns[0], OTHER
        record["missing_left"], record["is_free"] = split.missing_left, own["is_free"][0]
        goes_left = np.arange(offsets[column], offsets[column + 1]) <= at
        goes_left[-1] = split.missing_left
        choices.others[i] = split, Routing(column, goes_left, menu.sums)

    def _describe_set(self, choices: Choices, i: int) -> None:
        """Categories without a row here take the side that costs least."""
        node, _, place, column = choices.splits[i].tolist()[:4]
        first, stop = self.grid.bins.offsets[column : column + 2].tolist()
        goes_left: Bools = self.gains.sides[place, first:stop].copy()
        counts, known = (
            self.histogram.table(first, stop, place),
            self.cells.categories(node, column),
        )
        listed, is_free = len(known.alive) - 2, counts.sum(axis=1) == 0
        is_free[listed:-1] = is_free[listed:-1].all()  # unlisted categories move as one
        goes_left[is_free] = known.usual_side(np.concatenate([goes_left[:listed], goes_left[-2:]]))
        if goes_left[-2]:  # new categories go right
            goes_left = ~goes_left
        goes_left[:listed] &= known.alive[:-2]
        split = CategorySet(
            column, tuple(goes_left[:-2].nonzero()[0].tolist()), bool(goes_left[-1])
        )
        record, choices.left_rows[i] = choices.splits[i], goes_left @ counts
        record["kind"], record["missing_left"], record["is_free"] = OTHER, goes_left[-1], False
        choices.others[i] = split, Routing(column, goes_left)

    def _is_monotone(self, choices: Choices, i: int) -> bool:
        assert self.monotony is not None
        _, _, place, column, at, kind = choices.splits[i].tolist()[:6]
        is_cut = kind == BY_BIN and at < self.grid.bins.offsets[column + 1] - 2
        terms = [(column, 1.0)] if is_cut else []
        if i in choices.others and isinstance(split := choices.others[i][0], WeightedSum):
            terms += zip(split.columns, split.weights, strict=True)
        return self.monotony.allows(terms, choices.left_rows[i], self.class_rows[place])


def _describe(splits: Array, histogram: Histogram, gains: Gains, offsets: Ints) -> Choices:
    found = np.empty(len(splits)), np.zeros((len(splits), histogram.n_classes), dtype=np.int64)
    describe_cuts(
        splits, histogram.starts, histogram.keys, histogram.counts, *gains[:4], offsets, *found
    )
    return Choices(splits, *found, {})
