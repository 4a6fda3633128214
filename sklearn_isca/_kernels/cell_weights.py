"""The weights of one cell's splits, from the reference rows that fall in it."""

import math

import numpy as np

from .._arrays import Bools, Floats, Ints
from .compile import kernel

RARE = 0.01  # the weight of what the reference rows give no sign of, beside the rest


@kernel
def weigh_splits(
    gains: Floats,
    offsets: Ints,
    is_categorical: Bools,
    has_gaps: Bools,
    prior: Floats,
    alive: Bools,
    column_prior: Floats,
    trust: float,
    sharpness: float,
) -> tuple[Floats, Floats, Floats, Floats, float]:
    """Mix a blind distribution over splits with one that is tilted by the reference gains.

    Returns the weight of each numeric cut, jointly with its column; each column's weight, and
    the tilted part of that; each column's best gain; and the log of the mean tilt, which is
    evidence for splitting. In a numeric column the last two bins stand for "is missing" and
    for a cut that names a row. The columns' weights sum to 1.
    """
    n_columns = len(is_categorical)
    cuts, tilted = np.empty(len(gains)), np.empty(len(gains))
    blind, informed = np.empty(n_columns), np.empty(n_columns)
    best_gains, norms = np.empty(n_columns), np.empty(n_columns)
    top = blind_total = 0.0
    for column in range(n_columns):
        first, last = offsets[column], offsets[column + 1] - 2
        best = total = 0.0
        n_alive = 0
        for b in range(first, last + 1):
            best = max(best, gains[b])
            n_alive += alive[b]
            cuts[b] = prior[b] if alive[b] and alive[b + 1] else 0.0
            total += cuts[b]
        parts_gaps = alive[last + 1] and n_alive > 0
        if is_categorical[column]:
            is_open = n_alive - alive[last] + (parts_gaps and has_gaps[column]) > 1
        else:
            is_open = total > 0 or (parts_gaps and has_gaps[column])
            scale = total if total > 0 else 1.0
            cuts[last] = scale * (0.25 if has_gaps[column] else RARE) if parts_gaps else 0.0
            cuts[last + 1] = scale * (2 * RARE if total > 0 else 0.25)
            norms[column] = total + cuts[last] + cuts[last + 1]
        blind[column] = column_prior[column] * (1.0 if is_open else RARE)
        blind_total += blind[column]
        best_gains[column] = best
        top = max(top, best)

    # The noise in a gain grows with its root, so a large gain is tilted by less.
    rate = min(1.0, sharpness / math.sqrt(top + 1e-9))
    informed_total = 0.0
    for column in range(n_columns):
        first, stop = offsets[column], offsets[column + 1]
        blind[column] /= blind_total
        if is_categorical[column]:
            informed[column] = blind[column] * math.exp(rate * (best_gains[column] - top))
        else:
            scale, total, gain, tilt = blind[column] / norms[column], 0.0, np.nan, 0.0
            for b in range(first, stop):
                cuts[b] *= scale
                if cuts[b] > 0 and gains[b] != gain:
                    gain = gains[b]
                    tilt = math.exp(max(rate * (max(gain, 0.0) - top), -200.0))
                tilted[b] = cuts[b] * tilt
                total += tilted[b]
            informed[column] = total
        informed_total += informed[column]

    scale = trust / max(informed_total, 1e-300)
    for column in range(n_columns):
        informed[column] *= scale
        blind[column] = (1 - trust) * blind[column] + informed[column]
        if not is_categorical[column]:
            for b in range(offsets[column], offsets[column + 1]):
                cuts[b] = (1 - trust) * cuts[b] + scale * tilted[b]
    return cuts, blind, informed, best_gains, rate * top + math.log(informed_total)
