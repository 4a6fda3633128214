"""Pictures say what the model does, and users' text stays text."""

import itertools
import pickle
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from sklearn_isca import (
    BoundCurveDisplay,
    BoundedNearestNeighbor,
    BoundedPerceptron,
    GreedyTreeISCA,
    HoldoutCertifier,
    LedgerDisplay,
    PartitionDisplay,
    ProjectionHistogramISCA,
)
from sklearn_isca.bounds import Sieve, Weight, certify

from ..tables import disc, mixed

pytestmark = pytest.mark.usefixtures("figures")

IRIS = load_iris(return_X_y=True, as_frame=True)
BAD_MATHEMATICS = r"$\nosuch{$"


def texts(ax):
    return [text.get_text() for text in ax.texts]


def test_a_small_tree_shows_its_conditions_labels_and_route_for_missing_values():
    X = pd.DataFrame({"dose": [1.0, 3.0, np.nan] * 100})
    ax = GreedyTreeISCA().fit(X, ["ill", "well", "ill"] * 100).plot()
    assert {"dose <= 2", "dose > 2", "ill", "well", "200 of 200 rows"} <= set(texts(ax))
    heights = {text.get_text(): text.get_position()[1] for text in ax.texts}
    assert ax.lines[0].get_ydata()[0] == heights["ill"]


@pytest.mark.parametrize("n_leaves", [5, 40])
def test_no_text_overlaps_or_leaves_the_figure(n_leaves):
    ax = GreedyTreeISCA(penalty=0, max_leaf_nodes=n_leaves).fit(*mixed(1200)).plot()
    ax.figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in ax.texts]
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
    assert all(ax.figure.bbox.count_contains(box.corners()) == 4 for box in boxes)


def test_a_large_tree_is_cut_short(deep_tree, figures):
    _, ax = figures.subplots()
    assert deep_tree.plot(ax, max_leaves=4) is ax
    assert "1,998 more leaves" in texts(ax)
    with pytest.raises(ValueError, match="max_leaves"):
        deep_tree.plot(max_leaves=0)


def test_a_single_leaf():
    assert texts(GreedyTreeISCA().fit([[0]] * 5, ["a"] * 5).plot())[:2] == ["a", "5 of 5 rows"]


@pytest.mark.parametrize("kind", [GreedyTreeISCA, ProjectionHistogramISCA])
def test_dollars_and_underscores_stay_text(kind):
    X = pd.DataFrame({BAD_MATHEMATICS: [BAD_MATHEMATICS, "b"] * 50, "$x^$": [0, 1, 2, 3] * 25})
    y = [BAD_MATHEMATICS, "_hidden"] * 50
    model = kind().fit(X, y)
    partition = PartitionDisplay.from_estimator(model, X, y).ax_
    ledger = LedgerDisplay(certify([Weight(BAD_MATHEMATICS, 1)], n_samples=9, n_errors=0)).plot()
    for ax in model.plot(), partition, ledger.ax_:
        ax.figure.draw_without_rendering()  # raises on what it takes for bad mathematics
    assert [text.get_text() for text in partition.get_legend().get_texts()] == y[:2]


@pytest.mark.parametrize(
    "kind", [GreedyTreeISCA, ProjectionHistogramISCA, BoundedPerceptron, BoundedNearestNeighbor]
)
def test_the_partition_is_what_predict_gives(kind):
    X, y = disc(500)
    y &= X[:, 0] > 0.2 * X[:, 1]  # so that swapped axes would show
    y |= X[:, 0] > 0.5
    model = kind().fit(X, y)
    display = PartitionDisplay.from_estimator(model, X, y, grid_resolution=30)
    left, right, bottom, top = display.surface_.get_extent()
    steps = (np.arange(30) + 0.5) / 30
    grid = np.meshgrid(left + steps * (right - left), bottom + steps * (top - bottom))
    expected = model.predict(np.stack(grid, axis=-1).reshape(-1, 2))
    assert_array_equal(display.response.ravel(), expected)
    assert set(expected) == {0, 1}


@pytest.mark.parametrize("features", [("job", "seen"), ("is member", "wait"), (-3, 0)])
def test_a_saved_model_has_the_same_partition_on_any_columns(features):
    X, y = mixed(600)
    model = GreedyTreeISCA(penalty=0, max_leaf_nodes=12).fit(X, y)
    first, second = (
        PartitionDisplay.from_estimator(m, X, y, features=features, grid_resolution=20)
        for m in (model, pickle.loads(pickle.dumps(model)))
    )
    assert_array_equal(first.response, second.response)
    second.figure_.draw_without_rendering()


def test_categories_label_their_own_regions():
    X = pd.DataFrame({"kind": ["a", "b", "b", "c", "c", "c"] * 50, "size": np.arange(300)})
    display = PartitionDisplay.from_estimator(GreedyTreeISCA().fit(X, X["kind"]), X)
    assert [tick.get_text() for tick in display.ax_.get_xticklabels()] == ["c", "b", "a"]
    assert display.response[0].tolist() == ["c", "b", "a"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"features": (0, 0)}, "two different columns"),
        ({"features": 0}, "two different columns"),
        ({"features": (0, "petal")}, "no such column"),
        ({"grid_resolution": 1}, "grid_resolution"),
        ({"y": [0, 1]}, "inconsistent numbers"),
    ],
)
def test_bad_arguments_of_the_partition(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        PartitionDisplay.from_estimator(GreedyTreeISCA().fit(*IRIS), IRIS[0], **arguments)


def test_estimators_that_a_display_cannot_read():
    with pytest.raises(TypeError, match="DecisionBoundaryDisplay"):
        PartitionDisplay.from_estimator(HoldoutCertifier(GreedyTreeISCA()).fit(*IRIS), IRIS[0])
    with pytest.raises(TypeError, match="get_certificate"):
        LedgerDisplay.from_estimator(make_pipeline(GreedyTreeISCA()).fit(*IRIS))
    with pytest.raises(TypeError, match="with a penalty"):
        BoundCurveDisplay.from_estimator(DecisionTreeClassifier(), *IRIS)


def test_the_curve_holds_the_figures_of_separate_fits():
    (X, y), test = disc(500), disc(300, seed=1)
    display = BoundCurveDisplay.from_estimator(GreedyTreeISCA(), X, y, *test, penalties=[0, 1, 99])
    models = [GreedyTreeISCA(penalty=penalty).fit(X, y) for penalty in (99, 1, 0)]
    bound, test_error, training_error = (line.get_ydata() for line in display.lines_)
    assert_array_equal(display.lines_[0].get_xdata(), [model.get_n_leaves() for model in models])
    assert_allclose(bound, [model.generalization_bound_ for model in models])
    assert_allclose(test_error, [1 - model.score(*test) for model in models])
    assert_allclose(training_error, [1 - model.score(X, y) for model in models])


@pytest.mark.parametrize("kind", [BoundedPerceptron, BoundedNearestNeighbor])
def test_the_curve_of_a_learner_without_leaves(kind):
    display = BoundCurveDisplay.from_estimator(kind(), *disc(300), penalties=[0, 1])
    assert display.ax_.get_xlabel() == "corrections"
    assert display.sizes[0] == kind(penalty=0).fit(*disc(300)).n_updates_


def test_an_unseeded_curve_counts_the_same_rows_in_every_fit():
    estimator = GreedyTreeISCA(random_state=None)
    display = BoundCurveDisplay.from_estimator(estimator, *disc(300), penalties=[1] * 4)
    assert len(set(display.bounds)) == 1


@pytest.mark.parametrize("n_lines", [0, 3, 50])
def test_the_bars_add_up_to_the_whole_price(n_lines):
    certificate = certify([Weight("w", k) for k in range(n_lines)], n_samples=9000, n_errors=5)
    bars = LedgerDisplay(certificate).plot().bars_
    assert len(bars) <= 21
    assert sum(bar.get_width() for bar in bars) == pytest.approx(
        certificate.complexity + np.log(20)
    )


def test_an_infinite_price_is_drawn():
    node = Sieve.geometric(first=1, ratio=2, shells=2).node([99])
    assert "inf" in texts(LedgerDisplay(certify([node], n_samples=9, n_errors=0)).plot().ax_)


def test_without_matplotlib(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    model = GreedyTreeISCA().fit(*IRIS)
    for draw in model.plot, LedgerDisplay(model.certificate_).plot:
        with pytest.raises(ImportError, match="'plot' extra"):
            draw()
