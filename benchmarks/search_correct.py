"""Error, bound, rate and speed of the three search-correct estimators."""

import math
import time
import tracemalloc
import warnings

import numpy as np
import pandas as pd
from scipy import special
from sklearn.linear_model import Perceptron
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from tables import best_seconds, evaluate_all, is_numeric, load_tables, parser, speed_problem

from sklearn_isca import (
    BoundedNearestNeighbor,
    BoundedPerceptron,
    HoldoutCertifier,
    SearchCorrectClassifier,
)
from sklearn_isca.bounds import upper_limit

MOST_CLASSES_FOR_NEIGHBORS = 10
MOST_ROWS_FOR_SVC = 8000


def compare(estimators, tables):
    frames = {name: evaluate_all(estimator, tables) for name, estimator in estimators.items()}
    columns = {name: frame[["error", "bound"]] for name, frame in frames.items()}
    print(pd.concat(columns, axis=1).round(4).to_string(), flush=True)


def variants(kind):
    return {
        "default": kind(),
        "penalty=1": kind(penalty=1),
        "holdout": kind(bound="holdout"),
        "waiting_time": kind(bound="waiting_time"),
        "30 reference rows": kind(reference_size=30),
        "plain": kind(algorithm="plain"),
    }


def perceptron(tables):
    compare(variants(BoundedPerceptron), {n: t for n, t in tables.items() if t[1].nunique() == 2})


def neighbor(tables):
    chosen = {
        name: (X, y)
        for name, (X, y) in tables.items()
        if is_numeric(X) and y.nunique() <= MOST_CLASSES_FOR_NEIGHBORS
    }
    peer = make_pipeline(StandardScaler(), KNeighborsClassifier(1))
    compare({**variants(BoundedNearestNeighbor), "1-NN on all rows": peer}, chosen)


def wrapper(tables):
    svc = make_pipeline(StandardScaler(), SVC(C=10))
    chosen = {n: t for n, t in tables.items() if is_numeric(t[0]) and len(t[0]) < MOST_ROWS_FOR_SVC}
    compare({"default": SearchCorrectClassifier(svc), "holdout": HoldoutCertifier(svc)}, chosen)


def separable(n_rows, seed, n_columns=5, gap=0.2):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (n_rows, n_columns))
    y = X[:, 0] > 0
    X[:, 0] += np.where(y, gap, -gap)
    return X, y


def rate(n_seeds=10):
    """Rows times bound, for the plain perceptron run until it makes no mistake."""
    lines = {}
    for n_rows in (10**3, 10**4, 10**5, 10**6):
        runs = []
        for seed in range(n_seeds):
            X, y = separable(n_rows, seed)
            model = BoundedPerceptron(
                algorithm="plain", penalty=0, max_updates=100, reference_size=0
            )
            picks = model.fit(X, y).n_updates_
            assert model.converged_
            used = model.certificate_.ledger[0].used
            # The classical bound names which rows were used, and does not even pay for their order.
            nats = -math.log1p(n_rows) - special.betaln(used + 1, n_rows - used + 1)
            log_level = math.log(0.05 / (used + 1) / (used + 2)) - nats
            bounds = [
                model.generalization_bound_,
                model.set_params(bound="waiting_time").fit(X, y).generalization_bound_,
                upper_limit(0, n_rows - used, log_level),
            ]
            runs.append([picks, *(n_rows * bound for bound in bounds)])
        lines[n_rows] = np.mean(runs, axis=0)
    names = ["updates", "compression", "waiting_time", "classical compression"]
    print(pd.DataFrame(lines, index=names).T.round(1).to_string())


def peak_megabytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def seconds(work, repeats=2):
    return best_seconds(work, repeats, time.process_time)


def perceptron_speed(n_rows):
    X, noisy = speed_problem(n_rows)
    BoundedPerceptron().fit(X[:1000], noisy[:1000])
    for name, y in {"noisy": noisy, "separable": X[:, 0] + X[:, 1] > 0}.items():
        ours = seconds(lambda y=y: BoundedPerceptron().fit(X, y))
        with warnings.catch_warnings(action="ignore"):
            theirs = seconds(lambda y=y: Perceptron().fit(X, y), repeats=1)
        print(f"{n_rows:,} {name} rows: fit {ours:.2f} s, scikit-learn's {theirs:.2f} s")
    peak = peak_megabytes(lambda: BoundedPerceptron().fit(X, noisy))
    print(f"{peak:.0f} MB at the peak, beside {X.nbytes / 1e6:.0f} MB of input")


def neighbor_speed(n_rows, n_queries=5000):
    (X, y), (queries, _) = speed_problem(n_rows), speed_problem(n_queries, seed=1)
    ours, theirs = BoundedNearestNeighbor().fit(X[:6000], y[:6000]), KNeighborsClassifier(1)
    fit = seconds(lambda: ours.fit(X, y))
    # scikit-learn's fit only stores the rows. Ours also tests up to `max_prototypes` on all rows.
    some = slice(ours.max_prototypes)
    test = seconds(lambda: theirs.fit(X[some], y[some]).score(X, y), repeats=1)
    print(
        f"{n_rows:,} rows: fit {fit:.1f} s, {fit / test:.2f} of the {test:.1f} s that scikit-learn "
        f"takes to test {ours.max_prototypes:,} prototypes on them"
    )
    print(
        f"{peak_megabytes(lambda: ours.fit(X, y)):.0f} MB at the peak, "
        f"{len(ours.prototype_indices_):,} prototypes, bound {ours.generalization_bound_:.3f}"
    )
    theirs.fit(X, y)
    for rows in (queries, queries[:1]):
        times = [1000 * seconds(lambda m=m, rows=rows: m.predict(rows)) for m in (ours, theirs)]
        print(f"predict {len(rows):,}: {times[0]:.2f} ms, scikit-learn's {times[1]:.2f} ms")


if __name__ == "__main__":
    on_tables = {"perceptron": perceptron, "neighbor": neighbor, "wrapper": wrapper}
    command = parser(__doc__)
    command.add_argument(
        "study", choices=[*on_tables, "rate", "perceptron-speed", "neighbor-speed"]
    )
    command.add_argument("--scale", type=int, default=1, help="multiplies a speed study's rows")
    arguments = command.parse_args()
    if arguments.study in on_tables:
        on_tables[arguments.study](load_tables(arguments.data, arguments.tables))
    elif arguments.study == "rate":
        rate()
    elif arguments.study == "perceptron-speed":
        perceptron_speed(1_000_000 * arguments.scale)
    else:
        neighbor_speed(200_000 * arguments.scale)
