"""The tally, against a count of the rows one by one."""

from collections import Counter
from math import log

import numpy as np
import pytest

from sklearn_isca.bounds import (
    Alternatives,
    ClassTally,
    DoubtfulRows,
    NamedRows,
    Weight,
    upper_limit,
)
from sklearn_isca.bounds._certificate import certify_tally
from sklearn_isca.bounds._records import Groups, OrderCheck
from sklearn_isca.bounds._statements import limits_by_cell, limits_of_unions
from sklearn_isca.bounds._tally import Tally

from .certificates import CERTIFICATES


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
    certificate = certify_tally([NamedRows("cut", 2, 1, 1)], tally, ["a", "b", "c"], delta=0.05)
    assert (certificate.n_samples, certificate.n_errors) == (6, 2)
    assert certificate.ledger[-1] == DoubtfulRows("rows within rounding of a cut", 1)
    assert certificate.class_tallies == (
        ClassTally("a", 3, 2),
        ClassTally("b", 2, 0),
        ClassTally("c", 0, 0),
    )


def test_only_the_models_structure_makes_a_class_certain():
    tally = Tally.from_rows(np.arange(100) % 2, np.zeros(100, int))

    def class_bounds(predictable):
        return certify_tally([], tally, "ab", delta=0.05, predictable=predictable).class_bounds

    assert class_bounds([0]) == (0, 1)
    assert class_bounds([0, 1]) == class_bounds(None) == (upper_limit(0, 50, log(0.025)), 1)


def test_records_change_the_assumptions():
    tally = Tally.from_rows(np.zeros(9, int), np.zeros(9, int))
    ledger = [Groups("groups", 9, 20), OrderCheck("order", 1e-9, informative=True)]
    first, *_, seed, positions = certify_tally(ledger, tally, "a", delta=0.05).assumptions
    assert first.startswith("The groups are independent")
    assert "mixed into the seed" in seed
    assert positions.startswith("Within a group, the order of the rows says nothing")


def test_a_cell_pays_for_its_path_its_named_rows_and_every_row_in_doubt():
    cells, true = np.repeat([0, 2], [60, 40]), np.zeros(100, int)
    predicted, doubtful = (np.arange(100) < 6).astype(int), np.arange(100) == 99
    tally = Tally.from_rows(true, predicted, cells=cells, doubtful=doubtful, named=[10])
    ledger = [Weight("tree", 30), NamedRows("cut", 1, 1, 0), Alternatives("theorems", 2)]
    certificate = certify_tally(ledger, tally, "ab", delta=0.05)
    errors, rows, nats = [8, 1, 1], [61, 1, 40], np.array([2.0, 3.0, 4.0])
    by_path = limits_by_cell(certificate, tally, 3, nats)
    assert by_path == pytest.approx(upper_limit(errors, rows, log(0.025 * 0.9) - nats))
    level = log(0.05 / 3) - certificate.complexity
    assert limits_by_cell(certificate, tally, 3) == pytest.approx(upper_limit(errors, rows, level))
    levels = np.array([log(0.025) - 2, log(0.025) - 20, level]) + log(0.05)
    unions = limits_of_unions(certificate, tally, [2, 20, 500])
    assert unions == pytest.approx(upper_limit(errors, rows, levels))
    assert limits_by_cell(CERTIFICATES["compression"], tally, 3) is None
