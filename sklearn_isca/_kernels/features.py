"""Centre and scale numeric columns."""

from __future__ import annotations

import numpy as np

from .._arrays import Floats, Ints
from .compile import kernel


@kernel
def standardize(
    block: Floats,
    columns: Ints,
    centers: Floats,
    scales: Floats,
    limit: float,
    resolution: float,
    out: Floats,
) -> None:
    for row in range(len(block)):
        for place in range(len(columns)):
            entry = block[row, np.uint64(columns[place])]
            value = (entry - centers[place]) / scales[place]
            if not abs(value) <= limit:  # rare: missing, far out, or the difference overflowed
                value = (entry / 2 - centers[place] / 2) / scales[place] * 2
                value = min(max(value, -limit), limit) if value == value else 0.0
            out[row, place] = np.rint(value / resolution) * resolution if resolution else value
