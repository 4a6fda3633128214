"""Copy a tree into a real ``DecisionTreeClassifier``.

This is the one module that leans on scikit-learn's internals: it fills in the pickled state of
a ``tree_``, whose layout it takes from a tree that scikit-learn has just fitted.
"""

from __future__ import annotations

import warnings
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from .._arrays import Array, Floats, Ints
from .._description.structure import gini
from .._description.wording import Wording
from .._models.conditions import Condition, Sum
from .._models.decisions import Sign
from .._models.splits import CategorySet
from .._models.tree import Tree, shares_that_favour
from .._render.canvas import LONGEST_NAME
from .float32 import Float32Survey, float32_thresholds
from .sklearn_encoder import encode_for_sklearn

_TOLERATED_SHARE = 0.001  # of the rows checked; a copy that differs on more is refused
_UNDEFINED = -2  # a leaf's feature and threshold, in scikit-learn
_EMPTY_LEAF_WEIGHT = 1e-6  # shap divides by a node's weight


def copy_tree(
    tree: Tree, survey: Float32Survey, names: Array | None, classes: Array, class_places: Ints
) -> Any:
    from sklearn.pipeline import Pipeline

    wording = Wording(tree.encoder, names, LONGEST_NAME)
    _refuse_what_differs(tree, survey, wording)
    encoder, feature = encode_for_sklearn(tree, survey, wording, names)
    _warn_of_odd_values(tree, survey, wording, reads_all=encoder is None)
    n_features = tree.encoder.n_columns if encoder is None else len(encoder.get_feature_names_out())
    copy = _blank_classifier(n_features, classes)
    new_tree, arguments, state = copy.tree_.__reduce__()
    nodes = np.zeros(len(tree.splits), dtype=state["nodes"].dtype)
    for name, field in _node_fields(tree, feature, survey).items():
        nodes[name] = field
    values = np.zeros((len(nodes), 1, len(classes)))
    values[:, 0, class_places[: tree.counts.shape[1]]] = _probabilities(tree)
    state.update(nodes=nodes, values=values, node_count=len(nodes), max_depth=tree.depth)
    copy.tree_ = new_tree(*arguments)  # one that already has nodes would not make room for more
    copy.tree_.__setstate__(state)
    if encoder is not None:
        return Pipeline([("encoder", encoder), ("tree", copy)])
    if names is not None:
        copy.feature_names_in_ = names.copy()
    return copy


def _probabilities(tree: Tree) -> Array:
    """The copy predicts the likeliest class, so a label that follows costs must become that."""
    shares = tree.probabilities
    if tree.by_cost and (shares.argmax(axis=1) != tree.label)[tree.is_leaf].any():
        warnings.warn(
            "A DecisionTreeClassifier predicts the likeliest class, and this tree the cheapest. "
            "The copy's predict is the same, so its predict_proba differs where those two do.",
            stacklevel=4,
        )
        return shares_that_favour(shares, tree.label)
    return shares


def _listed(wording: Wording, columns: Any) -> str:
    return ", ".join(map(wording.name, np.unique(columns).tolist()[:10]))


def _refuse_what_differs(tree: Tree, survey: Float32Survey, wording: Wording) -> None:
    listed = partial(_listed, wording)
    if any(isinstance(end, Sign) for end in tree.decision().ends.values()):
        raise ValueError(
            "A DecisionTreeClassifier predicts one class in each leaf, and some leaves of this "
            "tree hold a formula. Fit it with leaf_degree=0."
        )
    splits = tree.inner_splits.values()
    if summed := [c for s in splits if isinstance(s.feature, Sum) for c in s.used_columns]:
        raise ValueError(
            f"A DecisionTreeClassifier tests one column in each split, and this tree tests "
            f"weighted sums of {listed(summed)}. Fit it with max_terms=1. To keep the sums, use "
            "export_sql() to deploy it, and shap.Explainer(model.predict_proba, X) to explain it."
        )
    if cut_clocks := [c for s in splits for c in s.used_columns if c in wording.clock_columns]:
        raise ValueError(
            f"scikit-learn's trees cannot read times or durations, and this tree cuts "
            f"{listed(cut_clocks)}. Turn them into numbers, such as days, and fit again."
        )
    if survey.n_differing:
        message = (
            f"scikit-learn rounds to float32, which merges values of "
            f"{listed(survey.merging_columns)} that this tree tells apart. A copy differs on "
            f"{survey.n_differing:,} of {survey.n_rows:,} rows that were checked. "
            "Shift or rescale those columns by constants, or cast them to float32, and fit again."
        )
        if survey.n_differing > _TOLERATED_SHARE * survey.n_rows:
            raise ValueError(message)
        warnings.warn(message, stacklevel=4)


def _warn_of_odd_values(
    tree: Tree, survey: Float32Survey, wording: Wording, reads_all: bool
) -> None:
    splits = [(split.used_columns[0], split) for split in tree.inner_splits.values()]
    huge = [] if survey.huge_columns is None else survey.huge_columns.tolist()
    if huge := huge if reads_all else [column for column, _ in splits if column in huge]:
        warnings.warn(
            f"The copy cannot take rows with infinite values, or values too large for float32, and "
            f"X has some in {_listed(wording, huge)}. Limit them first, with X.clip(-1e38, 1e38).",
            stacklevel=4,
        )
    missing = survey.missing_columns
    if sent_left := [c for c, s in splits if s.missing_left and (missing is None or c in missing)]:
        warnings.warn(
            f"If you convert this copy with skl2onnx, missing values of "
            f"{_listed(wording, sent_left)} will take the wrong branch there. The copy itself "
            "routes them as the original does.",
            stacklevel=4,
        )


def _blank_classifier(n_features: int, classes: Array) -> Any:
    """A single leaf, so that every attribute is as this release of scikit-learn sets it."""
    from sklearn.tree import DecisionTreeClassifier

    labels = np.tile(np.arange(len(classes)), 3)
    blank = DecisionTreeClassifier(random_state=0)
    blank.fit(sparse.csc_matrix((len(labels), n_features), dtype=np.float32), labels)
    blank.classes_ = classes.copy()
    return blank


def _node_fields(tree: Tree, feature: Ints, survey: Float32Survey) -> dict[str, Array]:
    """A set of categories has become an indicator, so its members now go right."""
    is_set = np.array([isinstance(split, CategorySet) for split in tree.splits])
    sides = [Condition(-1) if split is None else split.side(left=True) for split in tree.splits]
    is_wide = np.isin([side.feature for side in sides], survey.wide_columns)
    cuts = float32_thresholds(np.array([side.up_to for side in sides]), is_wide)
    left, right = np.where(is_set[:, None], tree.children[:, ::-1], tree.children).T
    thresholds = np.where(is_set, 0.5, cuts)
    weights = tree.counts * tree.class_weights
    return {
        "left_child": left,
        "right_child": right,
        "feature": np.where(tree.is_leaf, _UNDEFINED, feature),
        "threshold": np.where(tree.is_leaf, _UNDEFINED, thresholds),
        "missing_go_to_left": np.array([side.missing for side in sides]) & ~is_set & ~tree.is_leaf,
        "impurity": gini(weights),
        "n_node_samples": tree.counts.sum(axis=1),
        "weighted_n_node_samples": _positive_weights(tree, weights.sum(axis=1)),
    }


def _positive_weights(tree: Tree, weights: Floats) -> Floats:
    weights = np.maximum(weights, _EMPTY_LEAF_WEIGHT)
    for node in np.flatnonzero(~tree.is_leaf)[::-1]:
        weights[node] = weights[tree.children[node]].sum()
    return weights
