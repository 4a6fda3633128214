"""The private classes that a saved estimator holds, and what must be true of each when loaded.

Compiled loops check no index, so nothing reaches them from a file without being checked here.
"""

from __future__ import annotations

import dataclasses
import pkgutil
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._models.checks import require, require_indexes
from ..bounds import Certificate
from .trimming import trim_categories


def _check_encoder(encoder: Any) -> None:
    require_indexes(np.array([*encoder.categories, *encoder.units]), encoder.n_columns, "a column")


def _check_itself(part: Any) -> None:
    part.check()


class Part(NamedTuple):
    home: str  # where the class is today; some are in the layers above this one
    check: Callable[[Any], None] = lambda part: None
    trim: Callable[[Any], Any] = lambda part: part


# The keys stand in users' files, so they never change. The homes may.
PARTS = {
    "encoder": Part("_data.encoder:Encoder", _check_encoder),
    "cut": Part("_models.splits:Cut"),
    "category_set": Part("_models.splits:CategorySet"),
    "is_missing": Part("_models.splits:IsMissing"),
    "weighted_sum": Part("_models.splits:WeightedSum"),
    "tree": Part("_models.tree:Tree", _check_itself, trim_categories),
    "polynomial": Part("_models.polynomial_tree:Polynomial", _check_itself),
    "polynomial_tree": Part(
        "_models.polynomial_tree:PolynomialTree", _check_itself, trim_categories
    ),
    "histogram": Part("_models.decision_table:DecisionTable", _check_itself, trim_categories),
    "features": Part("_models.features:Features", _check_itself),
    "hyperplanes": Part("_models.hyperplanes:Hyperplanes", _check_itself),
    "space": Part("_models.space:Space", _check_itself),
    "prototypes": Part("_models.prototypes:Prototypes", _check_itself),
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
