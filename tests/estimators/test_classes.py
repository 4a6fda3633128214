"""A low overall bound must not hide a rare class, or a model that only guesses."""

import numpy as np
import pytest
from scipy import stats
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeClassifier

from sklearn_isca import (
    DyadicDecisionTreeClassifier,
    GreedyTreeISCA,
    HoldoutCertifier,
    ProjectionHistogramISCA,
    get_certificate,
)

NO_BETTER = "no better than always guessing the majority class"
TABLES = (GreedyTreeISCA, ProjectionHistogramISCA, DyadicDecisionTreeClassifier)
MODELS = [
    *(kind(bound=bound) for kind in TABLES for bound in ("full", "holdout")),
    HoldoutCertifier(DecisionTreeClassifier(max_depth=1)),
]


def words(certificate):
    return " ".join(str(certificate).split())


@pytest.fixture(scope="module")
def screening():
    """One row in 25 is ill, and a quarter of those look well."""
    rng = np.random.default_rng(0)
    is_ill = rng.random(6000) < 0.04
    shows = is_ill & (rng.random(6000) < 0.75)
    return shows[:, None].astype(float), np.where(is_ill, "ill", "well")


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_the_rare_class_is_shown(model, screening):
    certificate = model.fit(*screening).certificate_
    ill, well = model.class_bounds_
    assert model.classes_.tolist() == ["ill", "well"]
    assert well < model.generalization_bound_ < 0.02
    assert 0.25 < ill < 0.5
    assert certificate.class_bounds == (ill, well)
    assert certificate.baseline_error == pytest.approx(0.04, abs=0.01)

    tally = certificate.class_tallies[0]
    level = 0.05 * np.exp(-certificate.complexity) / 2
    assert stats.binom.cdf(tally.errors, tally.rows, ill) == pytest.approx(level)
    assert f"{tally.errors} missed of {tally.rows}" in words(certificate)
    assert NO_BETTER not in words(certificate)


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_a_low_bound_that_guessing_would_reach_is_called_so(model, screening):
    X, y = screening
    certificate = model.fit(X, np.random.default_rng(1).permutation(y)).certificate_
    assert certificate.bound < 0.06
    assert model.class_bounds_[0] == 1
    assert NO_BETTER in words(certificate)
    assert NO_BETTER in certificate._repr_html_()


def test_the_words_follow_the_restated_bound(screening):
    search = GridSearchCV(GreedyTreeISCA(), {"random_state": [0, 1]}, cv=2).fit(*screening)
    assert NO_BETTER not in words(get_certificate(search))
    assert NO_BETTER in words(get_certificate(search, delta=1e-60))
    assert (get_certificate(search).class_bounds > search.best_estimator_.class_bounds_).all()


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_a_class_of_one_row_gets_no_promise_and_keeps_its_place(model):
    y = np.array(["b", "c"] * 150)
    y[7] = "a"
    rare, *common = model.fit((y == "b")[:, None].astype(float), y).class_bounds_
    assert rare == 1
    assert max(common) < 0.15


def test_a_theorem_without_class_bounds_leaves_none_behind(screening):
    tree = GreedyTreeISCA().fit(*screening)
    tree.set_params(bound="partial", criterion="error").fit(*screening)
    assert tree.class_bounds_ is None
    assert tree.certificate_.class_bounds is None
    assert "guessing the majority class" in words(tree.certificate_)


@pytest.mark.usefixtures("one_key")
def test_a_class_that_only_held_out_rows_have_moves_no_score(data):
    X, y = data
    tree = GreedyTreeISCA(bound="holdout").fit(X, y)
    held_out = np.flatnonzero(tree._record().counted_rows(X, y).split.counted)
    other = clone(tree).fit(X, np.where(np.arange(len(y)) == held_out[0], 2, y))
    assert np.array_equal(other.predict_proba(X)[:, :2], tree.predict_proba(X))
    assert other.predict_proba(X)[:, 2].min() > 0
