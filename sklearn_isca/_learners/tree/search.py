"""Grow a tree, prune it, and have the prior write its ledger."""

from __future__ import annotations

import math
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from ..._binning.row_store import MemoryStore
from ..._kernels.pruning import DROPPED, SPLIT
from ..._models.tree import LEAF, Tree
from ...bounds import Record, Weight
from ..costs import Stakes
from ..teacher.lesson import Lesson
from ..training import Candidate, TrainingData
from .grower import Grower, Growth, Sketch
from .monotony import Monotony
from .prior import Cells, TreePrior
from .pruner import Pruner, Subtree
from .refitting import Refitter, can_refit, sample_size
from .taught import JoinedRows, TaughtPruner, on_all_rows, taught_prior, teachers_share

_LEAST_SLOPE = 1.0  # errors per nat; a flatter one would let clean tables overfit
_SHORTLIST_RATES = (0.12, 0.5, 1.5)  # errors per nat, the likeliest winner first
_SHORTLIST_GAIN_PER_NAT = 0.7
_TAUGHT_POWER = 1.5  # the rates fall with the real rows' share, since a teacher removes noise
_SUM_FACTOR = 2.5  # a taught tree with sums needs fewer leaves
_ROUNDS, _ROUNDS_ON_A_SAMPLE = 5, 2  # of refitting
_SMALL_TREE = 8  # leaves


class TreeSettings(NamedTuple):
    criterion: str
    max_leaves: float
    max_depth: float
    min_leaf: int
    lookahead: int
    min_split: int = 2
    max_terms: float = 1
    monotony: Monotony | None = None
    lesson: Lesson | None = None

    def growth(self, gain_per_nat: float, least_errors_per_nat: float, penalty: float) -> Growth:
        limits = self.max_leaves, self.max_depth, self.min_leaf, self.min_split, self.lookahead
        rates = gain_per_nat, least_errors_per_nat, penalty
        return Growth(self.criterion, *limits, *rates, self.monotony)


def search_full_tree(training: TrainingData, settings: TreeSettings, penalty: float) -> Candidate:
    """``penalty`` steers the growth and the pruning. The prior never sees it."""
    share = min(penalty, 1)
    # The bound is concave in the nats, so its lowest point may lie far past a first dip.
    foreseen = min(penalty, 0.25)
    # Made-up rows swell each gain, but the bound charges as much for a nat as ever.
    swell = 1 + (settings.lesson.table.n_rows / training.store.n_rows if settings.lesson else 0)
    growth = settings.growth(swell * share**0.75, foreseen * _LEAST_SLOPE / 2, foreseen)
    prior = TreePrior(training.book, max_terms=settings.max_terms)
    search = _Search(training, prior, growth, settings.lesson)
    pruner = search.grow()
    lowest, errors_per_nat = pruner.lowest_bound(training.appraiser)
    # Reference rows count for less, since they have already made their favourites cheap.
    aim = _Aim(penalty * max(errors_per_nat, _LEAST_SLOPE), (1 - share) ** 3, 1 - share)
    best = search.refit(pruner, aim)
    if penalty == 1 and best is not pruner:
        lowest = best.lowest_bound(training.appraiser)[0]
    tree = search.finish(best, lowest if penalty == 1 else aim.prune(best))
    return price_tree(tree, training, prior)


def shortlist_trees(training: TrainingData, settings: TreeSettings) -> list[Tree]:
    """Trees along the pruning path, the likeliest winner first."""
    lesson, rate = settings.lesson, _SHORTLIST_RATES[0]
    if lesson is not None:
        rate *= (1 - teachers_share(lesson, training.store.n_rows)) ** _TAUGHT_POWER
    if lesson is not None and settings.max_terms > 1:
        prior, rate = taught_prior(training, lesson, settings.max_terms), rate * _SUM_FACTOR
    else:
        prior = TreePrior(training.book, informed=False, max_terms=settings.max_terms)
    growth = settings.growth(_SHORTLIST_GAIN_PER_NAT, rate, 0.0)
    # The list may not depend on the side that rounding gives a row which the book lacks.
    rounded = training.book.n_rows == training.store.n_rows
    search = _Search(training, prior, growth, lesson, rounded)
    pruner = search.grow()
    if isinstance(pruner, TaughtPruner):
        rate = pruner.readable_rate(rate, prior.has_sums)
    pruner = search.refit(pruner, _Aim(rate, 1.0, 1.0))
    aims = (_Aim(own * rate / _SHORTLIST_RATES[0], 1.0, 1.0) for own in _SHORTLIST_RATES)
    distinct = {subtree.roles.tobytes(): subtree for subtree in (aim.prune(pruner) for aim in aims)}
    return [search.finish(pruner, subtree) for subtree in distinct.values()]


class _Aim(NamedTuple):
    """The loss plus ``errors_per_nat`` times the nats. See ``Pruner`` for the two weights."""

    errors_per_nat: float
    reference_weight: float
    optimism_weight: float

    def prune(self, pruner: Pruner) -> Subtree:
        loss = pruner.loss(self.reference_weight)
        return pruner.prune(self.errors_per_nat, loss, self.optimism_weight)


class _Search:
    """The binned rows, on which trees are grown. Under a limit on size they are refitted too."""

    def __init__(
        self,
        training: TrainingData,
        prior: TreePrior,
        growth: Growth,
        lesson: Lesson | None,
        rounded: bool = True,
    ) -> None:
        self._training, self._prior, self._growth, self._lesson = training, prior, growth, lesson
        store, self._grid = training.store, training.grid(prior.book, rounded=rounded)
        self._stakes = Stakes(training.class_weights, training.costs)
        self._size = min(growth.max_leaves, 2.0 ** min(growth.max_depth, 64))
        # A stored hold-out is checked by repeating its search, which had no refitting.
        self._refits = not training.book.before_format_3 and can_refit(training, self._size)
        self._is_small = self._refits and sample_size(store.n_rows, training.book) == store.n_rows
        if self._is_small and not isinstance(store, MemoryStore):  # refitting fetches them anyway
            store = MemoryStore(*training.draw_sample(store.n_rows), training.n_classes)
        self._rows, self._class_rows = store.bin(self._grid), store.class_counts()
        if lesson is not None:
            made_up = MemoryStore(lesson.table, lesson.labels, training.n_classes, training.threads)
            self._rows = JoinedRows(self._rows, made_up.bin(self._grid))
            self._class_rows = self._class_rows + made_up.class_counts()

    def grow(self, sketch: Sketch | None = None, lookahead: int | None = None) -> Pruner:
        """A tree that will be refitted grows to twice the leaves that it may keep."""
        training, lesson, growth = self._training, self._lesson, self._growth
        leaves = growth.max_leaves * (1 + self._refits)
        own = growth._replace(max_leaves=leaves, lookahead=lookahead or growth.lookahead)
        own = own if lesson is None else on_all_rows(own, lesson, training.store.n_rows)
        weights, name_nats = training.class_weights, math.log(training.store.n_rows)
        grower = Grower(self._rows, self._grid, Cells(self._prior), weights, own, name_nats, sketch)
        grown = grower.grow(self._class_rows[None], training.n_counted, training.report)
        if lesson is None:
            return Pruner(grown, self._stakes, name_nats, growth.max_leaves)
        return TaughtPruner(grown, self._stakes, name_nats, lesson, growth)

    def refit(self, first: Pruner, aim: _Aim) -> Pruner:
        """Prune to the size, choose each split again, and grow again, as long as that pays."""
        if not self._refits:
            return first
        parts = self._training, self._prior.book, self._grid, self._lesson
        refitter, starts = Refitter(*parts, aim.reference_weight, aim.errors_per_nat), [first]
        # In a very small tree the first splits matter most, and refitting seldom leaves them.
        if self._size <= _SMALL_TREE and self._growth.lookahead == 1 and self._is_small:
            starts.append(self.grow(lookahead=2))
        found = []
        for pruner in starts:
            found.append((self._cost(pruner, aim), pruner))
            for turn in range(_ROUNDS if self._is_small else _ROUNDS_ON_A_SAMPLE):
                # Every other time, the splits that pruning has just dropped are refitted too.
                roles, grown = aim.prune(pruner).roles, pruner.grown
                is_split = (
                    roles == SPLIT
                    if turn % 2
                    else (roles != DROPPED) & (grown.children[:, 0] != LEAF)
                )
                sketch = grown.sketch(is_split)
                pruner = self.grow(refitter.improve(sketch), lookahead=1)
                found.append((self._cost(pruner, aim), pruner))
                if found[-1][0] == found[-2][0] and turn:
                    break
        return min(found, key=itemgetter(0))[1]

    def finish(self, pruner: Pruner, subtree: Subtree) -> Tree:
        tree, monotony = pruner.tree(subtree), self._growth.monotony
        return monotony.mend_labels(tree, self._stakes.class_weights) if monotony else tree

    def _cost(self, pruner: Pruner, aim: _Aim) -> float:
        subtree = aim.prune(pruner)
        cost = subtree.loss + aim.errors_per_nat * subtree.nats
        if self._growth.monotony:  # mending may undo what the refitting gained
            for sign, tree in (-1, pruner.tree(subtree)), (1, self.finish(pruner, subtree)):
                losses = self._stakes.losses(tree.counts)[tree.is_leaf, tree.label[tree.is_leaf]]
                cost += sign * losses.sum()
        return round(float(cost), 6)


def price_tree(tree: Tree, training: TrainingData, prior: TreePrior) -> Candidate:
    """The prior's ledger, with a pointer to a row for each value and class that the book lacks."""
    cost, pointer_nats = prior.ledger(tree), math.log(training.store.n_rows)
    holders = _holders(tree, cost.named, training)
    counted = [row for row in holders if row not in training.reference]
    # A pointer goes to any of all the rows. The engine charges for those to counted rows.
    pointers = len(holders) * pointer_nats - len(counted) * math.log(training.n_counted)
    named = training.rows_for_new_classes(tree.label[tree.is_leaf]) + counted
    ledger: list[Record] = [
        Weight("shape", cost.shape),
        Weight(
            "columns and weighted sums" if prior.has_sums else "columns", max(cost.columns, 0.0)
        ),
        Weight("cuts and category sets", max(cost.cuts + pointers, 0.0)),
        Weight("routes for missing values and new categories", cost.routes),
        Weight("labels", max(cost.labels, 0.0)),
        *training.name_rows(tree, named),
    ]
    return Candidate(
        tree,
        ledger,
        named,
        # Weights are rounded in the user's units.
        survives_rescaling=training.book.n_rows > 0 and not prior.has_sums,
        cell_nats=cost.path_nats + cost.path_pointers * pointer_nats,
    )


def _holders(tree: Tree, named: list[tuple[int, float]], training: TrainingData) -> list[int]:
    if not named:
        return []
    rows = training.rows_to_name(training.book)
    sample, holders = training.store.sample(rows), []
    for column in dict.fromkeys(column for column, _ in named):
        wanted = np.array([value for own, value in named if own == column], dtype=np.float64)
        values, first = np.unique(
            tree.encoder.encode(sample, np.array([column])), return_index=True
        )
        if not np.isin(wanted, values).all():
            raise ValueError(
                f"The tree splits column {training.book.table.describe(column)} at a value that "
                "neither the reference rows offer nor a training row holds."
            )
        holders += rows[first[values.searchsorted(wanted)]].tolist()
    return holders
