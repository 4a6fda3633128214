"""Turn what an earlier release saved into what this one holds.

A new estimator, part or parameter, or a new dataclass field with a default, needs nothing here. Any
other change to a fitted attribute or a stored class needs a step towards the format being written.
"""

import ast
import math
from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise
from typing import Any

from sklearn.base import clone

from .._input.schema import Schema
from .._models.splits import CategorySet, Cut, IsMissing, Split
from .._sampling.fingerprints import stable_repr

Fields = dict[str, Any]
Step = Callable[[Fields], None]


def _split_of_format_1(column: int, cut: list[float], left: bool, members: Any) -> Split | None:
    """Format 1 marked a leaf by -1, a set by NaN, and "is missing" and "no band" by infinity."""
    threshold, low, high = cut
    if column == -1:
        return None
    if math.isnan(threshold):
        return CategorySet(column, tuple(map(int, members)), left)
    if threshold == math.inf and not left:
        return IsMissing(column)
    return Cut(column, threshold, left, (low, high) if low < math.inf else None)


def _type_the_splits(fields: Fields) -> None:
    members = fields.pop("members")
    if "member_offsets" in fields:
        members = [members[start:stop] for start, stop in pairwise(fields.pop("member_offsets"))]
    arrays = (fields.pop(name).tolist() for name in ("column", "cuts", "missing_left"))
    fields["splits"] = tuple(_split_of_format_1(*own) for own in zip(*arrays, members, strict=True))


def _upgrade_table(fields: Fields) -> None:
    _type_the_splits(fields)
    fields["is_smoothed"] = False


def _rename_gaps(fields: Fields) -> None:
    fields["flags_missing"] = fields.pop("gaps")


def _add_schema(fields: Fields) -> None:
    if "certificate_" in fields:
        encoder = fields["_model_"].encoder if "_model_" in fields else None
        n_columns, names = fields.get("n_features_in_", 0), fields.get("feature_names_in_")
        fields["_schema_"] = Schema.of_saved(n_columns, names, encoder)


def _add_settings(fields: Fields) -> None:
    """A parameter may have been set again before the model was saved, so the certificate leads."""
    if "certificate_" not in fields:
        return
    settings = {name: value for name, value in fields.items() if "_" not in (name[0], name[-1])}
    subject = fields["certificate_"].subject
    for name, _, text in (own.partition("=") for own in (subject.settings if subject else ())):
        if stable_repr(settings.get(name)) != text:
            with suppress(ValueError, SyntaxError):  # it is no plain value
                settings[name] = ast.literal_eval(text)
    fields["_settings_"] = clone(settings, safe=False)


_ESTIMATORS_OF_FORMAT_1 = (
    "BoundedNearestNeighbor",
    "BoundedPerceptron",
    "DyadicDecisionTreeClassifier",
    "GreedyTreeISCA",
    "HoldoutCertifier",
    "ProjectionHistogramISCA",
    "SearchCorrectClassifier",
)
_ESTIMATORS_OF_FORMAT_2 = (
    *_ESTIMATORS_OF_FORMAT_1,
    "CertifiedThresholdClassifier",
    "SelectiveClassifier",
)

# Entry i leads from format i + 1 to format i + 2. A key is the stored name of a part, or the
# public name of an estimator. Its step edits the fields or attributes, which are unpacked.
UPGRADES: tuple[dict[str, Step], ...] = (
    {
        "tree": _type_the_splits,
        "polynomial_tree": _type_the_splits,
        "histogram": _upgrade_table,
        "features": _rename_gaps,
        **dict.fromkeys(_ESTIMATORS_OF_FORMAT_1, _add_schema),
    },
    {**dict.fromkeys(_ESTIMATORS_OF_FORMAT_2, _add_settings)},
)
FORMAT_VERSION = 1 + len(UPGRADES)


def upgraded(name: str, fields: Fields, version: int) -> Fields:
    for steps in UPGRADES[version - 1 :]:
        if name in steps:
            steps[name](fields)
    return fields
