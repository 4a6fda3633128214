"""What an audit and a monitor learn of any classifier, beside its predictions."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from .._arrays import Floats
from .._compose.certifying import Reached, reach_classifier
from .._fits.record import FitRecord, WrappedFit
from .._fits.route import route_to
from .._input.containers import column_names, copy_rows, is_arrow
from .._input.input_warning import warn_of_input
from ..bounds._internal import assumes

_SLACK = 1e-6  # by which rounding may carry a probability past 0 or 1


class Cover(NamedTuple):
    """What statements about a model's scores pay, beyond its weight."""

    nats: float = 0.0
    n_ranges: int = 0  # among which a band is one, if its edges may depend on the counted rows


def reach_if_certified(model: Any) -> Reached | None:
    """The classifier and the certificate of ``model``, if ``get_certificate`` gives one."""
    _require_classifier(model, "model")
    try:
        return reach_classifier(model)
    except NotFittedError:
        raise
    except ValueError:
        return None


def check_rival(rival: Any, model: Any) -> None:
    _require_classifier(rival, "versus")
    own, its = classes_of(model), classes_of(rival)
    if own and its and set(own) != set(its):
        raise ValueError(
            f"The rival in versus has the classes {its!r:.200}, and the model has {own!r:.200}. "
            "They must have the same classes."
        )


def _require_classifier(model: Any, name: str) -> None:
    if isinstance(model, type) or not hasattr(model, "predict"):
        raise TypeError(f"{name} must be a fitted classifier, with predict; got {model!r:.80}.")


def fits_within(model: Any) -> list[FitRecord]:
    """Those of the estimators of this package in ``model``, from the outermost inwards."""
    if (fit := route_to(model).fit) is None:
        return []
    return [fit, *(fits_within(fit.wrapped) if isinstance(fit, WrappedFit) else ())]


def innermost_fit(model: Any) -> FitRecord | None:
    return fits[-1] if (fits := fits_within(model)) else None


def require_weight(reached: Reached) -> None:
    if reached.certificate._account().log_level is None:
        modes = _modes(reached.fit, "full", "waiting_time", "holdout")
        raise ValueError(
            f"This {reached.fit.name} was certified by the {reached.certificate.method!r} theorem, "
            "which covers only an upper limit on the error rate of all rows. For anything else, "
            f"fit with {modes}, or use audit on new rows."
        )


def cover_of(reached: Reached, asked: Mapping[str, str], has_brier: bool) -> Cover:
    """Refuse what is ``asked`` about the scores, unless the model's weight covers them."""
    fit, terms = reached.fit, reached.fit.terms
    if not asked:
        return Cover()
    what = "'brier'" if has_brier else next(iter(asked.values()))
    if assumes(reached.certificate.assumptions, "scaler_rounding"):
        raise ValueError(
            f"The scaler in front of this {fit.name} read the counted rows, and the bound covers "
            f"that only for the labels. For {what}, remove the scaler, or use audit on new rows."
        )
    if fit.certificate.method == "holdout" or terms.has_priced_risk:
        # Refining is free for the labels, and chooses between two scores.
        return Cover(math.log(2) * ("refine_proba" in fit.rules))
    if terms.n_totals and not has_brier:
        return Cover(n_ranges=math.comb(terms.n_totals + 1, 2))
    raise ValueError(
        f"The scores and probabilities of this {fit.name} were learnt from the counted rows, and "
        f"its bound does not cover them. For {what}, fit with {_modes(fit, 'holdout')}, or use "
        "audit on new rows."
    )


def _modes(fit: FitRecord, *modes: str) -> str:
    offered = [mode for mode in modes if "bound" in fit.rules and fit.rules["bound"].accepts(mode)]
    return " or ".join(f'bound="{mode}"' for mode in offered) or "HoldoutCertifier"


def own_columns(model: Any, X: Any) -> Any:
    """Those that the model was fitted on, if ``X`` has them among others."""
    names = list(getattr(model, "feature_names_in_", ()))
    if not names or not set(names) < set(column_names(X)):
        return X
    return X.select(names) if is_arrow(X) else X[names]


def input_for(model: Any, X: Any) -> Any:
    """A copy, unless the model is known to have no steps, since a step may overwrite its input."""
    is_bare = isinstance(model, BaseEstimator) and not any(
        hasattr(part, "fit") for part in model.get_params().values()
    )
    return X if is_bare else copy_rows(X)


def scores_of(model: Any, X: Any, asked: Mapping[str, str], name: str) -> Floats:
    """A column for each class: its probability if the model has one, or else its score."""
    has_proba = hasattr(model, "predict_proba")
    if not has_proba and ("probability" in asked or not hasattr(model, "decision_function")):
        raise ValueError(
            f"{asked.get('probability') or asked['score']} needs probabilities, and {name} gives "
            f"none: this {type(model).__name__} has no predict_proba"
            f"{' and no decision_function' * ('probability' not in asked)}."
        )
    method = model.predict_proba if has_proba else model.decision_function
    scores = np.asarray(method(input_for(model, X)), np.float64)
    if scores.size == len(scores) and len(classes_of(model)) != 1:  # of the second of two classes
        scores = np.column_stack([has_proba - scores, scores])
    if np.isnan(scores).any():
        raise ValueError(f"For some rows, {name} gives a probability or score that is NaN.")
    if has_proba and not -_SLACK <= scores.min() <= scores.max() <= 1 + _SLACK:
        raise ValueError(
            f"A probability must lie between 0 and 1, and those of {name} run from "
            f"{scores.min():g} to {scores.max():g}."
        )
    return scores.clip(0, 1) if has_proba else scores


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
