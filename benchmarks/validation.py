"""The limits on AUC and on differences: their margins beside the usual ones, and their time."""

import argparse
import math
import time
from functools import partial

import numpy as np
import pandas as pd
from scipy import optimize, special
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from benchmarks import tables
from sklearn_isca import GreedyTreeISCA, LoggedClassifier, audit
from tests.validity.scores import DELTA, MODEL, Log, delong, placements

RESAMPLES = 500
CASES = {
    "20, 200, 0.95": (20, 200, partial(Log, 0.95)),
    "100, 900, 0.80": (100, 900, partial(Log, 0.8)),
    "500, 500, 0.80": (500, 500, partial(Log, 0.8)),
    "2,000, 6,000, 0.92": (2000, 6000, partial(Log, 0.92)),
    "100, 900, three scores": (100, 900, partial(Log, 0.8, cuts=(0.15, 0.4))),
    "30, 300, wrong on 1 in 20": (30, 300, partial(Log, 0.98, wrong=0.05)),
}


def hoeffding(auc, n_events):
    def excess(limit):
        divergence = special.rel_entr(auc, limit) + special.rel_entr(1 - auc, 1 - limit)
        return n_events * divergence + math.log(DELTA)

    return optimize.brentq(excess, 1e-9, auc)


def bootstrap(y, risk, rng):
    """The percentile limit, with each class resampled on its own."""
    events, others = risk[y == 1], np.sort(risk[y == 0])
    draws = rng.integers(len(others), size=(RESAMPLES, len(others))) + 1
    below = np.array([np.bincount(row, minlength=len(others) + 1) for row in draws]).cumsum(axis=1)
    twice = sum(below[:, others.searchsorted(events, side)] for side in ("left", "right"))
    drawn = np.take_along_axis(twice, rng.integers(len(events), size=twice.shape), axis=1)
    return np.quantile(drawn.mean(axis=1) / (2 * len(others)), DELTA)


def compare_auc_limits(n_events, n_others, log, runs):
    limits, estimates = [], []
    for seed in range(runs):
        X, y = log.sample(n_events + n_others, seed, n_events)
        bounds, risk = audit(MODEL, X, y, "auc"), X["risk"].to_numpy()
        estimates.append(bounds.estimates["auc"])
        limits.append(
            {
                "ours": bounds["auc"],
                "Hoeffding": hoeffding(estimates[-1], n_events),
                "DeLong": delong(*placements(y, risk)),
                "bootstrap": bootstrap(y, risk, np.random.default_rng(seed)),
            }
        )
    limits = pd.DataFrame(limits)
    margins, failures = np.mean(estimates) - limits.mean(), (limits > log.truth("auc")).mean()
    return pd.concat({"margin": margins, "fails": failures})


def paired_margins(runs):
    """Two models that err on 20% of 20,000 rows, and disagree on 3%."""
    new, old, margins = LoggedClassifier("new"), LoggedClassifier("old"), []
    for seed in range(runs):
        rng = np.random.default_rng(seed)
        y, luck = rng.integers(2, size=20_000), rng.random(20_000)
        X = pd.DataFrame({"new": y ^ (luck < 0.2), "old": y ^ (abs(luck - 0.115) < 0.1)})
        row = audit(new, X, y, versus=old).to_frame().iloc[0]
        ends = [
            audit(m, X, y, two_sided=True, delta=DELTA / 2).intervals["error"] for m in (new, old)
        ]
        margins.append(
            {
                "paired": abs(row[["difference_low", "difference_high"]] - row["difference"]).max(),
                "two intervals subtracted": np.ptp(ends, axis=1).sum() / 2,
            }
        )
    return pd.DataFrame(margins).agg(["mean", "max"])


def time_million_rows():
    """CPU time of an audit over that of both models' answers and one ``roc_auc_score``."""
    X, y = tables.speed_problem(1_100_000)
    tree = GreedyTreeISCA(max_leaf_nodes=64).fit(X[:100_000], y[:100_000])
    linear, other = (LogisticRegression().fit(X[:n], y[:n]) for n in (100_000, 10_000))
    X, y, rows = X[100_000:], y[100_000:], {}

    def by_hand(model, rival):
        rival.predict(X), rival.predict_proba(X), model.predict(X)
        roc_auc_score(y, model.predict_proba(X)[:, 1])

    pairs = {"tree, linear": (tree, linear), "linear, linear": (linear, other)}
    for name, (model, rival) in pairs.items():
        ours = partial(audit, model, X, y, "auc", bands=True, versus=rival)
        works = partial(by_hand, model, rival), ours
        peer, own = (tables.best_seconds(work, 3, time.process_time) for work in works)
        rows[name] = {"by hand": peer, "audit": own, "ratio": own / peer}
    return pd.DataFrame(rows).T


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=["auc", "paired", "time"])
    parser.add_argument("--runs", type=int, default=1000)
    options = parser.parse_args()
    if options.study == "auc":
        found = {
            name: compare_auc_limits(m, n, log(), options.runs)
            for name, (m, n, log) in CASES.items()
        }
        print(pd.DataFrame(found).T.round(4).to_string())
    else:
        frame = paired_margins(options.runs) if options.study == "paired" else time_million_rows()
        print(frame.round(4).to_string())


if __name__ == "__main__":
    main()
