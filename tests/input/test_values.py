"""Values at the edges of floating point, missing values, and values first seen in ``predict``."""

import re

import numpy as np
import pandas as pd
import pytest

from .samples import LABELS, assert_told_apart, blobs, column, twice

PAIRS = {
    "tiny": (0, 1e-8),
    "dates as numbers": (20240103, 20240104),
    "adjacent doubles": (1.0, np.nextafter(1.0, 2)),
    "adjacent odd doubles": (np.nextafter(1.0, 2), 1 + 2 * np.spacing(1.0)),
    "subnormal": (0.0, 5e-324),
    "huge": (1e308, 1.7e308),
    "huge range": (-1.7e308, 1.7e308),
    "missing": (5, np.nan),
    "zero and missing": (np.nan, 0),
    "infinite": (5, np.inf),
    "both infinite": (-np.inf, np.inf),
}


@pytest.mark.parametrize("pair", PAIRS)
def test_told_apart(make, pair):
    assert_told_apart(make(), column(*PAIRS[pair]))


def test_a_value_on_a_cut_goes_where_the_rule_says(make_with_rules):
    model = make_with_rules().fit(column(0.1, 0.7), LABELS)
    cut = float(re.search(r"<= ?(\d[\d.e+-]*)", model.export_text())[1])
    assert model.predict([[cut], [np.nextafter(cut, 1)]]).tolist() == [0, 1]


def test_a_missing_value_reads_as_missing(make_with_rules):
    text = make_with_rules().fit(column(5, np.nan), LABELS).export_text()
    assert "is missing" in text
    assert not re.search(r"\binf\b", text)


def test_values_outside_the_range_take_the_outermost_cell(make):
    model = make().fit(column(1, 2), LABELS)
    assert model.predict([[-1.7e308], [-1e6], [1e6], [1.7e308]]).tolist() == [0, 0, 1, 1]


UNSEEN = [
    (pd.DataFrame({"a": twice(1.0, 2.0)}), pd.DataFrame({"a": [1.0, 2.0, np.nan]})),
    (pd.DataFrame({"a": twice("u", "v")}), pd.DataFrame({"a": ["u", "v", "new", None]})),
]


@pytest.mark.parametrize(("seen", "later"), UNSEEN, ids=["missing", "category"])
def test_unseen_values_have_a_fixed_route(make, seen, later):
    model = make().fit(seen, LABELS)
    together = model.predict(later).tolist()
    assert together[:2] == [0, 1]
    assert together == [model.predict(later.iloc[[row]])[0] for row in range(len(later))]


@pytest.mark.parametrize(("seen", "later"), UNSEEN, ids=["missing", "category"])
def test_the_rules_show_that_route_and_apply_agrees(make_with_rules, seen, later):
    model = make_with_rules().fit(seen, LABELS)
    leaves, labels = model.apply(later), model.predict(later)
    assert len(set(zip(leaves, labels, strict=True))) == len(set(leaves))
    assert (model.predict_proba(later).argmax(axis=1) == labels).all()
    assert "missing" in model.export_text()


def test_a_column_of_missing_values_does_no_harm(make):
    assert_told_apart(make(), pd.DataFrame({"a": np.nan, "b": None, "c": twice(1, 2)}))


def test_an_identifier_teaches_nothing(make):
    y = np.random.default_rng(0).permutation(1000) % 2
    X = pd.DataFrame({"name": [f"row {row}" for row in range(1000)], "number": range(1000)})
    assert make(delta=0.001).fit(X, y).generalization_bound_ >= 0.5


def test_two_equally_good_columns_give_the_same_choice(make):
    X, y = blobs()
    first, second = (make().fit(X[:, [0, 0]], y) for _ in range(2))
    assert (first.predict(X[:, 1:]) == second.predict(X[:, 1:])).all()
    assert first.certificate_ == second.certificate_


def test_text_in_a_column_of_numbers_is_named(make_default):
    model = make_default().fit(pd.DataFrame({"age": twice(1, 2)}), LABELS)
    with pytest.raises(ValueError, match=r"'age'.*'unknown'"):
        model.predict(pd.DataFrame({"age": [1, "unknown"]}))


@pytest.mark.parametrize("n_categories", [150, 300])
def test_many_categories_of_a_few_rows_each(make, n_categories):
    codes = np.random.default_rng(0).integers(n_categories, size=1000)
    X, y = pd.DataFrame({"shop": codes.astype(str)}), codes % 2
    model = make().fit(X, y)
    assert 1 - model.score(X, y) <= model.generalization_bound_
