"""The price of a cell's label, from the reference rows that fall in the cell."""

import numpy as np

from .._arrays import Floats, Ints

_BLIND_SHARE = 0.02  # spread evenly over all labels


def label_nats(reference_rows: Ints, n_labels: int, expected: Floats | None = None) -> Floats:
    """Nats of each label (columns) in each cell (rows). The weights of a cell sum to 1.

    ``reference_rows`` counts each cell's reference rows by the book's classes. ``n_labels``
    also counts the classes that the model has named, which come last. ``expected`` holds class
    shares from the reference rows around each cell, and speaks where the cell has few.
    """
    n_cells, n_known = reference_rows.shape
    votes = np.zeros((n_cells, n_labels))
    if n_known:
        votes[:, :n_known] = reference_rows + (1 / n_known if expected is None else expected)
        # The label is a majority, which grows surer with the root of the rows that vote.
        votes **= 2 + np.sqrt(reference_rows.sum(axis=1, keepdims=True)).clip(max=20) / 2
        votes /= votes.sum(axis=1, keepdims=True)
    blind = _BLIND_SHARE if n_known else 1.0
    return np.asarray(-np.log((1 - blind) * votes + blind / n_labels))


def sibling_rebate(left_nats: Floats, right_nats: Floats) -> Floats:
    """Negative nats for two sibling leaves: their labels differ, so equal pairs need no weight."""
    differ = 1 - np.exp(-left_nats - right_nats).sum(axis=1)
    return np.asarray(np.log(np.maximum(differ, 0) + 1e-12))
