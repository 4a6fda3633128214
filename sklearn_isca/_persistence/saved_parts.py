"""The private classes that a saved estimator holds, and what must be true of each when loaded.

Compiled loops check no index, so nothing reaches them from a file without being checked here.
"""

import dataclasses
import pkgutil
from typing import Any

import numpy as np

from .._models.checks import require, require_indexes
from ..bounds import Certificate
from .trimming import trim_categories

# The keys stand in users' files, so they never change. The classes may move, and some are
# in the layers above this one. A class's `check` method, if it has one, is called on loading.
PARTS = {
    "encoder": "_input.encoder:Encoder",
    "schema": "_input.schema:Schema",
    "cut": "_models.splits:Cut",
    "category_set": "_models.splits:CategorySet",
    "is_missing": "_models.splits:IsMissing",
    "weighted_sum": "_models.splits:WeightedSum",
    "tree": "_models.tree:Tree",
    "polynomial": "_models.polynomial_tree:Polynomial",
    "polynomial_tree": "_models.polynomial_tree:PolynomialTree",
    "histogram": "_models.decision_table:DecisionTable",
    "card": "_models.card:Card",
    "features": "_models.features:Features",
    "hyperplanes": "_models.hyperplanes:Hyperplanes",
    "space": "_models.space:Space",
    "prototypes": "_models.prototypes:Prototypes",
    "float32_survey": "_export.float32:Float32Survey",
    "bet": "_audit.alarms:Bet",
    "one_class": "_estimators.base.wrapper:_OneClass",
    "first_stages": "_estimators.holdout_certifier:FirstStages",
}
_NAMES = {f"sklearn_isca.{home}": name for name, home in PARTS.items()}


def describe_part(value: Any) -> tuple[str, dict[str, Any]] | None:
    """The stored name and the fields of one of ``PARTS``, without what it has cached."""
    name = _NAMES.get(f"{type(value).__module__}:{type(value).__qualname__}")
    if name is None:
        return None
    part = trim_categories(value) if hasattr(value, "splits") else value
    if not dataclasses.is_dataclass(part):
        return name, vars(part)
    # An unset optional field is left out, so that adding one changes no model's fingerprint.
    return name, {
        field.name: getattr(part, field.name)
        for field in dataclasses.fields(part)
        if not (field.default is None and getattr(part, field.name) is None)
    }


def build_part(name: str, fields: dict[str, Any]) -> Any:
    require(name in PARTS, f"it holds a part of the unknown kind {name!r}")
    kind: Any = pkgutil.resolve_name(f"sklearn_isca.{PARTS[name]}")
    if hasattr(kind, "__dataclass_fields__"):
        part = kind(**fields)
    else:
        part = kind.__new__(kind)
        vars(part).update(fields)
    if dataclasses.is_dataclass(part) and hasattr(part, "check"):
        part.check()
    return part


def check_fitted_attributes(attributes: dict[str, Any]) -> None:
    """That an estimator's model, classes and certificate belong together."""
    has_model = "_model_" in attributes or "estimator_" in attributes
    if not (has_model or "certificate_" in attributes or "generalization_bound_" in attributes):
        return
    require(has_model, "it has no model")
    certificate: Any = attributes.get("certificate_")
    require(isinstance(certificate, Certificate), "it has no certificate")
    require(isinstance(attributes.get("_settings_"), dict), "it has no settings")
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
            and model.n_classes <= n_classes,
            "its model has other classes",
        )
        names = attributes.get("feature_names_in_", range(n_columns))
        require(model.encoder.n_columns == n_columns == len(names), "its model has other columns")
        require_indexes([*model.encoder.categories, *model.encoder.units], n_columns, "a column")
