import math
from dataclasses import replace
from itertools import combinations

import mpmath
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sklearn_isca.bounds import (
    Certificate,
    Choice,
    ClassTally,
    Compression,
    WaitingTime,
    certify,
    upper_limit,
)
from sklearn_isca.bounds._compression import compression_limit


def log_ratio(v, size, rows):
    """Of the two sides of the defining equation, without the level, to 60 digits."""
    with mpmath.workdps(60):
        v = mpmath.mpf(v)
        mass = mpmath.binomial(rows, size) * v**size * (1 - v) ** (rows - size)
        term = at_most = mass
        for k in range(size, 0, -1):
            term *= k * (1 - v) / ((rows - k + 1) * v)
            at_most += term
            if term < at_most * mpmath.mpf(10) ** -50:
                break
        return mpmath.log(rows * v * mass / (1 - at_most))


@pytest.mark.parametrize("log_level", [-0.01, -3.0, -12.0, -800.0])
@pytest.mark.parametrize(
    ("size", "rows"),
    [(0, 2), (0, 200), (0, 10**9), (1, 3), (10, 200), (150, 200), (10, 10**7), (20_000, 10**5)],
)
def test_the_limit_is_just_above_the_root(size, rows, log_level):
    limit = compression_limit(size, rows, log_level)
    assert size / rows < limit <= 1
    assert limit == 1 or log_ratio(limit, size, rows) <= log_level
    assert log_ratio(limit * (1 - 1e-3), size, rows) > log_level


@pytest.mark.parametrize("rows", [20_000, 123_456, 500_000])
def test_the_limit_is_rounded_up_without_errors(rows):
    assert log_ratio(compression_limit(0, rows, -3.0), 0, rows) <= -3.0


def test_the_limit_has_no_logarithm_of_the_rows():
    scaled = [rows * compression_limit(10, rows, math.log(0.05)) for rows in (200, 200_000)]
    assert [round(value, 1) for value in scaled] == [21.1, 21.8]


@given(st.integers(1, 10**6), st.floats(0, 1), st.floats(-50, -1))
def test_the_limit_rises_and_exceeds_a_plain_test(rows, share, log_level):
    size = min(int(share * rows), rows - 1)
    limit = compression_limit(size, rows, log_level)
    assert upper_limit(size, rows, log_level) * (1 - 1e-9) <= limit
    assert limit <= compression_limit(size + 1, rows, log_level)
    assert limit <= compression_limit(size, rows, log_level - 1)


def test_a_used_row_counts_once_and_the_step_is_paid_for():
    run = Compression("corrections", picks=30, used=20, used_errors=5, checkpoints=8)
    bound = certify([run], n_samples=1000, n_errors=50).bound
    assert bound == pytest.approx(compression_limit(65, 1000, math.log(0.05 / 8)))


def test_the_start_is_tested_like_a_fixed_classifier():
    run = Compression("corrections", picks=0, used=0, used_errors=0, checkpoints=8)
    bound = certify([run], n_samples=1000, n_errors=50).bound
    assert bound == pytest.approx(upper_limit(50, 1000, math.log(0.05 / 8)))


def test_waiting_times_weigh_at_most_one():
    length, total = 10, 0.0
    for picks in range(length + 1):
        for places in combinations(range(1, length + 1), picks):
            run = WaitingTime("corrections", picks, picks, 0, max(places, default=0))
            total += math.exp(-certify([run], n_samples=100, n_errors=0).complexity)
    # Of the weight of k picks, those that end after position T hold k / (T + 1).
    kept = [(1 - k / (length + 1)) / (k + 1) / (k + 2) for k in range(length + 1)]
    assert total == pytest.approx(sum(kept))
    assert total < 1


def test_waiting_time_leaves_used_rows_out():
    run = WaitingTime("corrections", picks=4, used=3, used_errors=1, position=50)
    level = 0.05 / (5 * 6) * 4 / (50 * 51) / math.comb(49, 3)
    bound = certify([run], n_samples=200, n_errors=6).bound
    assert bound == pytest.approx(upper_limit(5, 197, math.log(level)))


@pytest.mark.parametrize("run", [Compression("c", 9, 8, 1, 5), WaitingTime("c", 9, 8, 1, 70)])
def test_ledgers(run):
    certificate = certify([run], n_samples=100, n_errors=3)
    assert Certificate.from_dict(certificate.to_dict()).verify()
    assert certificate.class_bounds is None
    for ledger in ([run, run], [run, Choice("column", 3)]):
        with pytest.raises(ValueError, match="No theorem covers"):
            certify(ledger, n_samples=100, n_errors=3)
    for rows, errors in ((7, 1), (100, 0), (10, 4)):
        with pytest.raises(ValueError, match="do not agree"):
            certify([run], n_samples=rows, n_errors=errors)


def test_the_start_and_the_other_steps_share_delta():
    def certified(picks):
        run = Compression("corrections", picks, picks, 0, checkpoints=8, start_share=0.6)
        return certify([run], n_samples=1000, n_errors=50)

    start, later = certified(0), certified(15)
    assert start.bound == pytest.approx(upper_limit(50, 1000, math.log(0.05 * 0.6)))
    assert later.bound == pytest.approx(compression_limit(65, 1000, math.log(0.05 * 0.4 / 7)))
    assert math.exp(-start.complexity) + 7 * math.exp(-later.complexity) == pytest.approx(1)
    assert Certificate.from_dict(start.to_dict()) == start
    for checkpoints, share in (8, 0.0), (8, 1.0), (1, 0.5):
        with pytest.raises(ValueError, match="start_share"):
            Compression("corrections", 0, 0, 0, checkpoints, share)


def test_waiting_times_limit_each_class_only_without_the_used_rows():
    def certified(first_class_rows, **flag):
        run = WaitingTime("corrections", picks=4, used=3, used_errors=1, position=50, **flag)
        tallies = [ClassTally("a", first_class_rows, 5), ClassTally("b", 100, 0)]
        return certify([run], n_samples=200, n_errors=6, class_tallies=tallies)

    log_level = math.log(0.05 / 2 / (5 * 6) * 4 / (50 * 51) / math.comb(49, 3))
    limits = certified(97, tallies_omit_used=True).class_bounds
    assert limits == pytest.approx(upper_limit([5, 0], [97, 100], log_level))
    assert certified(99).class_bounds is None
    with pytest.raises(ValueError, match="named and left out"):
        certified(99, tallies_omit_used=True)


@pytest.mark.parametrize(
    ("run", "new_field"),
    [
        (Compression("c", 0, 0, 0, 5), "start_share"),
        (WaitingTime("c", 9, 8, 1, 70), "tallies_omit_used"),
    ],
)
def test_format_1_keeps_its_own_rules(run, new_field):
    tallies = [ClassTally("a", 100, 3)]
    stored = replace(
        certify([run], n_samples=100, n_errors=3, class_tallies=tallies), format_version=1
    ).to_dict()
    assert new_field not in stored["ledger"][0]
    assert stored["class_bounds"] is None
    assert Certificate.from_dict(stored).verify()
