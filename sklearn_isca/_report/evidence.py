"""All that a report states, worked out and checked before a word of it is written."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from .._audit.metric_bounds import MetricBounds
from .._audit.metrics import audit, bound_metrics
from .._audit.models import cover_of, innermost_fit, own_columns, reach_if_certified, require_weight
from .._audit.request import Request
from .._audit.subgroups import parts_of_by
from .._compose.certifying import Reached, reach_classifier
from .._evidence.checking import Findings, examine
from .._parameters import one_or_many
from .._sampling.fingerprints import digest_rows
from ..bounds._internal import costs_in

TRAINING, NEW = "training rows", "new rows"

_NO_ROWS = (
    "The training rows were not given. So the certificate's arithmetic was checked, but not that "
    "its counts, or the figures beside the rules, belong to this model."
)


@dataclass
class Evidence:
    model: Any
    reached: Reached | None  # None for a model without a certificate
    options: dict[str, Any]  # those that were given, with `metrics` and `delta` filled in
    findings: Findings
    bounds: dict[str, MetricBounds] = field(default_factory=dict)  # by source, new rows last
    digests: dict[str, str] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)  # on what one source leaves to the other


def gather_evidence(model: Any, X: Any, y: Any, new_rows: Any, options: dict[str, Any]) -> Evidence:
    """``options`` holds the other arguments of ``audit`` and ``bound_metrics`` that were given."""
    _check_rows(X, y, new_rows, options)
    reached = _reach(model, new_rows is not None, options)
    options = {"delta": reached.certificate.delta if reached else 0.05} | options
    metrics = options.get("metrics", _default_metrics(model, reached, options))
    options["metrics"] = one_or_many(metrics)
    evidence = Evidence(model, reached, options, Findings([], [_NO_ROWS] * bool(reached)))
    for_new = {name: value for name, value in options.items() if name != "independent"}
    if reached and X is not None:
        vouched, groups = options.get("independent", ()), for_new.pop("groups", None)
        asked = options if new_rows is None else _for_training_rows(evidence, reached)
        evidence.bounds[TRAINING] = bound_metrics(model, X, y, **asked)
        evidence.findings = examine(model, own_columns(model, X), y, groups, independent=vouched)
        evidence.digests[TRAINING] = digest_rows(X, y)
    if new_rows is not None:
        if X is not None:
            for_new.pop("groups", None)
            if "by" in options and not names_columns(options["by"], X):
                del for_new["by"]
                evidence.remarks.append("Subgroups were given for the training rows alone.")
        X_new, y_new, *groups_new = new_rows
        for_new |= dict(zip(["groups"], groups_new, strict=False))
        evidence.bounds[NEW] = audit(model, X_new, y_new, **for_new)
        evidence.digests[NEW] = digest_rows(X_new, y_new)
    return evidence


def names_columns(by: Any, X: Any) -> bool:
    return all(isinstance(part, str) for part in parts_of_by(by, X))


def _check_rows(X: Any, y: Any, new_rows: Any, options: dict[str, Any]) -> None:
    if (X is None) != (y is None) or (X is None and new_rows is None):
        raise ValueError("Pass the training rows as both X and y, or pass new_rows, or both.")
    if "prevalence" in options and new_rows is None:
        raise ValueError("prevalence is about a sample of new rows. Pass them as new_rows.")


def _reach(model: Any, has_new_rows: bool, options: dict[str, Any]) -> Reached | None:
    vouched = options.get("independent", ())
    if not vouched and reach_if_certified(model) is None and has_new_rows:
        return None
    try:
        reached = reach_classifier(model, delta=options.get("delta"), independent=vouched)
    except ValueError as error:
        error.add_note("For a model without a certificate, pass new_rows=(X_new, y_new).")
        raise
    reached.certificate.verify()
    return reached


def _default_metrics(model: Any, reached: Reached | None, options: dict[str, Any]) -> list[str]:
    """What the model was fitted for, where its theorem covers more than the error."""
    fit = None if reached and reached.certificate.class_bounds is None else innermost_fit(model)
    if "cost_matrix" in options or (fit and costs_in(fit.certificate.ledger)):
        return ["cost"]
    is_weighted = fit and len({tally.weight for tally in fit.certificate.class_tallies}) > 1
    return ["balanced_accuracy"] if is_weighted else ["error"]


def _for_training_rows(evidence: Evidence, reached: Reached) -> dict[str, Any]:
    """What the model's theorem does not cover is left to the new rows.

    So is the rival, which may well have been fitted on the same training rows.
    """
    options, left = evidence.options, []
    asked = {name: options[name] for name in options.keys() - {"versus", "prevalence"}}
    try:
        require_weight(reached)
    except ValueError:
        evidence.remarks.append("This model's training rows prove a limit on its error alone.")
        return {name: options[name] for name in options.keys() & {"groups", "delta", "independent"}}

    def is_covered(metric: str, bands: Any = None) -> bool:
        readings = Request.read(evidence.model, metric, bands=bands).readings
        try:
            cover_of(reached, readings, metric == "brier")
        except ValueError:
            left.append(metric if bands is None else "the bands of risk")
            return False
        return True

    asked["metrics"] = list(filter(is_covered, options["metrics"])) or ["error"]
    if "bands" in asked and not is_covered("error", asked["bands"]):
        del asked["bands"]
    if left:
        evidence.remarks.append(
            f"The certificate does not cover this model's scores, so the limits for "
            f"{' and '.join(left)} come from the new rows alone."
        )
    return asked
