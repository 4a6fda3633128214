"""Seeds, and the number and places of the reference rows. Nothing here sees ``X`` or ``y``."""

from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from .._arrays import Ints

_MOST_REFERENCE_ROWS = 20_000


def draw_seed(random_state: Any) -> int:
    if isinstance(random_state, Integral):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**32, dtype=np.uint32))


def draw_seeds(random_state: Any) -> tuple[int, int]:
    """Independent seeds for the reference rows and for the search."""
    # Hashed, so that rows which the user made or shuffled with the same seed are unrelated.
    first, second = np.random.SeedSequence([draw_seed(random_state), 0x15CA]).generate_state(2)
    return int(first), int(second)


def keyed_seeds(seed: int, key: int) -> tuple[int, int]:
    """Independent seeds for the reference rows and for the order of the counted rows."""
    first, second = np.random.SeedSequence([seed, 0x15CA, 1, key]).generate_state(2)
    return int(first), int(second)


def draw_rows(n_rows: int, size: int, seed: int) -> Ints:
    return np.sort(np.random.default_rng(seed).choice(n_rows, size, replace=False, shuffle=False))


def auto_reference_size(n_rows: int) -> int:
    """A tenth of the rows; on small tables more, up to a quarter."""
    small_table = min(n_rows // 4, round(n_rows**0.5 * 3.1))
    return min(max(n_rows // 10, small_table, min(n_rows - 1, 1)), _MOST_REFERENCE_ROWS)


def generous_reference_size(n_rows: int) -> int:
    """For a prior that learns from the reference rows' labels, and so gains from more."""
    return min(max(n_rows * 3 // 10, auto_reference_size(n_rows)), _MOST_REFERENCE_ROWS)


def reference_rows(setting: Any, n_rows: int, auto: int) -> int:
    return auto if isinstance(setting, str) else _rows("reference_size", setting, n_rows)


def holdout_rows(setting: Any, n_rows: int) -> int:
    """How many rows are held out. At least one is left for the search."""
    if isinstance(setting, str):
        setting = min(max(0.5 * (n_rows / 300) ** -0.17, 0.2), 0.5)
    return _rows("holdout_size", setting, n_rows)


def _rows(name: str, setting: Any, n_rows: int) -> int:
    if not isinstance(setting, Integral):
        return min(max(round(float(setting) * n_rows), 1), n_rows - 1)
    if int(setting) >= n_rows:
        raise ValueError(
            f"{name}={setting} must be less than the number of rows, n_samples={n_rows}."
        )
    return int(setting)
