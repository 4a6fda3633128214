"""Tables that come out of a merge, a sort or a shuffle, whose order Dask does not repeat."""

import numpy as np
import pytest

from sklearn_isca import BoundedPerceptron, GreedyTreeISCA, InputWarning, audit

dd = pytest.importorskip("dask.dataframe")
pd = pytest.importorskip("pandas")

RNG = np.random.default_rng(0)
WHOLE = pd.DataFrame({"k": np.arange(600), "a": RNG.integers(2, size=600)}).eval("y = a")
TABLES = {
    "merge": lambda: dd.from_pandas(WHOLE[["k", "a"]], 4).merge(
        dd.from_pandas(WHOLE[["k", "y"]][::-1].reset_index(drop=True), 3)
    ),
    "shuffle": lambda: dd.from_pandas(WHOLE, 4).shuffle("k"),
    "sort": lambda: dd.from_pandas(WHOLE.eval("k = k % 7"), 4).sort_values("k"),
}


@pytest.mark.usefixtures("one_thread")
@pytest.mark.parametrize("make", TABLES.values(), ids=TABLES)
def test_rows_keep_their_own_labels(make):
    table = make()
    X, y = table.drop(columns="y"), table["y"]
    tree = GreedyTreeISCA().fit(X, y)
    assert (tree.certificate_.n_errors, tree.score(X, y)) == (0, 1)
    other = GreedyTreeISCA().fit(WHOLE[["k", "a"]][:99], WHOLE["y"][:99])
    bounds = audit(other, X, y, ["error", "recall"], by=table["y"])
    assert (bounds.estimates["error"], bounds.estimates["recall", 1]) == (0, 1)
    with pytest.warns(InputWarning, match="cannot be spread"):
        assert BoundedPerceptron().fit(X, y).score(X, y) == 1


@pytest.mark.usefixtures("one_thread")
def test_columns_that_were_shuffled_apart_are_refused():
    table = TABLES["merge"]()
    X, y = table.drop(columns="y"), table["y"]
    for apart in (X.values, y.values), (X, y.compute()), (X.compute(), y):
        with pytest.raises(ValueError, match="same Dask merge"):
            GreedyTreeISCA().fit(*apart)
    values = table[["a", "y"]].values
    assert GreedyTreeISCA().fit(values[:, :1], values[:, 1]).certificate_.n_errors == 0


@pytest.mark.usefixtures("client")
def test_a_merge_on_a_cluster():
    table = TABLES["merge"]()
    X, y = table.drop(columns="y"), table["y"]
    assert GreedyTreeISCA().fit(X, y).certificate_.n_errors == 0
    with pytest.raises(ValueError, match="same Dask merge"):
        GreedyTreeISCA().fit(X.values, y.values)
