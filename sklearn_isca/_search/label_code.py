"""The price of a cell's label, from the reference rows that fall in the cell."""

from __future__ import annotations

import numpy as np

from .._arrays import Floats, Ints

P = {"lab_pow": 2.0, "lab_prior": 1.0, "lab_floor": 0.02, "inherit": 2.0}


def label_nats(reference_rows: Ints, n_labels: int, expected: Floats | None = None) -> Floats:
    """Nats of each label (columns) in each cell (rows). The weights of a cell sum to 1.

    ``reference_rows`` counts each cell's reference rows by the book's classes. ``n_labels``
    also counts the classes that the model has named, which come last. ``expected`` holds class
    shares from the reference rows around each cell, and speaks where the cell has few.
    """
    n_cells, n_known = reference_rows.shape
    votes = np.zeros((n_cells, n_labels))
    if n_known:
        votes[:, :n_known] = reference_rows + P["lab_prior"] * (
            1 / n_known if expected is None else expected
        )
        votes **= P["lab_pow"] + np.sqrt(reference_rows.sum(axis=1, keepdims=True)).clip(max=20) / 2
        votes /= votes.sum(axis=1, keepdims=True)
    blind = P["lab_floor"] if n_known else 1.0
    return np.asarray(-np.log((1 - blind) * votes + blind / n_labels))


def sibling_rebate(left_nats: Floats, right_nats: Floats) -> Floats:
    """Negative nats for two sibling leaves: their labels differ, so equal pairs need no weight."""
    differ = 1 - np.exp(-left_nats - right_nats).sum(axis=1)
    return np.asarray(np.log(np.maximum(differ, 0) + 1e-12))
