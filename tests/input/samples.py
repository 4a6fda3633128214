import numpy as np
import pandas as pd

LABELS = np.repeat([0, 1], 200)


def twice(first, second):
    return [first] * 200 + [second] * 200


def column(first, second, dtype=None):
    return np.array(twice(first, second), dtype=dtype)[:, None]


def two(first, second, dtype=None):
    return pd.DataFrame({"a": pd.Series(twice(first, second), dtype=dtype)})


def blobs(n_rows=400, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.integers(0, 2, n_rows)
    return rng.normal(size=(n_rows, 3)) + np.outer(y, [3, 1, 0]), y


def assert_told_apart(model, X):
    assert model.fit(X, LABELS).predict(X).tolist() == LABELS.tolist()
    assert 0 < model.generalization_bound_ < 0.15
