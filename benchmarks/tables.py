"""The tables, the protocol and the speed problem that the benchmarks share."""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.base import clone
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import train_test_split

from sklearn_isca import HoldoutCertifier
from sklearn_isca.bounds import Appraiser

BUNDLED = {
    "digits": datasets.load_digits,
    "iris": datasets.load_iris,
    "wdbc": datasets.load_breast_cancer,
    "wine": datasets.load_wine,
}
SEEDS = range(5)
LARGE_TABLE = 30_000  # rows, from which two seeds are enough


def parser(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--data",
        type=Path,
        metavar="DIR",
        help="a folder of .csv.gz tables with a 'target' column (default: scikit-learn's own)",
    )
    parser.add_argument("--tables", nargs="+", metavar="NAME", help="only these tables")
    parser.add_argument(
        "--half",
        choices=["first", "second"],
        help="every other table, from the first or second: tune on one half, confirm on the other",
    )
    parser.add_argument("--seeds", nargs="+", type=int, default=SEEDS, help="default: 0 to 4")
    return parser


def load_tables(folder=None, names=None, half=None):
    """Return a dict from name to (X, y)."""
    paths = {} if folder is None else Path(folder).glob("*.csv.gz")
    paths = {path.name.removesuffix(".csv.gz"): path for path in paths}
    listed = sorted(BUNDLED if folder is None else paths)
    listed = {None: listed, "first": listed[::2], "second": listed[1::2]}[half]
    tables = {}
    for name in filter(lambda name: not names or name in names, listed):
        if folder is None:
            tables[name] = BUNDLED[name](return_X_y=True, as_frame=True)
        else:
            frame = pd.read_csv(paths[name], keep_default_na=False, na_values=[""])
            tables[name] = frame.drop(columns="target"), frame["target"]
    if not tables:
        raise SystemExit(f"No such tables in {folder or 'scikit-learn'}.")
    return tables


def is_numeric(X):
    return all(map(pd.api.types.is_numeric_dtype, X.dtypes))


def seeds_for(X, seeds=SEEDS):
    return list(seeds)[: 2 if len(X) >= LARGE_TABLE else None]


def splits(X, y, seeds=SEEDS):
    """A random 75:25 split for each seed."""
    for seed in seeds_for(X, seeds):
        yield train_test_split(X, y, test_size=0.25, random_state=seed)


def seeded(estimator, seed):
    """A clone with this seed in every ``random_state``, those of nested estimators too."""
    names = [name for name in estimator.get_params() if name.split("__")[-1] == "random_state"]
    return clone(estimator).set_params(**dict.fromkeys(names, seed))


def measure(model, X_train, X_test, y_train, y_test):
    """Fit the model, and give its figures on one split."""
    start = time.process_time()
    model.fit(X_train, y_train)
    run = {"seconds": time.process_time() - start, "error": 1 - model.score(X_test, y_test)}
    run["bound"] = getattr(model, "generalization_bound_", np.nan)
    run["leaves"] = model.get_n_leaves() if hasattr(model, "get_n_leaves") else np.nan
    if getattr(model, "bound", None) == "holdout" or isinstance(model, HoldoutCertifier):
        # What the hold-out would give at the test error: far steadier than the bound itself.
        n_rows = model.certificate_.n_samples
        run["steady_bound"] = Appraiser(n_rows).bound(round(run["error"] * n_rows), 0.0)
    if len(model.classes_) == 2 and hasattr(model, "predict_proba"):
        proba = model.predict_proba(X_test)
        run["log_loss"] = log_loss(y_test, proba, labels=model.classes_)
        run["auc"] = roc_auc_score(y_test == model.classes_[1], proba[:, 1])
    return run


def evaluate(estimator, X, y, seeds=SEEDS):
    """Means over the splits. Log loss and AUC are measured on two classes only."""
    runs = [
        measure(seeded(estimator, seed), *split)
        for seed, split in zip(seeds_for(X, seeds), splits(X, y, seeds), strict=True)
    ]
    return pd.DataFrame(runs).mean()


def evaluate_all(estimator, tables, seeds=SEEDS, figures=("error", "bound", "leaves", "seconds")):
    """A row for each table, and their mean. Any figure of ``measure`` may be asked for."""
    rows = {name: evaluate(estimator, X, y, seeds) for name, (X, y) in tables.items()}
    frame = pd.DataFrame(rows).T.reindex(columns=list(figures))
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
