"""Name the columns that changed places, which scikit-learn's own check does not."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any


def refuse_moved_columns(fitted: Sequence[Any], given: Sequence[Any]) -> None:
    moved = [old for old, new in zip(fitted, given, strict=False) if old != new]
    if moved and set(fitted) == set(given):
        raise ValueError(
            "The feature names should match those that were passed during fit.\n"
            "Feature names must be in the same order as they were in fit.\n"
            f"These have moved: {moved[:20]}"
        )
