"""The union bound, solved for the number of rows."""

from __future__ import annotations

import math
from bisect import bisect_left

from scipy import special

from ._accountant import MAX_ROWS
from ._tails import upper_limit


def plain_tree_nats(n_leaves: int, n_splits_on_offer: int, n_classes: int) -> float:
    """A bit for each node's being a leaf or not, and equal weights on splits and on labels."""
    shape = (2 * n_leaves - 1) * math.log(2)
    return shape + (n_leaves - 1) * math.log(n_splits_on_offer) + n_leaves * math.log(n_classes)


def counted_rows_needed(
    target: float, error: float, nats: float, delta: float, power: float
) -> int:
    """Rows with which a model of this error and nats gets ``target`` with chance ``power``."""

    def suffices(rows: int) -> bool:
        # A smooth limit on the binomial quantile, whose steps would let more rows do worse.
        errors = min(special.bdtrik(power, rows, error) + 1, rows) if error > 0 else 0
        return bool(upper_limit(errors, rows, math.log(delta) - nats) <= target)

    enough = 1
    while not suffices(enough):
        enough *= 2
        if enough > MAX_ROWS:
            raise ValueError(f"That would take more than {MAX_ROWS // 2:.0e} rows.")
    return bisect_left(range(enough), True, lo=enough // 2 + 1, key=suffices)
