"""On fair labels every classifier errs half of the time, so a bound below 0.5 has failed."""

import numpy as np
import pytest

from sklearn_isca import GreedyTreeISCA
from sklearn_isca.bounds import NamedRows, certify

from ...coverage import most_failures

RUNS = 60


def without(certificate, *entries):
    """The planted fault: the same tree, with some of its ledger unpaid."""
    ledger = [record for record in certificate.ledger if record.what not in entries]
    counts = {"n_samples": certificate.n_samples, "n_errors": certificate.n_errors}
    return certify(ledger, **counts).bound


def study(draw, **settings):
    rng = np.random.default_rng(0)
    for _ in range(RUNS):
        X = draw(rng)
        y = rng.integers(0, 2, len(X))
        yield GreedyTreeISCA(bound="full", penalty=0, **settings).fit(X, y).certificate_


@pytest.mark.parametrize(
    ("draw", "settings", "unpaid"),
    [
        (lambda rng: rng.random((200, 1000)) < 0.5, {"max_leaf_nodes": 2}, ["columns"]),
        (
            lambda rng: rng.random((2000, 20)),
            {"max_leaf_nodes": 2, "criterion": "error"},
            ["columns", "cuts and category sets"],
        ),
        (
            lambda rng: rng.random((2000, 20)),
            {"max_leaf_nodes": 2, "criterion": "error", "max_bins": None},
            ["columns", "cuts and category sets", "named rows"],
        ),
        (
            lambda rng: rng.integers(0, 30, (600, 1)).astype(str),
            {"max_leaf_nodes": 2, "reference_size": 0.3},
            ["cuts and category sets"],
        ),
    ],
    ids=["many bits", "listed cuts", "named cuts", "category sets"],
)
def test_the_bound_covers_and_fails_without_a_price(draw, settings, unpaid):
    certificates = list(study(draw, **settings))
    assert sum(c.bound < 0.5 for c in certificates) <= most_failures(RUNS)
    assert sum(without(c, *unpaid) < 0.5 for c in certificates) > most_failures(RUNS)


def test_a_class_that_the_reference_rows_lack_is_paid_for():
    """Five rows of one class come up once in 16 runs. Unpaid, their bound would be 0.451."""
    X, y = np.zeros((5, 1)), np.zeros(5)
    certificate = GreedyTreeISCA(reference_size=0).fit(X, y).certificate_
    assert any(isinstance(record, NamedRows) for record in certificate.ledger)
    assert certificate.bound > 0.5 > certify([], n_samples=5, n_errors=0).bound


@pytest.mark.parametrize("mode", ["auto", "full", "holdout"])
def test_the_bound_is_tight_on_an_easy_problem(mode):
    rng = np.random.default_rng(0)
    X = rng.random((20_000, 5))
    y = ((X[:, 0] > 0.3) & (X[:, 1] > 0.4)) ^ (rng.random(len(X)) < 0.1)
    assert 0.1 < GreedyTreeISCA(bound=mode).fit(X, y).generalization_bound_ < 0.125
