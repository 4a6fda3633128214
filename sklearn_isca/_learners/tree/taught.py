"""Grow and prune on a teacher's made-up rows together with the real ones."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..._arrays import Array, Floats, Ints
from ..._binning.histograms import Histogram
from ..._binning.row_store import BinnedRows, Routing
from ..._binning.sums import Sums
from ..._models.tree import Tree
from ..costs import Stakes
from ..teacher.lesson import Lesson
from ..training import TrainingData
from .grower import GrownTree, Growth
from .prior import TreePrior
from .pruner import Pruner

# In pruning, made-up rows weigh as much as so many real ones: for each of them, and at most.
_WORTH_OF_ROW, _MOST_WORTH_PER_REAL_ROW = 0.2, 3
_FULL_SHARE = _MOST_WORTH_PER_REAL_ROW / (_MOST_WORTH_PER_REAL_ROW + 1)
# The fall in the error rate that is worth twice as many leaves. A tree with sums starts smaller.
_GAIN_OF_DOUBLING, _GAIN_OF_DOUBLING_WITH_SUMS = 0.004, 0.002
_RATE_FACTORS = (0.5, 1, 1.5, 2, 3, 4, 6, 8)
_RATE_FACTORS_WITH_SUMS = (0.33, *_RATE_FACTORS)  # some tables need many leaves even with sums
_SUM_ROWS_PER_ROW, _LEAST_SUM_ROWS = 4, 6_000  # made-up rows from which sums learn
_REAL_ROWS_FOR_SUM, _SHARE_FOR_SUM = 12, 0.004  # a smaller cell does not repay the time


def teachers_share(lesson: Lesson, n_real: int) -> float:
    """The weight of the teacher's word in pruning. It fades once the real rows abound."""
    worth = min(_WORTH_OF_ROW * lesson.table.n_rows, _MOST_WORTH_PER_REAL_ROW * n_real)
    return worth / (worth + n_real)


def taught_prior(training: TrainingData, lesson: Lesson, max_terms: float) -> TreePrior:
    """A prior of made-up rows, so that its weighted sums learn from the teacher.

    Only for a hold-out, where the teacher has seen no counted row and the prior merely steers.
    """
    n_real = training.store.n_rows
    rows = np.arange(min(max(_SUM_ROWS_PER_ROW * n_real, _LEAST_SUM_ROWS), lesson.table.n_rows))
    table, labels = lesson.table.take(rows), lesson.labels[rows]
    book = replace(training.book, table=table, labels=labels, n_classes=training.n_classes)
    least = len(rows) * max(_REAL_ROWS_FOR_SUM / n_real, _SHARE_FOR_SUM)
    return TreePrior(book, informed=False, max_terms=max_terms, least_sum_rows=least)


def on_all_rows(growth: Growth, lesson: Lesson, n_real: int) -> Growth:
    """Restate settings that speak of real rows for the real and made-up rows together."""
    ratio, least = 1 + lesson.table.n_rows / n_real, growth.min_leaf - 1
    # With a margin, since pruning drops a split, and all below it, if a side has too few real rows.
    least_with_margin = least * ratio + 2 * math.sqrt(least * ratio * (ratio - 1))
    return growth._replace(
        min_leaf=min(round(least_with_margin) + 1, 2**31),
        min_split=round((growth.min_split - 2) * ratio) + 2,
        least_errors_per_nat=growth.least_errors_per_nat * ratio,
        penalty=0.0,
    )


class JoinedRows:
    """Real and made-up rows as one store, whose histograms add."""

    def __init__(self, real: BinnedRows, made_up: BinnedRows) -> None:
        self._real, self._made_up, self.entries_at_once = real, made_up, real.entries_at_once

    def divide(self, splits: Array, routings: Mapping[int, Routing]) -> None:
        self._real.divide(splits, routings)
        self._made_up.divide(splits, routings)

    def histograms(self, nodes: Ints) -> Histogram:
        return self._real.histograms(nodes) + self._made_up.histograms(nodes)

    def sum_histograms(self, requests: Sequence[tuple[int, Sums]]) -> Histogram:
        return self._real.sum_histograms(requests) + self._made_up.sum_histograms(requests)

    def repays_keeping(self, n_entries: int, n_rows: int) -> bool:
        return any(own.repays_keeping(n_entries, n_rows) for own in (self._real, self._made_up))


class TaughtPruner(Pruner):
    """Its trees count real rows only, and its loss adds the errors that the teacher expects."""

    def __init__(
        self,
        grown: GrownTree,
        stakes: Stakes,
        name_nats: float,
        lesson: Lesson,
        growth: Growth,
    ) -> None:
        blank, parts = np.zeros(len(grown.children)), (grown.class_rows, stakes.class_weights)
        whole = Tree.assemble(grown.grid.encoder, grown.describe(), grown.children, blank, *parts)
        leaves = whole.apply(lesson.table)
        real = grown.class_rows - whole.count_by_node(leaves, lesson.labels)
        super().__init__(grown._replace(class_rows=real), stakes, name_nats, growth.max_leaves)

        sizes, expected = real.sum(axis=1), np.zeros(real.shape)
        np.add.at(expected, leaves, lesson.proba)
        self._expected_loss = stakes.losses(whole.sum_upwards(expected) * sizes[0] / len(leaves))
        self._share = teachers_share(lesson, sizes[0])
        # At their defaults the limits are off: many good leaves hold made-up rows alone.
        self._too_small = (sizes < growth.min_leaf) & (growth.min_leaf > 1)
        self._too_small |= (sizes[whole.parents] < growth.min_split) & (growth.min_split > 2)
        self._too_small[0] = False

    def readable_rate(self, rate: float, has_sums: bool) -> float:
        """A rate near this one, past which more leaves would lower the error very little.

        The teacher judges, since the real rows flatter a large tree, unless they abound.
        """
        weight, loss = self._share / _FULL_SHARE, self.loss(1.0)
        judged = weight * self._expected_loss + (1 - weight) * super().loss(1.0)
        gain = _GAIN_OF_DOUBLING_WITH_SUMS if has_sums else _GAIN_OF_DOUBLING
        errors_per_doubling = weight * gain * self.grown.class_rows[0].sum()

        def cost(rate: float) -> float:
            roles = self.prune(rate, loss, 1.0).roles
            leaves = np.flatnonzero(roles >= 0)
            errors = judged[leaves, roles[leaves]].sum()
            return float(errors + errors_per_doubling * math.log2(len(leaves)))

        factors = _RATE_FACTORS_WITH_SUMS if has_sums else _RATE_FACTORS
        return min((factor * rate for factor in factors), key=cost)

    def loss(self, reference_weight: float) -> Floats:
        """The bound reads neither reference rows nor made-up rows, so they fade together."""
        share = self._share * reference_weight
        loss = (1 - share) * super().loss(reference_weight) + share * self._expected_loss
        loss[self._too_small] = np.inf
        return loss
