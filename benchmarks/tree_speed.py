"""GreedyTreeISCA's time and memory, each as a ratio to a peer in the same run."""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.tree import DecisionTreeClassifier
from tables import best_seconds, load_tables, parser, speed_problem, splits
from threadpoolctl import threadpool_limits

from sklearn_isca import GreedyTreeISCA

ROWS, LEAVES = 1_000_000, 64


def tree(**settings):
    return GreedyTreeISCA(max_leaf_nodes=LEAVES, refine_proba=False, **settings)


def peak_bytes(work):
    """What NumPy and Python allocate. The kernels' own arrays are no larger than a histogram."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def seconds_to_fit(model, X, y):
    """CPU time, but for a model that has several threads."""
    clock = time.perf_counter if getattr(model, "n_jobs", None) == 2 else time.process_time
    return best_seconds(lambda: model.fit(X, y), 1, clock)


def tables(arguments):
    models = {
        "unrefined": GreedyTreeISCA(refine_proba=False),
        "default": GreedyTreeISCA(),
        "CART": DecisionTreeClassifier(),
    }
    rows = {}
    for name, (X, y) in load_tables(arguments.data, arguments.tables, arguments.half).items():
        arrays = pd.get_dummies(X).to_numpy(dtype=float), pd.factorize(y, sort=True)[0]
        X, _, y, _ = next(splits(*arrays, arguments.seeds))
        turns = range(3 if X.size > 10**6 else 12)
        seconds = [{own: seconds_to_fit(m, X, y) for own, m in models.items()} for _ in turns]
        rows[name] = 1e3 * pd.DataFrame(seconds).min()
    frame = pd.DataFrame(rows).T
    frame["over CART"] = frame["unrefined"] / frame["CART"]
    frame["default over unrefined"] = frame["default"] / frame["unrefined"]
    frame.loc["geometric mean"], frame.loc["worst"] = np.exp(np.log(frame).mean()), frame.max()
    print(frame.round(2).to_string())


def fit(_):
    from lightgbm import LGBMClassifier

    (X, y), test = speed_problem(ROWS), speed_problem(ROWS, seed=1)
    models = {
        "GreedyTreeISCA": tree(),
        "refine_proba='auto'": GreedyTreeISCA(max_leaf_nodes=LEAVES),
        "two threads": tree(n_jobs=2),
        "CART": DecisionTreeClassifier(max_leaf_nodes=LEAVES),
        "HistGradientBoosting": HistGradientBoostingClassifier(
            max_iter=1, learning_rate=1, max_leaf_nodes=LEAVES, early_stopping=False
        ),
        "LightGBM": LGBMClassifier(
            n_estimators=1, learning_rate=1, num_leaves=LEAVES, n_jobs=1, verbose=-1
        ),
    }
    seconds = dict.fromkeys(models, np.inf)
    for turn in range(12):  # in turns, so that all meet the machine in the same moods
        for name, model in models.items():
            if turn == 0 or name != "CART":
                seconds[name] = min(seconds[name], seconds_to_fit(model, X, y))
    for name, model in models.items():
        ratio, error = seconds[name] / seconds["GreedyTreeISCA"], 1 - model.score(*test)
        print(f"{name}: {seconds[name]:.3f} s, {ratio:.2f} times ours, test error {error:.4f}")
    ours, cart = models["GreedyTreeISCA"], models["CART"]
    print(f"bound {ours.generalization_bound_:.4f}")
    print("same model on two threads:", ours.export_text() == models["two threads"].export_text())
    print(f"peak memory: {peak_bytes(lambda: tree().fit(X, y)) / X.nbytes:.2f} of the input")
    for rows, repeats in (X[:1], 2000), (X, 5):
        own, peer = (best_seconds(lambda m=m, r=rows: m.predict(r), repeats) for m in (ours, cart))
        print(f"predict {len(rows):,} rows: {own * 1e3:.3f} ms, {own / peer:.2f} times CART")


def seconds_in_new_process(before, timed, **environment):
    clock = "time.perf_counter()"
    program = f"import time; {before}; start = {clock}; {timed}; print({clock} - start)"
    command, environment = [sys.executable, "-c", program], os.environ | environment
    return float(subprocess.check_output(command, env=environment))


def start(_):
    before = (
        "from sklearn_isca import GreedyTreeISCA; from sklearn.datasets import load_breast_cancer;"
        "X, y = load_breast_cancer(return_X_y=True)"
    )
    with tempfile.TemporaryDirectory() as cache:
        first, *later = (
            seconds_in_new_process(before, "GreedyTreeISCA().fit(X, y)", NUMBA_CACHE_DIR=cache)
            for _ in range(4)
        )
    print(f"first fit after install: {first:.1f} s; in a later process: {min(later):.2f} s")
    peer, own = (
        min(seconds_in_new_process(*steps) for _ in range(5))
        for steps in [
            ("pass", "import sklearn.tree"),
            ("import sklearn.tree", "import sklearn_isca"),
        ]
    )
    print(f"import: adds {own:.3f} s, {own / peer:.2f} times sklearn.tree's")


def large(_):
    with tempfile.TemporaryDirectory() as folder:
        path, labels = Path(folder) / "X.npy", []
        X = np.lib.format.open_memmap(path, "w+", np.float64, (10 * ROWS, 20))
        for part in range(10):
            X[part * ROWS : (part + 1) * ROWS], y = speed_problem(ROWS, seed=part)
            labels.append(y)
        X.flush()
        X, y = np.load(path, mmap_mode="r"), np.concatenate(labels)
        tenth = best_seconds(lambda: tree().fit(X[:ROWS], y[:ROWS]), 5)
        whole = best_seconds(lambda: tree().fit(X, y))
        memory = peak_bytes(lambda: tree().fit(X, y)) / X.nbytes
    print(f"{len(y):,} rows: {whole:.2f} s, {whole / tenth:.1f} times a tenth of them")
    print(f"peak memory: {memory:.3f} of the file")


if __name__ == "__main__":
    studies = {study.__name__: study for study in (tables, fit, start, large)}
    options = parser(__doc__)
    options.add_argument("study", choices=studies)
    with threadpool_limits(1):
        studies[(arguments := options.parse_args()).study](arguments)
