"""Leaves that hold a polynomial."""

import pickle
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from sklearn_isca import DyadicDecisionTreeClassifier
from sklearn_isca._learners.dyadic.polynomial_prior import GRIDS, polynomial_nats

from .oracle import Watched


def disc(n_rows, seed=0, noise=0.05):
    rng = np.random.default_rng(seed)
    X = rng.random((n_rows, 2))
    inside = np.hypot(X[:, 0] - 0.45, X[:, 1] - 0.55) < 0.35
    return X, (inside ^ (rng.random(n_rows) < noise)).astype(int)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"penalty": 1},
        {"bound": "holdout"},
        {"bound": "adaptive"},
        {"objective": "adaptive", "splitter": "cyclic"},
        {"objective": "density"},
        {"objective": "uniform"},
        {"objective": "linear"},
    ],
    ids=str,
)
def test_polynomials_cut_the_excess_risk_by_a_third_on_a_smooth_boundary(settings):
    flat, curved = (
        DyadicDecisionTreeClassifier(leaf_degree=degree, **settings).fit(*disc(2000))
        for degree in (0, 2)
    )
    clean = disc(20_000, seed=1, noise=0)
    assert 1 - curved.score(*clean) < (1 - flat.score(*clean)) * 2 / 3
    assert 0.05 + 0.9 * (1 - curved.score(*clean)) < curved.generalization_bound_
    assert curved.generalization_bound_ < flat.generalization_bound_
    assert not curved.optimal_


def test_the_rounded_coefficients_are_paid_for_and_their_errors_counted():
    X, y = disc(2000)
    model = DyadicDecisionTreeClassifier(
        leaf_degree=2, max_depth=0, reference_size=0, feature_range=(0, 1)
    ).fit(X, y)
    (polynomial,) = model._model_.polynomials.values()
    grid = GRIDS[GRIDS.searchsorted(np.abs(polynomial.coefficients).max())]
    ledger = {line.what: line.nats for line in model.certificate_.itemize()}
    assert polynomial.coefficients.dtype.kind == "i"
    assert ledger["polynomials"] == pytest.approx(polynomial_nats(2, 2, grid, 2))
    assert ledger["their labels"] == pytest.approx(2 * np.log(2))
    assert ledger["named rows"] == pytest.approx(2 * np.log(2000))
    assert model.certificate_.n_errors == (model.predict(X) != y).sum()


def test_a_polynomial_that_the_prior_cannot_produce_is_refused():
    model = Watched(leaf_degree=2, max_depth=0).fit(*disc(500))
    own = model._model_.polynomials[0]
    forgeries = [
        ("not scaled to its cell", {"centres": own.centres + 1e-9}),
        ("not scaled to its cell", {"columns": own.columns[::-1]}),
        ("not an integer", {"coefficients": own.coefficients + 0.5}),
        ("not an integer", {"coefficients": own.coefficients * 1000}),
        ("degree", {"degree": 1}),
    ]
    for words, fields in forgeries:
        with pytest.raises(ValueError, match=words):
            model.prior.ledger(replace(model._model_, polynomials={0: replace(own, **fields)}))


def test_the_printed_formula_is_the_classifier():
    X, y = disc(2000)
    frame = pd.DataFrame(X * [10, -3], columns=["a", "b"])
    model = DyadicDecisionTreeClassifier(leaf_degree=2, max_depth=0).fit(frame, y)
    text = model.export_text()
    new = pd.DataFrame(np.random.default_rng(1).normal(2, 4, (500, 2)), columns=["a", "b"])
    new.loc[:50, "a"] = np.nan
    variables = pd.DataFrame(
        {
            name: new.eval(formula).clip(-1, 1).fillna(0)
            for name, formula in re.findall(r"(u\d) = (.*), clipped", text)
        }
    )
    above, formula, below = re.search(r"(\d) if (.*) > 0, else (\d)", text).groups()
    by_hand = np.where(variables.eval(formula) > 0, int(above), int(below))
    np.testing.assert_array_equal(by_hand, model.predict(new))


@pytest.mark.usefixtures("one_key")
def test_polynomial_leaves_serve_many_classes_categories_and_missing_values():
    X, y = disc(10_000)
    rng = np.random.default_rng(2)
    frame = pd.DataFrame(X, columns=["a", "b"]).assign(kind=rng.choice(["p", "q"], 10_000))
    y = np.array(["w", "x", "y", "z"])[y + 2 * (frame["kind"] == "q")]
    frame.loc[::100, "a"] = np.nan
    model = DyadicDecisionTreeClassifier(leaf_degree=2, max_cuts=4).fit(frame, y)
    predicted = model.predict(frame)
    assert len(model._model_.polynomials) >= 2
    assert np.mean(predicted != y) < 0.08
    assert (model.classes_[model.predict_proba(frame).argmax(axis=1)] == predicted).all()
    assert (pickle.loads(pickle.dumps(model)).predict(frame) == predicted).all()
    assert [model.predict(frame[row : row + 1])[0] for row in range(20)] == list(predicted[:20])
    with pytest.raises(ValueError, match="leaf_degree=0"):
        model.to_sklearn()
