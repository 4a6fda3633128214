"""Describe what a certificate is about: the estimator, its columns, its model and its rows."""

import json
import sys
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sklearn import config_context

from ..._fits.rows import LabelledRows
from ..._persistence.saved_form import Packer
from ..._persistence.saving import checksum
from ..._sampling.fingerprints import stable_repr
from ..._sampling.row_split import RowSplit
from ...bounds._internal import Subject

_LONGEST_TEXT = 1000
WITHOUT_EFFECT = ("n_jobs", "refine_proba", "verbose")


def describe_fit(
    estimator: Any, rows: LabelledRows, split: RowSplit, model_fingerprint: str
) -> Subject:
    return replace(
        describe_estimator(estimator),
        n_rows=rows.n_rows,
        model_fingerprint=model_fingerprint,
        rows_fingerprint=rows.fingerprint(split.format_version) + split.groups_digest,
        seed=split.seed,
    )


def describe_estimator(estimator: Any) -> Subject:
    return Subject(
        estimator=type(estimator).__name__,
        settings=describe_settings(estimator._settings_),
        release=sys.modules[__name__.partition(".")[0]].__version__,
        n_columns=getattr(estimator, "n_features_in_", None),
        columns=_shortened(getattr(estimator, "feature_names_in_", ())),
    )


def describe_settings(settings: Mapping[str, Any]) -> tuple[str, ...]:
    names = sorted(settings.keys() - WITHOUT_EFFECT)
    with config_context(print_changed_only=True):
        return _shortened(f"{name}={stable_repr(settings[name])}" for name in names)


def fingerprint_model(model: Any) -> str:
    """The SHA-256 of the model as it is saved, but for its probabilities."""
    packer = Packer()
    form = packer.pack(model.without_probabilities())
    # Categories of other types than text and numbers, such as dates, are set aside as objects.
    return checksum(json.dumps([form, *map(stable_repr, packer.objects)]), bytes(packer.arrays))


def _shortened(texts: Any) -> tuple[str, ...]:
    return tuple(str(text)[:_LONGEST_TEXT] for text in texts)
