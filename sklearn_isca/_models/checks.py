"""Helpers for the ``check`` methods, which say whether a loaded model is fit to use.

Compiled loops check no index, so nothing may reach them from a file without being checked.
"""

from typing import Any

import numpy as np


def require(holds: Any, otherwise: str) -> None:
    if not holds:
        raise ValueError(f"{otherwise}.")


def require_arrays(part: Any, **layouts: tuple[str, tuple[int, ...]]) -> None:
    """Each named field is an array of one of these kinds of dtype, and of this shape."""
    for name, (kinds, shape) in layouts.items():
        array = getattr(part, name)
        fits = isinstance(array, np.ndarray) and array.dtype.kind in kinds and array.shape == shape
        require(fits, f"the model's {name} has the wrong type or shape")


def require_indexes(indexes: Any, count: int, what: str) -> None:
    """All are whole numbers from 0 to ``count - 1``."""
    indexes = np.asarray(indexes)
    fits = indexes.size == 0 or (
        indexes.dtype.kind in "iu" and indexes.min() >= 0 and indexes.max() < count
    )
    require(fits, f"the model has {what} out of range")
