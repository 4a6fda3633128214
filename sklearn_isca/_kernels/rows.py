"""Passes over all the values of a table, for the input checks."""

import numpy as np

from .._arrays import Array, Floats, Ints
from .compile import kernel


@kernel
def mix_into_hashes(bits: Ints, hashes: Ints) -> None:
    """Mix each row of ``bits`` (n_rows, n_columns) into ``hashes`` (n_rows,); both are uint64."""
    for row in range(len(bits)):
        state = hashes[row]
        for column in range(bits.shape[1]):
            state = (state ^ bits[row, column]) * np.uint64(0x9E3779B97F4A7C15)
            state ^= state >> np.uint64(32)
        hashes[row] = state


@kernel
def widen_as_decimals(values: Array, scales: Floats, widened: Floats) -> None:
    """Write the float32 ``values`` (n,) as the short decimals that they stand for, if any.

    ``scales`` (256,) holds a power of ten for each exponent of float32.
    """
    bits = values.view(np.uint32)
    for index in range(len(values)):
        value, scale = np.float64(values[index]), scales[(bits[index] >> 23) & 255]
        decimal = np.rint(value * scale) / scale
        widened[index] = decimal if np.float32(decimal) == values[index] else value
