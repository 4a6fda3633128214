"""Gat's projection histogram (section 6), with a tally of every step's rivals.

A histogram's offspring are all ways to add an unused bit and to label both halves of every cell.
"""

import math
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from ..._arrays import Ints
from ..._kernels.knapsack import count_labellings
from ...bounds._internal import Branches, GreedyStep
from ..cells import Cells
from ..greedy_steps import GreedyRun, label_options
from ..training import Candidate, TrainingData
from .search import PATIENCE, room_for_bits

_KNAPSACK_MOVES = 2_000_000  # that a step may spend
_FINEST_GRID = 256, 64
_FEWEST_STATES = 8  # of a knapsack that is worth running
_MOST_CELLS = 64  # whose labellings are told apart; their number must also fit a float


class BitRivals(NamedTuple):
    """Entries, bit by bit, that each stand for ``counts * exp(log_scale)`` offspring."""

    bit: Ints
    excess: Ints
    gained: Ints
    counts: Ints
    log_scale: float


def tally_offspring(
    parents: Cells, labels: Ints, n_labels: int, chosen: list[int], errors: Ints
) -> BitRivals:
    """Compare every offspring with the one that adds ``chosen[-1]``.

    That one gives ``labels[parent, side]``. ``errors`` holds the least errors of each bit.
    """
    questions = parents.questions
    free = np.setdiff1d(np.arange(len(questions)), chosen[:-1])
    least = int(errors[chosen[-1]])
    behind = errors[free] - least
    n_halves, n_filled = 2 * questions.count_cells(chosen[:-1]), 2 * len(parents.keys)
    n_states = _KNAPSACK_MOVES // (len(free) * n_filled * n_labels)
    if n_states < _FEWEST_STATES or n_filled > _MOST_CELLS:
        # No labelling beats its bit's best, and none gains more rows than the chosen one misses.
        ones = np.ones_like(free)
        return BitRivals(free, behind, least * ones, ones, n_halves * math.log(n_labels))

    right, wrong = _count_halves(parents, labels, n_labels, chosen[-1])
    excess, gained, repeats = label_options(right[free], wrong[free])
    excess -= excess.min(axis=-1, keepdims=True)
    n_gained = min(max(math.isqrt(n_states // 8), 1), _FINEST_GRID[1])
    grid = min(n_states // n_gained, _FINEST_GRID[0]), n_gained
    options = np.ascontiguousarray(excess), np.ascontiguousarray(gained), repeats
    states, counts = count_labellings(*options, grid, (len(parents.rows), least))
    place, excess, gained = states.T
    spare = (n_halves - n_filled) * math.log(n_labels)  # empty cells take any label
    return BitRivals(free[place], excess + behind[place], np.minimum(gained, least), counts, spare)


def _count_halves(parents: Cells, labels: Ints, n_labels: int, bit: int) -> tuple[Ints, Ints]:
    """Rows that the chosen offspring gets right, and wrong, by bit, half of a cell and class."""
    right, wrong = np.zeros(
        (2, len(parents.questions), len(parents.keys), 2, n_labels), dtype=np.int64
    )
    cells = parents.ask(bit)
    places, starts = parents.keys.searchsorted(cells.keys >> 1), cells.starts
    for cell, (parent, key) in enumerate(zip(places, cells.keys, strict=True)):
        left = cells.count_left(cells.rows[starts[cell] : starts[cell + 1]])
        halves = np.stack([left, cells.totals[cell] - left], axis=1)[..., :n_labels]
        label = labels[parent, key & 1]
        right[:, parent, :, label] += halves[..., label]
        halves[..., label] = 0
        wrong[:, parent] += halves
    return right.reshape(len(right), -1, n_labels), wrong.reshape(len(wrong), -1, n_labels)


def _records(what: str, rivals: BitRivals) -> tuple[GreedyStep, Branches]:
    lost, gained = rivals.gained + rivals.excess, rivals.gained
    step = GreedyStep.from_counts(
        what, lost, gained, counts=rivals.counts, log_scale=rivals.log_scale
    )
    firsts = np.flatnonzero(np.diff(rivals.bit, prepend=-1))
    closest = np.lexsort((np.sqrt(lost) - np.sqrt(gained), rivals.bit))[firsts]
    by_gap = Branches.from_counts("bits", lost[closest], gained[closest])
    by_excess = Branches.from_counts("bits", np.minimum.reduceat(rivals.excess, firsts), 0)
    return step, replace(by_excess, gaps=by_gap.gaps, gap_counts=by_gap.gap_counts)


def search_partial_table(
    training: TrainingData, *, penalty: float, max_bits: int | None
) -> Candidate:
    """``penalty`` and ``max_bits`` only pick the stop."""
    run = GreedyRun(training, penalty)
    cells, common = run.root, run.first_label
    chosen: list[int] = []
    patience = PATIENCE if max_bits is None else math.inf
    while room_for_bits(cells, len(chosen), max_bits) and not run.stop.is_hopeless(patience):
        errors, entropy = (cells.losses(run.weights, name) for name in ("error", "entropy"))
        errors[chosen] = len(cells.rows) + 1
        chosen.append(int(np.where(errors == errors.min(), entropy.round(7), np.inf).argmin()))
        parents, cells = cells, cells.ask(chosen[-1])
        labels = run.majority(cells.totals, common)

        by_parent = np.full((len(parents.keys), 2), common)
        by_parent[parents.keys.searchsorted(cells.keys >> 1), cells.keys & 1] = labels
        rivals = tally_offspring(parents, by_parent, run.n_labels, chosen, errors.astype(np.int64))
        step, groups = _records(f"bit {len(chosen)}", rivals)
        run.take(step, int(errors.min()), groups)
        training.report(f"{len(chosen)} bits, {errors.min():,.0f} errors")

    chosen = chosen[: run.stop.best]
    cells, weights = reduce(Cells.ask, chosen, run.root), np.ones(training.n_classes)
    labels = np.append(run.majority(cells.totals, common), common)
    model = run.questions.table(chosen, (cells.keys, cells.totals), labels, weights, band=False)
    return run.found(model)
