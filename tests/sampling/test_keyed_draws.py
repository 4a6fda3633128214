"""Every draw of rows is keyed by the table, and nothing else reads the key."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sklearn_isca as isca
from sklearn_isca._fits.rows import LabelledRows
from sklearn_isca._input.containers import indexable
from sklearn_isca._input.table import read_table
from sklearn_isca._sampling import sizes, table_digest
from sklearn_isca._sampling.row_split import stream_order
from sklearn_isca.bounds._internal import assumes
from tests.coverage import most_failures
from tests.validity.sorted_tables import count_failures, fixed_positions


def digests(X, y, read=read_table):
    rows = LabelledRows.read(X, y, read)
    return rows.key, rows.fingerprint(3)


@pytest.mark.parametrize(
    ("name", "size"),
    [("hidden site, hold-out", 560), ("weekends", 176), ("global seed", 626)],
)
def test_the_bound_holds_at_a_size_where_fixed_positions_fail(name, size):
    assert count_failures(name, size, 30) <= most_failures(30)
    with fixed_positions():
        assert count_failures(name, size, 30) > most_failures(30)


def test_the_pilot_rows_have_no_fixed_places(monkeypatch):
    assert count_failures("shops", 1500, 12) <= most_failures(12)
    monkeypatch.setattr(sizes, "keyed_seeds", lambda *_: (0, None))
    assert count_failures("shops", 1500, 12) > most_failures(12)


def test_the_key_ignores_the_order_and_the_fingerprint_tells_it(data):
    X, y = data
    swapped = np.r_[1, 0, 2:300]
    (key, fingerprint), other = digests(X, y), digests(X[swapped], y[swapped])
    assert (key == other[0], fingerprint == other[1]) == (True, False)


def test_the_training_rows_are_no_fair_test_in_any_order(data):
    tree, (X, y) = isca.GreedyTreeISCA().fit(*data), data
    with pytest.raises(ValueError, match="no fair test"):
        isca.audit(tree, X[::-1], y[::-1])
    with pytest.raises(ValueError, match="order differ"):
        isca.bound_metrics(tree, X[::-1], y[::-1])


def test_every_value_and_label_enters_the_key():
    X, y = np.random.default_rng(0).integers(3, size=(12, 5)) * 1.0, np.arange(12) % 2
    keys = [digests(X, y)[0], digests(X[:, ::-1], y)[0], digests(X, np.roll(y, 1))[0]]
    for place in np.ndindex(X.shape):
        for value in np.nan, np.nextafter(X[place], 9):
            changed = X.copy()
            changed[place] = value
            keys.append(digests(changed, y)[0])
    assert len(set(keys)) == len(keys)


def test_containers_dtypes_and_blocks_leave_the_digest_as_it_is(monkeypatch):
    pd = pytest.importorskip("pandas")
    X, y = np.random.default_rng(0).integers(-1, 2, size=(50, 6)) * 1.0, np.arange(50) % 3
    X[3, 3] = np.nan
    expected, halves = digests(X, y), sparse.csr_array(X / 2)
    twice = sparse.csr_array(
        (halves.data.repeat(2), halves.indices.repeat(2), 2 * halves.indptr), X.shape
    )
    mixed = pd.DataFrame(X).astype({0: "int8", 1: "category", 2: object, 3: "Float32"})
    monkeypatch.setattr(table_digest, "_BLOCK_ROWS", 7)
    for same in -(0 - X), X.astype("f"), np.asfortranarray(X), twice, pd.DataFrame(X), mixed:
        assert digests(same, y) == expected
    assert digests(X.reshape(50, 2, 3), y, indexable) == expected
    assert digests(X, np.array(["a", "b", "c"])[y])[0] == expected[0]


def test_the_digest_never_changes():
    """Stored models draw their rows again by it."""
    X = np.array([[1.5, "a"], [0, None], [-2, "b"]], dtype=object)
    assert LabelledRows.read(X, [0, 1, 0]).key == 12753496749820954281


def test_a_learners_seed_is_the_same_for_every_table(data):
    model = isca.HoldoutCertifier(ExtraTreesClassifier(2))
    seeds = {model.fit(data[0] + shift, data[1]).estimator_.random_state for shift in (0, 1)}
    assert len(seeds) == 1


def test_the_key_orders_the_counted_rows_and_moves_no_reference_row():
    rng = np.random.default_rng(0)
    masks = [rng.permutation(100) >= 30 for _ in range(2)]
    orders = [stream_order(counted, 0, key) for key, counted in enumerate(masks)]
    ranks = [np.where(m[o], -1, (~m).cumsum()[o]) for m, o in zip(masks, orders, strict=True)]
    assert np.array_equal(*ranks)
    assert sorted(orders[0]) == list(range(100))
    assert not np.array_equal(orders[0], stream_order(masks[0], 0, 1))


@pytest.mark.parametrize("random_state", [0, None])
def test_the_certificate_states_what_is_assumed_of_the_hash(random_state, data):
    tree = isca.GreedyTreeISCA(random_state=random_state).fit(*data)
    assert assumes(tree.certificate_.assumptions, "keyed_draw")


def test_a_scalers_settings_change_the_draw_and_are_paid_for(data):
    grid = {"standardscaler__with_mean": [False, True], "greedytreeisca__penalty": [0.1, 1]}
    search = GridSearchCV(make_pipeline(StandardScaler(), isca.GreedyTreeISCA()), grid, cv=2)
    assert isca.get_certificate(search.fit(*data)).ledger[-1].count == 2
