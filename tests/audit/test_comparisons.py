"""Two limits, gaps between subgroups, a rival, a constant, and known shares of the classes."""

from math import log

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

from sklearn_isca import GreedyTreeISCA, LoggedClassifier, audit, bound_metrics
from sklearn_isca.bounds import lower_limit, upper_limit

from .test_metrics import ALL, COSTS, NEW_X, NEW_Y, X, Y, patients

EVERY = [*ALL, "selection_rate", "auc", "brier"]
MODEL = LogisticRegression().fit(X, Y)
BLIND = LogisticRegression().fit(X[["b"]], Y)


def test_two_limits_share_the_level_and_give_gaps_and_ratios():
    by, is_chosen = NEW_X["a"] > 0.3, MODEL.predict(NEW_X) == "ill"
    by = np.where(by ^ (NEW_X["b"] > 0.5), "high", "low")
    bounds = audit(MODEL, NEW_X, NEW_Y, "selection_rate", by=by, two_sided=True)
    counts = [
        (is_chosen[by == name].sum(), np.sum(by == name), log(0.05 / 8)) for name in ("high", "low")
    ]
    (a, b), (c, d) = ((lower_limit(*own), upper_limit(*own)) for own in counts)
    assert bounds.intervals["selection_rate", "high"] == pytest.approx((a, b))
    assert bounds["selection_rate", "low"] == pytest.approx(c)
    assert bounds.gap("selection_rate") == pytest.approx((a - d, b - c))
    assert bounds.ratio("selection_rate") == pytest.approx((c / b, d / a))
    one_sided = audit(MODEL, NEW_X, NEW_Y, ["cost", "recall"], cost_matrix=COSTS, by=by)
    assert one_sided.intervals["cost"] == (0, one_sided["cost"])
    assert one_sided.intervals["recall"] == (one_sided["recall"], 1)
    dear = audit(MODEL, NEW_X, NEW_Y, "cost", cost_matrix=1e40 * np.array(COSTS), two_sided=True)
    assert "lower than any constant's" in dear._lead()[1]
    with pytest.raises(ValueError, match="two_sided=True"):
        one_sided.gap("recall")
    with pytest.raises(ValueError, match="no limit for 'auc'"):
        bounds.ratio("auc")


def test_differences_surround_those_of_the_estimates_and_turn_with_the_models():
    options = {"metrics": EVERY, "cost_matrix": COSTS, "two_sided": True}
    own, rival = (
        audit(a, NEW_X, NEW_Y, versus=b, **options) for a, b in ((MODEL, BLIND), (BLIND, MODEL))
    )
    frame = own.to_frame().set_index("metric")
    for name in EVERY:
        low, high = own.differences[name]
        assert own.intervals[name][0] < own.estimates[name] < own.intervals[name][1]
        assert rival.differences[name] == pytest.approx((-high, -low), abs=0.005)
        if name != "precision":  # the rival never says "ill"
            assert low < frame["difference"][name] < high
            expected = own.estimates[name] - rival.estimates[name]
            assert frame["difference"][name] == pytest.approx(expected)
    verdicts = dict.fromkeys(EVERY, "better")
    verdicts |= {"specificity": "worse", "precision": "not shown", "selection_rate": "higher"}
    assert frame["verdict"].to_dict() == verdicts
    assert "The error rate is worse than the rival's" in rival._lead()[-1]
    assert audit(MODEL, NEW_X, NEW_Y).differences is None


def test_models_that_seldom_disagree_get_narrow_limits():
    rows = np.arange(20_000)
    y, wrong = rows % 2, rows < 4000
    log = pd.DataFrame({"new": y ^ wrong, "old": y ^ np.roll(wrong, 300)})
    bounds = audit(LoggedClassifier("new"), log, y, versus=LoggedClassifier("old"))
    assert 0.003 < -bounds.differences["error"][0] == bounds.differences["error"][1] < 0.005
    assert "not shown" in str(bounds)


def test_each_model_gets_its_own_columns_and_a_rival_must_not_know_the_rows():
    tree, table = GreedyTreeISCA().fit(X[["a"]], Y), X.assign(old="fit")
    bounds = bound_metrics(tree, table, Y, versus=LoggedClassifier("old"), by="old")
    assert bounds.differences["error"][1] < -0.05
    assert "The rival learnt nothing" in str(bounds)
    assert bounds["error"] > tree.generalization_bound_
    other = GreedyTreeISCA().fit(X[["b"]], Y)
    for count, model in (bound_metrics, tree), (audit, BLIND):
        with pytest.raises(ValueError, match="that the rival in versus was fitted on"):
            count(model, table, Y, versus=other)
    with pytest.raises(ValueError, match="must have the same classes"):
        audit(MODEL, NEW_X, NEW_Y, versus=GaussianNB().fit(X, Y == "ill"))
    with pytest.raises(TypeError, match="versus must be a fitted classifier"):
        audit(MODEL, NEW_X, NEW_Y, versus="old")
    with pytest.raises(ValueError, match="now missing:\n- b"):
        audit(tree, NEW_X[["a"]], NEW_Y, versus=BLIND)


def test_the_constant_is_beaten_by_pairing_and_not_by_its_estimate():
    y = np.arange(5000) < 500
    found = [
        audit(LoggedClassifier("said"), pd.DataFrame({"said": np.arange(5000) < n_found}), y)
        for n_found in (25, 2)
    ]
    assert found[0]["error"] > 0.1  # the constant's error
    assert "lower than any constant's" in found[0]._lead()[1]
    assert "does not show" in found[1]._lead()[1]


def test_an_audit_refutes_a_limit_on_one_class_while_the_error_stays_low():
    table, y, _ = patients(6000, 2)
    y = np.where(table["a"] + 0.3 * table["b"] > 1.6, "ill", "fit")
    tree = GreedyTreeISCA(class_weight="balanced").fit(table[["a"]][:4000], y[:4000])
    assert audit(tree, table[4000:], y[4000:]).refuted is False
    bounds = audit(tree, table[4000:].assign(a=0.0), y[4000:])
    assert bounds["error"] < tree.generalization_bound_
    assert bounds.refuted is True
    assert "class 'ill'" in str(bounds)


def test_prevalence_gives_the_figures_of_a_sample_with_those_shares():
    ill, fit = (np.flatnonzero(label == NEW_Y)[:300] for label in ("ill", "fit"))
    options = {
        "metrics": EVERY,
        "cost_matrix": COSTS,
        "two_sided": True,
        "bands": [0.5],
        "versus": BLIND,
    }
    drawn, weighted = np.append(ill, fit), np.append(ill, fit.repeat(9))
    shares = pd.Series({"ill": 0.1, "fit": 0.9})
    bounds = audit(MODEL, NEW_X.iloc[drawn], NEW_Y[drawn], prevalence=shares, **options)
    copied = audit(MODEL, NEW_X.iloc[weighted], NEW_Y[weighted], **options)
    assert bounds.estimates == pytest.approx(copied.estimates)
    assert bounds.baseline == pytest.approx(copied.baseline)
    for name in "predicted", "observed":
        assert [b[name] for b in bounds.bands] == pytest.approx([b[name] for b in copied.bands])
    assert all(low < bounds.estimates[key] < high for key, (low, high) in bounds.intervals.items())
    found, alarms = (np.sum(MODEL.predict(NEW_X.iloc[rows]) == "ill") for rows in (ill, fit))
    level = log(0.05 / 21 / 2 / 2)
    right, wrong = 0.1 * lower_limit(found, 300, level), 0.9 * upper_limit(alarms, 300, level)
    assert bounds["precision"] == pytest.approx(right / (right + wrong))


def test_under_prevalence_a_sample_rich_in_hard_rows_refutes_nothing():
    tree, (table, y, _) = GreedyTreeISCA().fit(X, Y), patients(6000, 3)
    rows = np.append(np.flatnonzero(y == "ill"), np.flatnonzero(y == "fit")[:100])
    shares = pd.Series(y).value_counts(normalize=True).to_dict()
    assert audit(tree, table.iloc[rows], y[rows]).estimates["error"] > tree.generalization_bound_
    assert audit(tree, table.iloc[rows], y[rows], prevalence=shares).refuted is False


BAD = {
    "must sum to 1": {"prevalence": {"ill": 0.1, "fit": 0.8}},
    "gives each of the classes": {"prevalence": {"ill": 0.1}},
    "must be a dict": {"prevalence": 0.1},
    "strictly between 0 and 1": {"prevalence": {"ill": -1, "fit": 2}},
    "no row of the class 'fit'": {"y": ["ill"] * 1000},
    "by cannot be combined with prevalence": {"by": NEW_Y},
}


@pytest.mark.parametrize("cause", BAD)
def test_bad_shares_are_named(cause):
    with pytest.raises(ValueError, match=cause):
        audit(MODEL, NEW_X, **{"y": NEW_Y, "prevalence": {"ill": 0.1, "fit": 0.9}, **BAD[cause]})
