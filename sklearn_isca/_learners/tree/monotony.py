"""Make a tree of two classes monotone in some columns.

Growth passes over splits that go the wrong way. That is not enough, since leaves of different
branches meet, so the finished tree is mended by isotonic regression over its leaves.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from ..._arrays import Bools, Floats, Ints
from ..._models.splits import CategorySet, ColumnSplit, Cut, Split, WeightedSum
from ..._models.tree import LEAF, Tree
from .isotonic import best_upper_set, isotonic_fit

MOST_LEAVES = 2_048  # leaves are compared in pairs

_LEAD = 1e-6  # of the predicted class's probability over one half


@dataclass(frozen=True)
class Monotony:
    """``signs`` has 1 for each column with which the model's class 1 must rise, and -1 for fall."""

    signs: dict[int, int]

    def allows(self, terms: Iterable[tuple[int, float]], left_rows: Ints, class_rows: Ints) -> bool:
        """Whether class 1 is commoner where it has to be, for a cut of these weighted columns."""
        rise = class_rows[1:].sum() / class_rows.sum() - left_rows[1:].sum() / max(
            left_rows.sum(), 1
        )
        return all(rise * self.signs.get(column, 0) * weight >= 0 for column, weight in terms)

    def mend_labels(self, tree: Tree, class_weights: Floats) -> Tree:
        """Change the labels that cost the fewest errors, and join the leaves that then agree."""
        leaves, weighted = np.flatnonzero(tree.is_leaf), tree.counts * class_weights
        stake = np.abs(weighted[:, -1] - weighted[:, 0]) + 1e-3
        label = tree.label.copy()
        gains = np.where(label == 1, stake, -stake)[leaves]
        label[leaves] = best_upper_set(gains, self._order(tree))
        return _join_leaves(replace(tree, label=label))

    def mend_probabilities(self, tree: Tree) -> Tree:
        """The nearest monotone ones that favour the labels, unless those follow costs."""
        assert tree.proba is not None
        if tree.n_classes == 1:
            return tree
        leaves, proba = np.flatnonzero(tree.is_leaf), tree.proba.copy()
        weights = tree.counts[leaves] @ tree.class_weights + 1
        fitted = isotonic_fit(proba[leaves, 1], weights, self._order(tree))
        if not tree.by_cost:
            above, below = fitted.clip(min=0.5 + _LEAD), fitted.clip(max=0.5 - _LEAD)
            fitted = np.where(tree.label[leaves] == 1, above, below)
        # On this grid the two probabilities add up to exactly 1, so normalising moves neither.
        steps = np.round(fitted * 2**52)
        proba[leaves, 1] = steps.clip(1, 2**52 - 1) / 2**52
        proba[leaves, 0] = 1 - proba[leaves, 1]
        return replace(tree, proba=proba)

    def _terms(self, split: Split) -> list[tuple[int, float]]:
        """The constrained columns that the split reads, with their weights in it."""
        terms: list[tuple[int, float]] = [(split.column, 1.0)] if isinstance(split, Cut) else []
        if isinstance(split, WeightedSum):
            terms += zip(split.columns, split.weights, strict=True)
        return [term for term in terms if term[0] in self.signs]

    def _order(self, tree: Tree) -> Ints:
        """Pairs of places among the leaves. Class 1 may not fall from the first to the second.

        A row passes from leaf to leaf as one of its values rises. Two such leaves part at a split
        that reads this column, touch in it, and overlap in all others. Sums are taken to overlap.
        """
        reach, pairs = _reach(tree), [np.zeros((0, 2), dtype=np.int64)]
        places, below = np.cumsum(tree.is_leaf) - 1, dict[int, Ints]()
        for node, split in reversed(list(enumerate(tree.splits))):
            if split is None:
                below[node] = places[[node]]
                continue
            left, right = (below.pop(child) for child in tree.children[node].tolist())
            below[node] = np.append(left, right)
            for column, weight in self._terms(split):
                lower, upper = (left, right) if weight > 0 else (right, left)
                found = _neighbours(reach, lower, upper, column)
                pairs.append(found[:, :: self.signs[column]])
        return np.unique(np.concatenate(pairs), axis=0)


def _reach(tree: Tree) -> dict[int, Bools]:
    """For each column that is split, which of its test values reach each leaf.

    The values rise, one from each range that the tree tells apart, and the last is missing.
    """
    marks: dict[int, set[float]] = defaultdict(lambda: {math.inf})
    for split in tree.inner_splits.values():
        if isinstance(split, ColumnSplit):
            marks[split.column].update(split.members if isinstance(split, CategorySet) else ())
            marks[split.column].update([split.threshold] if isinstance(split, Cut) else ())
    reach = {}
    for column, own in marks.items():
        values: Floats = np.array([*sorted(own), math.nan])
        reaches = np.ones((len(tree.splits), len(values)), dtype=bool)
        for node, split in tree.inner_splits.items():
            reaches[tree.children[node]] = reaches[node]
            if split.feature == column:
                left = split.sends_left(values)
                reaches[tree.children[node]] &= left, ~left
        reach[column] = reaches[tree.is_leaf]
    return reach


def _neighbours(reach: dict[int, Bools], lower: Ints, upper: Ints, column: int) -> Ints:
    """The pairs of leaves such that a rise in ``column`` can lead from the first to the second."""
    meets = np.ones((len(lower), len(upper)), dtype=bool)
    for own, reaches in reach.items():
        first, second = reaches[lower], reaches[upper]
        if own == column:
            first[:, 1:] |= first[:, :-1].copy()
            first[:, -1] = False
        meets &= first.astype(np.float32) @ second.T.astype(np.float32) > 0
    rows, columns = meets.nonzero()
    return np.column_stack([lower[rows], upper[columns]])


def _join_leaves(tree: Tree) -> Tree:
    """Replace each subtree that predicts one class by a leaf."""
    splits, label = list(tree.splits), tree.label.copy()
    kept = np.ones(len(splits), dtype=bool)
    for node in reversed(tree.inner_splits):
        left, right = tree.children[node].tolist()
        if splits[left] is None and splits[right] is None and label[left] == label[right]:
            splits[node], label[node], kept[[left, right]] = None, label[left], False
    children = np.where(tree.children == LEAF, LEAF, (np.cumsum(kept) - 1)[tree.children])
    splits = [split for split, is_kept in zip(splits, kept, strict=True) if is_kept]
    parts = children[kept], label[kept], tree.counts[kept]
    return Tree.assemble(tree.encoder, splits, *parts, tree.class_weights)
