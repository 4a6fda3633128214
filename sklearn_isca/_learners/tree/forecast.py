"""While a tree grows, foresee what pruning will charge, so that hopeless nodes are left alone."""

from __future__ import annotations

import math


class SlopeForecast:
    """The bound's errors per nat at the best tree so far, by the normal approximation.

    It steers the search only. Grown trees cost more than pruned ones, so it errs low.
    """

    def __init__(self, errors: float, n_rows: int, n_counted: int) -> None:
        self._errors, self._nats = errors, 3.0  # about ln(1 / delta)
        self._n_rows, self._counted_share = n_rows, n_counted / n_rows
        self._lowest = math.inf
        self.add_split(0.0, 0.0)

    def add_split(self, mended: float, nats: float) -> None:
        self._errors = max(self._errors - mended, 0.0)
        self._nats += nats
        errors = self._errors * self._counted_share
        variance = errors * max(1 - self._errors / self._n_rows, 0.0)
        limit = errors + math.sqrt(2 * variance * self._nats) + self._nats / 2
        if limit < self._lowest:
            self._lowest, self.slope = limit, math.sqrt(variance / (2 * self._nats))
