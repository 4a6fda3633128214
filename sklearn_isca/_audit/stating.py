"""From the counts of the rows to the limits that were asked for."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from .._compose.certifying import Reached
from ..bounds import Certificate, lower_limit
from ..bounds._internal import METRICS, Task, assume, best_constant, state_metrics
from .counting import LabelledTally
from .metric_bounds import Baseline, MetricBounds, Statement
from .models import classes_of, warn_of_forgotten_groups, warn_of_new_classes
from .request import Request, read_task


def bounds_from_fit(
    counts: LabelledTally, request: Request, certificate: Certificate
) -> MetricBounds:
    """``bound_metrics``, once the training rows are counted."""
    counts = counts.ordered(counts.classes)
    task = read_task(request, counts.classes, len(counts.classes), certificate)
    log_level = certificate._account().log_level or math.log(certificate.delta)
    statements = _statements(counts, request.metrics, task, log_level)
    if request.metrics == ["error"] and not counts.subgroups:  # every theorem gives this one
        statements[0].update({"limit": certificate.bound, "is_trivial": certificate.bound == 1})
        return _result(counts, task, statements, certificate.delta, certificate.assumptions)
    assumptions = [*certificate.assumptions, assume("blind_questions")]
    return _result(counts, task, statements, certificate.delta, assumptions)


def bounds_from_new_rows(
    counts: LabelledTally,
    request: Request,
    model: Any,
    reached: Reached | None,
    delta: float,
    has_groups: bool = False,
) -> MetricBounds:
    """``audit``, once the new rows are counted."""
    model_classes = classes_of(model)
    counts = counts.ordered(model_classes)
    certificate = None if reached is None else reached.certificate
    task = read_task(request, counts.classes, len(model_classes or counts.classes), certificate)
    warn_of_new_classes(counts.classes, model_classes)
    if reached and reached.fit.has_groups and not has_groups:
        warn_of_forgotten_groups()
    statements = _statements(counts, request.metrics, task, math.log(delta))
    draws = (
        [assume("independent_groups"), assume("draw_acts_as_random")]
        if has_groups
        else [assume("independent_rows")]
    )
    result = _result(
        counts, task, statements, delta, [*draws, assume("unseen_rows"), assume("blind_questions")]
    )
    if certificate is None:
        return replace(result, _is_audit=True)
    tally = counts.tally
    least = lower_limit(tally.total(tally.wrong), tally.total(), math.log(delta))
    return replace(
        result, _is_audit=True, refuted=least > certificate.bound, _certified=certificate.bound
    )


def _statements(
    counts: LabelledTally, metrics: Sequence[str], task: Task, log_level: float
) -> list[Statement]:
    statements = []
    for name, found in state_metrics(counts.tally, metrics, task, log_level, len(counts.subgroups)):
        side, trivial = METRICS[name].side, METRICS[name].trivial_limit(task)
        entries = zip([(), *counts.subgroups], *(part.tolist() for part in found), strict=True)
        statements += [
            Statement(
                metric=name,
                subgroup=subgroup,
                estimate=None if math.isnan(estimate) else estimate,
                side=side,
                limit=limit,
                rows=rows,
                is_trivial=limit == trivial,
            )
            for subgroup, limit, estimate, rows in entries
        ]
    return statements


def _result(
    counts: LabelledTally,
    task: Task,
    statements: Sequence[Statement],
    delta: float,
    assumptions: Sequence[str],
) -> MetricBounds:
    tally, classes = counts.tally.where(~counts.tally.named), [*counts.classes, None]
    baseline = None
    if len(task.costs):
        place, cost = best_constant(tally, task.costs)
        baseline = Baseline(prediction=classes[place], cost=cost)
    fields = (tally.cell, tally.true, tally.predicted, tally.doubtful, tally.count)
    entries = sorted(zip(*(field.tolist() for field in fields), strict=True))
    return MetricBounds(
        delta=float(delta),
        n_samples=tally.total(),
        counts=tuple(
            {
                "subgroup": counts.subgroups[cell] if counts.subgroups else (),
                "true": classes[true],
                "predicted": classes[predicted],
                "in_doubt": in_doubt,
                "rows": rows,
            }
            for cell, true, predicted, in_doubt, rows in entries
        ),
        assumptions=tuple(assumptions),
        classes=tuple(counts.classes),
        pos_label=classes[task.positive],
        cost_matrix=task.costs.tolist() or None,
        baseline=baseline,
        _statements=tuple(statements),
    )
