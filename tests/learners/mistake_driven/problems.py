import numpy as np
import pandas as pd


def noisy(n_rows, n_columns=4, n_classes=2, seed=0, noise=0.5):
    """Normal columns; the label is the largest of the first few, after noise."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n_rows, n_columns))
    return X, (X[:, :n_classes] + noise * rng.standard_normal((n_rows, n_classes))).argmax(axis=1)


def separable(n_rows, seed=0):
    X = np.random.default_rng(seed).uniform(-1, 1, (n_rows, 4))
    y = X[:, 0] > 0
    X[:, 0] += np.where(y, 0.2, -0.2)
    return X, y.astype(int)


def words(n_rows, n_columns=600, seed=0):
    """Wide and mostly 0, but for one full column; a few missing values."""
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=n_rows)
    chances = np.full((n_rows, n_columns), 0.01)
    chances[:, 1:11] += 0.4 * y[:, None]
    X = (rng.random(chances.shape) < chances) * rng.integers(1, 4, chances.shape).astype(float)
    X[:, 0] = 5 + rng.standard_normal(n_rows)
    X[rng.random(n_rows) < 0.2, 11] = np.nan
    return X, y


def mixed(n_rows, seed=0):
    """Each of a string, a missing value and a number decides some of the labels."""
    rng = np.random.default_rng(seed)
    color = rng.choice(np.array(["red", "green", "blue", None]), n_rows)
    size = np.where(rng.random(n_rows) < 0.2, np.nan, 1000 + 50 * rng.standard_normal(n_rows))
    y = (color == "red") | np.isnan(size) | (size > 1060)
    return pd.DataFrame({"color": color, "size": size}), np.where(y, "yes", "no")
