"""The text, the data, the explanations and the pictures agree on each rule and its limit."""

import json
import math
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.stats import beta, binom
from sklearn.exceptions import NotFittedError

from sklearn_isca import (
    DyadicDecisionTreeClassifier,
    GreedyTreeISCA,
    ProjectionHistogramISCA,
    get_certificate,
)
from sklearn_isca._description.describing import list_rules
from sklearn_isca._description.wording import literal
from sklearn_isca._fits.record import record_of
from sklearn_isca._models.splits import Cut
from tests.fitted import recount

from ..persistence.test_saved_files import load
from ..tables import disc, mixed, with_new_categories
from .rule_reader import apply_rules, meets, read_rules
from .test_weighted_sums import chain

UNSEEN = with_new_categories(mixed(600, seed=1)[0])
KINDS = [GreedyTreeISCA, DyadicDecisionTreeClassifier, ProjectionHistogramISCA]


@pytest.fixture(scope="module")
def table():
    return ProjectionHistogramISCA(penalty=0, max_bits=8).fit(*mixed(1200))


def rule_of_each_row(model, X):
    rules = {leaf: rule for rule in model.export_rules() for leaf in rule["leaves"]}
    return [rules[leaf] for leaf in model.apply(X)]


def tag(rule):
    return rf"rule {rule['rule']}: (?:error at most (\S+?)|no limit on the error)(?:\]|$)"


def assert_states_the_limit(text, rule):
    printed = float(re.search(tag(rule), text, re.M)[1] or 1)
    assert rule["error_bound"] <= printed <= rule["error_bound"] * 1.001


def test_the_data_are_the_printed_rules(tree):
    rules, printed = tree.export_rules(), list(read_rules(tree.export_text()))
    assert json.loads(json.dumps(rules)) == rules
    assert [rule["rule"] for rule in rules] == list(range(1, len(printed) + 1))
    for rule, (conditions, _, remark) in zip(rules, printed, strict=True):
        assert rule["conditions"] == conditions
        assert remark.startswith((f"{rule['rows'] - rule['errors']} of {rule['rows']} ", "no rows"))
        assert_states_the_limit(remark, rule)
    own = rule_of_each_row(tree, UNSEEN)
    assert_array_equal([r["rule"] - 1 for r in own], apply_rules(tree.export_text(), UNSEEN)[1])
    assert_array_equal([r["prediction"] for r in own], tree.predict(UNSEEN))


def as_met(conditions, row):
    """The conditions as they apply to one row. The rule reader finds what it lacks."""
    lines = []
    for condition in conditions:
        present = condition.removesuffix(" or missing")
        if not meets(present, row)[0]:
            lines.append(next(f"{c} is missing" for c in map(literal, row) if is_about(present, c)))
        elif not present.endswith(" is not missing"):
            lines.append(present)
    return lines


def is_about(condition, name):
    return re.match(rf"([^<]* < )?{re.escape(name)} ", condition)


def test_a_row_is_explained_by_its_rule_and_its_own_missing_values(tree):
    text, rows = tree.export_text(), UNSEEN[:40]
    rules, numbers = list(read_rules(text)), apply_rules(text, rows)[1]
    assert any("is missing" in words for words in tree.explain(rows))
    for place, words in enumerate(tree.explain(rows)):
        conditions, *conclusion = rules[numbers[place]]
        assert next(read_rules(words)) == (as_met(conditions, rows.iloc[[place]]), *conclusion)


def test_rules_for_complete_rows_keep_their_numbers(tree):
    text, complete = tree.export_text(show_missing=False), UNSEEN.dropna()
    numbers = np.array(re.findall(r"; rule (\d+)", text), int)[apply_rules(text, complete)[1]]
    assert_array_equal(numbers, [rule["rule"] for rule in rule_of_each_row(tree, complete)])


def test_the_rules_of_a_decision_table(table):
    *rules, others = table.export_rules()
    lines, leaves = table.export_text().split("\n\n")[1].splitlines()[1:], table.apply(UNSEEN)
    assert others["conditions"] == ["no other rule applies"]
    assert others["leaves"][0] in leaves
    met = {c: meets(c, UNSEEN) for c in {c for rule in rules for c in rule["conditions"]}}
    for rule, line in zip(rules, lines, strict=False):
        assert_states_the_limit(line, rule)
        rows = np.all([met[condition] for condition in rule["conditions"]], axis=0)
        assert_array_equal(rows, leaves == rule["leaves"])
    explained = zip(table.explain(UNSEEN), rule_of_each_row(table, UNSEEN), strict=True)
    for (words, rule), label in zip(explained, table.predict(UNSEEN), strict=True):
        present = {condition.removesuffix(" or missing") for condition in rule["conditions"]}
        assert all(c in present or c.endswith(" is missing") for c in next(read_rules(words))[0])
        assert re.search(tag(rule), words)
        assert rule["prediction"] == label


@pytest.mark.usefixtures("figures")
def test_the_pictures_have_the_same_numbers_and_limits(table):
    tree = GreedyTreeISCA(penalty=0, max_leaf_nodes=12).fit(*mixed(1200))
    drawn = {tree: tree.plot().texts, table: table.plot(max_leaves=999).get_yticklabels()}
    for model, texts in drawn.items():
        for rule in model.export_rules():
            assert_states_the_limit("\n".join(text.get_text() for text in texts), rule)


@pytest.mark.parametrize(
    "model",
    [*(kind() for kind in KINDS), DyadicDecisionTreeClassifier(leaf_degree=2, max_depth=2)],
    ids=repr,
)
def test_rows_and_errors_are_those_of_the_training_rows(model):
    X, y = disc(1000)
    y[::9] = 1
    leaves, wrong = model.fit(X, y).apply(X), model.predict(X) != y
    for rule in model.export_rules():
        rows = np.isin(leaves, rule["leaves"])
        assert (rule["rows"], rule["errors"]) == (rows.sum(), wrong[rows].sum())
    assert pickle.loads(pickle.dumps(model)).export_rules() == model.export_rules()


def test_a_rule_of_several_leaves_does_better_than_the_worst_of_them():
    x = np.tile(np.arange(16.0), 50)[:, None]
    model = DyadicDecisionTreeClassifier(feature_range=(0, 16)).fit(x, x[:, 0] > 4.5)
    rule = max(model.export_rules(), key=lambda rule: len(rule["leaves"]))
    limits = record_of(model).cell_limits()[rule["leaves"]]
    assert 0 < rule["error_bound"] < limits.max()


def test_in_a_holdout_a_rule_pools_the_rows_of_its_leaves():
    x = np.tile(np.arange(16.0), 100)[:, None]
    y = (x[:, 0] > 4.5) ^ (np.random.default_rng(0).random(len(x)) < 0.05)
    model = DyadicDecisionTreeClassifier(feature_range=(0, 16), bound="holdout").fit(x, y)
    rules, counted = model.export_rules(), recount(model, x, y).counted
    assert max(len(rule["leaves"]) for rule in rules) > 1
    level = 0.05 * math.exp(-model.certificate_.complexity) / len(rules)
    for rule in rules:
        rows = counted & np.isin(model.apply(x), rule["leaves"])
        errors = (y[rows] != rule["prediction"]).sum()
        exact = beta.isf(level, errors + 1, rows.sum() - errors)
        assert rule["error_bound"] == pytest.approx(exact, rel=1e-6)
    stricter = list_rules(model._record(), get_certificate(model, delta=0.001))
    assert (stricter.limits > [rule["error_bound"] for rule in rules]).all()
    assert "at least 99.9%" in stricter.text()


@pytest.mark.parametrize("bound", ["full", "holdout"])
def test_no_rule_beats_a_coin_more_often_than_delta(bound):
    n_false, runs = 0, 40
    for seed in range(runs):
        rng = np.random.default_rng(seed)
        model = GreedyTreeISCA(penalty=0, max_leaf_nodes=12, bound=bound, delta=0.1)
        model.fit(rng.random((400, 20)), rng.random(400) < 0.5)
        n_false += min(rule["error_bound"] for rule in model.export_rules()) < 0.5
    assert n_false <= binom.ppf(0.999, runs, 0.1)


def test_without_limits():
    partial = GreedyTreeISCA(bound="partial", criterion="error", max_bins=8).fit(*disc(300))
    released = load(1, "pickle")["models"]
    for model in partial, released["greedy"], released["histogram"], released["polynomial"]:
        assert {rule["error_bound"] for rule in model.export_rules()} == {None}
        assert "rule 1" in model.export_text()
        assert "limit" not in model.export_text()


@pytest.mark.parametrize("kind", [GreedyTreeISCA, ProjectionHistogramISCA])
def test_class_weights_explain_a_rule_that_most_of_its_rows_contradict(kind):
    X = pd.DataFrame({"late": [True] * 760 + [False] * 1000})
    y = ["bad"] * 220 + ["good"] * 1540
    text = kind(class_weight={"bad": 5, "good": 1}).fit(X, y).export_text()
    assert "220 of 760 rows, 67% by weight" in text
    assert "bad: 5, good: 1" in text
    assert "weight" not in kind().fit(X, y).export_text()


@pytest.mark.filterwarnings("ignore:Column 'x'")
def test_a_number_in_a_boolean_column_that_no_rule_covers():
    X = pd.DataFrame({"x": [False, True] * 50})
    model = chain(X, [Cut(0, 0.25, False), Cut(0, 0.75, False)])
    with pytest.raises(ValueError, match="meets no rule"):
        model.explain(pd.DataFrame({"x": [0.5]}))


@pytest.mark.parametrize("kind", KINDS)
def test_they_need_a_fit(kind):
    with pytest.raises(NotFittedError):
        kind().export_rules()
    with pytest.raises(NotFittedError):
        kind().explain([[0]])
