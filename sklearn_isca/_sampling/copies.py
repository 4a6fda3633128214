"""Notice rows that are plainly copies of other rows, which void every bound.

Equal rows alone prove nothing: independent draws repeat wherever a table has few distinct rows.
"""

import numpy as np

from .._arrays import Ints
from .._input.columns import NumberColumn
from .._input.input_warning import warn_of_input
from .._input.table import Table
from .sizes import draw_rows
from .table_digest import hash_blocks

_LEAST_SHARE = 0.15  # of all rows, that repeat an earlier one
_LEAST_REPEATED = 30  # distinct rows
_MOST_HASHES = 2**15


def warn_of_copies(table: Table, labels: Ints) -> None:
    # A sample of this size holds 40 equal pairs on average, if there are enough copies to report.
    size = int((40 * table.n_rows / _LEAST_SHARE) ** 0.5)
    if size < table.n_rows // 4:
        rows = draw_rows(table.n_rows, size, seed=0)
        if np.diff(np.sort(_hash_rows(table.take(rows), labels[rows]))).all():
            return
    if table.n_rows < 2 * _LEAST_REPEATED:
        return
    hashes = _hash_rows(table, labels)
    # A sample by hash keeps all the copies of a row, or none.
    limit = 2**64 * min(_MOST_HASHES, table.n_rows) // table.n_rows - 1
    rows = np.flatnonzero(hashes <= np.uint64(limit))
    ordered = np.sort(hashes[rows])
    if np.count_nonzero(ordered[1:] == ordered[:-1]) < max(_LEAST_SHARE * len(rows), 1):
        return
    _, first, counts = np.unique(hashes[rows], return_index=True, return_counts=True)
    repeated = rows[first[counts > 1]]
    if len(repeated) < _LEAST_REPEATED:
        return
    if _is_too_regular(counts) or _are_measurements(table.take(repeated[:256])):
        one, other = np.flatnonzero(hashes == hashes[repeated[0]])[:2]
        warn_of_input(
            f"About {1 - len(counts) / len(rows):.0%} of the rows are copies of other rows, label "
            f"included, such as rows {one} and {other}. Copies void the bound, which needs "
            "independent rows. Remove them with drop_duplicates(), use class_weight in place of "
            "oversampling, or pass groups to fit with one value for all the copies of a row."
        )


def _is_too_regular(counts: Ints) -> bool:
    """Whether far more rows occur exactly k times than independent draws allow, for some k > 1.

    Let n(k) rows occur k times. Independent draws make n a mixture of Poisson laws, so in the mean
    k n(k)^2 <= (k + 1) n(k - 1) n(k + 1), by Cauchy and Schwarz. Each count gets a wide margin.
    """
    n = np.append(np.bincount(counts[counts < 1000], minlength=3), 0)
    k = np.arange(2, len(n) - 1)
    low, high = np.maximum(np.sqrt(n) - 1.5, 0) ** 2, (np.sqrt(n) + 1.5) ** 2
    is_excess = k * low[k] ** 2 > 2 * (k + 1) * high[k - 1] * high[k + 1]
    return bool((is_excess & (n[k] >= _LEAST_REPEATED)).any())


def _are_measurements(repeated: Table) -> bool:
    """Whether three columns hold fractions that differ from one repeated row to the next.

    Such values do not recur by chance, so this finds rows that were drawn with replacement.
    """
    n_fine = 0
    for index in range(min(repeated.n_columns, 100)):
        column = repeated.column(index)
        if isinstance(column, NumberColumn) and column.values.dtype.kind == "f":
            values = column.values[np.isfinite(column.values)]
            n_fine += len(np.unique(values[values != np.floor(values)])) > 0.8 * repeated.n_rows
    return n_fine >= 3


def _hash_rows(table: Table, labels: Ints) -> Ints:
    hashes = np.concatenate([block for _, block in hash_blocks(table)])
    # The product spreads them evenly, which the sample by hash needs.
    return np.asarray((hashes + (labels + 1).astype(np.uint64)) * np.uint64(0x9E3779B97F4A7C15))
