"""What ScorecardISCA learns, and what its parameters promise."""

import math
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_isca import (
    InputWarning,
    ScorecardISCA,
    bound_metrics,
    check_certificate,
    compare_with_cart,
    get_certificate,
)
from sklearn_isca._learners.card import search
from sklearn_isca._models.card import _rising
from sklearn_isca.bounds import Alternatives, Shortlist
from tests.tables import loans

X, Y = loans(2500)
NEW, NEW_Y = loans(3000, seed=1)

in_both_modes = pytest.mark.parametrize("bound", ["holdout", "full"])


def draw(log_odds, n_rows=3000, n_columns=8, seed=0):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(n_rows, n_columns))
    return values, log_odds(values) + rng.logistic(size=n_rows) > 0


def auc(card, rows, labels):
    return roc_auc_score(labels, card.predict_proba(rows)[:, 1])


@in_both_modes
@pytest.mark.parametrize("pos_label", [None, "bad"])
def test_every_output_follows_the_total(bound, pos_label):
    card = ScorecardISCA(bound=bound, pos_label=pos_label).fit(X, Y)
    totals, proba, positive = card.points(NEW), card.predict_proba(NEW), pos_label or "good"
    assert totals.dtype.kind == "i"
    assert ((card.predict(NEW) == positive) == (totals >= card.threshold_)).all()
    assert ((card.predict(NEW) == "good") == (card.decision_function(NEW) > 0)).all()
    assert (card.predict(NEW) == card.classes_[proba.argmax(axis=1)]).all()
    risk = proba[:, int(positive == "good")]
    slope, intercept = np.polyfit(totals, logit(risk), 1)
    assert slope > 0
    np.testing.assert_allclose(risk, expit(intercept + slope * totals))
    assert risk.mean() == pytest.approx(np.mean(positive == NEW_Y), abs=0.03)
    limit = bound_metrics(card, X, Y, ["auc"])["auc"]
    assert 0.6 < limit < auc(card, NEW, NEW_Y) > 0.84
    assert 1 - card.score(NEW, NEW_Y) < card.generalization_bound_ < {"full": 0.42}.get(bound, 0.29)


def test_a_few_planted_steps_give_a_short_card():
    rows, y = draw(lambda x: 2.4 * (x[:, 0] > 0.5) - 1.2 * (x[:, 3] <= -1) - 1, n_rows=6000)
    first, second, *by_chance = ScorecardISCA().fit(rows, y).export_rules()
    assert sum(abs(rule["points"]) for rule in by_chance) < 5
    assert (first["conditions"], second["conditions"]) == (["x[0] > 0.5"], ["x[3] <= -1"])
    assert second["points"] / first["points"] == pytest.approx(-0.5, abs=0.12)


def test_a_sharp_border_is_found_where_it_is_no_round_number():
    rows, y = draw(lambda x: 1e9 * (x[:, 0] - 0.437), n_columns=2)
    assert ScorecardISCA().fit(rows, y).score(rows, y) > 0.998


def test_the_smooth_model_helps_where_many_weak_trends_add_up(monkeypatch):
    def trends(x):
        return 0.4 * x.sum(axis=1) - 1

    def mean_auc():
        cards = (ScorecardISCA().fit(*draw(trends, 700, seed=seed)) for seed in range(4))
        return np.mean([auc(card, *draw(trends, seed=9)) for card in cards])

    guided = mean_auc()
    monkeypatch.setattr(search, "_SMOOTH_SHARE", 0)
    assert guided > mean_auc() + 0.02


def test_a_second_condition_finds_what_matters_only_together():
    def both(x):
        return 4.0 * ((x[:, 0] > 0) & (x[:, 1] > 0)) - 2

    one, two = (ScorecardISCA(max_conditions=n).fit(*draw(both)) for n in (1, 2))
    assert {len(rule["conditions"]) for rule in one.export_rules()} == {1}
    assert [len(rule["conditions"]) for rule in two.export_rules()] == [2]
    assert two.score(*draw(lambda x: 1e9 * both(x), seed=1)) > 0.97


@pytest.mark.parametrize(("max_rules", "max_points"), [(1, 1), (4, 2), (7, 100)])
def test_the_limits_on_size_are_kept_and_used(max_rules, max_points):
    card = ScorecardISCA(max_rules=max_rules, max_points=max_points).fit(X, Y)
    sizes = [abs(rule["points"]) for rule in card.export_rules()]
    assert len(sizes) == max_rules
    assert 0.6 * max_points <= max(sizes) <= max_points
    assert min(sizes) > 0


@in_both_modes
def test_a_scale_fixes_the_odds_of_each_total(bound):
    card = ScorecardISCA(bound=bound, scale=(600, 50, 20), max_points=3).fit(X, Y)
    proba, rules = card.predict_proba(NEW), card.export_rules()
    np.testing.assert_allclose(proba[:, 1] / proba[:, 0], 50 * 2 ** ((card.points(NEW) - 600) / 20))
    assert [bool(rule["conditions"]) for rule in rules] == [False] + [True] * (len(rules) - 1)
    assert card.threshold_ == math.ceil(600 - 20 * math.log2(50))
    plain = ScorecardISCA(bound=bound).fit(X, Y).predict_proba(NEW)
    assert np.abs(plain - proba).mean() < 0.015


@pytest.mark.parametrize("pos_label", ["bad", "good"])
def test_costs_move_the_threshold_and_nothing_else(pos_label):
    plain = ScorecardISCA(pos_label=pos_label).fit(X, Y)
    card = ScorecardISCA(pos_label=pos_label, cost_matrix=[[0, 5], [1, 0]]).fit(X, Y)
    risk = card.predict_proba(NEW)[:, 0]
    assert (risk == plain.predict_proba(NEW)[:, 0]).all()
    assert ((card.predict(NEW) == "bad") == (risk > 1 / 6)).all()
    assert ((card.predict(NEW) == "good") == (card.decision_function(NEW) > 0)).all()
    cost = np.mean((card.predict(NEW) != NEW_Y) * np.where(NEW_Y == "bad", 5, 1))
    assert cost < card.certificate_.cost_bound < 0.7


@pytest.mark.parametrize("max_conditions", [1, 2])
@pytest.mark.parametrize("pos_label", [False, True])
def test_monotonic_cst_binds_the_total(max_conditions, pos_label):
    rows, y = draw(
        lambda x: 2 * np.sin(2 * x[:, 0]) + 2 * x[:, 1] * (x[:, 2] > 0) - x[:, 1], 2000, 3
    )
    signs = [1, -1, 0] if pos_label else [-1, 1, 0]

    def worst_steps(monotonic_cst):
        settings = {"max_conditions": max_conditions, "pos_label": pos_label}
        card = ScorecardISCA(monotonic_cst=monotonic_cst, **settings).fit(rows, y)
        grid = np.stack(np.meshgrid(*[np.linspace(-3, 3, 41)] * 3, indexing="ij"), axis=-1)
        totals = card.points(grid.reshape(-1, 3)).reshape(41, 41, 41)
        assert np.ptp(totals, axis=0).any()
        return min((signs[axis] * np.diff(totals, axis=axis)).min() for axis in (0, 1))

    assert worst_steps(signs) == 0 > worst_steps(None)


def test_a_teacher_steers_the_card_and_held_out_rows_may_overrule_it():
    rows, y = draw(lambda x: 2 * x[:, 0] + x[:, 1], n_rows=600, n_columns=3)
    plain, taught = (
        ScorecardISCA(teacher=own).fit(rows, y) for own in (None, LogisticRegression())
    )
    assert taught.export_rules() != plain.export_rules()
    assert auc(taught, rows, y) > 0.85
    assert [own.size for own in taught.certificate_.ledger if isinstance(own, Shortlist)] == [2]


@in_both_modes
def test_where_no_rule_pays_it_says_so(bound):
    rows, y = draw(lambda x: -1, n_rows=1000)
    with pytest.warns(InputWarning, match="No rule pays"):
        card = ScorecardISCA(bound=bound).fit(rows, y)
    assert card.export_rules() == []
    assert "No rule pays" in card.export_text()
    assert "Predict False at every total." in card.export_text()
    assert card.predict_proba(rows[:1])[0, 1] == pytest.approx(expit(-1), abs=0.05)
    assert card.explain(rows[:2]).tolist() == ["", ""]
    assert check_certificate(pickle.loads(pickle.dumps(card)), rows, y)


def test_a_separable_table_does_not_diverge():
    rows, y = draw(lambda x: 1e9 * (x[:, 0] - 0.5), n_columns=2)
    for teacher in None, LogisticRegression(C=1e9):
        assert ScorecardISCA(bound="full", teacher=teacher).fit(rows, y).score(rows, y) > 0.98


def test_probabilities_rise_strictly_where_they_round_to_one():
    chances = expit(np.arange(-800.0, 800.0))
    assert (np.diff(_rising(chances)) > 0).all()
    np.testing.assert_allclose(_rising(chances), chances, atol=1e-12, rtol=0)


def test_a_wide_sparse_table_keeps_its_telling_columns():
    rng = np.random.default_rng(0)
    dense = (rng.random((1500, 600)) < 0.1) * 1.0
    y = 3 * (dense[:, 5] - dense[:, 590]) + rng.logistic(size=1500) > 0
    card = ScorecardISCA(max_rules=2).fit(sparse.csr_array(dense), y)
    assert [rule["conditions"] for rule in card.export_rules()] == [["x[5] > 0"], ["x[590] > 0"]]
    assert card.export_rules() == ScorecardISCA(max_rules=2).fit(dense, y).export_rules()


@in_both_modes
def test_groups_are_counted_once(bound):
    rows = np.repeat(np.arange(800), 3)
    data = X.iloc[rows], Y[rows], rows
    card = ScorecardISCA(bound=bound).fit(*data)
    assert card.certificate_.n_samples < 800
    assert auc(card, NEW, NEW_Y) > 0.8
    assert check_certificate(card, *data)


def test_a_penalty_shortens_the_card_on_all_rows_and_the_search_is_free_to_tune():
    sizes = [
        len(ScorecardISCA(bound="full", penalty=p).fit(X, Y).export_rules()) for p in (0.25, 1)
    ]
    assert sizes[0] > sizes[1] > 0

    def is_charged(bound, **grid):
        search = GridSearchCV(ScorecardISCA(bound=bound), grid, cv=2).fit(X[:500], Y[:500])
        return Alternatives in map(type, get_certificate(search).ledger)

    assert not is_charged("full", max_rules=[2, 3], max_points=[3, 9])
    assert not is_charged("holdout", penalty=[0, 1])
    assert is_charged("holdout", max_rules=[2, 3])
    assert is_charged("full", pos_label=["bad", "good"])


@pytest.mark.filterwarnings("ignore::sklearn_isca.InputWarning")
def test_a_scaler_in_front_is_refused_and_cart_is_compared():
    rows, y = draw(lambda x: 2 * x[:, 0], n_rows=300, n_columns=2)
    with pytest.raises(ValueError, match="Remove the scaler"):
        get_certificate(make_pipeline(StandardScaler(), ScorecardISCA()).fit(rows, y))
    figures = compare_with_cart(ScorecardISCA(), rows, y, cv=2).to_frame()
    assert figures.loc["ScorecardISCA()"].notna().sum() >= 3


@pytest.mark.parametrize(
    ("settings", "labels", "cause"),
    [
        ({}, np.arange(len(Y)) % 3, "two classes, and y has 3. Use GreedyTreeISCA"),
        ({"pos_label": "worse"}, Y, "pos_label='worse' is not one of the classes"),
        ({"scale": (600, 0, 20)}, Y, "'scale' parameter must be"),
        ({"scale": (600, 50)}, Y, "'scale' parameter must be"),
        ({"monotonic_cst": {"job": 1}}, Y, "'job', which holds categories"),
    ],
)
def test_bad_input_is_named(settings, labels, cause):
    with pytest.raises(ValueError, match=cause):
        ScorecardISCA(**settings).fit(X, labels)


@pytest.mark.parametrize("dtype", ["f8", "f4"])
def test_cuts_are_round_numbers_in_either_precision(dtype):
    rows, y = draw(lambda x: x.sum(axis=1), n_columns=3)
    card = ScorecardISCA().fit(pd.DataFrame(rows * [1, 1e4, 1e-3]).astype(dtype), y)
    cuts = [float(rule["conditions"][0].split()[-1]) for rule in card.export_rules()]
    assert len(cuts) > 10
    assert all(cut == float(f"{cut:.3g}") for cut in cuts)
