"""Choose a histogram's bits and labels, for the full search tree and for a hold-out."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from operator import itemgetter

import numpy as np

from ..._arrays import Floats, Ints
from ..._models.decision_table import MAX_BITS, DecisionTable
from ..questions import Cells, list_bits
from ..stopping import Stop
from ..training import Candidate, TrainingData
from .labels import Labeller, Level
from .prior import TablePrior

PATIENCE = 3  # bits past the best histogram, where no size was asked for

_LOSS_PER_NAT = 2.0  # when a bit is chosen
_MOST_TALLIES_TO_REVISE = 3 * 10**8
_MOST_VALUES_TO_REVISE = 2_000_000  # of X; revising takes time quadratic in the bits


def all_cells(training: TrainingData) -> Cells:
    book, rows = training.book, np.arange(training.table.n_rows)
    binned = book.bins.apply(book.encoder, training.table, training.threads)
    return Cells.whole(list_bits(book), binned, training.labels, rows, training.n_classes)


def best_bit(cells: Cells, weights: Floats, criterion: str, nats: Floats) -> int:
    """The bit with the least loss and price. Under ``"error"`` those only break ties."""
    if criterion != "error":
        return int((cells.losses(weights, criterion) + _LOSS_PER_NAT * nats).round(7).argmin())
    errors, entropy = (cells.losses(weights, name) for name in ("error", "entropy"))
    is_best = errors <= errors[nats < np.inf].min() + 1e-7
    return int(np.where(is_best, entropy + nats, np.inf).round(7).argmin())


def most_bits(cells: Cells, max_bits: int | None) -> int:
    return min(len(cells.bits), MAX_BITS if max_bits is None else max_bits)


def _grow(
    training: TrainingData, cells: Cells, criterion: str, max_bits: int | None
) -> Iterator[Level]:
    code = TablePrior.start(cells.bits)
    yield Level(code, cells.keys, cells.totals)
    for depth in range(1, most_bits(cells, max_bits) + 1):
        bit = best_bit(cells, training.class_weights, criterion, code.next_nats)
        cells, code = cells.ask(bit), code.after(bit)
        training.report(f"{depth} bits, {len(cells.keys):,} cells with rows")
        yield Level(code, cells.keys, cells.totals)


def _revise(
    training: TrainingData,
    root: Cells,
    level: Level,
    criterion: str,
    cost: Callable[[Level], float],
) -> Level:
    """Drop or replace each bit in turn, where that costs less: it was chosen before the others."""
    least, start = cost(level), (root, TablePrior.start(root.bits))
    for place, bit in enumerate(level.code.chosen, start=1):
        training.report(f"revising bit {place}")
        cells, code = start  # of the bits before this one
        for later in level.code.chosen[len(code.chosen) + 1 :]:
            cells, code = cells.ask(later), code.after(later)
        other = best_bit(cells, training.class_weights, criterion, code.next_nats)
        for own, own_code in (cells, code), (cells.ask(other), code.after(other)):
            revised = Level(own_code, own.keys, own.totals)
            if other != bit or own is cells:
                level, least = min((level, least), (revised, cost(revised)), key=itemgetter(1))
        if bit in level.code.chosen:
            start = start[0].ask(bit), start[1].after(bit)
    return level


def search_histogram(
    training: TrainingData, *, criterion: str, penalty: float, max_bits: int | None
) -> Candidate:
    """The lemma covers every histogram, so this search is free to read all rows."""
    by_majority = criterion == "error"
    tight, fitting = (Labeller(training, share, by_majority) for share in (1.0, min(penalty, 1.0)))
    tightest, stop = Stop(training.appraiser, 1.0), Stop(training.appraiser, penalty)
    root, levels = all_cells(training), []
    for level in _grow(training, root, criterion, max_bits):
        levels.append(level)
        quote = tight.label(level, tightest.price)
        tightest.add(quote.errors, quote.nats)
        stop.price = tightest.price
        quote = fitting.label(level, stop.rate)
        stop.note(quote.errors, quote.nats)
        if stop.is_hopeless(PATIENCE if max_bits is None else math.inf):
            break
    level, rate = levels[stop.best], stop.rate
    is_small = root.binned.size <= _MOST_VALUES_TO_REVISE
    is_small &= level.totals.size * len(level.code.chosen) ** 2 <= _MOST_TALLIES_TO_REVISE
    if is_small and not by_majority:
        level = _revise(training, root, level, criterion, lambda own: fitting.cost(own, rate))
    code, keys, totals = level
    labelling = fitting.label(level, rate)
    model = DecisionTable.assemble(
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
    return Candidate(model, ledger, named, survives_rescaling=training.book.n_rows > 0)


def shortlist_histograms(
    training: TrainingData, *, criterion: str, max_bits: int | None
) -> list[DecisionTable]:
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
            DecisionTable.assemble(
                bits, chosen, cells.keys, cells.totals, labels, weights, slots=True
            )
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
