"""``write_report``: what the file says, and that its own lines of Python check it."""

import json
import re
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sklearn_isca as isca
from sklearn_isca import Certificate, GreedyTreeISCA, bound_metrics, get_certificate
from sklearn_isca._description.describing import list_rules

from ..compose.steps import Doubler, behind
from .pages import assert_rounded_up, fraction


@pytest.fixture(scope="module")
def tree(frame):
    return GreedyTreeISCA().fit(*frame)


def search(*steps):
    grid = {"greedytreeisca__random_state": [0, 1, 2]}
    return GridSearchCV(make_pipeline(*steps, GreedyTreeISCA()), grid, cv=2)


MODELS = [
    GreedyTreeISCA(max_terms=2, random_state=None),
    GreedyTreeISCA(bound="holdout", class_weight={0: 1, 1: 3}),
    isca.DyadicDecisionTreeClassifier(leaf_degree=1),
    isca.ProjectionHistogramISCA(bound="partial", criterion="error"),
    isca.BoundedPerceptron(),
    isca.BoundedNearestNeighbor(),
    isca.HoldoutCertifier(GaussianNB()),
    isca.SearchCorrectClassifier(LogisticRegression()),
    isca.CertifiedThresholdClassifier(GaussianNB(), target=0.8),
    isca.SelectiveClassifier(GaussianNB(), max_error=0.2),
    search(StandardScaler()),
]


@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
def test_every_estimator_gets_a_report_that_checks_itself(report, data, model):
    X, y = data
    page, certificate = report(model.fit(X, y), X, y), get_certificate(model)
    assert "Not everything could be checked" not in page.text
    claim = re.search(r"at least 95%, the true error rate is at most \S+", page.text)
    assert_rounded_up(claim[0].split()[-1], certificate.bound)
    assert all(page.text.count(sentence) == 2 for sentence in certificate.assumptions)  # and JSON
    assert Certificate.from_dict(json.loads(page.by_id["certificate"])) == certificate
    page.check(model=model, X=X, y=y)
    assert Path("again.html").read_bytes() == Path("report.html").read_bytes()
    assert not plt.get_fignums()


def test_the_check_fails_for_another_model_or_other_rows(report, data):
    X, y = data
    X = X.copy()
    model = GreedyTreeISCA().fit(X, y)
    page = report(model, X, y)
    with pytest.raises(AssertionError):
        page.check(model=GreedyTreeISCA(max_depth=1, delta=0.5).fit(X, y), X=X, y=y)
    X[7, 0] = np.nextafter(X[7, 0], 0)
    with pytest.raises(ValueError, match="not the rows"):
        page.check(model=model, X=X, y=y)


def test_the_arithmetic_check_needs_only_the_page(report, frame, tree, capsys):
    page = report(tree, *frame)
    Path("certificate.json").write_text(page.by_id["certificate"])
    exec(page.by_id["check-arithmetic"], {})
    assert capsys.readouterr().out == f"{tree.certificate_}\n"


def test_rules_and_classes_have_the_figures_of_the_model(report, frame, tree):
    page, rules = report(tree, *frame), tree.export_rules()
    assert len(rules) > 2
    for (number, conditions, answer, right, limit), rule in zip(page.rules(), rules, strict=True):
        assert (int(number), int(answer)) == (rule["rule"], rule["prediction"])
        assert conditions.splitlines() == rule["conditions"]
        assert right == f"{rule['rows'] - rule['errors']} of {rule['rows']} rows"
        assert_rounded_up(limit, rule["error_bound"])
        assert f"rule {number}:" in page.pictures()[-1]
    by_class = [row[1] for row in page.rows if row and "missed of" in row[-1]]
    for printed, limit in zip(by_class, tree.class_bounds_, strict=True):
        assert_rounded_up(printed, limit)


def test_the_limits_of_rules_pay_for_a_search_and_follow_delta(report, frame):
    found = search().fit(*frame)
    winner = found.best_estimator_[-1]
    expected = list_rules(winner._record(), winner.certificate_.restate(delta=0.05 / 3)).records()
    assert expected[0]["error_bound"] > 1.01 * winner.export_rules()[0]["error_bound"]
    for page in report(found, *frame), report(winner, *frame, delta=0.05 / 3):
        for row, rule in zip(page.rules(), expected, strict=True):
            assert_rounded_up(row[-1], rule["error_bound"])
        assert f"rule 1: error at most {fraction(page.rules()[0][-1]):.4g}" in page.pictures()[0]


def test_rules_behind_a_scaler_say_so_and_name_their_columns(report, frame):
    X, y = frame[0][["b", "a"]], frame[1]
    page = report(make_pipeline(StandardScaler(), GreedyTreeISCA()).fit(X, y), X, y)
    assert "first pass through StandardScaler" in page.text
    assert "x[1] is a" in page.text


def test_a_step_that_is_vouched_for(report, data):
    X, y = data
    model = behind(Doubler()).fit(X, y)
    page = report(model, X, y, independent="front")
    assert "The step 'front' works row by row" in page.text
    page.check(model=model, X=X, y=y)


@pytest.mark.parametrize("by_name", [True, False])
def test_metrics_by_subgroup_with_groups(report, frame, by_name):
    (X, y), groups = frame, np.arange(300) // 2
    model = GreedyTreeISCA().fit(X, y, groups=groups)
    by = "colour" if by_name else X["colour"]
    options = {"pos_label": 0, "cost_matrix": np.array([[0, 1], [5, 0]]), "delta": 0.1}
    options |= {"by": by, "groups": groups}
    page = report(model, X, y, metrics=iter(["recall", "cost"]), **options)
    bounds = bound_metrics(model, X, y, ["recall", "cost"], **options)
    recall, cost = (row[3] for row in page.rows if row[1:2] == ["red"])
    assert 0 <= bounds["recall", "red"] - fraction(recall) < 1e-4
    assert 1 <= float(cost.removeprefix("at most ")) / bounds["cost", "red"] < 1.001
    assert "at least 90%, the true error rate" in page.text
    assert "of a new group" in page.text
    page.check(model=model, X=X, y=y, groups=groups, **({} if by_name else {"by": by}))
    assert Path("again.html").read_bytes() == Path("report.html").read_bytes()


def test_a_target_is_stated_only_where_it_holds(report, data):
    model = isca.CertifiedThresholdClassifier(GaussianNB(), target=0.8).fit(*data)
    stated = re.search(r"recall for 1 is at least (\S+)\.", report(model, *data).text)
    assert 0 <= model.metric_bound_ - float(stated[1]) < 1e-4
    found = GridSearchCV(model, {"random_state": [0, 1]}, cv=2).fit(*data)
    assert "recall for 1 is at least" not in report(found, *data).text
    with pytest.warns(UserWarning, match="no row is accepted"):
        model = isca.SelectiveClassifier(GaussianNB(), max_error=0.001).fit(*data)
    assert "no row is accepted" in report(model, *data).text


def test_a_useless_bound_is_called_so(report, data):
    X, y = data[0], np.random.default_rng(0).integers(2, size=300)
    assert "no better than always guessing" in report(GreedyTreeISCA().fit(X, y), X, y).text
    page = report(GreedyTreeISCA(reference_size=1).fit(X[:2], [0, 1]), X[:2], [0, 1])
    assert "true error rate is at most 1" in page.text


def test_a_large_tree_has_every_rule_and_two_pictures(report):
    X = np.random.default_rng(0).uniform(size=(2000, 1))
    y = (X[:, 0] * 24).astype(int) % 2
    model = GreedyTreeISCA(penalty=0).fit(X, y)
    page = report(model, X, y)
    assert len(page.rules()) == len(model.export_rules()) > 20
    assert ["more leaves" in words for words in page.pictures()] == [True, False]


def test_sparse_rows_and_documents(report, data):
    X, y = data
    texts = [f"{'good' if label else 'bad'} number{row}" for row, label in enumerate(y)]
    wrapper = isca.HoldoutCertifier(make_pipeline(CountVectorizer(), MultinomialNB()))
    for model, rows in (wrapper, texts), (GreedyTreeISCA(), sparse.csr_array(X)):
        report(model.fit(rows, y), rows, y).check(model=model, X=rows, y=y)


def test_text_stays_text_and_nothing_is_loaded(report):
    odd = ["<b>bold</b>", "</pre><i>", "a & b <!--", "\"größe\n$1$'", "\udc80\x1b"]
    rng = np.random.default_rng(0)
    y = np.array(odd, dtype=object)[rng.integers(len(odd), size=400)]
    X = pd.DataFrame({odd[0]: pd.Series(y, dtype=object), odd[1]: rng.normal(size=400)})
    model = GreedyTreeISCA().fit(X, y)
    costs = 1 - np.eye(len(odd))
    page = report(
        model, X, y, metrics=["recall", "cost"], cost_matrix=costs, pos_label=odd[1], by=odd[0]
    )
    assert {"b", "i", "script", "link"}.isdisjoint(tag for tag, _ in page.tags)
    assert {*odd[:3], *map(repr, odd[3:])} <= {row[0] for row in page.rows if row}
    assert odd[0] in page.pictures()[0]
    links = [value for _, own in page.tags for key, value in own.items() if key in ("src", "href")]
    assert all(link.startswith(("#", "data:")) for link in links)
    page.check(model=model, X=X, y=y)


def test_a_refusal_leaves_the_old_file_alone(report, frame, tree):
    X, y = frame
    Path("report.html").write_text("old")
    with pytest.raises(ValueError, match="not the rows that the model was fitted on"):
        report(tree, X[::-1], y[::-1])
    with pytest.raises(TypeError, match="'metric'"):
        report(tree, X, y, metric="recall")
    with pytest.raises(ValueError, match="HoldoutCertifier"):
        report(GaussianNB().fit(X[["a"]], y), X[["a"]], y)
    assert Path("report.html").read_text() == "old"
