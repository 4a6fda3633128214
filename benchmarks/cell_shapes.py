"""Time and memory of the decision table and the dyadic tree on awkward shapes, beside CART."""

import argparse
import time
import tracemalloc
from functools import partial

import numpy as np
from scipy import sparse
from sklearn.datasets import make_blobs
from sklearn.tree import DecisionTreeClassifier

from sklearn_isca import DyadicDecisionTreeClassifier, ProjectionHistogramISCA

TEST_ROWS = 2000
MODELS = {
    "CART": DecisionTreeClassifier,
    "histogram": ProjectionHistogramISCA,
    "dyadic": DyadicDecisionTreeClassifier,
}


def words(n_rows, n_columns, per_row=60):
    """A few columns are common and most are rare. Eight common ones decide the label."""
    rng, n_rows = np.random.default_rng(0), n_rows + TEST_ROWS
    columns = (n_columns * rng.random(n_rows * per_row) ** 3).astype(np.int32)
    rows = np.arange(n_rows, dtype=np.int32).repeat(per_row)
    X = sparse.csr_array((rng.random(len(rows)), (rows, columns)), shape=(n_rows, n_columns))
    return X, (X[:, 2:10].sum(axis=1) > 0) ^ (rng.random(n_rows) < 0.05)


def blobs(n_classes):
    return make_blobs(20_000 + TEST_ROWS, 20, centers=n_classes, cluster_std=3, random_state=0)


def noise(n_classes):
    rng = np.random.default_rng(0)
    return rng.random((20_000 + TEST_ROWS, 20)), rng.integers(0, n_classes, 20_000 + TEST_ROWS)


def dense(n_rows, n_columns):
    X = np.random.default_rng(0).standard_normal((n_rows + TEST_ROWS, n_columns))
    return X, X[:, 0] + X[:, 1] > 0


SHAPES = {
    "sparse": partial(words, 5000, 50_000),
    "sparse-wider": partial(words, 5000, 500_000),
    "sparse-fuller": partial(words, 5000, 50_000, per_row=240),
    "sparse-large": partial(words, 80_001, 100_000),
    "dense-wide": partial(dense, 2000, 5000),
    "100-classes": partial(blobs, 100),
    "300-classes": partial(blobs, 300),
    "1000-classes": partial(blobs, 1000),
    "noise": partial(noise, 30),
}


def measure(name, X, y):
    model, train, test = MODELS[name](random_state=0), slice(-TEST_ROWS), slice(-TEST_ROWS, None)
    fit = partial(model.fit, X[train], y[train])
    start = time.process_time()
    fit()
    seconds = time.process_time() - start
    line = f"{name:10} {seconds:6.2f} s, error {1 - model.score(X[test], y[test]):.3f}"
    if name != "CART":  # whose allocations Python does not see
        tracemalloc.start()
        fit()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        line += f", bound {model.generalization_bound_:.3f}, {peak / 1e6:,.0f} MB"
    return line


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    options = parser.parse_args()
    for name in options.models:  # compiles
        for X, y in words(500, 5000), dense(500, 20):
            MODELS[name]().fit(X, y)
    for shape in options.shapes:
        X, y = SHAPES[shape]()
        for name in options.models:
            print(f"{shape:14} {measure(name, X, y)}", flush=True)


if __name__ == "__main__":
    main()
