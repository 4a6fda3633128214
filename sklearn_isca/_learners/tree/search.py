"""Grow a tree, prune it, and have the prior write its ledger."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..._binning.row_store import MemoryStore
from ..._models.tree import Tree
from ...bounds import Record, Weight
from ..teacher.lesson import Lesson
from ..training import Candidate, TrainingData
from .grower import Grower, Growth
from .monotony import Monotony
from .prior import Cells, TreePrior
from .pruner import Pruner
from .taught import JoinedRows, TaughtPruner, on_all_rows, taught_prior, teachers_share

_LEAST_SLOPE = 1.0  # errors per nat; a flatter one would let clean tables overfit
_SHORTLIST_RATES = (0.12, 0.5, 1.5)  # errors per nat, the likeliest winner first
_SHORTLIST_GAIN_PER_NAT = 0.7
_TAUGHT_POWER = 1.5  # the rates fall with the real rows' share, since a teacher removes noise
_SUM_FACTOR = 2.5  # a taught tree with sums needs fewer leaves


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

    def mend(self, tree: Tree) -> Tree:
        return self.monotony.mend_labels(tree) if self.monotony else tree


def search_full_tree(training: TrainingData, settings: TreeSettings, penalty: float) -> Candidate:
    """``penalty`` steers the growth and the pruning. The prior never sees it."""
    share = min(penalty, 1)
    # The bound is concave in the nats, so its lowest point may lie far past a first dip.
    foreseen = min(penalty, 0.25)
    # Made-up rows swell each gain, but the bound charges as much for a nat as ever.
    swell = 1 + (settings.lesson.table.n_rows / training.store.n_rows if settings.lesson else 0)
    growth = settings.growth(swell * share**0.75, foreseen * _LEAST_SLOPE / 2, foreseen)
    prior = TreePrior(training.book, max_terms=settings.max_terms)
    pruner = grow(training, prior, growth, settings.lesson)
    subtree, errors_per_nat = pruner.lowest_bound(training.appraiser)
    if penalty != 1:
        rate = penalty * max(errors_per_nat, _LEAST_SLOPE)
        # Reference rows count for less, since they have already made their favourites cheap.
        subtree = pruner.prune(rate, pruner.loss((1 - share) ** 3), 1 - share)
    return price_tree(settings.mend(pruner.tree(subtree)), training, prior)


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
    pruner = grow(training, prior, growth, lesson, training.book.n_rows == training.store.n_rows)
    if isinstance(pruner, TaughtPruner):
        rate = pruner.readable_rate(rate, prior.has_sums)
    loss = pruner.loss(1.0)
    subtrees = [
        pruner.prune(own * rate / _SHORTLIST_RATES[0], loss, 1.0) for own in _SHORTLIST_RATES
    ]
    distinct = {subtree.roles.tobytes(): subtree for subtree in subtrees}
    return [settings.mend(pruner.tree(subtree)) for subtree in distinct.values()]


def grow(
    training: TrainingData,
    prior: TreePrior,
    growth: Growth,
    lesson: Lesson | None,
    rounded: bool = True,
) -> Pruner:
    store, grid = training.store, training.grid(prior.book, rounded=rounded)
    weights, name_nats = training.class_weights, math.log(store.n_rows)
    rows, settings, class_rows = store.bin(grid), growth, store.class_counts()
    if lesson is not None:
        made_up = MemoryStore(lesson.table, lesson.labels, training.n_classes, training.threads)
        rows = JoinedRows(rows, made_up.bin(grid))
        settings = on_all_rows(growth, lesson, store.n_rows)
        class_rows = class_rows + made_up.class_counts()
    grower = Grower(rows, grid, Cells(prior), weights, settings, name_nats)
    grown = grower.grow(class_rows[None], training.n_counted, training.report)
    if lesson is None:
        return Pruner(grown, weights, name_nats)
    return TaughtPruner(grown, weights, name_nats, lesson, growth)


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
