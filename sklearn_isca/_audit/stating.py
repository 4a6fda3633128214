"""From the counts of the rows to the limits that were asked for."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress, pairwise
from typing import Any

from .._arrays import Floats
from .._compose.certifying import Reached
from ..bounds._internal import (
    Metric,
    Sample,
    Task,
    assume,
    assumes,
    best_constant,
    excess_over_constants,
    refutes,
    roc_curve,
    state_bands,
    state_metric,
)
from .labelled_tally import LabelledTally
from .metric_bounds import MetricBounds
from .models import Cover, classes_of, warn_of_forgotten_groups, warn_of_new_classes
from .request import Request
from .results import Band, Baseline, Constant, Statement


def bounds_from_fit(
    counts: LabelledTally, request: Request, reached: Reached, cover: Cover
) -> MetricBounds:
    """``bound_metrics``, once the training rows are counted."""
    classes, certificate = reached.fit.classes.tolist(), reached.certificate
    counts, delta = counts.ordered(classes), certificate.delta
    task = request.task(classes, len(classes), certificate)
    log_level = certificate._account().log_level
    assumptions = [*certificate.assumptions, assume("blind_questions")]
    result = _state(counts, request, task, delta, log_level or math.log(delta), assumptions, cover)
    if not request.is_only_error or counts.subgroups:
        return result
    # Every theorem gives this limit, and only one that gives a weight allows the pairing.
    result._statements[0].update({"limit": certificate.bound, "is_trivial": certificate.bound == 1})
    constants = () if log_level is None else result._constants
    return replace(result, assumptions=certificate.assumptions, _constants=constants)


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
    counts = counts.ordered(model_classes, request.pos_label)
    certificate = None if reached is None else reached.certificate
    n_known = len(model_classes or counts.classes)
    task = request.task(counts.classes, n_known, certificate)
    warn_of_new_classes(counts.classes, model_classes)
    if reached and reached.fit.has_groups and not has_groups:
        warn_of_forgotten_groups()
    kinds = ["independent_groups", "keyed_draw"] if has_groups else ["independent_rows"]
    if task.shares is not None:
        kinds[0] = "drawn_by_class"
        kinds += ["independent_groups"] * has_groups
    assumptions = [*map(assume, [*kinds, "unseen_rows", "blind_questions"])]
    result = _state(counts, request, task, delta, math.log(delta), assumptions, Cover(), n_known)
    if certificate is None:
        return replace(result, _is_audit=True)
    sample = Sample(counts.tally.without_scores(), 0, math.log(delta), task)
    overall, *by_class = refutes(sample, certificate.bound, certificate.class_bounds or ())
    return replace(
        result,
        refuted=overall or any(by_class),
        _is_audit=True,
        _certified=certificate.bound,
        _refuted_classes=tuple(compress(counts.classes, by_class)),
    )


def _state(
    counts: LabelledTally,
    request: Request,
    task: Task,
    delta: float,
    log_level: float,
    assumptions: list[Any],
    cover: Cover,
    n_known: int | None = None,
) -> MetricBounds:
    tally, classes = counts.tally, [*counts.classes, None]
    tally = tally.where(~tally.named) if tally.named.any() else tally
    task, n_known = task._replace(blur=counts.blur), n_known or task.n_classes
    whole = Sample(tally.without_scores(), len(counts.subgroups), log_level, task)
    _check_rows(counts, request, whole, n_known)
    has_rival = request.versus is not None
    scored = whole._replace(tally=tally, log_level=log_level - cover.nats)

    statements: list[Statement] = []
    for metric in request.metrics:
        sample = whole if metric.reads == "label" else scored
        if metric.needs != "positive" or task.positive >= 0:
            statements += _statements(metric, sample, request, counts, ())
            continue
        for place in range(n_known):
            own = sample.shared(n_known)._replace(task=task._replace(positive=place))
            statements += _statements(metric, own, request, counts, (classes[place],))

    losses = [metric for metric in request.metrics if metric.name in ("error", "cost")]
    constants = [_constant(metric, whole, classes) for metric in losses]
    cost = next((constant for constant in constants if constant["metric"] == "cost"), None)
    baseline = None if cost is None else Baseline(prediction=cost["prediction"], cost=cost["loss"])
    has_auc, shares = "score" in request.readings, task.shares
    assumptions += [assume("unseen_by_rival")] * has_rival
    assumptions += [assume("keyed_pairs")] * (has_rival and has_auc)
    if any("label" in s or s["metric"] in ("balanced_accuracy", "cost") for s in statements):
        assumptions.append(assume("every_class_occurs"))
    return MetricBounds(
        delta=float(delta),
        n_samples=tally.total(),
        counts=tuple(_counts(whole, counts)),
        assumptions=tuple(dict.fromkeys(assumptions)),
        classes=tuple(counts.classes),
        pos_label=classes[task.positive],
        cost_matrix=task.costs.tolist() or None,
        baseline=baseline,
        bands=_bands(scored.shared(request.n_shares), request.edges, cover.n_ranges),
        _statements=tuple(statements),
        _constants=tuple(constants),
        _roc=roc_curve(scored) if has_auc and task.positive >= 0 else None,
        _shares=None if shares is None else shares.tolist(),
        _has_groups=assumes(assumptions, "independent_groups"),
    )


def _check_rows(counts: LabelledTally, request: Request, sample: Sample, n_known: int) -> None:
    tally, task = sample.tally, sample.task
    is_present = tally.sum_by(tally.true, task.n_classes) > 0
    if "score" in request.readings and is_present.sum() < 2:
        raise ValueError("The counted rows hold only one class, and 'auc' needs rows of two.")
    if task.shares is not None and not is_present.all():
        raise ValueError(
            f"The sample has no row of the class {counts.classes[int(is_present.argmin())]!r}, and "
            "prevalence needs rows of every class, not of one class or a few."
        )
    if task.shares is not None and "score" in request.readings and task.n_classes > 2:
        raise ValueError("'auc' can be combined with prevalence only for two classes.")
    widths = (n_known,) if task.positive < 0 else (1, n_known)
    for scores in counts.tally.score, counts.tally.rival_score:
        if scores is not None and scores.shape[1] not in widths:
            raise ValueError(
                f"The model does not give one score for each class of y, {counts.classes!r:.200}. "
                "List the model's own classes, as classes= or classes_."
            )


def _statements(
    metric: Metric, sample: Sample, request: Request, counts: LabelledTally, label: tuple[Any, ...]
) -> Iterator[Statement]:
    *ends, estimates, rows, difference = state_metric(
        metric, sample, request.n_shares, request.two_sided
    )
    trivial = metric.largest(sample.task) if metric.side == "upper" else 0
    others, limits = ends if metric.side == "upper" else ends[::-1]
    for place, subgroup in enumerate([(), *counts.subgroups]):
        statement = Statement(
            metric=metric.name,
            subgroup=subgroup,
            estimate=_number(estimates[place]),
            side=metric.side,
            limit=float(limits[place]),
            rows=int(rows[place]),
            is_trivial=bool(limits[place] == trivial),
        )
        if label:
            statement["label"] = label[0]
        if request.two_sided:
            statement["other_limit"] = float(others[place])
        if difference is not None:
            low, high, estimate = (part[place] for part in difference)
            statement["difference"] = {
                "low": float(low),
                "high": float(high),
                "estimate": _number(estimate),
            }
        yield statement


def _constant(metric: Metric, sample: Sample, classes: Sequence[Any]) -> Constant:
    place, loss = best_constant(metric, sample.tally, sample.task)
    excess = excess_over_constants(metric, sample)
    return Constant(metric=metric.name, prediction=classes[place], loss=loss, excess=excess)


def _bands(sample: Sample, edges: Floats | None, n_ranges: int) -> list[Band] | None:
    if edges is None:
        return None
    figures = (part.tolist() for part in state_bands(sample, edges, n_ranges))
    by_band = zip(pairwise([0.0, *edges.tolist(), 1.0]), *figures, strict=True)
    return [
        Band(edges=ends, rows=rows, predicted=predicted, observed=observed, low=low, high=high)
        for ends, rows, predicted, observed, low, high in by_band
        if rows
    ]


def _counts(sample: Sample, counts: LabelledTally) -> Iterator[dict[str, Any]]:
    tally = replace(sample.tally, rival=None).merged()
    classes: Sequence[Any] = [*counts.classes, None]
    fields = (tally.cell, tally.true, tally.predicted, tally.doubtful, tally.count)
    for cell, true, predicted, in_doubt, rows in zip(*(f.tolist() for f in fields), strict=True):
        yield {
            "subgroup": counts.subgroups[cell] if counts.subgroups else (),
            "true": classes[true],
            "predicted": classes[predicted],
            "in_doubt": in_doubt,
            "rows": rows,
        }


def _number(value: float) -> float | None:
    return None if math.isnan(value) else float(value)
