import math

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from sklearn_isca.bounds import lower_limit, upper_limit


def oracle_log_tail(errors, rows, rate):
    """``ln P(Bin(rows, rate) <= errors)``, summed downwards in 60 digits."""
    with mpmath.workdps(60):
        rate = mpmath.mpf(rate)
        log_mass = mpmath.loggamma(rows + 1) - mpmath.loggamma(errors + 1)
        log_mass += errors * mpmath.log(rate) - mpmath.loggamma(rows - errors + 1)
        log_mass += (rows - errors) * mpmath.log1p(-rate)
        term = total = mpmath.mpf(1)
        for count in range(errors, 0, -1):
            term *= count * (1 - rate) / ((rows - count + 1) * rate)
            total += term
            if term < total * 1e-25:
                break
        return log_mass + mpmath.log(total)


CASES = [
    (0, 1, 3.0),
    (0, 100, 3.0),
    (3, 100, 0.01),
    (99, 100, 3.0),
    (10, 1_000, 570.0),
    (10, 1_000, 580.0),
    (200_000, 10**6, 800.0),
    (50_000, 10**6, 100_000.0),
    (0, 10**9, 3.0),
    (0, 10**9, 100_000.0),
    (7, 10**9, 3.0),
    (10**6, 10**9, 3.0),
    (10**8, 10**9, 100_000.0),
    (10**9 - 10**6, 10**9, 800.0),
]


@pytest.mark.parametrize(("errors", "rows", "nats"), CASES)
def test_upper_limit_is_safe_and_tight(errors, rows, nats):
    limit = upper_limit(errors, rows, -nats)
    assert oracle_log_tail(errors, rows, limit) <= -nats
    nearer = limit - 1e-4 * min(abs(limit - errors / rows), 1 - limit)
    assert oracle_log_tail(errors, rows, nearer) > -nats


@pytest.mark.parametrize(("errors", "rows", "nats"), CASES)
def test_lower_limit_is_safe(errors, rows, nats):
    limit = lower_limit(rows - errors, rows, -nats)
    with mpmath.workdps(60):
        assert oracle_log_tail(errors, rows, 1 - mpmath.mpf(limit)) <= -nats + 1e-6
    assert limit == pytest.approx(1 - upper_limit(errors, rows, -nats), abs=1e-12)


counts = st.integers(1, 3_000).flatmap(lambda rows: st.tuples(st.integers(0, rows), st.just(rows)))
levels = st.floats(1e-3, 1e5)


@given(counts, levels)
def test_any_limit_is_safe(count, nats):
    limit = upper_limit(*count, -nats)
    assert limit == 1 or oracle_log_tail(*count, limit) <= -nats


@given(counts, st.floats(1, 1e5))
def test_limits_are_ordered(count, nats):
    errors, rows = count
    limit = upper_limit(errors, rows, -nats)
    assert 0 <= lower_limit(errors, rows, -nats) <= errors / rows <= limit <= 1
    assert limit <= upper_limit(errors, rows, -nats, "hoeffding") * (1 + 1e-9)
    assert limit <= upper_limit(errors, rows, -nats * 1.01)
    assert limit <= upper_limit(min(errors + 1, rows), rows, -nats)
    assert limit >= upper_limit(errors, rows + 1, -nats)


def test_binomial_limit_is_clopper_and_pearsons():
    errors = np.arange(200)
    expected = stats.beta.ppf(0.95, errors + 1, 200 - errors)
    np.testing.assert_allclose(upper_limit(errors, 200, math.log(0.05)), expected, rtol=1e-8)


def test_hoeffding_limit():
    assert upper_limit(10, 200, -4, "hoeffding") == pytest.approx(0.05 + 0.1)
    assert lower_limit(50, 200, -4, "hoeffding") == pytest.approx(0.25 - 0.1)


def test_exact_failure_rate_for_one_fixed_rule():
    def failure_rate(shift):
        errors = np.arange(101)
        limits = upper_limit(np.maximum(errors - shift, 0), 100, math.log(0.05))
        return stats.binom.pmf(errors, 100, 0.031)[limits < 0.031].sum()

    assert 0.04 < failure_rate(0) <= 0.05
    assert failure_rate(1) > 0.15  # planted: a tail that is off by one


def test_ends():
    assert upper_limit(5, 5, -1) == upper_limit(0, 0, -1) == upper_limit(0, 9, -np.inf) == 1
    assert lower_limit(0, 5, -1) == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((6, 5, -1), "errors must lie"),
        ((-1, 5, -1), "errors must lie"),
        ((np.nan, 5, -1), "errors must lie"),
        ((1, 5, 0.05), "log_level"),
        ((1, 5, np.nan), "log_level"),
        ((1, 5, -1, "normal"), "inequality"),
    ],
)
def test_bad_arguments(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        upper_limit(*arguments)
