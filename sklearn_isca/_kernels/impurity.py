"""The impurity of a set of rows, times its weight, built up one class at a time."""

import math

import numpy as np
from scipy.special import xlogy

from .._arrays import Floats
from .compile import inlined, kernel

ENTROPY, GINI, ERROR = range(3)
CRITERIA = {"entropy": ENTROPY, "gini": GINI, "error": ERROR}

# Kernels take this table as an argument, since a global array would be copied into each of them.
X_LOG_X = xlogy(np.arange(2.0**17), np.arange(2.0**17))


@inlined
def x_log_x(x: float, table: Floats) -> float:
    whole = np.uint32(np.int64(x))  # the direct cast to unsigned is slow
    return table[whole] if whole < len(table) and whole == x else x * math.log(x)  # type: ignore[no-any-return]


@inlined
def add_class(purity: float, weight: float, criterion: int, table: Floats) -> float:
    """Add a class of this weight to ``purity``, which starts at 0."""
    if criterion == ENTROPY:
        return purity + x_log_x(weight, table)
    return purity + weight * weight if criterion == GINI else max(purity, weight)


@inlined
def impurity(size: float, purity: float, criterion: int, table: Floats) -> float:
    """``size`` is the weight of all classes, and ``purity`` comes from ``add_class``."""
    if criterion == ENTROPY:
        return x_log_x(size, table) - purity
    return size - purity / max(size, 1e-300) if criterion == GINI else size - purity


# For kernels with many calls, which numba would take long to paste. LLVM still inlines them.
@kernel
def add_class_by_call(purity: float, weight: float, criterion: int, table: Floats) -> float:
    return add_class(purity, weight, criterion, table)


@kernel
def impurity_by_call(size: float, purity: float, criterion: int, table: Floats) -> float:
    return impurity(size, purity, criterion, table)
