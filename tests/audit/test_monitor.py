"""``ErrorMonitor``. The coverage study has its failure rates."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom
from sklearn import metrics
from sklearn.exceptions import NotFittedError
from sklearn.naive_bayes import GaussianNB

from sklearn_isca import (
    BoundedPerceptron,
    ErrorMonitor,
    GreedyTreeISCA,
    HoldoutCertifier,
    InputWarning,
    LoggedClassifier,
    ScorecardISCA,
    audit,
)
from sklearn_isca.bounds._internal import limit_seen_shares
from tests.validity.monitoring import COSTS, TRUTH, Bit, Copy, bits


def rows(n_rows, error, seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(2, size=(n_rows, 1))
    return X, (X[:, 0] == 1) ^ (rng.random(n_rows) < error)


@pytest.fixture(scope="module")
def tree():
    return GreedyTreeISCA().fit(*rows(2000, 0.1, 0))


def test_the_limit_ignores_the_batches_and_the_certificate(tree):
    X, y = rows(3000, 0.1, 1)
    whole, pieces = ErrorMonitor(tree), ErrorMonitor(GaussianNB().fit(X[:99], y[:99]))
    assert (whole.bound_, whole.refuted_, pieces.refuted_) == (1, False, None)
    for batch in np.split(np.arange(3000), [0, 1, 2, 500]):
        pieces = pickle.loads(pickle.dumps(pieces.update(X[batch], y[batch])))
    assert whole.update(X, y) is whole
    assert audit(tree, X, y)["error"] < whole.bound_ == pieces.bound_ < whole.error_ + 0.025
    assert (whole.n_samples_, whole.error_) == (3000, np.mean(tree.predict(X) != y))


def test_a_rise_is_seen_after_a_long_calm_and_the_limit_starts_again(tree):
    monitor = ErrorMonitor(tree)
    for seed in range(1, 300):
        assert not monitor.update(*rows(200, 0.1, seed)).refuted_
    assert monitor.update(*rows(200, 0.4, 300)).refuted_
    assert monitor.bound_ == 1
    assert 0.4 < monitor.update(*rows(2000, 0.4, 301)).bound_ < 0.46
    assert monitor.update(*rows(50_000, 0.0, 302)).refuted_


def test_a_group_counts_once_even_across_batches(tree):
    X, y = rows(300, 0.1, 1)
    copies = np.repeat(np.arange(300), 4)
    grouped = ErrorMonitor(tree).update(X[copies], y[copies], groups=copies)
    assert grouped.bound_ == ErrorMonitor(tree).update(X, y).bound_
    with pytest.warns(InputWarning, match="1 of these 2 groups were in an earlier batch"):
        grouped.update(X[:4], X[:4, 0] == [2, 2, 2, 2], groups=["299", "299", "300", "300"])
    assert grouped.update(X[:2], y[:2], groups=["solo"] * 2).n_samples_ == 302
    with pytest.warns(InputWarning, match="Pass groups"):
        grouped.update(X, y)


def test_a_repeated_batch_is_left_out_unless_chance_could_repeat_it(tree):
    X, y = rows(200, 0.1, 1)
    monitor = ErrorMonitor(tree).update(X, y)
    with pytest.warns(InputWarning, match="repeats an earlier one"):
        assert monitor.update(X, y).n_samples_ == 200
    assert monitor.update(X[:5], y[:5]).update(X[:5], y[:5]).n_samples_ == 210


def test_a_bad_batch_changes_nothing(tree):
    X, y = rows(50, 0.1, 1)
    monitor = ErrorMonitor(tree).update(X, y)
    before = pickle.dumps(monitor)
    batches = {
        "inconsistent numbers": (X, y[1:]),
        "3 values in groups": (X, y, [1, 2, 3]),
        "groups has 1 missing": (X, y, [None, *range(49)]),
        "Encode y": (X, y.astype(str)),
        "was fitted on": rows(2000, 0.1, 0),
    }
    for cause, batch in batches.items():
        with pytest.raises(ValueError, match=cause):
            monitor.update(*batch)
    assert pickle.dumps(monitor) == before


def test_the_model_must_be_fitted_and_stay_as_it_is():
    model = GreedyTreeISCA()
    with pytest.raises(NotFittedError):
        ErrorMonitor(model)
    with pytest.raises(ValueError, match="'delta' parameter"):
        ErrorMonitor(model, delta=1)
    monitor = ErrorMonitor(model.fit(*rows(200, 0.1, 0)))
    model.fit(*rows(300, 0.1, 1))
    with pytest.raises(ValueError, match="fitted again"):
        monitor.update(*rows(10, 0.1, 2))


def rare(n_rows, seed):
    """A class of 5% that the first column gives away, and a tenth of the others that look alike."""
    rng = np.random.default_rng(seed)
    y = rng.random(n_rows) < 0.05
    return np.column_stack([y | (rng.random(n_rows) < 0.1), rng.random(n_rows)]), y


@pytest.mark.parametrize(
    "model",
    [GreedyTreeISCA(class_weight="balanced"), HoldoutCertifier(GaussianNB(priors=[0.5, 0.5]))],
    ids=["tree", "wrapper"],
)
def test_a_lost_class_is_seen_although_the_error_falls(model):
    monitor = ErrorMonitor(model.fit(*rare(4000, 0)))
    X, y = rare(800, 1)
    X[:, 0] = 0
    assert monitor.update(X).alarms_ == {"drift": 1}
    assert (monitor.drifted_, monitor.refuted_, monitor.n_samples_) == (True, False, 0)
    monitor = ErrorMonitor(model).update(*rare(800, 2)).update(X, y)
    assert monitor.alarms_ == {"certified recall of True": 2}
    assert monitor.history_[1]["error"] < monitor.history_[0]["error"]
    assert (monitor.drifted_, monitor.refuted_, monitor.bound_) == (False, True, 1)


@pytest.mark.parametrize("name", TRUTH)
@pytest.mark.parametrize("has_groups", [False, True])
def test_each_stated_limit_sounds_on_its_own_side(name, has_groups):
    X, y = bits(4000, 0)
    worse = 1 if name in ("error", "cost", "brier") else -1
    for step, expected in (0.1, {}), (-0.07, {name: 1}):
        limits = {name: TRUTH[name] + worse * step * (3 if name == "cost" else 1)}
        monitor = ErrorMonitor(Bit(), limits=limits, cost_matrix=COSTS)
        monitor.update(X, y, np.arange(4000) // 2 if has_groups else None)
        assert (monitor.alarms_, monitor.refuted_) == (expected, None)
    found = audit(Bit(), X, y, name, cost_matrix=COSTS).estimates[name]
    assert monitor.history_[0][name] == pytest.approx(found)


def test_each_of_many_classes_is_held_to_a_limit():
    y = np.arange(900) % 3
    model, X = GaussianNB().fit(y[:, None] + np.linspace(0, 0.1, 900)[:, None], y), y.clip(max=1)
    monitor = ErrorMonitor(model, limits={"recall": 0.5}).update(X[:, None], y)
    assert monitor.alarms_ == {"recall": 1}
    assert [monitor.history_[0][f"recall of {label}"] for label in range(3)] == [1, 1, 0]
    assert (
        not ErrorMonitor(model, limits={"recall": 0.5}, pos_label=1).update(X[:, None], y).alarms_
    )


def log(n_rows, seed, refusals=0.0):
    X, y = bits(n_rows, seed)
    said = np.array(["no", "yes"], object)[X[:, 0]]
    said[np.random.default_rng(seed).random(n_rows) < refusals] = "I cannot answer"
    return pd.DataFrame({"said": said, "truth": np.array(["no", "yes"])[y]})


@pytest.mark.parametrize("classes", [None, ["no", "yes"]])
def test_a_log_is_watched_and_its_batches_come_twice(classes):
    model = LoggedClassifier("said", classes=classes)
    monitor = ErrorMonitor(model, limits={"recall": 0.65}, pos_label="yes")
    months = [log(800, 0), log(800, 1), log(800, 2, refusals=0.5)]
    for month in months:
        monitor.update(month[["said"]])
    assert monitor.alarms_ == {"drift": 3}
    for month in months[::-1]:
        monitor.update(month, month["truth"])
    history = pd.DataFrame(monitor.history_)
    assert monitor.alarms_ == {"drift": 3, "recall": 3}
    assert history["batch"].tolist() == [1, 2, 3]
    assert history["alarms"].tolist() == [[], [], ["drift", "recall"]]
    assert history["share of 'yes'"].tolist() == [(m["said"] == "yes").mean() for m in months]
    recalls = [metrics.recall_score(m["truth"] == "yes", m["said"] == "yes") for m in months]
    assert history["recall"].tolist() == pytest.approx(recalls)
    assert monitor.n_samples_ == 2400
    assert b"cannot answer" not in pickle.dumps(monitor)


@pytest.mark.parametrize("groups", [None, np.arange(400) // 2])
def test_no_bet_sees_a_row_twice(tree, groups):
    X, y = rows(400, 0.1, 1)
    monitor = ErrorMonitor(tree, limits={"selection_rate": 0.3}).update(X, groups=groups)
    with pytest.warns(InputWarning, match="an earlier"):
        monitor.update(X, groups=groups)
    monitor.update(X[:200], y[:200], None if groups is None else groups[:200])
    assert {bet.n_batches for bet in monitor._bets} == {1}
    assert monitor.n_samples_ == (200 if groups is None else 100)


def test_the_first_rows_set_the_shares_where_the_theorem_does_not():
    model = BoundedPerceptron().fit(*rows(500, 0.02, 0))
    monitor, (X, _) = ErrorMonitor(model), rows(900, 0, 1)
    for batch in np.split(X, [1, 60, 300]):
        assert not monitor.update(batch).drifted_
    assert monitor.update(np.ones((200, 1))).alarms_ == {"drift": 5}


@pytest.mark.parametrize("limits", [None, {"recall": 0.8, "npv": 0.8}])
def test_the_alarms_share_delta(tree, limits):
    for model in tree, Bit():
        monitor = ErrorMonitor(model, limits=limits, delta=0.1).update(bits(500, 0)[0])
        on_drift = sum(bet.delta for bet in monitor._bets if bet.alarm == "drift")
        assert sum(bet.delta for bet in monitor._bets) + on_drift == pytest.approx(0.1)


def test_the_limits_of_an_unlisted_answer_fail_in_proportion_to_its_share():
    counts = np.arange(1, 121)
    low, high = limit_seen_shares(counts, 120, np.log(0.05))
    shares = np.geomspace(1e-5, 1, 2000)[:, None]
    fails = (binom.pmf(counts, 120, shares) * ((shares < low) | (shares > high))).sum(axis=1)
    assert 0.02 < (fails / shares[:, 0]).max() <= 0.05


@pytest.mark.parametrize(
    ("model", "options", "cause"),
    [
        (Bit(), {"limits": ["recall"]}, "must be a dict"),
        (Bit(), {"limits": {"auc": 0.8}}, "cannot watch 'auc'"),
        (Bit(), {"limits": {"balanced_accuracy": 0.8}}, "cannot watch"),
        (Bit(), {"limits": {"recall": 80}}, "strictly between 0 and 1; got 80"),
        (Bit(), {"limits": {"recall": np.nan}}, "strictly between"),
        (Bit(), {"limits": {"recall": 0.8}, "pos_label": "yes"}, "not one of the classes"),
        (Bit(), {"limits": {"cost": 1}}, "needs a cost_matrix"),
        (Copy(), {"limits": {"recall": 0.8}}, "needs pos_label"),
        (Copy(), {"limits": {"cost": 1}, "cost_matrix": COSTS}, "needs a model with classes_"),
    ],
)
def test_bad_limits_are_refused_at_once(model, options, cause):
    with pytest.raises(ValueError, match=cause):
        ErrorMonitor(model, **options)


def test_the_picture_shows_the_history_and_the_alarms(tree):
    plt = pytest.importorskip("matplotlib.pyplot")
    monitor = ErrorMonitor(tree, limits={"precision": 0.8})
    with pytest.raises(ValueError, match="no batch to draw"):
        monitor.plot()
    ax = monitor.update(*rows(300, 0.1, 1)).update(*rows(300, 0.5, 2)).plot()
    lines = {line.get_label(): list(line.get_ydata()) for line in ax.lines}
    for key in "error", "precision", "recall of True":
        assert lines[key] == [entry[key] for entry in monitor.history_]
    assert [0.8, 0.8] in lines.values()
    assert [text.xy[0] for text in ax.texts] == [2]
    plt.close(ax.figure)


def test_the_certified_cost_is_watched():
    card = ScorecardISCA(cost_matrix=COSTS).fit(*bits(3000, 0, misses=(0.1, 0.05)))
    monitor = ErrorMonitor(card, limits={"cost": 1.0}).update(*bits(2000, 1, misses=(0.1, 0.05)))
    assert monitor.alarms_ == {}
    monitor.update(*bits(2000, 2, misses=(0, 0.25)))
    assert {"certified cost", "certified recall of 1"} <= monitor.alarms_.keys()
    assert "cost" not in monitor.alarms_
    assert monitor.history_[1]["cost"] == pytest.approx(5 * 0.125, rel=0.1)


def test_late_labels_of_earlier_batches_do_not_lower_the_limit_after_an_alarm(tree):
    monitor, earlier = ErrorMonitor(tree), [rows(500, 0.02, seed) for seed in (1, 2)]
    for X, _ in earlier:
        monitor.update(X)
    later = [(np.ones((n_rows, 1), int), np.arange(n_rows) % 2 == 0) for n_rows in (400, 402)]
    assert monitor.update(later[0][0]).update(later[1][0]).alarms_ == {"drift": 3}
    X, y = earlier[1]
    for batch in earlier[0], (X[:200], y[:200]), later[0]:
        assert monitor.update(*batch).bound_ == 1
    assert 0.5 < monitor.update(*later[1]).bound_ < 0.62
