"""The tally, against a count of the rows one by one."""

from collections import Counter

import numpy as np
import pytest

from sklearn_isca.bounds import ClassTally, DoubtfulRows, NamedRows
from sklearn_isca.bounds._certificate import certify_tally
from sklearn_isca.bounds._tally import Tally


def entries(tally):
    fields = tally.cell, tally.true, tally.predicted, tally.doubtful, tally.named
    return dict(zip(zip(*map(list, fields), strict=True), tally.count, strict=True))


@pytest.mark.parametrize(("n_rows", "n_cells"), [(0, 1), (70_000, 3), (500, 10**9)])
def test_a_tally_counts_each_kind_of_row_and_adds_across_partitions(n_rows, n_cells):
    rng = np.random.default_rng(0)
    true = rng.integers(100, size=n_rows).astype(np.uint8) // 30 * 80
    predicted = rng.integers(-1, 3, size=n_rows).astype(np.int8)
    cells = rng.integers(n_cells, size=n_rows).astype(np.int32)
    counted, doubtful, named = rng.random((3, n_rows)) < [[0.8], [0.1], [0.05]]

    def tally(rows):
        return Tally.from_rows(
            true[rows],
            predicted[rows],
            cells=cells[rows],
            counted=counted[rows],
            doubtful=doubtful[rows],
            named=np.flatnonzero(named[rows]),
        )

    columns = (column[counted].tolist() for column in (cells, true, predicted, doubtful, named))
    expected = Counter(zip(*columns, strict=True))
    summed = tally(slice(7)) + tally(slice(7, 7)) + tally(slice(7, None))
    assert entries(tally(slice(None))) == entries(summed) == expected
    assert summed.count.dtype == np.int64


def test_doubtful_rows_count_as_misses_and_named_rows_leave_their_class():
    true, predicted = np.array([0, 0, 0, 1, 1, 1]), np.array([0, 0, 1, 1, 0, 1])
    doubtful = np.array([0, 1, 1, 0, 0, 0], dtype=bool)
    tally = Tally.from_rows(true, predicted, doubtful=doubtful, named=[4, 4])
    certificate = certify_tally([NamedRows("cut", 2, 1, 1)], tally, ["a", "b", "c"])
    assert (certificate.n_samples, certificate.n_errors) == (6, 2)
    assert certificate.ledger[-1] == DoubtfulRows("rows within rounding of a cut", 1)
    assert certificate.class_tallies == (
        ClassTally("a", 3, 2),
        ClassTally("b", 2, 0),
        ClassTally("c", 0, 0),
    )
