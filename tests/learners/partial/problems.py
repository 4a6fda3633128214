"""Distributions whose true errors are known."""

import numpy as np
import pandas as pd


def noisy_or(n_rows, n_columns=20, seed=0):
    """The OR of the first three bits, flipped in one row of ten."""
    rng = np.random.default_rng(seed)
    X = rng.random((n_rows, n_columns)) < np.where(np.arange(n_columns) < 3, 0.2, 0.5)
    return X.astype(float), X[:, :3].any(axis=1) ^ (rng.random(n_rows) < 0.1)


def mixed_table(n_rows, n_classes=2, seed=0):
    """Numbers, gaps, categories and booleans, which all bear on the label."""
    rng = np.random.default_rng(seed)
    size, age = rng.integers(0, 4, n_rows) / 10, rng.integers(0, 3, n_rows).astype(float)
    colour, flag = rng.integers(0, 6, n_rows), rng.random(n_rows) < 0.5
    age[rng.random(n_rows) < 0.25] = np.nan
    score = 2 * (size > 0.15) + (colour % 2) + np.isnan(age) + (age == 2) + flag
    y = np.where(rng.random(n_rows) < 0.1, rng.integers(0, 6, n_rows), score) * n_classes // 6
    names = np.array(["red", "green", "blue", "cyan", "grey", None], dtype=object)
    return pd.DataFrame({"size": size, "age": age, "colour": names[colour], "flag": flag}), y
