"""GreedyTreeISCA's time and memory on tables of awkward shapes, beside CART in the same run.

Memory is the rise of the process's peak, as Linux gives it. Run a shape twice after installing,
since the first run also compiles.
"""

import argparse
import resource
import time
import warnings

import numpy as np
import pandas as pd
import psutil
from scipy import sparse
from sklearn.datasets import make_blobs
from sklearn.tree import DecisionTreeClassifier
from tables import best_seconds, speed_problem
from threadpoolctl import threadpool_limits

from sklearn_isca import GreedyTreeISCA


def blobs(n_classes, n_rows=20_000, n_columns=20):
    return make_blobs(n_rows, n_columns, centers=n_classes, cluster_std=3.0, random_state=0)


def noise():
    rng = np.random.default_rng(0)
    return rng.standard_normal((20_000, 20)), rng.integers(0, 30, 20_000)


def documents(n_rows=4_000, n_columns=30_000, n_words=80):
    """Counts of words that follow Zipf's law. The label follows some of the commoner ones."""
    rng, ranks = np.random.default_rng(0), np.arange(1, n_columns + 1)
    words = rng.choice(n_columns, n_rows * n_words, p=1 / ranks / (1 / ranks).sum())
    starts = np.arange(n_rows + 1, dtype=np.int32) * n_words
    X = sparse.csr_array((np.ones(len(words)), words.astype(np.int32), starts), (n_rows, n_columns))
    X.sum_duplicates()
    score = X[:, 20:500] @ rng.standard_normal(480)
    return X, score + 0.3 * score.std() * rng.standard_normal(n_rows) > np.median(score)


SHAPES = {
    "120-classes": (lambda: blobs(120, 15_000, 25), {}),
    "1000-classes": (lambda: blobs(1000), {}),
    "noise": (noise, {}),
    "sparse": (documents, {}),
    "wide": (lambda: speed_problem(2_000, 5_000), {}),
    "every-cut": (lambda: speed_problem(20_000), {"max_bins": None}),
    "lookahead": (lambda: speed_problem(2_000), {"lookahead": 2}),
    "small": (lambda: speed_problem(350, 33), {}),
}


def compare(name):
    make, settings = SHAPES[name]
    (X, y), ours = make(), GreedyTreeISCA(refine_proba=False, **settings)
    with warnings.catch_warnings(action="ignore"):
        ours.fit(X[:300], y[:300])
    before, seconds = psutil.Process().memory_info().rss, []
    ours.fit(X, y)
    memory = (1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1e6
    for model in ours, DecisionTreeClassifier():
        repeats = 50 if name == "small" else 3
        seconds.append(best_seconds(lambda m=model: m.fit(X, y), repeats, time.process_time))
    print(
        f"{name}: {seconds[0]:.3f} s, {seconds[0] / seconds[1]:.2f} times CART, {memory:.0f} MB, "
        f"{ours.get_n_leaves()} leaves, bound {ours.generalization_bound_:.3f}"
    )


def many_categories():
    rng = np.random.default_rng(0)
    codes = rng.integers(0, 20_000, 250_000)
    X = pd.DataFrame({"code": codes.astype(str), "other": rng.random(len(codes))})
    y = (rng.random(20_000) < 0.5)[codes] ^ (rng.random(len(codes)) < 0.05)
    model, start = GreedyTreeISCA(), time.process_time()
    model.fit(X[:200_000], y[:200_000])
    print(
        f"many-categories: {time.process_time() - start:.2f} s, test error "
        f"{1 - model.score(X[200_000:], y[200_000:]):.3f}, bound {model.generalization_bound_:.3f}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shape", choices=[*SHAPES, "many-categories"])
    shape = parser.parse_args().shape
    with threadpool_limits(1):
        compare(shape) if shape in SHAPES else many_categories()
