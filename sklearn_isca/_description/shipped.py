"""The model that makes an estimator's decisions, also where wrappers stand around it."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from .._arrays import Floats, Ints
from .._fits.record import FitRecord, TableFit, WrappedFit
from .._fits.route import route_to
from .._input.table import Table
from .._models.decisions import Answer, Decision, Highest, relabelled
from .._models.model import Model


def shipped_fit(fit: FitRecord) -> TableFit:
    """Its model predicts what ``fit`` does. No step may stand between a wrapper and that model."""
    if isinstance(fit, TableFit):
        return fit
    assert isinstance(fit, WrappedFit)
    route = route_to(fit.wrapped)
    assert route.fit is not None
    assert not route.front
    # The inner rules' limits know nothing of the wrapper's groups or threshold, or of a search.
    inner = replace(shipped_fit(route.fit), cell_tally=None)
    if fit.threshold is None:
        return inner
    if isinstance(inner.model, _Thresholded):
        raise ValueError("A threshold on the scores of another threshold cannot be exported.")
    if unknown := [c for c in fit.classes.tolist() if c not in inner.classes.tolist()]:
        raise ValueError(f"The wrapped estimator was fitted on no row of the class {unknown[0]!r}.")
    return replace(inner, model=_Thresholded(inner, fit))


def probability_of(label: Any, fit: TableFit) -> Callable[[Answer], float]:
    """A function that gives an answer's entry of ``predict_proba`` for this class."""
    is_label = np.array([own == label for own in fit.classes.tolist()])
    return lambda answer: float(fit.lay_out(answer.proba[None])[0, is_label].sum())


class _Thresholded(Model):
    """The wrapped model, in which each answer has the label that the threshold gives it."""

    def __init__(self, inner: TableFit, wrapper: WrappedFit) -> None:
        self._inner, self._wrapper, self._model = inner, wrapper, inner.model.finest
        self.encoder = self._model.encoder

    @property
    def class_weights(self) -> Floats:
        return np.asarray(self._model.class_weights)

    @property
    def valid_ranges(self) -> Any:
        return self._model.valid_ranges

    def apply(self, table: Table) -> Ints:
        return np.asarray(self._model.apply(table))

    def decision(self) -> Decision:
        decision, wrapper = self._model.decision(), self._wrapper
        labels, threshold = self._inner.model_classes.tolist(), wrapper.threshold
        assert threshold is not None
        flagged = labels.index(wrapper.pos_label)
        (other,) = (labels.index(c) for c in wrapper.classes.tolist() if c != wrapper.pos_label)
        if not isinstance(decision, Highest):
            score = probability_of(wrapper.pos_label, self._inner)
            return relabelled(decision, lambda own: flagged if score(own) >= threshold else other)
        if math.isinf(threshold):
            return Highest([()], [flagged if threshold < 0 else other])
        totals = dict(zip(decision.labels, decision.totals, strict=True))
        if totals.keys() != {flagged, other}:
            raise ValueError("A threshold on scores is exported only for a model of two classes.")
        return Highest([totals[flagged], totals[other]], [flagged, other], threshold)
