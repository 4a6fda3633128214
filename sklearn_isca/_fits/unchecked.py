"""Mark a bound whose estimator cannot see all that may have read the counted rows.

``get_certificate`` takes the mark off, once it has judged those steps.
"""

import sys
from dataclasses import replace
from typing import Any

from .._input.input_warning import warn_of_input
from ..bounds import Certificate
from ..bounds._internal import assume, assumes, unchecked_in
from .record import FitRecord, TableFit, record_of

_PACKAGES = (__name__.partition(".")[0], "sklearn")


def marked(fitted: Any, earlier: FitRecord | None) -> Certificate:
    """The certificate at the end of a fit, which may repeat an ``earlier`` one."""
    own: Certificate = fitted.certificate_
    was_behind = earlier is not None and assumes(earlier.certificate.assumptions, "unchecked_steps")
    kinds = ["unchecked_steps"] * (was_behind or _is_behind_steps(fitted))
    fit = record_of(fitted)
    kinds += ["unchecked_teacher"] * (isinstance(fit, TableFit) and len(fit.frozen_parts) > 0)
    return replace(own, assumptions=(*own.assumptions, *map(assume, kinds))) if kinds else own


def _is_behind_steps(estimator: Any) -> bool:
    """Whether a pipeline with earlier steps is fitting it. scikit-learn tells this from 1.9 on."""
    task = getattr(estimator, "_parent_callback_ctx", None)  # see propagate_callback_context
    while task is not None:
        if (task.source_task_name or task.task_name).endswith("final-estimator") and task.task_id:
            return True
        task = task.parent
    return False


def warn_if_unchecked(certificate: Certificate) -> None:
    for sentence in unchecked_in(certificate.assumptions):
        warn_of_input(sentence)


def own_bound() -> Any:
    """A fitted attribute that warns a user who reads it while the bound is unchecked."""
    return _OwnBound()


class _OwnBound:
    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, estimator: Any, owner: type) -> Any:
        state = {} if estimator is None else vars(estimator)
        if self._name not in state:
            raise AttributeError(f"{owner.__name__!r} object has no attribute {self._name!r}")
        reader = sys._getframe(1).f_globals.get("__name__", "")
        if reader.partition(".")[0] not in _PACKAGES and "certificate_" in state:
            warn_if_unchecked(state["certificate_"])
        return state[self._name]

    def __set__(self, estimator: Any, value: Any) -> None:
        vars(estimator)[self._name] = value

    def __delete__(self, estimator: Any) -> None:
        del vars(estimator)[self._name]
