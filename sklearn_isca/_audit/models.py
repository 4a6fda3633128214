"""What an audit and a monitor learn of any classifier, beside its predictions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError

from .._compose.certifying import Reached, reach_classifier
from .._input.input_warning import warn_of_input


def reach_if_certified(model: Any) -> Reached | None:
    """The classifier and the certificate of ``model``, if ``get_certificate`` gives one."""
    if isinstance(model, type) or not hasattr(model, "predict"):
        raise TypeError(f"model must be a fitted classifier, with predict; got {model!r:.80}.")
    try:
        return reach_classifier(model)
    except NotFittedError:
        raise
    except ValueError:
        return None


def warn_of_forgotten_groups() -> None:
    warn_of_input(
        "The earlier rows came in groups, and these come without. If some of them share a group, "
        "the limits are too optimistic. Pass groups."
    )


def classes_of(model: Any) -> list[Any]:
    """Empty for a model that does not list its classes."""
    return list(np.asarray(getattr(model, "classes_", ())).tolist())


def warn_of_new_classes(seen: Sequence[Any], model_classes: Sequence[Any]) -> None:
    if model_classes and (new := sorted(set(seen).difference(model_classes))):
        warn_of_input(
            f"y holds labels that are not among the model's classes, such as {new[0]!r} beside "
            f"{model_classes[0]!r}. Their rows count as errors. If that is another spelling, "
            "encode y as it was for the fit."
        )
