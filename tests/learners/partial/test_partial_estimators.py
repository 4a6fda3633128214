"""``bound="partial"`` as a user meets it."""

import numpy as np
import pytest

from sklearn_isca import GreedyTreeISCA, ProjectionHistogramISCA
from sklearn_isca.bounds._margins import MARGINS

from ...coverage import most_failures
from .problems import mixed_table, noisy_or

both = pytest.mark.parametrize("kind", [GreedyTreeISCA, ProjectionHistogramISCA])
PARTIAL = {"criterion": "error", "bound": "partial"}


@pytest.mark.parametrize(("rows", "most"), [(3000, 0.124), (10_000, 0.112)])
def test_the_paired_margin_is_tight_where_the_best_steps_stand_out(rows, most):
    tree = GreedyTreeISCA(reference_size=0, penalty=1, **PARTIAL)
    bounds = [tree.fit(*noisy_or(rows, seed=seed)).generalization_bound_ for seed in range(20)]
    assert 0.1 < np.mean(bounds) <= most


@both
@pytest.mark.usefixtures("one_key")
def test_columns_without_signal_are_free(kind):
    X, y = noisy_or(10_000, 200)
    few, many = (kind(penalty=1, **PARTIAL).fit(X[:, :width], y) for width in (5, 200))
    assert many.generalization_bound_ == pytest.approx(few.generalization_bound_, abs=0.001)
    assert many.certificate_.itemize()[1].detail.startswith("3 plausible of 800 candidates")
    assert many.class_bounds_ is None


def failures_on_noise(kind, runs=30):
    rng = np.random.default_rng(0)
    model = kind(penalty=0, **PARTIAL, **{SIZE[kind]: 3})
    fits = (model.fit(rng.random((200, 300)) < 0.5, rng.random(200) < 0.5) for _ in range(runs))
    return sum(fit.generalization_bound_ < 0.5 for fit in fits)


SIZE = {GreedyTreeISCA: "max_leaf_nodes", ProjectionHistogramISCA: "max_bits"}


@both
def test_coverage_on_noise(kind):
    assert failures_on_noise(kind) <= most_failures(30)


@both
def test_counting_exact_ties_alone_would_fail(kind, monkeypatch):
    monkeypatch.setattr(MARGINS["binomial"], "reach", lambda *arguments: 0.0)
    assert failures_on_noise(kind) > most_failures(30)


@both
def test_penalty_and_size_only_pick_the_stop(kind):
    X, y = mixed_table(1000, 3)
    longest = kind(penalty=0, **PARTIAL).fit(X, y).certificate_.ledger
    lengths = set()
    for settings in ({"penalty": 1}, {"penalty": 1000}, {"penalty": 0, SIZE[kind]: 2}):
        model = kind(**settings, **PARTIAL).fit(X, y)
        assert set(settings) <= model._free_parameters()
        *steps, _order_of_the_rows = model.certificate_.ledger
        assert tuple(steps) == longest[: len(steps)]
        lengths.add(len(steps))
    assert len(lengths) == 3


@both
@pytest.mark.usefixtures("one_key")
def test_reference_rows_do_not_steer_the_steps(kind, trainings):
    X, y = noisy_or(1000)
    first = kind(**PARTIAL).fit(X, y).certificate_
    rows = trainings[0].reference
    y[rows] = ~y[rows]
    assert kind(**PARTIAL).fit(X, y).certificate_ == first


@both
def test_auto_gives_all_of_delta_to_the_union_bound(kind):
    auto, full = (
        kind(criterion="error", bound=name, reference_size=100).fit(*noisy_or(1000))
        for name in ("auto", "full")
    )
    assert auto.certificate_.ledger == full.certificate_.ledger
    assert "criterion" in auto._free_parameters()


@both
def test_without_reference_rows_the_class_list_is_an_assumption(kind):
    X, y = noisy_or(200)
    for size, is_listed in ((0, True), ("auto", False)):
        assumptions = kind(reference_size=size, **PARTIAL).fit(X, y).certificate_.assumptions
        assert any("Every class" in words for words in assumptions) == is_listed


@both
@pytest.mark.parametrize(
    ("X", "y"),
    [
        ([[1.0]], [0]),
        ([[1.0]] * 30, [0, 1] * 15),
        ([[0.0], [1.0]] * 15, ["only"] * 30),
        ([[np.nan]] * 30, [0, 1, 2] * 10),
    ],
)
@pytest.mark.parametrize("size", [0, "auto"])
def test_tables_with_nothing_to_learn(kind, X, y, size):
    model = kind(reference_size=size, **PARTIAL).fit(X, y)
    assert model.get_n_leaves() == 1
    assert 1 - model.score(X, y) < model.generalization_bound_ <= 1


@pytest.mark.parametrize(
    ("kind", "setting"),
    [
        (ProjectionHistogramISCA, {"criterion": "gini"}),
        (ProjectionHistogramISCA, {"class_weight": "balanced"}),
        (GreedyTreeISCA, {"criterion": "gini"}),
        (GreedyTreeISCA, {"class_weight": "balanced"}),
        (GreedyTreeISCA, {"max_bins": None}),
        (GreedyTreeISCA, {"min_samples_leaf": 2}),
        (GreedyTreeISCA, {"lookahead": 2}),
    ],
)
def test_settings_that_break_the_theorem(kind, setting):
    with pytest.raises(ValueError, match=f"fewest errors.*{next(iter(setting))}"):
        kind(**PARTIAL | setting).fit(*noisy_or(50))
