"""Make the fit of a user's estimator repeatable."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.base import clone


def seeded_clone(estimator: Any, seed: int) -> Any:
    """A clone with a seed in each ``random_state`` that is ``None``, nested ones included."""
    estimator = clone(estimator)
    unseeded = [
        name
        for name, value in estimator.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    if unseeded:
        seeds = np.random.default_rng(seed).integers(2**31 - 1, size=len(unseeded))
        estimator.set_params(**dict(zip(sorted(unseeded), seeds.tolist(), strict=True)))
    return estimator
