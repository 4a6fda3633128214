"""Choose a histogram's bits and labels, for the full search tree and for a hold-out."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._arrays import Floats, Ints
from ..bounds import Record
from .bits import Cells, list_bits
from .histogram import MAX_BITS, Histogram
from .histogram_code import HistogramCode
from .stopping import Stop
from .training import Found, Training

PATIENCE = 3  # bits past the best histogram, where no size was asked for

Q = dict(lam=1.0)


class Level(NamedTuple):
    """The cells of all training rows under some bits."""

    code: HistogramCode
    keys: Ints
    totals: Ints


class Labelling(NamedTuple):
    labels: Ints  # of each cell with rows, and then of all others
    errors: float
    nats: float
    ledger: list[Record]
    new_classes: Ints


def all_cells(training: Training) -> Cells:
    book, rows = training.book, np.arange(training.table.n_rows)
    binned = book.bins.apply(book.encoder, training.table, training.threads)
    return Cells.whole(list_bits(book), binned, training.labels, rows, training.n_classes)


def best_bit(cells: Cells, weights: Floats, criterion: str, nats: Floats) -> int:
    """The bit with the least loss and price. Under ``"error"`` those only break ties."""
    if criterion != "error":
        return int((cells.losses(weights, criterion) + Q["lam"] * nats).round(7).argmin())
    errors, entropy = (cells.losses(weights, name) for name in ("error", "entropy"))
    is_best = errors <= errors[nats < np.inf].min() + 1e-7
    return int(np.where(is_best, entropy + nats, np.inf).round(7).argmin())


def most_bits(cells: Cells, max_bits: int | None) -> int:
    return min(len(cells.bits), MAX_BITS if max_bits is None else max_bits)


def _grow(training: Training, criterion: str, max_bits: int | None) -> Iterator[Level]:
    cells = all_cells(training)
    code = HistogramCode.start(cells.bits)
    yield Level(code, cells.keys, cells.totals)
    for depth in range(1, most_bits(cells, max_bits) + 1):
        bit = best_bit(cells, training.class_weights, criterion, code.next_nats)
        cells, code = cells.ask(bit), code.after(bit)
        training.report(f"{depth} bits, {len(cells.keys):,} cells with rows")
        yield Level(code, cells.keys, cells.totals)


class Labeller:
    """Labels cells for the least ``errors + rate * nats``.

    ``discount`` is how much of a reference row is left out of the errors: the bound leaves out
    all of it, and the closest fit none.
    """

    def __init__(self, training: Training, discount: float, by_majority: bool) -> None:
        self.training, self.discount, self.by_majority = training, discount, by_majority
        self.n_known = training.book.n_classes
        self.naming_nats = math.log(max(training.n_counted, 1))

    def label(self, level: Level, rate: float) -> Labelling:
        code, n_known = level.code, self.n_known
        known = level.keys.searchsorted(code.known.keys)
        counts = level.totals.astype(np.float64)
        counts[known, :n_known] -= self.discount * code.known.totals
        counts *= self.training.class_weights
        rate = 1e-9 if self.by_majority else max(rate, 1e-9)  # prices always break ties
        votes = level.totals * self.training.class_weights if self.by_majority else counts

        new_classes = self._worth_naming(votes, rate)
        classes = np.append(np.arange(n_known), new_classes)
        votes = votes[:, classes]
        unknown = np.setdiff1d(np.arange(len(votes)), known, assume_unique=True)
        shares = votes.sum(axis=0) / (votes.sum() + 1)  # together they weigh less than a row
        common = int((votes[unknown].sum(axis=0) + shares).argmax())
        labels = np.full(len(votes) + 1, common)
        labels[known] = (votes[known] - rate * code.known_nats(len(classes))).argmax(axis=1)

        gains = votes[unknown].max(axis=1) - votes[unknown, common]
        order = np.argsort(-gains, kind="stable")[: np.count_nonzero(gains)]
        prices = code.unknown_nats(np.arange(len(order) + 1), len(classes))
        n_exceptions = int((np.append(0, gains[order].cumsum()) - rate * prices).argmax())
        exceptions = unknown[order[:n_exceptions]]
        labels[exceptions] = votes[exceptions].argmax(axis=1)

        ledger = code.ledger(labels[known], n_exceptions, len(classes))
        nats = sum(record.nats for record in ledger) + len(new_classes) * self.naming_nats
        labels = classes[labels]
        errors = counts.sum() - counts[np.arange(len(counts)), labels[:-1]].sum()
        return Labelling(labels, max(float(errors), 0.0), nats, ledger, new_classes)

    def _worth_naming(self, votes: Floats, rate: float) -> Ints:
        """The classes, among those that the book lacks, that repay a pointer to a row."""
        if votes.shape[1] == self.n_known:
            return np.arange(0)
        given = np.arange(self.n_known) if self.n_known else [votes.sum(axis=0).argmax()]
        lead = votes.max(axis=1) - votes[:, given].max(axis=1)
        gains = np.bincount(votes.argmax(axis=1), lead, minlength=votes.shape[1])
        named = np.union1d(given, np.flatnonzero(gains > rate * (self.naming_nats + 2)))
        return named[named >= self.n_known]


def search_histogram(
    training: Training, *, criterion: str, penalty: float, max_bits: int | None
) -> Found:
    """The lemma covers every histogram, so this search is free to read all rows."""
    by_majority = criterion == "error"
    tight, fitting = (Labeller(training, share, by_majority) for share in (1.0, min(penalty, 1.0)))
    tightest, stop = Stop(training.appraiser, 1.0), Stop(training.appraiser, penalty)
    levels = []
    for level in _grow(training, criterion, max_bits):
        levels.append(level)
        quote = tight.label(level, tightest.price)
        tightest.add(quote.errors, quote.nats)
        stop.price = tightest.price
        quote = fitting.label(level, stop.rate)
        stop.note(quote.errors, quote.nats)
        if stop.is_hopeless(PATIENCE if max_bits is None else math.inf):
            break
    code, keys, totals = levels[stop.best]
    labelling = fitting.label(levels[stop.best], stop.rate)
    model = Histogram.assemble(
        code.known.bits,
        code.chosen,
        keys,
        totals,
        labelling.labels,
        training.class_weights,
        slots=training.book.n_rows > 0,
    )
    named = training.rows_for_new_classes(labelling.new_classes)
    ledger = [*labelling.ledger, *training.name_rows(model, named)]
    return Found(model, ledger, named, survives_rescaling=training.book.n_rows > 0)


def shortlist_histograms(
    training: Training, *, criterion: str, max_bits: int | None
) -> list[Histogram]:
    """The depth with the least leave-one-out error first, and then its neighbours."""
    cells, weights = all_cells(training), training.class_weights
    bits, chosen = cells.bits, list[int]()
    nats, around = -np.log(bits.weights), np.zeros(cells.totals.shape)
    common = (cells.totals[0] * weights).argmax()
    models, scores = [], []
    while True:
        # A tie goes the way of the cell's parent.
        votes = cells.totals * weights + 1e-6 * around
        labels = np.append(votes.argmax(axis=1), common)
        models.append(
            Histogram.assemble(bits, chosen, cells.keys, cells.totals, labels, weights, slots=True)
        )
        scores.append(_left_out_errors(cells.totals, votes, weights) + len(chosen))
        best = int(np.argmin(scores))
        if len(chosen) >= min(most_bits(cells, max_bits), best + PATIENCE):
            break
        chosen.append(best_bit(cells, weights, criterion, nats))
        nats[chosen[-1]] = np.inf
        parents, cells = cells.keys, cells.ask(chosen[-1])
        around = (votes / (votes.sum(axis=1, keepdims=True) + 1))[
            parents.searchsorted(cells.keys >> 1)
        ]
    return [models[at] for at in (best, best - 1, best + 1, best - 2) if 0 <= at < len(models)]


def _left_out_errors(totals: Ints, votes: Floats, weights: Floats) -> float:
    """The errors when each row is labelled by the others in its cell. A lone row errs."""
    cells, best = np.arange(len(votes)), votes.argmax(axis=1)
    others = votes.copy()
    others[cells, best] = 0
    holds = (votes[cells, best] - weights[best] > others.max(axis=1)) & (totals.sum(axis=1) > 1)
    return float((totals * weights).sum() - (totals[cells, best] * weights[best])[holds].sum())
