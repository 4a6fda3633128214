import dataclasses
import json
import math

import numpy as np
import pytest

from sklearn_isca.bounds import (
    Alternatives,
    Appraiser,
    Certificate,
    Choice,
    ClassTally,
    DoubtfulRows,
    NamedRows,
    Shortlist,
    Weight,
    certify,
    upper_limit,
)
from sklearn_isca.bounds._records import OrderCheck

from ..coverage import most_failures

LEVEL = math.log(0.05)


def bound(*ledger, **settings):
    return certify(ledger, n_samples=1000, n_errors=100, **settings).bound


@pytest.fixture
def certificate():
    ledger = [Choice("column", 20), Weight("cut", 2.5), NamedRows("category", 3, 2, 1)]
    tallies = [ClassTally("no", 900, 20), ClassTally("yes", 98, 79)]
    return certify(ledger, n_samples=1000, n_errors=100, class_tallies=tallies)


def test_prices_add_up():
    expected = upper_limit(100, 1000, LEVEL - 3 * math.log(20) - 2.5)
    assert bound(Choice("column", 20, times=3), Weight("cut", 2.5)) == pytest.approx(expected)


def test_named_rows_are_paid_for_and_leave_the_count():
    expected = upper_limit(99, 998, LEVEL - 3 * math.log(1000))
    assert bound(NamedRows("cuts", times=3, distinct=2, errors=1)) == pytest.approx(expected)


def test_alternatives_share_delta():
    assert bound(Alternatives("seeds", 5)) == pytest.approx(bound(delta=0.01))


def test_doubtful_rows_count_as_errors():
    assert bound(DoubtfulRows("near a cut", 7)) == pytest.approx(upper_limit(107, 1000, LEVEL))


@pytest.mark.parametrize("size", [1, 2, 7])
def test_shortlist_weights_sum_to_one(size):
    weights = [math.exp(-Shortlist("list", size, place).nats) for place in range(size)]
    assert sum(weights) == pytest.approx(1)


def test_class_bounds_and_baseline(certificate):
    level = LEVEL - certificate.complexity - math.log(2)
    assert certificate.class_bounds == pytest.approx(upper_limit([20, 79], [900, 98], level))
    assert certificate.baseline_error == pytest.approx(98 / 998)


def test_ledger_adds_up_and_survives_json(certificate):
    assert sum(line.nats for line in certificate.itemize()) == certificate.complexity
    copy = Certificate.from_dict(json.loads(json.dumps(certificate.to_dict(), allow_nan=False)))
    assert copy == certificate
    assert copy.verify()


@pytest.mark.parametrize(
    "change",
    [
        {"bound": 0.1},
        {"delta": 0.01},
        {"n_errors": 101},
        {"n_samples": 2000},
        {"complexity": 1.0},
        {"method": "holdout"},
        {"ledger": ()},
        {"class_bounds": (0.0, 0.0)},
        {"inequality": "hoeffding"},
    ],
)
def test_verify_notices_a_change(certificate, change):
    with pytest.raises(ValueError, match="its ledger gives"):
        dataclasses.replace(certificate, **change).verify()


def test_certificate_is_frozen(certificate):
    with pytest.raises(dataclasses.FrozenInstanceError):
        certificate.bound = 0.0


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Weight("w", -1.0), "nats"),
        (lambda: Weight("w", math.nan), "nats"),
        (lambda: Choice("c", 0), "options"),
        (lambda: NamedRows("r", 1, 2, 0), "distinct"),
        (lambda: bound(NamedRows("r", 200, 200, 200)), "more errors"),
        (lambda: bound(delta=1), "delta"),
        (lambda: certify([], n_samples=5, n_errors=6), "n_errors"),
    ],
)
def test_impossible_records_and_counts_are_refused(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()


def test_a_ledger_holds_records():
    with pytest.raises(TypeError, match="records"):
        bound(3.0)


def test_appraiser_quotes_the_certificate_and_its_slope():
    appraiser = Appraiser(1000)
    assert appraiser.bound(100, 40.0) == pytest.approx(bound(Weight("tree", 40.0)))
    per_nat, per_error = appraiser.bound([100, 101], [41.0, 40.0]) - appraiser.bound(100, 40.0)
    assert appraiser.errors_per_nat(100, 40.0) == pytest.approx(per_nat / per_error, rel=0.05)


@pytest.mark.parametrize("inequality", ["binomial", "hoeffding"])
def test_coverage_of_the_best_of_many_guessers(inequality):
    errors = np.random.default_rng(0).binomial(200, 0.5, (300, 1000)).min(axis=1)
    counts, repeats = np.unique(errors, return_counts=True)

    def failures(ledger):
        settings = {"n_samples": 200, "inequality": inequality}
        return repeats @ [certify(ledger, n_errors=e, **settings).bound < 0.5 for e in counts]

    assert failures([Choice("guesser", 1000)]) <= most_failures(300)
    assert failures([]) > most_failures(300)  # planted: no price for the choice


def test_the_test_of_order_takes_its_level_from_delta_once():
    check = OrderCheck("order", 0.01, informative=True)
    assert bound(check, Alternatives("seeds", 4)) == pytest.approx(bound(delta=0.01))
    assert bound(OrderCheck("order", 0.01, informative=False), delta=1e-9) == bound(delta=1e-9)
    with pytest.raises(ValueError, match=r"at least 0\.02\. Fit again with random_state=None"):
        bound(check, delta=1e-9)
