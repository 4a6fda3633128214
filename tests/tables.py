"""Small tables with every kind of column, and the estimators that the tests fit on them."""

import numpy as np
import pandas as pd

JOBS = ["clerk", "farm hand", "if", "1st, or {2nd}", "it's", "missing", "nurse", "7"]


def mixed(n_rows, seed=0, *, clocks=True):
    """Each column bears on the label, and most have gaps."""
    rng = np.random.default_rng(seed)

    def gappy(values, dtype=None):
        return pd.Series(values, dtype=dtype).mask(rng.random(n_rows) < 0.1)

    days = pd.to_timedelta(rng.integers(0, 400, n_rows), unit="D")
    X = pd.DataFrame(
        {
            "dose (mg)": gappy(rng.normal(size=n_rows).round(2)),
            "visits": gappy(rng.integers(0, 9, n_rows), "Int64"),
            "job": gappy(rng.choice(JOBS, n_rows), object),
            "is member": gappy(rng.random(n_rows) < 0.5, "boolean"),
            "ward": gappy(rng.choice([3, 10, 25, 40], n_rows), "category"),
            "seen": gappy(pd.Timestamp("2024-01-01") + days),
            "wait": pd.to_timedelta(rng.integers(-500, 200_000, n_rows), unit="s"),
        }
    )
    signs = [
        X["dose (mg)"] > 0.3,
        X["dose (mg)"].isna(),
        X["visits"].between(3, 6).fillna(True),
        X["job"].isin(JOBS[1:5]),
        X["is member"].fillna(False),
        X["ward"].isin([3, 25]) | X["ward"].isna(),
    ]
    if clocks:
        signs += [X["seen"] > "2024-08-01", X["wait"] > pd.Timedelta(hours=30)]
    score = np.sum([sign.to_numpy(bool) for sign in signs], axis=0) + rng.normal(0, 0.3, n_rows)
    y = np.array(["low", "mid\nway", "<high>"])[np.digitize(score - len(signs) / 2, [-1, 0])]
    return (X if clocks else X.drop(columns=["seen", "wait"])), y


def with_new_categories(X):
    X = X.astype({"ward": object})
    X.loc[X.index[::7], "job"] = "astronaut"
    X.loc[X.index[::5], "ward"] = 99
    return X.astype({"ward": "category"})


def disc(n_rows, seed=0):
    """Two numeric columns with a round border between the classes."""
    X = np.random.default_rng(seed).uniform(-1, 1, (n_rows, 2))
    return X, ((X**2).sum(axis=1) < 0.6).astype(int)


def loans(n_rows, seed=0):
    """Signs that add up to the log odds of "bad". Two of them matter more together."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, 2)).round(1), columns=["debt", "age"])
    X["job"], X["years"] = rng.choice(["clerk", "nurse", "none"], n_rows), rng.poisson(3, n_rows)
    risk = 1.5 * X["debt"] - 0.7 * X["age"] + (X["job"] == "none") * (1 + 2 * (X["years"] < 3)) - 1
    y = np.where(risk + rng.logistic(size=n_rows) > 0, "bad", "good")
    return X.mask(rng.random(X.shape) < [0.05, 0.05, 0.05, 0]), y
