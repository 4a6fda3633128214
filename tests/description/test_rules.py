"""The printed rules are the classifier."""

import datetime as dt
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn.exceptions import NotFittedError

from sklearn_isca import DyadicDecisionTreeClassifier, GreedyTreeISCA, ProjectionHistogramISCA
from sklearn_isca._description.wording import literal

from ..tables import disc, mixed, with_new_categories
from .rule_reader import apply_rules, apply_table, read_literal, read_rules

UNSEEN = with_new_categories(mixed(1500, seed=1)[0])


def stump(first, second, name="x", labels=("a", "b")):
    X = pd.DataFrame({name: [first, second] * 200})
    return GreedyTreeISCA().fit(X, list(labels) * 200), X


def test_rules_give_the_answers_of_predict(tree):
    assert tree.get_n_leaves() > 8
    assert_array_equal(apply_rules(tree.export_text(), UNSEEN)[0], tree.predict(UNSEEN))


def test_a_misprinted_route_would_be_noticed(tree):
    with pytest.raises(AssertionError, match="meets no rule"):
        apply_rules(tree.export_text().replace(" or missing", ""), UNSEEN)


def test_rules_for_complete_rows(tree):
    text, complete = tree.export_text(show_missing=False), UNSEEN.dropna()
    assert not re.search("or missing|is (not )?missing", text)
    assert "for rows without missing values" in text
    assert_array_equal(apply_rules(text, complete)[0], tree.predict(complete))


def test_the_table_of_a_histogram_gives_the_answers_of_predict():
    model = ProjectionHistogramISCA(penalty=0, max_bits=8).fit(*mixed(1200))
    assert model.get_depth() > 5
    assert_array_equal(apply_table(model.export_text(), UNSEEN), model.predict(UNSEEN))


def test_polynomial_leaves_are_written_out():
    X, y = disc(1500)
    X, unseen = (pd.DataFrame(rows, columns=["east", "north"]) for rows in (X, 2 * disc(500, 1)[0]))
    unseen.iloc[::9, 0] = np.nan
    model = DyadicDecisionTreeClassifier(leaf_degree=2, max_depth=2).fit(X, y)
    assert "u1" in model.export_text()
    assert_array_equal(apply_rules(model.export_text(), unseen)[0], model.predict(unseen))


def test_counts_are_those_of_the_training_rows():
    X, y = mixed(1200)
    text = GreedyTreeISCA(penalty=0.1).fit(X, y).export_text()
    labels, numbers = apply_rules(text, X)
    for number, (_, _, remark) in enumerate(read_rules(text)):
        rows = numbers == number
        assert remark.startswith(f"{(labels == y)[rows].sum():,} of {rows.sum():,} row")


def test_values_on_and_beside_each_printed_cut():
    X, y = disc(600)
    model = GreedyTreeISCA(penalty=0).fit(X, y)
    cuts = np.array(list(set(re.findall(r"-?\d\.\d+", model.export_text()))), dtype=float)
    values = np.concatenate(
        [cuts, np.nextafter(cuts, 9), np.nextafter(cuts, -9), [np.inf, -np.inf]]
    )
    grid = np.stack(np.meshgrid(values, values), axis=-1).reshape(-1, 2)
    assert len(cuts) > 8
    assert_array_equal(apply_rules(model.export_text(), grid)[0], model.predict(grid))


@pytest.mark.filterwarnings("ignore:.*count as two categories")
@pytest.mark.parametrize(
    ("first", "second", "words"),
    [
        (0.1, 0.3, "x <= 0.2"),
        (0, 1e-8, "x <= 5e-09"),
        (20240103, 20240104, "x <= 20240103.5"),
        (1.0, np.nextafter(1, 2), "x <= 1"),
        (1e308, 1.7e308, "x <= 1.35e+308"),
        (-np.inf, 0, "x <= -inf"),
        (5, np.nan, "x is missing"),
        (False, True, "x is True"),
        ("1", 1, "x is "),
        (pd.Timestamp("2024-03-01"), pd.Timestamp("2024-03-03"), "x <= 2024-03-02 00:00:00"),
        (pd.Timestamp("2024-03-01"), pd.Timestamp("2024-03-02"), "x <= 2024-03-01 12:00:00"),
        (pd.Timedelta(hours=1), pd.Timedelta(hours=2), "x <= 1h 30min"),
    ],
)
def test_wording_of_a_stump(first, second, words):
    model, X = stump(first, second)
    assert words in model.export_text()
    assert apply_rules(model.export_text(), X[:2])[0].tolist() == ["a", "b"]


def test_a_time_of_day_reads_as_on_a_clock():
    assert "x <= 09:30:00" in stump(dt.time(9), dt.time(10))[0].export_text()


def test_a_rule_names_each_column_once(tree):
    for conditions, _, _ in read_rules(tree.export_text()):
        assert all(sum(name in c for c in conditions) <= 1 for name in tree.feature_names_in_)


def test_leaves_of_one_class_are_merged():
    x = np.tile(np.arange(16.0), 50)[:, None]
    model = DyadicDecisionTreeClassifier(feature_range=(0, 16)).fit(x, (x[:, 0] > 4.5))
    assert model.get_n_leaves() > 2
    assert len(list(read_rules(model.export_text()))) == 2


def test_a_constant_model():
    assert (
        GreedyTreeISCA()
        .fit([[0]] * 5, ["a"] * 5)
        .export_text()
        .startswith("always a  [5 of 5 rows; rule 1: ")
    )


@pytest.mark.parametrize(
    "text", ["x > 3\nthen b", "a or missing", "\x1b[2J", "", " a", "x[0]", "1", "\u202eabc", "it's"]
)
def test_odd_names_categories_and_labels_stay_text(text):
    model, X = stump(text, text + "!", name=text, labels=(text, "b"))
    printed = model.export_text()
    assert printed.replace("\n", "").isprintable()
    assert apply_rules(printed, X[:2])[0].tolist() == [text, "b"]


TEXTS = st.text("ab1 _-.(),{}'\"\\\n\u00e9\u200b") | st.sampled_from(["None", "nan", "if x", "1e5"])


@given(TEXTS | st.integers() | st.booleans() | st.floats(allow_nan=False, allow_infinity=False))
def test_a_literal_reads_back_as_itself(value):
    assert literal(value).isprintable()
    assert read_literal(literal(value)) == value


def test_a_tree_2000_levels_deep(deep_tree):
    text = deep_tree.export_text()
    assert len(list(read_rules(text))) == 2001
    assert "if   1998.5 < x[0] <= 1999.5\nthen 1" in text
    assert deep_tree.decision_path([[2000.0]]).sum() == 2001


@pytest.mark.parametrize("method", ["export_text", "plot", "to_sklearn", "get_depth"])
def test_reports_need_a_fit(method):
    with pytest.raises(NotFittedError):
        getattr(GreedyTreeISCA(), method)()
