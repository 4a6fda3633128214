"""The best tree in a lattice, for a sum over its nodes or a concave function of two sums."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..._arrays import Floats, Ints
from ..._kernels.cells import cheapest
from .lattice import Lattice

LEAST_SLOPE = 1e-9  # so that the smaller of two equally good trees wins
MOST_SLOPE = 1e12


class Pruned(NamedTuple):
    """The minimiser of ``loss + slope * size``. ``choices`` holds each cell's edge, or -1."""

    loss: float
    size: float
    slope: float
    choices: Ints


@dataclass(frozen=True)
class Costs:
    """A tree's loss and size are sums over its nodes. A leaf picks a column of the first two."""

    lattice: Lattice
    leaf_loss: Floats
    leaf_size: Floats
    edge_size: Floats

    def at_slope(self, slope: float) -> Pruned:
        lattice, slope = self.lattice, min(max(float(slope), LEAST_SLOPE), MOST_SLOPE)
        choices = np.empty(len(self.leaf_loss), dtype=np.int32)
        terms = self.leaf_loss, self.leaf_size, self.edge_size
        edges = lattice.first_edge, lattice.halves
        return Pruned(*cheapest(terms, edges, slope, choices), slope, choices)

    def least(self, value: Callable[[float, float], float], least_slope: float) -> Pruned:
        """Minimise a quasi-concave ``value(loss, size)`` that rises with both.

        The minimum lies at a corner of the trees' convex hull, and each corner is best at some
        slope. Corners between two known ones lie in the triangle under their chord.
        """
        largest, smallest = self.at_slope(least_slope), self.at_slope(MOST_SLOPE)
        best = min(smallest, largest, key=lambda tree: value(tree.loss, tree.size))
        record = value(best.loss, best.size)
        chords = [(largest[:3], smallest[:3])]
        while chords:
            large, small = chords.pop()
            (loss, size, slope), (more_loss, less_size, more_slope) = large, small
            if size - less_size < 1e-9 or more_slope <= slope:
                continue
            step = (more_loss - loss - slope * (size - less_size)) / (more_slope - slope)
            apex_size = less_size + min(max(step, 0.0), size - less_size)
            if value(loss + slope * (size - apex_size), apex_size) >= record:
                continue
            tree = self.at_slope((more_loss - loss) / (size - less_size))
            if (tree.loss - loss) + tree.slope * (tree.size - size) > -1e-9 * (1 + more_loss):
                continue
            if (worth := value(tree.loss, tree.size)) < record:
                best, record = tree, worth
            chords += [(large, tree[:3]), (tree[:3], small)]
        return best


class Nodes(NamedTuple):
    """A tree as a list of lattice cells, a depth at a time. Only leaves have the edge -1."""

    cells: Ints
    edges: Ints
    options: Ints  # the column of the leaf costs that each node would pick

    @property
    def children(self) -> Ints:
        is_split = self.edges >= 0
        lower = 2 * np.cumsum(is_split) - 1
        return np.where(is_split[:, None], lower[:, None] + np.arange(2), -1)


def list_nodes(costs: Costs, pruned: Pruned) -> Nodes:
    """Among equally good labels, a node takes the one that its ancestors' rows favour."""
    lattice, n_classes = costs.lattice, costs.lattice.cells.counted.shape[1]
    cells, leaning = np.zeros(1, dtype=np.int64), np.zeros((1, costs.leaf_loss.shape[1]))
    found = []
    while len(cells):
        leaning[:, :n_classes] += lattice.cells.take(cells).counts
        leaning /= 2 * np.maximum(leaning.sum(axis=1, keepdims=True), 1e-300)
        loss, size = costs.leaf_loss[cells], costs.leaf_size[cells]
        cost = loss + pruned.slope * (size - size.min(axis=1, keepdims=True))
        is_best = cost <= cost.min(axis=1, keepdims=True) + 1e-11
        edges = pruned.choices[cells]
        found.append((cells, edges, np.where(is_best, leaning, -1).argmax(axis=1)))
        cells = lattice.halves[edges[edges >= 0]].ravel()
        leaning = np.repeat(leaning[edges >= 0], 2, axis=0)
    return Nodes(*map(np.concatenate, zip(*found, strict=True)))
