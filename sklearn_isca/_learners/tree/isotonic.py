"""Isotonic regression under any order, by minimum cuts, after Maxwell and Muckstadt.

An order is an array of pairs ``(a, b)``, each saying that item ``a`` may not exceed item ``b``.
It may have cycles. Gains are rounded to integers, which can cost fit but never breaks the order.
"""

from __future__ import annotations

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order, maximum_flow

from ..._arrays import Bools, Floats, Ints

_TOTAL_GAIN = 2**28  # SciPy's flows are 32-bit integers


def best_upper_set(gains: Floats, order: Ints) -> Bools:
    """The set with the largest total gain that holds ``b`` wherever it holds ``a``."""
    count, (lower, upper) = len(gains), order.T
    if not ((gains[lower] > 0) & (gains[upper] <= 0)).any():
        return gains > 0
    source, sink, items = count, count + 1, np.arange(count)
    tails = np.concatenate([lower, np.where(gains > 0, source, items)])
    heads = np.concatenate([upper, np.where(gains > 0, items, sink)])
    own = np.ceil(np.abs(gains) / np.abs(gains).sum() * _TOTAL_GAIN)
    capacities = np.append(np.full(len(order), 2 * _TOTAL_GAIN), own).astype(np.int32)
    graph = sparse.csr_matrix((capacities, (tails, heads)), shape=(count + 2, count + 2))
    spare = graph - maximum_flow(graph, source, sink).flow
    return np.isin(items, breadth_first_order(spare > 0, source, return_predecessors=False))


def isotonic_fit(values: Floats, weights: Floats, order: Ints) -> Floats:
    """The values in that order that are nearest to ``values``, by weighted least squares."""
    fitted = np.empty(len(values))
    blocks: list[tuple[Ints, Ints, float, float]]
    blocks = [(np.arange(len(values)), order, values.min(), values.max())]
    while blocks:
        items, order, low, high = blocks.pop()
        own = values[items]
        if (own[order[:, 0]] <= own[order[:, 1]]).all():
            fitted[items] = own.clip(low, high)
            continue
        mean = np.clip(np.average(own, weights=weights[items]), low, high)
        is_above = best_upper_set(weights[items] * (own - mean), order)
        if is_above.all() or not is_above.any():
            fitted[items] = mean
            continue
        for side, least, most in ((is_above, mean, high), (~is_above, low, mean)):
            within = (np.cumsum(side) - 1)[order[side[order].all(axis=1)]]
            blocks.append((items[side], within, least, most))
    return fitted
