"""Choose the intervals that cuts will lie in, and sort values into bins."""

import numpy as np

from .._arrays import Floats, Ints
from .compile import inlined, kernel

MIXED = -1  # in place of the class of a value whose rows have several

_TILE, _WIDTH = 128, 24  # rows and columns that stay in the processor's nearest cache
_CLEAN_ROWS = 6  # of one class on each side make an interval a boundary between two classes


@kernel
def choose_intervals(
    values: Floats, labels: Ints, starts: Ints, n_rows: int, most: int, ends: Floats, n_cuts: Ints
) -> int:
    """Pick up to ``most`` intervals between neighbouring values of each of ``SortedColumns``.

    They are spread evenly, half by rows and half by distinct values, so that a heavy value does
    not starve the rest. A clean boundary between two classes then draws the nearest one to it.
    Writes their ends into ``ends`` (2, intervals), and returns how many there are.
    """
    distinct, rows = np.empty(n_rows + 1), np.empty(n_rows + 1, np.int64)
    classes, chosen = np.empty(n_rows + 1, np.int64), np.empty(most + 1, np.int64)
    total = 0
    for column in range(len(n_cuts)):
        size = rows[0] = 0  # rows[j] counts the rows below distinct[j]
        for i in range(starts[column], starts[column + 1]):
            if size > 0 and values[i] == distinct[size - 1]:
                classes[size - 1] = labels[i] if labels[i] == classes[size - 1] else MIXED
                rows[size] += 1
            elif values[i] == values[i]:
                distinct[size], classes[size], rows[size + 1] = values[i], labels[i], rows[size] + 1
                size += 1
                if values[i] == 0:
                    rows[size] += n_rows - (starts[column + 1] - starts[column])
        taken = mark = 0
        for j in range(1, size):  # the interval below distinct[j]
            reached = int((rows[j] / rows[size] + j / size) / 2 * (most + 1))
            if taken < most and (size <= most + 1 or reached > mark):
                chosen[taken], mark = j, reached
                taken += 1
        nearest = before = boundary = 0  # a stretch of one class runs from `before` to `boundary`
        for j in range(1, size + 1):
            if j == size or classes[j] != classes[j - 1] or classes[j] == MIXED:
                clean = min(rows[j] - rows[boundary], rows[boundary] - rows[before])
                if clean >= _CLEAN_ROWS and min(classes[before], classes[boundary]) != MIXED:
                    while (
                        nearest + 1 < taken and chosen[nearest] + chosen[nearest + 1] < 2 * boundary
                    ):
                        nearest += 1
                    if nearest < taken and (nearest == 0 or chosen[nearest - 1] < boundary):
                        chosen[nearest] = boundary
                        nearest += 1
                before, boundary = boundary, j
        for place in range(taken):
            ends[0, total], ends[1, total] = distinct[chosen[place] - 1], distinct[chosen[place]]
            total += 1
        n_cuts[column] = taken
    return total


@kernel
def bin_stored(values: Floats, columns: Ints, offsets: Ints, edges: Floats) -> Ints:
    """The flat bin of each value in its own column."""
    bins = np.empty(len(values), np.int64)
    for i in range(len(values)):
        low, high = offsets[columns[i]], offsets[columns[i] + 1] - 1
        while low < high:
            middle = (low + high) >> 1
            low, high = (low, middle) if values[i] <= edges[middle] else (middle + 1, high)
        bins[i] = low
    return bins


@kernel
def add_up(values: Floats, weights: Floats) -> Floats:
    """Weighted sums, by row and sum, of ``values`` by column and row. Zero weights are skipped."""
    totals = np.empty((values.shape[1], len(weights)))
    own = np.empty(values.shape[1])
    for place in range(len(weights)):
        for row in range(len(own)):
            own[row] = 0.0
        for column in range(len(values)):
            weight = weights[place, column]
            for row in range(len(own) if weight != 0 else 0):
                own[row] += weight * values[column, row]
        for row in range(len(own)):
            totals[row, place] = own[row]
    return totals


@inlined
def _cell(value: float, low: float, scale: float, last: float) -> int:
    """It never falls as the value rises, so only the cuts in the same cell need comparing."""
    place = (value - low) * scale
    place = place if place > 0 else 0.0
    return np.int32(place if place < last else last)  # type: ignore[return-value]


@kernel
def index_cuts(offsets: Ints, edges: Floats, cuts_below: Ints, grids: Floats) -> None:
    """Lay an even grid over each column's cuts, to narrow the search for a bin.

    ``cuts_below`` (columns, cells) gets the first edge to compare in each cell, and ``grids``
    (columns, 3) the grid's start, its scale, and how many edges to compare.
    """
    n_cells = cuts_below.shape[1]
    for column in range(len(grids)):
        own = edges[offsets[column] : offsets[column + 1]]
        n_cuts, window, cut = len(own) - 2, 1, 0
        scale = n_cells / (own[max(n_cuts - 1, 0)] - own[0])
        scale = scale if 0 < scale < np.inf else 0.0
        for cell in range(n_cells):
            cuts_below[column, cell] = first = cut
            while cut < n_cuts and _cell(own[cut], own[0], scale, n_cells - 1.0) == cell:
                cut += 1
            window = max(window, cut - first + 1)
        for cell in range(n_cells):
            cuts_below[column, cell] = min(cuts_below[column, cell], n_cuts + 1 - window)
        grids[column, 0], grids[column, 1], grids[column, 2] = own[0], scale, window


@kernel
def bin_block(
    block: Floats, offsets: Ints, edges: Floats, cuts_below: Ints, grids: Floats, binned: Ints
) -> None:
    """Find the first edge at or above each value. NaN takes the column's last bin."""
    n_columns, last_cell = block.shape[1], cuts_below.shape[1] - 1.0
    turned, found = np.empty((_WIDTH, _TILE)), np.empty(_TILE, dtype=np.uint32)
    for start in range(0, len(block), _TILE):
        n_rows, out = min(_TILE, len(block) - start), binned[start : start + _TILE]
        for left in range(0, n_columns, _WIDTH):
            width = min(_WIDTH, n_columns - left)
            for i in range(n_rows):
                for j in range(width):
                    turned[j, i] = block[np.uint64(start + i), np.uint64(left + j)]
            for j in range(width):
                column = np.uint64(left + j)
                first, low, scale = np.uint64(offsets[column]), grids[column, 0], grids[column, 1]
                missing = np.uint32(offsets[left + j + 1] - offsets[column] - 1)
                for i in range(n_rows):
                    found[i] = _cell(turned[j, i], low, scale, last_cell)
                for i in range(n_rows):
                    found[i] = cuts_below[column, found[i]]
                # One step of the bisection for all rows at a time: no branch to mispredict.
                window = int(grids[column, 2])
                while window > 2:
                    half = window >> 1
                    probe = first + np.uint64(half - 1)
                    for i in range(n_rows):
                        is_past = edges[probe + found[i]] < turned[j, i]
                        found[i] += np.uint32(half) * np.uint32(is_past)
                    window -= half
                for i in range(n_rows):
                    value = turned[j, i]
                    at = found[i] + np.uint32(edges[first + found[i]] < value)
                    out[i, column] = at if value == value else missing
