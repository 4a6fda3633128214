import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC

from sklearn_isca import GreedyTreeISCA, get_certificate
from sklearn_isca._estimators.base import teaching
from sklearn_isca._estimators.base.split_table import SplitTable
from sklearn_isca._estimators.base.subject import fingerprint_model
from sklearn_isca._learners.teacher import lesson

from .test_monotony import wavy


@pytest.fixture(autouse=True)
def _short_lessons(monkeypatch):
    monkeypatch.setattr(lesson, "_MOST_ROWS_MADE", 3000)


def slanted(seed, n_rows):
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=n_rows)
    return rng.normal(size=(n_rows, 5)) + 1.3 * y[:, None], y


class Spy(GaussianNB):
    """Records what it is handed."""

    fitted, asked = [], []

    def fit(self, X, y):
        Spy.fitted[:], Spy.asked[:] = [X, y], []
        return super().fit(np.arange(len(y))[:, None], y)

    def predict_proba(self, X):
        Spy.asked.append(X)
        return super().predict_proba(np.zeros((X.shape[0], 1)))


@pytest.mark.parametrize("teacher", ["auto", LinearDiscriminantAnalysis()])
def test_a_teacher_lowers_the_error(teacher):
    gains, test = [], slanted(99, 5000)
    for seed in range(2):
        models = (GreedyTreeISCA(bound="holdout", teacher=own) for own in (None, teacher))
        plain, taught = (model.fit(*slanted(seed, 300)).score(*test) for model in models)
        gains.append(taught - plain)
    assert np.mean(gains) > 0.015


def test_the_held_out_rows_overrule_a_poor_teacher():
    poor = FrozenEstimator(GaussianNB().fit(slanted(1, 100)[0], 1 - slanted(1, 100)[1]))
    models = (GreedyTreeISCA(bound="holdout", teacher=own) for own in (None, poor))
    plain, taught = (model.fit(*slanted(0, 400)) for model in models)
    assert taught.score(*slanted(2, 2000)) > plain.score(*slanted(2, 2000)) - 0.03


def listed_models(model, X, y, monkeypatch):
    listed, hold_out = [], GreedyTreeISCA._hold_out

    def spy(self, candidates, training):
        listed.extend([[fingerprint_model(own.model) for own in candidates], training.reference])
        return hold_out(self, candidates, training)

    with monkeypatch.context() as patch:
        patch.setattr(GreedyTreeISCA, "_hold_out", spy)
        model.fit(X, y)
    return listed


def leaks(model, monkeypatch):
    """Whether other counted rows, with new categories and a new class, change a listed model."""
    X, y = wavy(0, 200)
    before, reference = listed_models(model, X, y, monkeypatch)
    other_X, other_y = wavy(1, 200)
    other_X["a"] *= 50
    other_X["kind"] = other_X["kind"].replace("p", "new")
    other_y[::7] = "odd"
    other_X.iloc[reference], other_y[reference] = X.iloc[reference], y[reference]
    after, same_reference = listed_models(model, other_X, other_y, monkeypatch)
    np.testing.assert_array_equal(same_reference, reference)
    return before != after


@pytest.mark.parametrize(
    "settings", [{"teacher": "auto"}, {"teacher": RandomForestClassifier(5), "max_terms": 2}]
)
@pytest.mark.usefixtures("one_key")
def test_the_held_out_rows_change_no_listed_model(settings, monkeypatch):
    assert not leaks(GreedyTreeISCA(bound="holdout", **settings), monkeypatch)


@pytest.mark.usefixtures("one_key")
def test_a_teacher_that_sees_the_held_out_rows_is_caught(monkeypatch):
    everything, alone = [], SplitTable.reference_alone

    def keep(self, training):
        everything.append(training)
        return alone(self, training)

    def leaky(teacher, training, classes):
        taught = lesson.prepare_lesson(teacher, everything[-1], classes)
        return taught._replace(proba=taught.proba[:, :2], labels=taught.labels.clip(max=1))

    monkeypatch.setattr(SplitTable, "reference_alone", keep)
    monkeypatch.setattr(teaching, "prepare_lesson", leaky)
    assert leaks(GreedyTreeISCA(bound="holdout", teacher=GaussianNB()), monkeypatch)


@pytest.mark.parametrize("max_terms", [1, 2])
def test_on_all_rows_the_certificate_owes_nothing_to_the_teacher(max_terms):
    X, y = wavy(0)
    model = GreedyTreeISCA(teacher=LogisticRegression(), max_terms=max_terms).fit(X, y)
    assert model.get_n_leaves() > 2
    certificate = model.certificate_
    repriced = model.set_params(teacher=None)._fit_again(X, y, reprice=True).certificate_
    assert (repriced.ledger, repriced.bound) == (certificate.ledger, certificate.bound)


@pytest.mark.parametrize("bound", ["auto", "holdout"])
@pytest.mark.parametrize("teacher", [None, GaussianNB()])
def test_limits_and_counts_speak_of_real_rows(bound, teacher):
    X, y = wavy(0)
    limits = {"min_samples_leaf": 0.03, "min_samples_split": 0.15, "criterion": "log_loss"}
    model = GreedyTreeISCA(bound=bound, teacher=teacher, penalty=0, holdout_size=200, **limits)
    tree, n_rows = model.fit(X, y)._model_, 400 if bound == "holdout" else 600
    sizes = tree.counts.sum(axis=1)
    assert sizes[0] == n_rows
    assert tree.n_leaves > 3
    assert sizes.min() >= 0.03 * n_rows
    assert sizes[~tree.is_leaf].min() >= 0.15 * n_rows
    if bound == "auto":
        np.testing.assert_array_equal(model.decision_path(X).sum(axis=0).A1, sizes)


@pytest.mark.usefixtures("one_key")
def test_leaves_without_real_rows_can_be_read_and_exported():
    X, y = slanted(0, 100)
    model = GreedyTreeISCA(bound="holdout", teacher=GaussianNB(), penalty=0).fit(X, y)
    assert model._model_.counts.sum(axis=1).min() == 0
    assert sum(rule["rows"] for rule in model.export_rules()) == 50
    assert "nan" not in model.export_text()
    assert model.feature_importances_.sum() == pytest.approx(1)
    np.testing.assert_allclose(model.to_sklearn().predict_proba(X), model.predict_proba(X))


def test_the_teacher_gets_the_users_columns_and_values():
    X, y = wavy(0, 100)
    X["day"] = pd.date_range("2020-01-01", periods=100).where(X.a.notna())
    X["count"] = np.arange(100) * 3
    GreedyTreeISCA(teacher=Spy()).fit(X, y)
    assert Spy.fitted[1].tolist() == y.tolist()
    pd.testing.assert_frame_equal(Spy.fitted[0].astype(X.dtypes), X)
    _, made_up = Spy.asked  # the first call only tries two real rows
    assert made_up.dtypes.equals(Spy.fitted[0].dtypes)
    assert all(made_up[name].dropna().isin(X[name]).all() for name in X)
    assert made_up.isna().any().equals(X.isna().any())
    assert len(made_up.drop_duplicates()) > 10 * len(X)


def test_a_pipeline_may_pick_columns_by_name():
    X, y = wavy(0)
    columns = make_column_transformer((OneHotEncoder(), ["kind"]), ("passthrough", ["a", "b"]))
    teacher = make_pipeline(columns, RandomForestClassifier(10))
    assert GreedyTreeISCA(bound="holdout", teacher=teacher).fit(X, y).score(*wavy(1)) > 0.66
    assert not hasattr(teacher[-1], "classes_")


def test_work_is_capped(monkeypatch):
    monkeypatch.setattr(lesson, "_MOST_ROWS_READ", 200)
    X, y = slanted(0, 2000)
    model = GreedyTreeISCA(teacher=Spy()).fit(sparse.csr_array(X), y)
    assert sparse.issparse(Spy.fitted[0])
    assert Spy.fitted[0].shape == (200, 5)
    assert sum(part.shape[0] for part in Spy.asked[1:]) == 3000
    assert model._model_.counts[0].sum() == 2000


@pytest.mark.filterwarnings("ignore::sklearn_isca.InputWarning")
@pytest.mark.parametrize("bound", ["auto", "holdout"])
@pytest.mark.parametrize(
    ("X", "y"),
    [
        ([[0], [1]], [0, 1]),
        ([[0.0]] * 40, [0, 1] * 20),
        ([[np.inf, None], [-1e308, None], [1e308, None], [np.nan, None]] * 10, [0, 1, 1, 0] * 10),
        ([[f"id{i}"] for i in range(80)], [0, 1] * 40),
        (np.arange(40)[:, None], [0] * 39 + [1]),
        (np.arange(40)[:, None], [0] * 40),
    ],
)
def test_odd_tables(X, y, bound):
    model = GreedyTreeISCA(bound=bound, teacher="auto").fit(X, y)
    assert set(model.predict(X)) <= set(y)
    model._model_.check()


def test_a_frozen_teacher_must_be_vouched_for_in_a_hold_out_alone():
    X, y = slanted(0, 100)
    frozen = FrozenEstimator(GaussianNB().fit(*slanted(1, 100)))
    assert get_certificate(GreedyTreeISCA(teacher=frozen).fit(X, y)).bound < 1
    model = GreedyTreeISCA(bound="holdout", teacher=frozen).fit(X, y)
    assert "frozen in 'teacher' learnt nothing" in " ".join(model.certificate_.assumptions)
    with pytest.raises(ValueError, match=r"is frozen.*independent=\['teacher'\]"):
        get_certificate(model.set_params(teacher=None))
    assert get_certificate(model, independent=["teacher"]).bound == model.generalization_bound_


def test_a_taught_hold_out_does_not_survive_a_scaler():
    model = GreedyTreeISCA(bound="holdout", teacher=GaussianNB())
    with pytest.raises(ValueError, match="scales that 'standardscaler' learnt"):
        get_certificate(make_pipeline(StandardScaler(), model).fit(*slanted(0, 100)))


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"teacher": LinearSVC()}, "classifier with predict_proba"),
        ({"teacher": GaussianNB}, "classifier with predict_proba"),
        ({"teacher": "forest"}, "'auto'"),
        ({"teacher": LogisticRegression(C=-1)}, "'C' parameter"),
        ({"teacher": FrozenEstimator(GaussianNB().fit(np.eye(5), list("ababa")))}, "none of them"),
        ({"teacher": "auto", "bound": "partial", "criterion": "error"}, "a teacher adds"),
    ],
)
def test_bad_teachers_are_named(settings, words):
    with pytest.raises(ValueError, match=words):
        GreedyTreeISCA(**settings).fit(*slanted(0, 50))
