"""Passes over all the values of a table."""

from typing import Any

import numpy as np

from .._arrays import Array, Floats, Ints
from .compile import inlined, kernel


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


@inlined
def _hash_value(value: float, salt: Any) -> Any:
    """One to one for an odd ``salt``, and 0 for 0, so that a sparse table can skip its zeros."""
    bits = np.float64(value + 0.0).view(np.uint64)  # the sum turns -0.0 into 0.0
    bits = bits if value == value else np.uint64(0x7FF8000000000000)
    bits = (bits ^ (bits >> np.uint64(32))) * salt
    return bits ^ (bits >> np.uint64(29))


@inlined
def _scramble(bits: Any) -> Any:
    """The output function of SplitMix64 (Steele, Lea and Flood, 2014)."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel
def hash_rows(values: Floats, salts: Ints, hashes: Ints) -> None:
    """Add to ``hashes`` (n_rows,) the hash of each of ``values`` (n_rows, n_columns)."""
    for row in range(len(values)):
        total = np.uint64(0)
        for column in range(values.shape[1]):
            total += _hash_value(values[row, column], salts[column])
        hashes[row] += total


@kernel
def hash_column(values: Floats, salt: Any, hashes: Ints) -> None:
    """The same for one column."""
    for row in range(len(values)):
        hashes[row] += _hash_value(values[row], salt)


@kernel
def hash_stored(starts: Ints, values: Floats, salts: Ints, hashes: Ints) -> None:
    """The same for the stored values of CSR rows, each with the salt of its column."""
    for row in range(len(hashes)):
        for entry in range(starts[row], starts[row + 1]):
            hashes[row] += _hash_value(values[entry], salts[entry])


@kernel
def sum_hashes(hashes: Ints, labels: Ints, first: int) -> Ints:
    """Two sums over labelled rows. The second also reads each row's number, from ``first`` on."""
    unordered = ordered = np.uint64(0)
    for row in range(len(hashes)):
        own = _scramble(hashes[row] + np.uint64(labels[row] + 1) * np.uint64(0x9E3779B97F4A7C15))
        unordered += own
        ordered += _scramble(own + np.uint64(first + row))
    return np.array([unordered, ordered])
