"""Choose a decision table's bits and labels, for the union bound and for a hold-out."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from operator import itemgetter

import numpy as np

from ..._arrays import Floats, Ints
from ..._models.decision_table import MAX_BITS, DecisionTable
from ..questions import Cells, Questions, list_questions
from ..stopping import Stop
from ..training import TrainingData
from .labels import Labeller, Level
from .prior import BitPath, TablePrior

PATIENCE = 3  # bits past the best table, where no size was asked for

_LOSS_PER_NAT = 2.0  # when a bit is chosen
_MOST_TALLIES_TO_REVISE = 3 * 10**8
_MOST_VALUES_TO_REVISE = 2_000_000  # of X; revising takes time quadratic in the bits


def all_cells(training: TrainingData, questions: Questions) -> Cells:
    book, rows = training.book, np.arange(training.table.n_rows)
    binned = book.bins.apply(book.encoder, training.table, training.threads)
    return Cells.whole(questions, binned, training.labels, rows, training.n_classes)


def best_bit(cells: Cells, weights: Floats, criterion: str, nats: Floats) -> int:
    """The bit with the least loss and cost. Under ``"error"`` those only break ties."""
    if criterion != "error":
        return int((cells.losses(weights, criterion) + _LOSS_PER_NAT * nats).round(7).argmin())
    errors, entropy = (cells.losses(weights, name) for name in ("error", "entropy"))
    is_best = errors <= errors[nats < np.inf].min() + 1e-7
    return int(np.where(is_best, entropy + nats, np.inf).round(7).argmin())


def most_bits(cells: Cells, max_bits: int | None) -> int:
    return min(len(cells.bits), MAX_BITS if max_bits is None else max_bits)


def _grow(
    training: TrainingData, cells: Cells, path: BitPath, criterion: str, max_bits: int | None
) -> Iterator[Level]:
    yield Level(path, cells.keys, cells.totals)
    for depth in range(1, most_bits(cells, max_bits) + 1):
        bit = best_bit(cells, training.class_weights, criterion, path.next_nats)
        cells, path = cells.ask(bit), path.after(bit)
        training.report(f"{depth} bits, {len(cells.keys):,} cells with rows")
        yield Level(path, cells.keys, cells.totals)


def _revise(
    training: TrainingData,
    start: tuple[Cells, BitPath],
    level: Level,
    criterion: str,
    cost: Callable[[Level], float],
) -> Level:
    """Drop or replace each bit in turn, where that costs less: it was chosen before the others."""
    least = cost(level)
    for place, bit in enumerate(level.path.chosen, start=1):
        training.report(f"revising bit {place}")
        cells, path = start  # of the bits before this one
        for later in level.path.chosen[len(path.chosen) + 1 :]:
            cells, path = cells.ask(later), path.after(later)
        other = best_bit(cells, training.class_weights, criterion, path.next_nats)
        for own, own_path in (cells, path), (cells.ask(other), path.after(other)):
            revised = Level(own_path, own.keys, own.totals)
            if other != bit or own is cells:
                level, least = min((level, least), (revised, cost(revised)), key=itemgetter(1))
        if bit in level.path.chosen:
            start = start[0].ask(bit), start[1].after(bit)
    return level


def search_table(
    training: TrainingData, *, criterion: str, penalty: float, max_bits: int | None
) -> DecisionTable:
    """The union bound covers every table, so this search is free to read all rows."""
    by_majority = criterion == "error"
    tight, fitting = (Labeller(training, share, by_majority) for share in (1.0, min(penalty, 1.0)))
    tightest, stop = Stop(training.appraiser, 1.0), Stop(training.appraiser, penalty)
    prior, levels = TablePrior(training.book), []
    root = all_cells(training, prior.questions)
    for level in _grow(training, root, prior.root, criterion, max_bits):
        levels.append(level)
        quote = tight.label(level, tightest.errors_per_nat)
        tightest.add(quote.errors, quote.nats)
        stop.errors_per_nat = tightest.errors_per_nat
        quote = fitting.label(level, stop.rate)
        stop.note(quote.errors, quote.nats)
        if stop.is_hopeless(PATIENCE if max_bits is None else math.inf):
            break
    level, rate = levels[stop.best], stop.rate
    is_small = root.binned.size <= _MOST_VALUES_TO_REVISE
    is_small &= level.totals.size * len(level.path.chosen) ** 2 <= _MOST_TALLIES_TO_REVISE
    if is_small and not by_majority:
        level = _revise(
            training, (root, prior.root), level, criterion, lambda own: fitting.cost(own, rate)
        )
    labels, cells = fitting.label(level, rate).labels, (level.keys, level.totals)
    weights, band = training.class_weights, training.book.n_rows > 0
    return prior.questions.table(level.path.chosen, cells, labels, weights, band=band)


def shortlist_tables(
    training: TrainingData, *, criterion: str, max_bits: int | None
) -> list[DecisionTable]:
    """The depth with the least leave-one-out error first, and then its neighbours."""
    bits, chosen = list_questions(training.book), list[int]()
    cells, weights = all_cells(training, bits), training.class_weights
    nats, around = -np.log(bits.weights), np.zeros(cells.totals.shape)
    common = (cells.totals[0] * weights).argmax()
    models, scores = [], []
    while True:
        # A tie goes the way of the cell's parent.
        votes = cells.totals * weights + 1e-6 * around
        labels = np.append(votes.argmax(axis=1), common)
        models.append(bits.table(chosen, (cells.keys, cells.totals), labels, weights, band=True))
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
