"""Leave out of a saved model the training values that none of its predictions depends on.

A split sends every category that it does not list the way of a new one. So the categories that
no split lists, which may be people's names, can be forgotten.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from .._data import Encoder
from .._models.decision_table import DecisionTable
from .._models.tree import Split, Tree


def trim_tree(tree: Tree) -> Tree:
    if not tree.encoder.categories:
        return tree
    splits = [split for split in map(tree.split, range(len(tree.column))) if split is not None]
    encoder, members = _trim(tree.encoder, splits)
    return replace(tree, encoder=encoder, members=np.fromiter(chain(*members), tree.members.dtype))


def trim_histogram(histogram: DecisionTable) -> DecisionTable:
    encoder, members = _trim(histogram.encoder, histogram.splits)
    return replace(histogram, encoder=encoder, members=members)


def _trim(encoder: Encoder, splits: Sequence[Split]) -> tuple[Encoder, tuple[tuple[int, ...], ...]]:
    """The smaller encoder, and each split's members in its codes."""
    listed = {(split.column, int(code)) for split in splits for code in split.members}
    categories: dict[int, list[object]] = {column: [] for column in encoder.categories}
    codes = {}
    for column, code in sorted(listed):
        codes[column, code] = len(categories[column])
        categories[column].append(encoder.categories[column][code])
    members = tuple(tuple(codes[split.column, code] for code in split.members) for split in splits)
    return replace(encoder, categories=categories), members
