"""Column types and containers are used as they are, and left as they were."""

import datetime as dt
import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from sklearn_isca import GreedyTreeISCA
from sklearn_isca._input.table import read_table

from .samples import LABELS, assert_told_apart, blobs, column, twice, two

NOON = dt.datetime(2024, 1, 3, 12)
SECOND = dt.timedelta(seconds=1)


def in_polars(first, second, dtype=None):
    return pl.DataFrame({"a": pl.Series(twice(first, second), dtype=dtype)})


CONTAINERS = {
    "lists": [[value, 1.5] for value in twice("u", "v")],
    "unicode array": column("ü", "ū"),
    "bytes array": column(b"u", b"v"),
    "object array": column("u", None, object),
    "bool array": column(False, True),
    "float16": column(0.1, 0.2, np.float16),
    "longdouble": column(0.1, 0.2, np.longdouble),
    "big-endian": column(1, 2, ">f8"),
    "uint64": column(1, 2**64 - 1, np.uint64),
    "masked": np.ma.masked_array(column(1, 1), mask=column(False, True)),
    "object": two("u", "v", object),
    "mixed object": two("1", 1, object),
    "empty text and missing": two("", None, object),
    "text that spells nan": two("nan", np.nan, object),
    "string": two("u", pd.NA, "string"),
    "category": two("u", "v", pd.CategoricalDtype(["unused", "v", "u"])),
    "numeric category": two(3, None, "category"),
    "intervals": pd.DataFrame({"a": pd.cut(twice(1, 9), 2)}),
    "bool": two(False, True),
    "boolean": two(False, pd.NA, "boolean"),
    "Int64": two(5, pd.NA, "Int64"),
    "Float32": two(0.5, pd.NA, "Float32"),
    "sparse column": two(0.0, 1.0, "Sparse[float]"),
    "decimals": two(Decimal("0.1"), Decimal("0.2")),
    "times": two(NOON, NOON + SECOND),
    "time and missing": two(NOON, pd.NaT),
    "zoned times": two(NOON, NOON + SECOND, "datetime64[ns, UTC]"),
    "dates": two(NOON.date(), dt.date(2024, 1, 4)),
    "times of day": two(dt.time(1), dt.time(2)),
    "durations": two(SECOND, 2 * SECOND),
    "periods": two("2024-01", "2024-02", "period[M]"),
    "Arrow string": two("u", None, pd.ArrowDtype(pa.string())),
    "Arrow integer": two(5, None, pd.ArrowDtype(pa.int64())),
    "Arrow bool": two(True, None, pd.ArrowDtype(pa.bool_())),
    "Arrow table": pa.table({"a": pa.array(twice("u", "v")).dictionary_encode()}),
    "numbered columns": pd.DataFrame({7: twice("u", "v"), 3: 1.0}),
    "polars string": in_polars("u", None),
    "polars categorical": in_polars("u", "v", pl.Categorical),
    "polars enum": in_polars("u", "v", pl.Enum(["v", "u"])),
    "polars integer": in_polars(5, None),
    "polars bool": in_polars(True, None),
    "polars dates": in_polars(NOON.date(), dt.date(2024, 1, 4)),
    "polars Int128": in_polars(5, 2**100, pl.Int128),
    "polars times of day": in_polars(dt.time(1), dt.time(2)),
    "Arrow nanoseconds of a day": pa.table({"a": pa.array(twice(1, 2), pa.time64("ns"))}),
    "Arrow batch": pa.record_batch({"a": pa.array(twice(1, None), pa.int8())}),
    "Arrow decimals": pa.table({"a": twice(Decimal("0.1"), Decimal("0.2"))}),
    "integers beyond floats": two(-(10**400), 10**400, object),
    "months": column(1, 2, "timedelta64[M]"),
    "polars decimals": in_polars(Decimal("0.1"), Decimal("0.2")),
}


@pytest.mark.parametrize("name", CONTAINERS)
def test_used_as_it_is(make_default, name):
    assert_told_apart(make_default(), CONTAINERS[name])


def test_every_kind_of_missing_value_is_the_same(make):
    model = make().fit(two("u", None, object), LABELS)
    later = pd.DataFrame({"a": pd.Series(["u", None, np.nan, pd.NA, pd.NaT], dtype=object)})
    assert model.predict(later).tolist() == [0, 1, 1, 1, 1]


def test_a_category_is_known_by_its_value_in_any_container(make_on_tables):
    model = make_on_tables().fit(two("u", "v", "category"), LABELS)
    for later in two("u", "v", pd.CategoricalDtype(["v", "u"])), in_polars("u", "v"):
        assert (model.predict(later) == LABELS).all()


ORDERED = {
    "periods": pd.DataFrame({"a": pd.period_range("1990-01", periods=400, freq="M")}),
    "times of day": pd.DataFrame({"a": [dt.time(*divmod(k, 60)) for k in range(400)]}),
    "polars": pl.DataFrame({"a": [dt.time(*divmod(k, 60)) for k in range(400)]}),
    "Arrow": pa.table({"a": pa.array(np.arange(400, dtype=np.int32), pa.time32("s"))}),
}


@pytest.mark.parametrize("name", ORDERED)
def test_periods_and_times_of_day_are_ordered(make_on_tables, name):
    assert make_on_tables().fit(ORDERED[name], LABELS).generalization_bound_ < 0.15


def test_a_sparse_frame_is_read_as_a_sparse_matrix():
    matrix = sparse.random(300, 40, density=0.05, format="csr", random_state=0).toarray()
    X = pd.DataFrame(matrix).astype(pd.SparseDtype(float, 0))
    for frame in X, X.astype({3: float, 0: float}):
        table = read_table(frame)
        assert table.matrix.nnz == np.count_nonzero(matrix)
        np.testing.assert_array_equal(table.matrix.toarray(), matrix)


def test_layouts_give_the_same_model_and_are_left_unchanged(make, tmp_path):
    X, y = blobs()
    X[::7, 1] = np.nan
    np.save(tmp_path / "X.npy", X)
    expected, labels = make().fit(X.copy(), y), y.copy()
    for layout in np.load(tmp_path / "X.npy", mmap_mode="r"), np.asfortranarray(X), X.copy():
        model = make().fit(layout, labels)
        assert model.certificate_ == expected.certificate_
        assert (model.predict(layout) == expected.predict(X)).all()
        np.testing.assert_array_equal(layout, X)
        np.testing.assert_array_equal(labels, y)


def test_a_frame_is_left_unchanged(make):
    X = two(5, pd.NA, "Int64")
    make().fit(X, LABELS).predict(X)
    pd.testing.assert_frame_equal(X, two(5, pd.NA, "Int64"))


@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array])
def test_sparse_gives_the_model_of_its_dense_form(make, kind):
    X, y = blobs()
    X[X < 0.5] = 0
    dense, model = make().fit(X, y), make().fit(kind(X), y)
    assert model.generalization_bound_ == pytest.approx(dense.generalization_bound_, rel=1e-12)
    assert (model.predict(kind(X)) == dense.predict(X)).all()


def test_sparse_is_not_copied_into_dense_floats(make_on_tables):
    n_rows, n_columns = 6000, 1500
    X = sparse.random(n_rows, n_columns, density=0.002, format="lil", random_state=0)
    y = np.arange(n_rows) % 2
    X[:, 0] = y[:, None]
    X = X.tocsr()
    make_on_tables().fit(X[:50], y[:50])  # compile first
    tracemalloc.start()
    try:
        make_on_tables().fit(X, y).predict(X)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 0.6 * 8 * n_rows * n_columns


@pytest.mark.parametrize(
    ("columns", "named"), [(["b", "a", "c"], "'a'"), (["a", "b", "z"], "z"), (["a", "b"], "c")]
)
def test_other_columns_in_predict_are_named(make_default, columns, named):
    X, y = blobs()
    model = make_default().fit(pd.DataFrame(X, columns=["a", "b", "c"]), y)
    with pytest.raises(ValueError, match=rf"(?s)feature names.*(- |\[){named}"):
        model.predict(pd.DataFrame(X[:, : len(columns)], columns=columns))


@pytest.mark.parametrize("value", [[1, 2], {"k": 1}, 1j])
def test_a_column_of_other_things_is_named(make_default, value):
    X = pd.DataFrame({"fine": 1.0, "odd": pd.Series([value] * 400)})
    with pytest.raises((TypeError, ValueError), match="'odd'"):
        make_default().fit(X, LABELS)


@pytest.mark.parametrize(
    "frame",
    [
        lambda values: pd.DataFrame({"key": pd.array(values, dtype="Int64")}),
        lambda values: pl.DataFrame({"key": values}),
        lambda values: pa.table({"key": values}),
    ],
    ids=["pandas", "polars", "Arrow"],
)
def test_large_integers_beside_a_missing_value_stay_apart_as_categories(frame):
    keys = [2**60, 2**60 + 1]
    model = GreedyTreeISCA(categorical_features=["key"])
    model.fit(frame([*twice(*keys), None]), [*LABELS, 0])
    assert model.predict(frame(keys)).tolist() == [0, 1]
    assert model.predict(frame([*keys, None]))[:2].tolist() == [0, 1]
