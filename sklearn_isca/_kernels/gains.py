"""The fall in impurity that each cut of a histogram gives."""

import numpy as np

from .._arrays import Bools, Floats, Ints
from .compile import kernel
from .impurity import ERROR, add_class, impurity

NO_SPLIT = -np.inf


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
    starts, bins = np.empty(n_columns + 1, np.int64), np.empty(most, np.int64)
    gains, missing_left = np.empty(most), np.empty(most, np.bool_)
    present, left = np.empty(width, np.int64), np.empty(width, np.int64)
    whole, of_left, of_right = np.empty(width), np.empty(width), np.empty(width)
    n_present = n_rows = 0
    total = purity = 0.0
    for k in range(width):
        present[n_present] = k
        n_present += class_rows[k] > 0
        n_rows += class_rows[k]
        total += class_rows[k] * class_weights[k]
        whole[k] = add_class(0.0, class_rows[k] * class_weights[k], criterion, table)
        purity = max(purity, whole[k]) if criterion == ERROR else purity + whole[k]
    parent = impurity(total, purity, criterion, table)

    run = stop = 0
    for column in range(n_columns):
        first, start = offsets[column], stop
        starts[column], bins[run], gains[run], missing_left[run] = run, first, NO_SPLIT, False
        run += 1
        while stop < len(keys) and keys[stop] < offsets[column + 1] * width:
            stop += 1
        missing = stop  # the entries from here to `stop` are the missing values
        while missing > start and keys[missing - 1] >= (offsets[column + 1] - 1) * width:
            missing -= 1
        if is_categorical[column] or missing == start:
            continue
        first_run = run - (keys[start] < (first + 1) * width)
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
