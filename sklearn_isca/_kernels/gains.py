"""The fall in impurity that each cut of a histogram gives."""

import numpy as np

from .._arrays import Bools, Floats, Ints
from .compile import kernel
from .impurity import ENTROPY, ERROR, add_class, impurity

NO_SPLIT = -np.inf

_FEW_ENTRIES = 4


@kernel
def _sweep_plain(
    keys: Ints,
    counts: Ints,
    class_rows: Ints,
    n_rows: int,
    min_leaf: int,
    table: Floats,
    left: Ints,
    bins: Ints,
    gains: Floats,
) -> int:
    """A column in the common case: entropy, no weights or missing values, counts in ``table``.

    ``left`` is all zeros. Returns the number of runs.
    """
    width, parent = len(class_rows), table[n_rows]
    inverse, change, n_left, run = 1 / width, 0.0, 0, np.uint64(0)
    for entry in range(len(keys)):
        key = keys[entry]
        at = key >> 1 if width == 2 else np.int64((key + 0.5) * inverse)  # a division is slower
        label, count = np.uint64(key - at * width), counts[entry]
        held, rest = left[label], class_rows[label] - left[label]
        left[label], n_left = held + count, n_left + count
        change += (table[np.uint64(held + count)] - table[np.uint64(held)]) + (
            table[np.uint64(rest - count)] - table[np.uint64(rest)]
        )
        gain = parent + change - table[np.uint64(n_left)] - table[np.uint64(n_rows - n_left)]
        bins[run], gains[run] = at, gain if min(n_left, n_rows - n_left) >= min_leaf else NO_SPLIT
        run += np.uint64(keys[np.uint64(min(entry + 1, len(keys) - 1))] >= (at + 1) * width)
    return np.int64(run) + 1  # type: ignore[return-value]


@kernel
def cut_gains(
    keys: Ints,
    counts: Ints,
    class_rows: Ints,
    offsets: Ints,
    is_categorical: Bools,
    class_weights: Floats,
    criterion: int,
    min_leaf: int,
    table: Floats,
) -> tuple[Ints, Ints, Floats, Bools]:
    """Score the cuts of a sparse histogram, in time linear in its entries.

    A gain stays the same from one occupied bin to the next, so it is given once for such a run.
    Returns where each column's runs start (columns + 1); and for each run its first flat bin, its
    gain, and whether missing values go left. A categorical column gets one run, with no gain.
    """
    width, n_columns = len(class_rows), len(is_categorical)
    most = min(len(keys), offsets[-1]) + n_columns
    starts, bins = np.empty(n_columns + 1, np.int64), np.empty(most, np.int32)
    gains, missing_left = np.empty(most), np.empty(most, np.bool_)
    present, left = np.empty(width, np.int64), np.empty(width, np.int64)
    whole, of_left, of_right = np.empty(width), np.empty(width), np.empty(width)
    n_present = n_rows = 0
    total = purity = 0.0
    is_plain = criterion == ENTROPY
    for k in range(width):
        is_plain &= class_weights[k] == 1
        present[n_present] = k
        n_present += class_rows[k] > 0
        n_rows += class_rows[k]
        total += class_rows[k] * class_weights[k]
        whole[k] = add_class(0.0, class_rows[k] * class_weights[k], criterion, table)
        purity = max(purity, whole[k]) if criterion == ERROR else purity + whole[k]
    parent = impurity(total, purity, criterion, table)

    for run in range(most):
        missing_left[run] = False
    run = stop = 0
    for column in range(n_columns):
        first, start = offsets[column], stop
        starts[column], bins[run], gains[run] = run, first, NO_SPLIT
        run += 1
        end, step = offsets[column + 1] * width, 64
        while step > 0:
            while stop + step <= len(keys) and keys[stop + step - 1] < end:
                stop += step
            step >>= 3
        missing = stop  # the entries from here to `stop` are the missing values
        while missing > start and keys[missing - 1] >= (offsets[column + 1] - 1) * width:
            missing -= 1
        if is_categorical[column] or missing == start:
            continue
        first_run = run - (keys[start] < (first + 1) * width)
        if is_plain and missing == stop and n_rows < len(table) and stop - start > _FEW_ENTRIES:
            for k in range(n_present):
                left[present[k]] = 0
            run = first_run + _sweep_plain(
                keys[start:stop], counts[start:stop], class_rows, n_rows, min_leaf, table, left,
                bins[first_run:], gains[first_run:],
            )  # fmt: skip
            continue
        # Sweep with the missing values on the right; and if there are any, with them on the left.
        for moved in range(0, stop - missing + 1, max(stop - missing, 1)):
            for k in range(n_present):
                label = np.uint64(present[k])
                left[label], of_left[label], of_right[label] = 0, 0.0, whole[label]
            run, n_left, size, left_purity, right_purity = first_run, 0, 0.0, 0.0, purity
            for step in range(start - moved, missing):
                entry = np.uint64(step if step >= start else step - start + stop)
                at = np.int64(np.uint64(keys[entry]) // np.uint64(width))
                label = np.uint64(keys[entry] - at * width)
                weight, held = class_weights[label], left[label] + counts[entry]
                left[label] = held
                n_left += counts[entry]
                size += counts[entry] * weight
                term = add_class(0.0, held * weight, criterion, table)
                left_purity += term - of_left[label]
                of_left[label] = term
                term = add_class(0.0, (class_rows[label] - held) * weight, criterion, table)
                right_purity += term - of_right[label]
                of_right[label] = term
                if step < start or (step + 1 < missing and keys[step + 1] < (at + 1) * width):
                    continue
                if criterion == ERROR:  # a maximum cannot be kept up to date by differences
                    left_purity = right_purity = 0.0
                    for k in range(n_present):
                        left_purity = max(left_purity, of_left[present[k]])
                        right_purity = max(right_purity, of_right[present[k]])
                gain = NO_SPLIT
                if min(n_left, n_rows - n_left) >= min_leaf:
                    gain = parent - impurity(size, left_purity, criterion, table)
                    gain -= impurity(max(total - size, 0.0), right_purity, criterion, table)
                if moved == 0 or gain > gains[run] + 1e-9:
                    bins[run], gains[run], missing_left[run] = at, gain, moved > 0
                run += 1
    starts[n_columns] = run
    return starts, bins[:run], gains[:run], missing_left[:run]
