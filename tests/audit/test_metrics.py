"""``bound_metrics``, ``audit`` and what they return."""

import datetime as dt
import json
import pickle
from functools import partial
from math import log

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.figure import Figure
from sklearn import metrics as scores
from sklearn.decomposition import PCA
from sklearn.dummy import DummyClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

import sklearn_isca as isca
from sklearn_isca import GreedyTreeISCA, InputWarning, audit, bound_metrics
from sklearn_isca._audit.counting import Answers
from sklearn_isca._audit.request import Request
from sklearn_isca._audit.stating import bounds_from_new_rows
from sklearn_isca._audit.subgroups import read_subgroups
from sklearn_isca.bounds import lower_limit, upper_limit

from ..bounds.test_certificate_display import Page

ALL = ["error", "cost", "recall", "specificity", "precision", "npv", "balanced_accuracy"]
COSTS = [[0, 1], [5, 0]]


def patients(n_rows, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, 2)), columns=["a", "b"])
    y = np.where(X["a"] + 0.5 * rng.normal(size=n_rows) > 0.5, "ill", "fit")
    return X, y, rng.choice(["f", "m"], n_rows)


X, Y, SEX = patients(2000, 0)
NEW_X, NEW_Y, NEW_SEX = patients(1000, 1)


@pytest.fixture(scope="module")
def tree():
    return GreedyTreeISCA().fit(X, Y)


def test_an_audit_estimates_what_scikit_learn_does_and_limits_it_exactly():
    model = GaussianNB().fit(X, Y)
    bounds = audit(model, NEW_X, NEW_Y, ALL, cost_matrix=COSTS, by=NEW_SEX, delta=0.1)
    for key, rows, share in [((), slice(None), 1 / 14), (("m",), NEW_SEX == "m", 1 / 28)]:
        true, predicted = NEW_Y[rows], model.predict(NEW_X[rows])
        (tn, fp), (fn, tp) = scores.confusion_matrix(true, predicted)
        expected = {
            "error": 1 - scores.accuracy_score(true, predicted),
            "cost": (fp + 5 * fn) / len(true),
            "recall": scores.recall_score(true, predicted, pos_label="ill"),
            "specificity": scores.recall_score(true, predicted, pos_label="fit"),
            "precision": scores.precision_score(true, predicted, pos_label="ill"),
            "npv": scores.precision_score(true, predicted, pos_label="fit"),
            "balanced_accuracy": scores.balanced_accuracy_score(true, predicted),
        }
        keys = {name: (name, *key) if key else name for name in ALL}
        assert {name: bounds.estimates[keys[name]] for name in ALL} == pytest.approx(expected)
        level = log(0.1 * share)
        assert bounds[keys["error"]] == pytest.approx(upper_limit(fp + fn, len(true), level))
        assert bounds[keys["precision"]] == pytest.approx(lower_limit(tp, tp + fp, level))
        assert bounds[keys["specificity"]] == pytest.approx(lower_limit(tn, tn + fp, level))
        assert expected["cost"] < bounds[keys["cost"]] < expected["cost"] + 0.3
    assert bounds.refuted is None
    assert bounds.baseline == {"prediction": "ill", "cost": np.mean(NEW_Y == "fit")}


@pytest.mark.parametrize(
    "model",
    [
        GreedyTreeISCA(),
        GreedyTreeISCA(reference_size=0),  # it names rows
        isca.ProjectionHistogramISCA(),
        isca.BoundedPerceptron(bound="holdout"),
        isca.HoldoutCertifier(GaussianNB()),
        GridSearchCV(
            make_pipeline(StandardScaler(), GreedyTreeISCA()),
            {"greedytreeisca__random_state": [0, 1]},
            cv=2,
        ),
    ],
    ids=lambda model: repr(model)[:40],
)
def test_the_training_rows_pay_the_certificates_complexity(model):
    certificate = isca.get_certificate(model.fit(X, Y))
    assert bound_metrics(model, X, Y)["error"] == certificate.bound
    bounds = bound_metrics(model, X, Y, ["specificity", "recall"])
    assert [1 - limit for limit in bounds.values()] == pytest.approx(certificate.class_bounds)
    assert bound_metrics(model, X, Y, "recall", delta=0.001)["recall"] < bounds["recall"]
    with pytest.raises(ValueError, match="not the rows that the model was fitted on"):
        bound_metrics(model, NEW_X, NEW_Y)
    with pytest.raises(ValueError, match="use bound_metrics"):
        audit(model, X, Y)
    assert audit(model, NEW_X, NEW_Y).refuted is False
    assert bounds.n_samples == sum(tally.rows for tally in certificate.class_tallies)


def test_a_theorem_without_a_weight_gives_the_error_alone_and_names_a_mode():
    model = isca.DyadicDecisionTreeClassifier(bound="adaptive").fit(X, Y)
    assert bound_metrics(model, X, Y)["error"] == model.generalization_bound_
    for options in {"metrics": ["recall"]}, {"by": SEX}:
        with pytest.raises(ValueError, match='bound="full" or bound="holdout"'):
            bound_metrics(model, X, Y, **options)


def test_a_pipeline_without_a_certificate_can_be_audited_on_other_rows_than_its_own():
    model = FrozenEstimator(make_pipeline(PCA(), "passthrough", GreedyTreeISCA()).fit(X, Y))
    assert audit(model, NEW_X, NEW_Y).refuted is None
    with pytest.raises(ValueError, match="use bound_metrics"):
        audit(model, X, Y)
    with pytest.raises(ValueError, match="PCA"):
        bound_metrics(model, X, Y)


class Subclassed(Pipeline):
    pass


@pytest.mark.parametrize("kind", [Pipeline, Subclassed])
def test_a_step_that_overwrites_its_input_neither_hides_the_training_rows_nor_changes_them(kind):
    rows, new_rows = 5 * X.to_numpy(), 5 * NEW_X.to_numpy()
    model = kind([("scale", StandardScaler(copy=False)), ("tree", GreedyTreeISCA())])
    model.fit(rows.copy(), Y)
    for count in partial(audit, model), isca.ErrorMonitor(model).update:
        with pytest.raises(ValueError, match="use bound_metrics"):
            count(rows, Y)
        count(new_rows, NEW_Y)
    assert (rows == 5 * X.to_numpy()).all()
    assert (new_rows == 5 * NEW_X.to_numpy()).all()


@pytest.mark.parametrize(
    "model",
    [
        GreedyTreeISCA(),
        isca.BoundedPerceptron(bound="holdout"),
        isca.BoundedNearestNeighbor(bound="holdout"),
        isca.HoldoutCertifier(DummyClassifier()),
    ],
    ids=lambda model: type(model).__name__,
)
@pytest.mark.filterwarnings("ignore::sklearn_isca.InputWarning")
def test_a_constant_model_cannot_miss_its_class(model):
    blank, y = np.zeros((300, 1)), np.arange(300) != 299
    assert model.fit(blank, y).class_bounds_.tolist() == [1, 0]
    assert bound_metrics(model, blank, y, ["recall"])["recall"] == 1


def test_a_drifted_population_refutes_the_certificate(tree):
    bounds = audit(tree, NEW_X + 1, NEW_Y)
    assert bounds.refuted is True
    assert "REFUTED" in str(bounds)


def test_one_class_of_many_is_set_against_the_rest():
    y, new_y = (np.digitize(table["a"], [-0.5, 0.5]) for table in (X, NEW_X))
    model = GreedyTreeISCA().fit(X, y)
    options = {"pos_label": 2, "cost_matrix": np.arange(9).reshape(3, 3) * (1 - np.eye(3))}
    for bounds in (
        bound_metrics(model, X, y, ALL, **options),
        audit(model, NEW_X, new_y, ALL, **options),
    ):
        assert max(bounds["error"], bounds["cost"] / 7) < 0.05
        assert min(bounds[name] for name in ALL[2:]) > 0.9
    every = bound_metrics(model, X, y, ["recall"])
    assert list(every) == [("recall", 0), ("recall", 1), ("recall", 2)]
    assert [1 - limit for limit in every.values()] == pytest.approx(model.class_bounds_)


def test_groups_count_once():
    groups = np.arange(2000) // 5
    model = GreedyTreeISCA().fit(X, Y, groups=groups)
    bounds = bound_metrics(model, X, Y, ["error", "recall"], by=SEX, groups=groups)
    assert bounds.n_samples == model.certificate_.n_samples < 400
    assert "new group" in str(bounds)
    rows = np.repeat(np.arange(1000), 3)
    copied = audit(model, NEW_X.iloc[rows], NEW_Y[rows], ALL[2:], groups=rows)
    with pytest.warns(InputWarning, match="Pass groups"):
        assert copied == audit(model, NEW_X, NEW_Y, ALL[2:])


def test_every_form_of_by_gives_the_same_subgroups(tree):
    is_old = NEW_X["b"].to_numpy() > 0
    frame = pd.DataFrame({"sex": NEW_SEX, "old": is_old})
    expected = audit(tree, NEW_X, NEW_Y, by=frame)
    assert list(expected)[:3] == ["error", ("error", "f", False), ("error", "f", True)]
    assert expected["error", ("m", True)] == expected["error", "m", True]
    forms = [
        [NEW_SEX, is_old],
        [frame["sex"].astype("category"), pl.Series(is_old)],
        pl.DataFrame({"sex": NEW_SEX, "old": is_old}),
        list(zip(NEW_SEX, is_old, strict=True)),
    ]
    for by in forms:
        assert str(audit(tree, NEW_X, NEW_Y, by=by)) == str(expected)

    class Reader:  # no estimator, and no classes_
        def predict(self, table):
            return list(tree.predict(table[["a", "b"]]))

    assert audit(Reader(), NEW_X.join(frame), NEW_Y, by=["sex", "old"]) == expected


def test_missing_values_form_a_subgroup_and_a_tiny_one_says_so(tree):
    day = dt.datetime(2024, 5, 1)
    by = pd.Series([day] * 1999 + [None], dtype="datetime64[s]")
    bounds = bound_metrics(tree, X, Y, ALL, cost_matrix=COSTS, by=by)
    assert [bounds[name, None] for name in ALL] == [1, 5, 0, 0, 0, 0, 0]
    assert bounds["error", np.nan] == 1 > bounds["error", day]
    assert str(bounds).count("too few rows") == 7
    data = json.loads(json.dumps(bounds.to_dict(), allow_nan=False))
    assert data["limits"][1]["subgroup"] == [str(day)]
    assert sum(entry["rows"] for entry in data["counts"]) == data["n_samples"]
    assert bounds.to_frame()["limit"].tolist() == list(bounds.values())
    assert str(pickle.loads(pickle.dumps(bounds))) == str(bounds)
    assert b"sklearn_isca._" not in pickle.dumps(bounds)


def test_a_subgroup_is_found_by_the_value_that_pandas_shows(tree):
    days = pd.Series(pd.date_range("2024-01-01", periods=2, tz="CET")).repeat(500)
    by = pd.DataFrame(
        {"day": days.array, "month": pd.Period("2024-01"), "age": pd.cut(NEW_X["a"], 2)}
    )
    bounds = audit(tree, NEW_X, NEW_Y, by=by)
    assert {("error", *key) for key in by.groupby(list(by), observed=True).groups} < set(bounds)


def test_users_text_stays_text_and_the_picture_shows_every_limit(tree):
    text = "<b>$x^$</b>"
    by = np.where(SEX == "f", text, "m")
    bounds = bound_metrics(tree, X, Y, ["cost", "npv"], cost_matrix=COSTS, by=by)
    page = Page(bounds._repr_html_())
    assert "b" not in page.tags
    assert page.text.count(text) == 2
    ax = bounds.plot(Figure().subplots())
    ax.figure.draw_without_rendering()
    assert ax.get_yticklabels()[1].get_text() == f"cost: {text}"
    assert list(ax.lines[1].get_xdata()) == list(bounds.values())
    dear = bound_metrics(tree, X, Y, ["cost", "npv"], cost_matrix=100 * np.array(COSTS))
    ax = dear.plot(Figure().subplots())
    assert list(ax.lines[1].get_xdata()) == [dear["cost"] / 100, dear["npv"]]
    assert ax.get_xlabel().endswith("units of 100")


def test_a_cost_matrix_with_labels_is_read_by_them(tree):
    labelled = pd.DataFrame([[0, 5], [1, 0]], ["ill", "fit"], ["ill", "fit"])
    assert bound_metrics(tree, X, Y, "cost", cost_matrix=labelled).cost_matrix == COSTS


def test_an_unknown_label_is_an_error_of_the_model_and_is_reported(tree):
    y = np.where(np.arange(1000) < 300, "Ill", NEW_Y)
    with pytest.warns(InputWarning, match="'Ill'"):
        assert audit(tree, NEW_X, y).estimates["error"] == np.mean(tree.predict(NEW_X) != y)
    with pytest.raises(ValueError, match="no cost for it"):
        audit(tree, NEW_X, y, ["cost"], cost_matrix=COSTS)
    with pytest.raises(ValueError, match="Encode y as it was"):
        audit(tree, NEW_X, NEW_Y == "ill")


def test_the_counts_of_partitions_add_up_whatever_each_lacks(tree):
    order = np.lexsort([NEW_SEX, NEW_Y])[::-1]
    parts = [
        Answers.of(tree, NEW_X.iloc[rows], NEW_Y[rows]).tally(
            *read_subgroups([NEW_SEX[rows]], None, len(rows))
        )
        for rows in np.array_split(order, 9)
    ]
    summed = bounds_from_new_rows(
        sum(parts[1:], parts[0]), Request.read(tree, ALL, None, COSTS), tree, None, 0.05
    )
    whole = audit(tree, NEW_X, NEW_Y, ALL, cost_matrix=COSTS, by=NEW_SEX)
    assert (summed, summed.counts) == (whole, whole.counts)


BAD = {
    "Unknown metric 'f1'": {"metrics": ["f1"]},
    "metrics is empty": {"metrics": []},
    "needs a cost_matrix": {"metrics": ["cost"]},
    r"cost_matrix has the shape \(3, 3\)": {"metrics": ["cost"], "cost_matrix": np.ones((3, 3))},
    "cost_matrix has a negative": {"metrics": ["cost"], "cost_matrix": [[0, -1], [1, 0]]},
    "cost_matrix has an entry that is missing": {"cost_matrix": [[0, None], [1, 0]]},
    "cost_matrix must be a square": {"cost_matrix": [[0, 1], [1]]},
    "pos_label=1 is not": {"metrics": ["recall"], "pos_label": 1},
    "pos_label=<NA> is not": {"metrics": ["recall"], "pos_label": pd.NA},
    "7 values in by": {"by": ["f"] * 7},
    "no such column": {"by": "sex"},
    "3 values in by": {"by": [["f"] * 3, SEX]},
    "the column 'c'": {"by": ["c", "d"]},
    "by must have a value for each row": {"by": 3},
    "'delta' parameter": {"delta": 5},
}


@pytest.mark.parametrize("cause", BAD)
def test_bad_input_is_named(tree, cause):
    for function, rows in (bound_metrics, (X, Y)), (audit, (NEW_X, NEW_Y)):
        with pytest.raises(ValueError, match=cause):
            function(tree, *rows, **BAD[cause])


def test_bad_groups_and_too_many_subgroups_are_named(tree):
    gaps = [None, *range(999)]
    for groups, cause in ([1, 2], "2 values in groups"), (gaps, "missing"), ([1] * 1000, "one gr"):
        with pytest.raises(ValueError, match=cause):
            audit(tree, NEW_X, NEW_Y, groups=groups)
    with pytest.raises(ValueError, match="fitted without groups"):
        bound_metrics(tree, X, Y, groups=np.arange(2000))
    many, y, _ = patients(10_001, 2)
    with pytest.raises(ValueError, match="10,001 subgroups in by"):
        audit(tree, many, y, by="a")
