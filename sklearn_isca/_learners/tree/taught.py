"""Grow and prune on a teacher's made-up rows together with the real ones."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..._arrays import Floats
from ..._data.histograms import Histogram
from ..._data.row_store import BinnedRows, Routing, Rows
from ..._data.sums import Sums
from ..._models.tree import Tree
from ..teacher.lesson import Lesson
from .grower import GrownTree, Growth
from .pruner import Pruner

# In pruning, made-up rows weigh as much as so many real ones: for each of them, and at most.
_WORTH_OF_ROW, _MOST_WORTH_PER_REAL_ROW = 0.2, 3


def teachers_share(lesson: Lesson, n_real: int) -> float:
    """The weight of the teacher's word in pruning. It fades once the real rows abound."""
    worth = min(_WORTH_OF_ROW * lesson.table.n_rows, _MOST_WORTH_PER_REAL_ROW * n_real)
    return worth / (worth + n_real)


def on_all_rows(growth: Growth, lesson: Lesson, n_real: int) -> Growth:
    """Restate settings that speak of real rows for the real and made-up rows together."""
    ratio = 1 + lesson.table.n_rows / n_real
    return growth._replace(
        min_leaf=min(round((growth.min_leaf - 1) * ratio) + 1, 2**31),
        min_split=round((growth.min_split - 2) * ratio) + 2,
        least_errors_per_nat=growth.least_errors_per_nat * ratio,
        penalty=0.0,
    )


class JoinedRows:
    """Real and made-up rows as one store. A node's rows are a pair, and its histograms add."""

    def __init__(self, real: BinnedRows, made_up: BinnedRows) -> None:
        self._stores, self.prefetches = (real, made_up), real.prefetches

    def root(self) -> Rows:
        return tuple(store.root() for store in self._stores)

    def divide(self, requests: Sequence[tuple[Rows, Routing]]) -> list[tuple[Rows, Rows]]:
        real, made_up = (
            store.divide([(rows[place], routing) for rows, routing in requests])
            for place, store in enumerate(self._stores)
        )
        return [((a[0], b[0]), (a[1], b[1])) for a, b in zip(real, made_up, strict=True)]

    def histograms(self, requests: Sequence[tuple[Rows, Sums | None]]) -> list[Histogram]:
        real, made_up = (
            store.histograms([(rows[place], sums) for rows, sums in requests])
            for place, store in enumerate(self._stores)
        )
        return [a + b for a, b in zip(real, made_up, strict=True)]

    def repays_keeping(self, histogram: Histogram, n_rows: int) -> bool:
        return any(store.repays_keeping(histogram, n_rows) for store in self._stores)


class TaughtPruner(Pruner):
    """Its trees count real rows only, and its loss adds the errors that the teacher expects."""

    def __init__(
        self,
        grown: GrownTree,
        class_weights: Floats,
        name_nats: float,
        lesson: Lesson,
        growth: Growth,
    ) -> None:
        blank, parts = np.zeros(len(grown.splits)), (grown.class_rows, class_weights)
        whole = Tree.assemble(grown.grid.encoder, grown.splits, grown.children, blank, *parts)
        leaves = whole.apply(lesson.table)
        real = grown.class_rows - whole.count_by_node(leaves, lesson.labels)
        super().__init__(grown._replace(class_rows=real), class_weights, name_nats)

        sizes, expected = real.sum(axis=1), np.zeros(real.shape)
        np.add.at(expected, leaves, lesson.proba)
        expected = whole.sum_upwards(expected) * class_weights * sizes[0] / len(leaves)
        self._expected_loss = expected.sum(axis=1, keepdims=True) - expected
        self._share = teachers_share(lesson, sizes[0])
        self._too_small = (sizes < growth.min_leaf) | (sizes[whole.parents] < growth.min_split)
        self._too_small[0] = False

    def loss(self, reference_weight: float) -> Floats:
        """The bound reads neither reference rows nor made-up rows, so they fade together."""
        share = self._share * reference_weight
        loss = (1 - share) * super().loss(reference_weight) + share * self._expected_loss
        loss[self._too_small] = np.inf
        return loss
