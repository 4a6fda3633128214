"""Exact pruning of a flat tree whose children follow their parents."""

import numpy as np

from .._arrays import Bools, Floats, Ints
from .compile import kernel


@kernel
def prune(
    children: Ints, loss: Floats, leaf_nats: Floats, split_nats: Floats, price: float
) -> tuple[Bools, Ints]:
    """Minimise ``loss + price * nats`` over all subtrees and labels. Ties go to fewer nats.

    ``loss`` and ``leaf_nats`` have a column for each label. Returns whether each node is a
    split of the best tree, and each node's best label.
    """
    n_nodes = len(children)
    cost, labels = np.empty(n_nodes), np.empty(n_nodes, dtype=np.int64)
    is_split = np.empty(n_nodes, dtype=np.bool_)
    price = max(price, 1e-9)
    for node in range(n_nodes - 1, -1, -1):
        cost[node], labels[node], is_split[node] = np.inf, 0, False
        for label in range(loss.shape[1]):
            as_leaf = loss[node, label] + price * leaf_nats[node, label]
            if as_leaf < cost[node]:
                cost[node], labels[node] = as_leaf, label
        left, right = children[node, 0], children[node, 1]
        if left >= 0:
            as_split = cost[left] + cost[right] + price * split_nats[node]
            if as_split < cost[node]:
                cost[node], is_split[node] = as_split, True
    for node in range(n_nodes):
        if children[node, 0] >= 0 and not is_split[node]:
            is_split[children[node, 0]] = is_split[children[node, 1]] = False
    return is_split, labels
