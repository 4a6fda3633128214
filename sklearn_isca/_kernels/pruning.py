"""Exact pruning of a flat tree whose children follow their parents."""

import numpy as np

from .._arrays import Floats, Ints
from .compile import kernel

SPLIT, DROPPED = -1, -2


@kernel
def prune(
    children: Ints,
    loss: Floats,
    leaf_nats: Floats,
    split_nats: Floats,
    twig_nats: Floats,
    price: float,
) -> tuple[Ints, float, float]:
    """Minimise ``loss + price * nats`` over all subtrees and labels. Ties go to fewer nats.

    ``loss`` and ``leaf_nats`` have a column for each label. Two sibling leaves must differ, and
    their parent adds ``twig_nats``. Returns each node's label, SPLIT or DROPPED; then the
    loss and the nats of that tree.
    """
    n_nodes = len(children)
    leaf_cost, split_cost = np.empty((n_nodes, 2)), np.empty(n_nodes)
    top_labels, plan = (
        np.empty((n_nodes, 2), dtype=np.int64),
        np.empty((n_nodes, 2), dtype=np.int64),
    )
    roles = np.empty(n_nodes, dtype=np.int64)
    price = max(price, 1e-9)
    for node in range(n_nodes - 1, -1, -1):
        best = second = split_cost[node] = np.inf
        best_label = second_label = 0
        for label in range(loss.shape[1]):
            cost = loss[node, label] + price * leaf_nats[node, label]
            if cost < best:
                best, second, best_label, second_label = cost, best, label, best_label
            elif cost < second:
                second, second_label = cost, label
        leaf_cost[node, 0], leaf_cost[node, 1] = best, second
        top_labels[node, 0], top_labels[node, 1] = best_label, second_label
        roles[node] = DROPPED
        left, right = children[node, 0], children[node, 1]
        if left < 0:
            continue
        for a in range(3):  # each child takes its best label, its second best, or a split
            for b in range(3):
                left_role = top_labels[left, a] if a < 2 else SPLIT
                right_role = top_labels[right, b] if b < 2 else SPLIT
                cost = price * split_nats[node]
                cost += leaf_cost[left, a] if a < 2 else split_cost[left]
                cost += leaf_cost[right, b] if b < 2 else split_cost[right]
                if a < 2 and b < 2:
                    cost += price * twig_nats[node] if left_role != right_role else np.inf
                if cost < split_cost[node]:
                    split_cost[node], plan[node, 0], plan[node, 1] = cost, left_role, right_role

    roles[0] = SPLIT if split_cost[0] < leaf_cost[0, 0] else top_labels[0, 0]
    total_loss = total_nats = 0.0
    for node in range(n_nodes):
        if roles[node] == SPLIT:
            roles[children[node, 0]], roles[children[node, 1]] = plan[node, 0], plan[node, 1]
            is_twig = plan[node, 0] != SPLIT and plan[node, 1] != SPLIT
            total_nats += split_nats[node] + (twig_nats[node] if is_twig else 0.0)
        elif roles[node] != DROPPED:
            total_loss += loss[node, roles[node]]
            total_nats += leaf_nats[node, roles[node]]
    return roles, total_loss, total_nats
