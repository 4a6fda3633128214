"""Centre and scale numeric columns."""

from __future__ import annotations

from .._arrays import Floats, Ints
from .compile import kernel

_LARGEST = 1e100  # sums of products of such values cannot overflow


@kernel
def standardize(
    block: Floats, columns: Ints, centers: Floats, half_scales: Floats, out: Floats
) -> None:
    for row in range(len(block)):
        for place in range(len(columns)):
            value = (block[row, columns[place]] / 2 - centers[place] / 2) / half_scales[place]
            out[row, place] = min(max(value, -_LARGEST), _LARGEST) if value == value else 0.0
