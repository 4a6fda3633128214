"""The prior weights of one cell's splits, and the split whose gain best repays its nats.

Gains come in runs, as ``gains.cut_gains`` returns them. ``reach`` has three rows: each column's
first and last flat bin that reach into the cell, and whether its missing values do.
"""

import math

import numpy as np

from .._arrays import Bools, Floats, Ints
from .compile import kernel
from .gains import NO_SPLIT

RARE = 0.01  # the weight of what the reference rows give no sign of, beside the rest

_LEAST_LOG_TILT = -18.0  # below it, the blind weight is all that counts

# The rows of the table that `weigh_splits` returns, which has an entry for each column.
COLUMN, INFORMED, BEST_GAIN, UNIT, IS_MISSING, NAMED = range(6)


@kernel
def weigh_splits(
    starts: Ints,
    bins: Ints,
    gains: Floats,
    offsets: Ints,
    is_categorical: Bools,
    has_missing: Bools,
    below: Floats,
    reach: Ints,
    column_prior: Floats,
    trust: float,
    sharpness: float,
) -> tuple[Floats, Floats, float]:
    """Mix a blind distribution over splits with one that is tilted by the reference gains.

    ``below`` is the running sum of the cuts' blind weights. Returns the table, a factor for each
    run, and the log of the mean tilt, which is evidence for splitting. A cut weighs its blind
    weight times ``UNIT`` times its run's factor. ``IS_MISSING`` is the blind weight of that split,
    and ``NAMED`` the whole weight of a cut that names a row. ``COLUMN`` sums to 1.
    """
    n_columns = len(is_categorical)
    table, factors = np.empty((6, n_columns)), np.empty(len(gains))
    top = blind_total = 0.0
    for column in range(n_columns):
        low, high = reach[0, column], reach[1, column]
        parts_missing = reach[2, column] > 0 and low <= high
        total = below[high] - below[low] if low < high else 0.0
        scale = total if total > 0 else 1.0
        missing = scale * (0.25 if has_missing[column] else RARE) if parts_missing else 0.0
        named = scale * (2 * RARE if total > 0 else 0.25)
        is_open = low < high or (parts_missing and has_missing[column])
        best = 0.0
        for run in range(starts[column], starts[column + 1]):
            best = max(best, gains[run])
        top = max(top, best)
        table[BEST_GAIN, column], table[IS_MISSING, column] = best, missing
        table[UNIT, column], table[NAMED, column] = 1 / (total + missing + named), named
        table[COLUMN, column] = column_prior[column] * (1.0 if is_open else RARE)
        blind_total += table[COLUMN, column]

    # The noise in a gain grows with its root, so a large gain is tilted by less.
    rate = min(1.0, sharpness / math.sqrt(top + 1e-9))
    no_gain, informed_total = math.exp(max(-rate * top, _LEAST_LOG_TILT)), 0.0
    for column in range(n_columns):
        table[COLUMN, column] /= blind_total
        table[UNIT, column] *= table[COLUMN, column]
        low, high, stop = reach[0, column], reach[1, column], starts[column + 1]
        total, tilt = table[NAMED, column] * no_gain, no_gain
        for run in range(starts[column], stop):
            exponent = rate * (gains[run] - top)
            tilt = math.exp(exponent) if gains[run] > 0 and exponent > _LEAST_LOG_TILT else no_gain
            end = min(bins[run + 1], high) if run + 1 < stop else high
            total += tilt * max(below[end] - below[max(bins[run], low)], 0.0)
            factors[run] = tilt
        total = (total + tilt * table[IS_MISSING, column]) * table[UNIT, column]
        table[INFORMED, column] = table[COLUMN, column] * tilt if is_categorical[column] else total
        informed_total += table[INFORMED, column]

    scale = trust / max(informed_total, 1e-300)
    for run in range(len(factors)):
        factors[run] = 1 - trust + scale * factors[run]
    for column in range(n_columns):
        table[INFORMED, column] *= scale
        table[COLUMN, column] = (1 - trust) * table[COLUMN, column] + table[INFORMED, column]
        table[NAMED, column] *= table[UNIT, column] * (1 - trust + scale * no_gain)
    return table, factors, rate * top + math.log(informed_total)


@kernel
def best_splits(
    starts: Ints,
    bins: Ints,
    gains: Floats,
    offsets: Ints,
    is_categorical: Bools,
    book_bin: Ints,
    prior_starts: Ints,
    prior_bins: Ints,
    factors: Floats,
    table: Floats,
    below: Floats,
    reach: Ints,
    price: float,
    name_nats: float,
    margin: float,
) -> tuple[Floats, Ints]:
    """For each column, the best gain less ``price`` times nats, and its flat bin.

    ``book_bin`` leads from the search's bins to the prior's, and is -1 at a cut that names a row.
    A column that cannot come within ``margin`` of an earlier one may get NO_SPLIT.
    """
    scores, places = np.empty(len(is_categorical)), np.empty(len(is_categorical), np.int64)
    leader = NO_SPLIT
    for column in range(len(scores)):
        run, stop, last = starts[column], starts[column + 1], offsets[column + 1] - 2
        floor = price * math.log(table[COLUMN, column])  # no cut weighs more than its column
        best, best_bin, top = NO_SPLIT, bins[run], NO_SPLIT
        if is_categorical[column]:
            best, stop = gains[run] + floor, run
        for own in range(run, stop):
            top = max(top, gains[own])
        prior_run = prior_starts[column]
        for own in range(run, stop if top + floor + margin >= leader else run):
            if gains[own] + floor <= best or gains[own] + floor + margin < leader:
                continue
            for b in range(bins[own], bins[own + 1] if own + 1 < stop else last + 1):
                at, weight, gain = book_bin[b], 0.0, gains[own]
                if at < 0:
                    weight, gain = table[NAMED, column], gain - price * name_nats
                elif b == last or reach[0, column] <= at < reach[1, column]:
                    while (
                        prior_run + 1 < prior_starts[column + 1] and prior_bins[prior_run + 1] <= at
                    ):
                        prior_run += 1
                    weight = table[IS_MISSING, column] if b == last else below[at + 1] - below[at]
                    weight *= table[UNIT, column] * factors[prior_run]
                if weight > 0 and gain + floor > best:
                    score = gain + price * math.log(weight)
                    if score > best + 1e-12:
                        best, best_bin = score, b
        scores[column], places[column] = best, best_bin
        leader = max(leader, best)
    return scores, places
