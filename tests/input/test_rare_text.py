"""Text that only one row or group holds may be someone's name, so no model keeps it."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest

from sklearn_isca import BoundedNearestNeighbor, GreedyTreeISCA, check_certificate, write_report

pytestmark = pytest.mark.filterwarnings("ignore::sklearn_isca.InputWarning")


def few_names():
    names = [f"Lone {k}" for k in range(24)]
    return pd.DataFrame({"who": names, "age": np.arange(24) % 5}), np.arange(24) % 2, None


def long_tail(visits=1):
    """Each of the three employers tells the label. So does a name, of its own rows."""
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=400)
    shared = np.where(y, "Mill", rng.choice(["Farm", "Shop"], 400))
    who = np.where(rng.random(400) < 0.3, [f"Lone {k}" for k in range(400)], shared)
    rows = np.repeat(np.arange(400), np.where(np.char.startswith(who, "Lone"), visits, 1))
    return pd.DataFrame({"who": who[rows]}), y[rows], rows if visits > 1 else None


TABLES = {"few names": few_names(), "long tail": long_tail(), "groups": long_tail(visits=6)}


def assert_no_name(text):
    assert not re.findall(r"Lone \d+", str(text))


def assert_keeps_no_name(model):
    assert_no_name(model._model_.encoder.categories)
    if not isinstance(model, BoundedNearestNeighbor):  # its prototypes are training rows
        assert_no_name([pickle.dumps(model), model.export_sql()])


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("bound", ["auto", "holdout"])
def test_no_model_keeps_it(make_on_tables, bound, table):
    X, y, groups = TABLES[table]
    model = make_on_tables(bound=bound, penalty=0).fit(X, y, groups)
    assert_keeps_no_name(model)
    if table != "few names":
        shared = ~X["who"].str.startswith("Lone")
        assert model.score(X[shared], y[shared]) == 1


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize(
    "settings",
    [
        {"reference_size": 0},
        {"refine_proba": True},
        {"bound": "partial", "criterion": "error"},
    ],
    ids=str,
)
def test_nor_does_a_tree_in_its_other_modes_or_its_report(settings, table, tmp_path):
    X, y, groups = TABLES[table]
    model = GreedyTreeISCA(penalty=0, **settings).fit(X, y, groups)
    assert_keeps_no_name(model)
    assert check_certificate(model, X, y, groups)
    if "refine_proba" in settings:
        write_report(model, X, y, path := tmp_path / "report.html", groups=groups)
        assert_no_name(path.read_text())


def test_a_tree_may_name_what_two_rows_share():
    X = pd.DataFrame({"who": ["Mill"] * 30 + ["Pair"] * 2 + ["Lone 1"]})
    model = GreedyTreeISCA(reference_size=0, penalty=0).fit(X, X["who"] == "Pair")
    assert model.score(X, X["who"] == "Pair") == 1


def test_a_wrapper_lists_no_category_of_one_group(make_any):
    X, y, groups = TABLES["groups"]
    assert_no_name(make_any().fit(X, y, groups)._schema_)
