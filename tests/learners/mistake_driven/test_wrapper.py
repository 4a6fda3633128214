import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.utils.estimator_checks import check_estimator

from sklearn_isca import SearchCorrectClassifier

from .problems import noisy, separable


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learns_checks():
    results = check_estimator(SearchCorrectClassifier(SVC(), max_updates=12))
    assert "passed" in {result["status"] for result in results}


@pytest.mark.usefixtures("one_key")
def test_the_model_is_a_fit_on_its_support():
    X, y = noisy(2000, noise=0)
    model = SearchCorrectClassifier(SVC(C=100), reference_size=10).fit(X, y)
    assert len(set(model.support_)) == len(model.support_) == 10 + model.n_updates_
    assert model.certificate_.ledger[0].used == model.n_updates_ > 0
    again = SVC(C=100).fit(X[model.support_], y[model.support_])
    assert np.array_equal(model.decision_function(X), again.decision_function(X))
    assert 1 - model.score(*noisy(5000, noise=0, seed=1)) < model.generalization_bound_ < 0.08


@pytest.mark.parametrize("container", [np.array, pd.DataFrame])
def test_a_step_that_works_in_place_never_reaches_the_table(container, monkeypatch):
    values, y = noisy(400, noise=0)
    values = 100 + 5 * values
    X = container(values.copy())

    def certificate(copy):
        pipeline = make_pipeline(StandardScaler(copy=copy), SVC(C=10))
        return SearchCorrectClassifier(pipeline).fit(X, y).certificate_

    expected = certificate(copy=True)
    assert certificate(copy=False) == expected
    assert np.array_equal(X, values)
    monkeypatch.setattr("sklearn_isca._estimators.base.wrapper._COPIED_ROWS", 150)
    assert certificate(copy=False) == expected


def test_a_text_pipeline():
    rng = np.random.default_rng(0)
    y = rng.choice(["praise", "blame"], 400)
    moods = {"praise": ["good", "fine", "great"], "blame": ["bad", "poor", "awful"]}
    texts = [f"the {rng.choice(moods[label])} film number{rng.integers(50)}" for label in y]
    model = SearchCorrectClassifier(make_pipeline(TfidfVectorizer(), LinearSVC())).fit(texts, y)
    assert model.predict(["a great one", "awful"]).tolist() == ["praise", "blame"]
    assert model.generalization_bound_ < 0.06


def test_an_unseeded_estimator_is_seeded():
    X, y = noisy(300)
    model = SearchCorrectClassifier(ExtraTreesClassifier(3), max_updates=12)
    first, second = (clone(model).fit(X, y).predict_proba(X) for _ in range(2))
    assert np.array_equal(first, second)


@pytest.mark.parametrize("reference_size", [0, 1])
@pytest.mark.parametrize(
    "estimator", [LogisticRegression(C=100), KNeighborsClassifier(9)], ids=repr
)
def test_a_first_sample_of_one_class_or_too_few_rows(estimator, reference_size):
    X, y = separable(600)
    model = SearchCorrectClassifier(estimator, reference_size=reference_size).fit(X, y)
    assert 1 - model.score(*separable(2000, seed=1)) < model.generalization_bound_ < 0.2


def test_an_estimator_that_never_fits_gives_its_own_error():
    with pytest.raises(ValueError, match="n_neighbors"):
        SearchCorrectClassifier(KNeighborsClassifier(500)).fit(*noisy(100))
    with pytest.raises(ValueError, match="'C' parameter"):
        SearchCorrectClassifier(SVC(C=-1)).fit(*noisy(100))
