"""Test error on noiseless patterns that no single split reveals, beside plain CART."""

import argparse
import time

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

from sklearn_isca import DyadicDecisionTreeClassifier, GreedyTreeISCA, ProjectionHistogramISCA

TEST_ROWS = 5000
MODELS = {
    "CART": DecisionTreeClassifier,
    "greedy": GreedyTreeISCA,
    "dyadic": DyadicDecisionTreeClassifier,
    "histogram": ProjectionHistogramISCA,
}


def xor(rng, n_rows):
    """Two uniform columns among six, each cut at 0.5."""
    X = rng.random((n_rows, 6))
    return X, (X[:, 0] > 0.5) ^ (X[:, 1] > 0.5)


def parity(rng, n_rows):
    """Three bits among six."""
    X = rng.integers(0, 2, (n_rows, 6))
    return X, X[:, :3].sum(axis=1) % 2


def monk(rng, n_rows):
    """The first of the MONK's problems."""
    X = rng.integers(0, [3, 3, 2, 3, 4, 2], (n_rows, 6))
    return X, (X[:, 0] == X[:, 1]) | (X[:, 4] == 0)


def equal_text(rng, n_rows):
    """Two text columns of eight values."""
    X = rng.choice(list("abcdefgh"), (n_rows, 2))
    return X, X[:, 0] == X[:, 1]


def stripes(rng, n_rows):
    """Twenty stripes along one of three uniform columns."""
    X = rng.random((n_rows, 3))
    return X, (X[:, 0] * 20).astype(int) % 2


def product(rng, n_rows):
    """The sign of x0 + x1 * x2, among six normal columns."""
    X = rng.standard_normal((n_rows, 6))
    return X, X[:, 0] + X[:, 1] * X[:, 2] > 0


def noise(rng, n_rows):
    """Nothing to learn, so the fit should be quick."""
    return rng.random((n_rows, 6)), rng.random(n_rows) < 0.5


PATTERNS = {p.__name__: p for p in (xor, parity, monk, equal_text, stripes, product, noise)}


def measure(name, pattern, n_rows, seed):
    X, y = PATTERNS[pattern](np.random.default_rng(seed), n_rows + TEST_ROWS)
    X = pd.DataFrame(X).add_prefix("x")
    X = pd.get_dummies(X) if name == "CART" else X
    start = time.process_time()
    model = MODELS[name](random_state=seed).fit(X[:n_rows], y[:n_rows])
    return {
        "model": name,
        "pattern": pattern,
        "seconds": time.process_time() - start,
        "error": 1 - model.score(X[n_rows:], y[n_rows:]),
        "bound": getattr(model, "generalization_bound_", np.nan),
        "leaves": model.get_n_leaves(),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--patterns", nargs="+", choices=PATTERNS, default=list(PATTERNS))
    parser.add_argument("--rows", type=int, default=3000, help="training rows")
    parser.add_argument("--seeds", nargs="+", type=int, default=range(6))
    options = parser.parse_args()
    for name in options.models:
        measure(name, "xor", 300, seed=0)  # compiles
    runs = pd.DataFrame(
        measure(name, pattern, options.rows, seed)
        for pattern in options.patterns
        for name in options.models
        for seed in options.seeds
    )
    print(runs.groupby(["pattern", "model"], sort=False).mean().round(3).to_string())


if __name__ == "__main__":
    main()
