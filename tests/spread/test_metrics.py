"""``audit`` and ``bound_metrics`` count a collection where it is."""

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_isca import (
    ErrorMonitor,
    GreedyTreeISCA,
    HoldoutCertifier,
    InputWarning,
    LoggedClassifier,
    audit,
    bound_metrics,
    check_certificate,
    write_report,
)
from sklearn_isca._audit import counting, labelled_tally
from sklearn_isca._sampling.fingerprints import digest_rows

from .test_one_fit import cut, numbers

ASKED = {"metrics": ["error", "recall", "precision"], "pos_label": "yes"}


def test_on_a_cluster(client, messy):
    X, y = messy
    tree = GreedyTreeISCA(reference_size=12).fit(X[:2990], y[:2990])
    for count, rows in (bound_metrics, slice(2990)), (audit, slice(2000, None)):
        spread = cut(X[rows], 0, 2, 700)
        found = count(tree, spread, cut(y[rows], 500), by=["code", spread["b"] > 0], **ASKED)
        expected = count(tree, X[rows], y[rows], by=["code", X["b"][rows] > 0], **ASKED)
        assert found.to_dict() == expected.to_dict()


@pytest.mark.usefixtures("one_thread")
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "model",
    [make_pipeline(StandardScaler(), GreedyTreeISCA()), HoldoutCertifier(GaussianNB())],
)
def test_pipelines_and_wrappers_know_their_training_rows(model):
    (X, y), new = numbers(900), numbers(900, seed=1)
    spread, spread_new = (da.from_array(rows, chunks=(400, 2)) for rows in (X, new[0]))
    model.fit(X, y)
    by = [np.nan if value < 0 else "high" for value in X[:, 0]]
    found, expected = (bound_metrics(model, rows, y, "recall", by=by) for rows in (spread, X))
    assert found.to_dict() == expected.to_dict()
    assert audit(model, spread_new, new[1]).to_dict() == audit(model, *new).to_dict()
    with pytest.raises(ValueError, match="no fair test"):
        audit(model, spread, da.from_array(y))
    with pytest.raises(ValueError, match="not the rows that the model was fitted on"):
        bound_metrics(model, spread_new, y)


def test_a_warning_about_the_columns_reaches_the_client(client, messy):
    X, y = messy
    with pytest.warns(InputWarning, match="Column 'town'"):
        audit(GreedyTreeISCA().fit(X, y), cut(X.assign(town=" " + X["town"]), 1500), y)


@pytest.mark.usefixtures("one_thread")
def test_groups_are_counted_in_memory():
    (X, y), groups = numbers(300), np.arange(300) // 3
    model = GaussianNB().fit(*numbers(300, seed=1))
    with pytest.warns(InputWarning, match="groups cannot be spread"):
        found = audit(model, da.from_array(X), da.from_array(y), groups=da.from_array(groups))
    assert found.to_dict() == audit(model, X, y, groups=groups).to_dict()


@pytest.mark.usefixtures("one_thread")
def test_a_spread_fit_is_checked_and_reported_in_memory(messy, tmp_path):
    X, y = cut(messy[0], 1000), cut(messy[1], 2000)
    tree = GreedyTreeISCA(max_leaf_nodes=4).fit(X, y)
    with pytest.warns(InputWarning, match="check_certificate cannot be spread"):
        assert check_certificate(tree, X, y)
    with pytest.warns(InputWarning, match="write_report cannot be spread"):
        write_report(tree, X, y, tmp_path / "report.html", by=X["code"])
    assert digest_rows(*messy) in (tmp_path / "report.html").read_text()


def test_a_monitor_loads_a_collection_and_says_so():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 2)), columns=["a", "b"])
    y = X["a"] > 0
    model = GreedyTreeISCA().fit(X[:200], y[:200])
    with pytest.warns(InputWarning, match="batches in memory"):
        monitor = ErrorMonitor(model).update(dd.from_pandas(X[200:], 2), dd.from_pandas(y[200:], 2))
    assert monitor.bound_ == ErrorMonitor(model).update(X[200:], y[200:]).bound_


@pytest.mark.usefixtures("one_thread")
def test_scores_and_a_rival_give_the_same_on_a_collection(messy):
    X, y = messy
    tree = GreedyTreeISCA(bound="holdout").fit(X[["a", "b"]][:2000], y[:2000])
    asked = {"by": "code", "two_sided": True, "bands": True, "metrics": ["auc", "brier", "error"]}
    asked["versus"] = LoggedClassifier("said", "risk")
    X = X.assign(said=np.where(X["b"] > 0, "yes", "pass"), risk=(X["b"] > 0) / 2)
    for count, rows in (bound_metrics, slice(2000)), (audit, slice(2000, 2980)):
        found, expected = (
            count(tree, own, y[rows], **asked) for own in (cut(X[rows], 2, 700), X[rows])
        )
        assert str(found) == str(expected)


@pytest.mark.usefixtures("one_thread")
def test_too_many_scores_are_rounded_and_the_limits_allow_for_it(monkeypatch):
    (X, y), edges = numbers(3000), [0.3, 0.35]
    model, asked = GaussianNB().fit(*numbers(300, seed=1)), ["auc", "brier"]
    exact = audit(model, X, y, asked, bands=edges, two_sided=True)
    monkeypatch.setattr(labelled_tally, "_MOST_UNROUNDED", 1000)
    monkeypatch.setattr(labelled_tally, "_SCORE_BITS", 5)
    found = [
        audit(model, da.from_array(X, (size, -1)), y, asked, bands=edges, two_sided=True)
        for size in (700, 3000)
    ]
    assert str(found[0]) == str(found[1])
    for name, (low, high) in found[0].intervals.items():
        assert low < exact.intervals[name][0] < exact.intervals[name][1] < high < low + 0.15
    assert [band["high"] for band in found[0].bands] == [band["high"] for band in exact.bands]
    monkeypatch.setattr(counting, "MOST_ENTRIES", 2000)
    with pytest.raises(ValueError, match="versus is to compare scores"):
        audit(model, da.from_array(X), y, "auc", versus=model)
