"""The costs that a model was fitted for, and the limit on their mean."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ._findings import best_constant
from ._means import Sample, Task
from ._metrics import METRICS
from ._records import Adjustment, ClassTally, Line, Record
from ._tails import Floats
from ._tally import Tally

LARGEST_COST = 1e100  # so that no sum overflows


@dataclass(frozen=True)
class Costs(Adjustment, kind="costs"):
    """A cost matrix, and how many counted rows had each pair of true and predicted class.

    Named rows are left out. A row in doubt has the number of classes for its prediction.
    """

    entries: tuple[float, ...]  # of the matrix, row by row
    true: tuple[int, ...]
    predicted: tuple[int, ...]
    count: tuple[int, ...]

    @classmethod
    def of(cls, matrix: Floats, tally: Tally) -> Self:
        tally = tally.where(~tally.named)
        said = np.where(tally.doubtful | (tally.predicted < 0), len(matrix), tally.predicted)
        pairs, places = np.unique([tally.true, said], axis=1, return_inverse=True)
        count = tally.sum_by(places.ravel(), pairs.shape[1])
        return cls("cost matrix", tuple(matrix.flat), *map(tuple, (*pairs, count)))

    @property
    def matrix(self) -> Floats:
        return np.reshape(self.entries, (math.isqrt(len(self.entries)), -1))

    def limit(self, log_level: float) -> tuple[float, float]:
        """The limit on the mean cost that ``bound_metrics`` gives, and the observed mean."""
        found = METRICS["cost"].limit(Sample(self._tally(), 1, log_level, self._task()), upper=True)
        return float(found.limit[0]), float(found.estimate[0])

    def best_constant(self) -> tuple[int, float]:
        return best_constant(METRICS["cost"], self._tally(), self._task())

    def agrees_with(self, tallies: Sequence[ClassTally]) -> bool:
        tally, n_classes = self._tally(), len(self.matrix)
        rows, misses = (tally.sum_by(tally.true, n_classes, own) for own in (True, tally.missed))
        return [(own.rows, own.errors) for own in tallies] == list(zip(rows, misses, strict=True))

    def _task(self) -> Task:
        return Task(len(self.matrix), costs=self.matrix)

    def _tally(self) -> Tally:
        true, said, count = np.array([self.true, self.predicted, self.count], np.int64)
        in_doubt = said == len(self.matrix)
        unnamed = np.zeros_like(in_doubt)
        return Tally(0 * true, true, np.where(in_doubt, true, said), in_doubt, unnamed, count)

    def _check(self) -> None:
        n_classes = math.isqrt(len(self.entries))
        self._require(0 < n_classes**2 == len(self.entries), "the matrix must be square")
        self._require(max(self.entries) <= LARGEST_COST, f"no cost may exceed {LARGEST_COST:g}")
        is_even = len(self.true) == len(self.predicted) == len(self.count)
        self._require(is_even, "true, predicted and count must have one length")
        is_known = max(self.true, default=0) < n_classes >= max(self.predicted, default=0)
        self._require(is_known, "the matrix must have a row for every class")

    def _check_against(self, rows: int) -> None:
        self._require(sum(self.count) <= rows, "it holds more rows than were counted")

    def _line(self, delta: float) -> Line:
        return Line(self.what, "its limit is a separate statement", 0.0)


def costs_in(ledger: Sequence[Record]) -> Costs | None:
    return next((record for record in ledger if isinstance(record, Costs)), None)
