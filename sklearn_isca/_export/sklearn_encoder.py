"""An encoder of scikit-learn's own parts that turns each set of categories into a 0 or a 1.

One-hot columns would not do: a set would become a chain of splits, each with its own copy of
the subtree behind it.
"""

import sys
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Binarizer, OrdinalEncoder, StandardScaler

from .._arrays import Array, Ints
from .._description.wording import Wording
from .._models.splits import CategorySet, Split
from .._models.tree import Tree
from .float32 import Float32Survey

_Feature = tuple[int, tuple[int, ...], bool]  # a column; for a set, its codes and missing_left


def encode_for_sklearn(
    tree: Tree, survey: Float32Survey, wording: Wording, names: Array | None
) -> tuple[Any, Ints]:
    """A fitted ``ColumnTransformer``, if one is needed, and the feature that each node reads."""
    encoder, incomplete = tree.encoder, survey.missing_columns
    # scikit-learn's trees take missing values in dense input only.
    must_be_dense = survey.is_sparse and incomplete is not None and len(incomplete) > 0
    if not (encoder.categories or wording.clock_columns or must_be_dense):
        return None, np.array([0 if split is None else split.feature for split in tree.splits])
    read = {node: _feature(split) for node, split in tree.inner_splits.items()}
    features = sorted(set(read.values())) or [_any_feature(wording)]
    places = {feature: place for place, feature in enumerate(features)}

    example = np.zeros((1, encoder.n_columns), dtype=object)
    parts, taken = [], set(ColumnTransformer([]).get_params())
    for column, members, missing in features:
        name, step = wording.name(column), _to_floats()
        if column in encoder.categories:
            split = CategorySet(column, members, missing)
            name = wording.condition(split.side(left=True), most_categories=3)
            step = _indicator(split, wording, survey.is_sparse)
        elif encoder.units.get(column) == "bool" and incomplete is not None:
            step = step if column in incomplete else "passthrough"  # ONNX cannot scale booleans
        selected = [column if names is None else names[column]]
        parts.append((_step_name(name, taken), step, selected))
    transformer = ColumnTransformer(parts, verbose_feature_names_out="{transformer_name}")
    transformer.fit(example if names is None else _frame(example, names))
    for (column, _, _), (_, step, _) in zip(features, transformer.transformers_, strict=False):
        if survey.pandas_na_columns is None or column in survey.pandas_na_columns:
            _list_pandas_na(step)
    by_node = [places[read[node]] if node in read else 0 for node in range(len(tree.splits))]
    return transformer, np.array(by_node)


def _feature(split: Split) -> _Feature:
    if isinstance(split, CategorySet):
        return split.column, split.members, split.missing_left
    return split.used_columns[0], (), False


def _any_feature(wording: Wording) -> _Feature:
    """A single leaf reads nothing, but scikit-learn's tree must be given something."""
    for column in range(wording.encoder.n_columns):
        if column not in wording.clock_columns:
            return column, (), True
    raise ValueError("scikit-learn's trees cannot read times or durations, and X has nothing else.")


def _to_floats() -> Any:
    """Unlike "passthrough", it turns pd.NA and None into NaN, and integers into floats in ONNX.

    Fitted on one row, it divides by 1.
    """
    return StandardScaler(with_mean=False)


def _indicator(split: CategorySet, wording: Wording, is_sparse: bool) -> Any:
    """1 for what ``split`` sends left, and 0 for all else, new categories included."""
    levels = wording.encoder.categories[split.column]
    members = [levels[code] for code in split.members]
    if not any(all(isinstance(v, kind) for v in members) for kind in (str, (int, float))):
        raise ValueError(
            f"scikit-learn's encoders read categories that are all text or all numbers; those of "
            f"{wording.name(split.column)} are neither. Turn them into text, and fit again."
        )
    to_dense = ColumnTransformer([("column", "passthrough", [0])], sparse_threshold=0)
    steps: list[Any] = [to_dense] if is_sparse else []
    missing: list[Any] = [np.nan]
    if levels and all(isinstance(v, (int, float)) and abs(v) <= 2**53 for v in levels):
        steps, members = [*steps, _to_floats()], sorted(members)
    else:  # the encoder takes each spelling of a missing value for a category of its own
        missing = [None, np.nan]
    listed = [*members, *missing] if split.missing_left else members
    codes = OrdinalEncoder(
        categories=[listed or [np.nan]],
        handle_unknown="use_encoded_value",
        unknown_value=-1,
        encoded_missing_value=len(listed) if split.missing_left else -1,
    )
    return make_pipeline(*steps, codes, Binarizer(threshold=-0.5))


def _list_pandas_na(step: Any) -> None:
    """``OrdinalEncoder`` cannot be fitted with ``pd.NA`` as a category, but can look it up.

    It is listed only where it is needed, because skops cannot load it.
    """
    pd, codes = sys.modules.get("pandas"), getattr(step, "named_steps", {}).get("ordinalencoder")
    if pd and codes and None in codes.categories[0]:
        codes.categories_[0] = np.insert(codes.categories_[0], -1, [pd.NA])


def _step_name(words: str, taken: set[str]) -> str:
    """It names the feature too. Steps' names must differ, and must not hold "__"."""
    while "__" in words:
        words = words.replace("__", "_")
    name, count = words, 1
    while name in taken:
        count += 1
        name = f"{words} #{count}"
    taken.add(name)
    return name


def _frame(values: Array, names: Array) -> Any:
    try:
        import pandas as pd
    except ImportError as error:
        raise ImportError("An encoder that selects columns by name needs pandas.") from error
    return pd.DataFrame(values, columns=names)
