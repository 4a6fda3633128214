"""The fall in impurity that each cut of a histogram gives."""

import numpy as np

from .._arrays import Bools, Floats, Ints
from .compile import kernel
from .impurity import ENTROPY, ERROR, add_class_by_call, impurity_by_call

NO_SPLIT = -np.inf

_FEW_ENTRIES = 4


@kernel
def cut_gains(
    entries: Ints,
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
    """Score the cuts of some nodes' histograms, in time linear in their entries.

    A gain stays the same from one occupied bin to the next, so it is given once for such a run.
    Returns where the runs of each node's columns start (nodes * columns + 1); and for each run its
    first flat bin, its gain, and whether missing values go left. A categorical column gets one
    run, with no gain.
    """
    (n_nodes, width), n_columns = class_rows.shape, len(is_categorical)
    most = min(len(keys), n_nodes * offsets[-1]) + n_nodes * n_columns
    starts, bins = np.empty(n_nodes * n_columns + 1, np.int64), np.empty(most, np.int32)
    gains, missing_left = np.empty(most, np.float64), np.empty(most, np.bool_)
    present, left = np.empty(width, np.int64), np.empty(width, np.int64)
    whole, of_left = np.empty(width, np.float64), np.empty(width, np.float64)
    of_right, inverse, run = np.empty(width, np.float64), 1 / width, 0
    for place in range(most):
        missing_left[place] = False
    for node in range(n_nodes):
        rows, stop, last = class_rows[node], entries[node], entries[node + 1]
        n_present = n_rows = 0
        total = purity = 0.0
        is_plain = criterion == ENTROPY
        for k in range(width):
            is_plain &= class_weights[k] == 1
            present[n_present] = k
            n_present += rows[k] > 0
            n_rows += rows[k]
            total += rows[k] * class_weights[k]
            whole[k] = add_class_by_call(0.0, rows[k] * class_weights[k], criterion, table)
            purity = max(purity, whole[k]) if criterion == ERROR else purity + whole[k]
        parent = impurity_by_call(total, purity, criterion, table)
        all_rows = table[min(n_rows, len(table) - 1)]

        for column in range(n_columns):
            first, start = offsets[column], stop
            starts[node * n_columns + column], bins[run], gains[run] = run, first, NO_SPLIT
            run += 1
            end, step = offsets[column + 1] * width, 64
            while step > 0:
                while stop + step <= last and keys[np.uint64(stop + step - 1)] < end:
                    stop += step
                step >>= 3
            missing = stop  # the entries from here to `stop` are the missing values
            while missing > start and keys[missing - 1] >= end - width:
                missing -= 1
            if is_categorical[column] or missing == start:
                continue
            first_run = run - (keys[start] < (first + 1) * width)
            if missing == stop and stop - start == n_present:
                at = np.int64((keys[start] + 0.5) * inverse)
                if keys[stop - 1] < (at + 1) * width:  # all rows are in one bin
                    bins[first_run], gains[first_run], run = at, NO_SPLIT, first_run + 1
                    continue
            if is_plain and missing == stop and n_rows < len(table) and stop - start > _FEW_ENTRIES:
                # The common case: entropy, no weights or missing values, and counts in `table`.
                for k in range(n_present):
                    left[present[k]] = 0
                run, n_left, change = first_run, 0, 0.0
                for step in range(start, stop):
                    key, count = keys[np.uint64(step)], counts[np.uint64(step)]
                    at = key >> 1 if width == 2 else np.int64((key + 0.5) * inverse)
                    label = np.uint64(key - at * width)
                    held, rest = left[label], rows[label] - left[label]
                    left[label], n_left = held + count, n_left + count
                    change += (table[np.uint64(held + count)] - table[np.uint64(held)]) + (
                        table[np.uint64(rest - count)] - table[np.uint64(rest)]
                    )
                    gain = all_rows + change - table[np.uint64(n_left)]
                    gain -= table[np.uint64(n_rows - n_left)]
                    is_allowed = (n_left >= min_leaf) & (n_rows - n_left >= min_leaf)
                    bins[np.uint64(run)], gains[np.uint64(run)] = (
                        at,
                        gain if is_allowed else NO_SPLIT,
                    )
                    run += keys[np.uint64(min(step + 1, stop - 1))] >= (at + 1) * width
                run += 1
                continue
            # Sweep with the missing values on the right; and if there are any, on the left.
            for moved in range(0, stop - missing + 1, max(stop - missing, 1)):
                for k in range(n_present):
                    label = np.uint64(present[k])
                    left[label], of_left[label], of_right[label] = 0, 0.0, whole[label]
                run, n_left, size, left_purity, right_purity = first_run, 0, 0.0, 0.0, purity
                for step in range(start - moved, missing):
                    entry = np.uint64(step if step >= start else step - start + stop)
                    at = np.int64((keys[entry] + 0.5) * inverse)
                    label = np.uint64(keys[entry] - at * width)
                    weight, held = class_weights[label], left[label] + counts[entry]
                    left[label] = held
                    n_left += counts[entry]
                    size += counts[entry] * weight
                    term = add_class_by_call(0.0, held * weight, criterion, table)
                    left_purity += term - of_left[label]
                    of_left[label] = term
                    term = add_class_by_call(0.0, (rows[label] - held) * weight, criterion, table)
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
                        gain = parent - impurity_by_call(size, left_purity, criterion, table)
                        gain -= impurity_by_call(
                            max(total - size, 0.0), right_purity, criterion, table
                        )
                    if moved == 0 or gain > gains[run] + 1e-9:
                        bins[run], gains[run], missing_left[run] = at, gain, moved > 0
                    run += 1
    starts[n_nodes * n_columns] = run
    return starts, bins[:run], gains[:run], missing_left[:run]
