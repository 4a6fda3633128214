"""Round thresholds, and the rounding bands that keep the bound valid behind a scaler.

The middle between two reference values moves with any rescaling of the column, and a round
number does not. So a cut is the shortest decimal in a narrow band above the middle, and rows
that fall in the band count as errors. The bound then holds wherever in the band the cut lies.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._arrays import Bools, Floats

_BAND_SHARE = 1 / 128  # of the interval between the two values
_EXACT_POWERS = 22  # of ten, in float64
_CLOCK_STEPS = (60, 600, 3_600, 86_400)  # rounder, for a reader, than powers of ten


class Cuts(NamedTuple):
    """``x <= value`` goes left. A row with ``band_low < x <= band_high`` is in doubt."""

    value: Floats
    band_low: Floats
    band_high: Floats


def round_cuts(below: Floats, above: Floats, is_clock: Bools | None = None) -> Cuts:
    """Cuts with ``below <= value < above``, near the middle. Clocks count seconds."""
    with np.errstate(all="ignore"):
        middle, half_width = below / 2 + above / 2, above / 2 - below / 2
        rounding_error = np.maximum(4 * np.spacing(np.abs(middle)), 1e-9 * half_width)
        top = middle + half_width * (2 * _BAND_SHARE)
        value = _shortest_decimal(middle - rounding_error, top, fallback=middle)
        for step in _CLOCK_STEPS if is_clock is not None and is_clock.any() else ():
            whole = np.ceil((middle - rounding_error) / step) * step + 0.0
            is_in_band = (middle - rounding_error <= whole) & (whole <= top)
            value = np.where(is_in_band & is_clock, whole, value)
        fits = (below <= value) & (top < above) & (value <= top)
        # A row at the middle goes left, or is in doubt if rounding took it past the cut.
        band_low = np.where(fits, np.minimum(middle + rounding_error, value), below)
    return Cuts(np.where(fits, value, below), band_low, np.where(fits, top, below))


def roundest_between(below: Floats, above: Floats, is_clock: Bools, is_float32: Bools) -> Floats:
    """A number with ``below <= value < above`` and few digits. It has no rounding band.

    float32 holds 5.3 as a little more, which would not be "at most 5.3". So 5.3 is passed over.
    """

    def prefer(multiple: Floats, applies: Bools | bool = True) -> None:
        fits = (below <= multiple) & (multiple < above) & applies
        np.copyto(value, multiple, where=fits & ~(is_float32 & (np.float32(multiple) > multiple)))

    value = below.copy()
    with np.errstate(all="ignore"):
        for power in np.floor(np.log10(above - below)) + np.arange(-2, 2)[:, None]:
            scale, is_exact = 10.0 ** np.abs(power), np.abs(power) <= _EXACT_POWERS
            units = np.where(power < 0, below * scale, below / scale)
            for step in 1, 5:
                for count in np.ceil(units / step) * step + np.array([[step], [0], [-step]]):
                    prefer(np.where(power < 0, count / scale, count * scale), is_exact)
        for step in _CLOCK_STEPS if is_clock.any() else ():
            prefer(np.ceil(below / step) * step, is_clock)
    return value + 0.0  # no negative zero


def _shortest_decimal(low: Floats, high: Floats, fallback: Floats) -> Floats:
    """A step that is shorter than the interval has a multiple in it; ten steps have at most one."""
    fine = np.floor(np.log10(high - low))
    value = fallback
    for power in (fine, fine + 1):
        scale = 10.0 ** np.abs(power)
        up = np.where(power < 0, np.ceil(low * scale) / scale, np.ceil(low / scale) * scale)
        value = np.where((np.abs(power) <= _EXACT_POWERS) & (low <= up) & (up <= high), up, value)
    return value + 0.0  # no negative zero
