"""Labels, and samples with little to learn from."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from .samples import LABELS, blobs, column, twice

KINDS = {
    "strings": np.array(twice("no", "yes")),
    "object strings": pd.Series(twice("no", "yes"), dtype=object),
    "category": pd.Series(twice("no", "yes"), dtype="category"),
    "booleans": np.array(twice(True, False)),
    "signs": np.array(twice(-1, 1), dtype=np.int8),
    "whole floats": np.array(twice(2.0, 7.0)),
    "huge integers": np.array(twice(2**60, 2**60 + 1)),
    "nullable integers": pd.Series(twice(3, 9), dtype="Int64"),
    "nullable booleans": pd.Series(twice(False, True), dtype="boolean"),
    "polars": pl.Series(twice("no", "yes")),
    "list": twice("no", "yes"),
}


@pytest.mark.parametrize("kind", KINDS)
def test_labels_come_back_in_their_type(make_default, kind):
    y, X = KINDS[kind], column(1, 2)
    predicted = make_default().fit(X, y).predict(X).tolist()
    expected = y if isinstance(y, list) else y.to_list() if hasattr(y, "to_list") else y.tolist()
    assert predicted == expected
    assert type(predicted[0]) is type(expected[0])


def test_labels_and_groups_of_128_bits_are_read(make_default):
    y, groups = pl.Series(LABELS, dtype=pl.Int128), pl.Series(range(400), dtype=pl.Int128)
    assert (make_default().fit(column(1, 2), y, groups).predict(column(1, 2)) == LABELS).all()


def test_a_sparse_column_of_labels_is_read(make_default):
    X = column(1, 2)
    assert (make_default().fit(X, sparse.csr_array(LABELS[:, None])).predict(X) == LABELS).all()


@pytest.mark.parametrize(
    ("y", "cause"),
    [
        (twice(1, np.nan), "missing"),
        (twice("a", None), "missing"),
        (twice("a", np.nan), "missing"),
        (pd.Series(twice(1, None), dtype="Int64"), "missing"),
        (twice(0.5, 1.5), "continuous"),
        (np.array(twice("a", 1), dtype=object), "label type"),
        (sparse.csr_array(np.c_[LABELS, LABELS]), "1d.*sparse"),
        (LABELS[1:], "inconsistent"),
        (np.c_[LABELS, LABELS], "1d"),
    ],
)
def test_bad_labels_are_named(make_default, y, cause):
    with pytest.raises(ValueError, match=cause):
        make_default().fit(column(1, 2), y)


@pytest.mark.parametrize(
    ("X", "y", "least_bound"),
    [
        (blobs()[0], np.ones(400, dtype=int), 0),
        (np.array([[1.0, 2.0]]), np.array(["only"]), 0.5),
        (np.array([[1.0], [1.0]]), np.array([0, 1]), 0.5),
        (np.ones((400, 3)), (np.arange(400) % 4 == 0).astype(int), 0.25),
        (np.ones((400, 3)), LABELS, 0.5),
    ],
    ids=["one class", "one row", "two rows", "constant columns", "opposite labels"],
)
def test_nothing_to_learn_gives_a_constant_model(make_multiclass, X, y, least_bound):
    model = make_multiclass().fit(X, y)
    assert len(set(model.predict(np.vstack([X, X + 5, X - 5])))) == 1
    assert least_bound < model.generalization_bound_ <= 1
    assert model.certificate_.verify()


@pytest.mark.usefixtures("one_key")
def test_rows_sorted_by_label_do_as_well(make):
    (X, y), test = blobs(3000), blobs(3000, seed=1)
    order = np.argsort(y, kind="stable")
    shuffled, ordered = make().fit(X, y), make().fit(X[order], y[order])
    assert ordered.score(*test) > shuffled.score(*test) - 0.03
    assert ordered.generalization_bound_ < shuffled.generalization_bound_ + 0.04


def test_a_class_of_one_row_keeps_its_place(make_multiclass):
    X, y = blobs()
    model = make_multiclass().fit(X, np.append(y[:-1], -1))
    assert model.classes_.tolist() == [-1, 0, 1]
    assert model.score(X, y) > 0.85
    if hasattr(model, "predict_proba"):
        assert (model.classes_[model.predict_proba(X).argmax(axis=1)] == model.predict(X)).all()
