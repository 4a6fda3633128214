"""One fit on a Dask collection gives the model and the certificate of the fit in memory."""

import itertools
import pickle
import warnings

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from dask.callbacks import Callback
from scipy import sparse
from sklearn.base import clone
from sklearn.naive_bayes import GaussianNB

from sklearn_isca import (
    GreedyTreeISCA,
    HoldoutCertifier,
    InputWarning,
    ProjectionHistogramISCA,
    ScorecardISCA,
)
from sklearn_isca._binning.code_book import build_code_book
from sklearn_isca._binning.grid import Grid
from sklearn_isca._binning.histograms import Histogram
from sklearn_isca._binning.row_store import MemoryStore
from sklearn_isca._input.table import read_table
from sklearn_isca._kernels.histograms import BY_BIN, SPLIT
from sklearn_isca._learners.card import rows as card_rows
from sklearn_isca._sampling import row_sets
from sklearn_isca._spread.partitions import Partitions
from sklearn_isca._spread.store import BinnedOnDask, DaskStore
from sklearn_isca._spread.table import SpreadLabels, SpreadTable
from sklearn_isca.bounds import NamedRows
from tests.fitted import recount

pytestmark = [pytest.mark.usefixtures("one_thread"), pytest.mark.filterwarnings("error")]


def cut(frame, *edges):
    """Partitions that end at these rows."""
    spans = itertools.pairwise([0, *edges, len(frame)])
    with dask.config.set({"dataframe.convert-string": False}):
        parts = [dask.delayed(frame.iloc[a:b]) for a, b in spans]
        return dd.from_delayed(parts, meta=frame.iloc[:0], verify_meta=False)


def assert_same(spread, whole, X):
    assert spread.certificate_.to_dict() == whole.certificate_.to_dict()
    assert spread.export_text() == whole.export_text()
    np.testing.assert_array_equal(spread.predict_proba(X), whole.predict_proba(X))
    assert spread.classes_.dtype == whole.classes_.dtype


def numbers(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 5))
    return X, (X[:, 0] + X[:, 1] * X[:, 2] + rng.normal(size=n_rows) / 4 > 0).astype(int)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"penalty": 0.02, "max_leaf_nodes": 40},
        {"bound": "full", "reference_size": 12, "penalty": 0.05},
        {"class_weight": "balanced", "criterion": "gini", "n_jobs": 2},
        {"max_terms": 2},
        {"bound": "holdout"},
        {"bound": "holdout", "teacher": GreedyTreeISCA(), "refine_proba": True},
        {"bound": "holdout", "max_terms": None, "class_weight": {"no": 1, "yes": 2, "rare": 9}},
        {"categorical_features": ["visits"], "reference_size": 0},
    ],
    ids=str,
)
def test_a_messy_table(settings, messy):
    X, y = messy
    whole = GreedyTreeISCA(**settings).fit(X, y)
    spread = clone(whole).fit(cut(X, 0, 1, 700, 700, 2990), cut(y, 1500, 1500, 2999))
    assert_same(pickle.loads(pickle.dumps(spread)), whole, X)
    assert list(spread.feature_names_in_) == list(X)
    if settings.get("reference_size") == 12:  # so pointers and new classes are covered
        assert NamedRows in map(type, spread.certificate_.ledger)
        assert "rare" in spread.predict(X)


@pytest.mark.parametrize("bound", ["auto", "holdout"])
def test_a_sorted_table(bound, messy):
    X, y = (part.iloc[np.argsort(messy[1].to_numpy())] for part in messy)
    whole = GreedyTreeISCA(bound=bound).fit(X, y)
    assert_same(clone(whole).fit(cut(X, 9, 1000, 2000), y), whole, X)


@pytest.mark.parametrize("settings", [{}, {"max_terms": 2}, {"bound": "holdout"}], ids=str)
def test_partitions_that_share_tasks(settings, messy, monkeypatch):
    monkeypatch.setattr(GreedyTreeISCA, "_most_book_rows", 60)
    X, y = messy
    whole = GreedyTreeISCA(**settings).fit(X, y)
    assert_same(clone(whole).fit(cut(X, 1, 2, *range(250, 3000, 250)), cut(y, 1400)), whole, X)


def test_a_fit_runs_few_tasks_for_each_partition():
    X, y = numbers(6400)
    rows, labels, tasks = da.from_array(X, chunks=(200, -1)), da.from_array(y, chunks=200), []
    with Callback(pretask=lambda key, *_: tasks.append(key)):
        GreedyTreeISCA(max_leaf_nodes=32).fit(rows, labels)
    assert 32 < len(tasks) < 32 * 25


def test_partitions_that_differ_in_their_dtypes(messy):
    X, y = messy[0].astype({"visits": float}), messy[1]
    X.loc[:99, "town"], X.loc[2000:, "visits"] = None, np.nan
    parts = [X[:100].astype({"town": float}), X[100:2000].astype({"visits": int}), X[2000:].copy()]
    parts[2]["code"] = parts[2]["code"].cat.set_categories([40, 30, 20, 10])
    spread = dd.from_delayed(list(map(dask.delayed, parts)), meta=X[:0], verify_meta=False)
    assert_same(GreedyTreeISCA().fit(spread, y), GreedyTreeISCA().fit(X, y), X)


@pytest.mark.parametrize("penalty", [0.3, 0.02])
def test_arrays(penalty):
    X, y = numbers(2000)
    X[np.abs(X) < 0.5] = 0
    whole = GreedyTreeISCA(penalty=penalty).fit(X, y)
    blocks = da.from_array(X, chunks=(700, 2))
    for rows in blocks, blocks.rechunk({1: -1}).map_blocks(sparse.csr_matrix):
        assert_same(clone(whole).fit(rows, da.from_array(y, chunks=333)), whole, X)
    assert_same(clone(whole).fit(blocks, y.tolist()), whole, X)
    assert_same(clone(whole).fit(X, da.from_array(y)), whole, X)


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.usefixtures("one_key")
def test_a_hold_out_past_the_caps_learns_from_all_its_reference_rows(grouped, messy, monkeypatch):
    monkeypatch.setattr(GreedyTreeISCA, "_most_book_rows", 60)
    monkeypatch.setattr(row_sets, "_BLOCK_ROWS", 256)
    X, y = messy
    groups = np.arange(3000) % 1500 if grouped else None
    whole = GreedyTreeISCA(bound="holdout", class_weight="balanced").fit(X, y, groups)
    tallied = recount(whole, X, y, groups)
    assert whole._model_.counts[0].sum() == tallied.is_reference.sum() > 1500
    assert "rare" in whole.predict(X)

    X_changed, y_changed = X.copy(), y.copy()
    X_changed.loc[~tallied.is_reference, ["a", "town"]] = 9.0, "held out"
    y_changed[~tallied.is_reference] = np.roll(y[~tallied.is_reference], 1)
    lists = []
    hold_out = GreedyTreeISCA._hold_out

    def spy(self, listed, training):
        lists.append([(own.model.splits, own.model.label.tolist()) for own in listed])
        return hold_out(self, listed, training)

    monkeypatch.setattr(GreedyTreeISCA, "_hold_out", spy)
    clone(whole).fit(X, y, groups), clone(whole).fit(X_changed, y_changed, groups)
    assert lists[0] == lists[1]
    if not grouped:
        assert_same(clone(whole).fit(cut(X, 1, 2, 3, 1000), y), clone(whole).fit(X, y), X)


def test_rounds_grow_with_the_depth_and_few_rows_reach_the_client(monkeypatch):
    X, y = numbers(100_000)
    rounds, fetched = [], set()
    histograms, fetch = BinnedOnDask.histograms, SpreadTable.fetch
    monkeypatch.setattr(BinnedOnDask, "histograms", lambda *a: rounds.append(1) or histograms(*a))
    monkeypatch.setattr(SpreadTable, "fetch", lambda t, r: fetched.update(r) or fetch(t, r))
    tree = GreedyTreeISCA(penalty=0.05).fit(da.from_array(X, chunks=(40_000, -1)), y)
    assert tree.get_n_leaves() > 150
    assert len(rounds) < 2 * tree.get_depth()
    assert len(fetched) < 45_000


def test_a_node_stays_usable_after_it_was_divided():
    X, y = numbers(500)
    partitions = Partitions.of(da.from_array(X, chunks=(200, -1)), "X")
    spread = DaskStore(
        SpreadTable.read(partitions), SpreadLabels.read(partitions.beside(y, "y"))[1], 2
    )
    book = build_code_book(read_table(X[:20]), y[:20])
    counts = []
    for store in spread, MemoryStore(read_table(X), y, 2):
        rows = store.bin(Grid.of(book.encoder, book.bins))
        counts.append([])
        for divisions, asked in ([(0, 1), (1, 3), (3, 5)], [5]), ([(1, 7)], [1, 8]), ([], [2, 0]):
            for node, child in divisions:
                at = book.bins.offsets[column := child // 2] + 7
                rows.divide(np.array([(node, child, 0, column, at, BY_BIN, 0, 0)], SPLIT), {})
            own = rows.histograms(np.array(asked))
            counts[-1].append([own.starts.tolist(), own.keys.tolist(), own.counts.tolist()])
    assert counts[0] == counts[1]


def test_counts_may_pass_32_bits(monkeypatch):
    """Every row is counted 2^24 times in the search."""
    histograms, class_counts = BinnedOnDask.histograms, DaskStore.class_counts

    def magnified(*arguments):
        own = histograms(*arguments)
        return Histogram(own.starts, own.keys, own.counts << 24, own.n_classes)

    monkeypatch.setattr(BinnedOnDask, "histograms", magnified)
    monkeypatch.setattr(DaskStore, "class_counts", lambda *a: class_counts(*a) << 24)
    X = numbers(2000)[0]
    y = (X[:, 3] > 0.5) & (X[:, 1] < 0)
    tree = GreedyTreeISCA().fit(da.from_array(X, chunks=(700, -1)), y)
    assert tree._model_.counts[0].sum() == 2000 << 24
    assert tree.score(X, y) > 0.99


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (GreedyTreeISCA(bound="partial", criterion="error"), "bound='partial'"),
        (GreedyTreeISCA(max_bins=None), "max_bins=None"),
        (GreedyTreeISCA(lookahead=2), "lookahead"),
        (GreedyTreeISCA(), "groups"),
        (ProjectionHistogramISCA(), "ProjectionHistogramISCA"),
        (HoldoutCertifier(GaussianNB()), "HoldoutCertifier"),
    ],
)
def test_what_cannot_be_spread_says_so_and_is_fitted_in_memory(model, words):
    X, y = numbers(200)
    arguments = [pd.DataFrame(X, columns=list("abcde")), pd.Series(y)]
    arguments += [pd.Series(np.arange(200) // 2)] * (words == "groups")
    with pytest.warns(InputWarning, match=f"{words}.* cannot be spread"):
        spread = clone(model).fit(*(cut(argument, 90) for argument in arguments))
    assert spread.certificate_.to_dict() == clone(model).fit(*arguments).certificate_.to_dict()


def test_predictions_by_partition_or_all_at_once(messy):
    X, y = messy
    tree, spread = GreedyTreeISCA().fit(X, y), dd.from_pandas(X, npartitions=3)
    by_partition = spread.map_partitions(tree.predict, meta=tree.classes_[:0])
    assert by_partition.compute().tolist() == tree.predict(X).tolist()
    assert tree.predict(spread).tolist() == tree.predict(X).tolist()


def test_rows_that_move_between_two_readings_are_refused(messy):
    X, y = messy
    restless = cut(X, 1000).map_partitions(lambda part: part.sample(frac=1), meta=X[:0])
    with pytest.raises(ValueError, match="X gave other rows, or another order"):
        GreedyTreeISCA().fit(restless, y)
    with warnings.catch_warnings(action="ignore"):  # the rows have lost their labels
        assert GreedyTreeISCA().fit(restless.persist(), y).certificate_.verify()


def test_histograms_that_the_client_could_not_hold_are_refused(monkeypatch):
    monkeypatch.setattr("sklearn_isca._binning.histograms.MAX_HISTOGRAM_ENTRIES", 1000)
    X, y = numbers(1000)
    with pytest.raises(ValueError, match="pairs of a bin and a class"):
        GreedyTreeISCA().fit(da.from_array(X, chunks=(100, -1)), y)


def test_bad_input_is_named(messy):
    X, y = messy
    cases = {
        "3000 rows and 2999 values in y": (cut(X, 9), cut(y[1:], 9)),
        "requires y to be passed": (cut(X, 9), None),
        "missing labels": (cut(X, 9), cut(y.where(y != "rare"), 9)),
        "all strings or all integers": (cut(X, 9), pd.concat([y[:9], pd.Series([1] * 2991)])),
        "X has 0 rows": (cut(X[:0], 0), y[:0]),
        "2D array|2-dimensional": (cut(X["a"], 9), y),
    }
    for words, arguments in cases.items():
        with pytest.raises(ValueError, match=words):
            GreedyTreeISCA().fit(*arguments)


@pytest.mark.parametrize("bound", ["holdout", "full"])
def test_a_scorecard_learns_from_the_same_capped_sample_and_counts_every_row(
    messy, bound, monkeypatch
):
    monkeypatch.setattr(card_rows, "_MOST_ROWS", 900)
    X, y = messy[0], messy[1] == "yes"
    whole = ScorecardISCA(bound=bound, max_conditions=2).fit(X, y)
    spread = clone(whole).fit(cut(X, 700, 2100), cut(y.to_frame("y"), 700, 2100)["y"])
    assert_same(spread, whole, X)
    assert spread.export_rules() == whole.export_rules()
    assert spread._model_.counts.sum() == len(X) - whole.certificate_.n_samples * (bound != "full")
