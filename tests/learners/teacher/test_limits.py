"""A teacher takes odd input, stays within limits, and leaves the process as it was."""

import signal
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier, _multilayer_perceptron

from sklearn_isca import GreedyTreeISCA, HoldoutCertifier
from sklearn_isca._binning import histograms
from sklearn_isca._binning.code_book import build_code_book
from sklearn_isca._input.table import read_table
from sklearn_isca._learners.teacher import ensemble, lesson
from sklearn_isca._learners.teacher.features import Standardizer
from tests.tables import disc


@pytest.fixture(autouse=True)
def _short_lessons(monkeypatch):
    monkeypatch.setattr(lesson, "_MOST_ROWS_MADE", 1000)


class IntegersOnly(LogisticRegression):
    def fit(self, X, y):
        if np.unique(y).tolist() != list(range(len(set(y)))):
            raise ValueError("The classes must be 0, 1, ...")
        return super().fit(X, y)


@pytest.mark.parametrize("teacher", [LogisticRegression(), IntegersOnly()])
@pytest.mark.parametrize("names", [["late", "early"], [7, 3]])
def test_a_teacher_that_needs_numbers_gets_them(teacher, names, monkeypatch):
    days, lessons = pd.date_range("2020-01-01", periods=200), []
    monkeypatch.setattr(lesson, "Lesson", recorded(lesson.Lesson, lessons))
    y = np.where(days > "2020-04-01", *names)
    model = GreedyTreeISCA(teacher=teacher).fit(pd.DataFrame({"day": days}), y)
    is_late = lessons[0].table.columns[0].values > pd.Timestamp("2020-04-01").timestamp()
    taught = model.classes_[lessons[0].proba.argmax(axis=1)]
    assert np.mean(taught == np.where(is_late, *names)) > 0.95


def recorded(function, results):
    return lambda *given: results.append(function(*given)) or results[-1]


@pytest.mark.parametrize(
    "model",
    [
        GreedyTreeISCA(teacher="auto"),
        GreedyTreeISCA(teacher=MLPClassifier()),
        HoldoutCertifier(MLPClassifier()),
    ],
    ids=repr,
)
def test_ctrl_c_inside_a_network_stops_the_fit(model, monkeypatch):
    def press(*_, **__):
        signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(_multilayer_perceptron, "gen_batches", press)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            model.fit(*disc(100))
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, before)
    assert not hasattr(model, "classes_")


def test_fits_in_threads_leave_the_warning_filters_as_they_were():
    def fit(n_rows):
        return GreedyTreeISCA(teacher="auto").fit(*disc(n_rows)).certificate_

    alone, before = fit(15), list(warnings.filters)
    with ThreadPoolExecutor(2) as pool:  # the first to start is the first to end
        assert next(pool.map(fit, [15, 60])) == alone
    assert warnings.filters == before


def test_the_forest_does_not_grow_with_rows_times_classes(monkeypatch):
    monkeypatch.setattr(ensemble, "_MOST_ROWS_TIMES_CLASSES", 2000)
    X, y = disc(400)[0], np.arange(400) % 40
    (forest,) = ensemble._learners(X, 40, seed=0)
    assert max(tree.tree_.value.size for tree in forest.fit(X, y)) <= 2 * 2000


def test_of_many_categories_the_teacher_gets_those_that_matter():
    codes = np.random.default_rng(0).integers(20, size=(600, 60))
    table, y = read_table(np.char.add("c", codes.astype(str))), (codes[:, -1] < 8).astype(int)
    features = Standardizer(build_code_book(table, y).encoder, table, y)(table)
    assert features.shape[1] <= 401
    kept = {column.tobytes() for column in features.T.astype(bool)}
    assert all((codes[:, -1] == code).tobytes() in kept for code in range(8))


@pytest.mark.parametrize("bound", ["auto", "holdout"])
def test_too_many_bins_and_classes_are_refused_before_the_teacher_is_fitted(bound, monkeypatch):
    monkeypatch.setattr(histograms, "MAX_HISTOGRAM_ENTRIES", 10)
    monkeypatch.setattr(ensemble.Ensemble, "fit", lambda *_: pytest.fail("it was fitted"))
    with pytest.raises(ValueError, match="pairs of a bin and a class"):
        GreedyTreeISCA(bound=bound, teacher="auto").fit(*disc(200))


def test_very_many_classes_get_no_lesson(monkeypatch):
    monkeypatch.setattr(lesson, "_MOST_CLASSES", 9)
    X, y = disc(200)[0], np.arange(200) % 10
    taught, plain = (GreedyTreeISCA(teacher=own, penalty=0).fit(X, y) for own in ("auto", None))
    assert taught.certificate_ == plain.certificate_
