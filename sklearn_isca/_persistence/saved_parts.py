"""The private classes that a saved estimator holds, and what must be true of each when loaded.

Compiled loops check no index, so nothing reaches them from a file without being checked here.
"""

from __future__ import annotations

import dataclasses
import pkgutil
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._arrays import Ints
from .._limits import MAX_CLASSES
from .._models.decision_table import MAX_BITS
from .._models.tree import LEAF
from ..bounds import Certificate
from .trimming import trim_histogram, trim_tree


def require(holds: Any, otherwise: str) -> None:
    if not holds:
        raise ValueError(f"{otherwise}.")


def _require_arrays(part: Any, **layouts: tuple[str, tuple[int, ...]]) -> None:
    """Each named field is an array of one of these kinds of dtype, and of this shape."""
    for name, (kinds, shape) in layouts.items():
        array = getattr(part, name)
        fits = isinstance(array, np.ndarray) and array.dtype.kind in kinds and array.shape == shape
        require(fits, f"the model's {name} has the wrong type or shape")


def _require_places(places: Ints, count: int, what: str) -> None:
    require(((places >= 0) & (places < count)).all(), f"the model has {what} out of range")


def _check_encoder(encoder: Any) -> None:
    _require_places(np.array([*encoder.categories, *encoder.units]), encoder.n_columns, "a column")


def _check_members(model: Any, column: int, members: Any) -> None:
    codes = np.asarray(members)
    _require_places(codes, len(model.encoder.categories.get(column, ())), "a category")
    require((np.diff(codes) > 0).all(), "a set of categories is out of order")


def _check_tree(tree: Any) -> None:
    n_nodes, n_classes = tree.counts.shape
    _require_arrays(
        tree,
        column=("i", (n_nodes,)),
        children=("i", (n_nodes, 2)),
        cuts=("f", (n_nodes, 3)),
        missing_left=("b", (n_nodes,)),
        member_offsets=("i", (n_nodes + 1,)),
        members=("i", (tree.member_offsets[-1],)),
        label=("i", (n_nodes,)),
        class_weights=("f", (n_classes,)),
    )
    inner = np.flatnonzero(tree.column != LEAF)
    _require_places(tree.column[inner], tree.encoder.n_columns, "a column")
    _require_places(tree.label, n_classes, "a label")
    children, offsets = tree.children[inner], tree.member_offsets
    has_one_parent = np.array_equal(np.sort(children, axis=None), np.arange(1, n_nodes))
    is_tree = n_nodes and has_one_parent and (children > inner[:, None]).all()
    require(is_tree, "the model's nodes do not form a tree")
    require(offsets[0] == 0 and (offsets[:-1] <= offsets[1:]).all(), "its sets overlap")
    for node in np.flatnonzero(np.diff(offsets)):
        _check_members(tree, tree.column[node], tree.members[offsets[node] : offsets[node + 1]])


def _check_polynomial(polynomial: Any) -> None:
    n_columns, n_classes = len(polynomial.columns), polynomial.counts.shape[1]
    _require_arrays(
        polynomial,
        columns=("i", (n_columns,)),
        centres=("f", (n_columns,)),
        radii=("f", (n_columns,)),
        labels=("i", (2,)),
        counts=("i", (2, n_classes)),
    )
    _require_places(polynomial.labels, n_classes, "a label")


def _check_polynomial_tree(tree: Any) -> None:
    _check_tree(tree)
    for leaf, polynomial in tree.polynomials.items():
        require(tree.column[leaf] == LEAF, "a polynomial is not at a leaf")
        _require_places(polynomial.columns, tree.encoder.n_columns, "a column")


def _check_histogram(histogram: Any) -> None:
    n_bits, (n_cells, n_classes) = len(histogram.members), histogram.counts.shape
    _require_arrays(
        histogram,
        column=("i", (n_bits,)),
        cuts=("f", (n_bits, 3)),
        missing_left=("b", (n_bits,)),
        keys=("i", (n_cells,)),
        label=("i", (n_cells + 1,)),
        class_weights=("f", (n_classes,)),
    )
    _require_places(histogram.column, histogram.encoder.n_columns, "a column")
    _require_places(histogram.label, n_classes, "a label")
    _require_places(histogram.keys, 2 ** min(n_bits, MAX_BITS), "a cell")
    require((np.diff(histogram.keys) > 0).all(), "the model's cells are out of order")
    for column, members in zip(histogram.column, histogram.members, strict=True):
        _check_members(histogram, column, members)


def _check_features(features: Any) -> None:
    shape = (len(features.numeric),)
    _require_arrays(features, numeric=("i", shape), centers=("f", shape), scales=("f", shape))
    columns = np.append(features.numeric, features.gaps)
    _require_places(columns, features.encoder.n_columns, "a column")


def _check_hyperplanes(model: Any) -> None:
    n_classes = len(model.known)
    shape = (n_classes, model.features.width + 1)
    _require_arrays(model, weights=("f", shape), known=("b", (n_classes,)))
    require(model.known.any(), "the model knows no class")


def _check_space(space: Any) -> None:
    _require_arrays(space, axes=("f", (len(space.axes), space.features.width + 1)))
    require(space.metric != "cosine" or len(space.axes) == 0, "the model's metric has stray axes")


def _check_prototypes(model: Any) -> None:
    count, vectors = len(model.labels), model.vectors
    _require_arrays(model, labels=("i", (count,)), rows=("i", (count,)))
    _require_places(model.labels, MAX_CLASSES, "a label")
    is_dense = isinstance(vectors, np.ndarray)
    fits = vectors.shape == (count, model.space.width) and is_dense != model.space.is_sparse
    require(count and fits, "the model's prototypes have the wrong type or shape")


class Part(NamedTuple):
    home: str  # where the class is today; some are in the layers above this one
    check: Callable[[Any], None] = lambda part: None
    trim: Callable[[Any], Any] = lambda part: part


# The keys stand in users' files, so they never change. The homes may.
PARTS = {
    "encoder": Part("_data.encoder:Encoder", _check_encoder),
    "tree": Part("_models.tree:Tree", _check_tree, trim_tree),
    "polynomial": Part("_models.polynomial_tree:Polynomial", _check_polynomial),
    "polynomial_tree": Part(
        "_models.polynomial_tree:PolynomialTree", _check_polynomial_tree, trim_tree
    ),
    "histogram": Part("_models.decision_table:DecisionTable", _check_histogram, trim_histogram),
    "features": Part("_models.features:Features", _check_features),
    "hyperplanes": Part("_models.hyperplanes:Hyperplanes", _check_hyperplanes),
    "space": Part("_models.space:Space", _check_space),
    "prototypes": Part("_models.prototypes:Prototypes", _check_prototypes),
    "float32_survey": Part("_inspection.float32:Float32Survey"),
    "one_class": Part("_estimators.base.wrapper:_OneClass"),
    "first_stages": Part("_estimators.holdout_certifier:FirstStages"),
}
_NAMES = {f"sklearn_isca.{part.home}": name for name, part in PARTS.items()}


def describe_part(value: Any) -> tuple[str, dict[str, Any]] | None:
    """The stored name and the fields of one of ``PARTS``, without what it has cached."""
    name = _NAMES.get(f"{type(value).__module__}:{type(value).__qualname__}")
    if name is None:
        return None
    part = PARTS[name].trim(value)
    if not dataclasses.is_dataclass(part):
        return name, vars(part)
    return name, {field.name: getattr(part, field.name) for field in dataclasses.fields(part)}


def build_part(name: str, fields: dict[str, Any]) -> Any:
    require(name in PARTS, f"it holds a part of the unknown kind {name!r}")
    kind: Any = pkgutil.resolve_name(f"sklearn_isca.{PARTS[name].home}")
    if hasattr(kind, "__dataclass_fields__"):
        part = kind(**fields)
    else:
        part = kind.__new__(kind)
        vars(part).update(fields)
    PARTS[name].check(part)
    return part


def _count_classes(model: Any) -> int:
    """How many classes a tree, a histogram, hyperplanes or prototypes may predict from."""
    if hasattr(model, "labels"):
        return int(model.labels.max()) + 1
    return len(model.known if hasattr(model, "known") else model.class_weights)


def check_fitted_attributes(attributes: dict[str, Any]) -> None:
    """That an estimator's model, classes and certificate belong together."""
    has_model = "_model_" in attributes or "estimator_" in attributes
    if not (has_model or "certificate_" in attributes or "generalization_bound_" in attributes):
        return
    require(has_model, "it has no model")
    certificate: Any = attributes.get("certificate_")
    require(isinstance(certificate, Certificate), "it has no certificate")
    require(
        attributes.get("generalization_bound_") == certificate.bound
        and np.array_equal(attributes["class_bounds_"], certificate.class_bounds),
        "its bounds are not those of its certificate",
    )
    n_classes = len(attributes.get("classes_", ()))
    require(len(certificate.class_tallies) == n_classes, "its certificate has other classes")
    if "_model_" in attributes:
        model, n_columns = attributes["_model_"], attributes["n_features_in_"]
        require(
            np.array_equal(np.sort(attributes["_class_places_"]), np.arange(n_classes))
            and _count_classes(model) <= n_classes,
            "its model has other classes",
        )
        names = attributes.get("feature_names_in_", range(n_columns))
        require(model.encoder.n_columns == n_columns == len(names), "its model has other columns")
