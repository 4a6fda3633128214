"""The map to the cube, and the fitted tree as a user meets it."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split

from sklearn_isca import DyadicDecisionTreeClassifier

from .oracle import Watched, noisy_ramp

MAPPINGS = ["supervised", "quantile", "linear"]


def mixed_table(n_rows=3000, seed=0):
    rng = np.random.default_rng(seed)
    size = rng.lognormal(size=n_rows).astype(np.float32).astype(float)
    size[rng.random(n_rows) < 0.1] = np.nan
    colour = rng.choice(np.array(["red", "green", "blue", "grey", None]), n_rows)
    y = np.where(np.isnan(size), 2, np.isin(colour, ["red", "blue"]) ^ (size > 1))
    return pd.DataFrame({"size": size, "colour": colour}), y


@pytest.mark.parametrize("mapping", MAPPINGS)
@pytest.mark.parametrize("splitter", ["free", "cyclic"])
def test_search_prediction_and_copy_agree_on_categories_and_gaps(mapping, splitter):
    X, y = mixed_table()
    model = DyadicDecisionTreeClassifier(mapping=mapping, splitter=splitter, max_cuts=10).fit(X, y)
    tree, counts = model._model_, np.zeros_like(model._model_.counts)
    np.add.at(counts, (model.apply(X), y), 1)
    np.testing.assert_array_equal(counts[tree.is_leaf], tree.counts[tree.is_leaf])
    new, labels = mixed_table(seed=1)
    assert model.score(new, labels) > 0.98
    new.loc[:100, "colour"] = "mauve"
    np.testing.assert_array_equal(model.to_sklearn().predict(new), model.predict(new))
    assert "is missing" in model.export_text()


@pytest.mark.parametrize("settings", [{"mapping": "linear"}, {"mapping": "quantile"}], ids=str)
@pytest.mark.parametrize(
    "pair",
    [
        (0, 1e-8),
        (1, np.nextafter(1, 2)),
        (0, 5e-324),
        (1e308, 1.7e308),
        (-1.7e308, 1.7e308),
        (5, np.nan),
        (1, np.inf),
        (-np.inf, 1),
        (-np.inf, np.inf),
    ],
)
def test_every_map_tells_two_values_apart(settings, pair):
    X, y = np.repeat(pair, 200)[:, None], np.repeat([0, 1], 200)
    assert DyadicDecisionTreeClassifier(**settings).fit(X, y).score(X, y) == 1


def test_a_declared_range_is_halved_and_its_outermost_cells_take_the_rest():
    X = np.random.default_rng(0).uniform([0, -8], [1, 8], (1000, 2))
    model = DyadicDecisionTreeClassifier(feature_range=([0, -8], [1, 8]), reference_size=0)
    model.fit(pd.DataFrame(X, columns=["u", "v"]), X[:, 1] > 2)
    probes = pd.DataFrame({"u": 0.5, "v": [-1e9, 2, np.nextafter(2, 3), 1e9, np.nan]})
    assert model.predict(probes).tolist() == [False, False, True, True, True]
    assert model.get_n_leaves() == 4  # cuts at 0, 4 and 2
    assert model.export_text().count("v <= 2") == 1  # the rules merge what the search could not


def test_without_reference_rows_fit_warns_of_the_columns_that_it_cannot_cut():
    X, y = mixed_table(300)
    X["share"] = np.linspace(-0.01, 1.01, 300)
    with pytest.warns(UserWarning, match="reference_size=0") as caught:
        DyadicDecisionTreeClassifier(reference_size=0).fit(X, y)
    categories, outside = (str(warning.message) for warning in caught)
    assert "never split: 'colour'." in categories
    assert "outside it: 'size'." in outside
    assert caught[0].filename == __file__


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("scale", "settings"), [(1, {}), (9, {"feature_range": (0, 9)}), (9, {"bound": "holdout"})]
)
def test_without_reference_rows_a_known_range_draws_no_warning(scale, settings):
    X, y = noisy_ramp(0, 200, 2)
    DyadicDecisionTreeClassifier(reference_size=0, **settings).fit(X * scale, y)


def test_the_maps_put_the_first_cut_at_the_class_border_the_median_and_the_middle():
    X = np.random.default_rng(0).random((4000, 1)) ** 2
    cuts = [
        Watched(mapping=mapping).fit(X, X[:, 0] > 0.8).prior.cube.cuts[0, 1] for mapping in MAPPINGS
    ]
    assert cuts == pytest.approx([0.8, 0.25, 0.5], abs=0.05)


@pytest.mark.parametrize(("n_rows", "n_stripes"), [(3000, 20), (10_000, 40)])
@pytest.mark.usefixtures("one_key")
def test_the_default_map_stays_near_the_middle_among_many_class_borders(n_rows, n_stripes):
    X = np.random.default_rng(0).random((n_rows + 2000, 2))
    y = (X[:, 0] * n_stripes).astype(int) % 2
    model = DyadicDecisionTreeClassifier().fit(X[:n_rows], y[:n_rows])
    assert model.score(X[n_rows:], y[n_rows:]) > 0.94


def test_cyclic_splits_take_the_columns_in_turn_and_skip_those_that_are_used_up():
    X, y = noisy_ramp(0, 3000, 3)
    X[:, 1] = X[:, 1] > 0.5
    tree = DyadicDecisionTreeClassifier(splitter="cyclic", penalty=0, max_depth=6).fit(X, y)._model_
    inner = ~tree.is_leaf
    assert set(zip(tree.depths[inner], [s.column for s in tree.splits if s], strict=True)) == set(
        enumerate([0, 1, 2, 0, 2, 0])
    )


@pytest.mark.parametrize("objective", ["bound", "adaptive", "density", "uniform", "linear"])
def test_the_damped_default_of_every_objective_is_accurate(objective):
    X, X_test, y, y_test = train_test_split(*load_breast_cancer(return_X_y=True), random_state=0)
    model = DyadicDecisionTreeClassifier(objective=objective).fit(X, y)
    assert 1 - model.score(X_test, y_test) < min(0.11, model.generalization_bound_)
    assert model.generalization_bound_ < 0.2


def test_the_excess_risk_falls_near_the_minimax_rate():
    def excess_risk(n_rows):
        X = rng.random((n_rows, 2))
        y = above(X) ^ (rng.random(n_rows) < 0.1)
        model = DyadicDecisionTreeClassifier(
            splitter="cyclic", objective="adaptive", feature_range=(0, 1), delta=1 / n_rows
        )
        return 0.8 * (1 - model.fit(X, y).score(points, above(points)))

    def above(X):
        return X[:, 1] > 0.5 + 0.25 * np.sin(2 * np.pi * X[:, 0])

    rng = np.random.default_rng(0)
    points = rng.random((100_000, 2))
    small = np.mean([excess_risk(1000) for _ in range(5)])
    assert small < 0.04
    assert excess_risk(100_000) < small * 100**-0.38


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("splitter", "best"),
        ("objective", "gini"),
        ("penalty", "high"),
        ("max_cuts", 0),
        ("max_cuts", 16),
        ("max_depth", -1),
        ("max_cells", 0),
        ("mapping", None),
        ("density_bound", 0.5),
        ("leaf_degree", 6),
        ("bound", "partial"),
        ("feature_range", 1),
        ("feature_range", (1, 1)),
        ("feature_range", (0, np.inf)),
        ("feature_range", (0, [1, 2, 3])),
        ("feature_range", ("low", "high")),
    ],
)
def test_a_bad_setting_is_refused_by_name(name, value):
    with pytest.raises(ValueError, match=name):
        DyadicDecisionTreeClassifier(**{name: value}).fit(*noisy_ramp(0, 20, 2))


def test_a_cube_too_fine_for_memory_is_refused():
    with pytest.raises(ValueError, match="max_cuts can be at most 14"):
        DyadicDecisionTreeClassifier(max_cuts=15).fit(np.eye(4, 1000), [0, 1, 0, 1])


def test_the_middle_does_not_follow_noise():
    """No single cut gains anything on XOR, so two halvings must stay at the medians."""

    def xor(n_rows, seed):
        X = np.random.default_rng(seed).random((n_rows, 2))
        return X, (X[:, 0] > 0.5) ^ (X[:, 1] > 0.5)

    fits = (DyadicDecisionTreeClassifier(max_cuts=2).fit(*xor(10_000, seed)) for seed in range(5))
    assert min(fitted.score(*xor(5000, 99)) for fitted in fits) > 0.94
