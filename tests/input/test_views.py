"""A large table is never copied for a hold-out, and gives the model that a copy would."""

import tracemalloc

import numpy as np
import pytest

from sklearn_isca import GreedyTreeISCA, ProjectionHistogramISCA
from sklearn_isca._input import table
from sklearn_isca._sampling.row_split import RowDraw
from tests.tables import disc, mixed

DISC, MIXED = disc(300), mixed(300)
TABLES = {
    "array": (*DISC, None),
    "float32 by columns": (np.asfortranarray(DISC[0], np.float32), DISC[1], None),
    "frame with groups": (MIXED[0], MIXED[1] == "low", np.arange(300) // 2),
}


def assert_views_change_nothing(model, rows, monkeypatch):
    copied = model.fit(*rows).certificate_
    monkeypatch.setattr(table, "_MOST_VALUES_COPIED", 0)
    viewed = model.fit(*rows).certificate_
    assert (viewed, viewed.subject) == (copied, copied.subject)


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize("bound", ["auto", "holdout"])
def test_a_view_gives_the_same_model(make_on_tables, bound, name, monkeypatch):
    assert_views_change_nothing(make_on_tables(bound=bound), TABLES[name], monkeypatch)


@pytest.mark.parametrize("settings", [{"max_terms": 2}, {"categorical_features": [1]}], ids=str)
def test_also_with_sums_declared_categories_and_a_smaller_book(settings, monkeypatch):
    monkeypatch.setattr(GreedyTreeISCA, "_most_book_rows", 100)
    model = GreedyTreeISCA(bound="holdout", refine_proba=True, **settings)
    assert_views_change_nothing(model, (DISC[0].round(1), DISC[1]), monkeypatch)


def test_a_hold_out_makes_no_copy(monkeypatch):
    monkeypatch.setattr(table, "_MOST_VALUES_COPIED", 2**16)
    X = np.random.default_rng(0).random((40_000, 100))
    model = GreedyTreeISCA(bound="holdout", max_depth=1).fit(*DISC)  # loads the kernels
    tracemalloc.start()
    try:
        model.fit(X, X[:, 0] > 0.5)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 0.7 * X.nbytes


@pytest.mark.parametrize("kind", [GreedyTreeISCA, ProjectionHistogramISCA])
@pytest.mark.parametrize("bound", ["auto", "holdout"])
def test_too_many_values_are_refused_before_any_is_read(kind, bound, monkeypatch):
    monkeypatch.setattr(RowDraw, "split", lambda *_: pytest.fail("the rows were read"))
    X = np.broadcast_to(0.0, (50_000, 100_000))
    with pytest.raises(ValueError, match="5,000,000,000 values in X"):
        kind(bound=bound).fit(X, np.arange(len(X)) % 2)
