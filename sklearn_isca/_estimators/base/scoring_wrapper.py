"""What the wrappers that put a threshold on another estimator's scores have in common."""

import math
import warnings
from typing import Any, ClassVar

import numpy as np

from ..._arrays import Floats
from ..._fits.record import Target
from ..._fits.rows import LabelledRows
from ..._input.containers import is_empty
from ..._parameters import WRAPPED_HOLDOUT_SIZE, Constraint
from ..._sampling.row_split import RowDraw, RowSplit
from ...bounds._internal import Threshold, settle
from .wrapper import WrapperClassifier

_LARGEST_SCORE = 1e30  # so that an infinite threshold lies beyond every score


class ScoringWrapper(WrapperClassifier):
    _rules: ClassVar[dict[str, Constraint]] = {
        **WrapperClassifier._rules,
        "holdout_size": WRAPPED_HOLDOUT_SIZE,
    }

    def _read_training(self, X: Any, y: Any, draw: RowDraw) -> LabelledRows:
        if not any(hasattr(self.estimator, m) for m in ("predict_proba", "decision_function")):
            raise ValueError(
                f"{type(self).__name__} needs an estimator with predict_proba or "
                f"decision_function, and {type(self.estimator).__name__} has neither."
            )
        return super()._read_training(X, y, draw)

    def _log_delta(self, split: RowSplit) -> float:
        """What the test of the rows' order leaves of ``delta``."""
        n_rows = split.n_counted
        account = settle(
            split.records, rows=n_rows, errors=0, delta=self.delta, inequality="binomial"
        )
        return account.log_delta

    def _warn_of_missed_target(self, threshold: Threshold, split: RowSplit, target: Target) -> None:
        if math.isinf(threshold.shortfall):
            remedy = (
                "No threshold reaches it even on those rows, so it takes a better estimator or a "
                "milder target, and then more rows than these may be needed."
            )
        else:
            units = "rows" if split.groups is None else "groups"
            n_units = split.n_rows if split.groups is None else int(split.groups.max()) + 1
            remedy = (
                f"It would take about {math.ceil(threshold.shortfall * split.n_counted):,} "
                f"held-out rows, or {math.ceil(threshold.shortfall * n_units):,} {units} in all. "
                "Pass more, raise holdout_size, or set a milder target."
            )
        warnings.warn(
            f"{target.goal} cannot be certified from {split.n_counted:,} held-out rows, so "
            f"{target.fallback}. {remedy}",
            stacklevel=5,
        )


def class_scores(fitted: Any, X: Any) -> Floats:
    """A finite score for each of ``fitted.classes_``: its probability, if there is one."""
    if is_empty(X):
        return np.empty((0, len(fitted.classes_)))
    has_proba = hasattr(fitted, "predict_proba")
    scores = np.asarray(fitted.predict_proba(X) if has_proba else fitted.decision_function(X))
    if scores.dtype != np.float32:  # which is kept, since it says how large rounding errors are
        scores = scores.astype(np.float64, copy=False)
    if len(fitted.classes_) == 2 and scores.size == len(scores):
        scores = np.column_stack([-scores, scores])
    if not np.abs(scores).max(initial=0) <= _LARGEST_SCORE:
        scores = np.nan_to_num(scores, nan=-_LARGEST_SCORE).clip(-_LARGEST_SCORE, _LARGEST_SCORE)
    return scores
