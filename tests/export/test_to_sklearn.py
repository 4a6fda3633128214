"""The copy predicts the same, or says that it does not; and the real libraries accept it."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_iris, load_wine
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier, export_text, plot_tree

from sklearn_isca import DyadicDecisionTreeClassifier, GreedyTreeISCA

from ..persistence.test_saving import through_skops
from ..tables import disc, mixed, with_new_categories

pytestmark = pytest.mark.filterwarnings("ignore:If you convert")

UNSEEN = with_new_categories(mixed(600, seed=1, clocks=False)[0])
WINE = load_wine(return_X_y=True, as_frame=True)


def stump(first, second):
    X = pd.DataFrame({"x": [first, second] * 200})
    return GreedyTreeISCA().fit(X, [0, 1] * 200), X


def run_onnx(copy, X):
    # skl2onnx imports classes that scikit-learn 1.10 no longer has.
    skl2onnx = pytest.importorskip("skl2onnx", exc_type=ImportError)
    runtime = pytest.importorskip("onnxruntime")
    X = np.asarray(X, dtype=np.float32)
    graph = skl2onnx.to_onnx(copy, X[:1], options={"zipmap": False})
    return runtime.InferenceSession(graph.SerializeToString()).run(None, {"X": X})


@pytest.fixture(
    scope="module",
    params=[GreedyTreeISCA(penalty=0), DyadicDecisionTreeClassifier(max_depth=3)],
    ids=["greedy", "dyadic"],
)
def wine_tree(request):
    return request.param.fit(*WINE)


def test_numeric_columns_give_a_plain_tree(wine_tree):
    copy, X = wine_tree.to_sklearn(), WINE[0]
    assert type(copy) is DecisionTreeClassifier
    assert (copy.get_n_leaves(), copy.get_depth()) == (
        wine_tree.get_n_leaves(),
        wine_tree.get_depth(),
    )
    assert_array_equal(copy.apply(X), wine_tree.apply(X))
    assert_allclose(copy.predict_proba(X), wine_tree.predict_proba(X))
    assert_array_equal(pickle.loads(pickle.dumps(copy)).predict(X), wine_tree.predict(X))


@pytest.mark.parametrize("saved", [False, True])
def test_categories_missing_values_and_new_categories(tree_without_clocks, saved):
    model = pickle.loads(pickle.dumps(tree_without_clocks)) if saved else tree_without_clocks
    copy = model.to_sklearn()
    assert isinstance(copy, Pipeline)
    assert_array_equal(copy.predict(UNSEEN), model.predict(UNSEEN))
    assert_allclose(copy.predict_proba(UNSEEN), model.predict_proba(UNSEEN))


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA])
@pytest.mark.parametrize("dtype", [object, "string", "str", "category"])
@pytest.mark.parametrize("labels", [[0, 1, 1, 1], [0, 1, 1, 0], [0, 0, 0, 1]])
def test_every_spelling_of_a_missing_value(missing, dtype, labels):
    X = pd.DataFrame({"x": pd.Series(["a", "b", "c", missing] * 60, dtype=dtype)})
    assert GreedyTreeISCA().fit(X, labels * 60).to_sklearn().predict(X[:4]).tolist() == labels


def test_other_containers():
    pl = pytest.importorskip("polars")
    rows = [[0.5, "a"], [1.5, "a"], [0.5, "b"], [None, None]] * 60
    y = [0, 1, 1, 2] * 60
    inputs = [
        np.array(rows, dtype=object),
        pl.DataFrame(rows, schema=["size", "kind"], orient="row"),
        pd.DataFrame(rows),
        sparse.csr_matrix([[0, 0], [1, 0], [0, 2], [1, 2]] * 60),
    ]
    for X in inputs:
        assert GreedyTreeISCA().fit(X, y).to_sklearn().predict(X).tolist() == y


def test_numbers_that_are_categories():
    X, y = np.array([[1.0], [2.0], [3.0], [np.nan]] * 60), [0, 1, 0, 1] * 60
    assert GreedyTreeISCA(categorical_features=[0]).fit(X, y).to_sklearn().predict(X).tolist() == y


@pytest.mark.parametrize("X", [[[1.0]] * 9, pd.DataFrame({"x": ["a"] * 9})])
def test_a_single_leaf(X):
    assert GreedyTreeISCA().fit(X, ["k"] * 9).to_sklearn().predict(X).tolist() == ["k"] * 9


def test_a_class_that_the_search_never_saw():
    X, y = np.arange(200.0)[:, None], np.repeat(["b", "c"], 100)
    for row in range(4):
        y[row] = "a"
        model = GreedyTreeISCA(bound="holdout").fit(X, y)
        assert_allclose(model.to_sklearn().predict_proba(X), model.predict_proba(X), atol=2e-9)
        y[row] = "b"


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_value_on_the_cut(dtype):
    model = GreedyTreeISCA().fit(np.array([[0.05], [0.15]] * 200, dtype=dtype), [0, 1] * 200)
    assert "x[0] <= 0.1" in model.export_text()
    on_cut = np.array([[0.1]], dtype=dtype)
    assert model.to_sklearn().predict(on_cut) == model.predict(on_cut)


def test_a_split_on_missing_values_alone():
    model, X = stump(5, np.nan)
    assert model.to_sklearn().predict(X[:2]).tolist() == [0, 1]


@pytest.mark.parametrize(
    ("first", "second", "cause"),
    [
        (20240103, 20240104, "merges values of x"),
        (1.0, np.nextafter(1, 2), "merges values of x"),
        (1e308, 1.7e308, "float32"),
        (0, 1e-60, "merges values of x"),
        (pd.Timestamp("2024-01-01"), pd.Timestamp("2025-01-01"), "cannot read times"),
    ],
)
def test_it_refuses_what_it_cannot_copy(first, second, cause):
    with pytest.raises(ValueError, match=cause):
        stump(first, second)[0].to_sklearn()


def test_it_warns_of_a_few_merged_rows_among_many():
    x = np.tile([0.0, 20240103, 30000000], 10_000)
    x[[5, 8, 11, 14, 17, 20]] = 20240104
    model = GreedyTreeISCA(penalty=0, reference_size=0.9).fit(x[:, None], x > 20240103)
    with pytest.warns(UserWarning, match="differs on") as caught:
        copy = model.to_sklearn()
    differing = (copy.predict(x[:, None]) != model.predict(x[:, None])).sum()
    assert f"differs on {differing:,} of 30,000 rows" in str(caught[0].message)


def test_it_checks_the_rows_that_it_is_given():
    model, X = stump(0.05, 0.15)
    just_past = pd.DataFrame({"x": [np.nextafter(0.1, 1)]})
    assert model.to_sklearn(X).predict(just_past) != model.predict(just_past)
    with pytest.raises(ValueError, match="differs on 1 of 1 rows"):
        model.to_sklearn(just_past)


def test_it_refuses_polynomial_leaves():
    model = DyadicDecisionTreeClassifier(leaf_degree=2, max_depth=1).fit(*disc(1000))
    with pytest.raises(ValueError, match="leaf_degree=0"):
        model.to_sklearn()


def test_plot_tree_and_export_text(tree_without_clocks, figures):
    copy = tree_without_clocks.to_sklearn()
    names = copy[0].get_feature_names_out()
    boxes = plot_tree(copy[-1], feature_names=names, class_names=copy.classes_, max_depth=1)
    assert any(name in boxes[0].get_text() for name in names)
    assert export_text(copy[-1], max_depth=99).count("class:") == copy[-1].get_n_leaves()


def test_shap_values_add_up(wine_tree, tree_without_clocks):
    shap = pytest.importorskip("shap")
    pipeline = tree_without_clocks.to_sklearn()
    cases = [
        (wine_tree.to_sklearn(), WINE[0], wine_tree.predict_proba(WINE[0])),
        (pipeline[-1], pipeline[0].transform(UNSEEN), tree_without_clocks.predict_proba(UNSEEN)),
    ]
    for copy, X, shares in cases:
        values = shap.TreeExplainer(copy)(X)
        assert_allclose(values.values.sum(axis=1) + values.base_values, shares, atol=1e-6)


def test_shap_with_a_leaf_of_no_weight():
    shap = pytest.importorskip("shap")
    X, y = WINE
    model = GreedyTreeISCA(penalty=0, class_weight={0: 0, 1: 1, 2: 1}).fit(X, y)
    assert np.isfinite(shap.TreeExplainer(model.to_sklearn())(X).values).all()


def test_onnx_predicts_the_same(wine_tree):
    labels, shares = run_onnx(wine_tree.to_sklearn(), WINE[0])
    assert_array_equal(labels, wine_tree.predict(WINE[0]))
    assert_allclose(shares, wine_tree.predict_proba(WINE[0]), atol=1e-6)


def test_onnx_behind_the_encoder():
    # skl2onnx imports classes that scikit-learn 1.10 no longer has.
    skl2onnx = pytest.importorskip("skl2onnx", exc_type=ImportError)
    runtime = pytest.importorskip("onnxruntime")
    X, y = mixed(800)
    X = X[["dose (mg)", "job"]].set_axis(["dose", "job"], axis=1).astype({"dose": np.float32})
    model = GreedyTreeISCA(penalty=0, max_leaf_nodes=12).fit(X, y)
    X = X.dropna().replace("clerk", "astronaut")
    types = skl2onnx.common.data_types
    inputs = [
        ("dose", types.FloatTensorType([None, 1])),
        ("job", types.StringTensorType([None, 1])),
    ]
    graph = skl2onnx.to_onnx(model.to_sklearn(), initial_types=inputs)
    session = runtime.InferenceSession(graph.SerializeToString())
    labels, _ = session.run(None, {name: X[[name]].to_numpy() for name in X})
    assert_array_equal(labels, model.predict(X))


@pytest.mark.parametrize("dtype", [bool, np.int64, np.float64, "category"])
def test_onnx_with_text_beside_another_type(dtype):
    skl2onnx = pytest.importorskip("skl2onnx", exc_type=ImportError)
    runtime = pytest.importorskip("onnxruntime")
    X = pd.DataFrame({"job": list("aabbcc") * 50, "flag": pd.Series([0, 1] * 150).astype(dtype)})
    y = [0, 1, 2, 3, 0, 1] * 50
    copy = GreedyTreeISCA().fit(X, y).to_sklearn()
    assert copy.predict(X).tolist() == y
    X = X.assign(flag=X["flag"].to_numpy())
    session = runtime.InferenceSession(skl2onnx.to_onnx(copy, X[:1]).SerializeToString())
    assert session.run(None, {name: X[[name]].to_numpy() for name in X})[0].tolist() == y


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("penalty", [0, 0.3])
def test_shap_with_background_rows_that_lie_on_the_cuts(dtype, penalty):
    shap = pytest.importorskip("shap")
    X, y = load_iris(return_X_y=True)
    X = X.astype(dtype)
    for seed in range(10):
        model = GreedyTreeISCA(penalty=penalty, random_state=seed).fit(X, y)
        explainer = shap.TreeExplainer(model.to_sklearn(), X[:100])
        totals = explainer.shap_values(X).sum(axis=1) + explainer.expected_value
        assert_allclose(totals, model.predict_proba(X), atol=1e-5)


@pytest.mark.parametrize("dtype", [object, "category"])
@pytest.mark.parametrize("values", [(None, "a"), ("a", None), (np.nan, "a")])
def test_a_copy_with_missing_categories_loads_from_skops(values, dtype):
    X = pd.DataFrame({"x": pd.Series(values * 200, dtype=dtype)})
    copy = through_skops(GreedyTreeISCA().fit(X, [0, 1] * 200).to_sklearn())
    assert copy.predict(X[:2]).tolist() == [0, 1]


@pytest.mark.parametrize("container", [sparse.csr_matrix, sparse.csc_array])
@pytest.mark.parametrize(("last", "categorical"), [(3, [0]), (np.nan, [0]), (np.nan, None)])
def test_sparse_input_with_categories_or_missing_values(container, last, categorical):
    X, y = container([[0, 1], [1, 0], [2, 0], [last, 1], [2, 5]] * 50), [0, 1, 0, 1, 2] * 50
    copy = GreedyTreeISCA(categorical_features=categorical).fit(X, y).to_sklearn()
    assert copy.predict(X).tolist() == y


@pytest.mark.parametrize("container", [np.array, sparse.csr_matrix])
@pytest.mark.parametrize("value", [np.inf, -np.inf, 1e300])
def test_it_says_that_the_copy_cannot_take_infinite_values(container, value):
    rows = np.array([[1, 0], [2, 0]] * 50 + [[1, value]])
    model = GreedyTreeISCA().fit(container(rows), rows[:, 0] > 1)
    with pytest.warns(UserWarning, match=r"cannot take rows with infinite values.*x\[1\]"):
        copy = model.to_sklearn()
    assert_array_equal(copy.predict(rows.clip(-1e38, 1e38)), rows[:, 0] > 1)


def test_no_warning_about_onnx_without_missing_values():
    X = np.array([[1.0], [1.0], [2.0]] * 100)
    model = GreedyTreeISCA().fit(X, X[:, 0] > 1)
    assert "<= 1.5 or missing" in model.export_text()
    with warnings.catch_warnings(action="error"):
        model.to_sklearn()
    with pytest.warns(UserWarning, match="skl2onnx"):
        model.to_sklearn([[np.nan]])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_float32_values_on_and_beside_the_cuts(dtype):
    X, y = disc(600)
    model = GreedyTreeISCA(penalty=0).fit(X.astype(dtype), y)
    copy = model.to_sklearn()
    cuts = copy.tree_.threshold.astype(np.float32)
    values = np.concatenate([cuts, np.nextafter(cuts, 9), np.nextafter(cuts, -9)])
    grid = np.stack(np.meshgrid(values, values), axis=-1).reshape(-1, 2)
    assert_array_equal(copy.apply(grid), model.apply(grid))


def test_onnx_with_values_on_and_beside_the_cuts():
    X, y = disc(600)
    copy = GreedyTreeISCA(penalty=0).fit(X, y).to_sklearn()
    cuts = copy.tree_.threshold.astype(np.float32)
    values = np.concatenate([cuts, np.nextafter(cuts, 9), np.nextafter(cuts, -9)])
    grid = np.stack(np.meshgrid(values, values), axis=-1).reshape(-1, 2)
    assert_array_equal(run_onnx(copy, grid)[0], copy.predict(grid))


@pytest.mark.parametrize("labels", [[0, 1, 0], [0, 1, 1], [0, 0, 1]])
def test_onnx_differs_on_missing_values_only_after_a_warning(labels):
    X = np.array([[1.0], [2.0], [np.nan]] * 100)
    model = GreedyTreeISCA().fit(X, labels * 100)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        copy = model.to_sklearn()
    assert copy.predict(X[:3]).tolist() == labels
    assert (run_onnx(copy, X[:3])[0].tolist() != labels) == bool(caught)
