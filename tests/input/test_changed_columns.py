"""A column that is written in another way in ``predict`` gives the same answers, or a message."""

import datetime as dt
import pickle
from contextlib import suppress

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris
from sklearn.naive_bayes import BernoulliNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils import get_tags

from sklearn_isca import GreedyTreeISCA, HoldoutCertifier, InputWarning, ProjectionHistogramISCA

from ..persistence.test_saved_files import load
from .samples import LABELS, two

pytestmark = pytest.mark.filterwarnings("error::sklearn_isca.InputWarning")

JOBS = two("clerk", "nurse")
DAYS = dt.datetime(2021, 3, 1), dt.datetime(2022, 3, 1)
DATES = two(*DAYS, "datetime64[ns]")

# What fit saw, what predict gets, and the value that the message shows.
CHANGES = {
    "codes to text": (two(10115, 80331, "category"), two("10115", "80331"), "'10115'"),
    "text to category": (two("10115", "80331"), two(10115, 80331, "category"), "10115"),
    "text to object": (two("10115", "80331"), two(10115, 80331, object), "10115"),
    "text to integers": (two("10115", "80331"), two(10115, 80331), "10115"),
    "a decimal point": (two("1", "2"), two("1.0", "2.0"), "'1.0'"),
    "capitals": (JOBS, two("Clerk", "Nurse"), "'Clerk'"),
    "small letters": (two("Clerk", "Nurse"), JOBS, "'clerk'"),
    "a second capital": (two("New york", "San jose"), two("New York", "San Jose"), "'New York'"),
    "a space": (JOBS, two(" clerk", " nurse"), "' clerk'"),
    "bytes": (JOBS, two(b"clerk", b"nurse"), "b'clerk'"),
    "integer codes": (JOBS, two(0, 1), "0"),
    "codes in polars": (JOBS, pl.from_pandas(two(0, 1)), "0"),
    "dates to nanoseconds": (DATES, DATES.astype("int64"), "1614556800000000000"),
    "dates to digits": (DATES, two(20210301, 20220301), "20210301"),
    "digits to dates": (two(20210301, 20220301), DATES, "2021-03-01"),
    "dates to durations": (DATES, DATES - DAYS[0], "0"),
}


@pytest.mark.parametrize("name", CHANGES)
def test_the_message_names_the_column_a_value_and_the_remedy(make_any, name):
    fitted, given, value = CHANGES[name]
    model = make_any().fit(fitted, LABELS)
    model.predict(fitted)
    for n_rows in 1, 400:
        with pytest.raises(InputWarning, match=rf"Column 'a' .*{value}.*(column\.|pd\.)"):
            model.predict(given[:n_rows])


def test_the_warning_points_at_the_caller_and_survives_saving(make_any):
    model = pickle.loads(pickle.dumps(make_any().fit(JOBS, LABELS)))
    with pytest.warns(InputWarning) as caught:
        model.predict(two(" clerk", " nurse"))
    assert [warning.filename for warning in caught] == [__file__]


def test_a_model_of_the_first_format_notices_numbers_for_text():
    model = load(1, "pickle")["models"]["greedy"]
    X = pd.DataFrame(1, index=[0], columns=model.feature_names_in_)
    with pytest.raises(InputWarning, match="held text in fit, and holds numbers"):
        model.predict(X)


def test_a_few_new_categories_are_no_cause(make_any):
    model = make_any().fit(JOBS, LABELS)
    model.predict(pd.DataFrame({"a": ["pilot"]}))
    model.predict(pd.DataFrame({"a": [*JOBS["a"], "pilot", "Baker", "7", None]}))
    with suppress(TypeError):  # scikit-learn's encoder refuses a column of floats here
        model.predict(pd.DataFrame({"a": [np.nan]}))


def test_nothing_but_new_categories_is_one(make_any):
    with pytest.raises(InputWarning, match="never saw, such as 'commis'"):
        make_any().fit(JOBS, LABELS).predict(two("commis", "infirmier"))
    with pytest.raises(InputWarning, match="never saw, such as 0"):
        make_any().fit(two(10115, 80331, "category"), LABELS).predict(two(0, 1))


def test_a_wrapper_stores_no_rare_category_and_notices_float32():
    X = two(0.1, 0.2, "category").assign(name=["Ada Byron", *["unknown"] * 399])
    inner = make_pipeline(make_column_transformer((OneHotEncoder(), ["a"])), BernoulliNB())
    model = HoldoutCertifier(inner).fit(X, LABELS)
    assert b"Byron" not in pickle.dumps(model)
    with pytest.raises(InputWarning, match=r"'a' holds 0\.100000001.* saw it as 0\.1\."):
        model.predict(X.astype({"a": np.float32}))


SAME = {
    "float32": (two(0.1, 0.2, "category"), two(0.1, 0.2, np.float32)),
    "float32 category": (two(0.1, 0.2, "category"), two(0.1, 0.2, np.float32).astype("category")),
    "float64": (two(0.1, 0.2, np.float32).astype("category"), two(0.1, 0.2)),
    "float64 objects": (two(0.1, 0.2, np.float32).astype("category"), two(0.1, 0.2, object)),
    "datetime64": (DATES.astype("category"), DATES),
    "coarser datetime64": (DATES.astype("category"), DATES.astype("datetime64[s]")),
    "objects": (DATES.astype("category"), two(*DAYS, object)),
    "dates": (DATES.astype("category"), two(*(day.date() for day in DAYS))),
    "category of dates": (DATES, DATES.astype("category")),
}


@pytest.mark.parametrize("name", SAME)
def test_the_same_values_in_another_type_give_the_same_answers(make_ours, name):
    fitted, given = SAME[name]
    assert make_ours().fit(fitted, LABELS).predict(given).tolist() == LABELS.tolist()


@pytest.mark.parametrize("kind", [GreedyTreeISCA, ProjectionHistogramISCA])
def test_so_do_columns_that_are_declared_categorical(kind):
    for fitted, given in (DATES, two(*DAYS, object)), (two(0.1, 0.2), two(0.1, 0.2, np.float32)):
        for one, other in (fitted, given), (given, fitted):
            model = kind(categorical_features=["a"]).fit(one, LABELS)
            assert model.predict(other).tolist() == LABELS.tolist()


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array, pd.DataFrame])
@pytest.mark.parametrize("types", [("f8", "f4"), ("f4", "f8")])
def test_iris_gives_the_same_answers_in_either_precision(make_on_tables, container, types):
    X, y = load_iris(return_X_y=True)
    y = y if get_tags(make_on_tables()).classifier_tags.multi_class else y == 2
    fitted, given = (container(X.astype(dtype)) for dtype in types)
    for seed in range(5):
        model = make_on_tables(random_state=seed).fit(fitted, y)
        assert model.predict(given).tolist() == model.predict(fitted).tolist()


def test_each_column_keeps_its_own_precision():
    """The cut lies at 1.7, which float32 holds as a little more."""
    X = pd.DataFrame({"a": np.float32(0), "b": two(1.6, 1.8)["a"]})
    for frame, label in (X, 0), (X.astype({"a": "f8", "b": "f4"}), 1):
        model = GreedyTreeISCA().fit(frame, LABELS)
        for dtype in "f4", "f8":
            assert model.predict(pd.DataFrame({"a": [0], "b": [1.7]}, dtype=dtype)) == label


@pytest.mark.parametrize(
    ("names", "container"),
    [([7, 3], pd.DataFrame), ([("a", 1), ("a", 2)], pd.DataFrame), (["u", "v"], pa.record_batch)],
    ids=["integers", "tuples", "Arrow batch"],
)
def test_swapped_columns_are_named(make_any, names, container):
    columns = dict(zip(names, (LABELS, LABELS * 0.0), strict=True))
    model = make_any().fit(container(columns), LABELS)
    assert model.predict(container(columns)).tolist() == LABELS.tolist()
    with pytest.raises(ValueError, match="These have moved") as caught:
        model.predict(container(dict(reversed(columns.items()))))
    assert all(str(name) in str(caught.value) for name in names)
    with pytest.raises((ValueError, InputWarning), match=r"\b(w|9)\b"):
        model.predict(container({names[0]: LABELS, "w" if "v" in names else 9: LABELS}))
