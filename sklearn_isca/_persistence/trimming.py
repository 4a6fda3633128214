"""Leave out of a saved model the training values that none of its predictions depends on.

A split sends every category that it does not list the way of a new one. So the categories that
no split lists, which may be people's names, can be forgotten. This serves every model that
keeps its tests in a field ``splits``.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from .._input.encoder import Encoder
from .._models.splits import CategorySet


def trim_categories(model: Any) -> Any:
    """The same model, with only the categories that its splits list."""
    return _with_categories(model, model.encoder, _listed_categories(model))


def with_encoder(model: Any, encoder: Encoder) -> Any:
    """The same model in the codes of ``encoder``. This undoes the trimming.

    Categories that a split lists and the encoder lacks follow the encoder's own.
    """
    own = model.encoder
    if own.n_columns != encoder.n_columns or own.categories.keys() != encoder.categories.keys():
        raise ValueError("The model does not take the same columns for categories as its rows do.")
    if own.units != encoder.units:
        raise ValueError("The model does not take the same columns for times as its rows do.")
    categories = {
        column: list(dict.fromkeys([*encoder.categories[column], *listed]))
        for column, listed in _listed_categories(model).items()
    }
    return _with_categories(model, encoder, categories)


def _listed_categories(model: Any) -> dict[int, list[Any]]:
    codes: dict[int, set[int]] = {column: set() for column in model.encoder.categories}
    for split in (getattr(model, "refined", None) or model).splits:
        if isinstance(split, CategorySet):
            codes[split.column].update(split.members)
    levels = model.encoder.categories
    return {column: [levels[column][code] for code in sorted(codes[column])] for column in codes}


def _with_categories(model: Any, encoder: Encoder, categories: dict[int, list[Any]]) -> Any:
    codes = {c: {level: code for code, level in enumerate(own)} for c, own in categories.items()}

    def recoded(split: CategorySet) -> CategorySet:
        levels, new = model.encoder.categories[split.column], codes[split.column]
        return replace(split, members=tuple(sorted(new[levels[code]] for code in split.members)))

    if refined := getattr(model, "refined", None):
        model = replace(model, refined=_with_categories(refined, encoder, categories))
    splits = tuple(recoded(s) if isinstance(s, CategorySet) else s for s in model.splits)
    return replace(model, encoder=replace(encoder, categories=categories), splits=splits)
