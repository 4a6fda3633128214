"""SQL for probabilities, rules and points, and the decisions of wrappers in SQL and in words."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_isca import (
    BoundedPerceptron,
    CertifiedThresholdClassifier,
    DyadicDecisionTreeClassifier,
    GreedyTreeISCA,
    HoldoutCertifier,
    ProjectionHistogramISCA,
    ScorecardISCA,
)

from ..description.rule_reader import meets, read_literal, read_rules
from ..tables import disc


def loans(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, 2)).round(1), columns=["debt", "age"])
    X["job"] = rng.choice(["clerk", "nurse", "none"], n_rows)
    risk = 1.5 * X["debt"] - 0.7 * X["age"] + (X["job"] == "none") - 1
    y = np.where(risk + rng.logistic(size=n_rows) > 0, "bad", "good")
    return X.mask(rng.random(X.shape) < 0.05), y


X, Y = loans(2000)
NEW = loans(400, seed=1)[0]
SMALL = GreedyTreeISCA(max_leaf_nodes=3, refine_proba=True)
OF_RULES = [SMALL, ProjectionHistogramISCA(penalty=0.05, max_bits=4)]
THRESHOLDS = [
    CertifiedThresholdClassifier(inner, target=0.9, pos_label="bad")
    for inner in (*OF_RULES, HoldoutCertifier(SMALL))
]


def name(model):
    return " of ".join(re.findall(r"(\w+)\(", repr(model)))


@pytest.fixture(scope="module", params=[*OF_RULES, HoldoutCertifier(SMALL), *THRESHOLDS], ids=name)
def model(request):
    return request.param.fit(X, Y)


def test_probabilities_are_those_of_predict_proba(engine, model):
    scorer = model if hasattr(model, "predict_proba") else model.estimator_
    proba, default = scorer.predict_proba(NEW), int(scorer is model)
    assert len(np.unique(proba[:, 0])) > 3  # more than the tree has leaves
    assert engine.run(model, NEW, output="probability") == proba[:, default].tolist()
    assert engine.run(model, NEW, output="probability", pos_label="good") == proba[:, 1].tolist()


def test_sql_and_explain_give_the_same_rule_and_the_label_of_predict(engine, model):
    engine.assert_agrees(model, NEW)
    rules = [next(read_rules(text)) for text in model.explain(NEW)]
    assert [read_literal(outcome[0]) for _, outcome, _ in rules] == model.predict(NEW).tolist()
    numbers = [int(re.search(r"rule (\d+)", remark)[1]) for *_, remark in rules]
    assert engine.run(model, NEW, output="rule") == numbers


def test_an_explanation_is_true_of_its_row_and_names_only_its_own_missing_values(model):
    texts = model.explain(NEW)
    assert any("is missing" in text for text in texts)
    for text in set(texts):
        conditions, _, remark = next(read_rules(text))
        assert ("error" in remark) != hasattr(model, "estimator_")
        if conditions != ["no other rule applies"]:
            assert not re.search("or missing|not missing", text)
            assert all(meets(c, NEW[texts == text]).all() for c in conditions if "has a" not in c)
            assert all("".join(conditions).count(column) <= 1 for column in NEW)


@pytest.mark.parametrize("wrapper", THRESHOLDS, ids=name)
def test_these_thresholds_overrule_their_models(wrapper):
    assert (wrapper.fit(X, Y).predict(NEW) != wrapper.estimator_.predict(NEW)).mean() > 0.05


@pytest.mark.filterwarnings("ignore:The target")
@pytest.mark.parametrize(("pos_label", "target"), [("bad", 0.9), ("good", 0.95), ("bad", 0.9999)])
def test_a_threshold_on_a_perceptrons_scores(engine, pos_label, target):
    model = CertifiedThresholdClassifier(BoundedPerceptron(), target=target, pos_label=pos_label)
    assert (model.fit(X, Y).predict(NEW) != model.estimator_.predict(NEW)).any()
    engine.assert_agrees(model, NEW, n_classes=1 + model.target_met_)
    assert not hasattr(model, "explain")


def test_probabilities_of_polynomial_leaves(engine):
    X, y = disc(3000)
    X = pd.DataFrame(X, columns=["a", "b"])
    model = DyadicDecisionTreeClassifier(leaf_degree=2).fit(X, y)
    assert model._model_.polynomials
    expected = model.predict_proba(X[:300])[:, 1].tolist()
    assert engine.run(model, X[:300], output="probability") == expected


@pytest.mark.parametrize("scale", [None, (600, 50, 20)])
def test_a_scorecard_and_a_threshold_on_it(engine, scale):
    card = ScorecardISCA(pos_label="bad", scale=scale, max_conditions=2)
    wrapper = CertifiedThresholdClassifier(card, target=0.9, pos_label="bad").fit(X, Y)
    card = wrapper.estimator_
    assert (wrapper.predict(NEW) != card.predict(NEW)).any()
    for model in card, wrapper:
        engine.assert_agrees(model, NEW)
        assert engine.run(model, NEW, output="points") == card.points(NEW).tolist()
        assert (
            engine.run(model, NEW, output="probability") == card.predict_proba(NEW)[:, 0].tolist()
        )


def test_a_large_table_asks_each_question_once():
    table = ProjectionHistogramISCA(penalty=0, max_bits=6).fit(X, Y)
    assert table.get_n_leaves() > 20
    assert table.export_sql(output="rule").count("THEN 0 ELSE") == table.get_depth()


def test_a_wrapper_exports_what_it_hands_its_rows_straight_to(engine):
    frozen = FrozenEstimator(GreedyTreeISCA().fit(*loans(500, seed=2)))
    for inner in frozen, GridSearchCV(make_pipeline(SMALL), {}, cv=2):
        engine.assert_agrees(HoldoutCertifier(inner).fit(X, Y), NEW)
    for inner in LogisticRegression(), make_pipeline(StandardScaler(), SMALL):
        assert not hasattr(HoldoutCertifier(inner), "export_sql")
        assert not hasattr(CertifiedThresholdClassifier(inner), "explain")


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (SMALL, {"output": "points"}, "'probability' or 'rule' for this GreedyTreeISCA"),
        (BoundedPerceptron(), {"output": "probability"}, "must be 'prediction' for"),
        (SMALL, {"output": "probability"}, r"needs a pos_label among \[0, 1, 2\]"),
        (SMALL, {"output": "probability", "pos_label": "1"}, "Got '1'"),
        (SMALL, {"pos_label": 1}, "serves output='probability' alone"),
    ],
)
def test_an_output_that_the_model_lacks_is_refused(model, options, message):
    with pytest.raises(ValueError, match=message):
        clone(model).fit(X[:99], np.arange(99) % 3).export_sql(**options)
