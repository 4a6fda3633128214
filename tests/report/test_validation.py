"""What a validator reads in a report: the headline, new rows, and what was checked."""

import datetime as dt
import re
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB

import sklearn_isca as isca
from sklearn_isca import GreedyTreeISCA, audit, bound_metrics
from sklearn_isca.bounds._internal import rounded_down, rounded_up

from ..export.test_sql_outputs import loans

X, Y = loans(1500)
NEW = loans(1000, seed=1)
COSTS = [[0, 5], [1, 0]]


@pytest.fixture(scope="module")
def tree():
    return GreedyTreeISCA(max_leaf_nodes=4, monotonic_cst={"debt": -1, "age": 1}).fit(X, Y)


def headline(page):
    return re.search(r"With [\d.]+% confidence, .*?\d\.(?!\d)", page.opening())[0]


def test_a_model_leads_with_what_it_was_fitted_for(report):
    model = isca.ScorecardISCA(cost_matrix=COSTS).fit(X, Y)
    page = report(model, X, Y)
    assert headline(page).endswith(f"cost is at most {rounded_up(model.certificate_.cost_bound)}.")
    assert "best constant decision" in page.opening()
    model = GreedyTreeISCA(class_weight="balanced", max_leaf_nodes=4).fit(X, Y)
    assert "balanced accuracy is at least" in headline(report(model, X, Y))


def test_new_rows_lead_and_stand_beside_the_training_rows(report, tree):
    rival = GreedyTreeISCA(max_depth=1).fit(X, Y)
    asked = {"metrics": ["auc", "recall"], "by": "job", "pos_label": np.str_("bad")}
    further = {"bands": np.array([0.3, 0.6]), "versus": rival}
    words = {"title": "Loans <b>", "notes": ["First\nnote.\n\nSecond <i>note."]}
    page = report(tree, X, Y, new_rows=NEW, **asked, **further, **words)
    new = audit(tree, *NEW, **asked, **further)
    old = bound_metrics(tree, X, Y, **asked | {"metrics": ["recall"]})
    assert headline(page).endswith(f"AUC is at least {rounded_down(new['auc'])}.")
    auc, recall = (row for row in page.rows[:3] if row)
    assert auc[:3] == ["auc", "", ""]  # the bound of this tree does not cover its scores
    assert recall[2::2] == [f"at least {rounded_down(own['recall'])}" for own in (old, new)]
    for text in (
        "the rival's: the difference is from",
        str(dt.date.today()),
        "First note.\nSecond <i>note.",
    ):
        assert text in page.opening()
    assert page.text.count("Loans <b>") == 3  # in the tab, the heading and the code
    assert "AUC" in page.pictures()[0]
    assert "redicted" in page.pictures()[1]
    assert "As debt rises, the chance that the model gives to class good never rises." in page.text
    page.check(model=tree, X=X, y=Y, X_new=NEW[0], y_new=NEW[1], versus=rival)
    assert Path("again.html").read_bytes() == Path("report.html").read_bytes()


def test_a_bare_log(report):
    rng = np.random.default_rng(0)
    rows = NEW[0].assign(said=np.where(rng.random(1000) < 0.9, NEW[1], "I cannot answer"))
    log, groups = isca.LoggedClassifier("said"), np.arange(1000) // 2
    options = {"prevalence": {"bad": 0.1, "good": 0.9}, "delta": 0.01}
    page = report(log, None, None, new_rows=(rows, NEW[1], groups), **options)
    limit = audit(log, rows, NEW[1], groups=groups, **options)["error"]
    assert headline(page) == f"With 99% confidence, the error rate is at most {rounded_up(limit)}."
    assert "It has no certificate" in page.text
    page.check(model=log, X_new=rows, y_new=NEW[1], groups_new=groups)
    assert Path("again.html").read_bytes() == Path("report.html").read_bytes()


def test_a_refuted_certificate_is_called_so_on_the_first_page(report, tree):
    assert "refute" not in report(tree, X, Y, new_rows=NEW).opening()
    assert "new rows refute" in report(tree, X, Y, new_rows=(NEW[0], NEW[1][::-1])).opening()


def test_what_could_not_be_checked_is_on_the_first_page(report, tree, data):
    assert "training rows were not given" in report(tree, None, None, new_rows=NEW).opening()
    weighted = isca.HoldoutCertifier(GaussianNB()).fit(*data, sample_weight=np.ones(300))
    assert "Not everything could be checked" in report(weighted, *data).opening()


def test_the_report_follows_the_fit_and_not_the_settings(report, tree, data):
    for model, rows, later in [
        (isca.SelectiveClassifier(GaussianNB(), max_error=0.2), data, {"max_error": 0.001}),
        (isca.CertifiedThresholdClassifier(GaussianNB(), target=0.8), data, {"metric": "npv"}),
        (deepcopy(tree), (X, Y), {"monotonic_cst": {"debt": 1}, "delta": 0.001}),
    ]:
        before = report(model.fit(*rows), *rows).text
        assert report(model.set_params(**later), *rows).text == before


def without_complexity(model):
    model.certificate_ = replace(model.certificate_, ledger=()).restate()
    model.generalization_bound_ = model.certificate_.bound
    model.class_bounds_ = np.array(model.certificate_.class_bounds)


def with_other_counts(model):
    model._model_.counts[-1] += 50


def with_a_better_target(model):
    model.metric_bound_ = 0.999


@pytest.mark.parametrize("forge", [without_complexity, with_other_counts, with_a_better_target])
def test_a_forged_model_gets_no_report(report, tree, forge):
    is_threshold = forge is with_a_better_target
    model = isca.CertifiedThresholdClassifier(tree).fit(X, Y) if is_threshold else deepcopy(tree)
    forge(model)
    with pytest.raises(ValueError, match="fails its check"):
        report(model, X, Y)
    assert not Path("report.html").exists()


def test_a_threshold_shows_its_own_rules(report, tree):
    model = isca.CertifiedThresholdClassifier(tree, target=0.9, pos_label="bad").fit(X, Y)
    page = report(model, X, Y)
    assert "recall for 'bad' is at least 0.9" in headline(page)
    answers = {number: answer for number, _, answer, *_ in page.rules()}
    numbers = [re.search(r"rule (\d+)", text)[1] for text in model.explain(X)]
    assert list(map(answers.get, numbers)) == model.predict(X).tolist()


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ((None, None), {}, "or pass new_rows"),
        ((X, None), {"new_rows": NEW}, "both X and y"),
        ((X, Y), {"new_rows": NEW[0]}, "new_rows must be"),
        ((X, Y), {"new_rows": (X, Y)}, "rows that the model was fitted on"),
        ((X, Y), {"prevalence": {"bad": 0.5, "good": 0.5}}, "Pass them as new_rows"),
        ((X, Y), {"metrics": ["auc"]}, 'bound="holdout"'),
        ((X, Y), {"title": 3}, "title must be"),
        ((X, Y), {"notes": [3]}, "notes must be"),
    ],
)
def test_bad_arguments(report, tree, rows, options, message):
    with pytest.raises(ValueError, match=message):
        report(tree, *rows, **options)


def test_new_rows_that_dask_shuffles(report, tree):
    frame = pytest.importorskip("dask.dataframe").from_pandas(NEW[0].assign(y=NEW[1]), 5)
    frame = frame.shuffle("job")
    spread = frame.drop(columns="y"), frame["y"]
    for rows in (X, Y), (None, None):
        with pytest.warns(isca.InputWarning, match="loaded into this process's memory"):
            page = report(tree, *rows, new_rows=spread)
        assert page.opening() == report(tree, *rows, new_rows=NEW).opening()
