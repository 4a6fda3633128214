"""Leave out of a saved model the training values that none of its predictions depends on.

A split sends every category that it does not list the way of a new one. So the categories that
no split lists, which may be people's names, can be forgotten.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from .._models.splits import CategorySet


def trim_categories(model: Any) -> Any:
    """A tree or a decision table whose encoder lists only the categories that a split names."""
    encoder = model.encoder
    sets = [split for split in model.splits if isinstance(split, CategorySet)]
    categories: dict[int, list[object]] = {column: [] for column in encoder.categories}
    codes = {}
    for column, code in sorted({(split.column, code) for split in sets for code in split.members}):
        codes[column, code] = len(categories[column])
        categories[column].append(encoder.categories[column][code])
    recoded = {s: replace(s, members=tuple(codes[s.column, c] for c in s.members)) for s in sets}
    splits = tuple(recoded.get(split, split) for split in model.splits)
    return replace(model, encoder=replace(encoder, categories=categories), splits=splits)
