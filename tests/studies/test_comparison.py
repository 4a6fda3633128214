import sys

import numpy as np
import pytest
from joblib import parallel_config
from scipy import sparse
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline

from sklearn_isca import GreedyTreeISCA, HoldoutCertifier, compare_with_cart, get_certificate
from sklearn_isca._studies import cart
from sklearn_isca._studies.comparison import Comparison, Trial

SPLIT = [(np.arange(200), np.arange(200, 300))]
MODELS = {
    "tree": GreedyTreeISCA(delta=0.5),
    "search": GridSearchCV(GreedyTreeISCA(), {"random_state": [0, 1]}, cv=2),
    "linear": HoldoutCertifier(LogisticRegression()),
    "<b>leaky\n": make_pipeline(PCA(2), GreedyTreeISCA()),
}


@pytest.fixture(autouse=True)
def _short_grid(monkeypatch):
    monkeypatch.setattr(cart, "_LEAF_LIMITS", [2, 16])


@pytest.fixture(scope="module")
def result(data):
    return compare_with_cart(MODELS, *data, cv=SPLIT, delta=0.01)


@pytest.mark.parametrize("name", ["tree", "search"])
def test_the_figures_are_those_of_a_fit_by_hand(name, result, data):
    (X, y), [(train, test)] = data, SPLIT
    assert not hasattr(MODELS[name], "classes_")
    model = clone(MODELS[name]).fit(X[train], y[train])
    (run,) = [run for run in result.runs if run.model == name]
    assert run.test_error == pytest.approx(1 - model.score(X[test], y[test]))
    assert run.bound == get_certificate(model, delta=0.01).bound
    assert run.leaves == getattr(model, "best_estimator_", model).get_n_leaves()
    assert run.fit_seconds > 0


def test_the_frame(result):
    pytest.importorskip("pandas")
    frame = result.to_frame()
    assert frame.index.tolist() == [*MODELS, "tuned CART", "tuned CART, hold-out"]
    assert frame.columns.tolist() == ["test_error", "bound", "leaves", "fit_seconds"]
    assert frame["bound"].isna().tolist() == [False, False, False, True, True, False]
    assert frame["leaves"].isna().tolist() == [False, False, True, False, False, False]
    assert frame.loc["tuned CART", "test_error"] < 0.25
    assert result.to_frame(by_split=True).droplevel("split").equals(frame)


def test_the_table_says_why_a_bound_is_missing_and_keeps_names_as_text(result):
    lines = str(result).splitlines()
    assert lines[0].split() == ["model", "test", "error", "bound", "leaves", "fit", "seconds"]
    assert len(set(map(len, lines[:7]))) == 1
    assert lines[8] == "One split; bounds at delta=0.01."
    assert "'pca' (PCA) may learn from the rows" in lines[9]
    assert len(result.notes) == 1
    assert "<b>" not in result._repr_html_()
    assert "&lt;b&gt;leaky" in result._repr_html_()


def test_scores_are_those_of_a_fit_by_hand_and_cart_is_tuned_for_the_first(data):
    (X, y), [(train, test)] = data, SPLIT
    models = {"tree": GreedyTreeISCA(), "ridge": RidgeClassifier()}
    scored = compare_with_cart(models, X, y, scoring=["neg_log_loss", "roc_auc"], cv=SPLIT)
    proba = GreedyTreeISCA().fit(X[train], y[train]).predict_proba(X[test])
    tree, ridge, tuned, _ = scored.scores["neg_log_loss"]
    assert tree == pytest.approx(-log_loss(y[test], proba))
    assert np.isnan(ridge)
    assert "ridge has no neg_log_loss" in repr(scored)
    assert repr(scored).splitlines()[0].endswith("neg_log_loss  roc_auc")
    assert scored.to_frame().loc["ridge", "roc_auc"] == scored.scores["roc_auc"][1] > 0.5
    for_error = compare_with_cart([], X, y, scoring=["accuracy", "neg_log_loss"], cv=SPLIT)
    assert tuned > for_error.scores["neg_log_loss"][0]


def test_only_the_frame_needs_pandas(result, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    assert "tuned CART" in repr(result)
    with pytest.raises(ImportError, match="needs pandas"):
        result.to_frame()


def test_all_models_meet_the_same_splits_and_progress_is_shown(data, capsys):
    twins = compare_with_cart([GreedyTreeISCA()] * 2, *data, random_state=None, verbose=1)
    first, second = (
        [run[1:5] for run in twins.runs if run.model == name]
        for name in ("GreedyTreeISCA()", "GreedyTreeISCA() #2")
    )
    assert first == second
    assert len({run[1:] for run in first}) == 5
    assert capsys.readouterr().out.splitlines()[-1].startswith("[compare_with_cart, 20 of 20]")


def test_threads_change_nothing(data, capsys):
    alone = compare_with_cart(GreedyTreeISCA(), *data, cv=2)
    with parallel_config(backend="threading"):
        shared = compare_with_cart(GreedyTreeISCA(), *data, cv=2, n_jobs=2)
    np.testing.assert_equal([run[:5] for run in shared.runs], [run[:5] for run in alone.runs])
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("kind", ["pandas", "polars", "list", "sparse", "sparse with gaps"])
def test_cart_reads_what_the_trees_read(kind):
    y = np.arange(120) % 3 == 0
    columns = {"word": ["a" if yes else None for yes in y], "odd": [np.inf, np.nan, -1e308, 0] * 30}
    if kind == "list":
        X = [list(row) for row in zip(*columns.values(), strict=True)]
    elif kind.startswith("sparse"):
        X = sparse.coo_array(np.column_stack([y, columns["odd"] if "gaps" in kind else y * 0.0]))
    else:
        X = pytest.importorskip(kind).DataFrame(columns)
    runs = compare_with_cart(GreedyTreeISCA(), X, np.where(y, "yes", "no").tolist(), cv=2).runs
    assert [run.test_error for run in runs] == [0] * 6


def test_a_first_fit_that_compiles_does_not_set_the_time():
    runs = [
        Trial("a", 0, 0.1, 0.5, 2, 15.0),
        Trial("a", 1, 0.1, 0.5, 2, 0.2),
        Trial("a", 2, 0.4, 0.5, 5, 0.1),
    ]
    line = repr(Comparison(tuple(runs), 0.05, ())).splitlines()[1]
    assert line.split() == ["a", "0.2000", "0.5", "3.0", "0.200"]


def test_stratified_splits_are_pointed_out(data):
    assert "Stratified splits" in repr(compare_with_cart([], *data, cv=StratifiedKFold(2)))


def test_a_tiny_table():
    runs = compare_with_cart([], [[0], [1], [2], [3]], [0, 0, 1, 1], cv=2).runs
    assert all(run.bound > 0.9 for run in runs if run.model == "tuned CART, hold-out")
    assert len(runs) == 4


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"estimators": [GreedyTreeISCA]}, "estimators must be a classifier"),
        ({"estimators": PCA()}, "estimators must be a classifier"),
        ({"delta": 1}, "'delta'"),
        ({"n_jobs": 0}, "'n_jobs'"),
        ({"scoring": "luck"}, "not a valid scoring"),
        ({"scoring": [3]}, "scoring must hold"),
        ({"scoring": [len, len]}, "two scores of one name"),
        ({"scoring": {"bound": "f1"}}, "another column"),
        ({"cv": []}, "no splits"),
        ({"y": [0, 1]}, "inconsistent numbers"),
        ({"y": np.linspace(0, 1, 300)}, "continuous"),
    ],
)
def test_bad_arguments_are_named(arguments, words, data):
    with pytest.raises(ValueError, match=words):
        compare_with_cart(**{"estimators": [], "X": data[0], "y": data[1], **arguments})
