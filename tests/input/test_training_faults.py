"""Training data that are probably not what was meant give a message, and clean data give none."""

import io
import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import datasets

from sklearn_isca import GreedyTreeISCA, InputWarning
from sklearn_isca._input.table import read_table
from sklearn_isca._sampling.copies import warn_of_copies

from .samples import LABELS, blobs, twice, two

# Some of these tables say nothing of their labels, and a scorecard is right to tell.
pytestmark = pytest.mark.filterwarnings(
    "error::sklearn_isca.InputWarning", "ignore:No rule pays", "ignore:The model predicts"
)

AMOUNTS = np.arange(400) * 7.25 + 1000
DAYS = pd.date_range("2021-03-01", periods=400)


def as_read(values, *, instead=None):
    """A column as ``read_csv`` leaves it, with ``instead`` in one of its rows."""
    lines = ["a", *(f'"{value}"' for value in values)]
    lines[300] = instead or lines[300]
    return pd.read_csv(io.StringIO("\n".join(lines)))


# A column, and what its message must show.
FAULTS = {
    "question mark": (as_read(AMOUNTS, instead="?"), r"'\?'.*to_numeric"),
    "among few values": (as_read(np.arange(400) % 3, instead="?"), r"'\?'.*to_numeric"),
    "spreadsheet error": (as_read(AMOUNTS, instead="#DIV/0!"), "#DIV/0!.*to_numeric"),
    "second header": (as_read(AMOUNTS, instead="a"), "beside 'a'.*to_numeric"),
    "decimal commas": (as_read(str(v).replace(".", ",") for v in AMOUNTS), "'1000,0'.*decimal"),
    "thousands": (as_read(f"{v:,.0f}" for v in AMOUNTS), "'1,000'.*thousands"),
    "currency": (as_read(f"${v:.2f}" for v in AMOUNTS), "1000.00'.*to_numeric"),
    "percent": (as_read(f"{v / 4}%" for v in range(400)), "'0.0%'.*to_numeric"),
    "ISO dates": (as_read(DAYS.date), "'2021-03-01'.*to_datetime"),
    "two dates": (two("01/03/2021", "01/03/2022"), "'01/03/2021'.*to_datetime"),
    "dates in words": (as_read(DAYS.strftime("%d %b %Y")), "'01 Mar 2021'.*to_datetime"),
    "times": (as_read(DAYS.strftime("%Y-%m-%dT%H:%M:%SZ")), "00:00:00Z'.*to_datetime"),
    "two spellings": (two("clerk", "clerk "), "'clerk' and 'clerk '.*strip"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_the_message_names_the_column_a_value_and_the_remedy(make_any, name):
    X, shown = FAULTS[name]
    with pytest.raises(InputWarning, match=f"Column 'a' .*{shown}"):
        make_any().fit(X, LABELS)


def test_an_identifier_is_said_to_be_ignored(make_on_tables):
    with pytest.raises(InputWarning, match=r"Column 'a' .*'id-0'.*identifier.*drop"):
        make_on_tables().fit(as_read(f"id-{k}" for k in range(400)), LABELS)


def test_one_stray_among_floats_has_one_outcome_for_every_seed(make_any):
    X = pd.DataFrame({"a": [*AMOUNTS[1:], "?"]})
    for seed in range(10):
        with pytest.raises((ValueError, InputWarning), match=r"Column 'a' .*'\?'.*to_numeric"):
            make_any(random_state=seed).fit(X, LABELS)


def test_labels_in_two_spellings(make_any):
    with pytest.raises(InputWarning, match=r"'yes' and 'yes '.*strip"):
        make_any().fit(two(1, 2), twice("yes", "yes "))


def categories(n_rows, n_columns, n_values, seed=0):
    rng = np.random.default_rng(seed)
    return rng.integers(n_values, size=(n_rows, n_columns)), rng.integers(2, size=n_rows)


def with_rows(table, rows):
    return table[0][rows], table[1][rows]


COPIES = {
    "appended to itself": with_rows(blobs(), np.tile(np.arange(400), 2)),
    "five times": with_rows(categories(200, 8, 4), np.repeat(np.arange(200), 5)),
    "resampled": with_rows(blobs(), np.random.default_rng(0).integers(400, size=400)),
    "a part oversampled": with_rows(categories(300, 8, 4), np.r_[:300, :60, :60, :60]),
}


@pytest.mark.parametrize("name", COPIES)
def test_copied_rows_are_reported_unless_they_are_grouped(make_any, name):
    X, y = COPIES[name]
    with pytest.raises(InputWarning, match=r"rows \d+ and \d+. Copies void the bound"):
        make_any().fit(X, y)
    make_any().fit(X, y, groups=np.unique(X, axis=0, return_inverse=True)[1].ravel())


@pytest.mark.parametrize(
    "container",
    [np.asfortranarray, sparse.csr_array, lambda X: pd.DataFrame(X).astype({0: "category"})],
    ids=["by columns", "sparse", "frame"],
)
def test_copies_are_found_in_a_large_table(container):
    X, y = categories(50_000, 12, 4)
    warn_of_copies(read_table(container(X)), y)
    X, y = with_rows((X, y), np.tile(np.arange(len(y)), 2))
    with pytest.raises(InputWarning, match="About 50% of the rows are copies"):
        warn_of_copies(read_table(container(X)), y)


def test_independent_rows_that_repeat_are_no_copies():
    sizes = itertools.product([100, 400, 2000, 10_000], [1, 2, 3, 5, 8], [2, 3, 6, 40], range(4))
    for n_rows, n_columns, n_values, seed in sizes:
        X, y = categories(n_rows, n_columns, n_values, seed)
        warn_of_copies(read_table(X / 10), y)


CLEAN = {
    "postal codes": two("01067", "80331"),
    "declared": as_read(AMOUNTS % 50).astype(str).astype("category"),
    "grades": two("a", "A"),
    "ranges": two("10-19", "20-29"),
    "counts and a word": pd.DataFrame({"a": ["2", "3", "4", "5more"] * 100}),
}


@pytest.mark.parametrize("name", CLEAN)
def test_clean_categories_are_quiet(make_any, name):
    make_any().fit(CLEAN[name], LABELS).predict(CLEAN[name])


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "digits"])
def test_the_bundled_tables_are_quiet(name):
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True)
    GreedyTreeISCA(max_depth=1).fit(X, y).predict(X)


def test_a_single_class_is_reported(make_default):
    with pytest.raises(InputWarning, match=r"only the class 'yes'.*filtered"):
        make_default().fit(blobs()[0], ["yes"] * 400)


def test_a_whole_number_target_is_taken_for_a_quantity(make_multiclass):
    with pytest.raises(InputWarning, match=r"214 different values in 442 rows.*quantity"):
        make_multiclass().fit(*datasets.load_diabetes(return_X_y=True))


def test_many_classes_of_enough_rows_are_quiet():
    GreedyTreeISCA(max_depth=1).fit(blobs()[0], np.arange(400) % 40)
