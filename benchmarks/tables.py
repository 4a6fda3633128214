"""The tables, the protocol and the speed problem that the benchmarks share."""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.base import clone
from sklearn.model_selection import train_test_split

BUNDLED = {
    "digits": datasets.load_digits,
    "iris": datasets.load_iris,
    "wdbc": datasets.load_breast_cancer,
    "wine": datasets.load_wine,
}


def parser(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--data",
        type=Path,
        metavar="DIR",
        help="a folder of .csv.gz tables with a 'target' column (default: scikit-learn's own)",
    )
    parser.add_argument("--tables", nargs="+", metavar="NAME", help="only these tables")
    return parser


def load_tables(folder=None, names=None):
    """Return a dict from name to (X, y)."""
    if folder is None:
        chosen = {name: load for name, load in BUNDLED.items() if not names or name in names}
        tables = {name: load(return_X_y=True, as_frame=True) for name, load in chosen.items()}
    else:
        tables = {}
        for path in sorted(Path(folder).glob("*.csv.gz")):
            name = path.name.removesuffix(".csv.gz")
            if not names or name in names:
                frame = pd.read_csv(path, keep_default_na=False, na_values=[""])
                tables[name] = frame.drop(columns="target"), frame["target"]
    if not tables:
        raise SystemExit(f"No such tables in {folder or 'scikit-learn'}.")
    return tables


def is_numeric(X):
    return all(map(pd.api.types.is_numeric_dtype, X.dtypes))


def splits(X, y):
    """Five random 75:25 splits, or two from 30,000 rows on."""
    for seed in range(2 if len(X) >= 30_000 else 5):
        yield train_test_split(X, y, test_size=0.25, random_state=seed)


def evaluate(estimator, X, y):
    """Mean test error, bound, leaves and fit time over the splits."""
    runs = []
    for X_train, X_test, y_train, y_test in splits(X, y):
        model = clone(estimator)
        start = time.process_time()
        model.fit(X_train, y_train)
        run = {"seconds": time.process_time() - start, "error": 1 - model.score(X_test, y_test)}
        run["bound"] = getattr(model, "generalization_bound_", np.nan)
        run["leaves"] = model.get_n_leaves() if hasattr(model, "get_n_leaves") else np.nan
        runs.append(run)
    return pd.DataFrame(runs).mean()[["error", "bound", "leaves", "seconds"]]


def evaluate_all(estimator, tables):
    """A row for each table, and their mean."""
    frame = pd.DataFrame({name: evaluate(estimator, X, y) for name, (X, y) in tables.items()}).T
    frame.loc["mean"] = frame.mean()
    return frame


def speed_problem(n_rows, n_columns=20, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n_rows, n_columns))
    signal = X[:, 0] + X[:, 1] * X[:, 2] + np.sin(2 * X[:, 3]) + 0.5 * X[:, 4] ** 2 - 0.5
    return X, (signal + 0.5 * rng.standard_normal(n_rows) > 0).astype(np.int64)


def best_seconds(work, repeats=3, clock=time.perf_counter):
    """The shortest of several runs."""
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)
