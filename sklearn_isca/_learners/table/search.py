"""Choose a decision table's bits and labels, for the union bound and for a hold-out."""

import math
from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

import numpy as np

from ..._arrays import Floats, Ints
from ..._limits import MAX_CELL_COUNTS
from ..._models.decision_table import MAX_BITS, DecisionTable
from ..cells import Cells
from ..questions import Questions, list_questions
from ..stopping import Stop
from ..training import TrainingData
from .labels import BitLevel, Labeller
from .pairs import best_pair
from .prior import TablePrior

PATIENCE = 3  # bits past the best table or the last promising bit, where no size was asked for

_LOSS_PER_NAT = 2.0  # when a bit is chosen
_STALLED = 0.1  # of the loss; where no single bit removes so much, pairs are tried
_PROMISING = 0.04  # of the loss, beyond chance and cost
_MOST_TALLIES_TO_REVISE = 3 * 10**8
_MOST_VALUES_TO_REVISE = 2_000_000  # of X; revising takes time quadratic in the bits


def all_cells(training: TrainingData, questions: Questions) -> Cells:
    table, labels = training.table, training.labels
    return Cells.whole(questions, table, labels, training.n_classes, training.threads)


def room_for_bits(cells: Cells, n_bits: int, max_bits: int | None) -> int:
    """How many more a table of ``n_bits`` may take."""
    if 2 * cells.totals.size > MAX_CELL_COUNTS:
        return 0
    return min(len(cells.questions), MAX_BITS if max_bits is None else max_bits) - n_bits


class BitChoice(NamedTuple):
    bit: int
    is_promising: bool = False  # whether the loss falls clearly, so that the errors may follow


def best_bit(
    cells: Cells, weights: Floats, criterion: str, nats: Floats, room: int = 1
) -> BitChoice:
    """The bit with the least loss and cost, of ``room`` that may still be added.

    Under ``"error"`` the errors alone decide, as in Gat's algorithm, and the rest breaks ties.
    """
    losses = cells.losses(weights, criterion)
    if criterion == "error":
        is_best = losses <= losses[nats < np.inf].min() + 1e-7
        entropy = cells.losses(weights, "entropy")
        return BitChoice(int(np.where(is_best, entropy + nats, np.inf).round(7).argmin()))
    costs = (losses + _LOSS_PER_NAT * nats).round(7)
    best = int(costs.argmin())
    loss = losses.max()  # about that of the cells as they are
    gain = loss - losses[best]
    if room > 1 and gain < _STALLED * loss:
        first, hidden_gain = best_pair(cells, costs)
        if hidden_gain > 2 * gain:
            return BitChoice(first, is_promising=True)
    by_chance = np.count_nonzero(cells.totals)
    return BitChoice(best, bool(loss - costs[best] - by_chance > _PROMISING * loss))


def _revise(
    training: TrainingData,
    root: BitLevel,
    level: BitLevel,
    criterion: str,
    cost: Callable[[BitLevel], float],
) -> BitLevel:
    """Drop or replace each bit in turn, where that costs less: it was chosen before the others."""
    least, before, weights = cost(level), root, training.class_weights
    for place, bit in enumerate(level.path.chosen, start=1):
        training.report(f"revising bit {place}")
        dropped = reduce(BitLevel.after, level.path.chosen[len(before.path.chosen) + 1 :], before)
        other, _ = best_bit(dropped.cells, weights, criterion, dropped.path.next_nats)
        for revised in [dropped] if other == bit else [dropped, dropped.after(other)]:
            if (own := cost(revised)) < least:
                level, least = revised, own
        if bit in level.path.chosen:
            before = before.after(bit)
    return level


def search_table(
    training: TrainingData,
    prior: TablePrior,
    *,
    criterion: str,
    penalty: float,
    max_bits: int | None,
) -> DecisionTable:
    """The union bound covers every table, so this search is free to read all rows."""
    by_majority, weights = criterion == "error", training.class_weights
    tight, fitting = (Labeller(training, share, by_majority) for share in (1.0, min(penalty, 1.0)))
    tightest, stop = Stop(training.appraiser, 1.0), Stop(training.appraiser, penalty)
    best = level = root = BitLevel(prior.root, all_cells(training, prior.questions))
    promising = 0
    while True:
        (path, cells), depth = level, len(level.path.chosen)
        training.report(f"{depth} bits, {len(cells.keys):,} cells with rows")
        quote = tight.label(level, tightest.errors_per_nat)
        tightest.add(quote.errors, quote.nats)
        stop.errors_per_nat = tightest.errors_per_nat
        quote = fitting.label(level, stop.rate)
        stop.note(quote.errors, quote.nats)
        best = level if stop.best == depth else best
        patience = PATIENCE + max(promising - stop.best, 0) if max_bits is None else math.inf
        if stop.is_hopeless(patience) or not (room := room_for_bits(cells, depth, max_bits)):
            break
        bit, is_promising = best_bit(cells, weights, criterion, path.next_nats, room)
        level, promising = level.after(bit), depth + 1 if is_promising else promising
    if len(best.path.chosen) != stop.best:  # the worth of a nat has moved since
        best = reduce(BitLevel.after, level.path.chosen[: stop.best], root)
    is_small = training.table.n_rows * training.table.n_columns <= _MOST_VALUES_TO_REVISE
    is_small &= best.cells.totals.size * stop.best**2 <= _MOST_TALLIES_TO_REVISE
    if is_small and not by_majority:
        best = _revise(training, root, best, criterion, lambda own: fitting.cost(own, stop.rate))
    labels, counts = fitting.label(best, stop.rate).labels, (best.cells.keys, best.cells.totals)
    band = training.book.n_rows > 0
    return prior.questions.table(best.path.chosen, counts, labels, weights, band=band)


def shortlist_tables(
    training: TrainingData, *, criterion: str, max_bits: int | None
) -> list[DecisionTable]:
    """The depth with the least leave-one-out error first, and then its neighbours."""
    questions, chosen = list_questions(training.book), list[int]()
    cells, weights = all_cells(training, questions), training.class_weights
    nats, around = -np.log(questions.weights), np.zeros(cells.totals.shape)
    common = (cells.totals[0] * weights).argmax()
    models, scores, promising = {}, [], 0
    while True:
        # A tie goes the way of the cell's parent.
        votes = cells.totals * weights + 1e-6 * around
        labels, counts = np.append(votes.argmax(axis=1), common), (cells.keys, cells.totals)
        models[len(chosen)] = questions.table(chosen, counts, labels, weights, band=True)
        scores.append(_left_out_errors(cells.totals, votes, weights) + len(chosen))
        best = int(np.argmin(scores))
        models = {depth: model for depth, model in models.items() if depth >= best - 2}
        room = room_for_bits(cells, len(chosen), max_bits)
        if len(chosen) >= max(best, promising) + PATIENCE or not room:
            break
        bit, is_promising = best_bit(cells, weights, criterion, nats, room)
        promising, nats[bit] = len(chosen) + 1 if is_promising else promising, np.inf
        chosen.append(bit)
        parents, cells = cells.keys, cells.ask(chosen[-1])
        around = (votes / (votes.sum(axis=1, keepdims=True) + 1))[
            parents.searchsorted(cells.keys >> 1)
        ]
    return [models[depth] for depth in (best, best - 1, best + 1, best - 2) if depth in models]


def _left_out_errors(totals: Ints, votes: Floats, weights: Floats) -> float:
    """The errors when each row is labelled by the others in its cell. A lone row errs."""
    cells, best = np.arange(len(votes)), votes.argmax(axis=1)
    others = votes.copy()
    others[cells, best] = 0
    holds = (votes[cells, best] - weights[best] > others.max(axis=1)) & (totals.sum(axis=1) > 1)
    return float((totals * weights).sum() - (totals[cells, best] * weights[best])[holds].sum())
