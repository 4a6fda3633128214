"""Grow a tree by exact greedy steps, and tally every rival (Gat, sections 8 and 10).

A tree's offspring are all ways to split one leaf by one of the book's bits and label both sides.
"""

from __future__ import annotations

import heapq
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..._arrays import Ints
from ..._kernels.bits import score_sides
from ..._kernels.impurity import ENTROPY, ERROR, X_LOG_X
from ..._limits import MAX_PARTIAL_COUNTS, refuse_past
from ..._models.tree import LEAF, Tree
from ...bounds._internal import GreedyStep
from ..cells import Cells
from ..greedy_steps import GreedyRun, label_options
from ..training import Candidate, TrainingData

_PATIENCE = 12  # splits past the best tree, where no size was asked for
# From the step that passes either limit on, every offspring is paid for.
_MOST_TALLIED = 500_000  # entries
_MOST_LEAVES_TALLIED = 256
_ENTRIES_WORTH_MERGING = 2_000


class Rivals(NamedTuple):
    """Offspring beside one classifier: further errors, rows gained, and how many are so."""

    excess: Ints
    gained: Ints
    counts: Ints


@dataclass
class Node:
    label: int
    totals: Ints
    depth: int
    bit: int | None = None
    first_child: int = LEAF


@dataclass
class OpenLeaf:
    rows: Ints
    left: Ints | None  # (bits, classes); kept only where it is smaller than the rows' values
    bit: int  # of its best split


class TreeGrowth:
    def __init__(self, training: TrainingData, penalty: float, max_depth: int | None) -> None:
        self.run = run = GreedyRun(training, penalty)
        size = len(run.questions) * training.n_classes
        remedy = 'Lower max_bins, or use bound="auto".'
        refuse_past(size, MAX_PARTIAL_COUNTS, "possible splits times classes", remedy)
        self.max_depth = math.inf if max_depth is None else max_depth
        self.nodes = [Node(run.first_label, run.root.totals[0], 0)]
        # Ranked by the change in errors, then in entropy, and then by the place in `nodes`.
        self.open: list[tuple[float, float, int, OpenLeaf]] = []
        self.rivals: dict[int, Rivals] | None = {}  # of each open leaf, beside the tree as it is
        if len(run.questions):
            self._open(0, run.root.rows, run.root.count_left(run.root.rows))

    @property
    def can_gain(self) -> bool:
        return bool(self.open) and self.open[0][:2] < (0, 0)

    def step(self) -> None:
        run = self.run
        change, _, place, leaf = heapq.heappop(self.open)
        node = self.nodes[place]
        left = run.root.count_left(leaf.rows) if leaf.left is None else leaf.left
        totals = np.array([left[leaf.bit], node.totals - left[leaf.bit]])
        labels = run.majority(totals, node.label).tolist()
        rows, lefts = _part(run.root, leaf.rows, leaf.bit, left)

        run.take(self._tally(place, totals, labels, lefts), int(run.stop.errors[-1] + change))
        node.bit, node.first_child = leaf.bit, len(self.nodes)
        for side in range(2):
            self.nodes.append(Node(labels[side], totals[side], node.depth + 1))
            self._open(len(self.nodes) - 1, rows[side], lefts[side])

    def _open(self, place: int, rows: Ints, left: Ints) -> None:
        node, weights = self.nodes[place], self.run.weights
        if node.depth >= self.max_depth:
            return
        errors = score_sides(left, node.totals, weights, ERROR, X_LOG_X)
        ties = np.flatnonzero(errors == errors.min())
        # Ties go to the purest split, which gives the next step something to gain.
        sides = np.vstack([left[ties], node.totals])
        entropy = score_sides(sides, node.totals, weights, ENTROPY, X_LOG_X)
        if np.count_nonzero(node.totals) > 1:  # and failing that, to one that parts the rows
            entropy[:-1] -= 1e-6 * (left[ties].sum(axis=1) % len(rows) > 0)
        best = int(entropy[:-1].round(9).argmin())
        before = node.totals.sum() - node.totals[node.label]
        rank = errors.min() - before, round(entropy[best] - entropy[-1], 9)
        kept = left if left.nbytes < self.run.root.binned.work(len(rows)) else None
        heapq.heappush(self.open, (*rank, place, OpenLeaf(rows, kept, int(ties[best]))))
        if self.rivals is not None:
            self.rivals[place] = _merged(self._splits_beside([(node.label, node.totals, left)]))

    def _splits_beside(self, parts: list[tuple[int, Ints, Ints]]) -> Rivals:
        """All splits of a leaf, beside a tree that gives each part of it the label named."""
        n_labels = self.run.n_labels
        right, wrong = np.zeros((2, 2, len(self.run.questions), n_labels), dtype=np.int64)
        for label, totals, left in parts:
            sides = np.array([left, totals - left])[..., :n_labels]
            right[..., label] += sides[..., label]
            sides[..., label] = 0
            wrong += sides
        excess, gained, counts = label_options(right, wrong)
        return Rivals(
            (excess[0][:, :, None] + excess[1][:, None, :]).ravel(),
            (gained[0][:, :, None] + gained[1][:, None, :]).ravel(),
            np.tile(np.outer(counts, counts).ravel(), len(self.run.questions)),
        )

    def _tally(self, place: int, totals: Ints, labels: list[int], lefts: list[Ints]) -> GreedyStep:
        what, old = f"split {self.run.n_steps}", self.nodes[place].label
        others = [rivals for leaf, rivals in (self.rivals or {}).items() if leaf != place]
        n_entries = sum(len(rivals.counts) for rivals in others)
        if self.rivals is None or n_entries > _MOST_TALLIED or len(others) >= _MOST_LEAVES_TALLIED:
            self.rivals = None
            n_offspring = (len(self.open) + 1) * len(self.run.questions) * self.run.n_labels**2
            return GreedyStep.from_counts(what, 0, 0, counts=n_offspring)
        del self.rivals[place]
        own = self._splits_beside(list(zip(labels, totals, lefts, strict=True)))
        excess, gained, counts = map(np.concatenate, zip(own, *others, strict=True))
        # A split of another leaf forgoes what the chosen one mends, and spares what it breaks.
        changed = [side for side in range(2) if labels[side] != old]
        mended = sum(totals[side, labels[side]] for side in changed)
        broken = sum(totals[side, old] for side in changed)
        excess[len(own.counts) :] += mended - broken
        gained[len(own.counts) :] += broken
        return GreedyStep.from_counts(what, gained + excess, gained, counts=counts)

    def tree(self, n_splits: int) -> Tree:
        nodes, questions = self.nodes[: 2 * n_splits + 1], self.run.questions
        # No rounding bands: moving a cut would change the rivals, so the bound is about these.
        splits = [
            None
            if node.bit is None or node.first_child >= len(nodes)
            else questions.split(node.bit, band=False)
            for node in nodes
        ]
        return Tree.assemble(
            questions.book.encoder,
            splits,
            [(node.first_child, node.first_child + 1) for node in nodes],
            [node.label for node in nodes],
            [node.totals for node in nodes],
            np.ones(len(self.run.weights)),
        )


def _part(cell: Cells, own: Ints, bit: int, whole: Ints) -> tuple[list[Ints], list[Ints]]:
    """The rows and counts of both sides. Only the smaller is read; the other is what is left."""
    says_yes = cell.answers(bit, own)
    rows = [own[says_yes], own[~says_yes]]
    if len(rows[0]) <= len(rows[1]):
        left = cell.count_left(rows[0])
        return rows, [left, whole - left]
    left = cell.count_left(rows[1])
    return rows, [whole - left, left]


def _merged(rivals: Rivals) -> Rivals:
    if len(rivals.counts) < _ENTRIES_WORTH_MERGING:
        return rivals
    keys = rivals.excess * (rivals.gained.max() + 1) + rivals.gained
    _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
    counts = np.bincount(places, rivals.counts).astype(np.int64)
    return Rivals(rivals.excess[firsts], rivals.gained[firsts], counts)


def search_partial_tree(
    training: TrainingData, *, penalty: float, max_leaf_nodes: int | None, max_depth: int | None
) -> Candidate:
    """``penalty`` and ``max_leaf_nodes`` pick the stop; ``max_depth`` changes the offspring."""
    growth = TreeGrowth(training, penalty, max_depth)
    run = growth.run
    most, patience = (math.inf, _PATIENCE) if max_leaf_nodes is None else (max_leaf_nodes, math.inf)
    while growth.can_gain and run.n_steps < most and not run.stop.is_hopeless(patience):
        growth.step()
        training.report(f"{run.n_steps:,} leaves, {run.stop.errors[-1]:,.0f} errors")
    return run.found(growth.tree(run.stop.best))
