"""The report's claim, its assumptions, and its limits by class, metric and subgroup."""

from __future__ import annotations

from collections.abc import Iterator
from decimal import Context, Decimal
from xml.etree.ElementTree import Element

from .._audit.metric_bounds import MetricBounds, Statement, meaning_of, remark_on, subgroup_name
from .._compose.certifying import Reached
from .._estimators.certified_threshold import CertifiedThresholdClassifier
from .._estimators.selective import SelectiveClassifier
from .._render.html_page import bars, bullets, table, tag
from ..bounds import Certificate
from ..bounds._internal import Groups, confidence, rounded_down, rounded_up

NO_LIMIT = "no limit"

_MOST_LABELS = 10


def at_most(limit: float) -> str:
    """In percent, with the digits that the certificate and the rules print."""
    figure = rounded_up(limit)
    return _percent(figure) if float(figure) < 1 else NO_LIMIT


def _own_statement(what: str, delta: float) -> str:
    return (
        f"With {confidence(delta)} confidence, {what} all hold together. This is a separate claim "
        "from the main one, under the same assumptions."
    )


def claim(certificate: Certificate) -> Iterator[Element]:
    bound, n_rows, delta = certificate.bound, certificate.n_samples, certificate.delta
    has_groups = any(isinstance(record, Groups) for record in certificate.ledger)
    cases = "new cases, each drawn at random from a new group" if has_groups else "new cases"
    yield tag("p", _introduction(certificate), kind="aside")
    sentence = (
        f"With {confidence(delta)} confidence, the model gives a wrong answer in at most "
        f"{at_most(bound)} of {cases}."
    )
    nothing = "The training rows prove no limit on how often this model gives a wrong answer."
    yield tag("p", nothing if at_most(bound) == NO_LIMIT else sentence, kind="claim")

    seen, baseline = certificate.n_errors / max(n_rows, 1), certificate.baseline_error
    entries = [
        (
            f"Wrong on the counted rows ({certificate.n_errors:,} of {n_rows:,})",
            f"{seen:.2%}",
            seen,
        ),
        ("Wrong on new cases, at most", _percent(rounded_up(bound)), bound),
    ]
    if baseline is not None:
        entries.append(("Always guessing the commonest class", f"{baseline:.2%}", baseline))
    yield bars(entries, stressed=1)
    if baseline is not None and bound >= baseline:
        warning = "This does not show that the model beats always guessing the commonest class."
        if len({tally.weight for tally in certificate.class_tallies}) > 1:
            warning += (
                " It was fitted with class weights, so it accepts more errors overall in order to "
                "miss fewer cases of the heavier classes."
            )
        yield tag("p", warning, kind="warning")

    source = (
        "The model did not learn from them."
        if certificate.method == "holdout"
        else "A model tends to do better on rows that it has learnt from than on new cases."
    )
    yield tag(
        "p",
        f"The {n_rows:,} counted rows are the part of the training data that serves as evidence"
        f"{', one row from each group' * has_groups}. {source} The limit adds a margin of safety "
        "to their error rate, by a mathematical proof. The true rate is usually lower.",
    )
    yield tag(
        "p",
        f"The confidence describes the method: on at least {confidence(delta)} of the samples "
        "that could have been drawn, it gives a limit that is true.",
    )


def _introduction(certificate: Certificate) -> str:
    labels = [tally.label for tally in certificate.class_tallies]
    listed = ", ".join(labels[:_MOST_LABELS]) + ", ..." * (len(labels) > _MOST_LABELS)
    name = "The model" if certificate.subject is None else f"This {certificate.subject.estimator}"
    return f"{name} gives each case one of these labels: {listed}"


def assumptions(certificate: Certificate) -> Iterator[Element]:
    yield tag("h2", "What must be true for this to hold")
    yield tag("p", "The data cannot prove these assumptions. Ask whoever made the model.")
    yield bullets(certificate.assumptions)
    yield tag(
        "p",
        "The limit is about an average over cases like those in the training data. It promises "
        "nothing for one case, for a population that has changed, or for any probability that "
        "the model gives beside its answer. It takes the labels in the data to be right.",
    )


def target(reached: Reached) -> Iterator[Element]:
    """What the classifiers that choose a threshold were fitted to certify."""
    model, certificate = reached.classifier, reached.certificate
    if isinstance(model, CertifiedThresholdClassifier):
        meaning = meaning_of(model.metric, model.classes_.tolist()[model._positive_])
        claims = [f"{meaning} ({model.metric}) is at least {_at_least(model.metric_bound_)}"]
        missed = f"The target {model.metric} of {model.target:g} could not be certified, so the "
        missed += "model gives every case the same answer."
    elif isinstance(model, SelectiveClassifier):
        claims = [
            f"it is wrong in at most {at_most(model.max_error)} of the cases that it accepts",
            f"it accepts at least {_at_least(model.coverage_bound_)} of new cases",
        ]
        missed = f"An error rate of {model.max_error:g} could not be certified, so the model "
        missed += "accepts no case."
    else:
        return
    yield tag("h2", "The target that the model was set")
    if not model.target_met_:
        yield tag("p", missed, kind="warning")
    elif (certificate.ledger, certificate.delta) != (model.certificate_.ledger, model.delta):
        yield tag(
            "p",
            "The model's own limit on its target allows neither for a search nor for another "
            "level of confidence, so it is left out of this report.",
        )
    else:
        yield tag("p", "Each of these is a separate claim from the main one.")
        yield bullets(f"With {confidence(model.delta)} confidence, {text}." for text in claims)


def by_class(certificate: Certificate) -> Iterator[Element]:
    yield tag("h2", "How often each class is missed")
    limits, tallies = certificate.class_bounds, certificate.class_tallies
    yield tag(
        "p",
        "A case is missed if it belongs to the class and the model answers something else. ",
        "The method that certified this model gives no limit for a single class, so these counts "
        "may be optimistic."
        if limits is None
        else _own_statement("these limits", certificate.delta),
    )
    remarks = {"always": " (always the answer)", "never": " (never the answer)"}
    rows = [
        [
            tag("span", tally.label, remarks.get(tally.predicted, "")),
            f"{tally.errors:,} of {tally.rows:,}",
            f"{tally.errors / tally.rows:.2%}" if tally.rows else "",
            NO_LIMIT if limits is None else tag("strong", at_most(limits[place])),
        ]
        for place, tally in enumerate(tallies)
    ]
    yield table(
        "<>>>", ["Class", "Counted rows missed", "Share", "New cases missed, at most"], rows
    )


def by_metric(bounds: MetricBounds, certificate: Certificate) -> Iterator[Element]:
    if list(bounds) == ["error"]:  # that is the main claim
        return
    has_subgroups = any(statement["subgroup"] for statement in bounds._statements)
    yield tag("h2", "Limits by measure" + " and subgroup" * has_subgroups)
    further = [text for text in bounds.assumptions if text not in certificate.assumptions]
    yield tag(
        "p",
        _own_statement("the limits in this section", bounds.delta),
        " The more limits are listed, the wider each is. They also assume this: ",
        *further,
    )
    for metric, meaning in bounds._meanings().items():
        name = "Negative predictive value" if metric == "npv" else metric.capitalize()
        yield tag("h3", f"{name.replace('_', ' ')}: {meaning}")
        rows = [_metric_row(each) for each in bounds._statements if each["metric"] == metric]
        yield table("<>>>", ["Cases", "Counted rows", "On those rows", "On new cases"], rows)
        if metric == "cost":
            yield from _costs(bounds)


def _metric_row(statement: Statement) -> list[Element | str]:
    is_cost, estimate = statement["metric"] == "cost", statement["estimate"]
    is_upper = statement["side"] == "upper"
    figure = (rounded_up if is_upper else rounded_down)(statement["limit"])
    limit = f"at {'most' if is_upper else 'least'} {figure if is_cost else _percent(figure)}"
    return [
        subgroup_name(statement),
        f"{statement['rows']:,}",
        "" if estimate is None else format(estimate, ".4g" if is_cost else ".2%"),
        remark_on(statement) or tag("strong", limit),
    ]


def _costs(bounds: MetricBounds) -> Iterator[Element]:
    labels = list(map(str, bounds.classes))
    yield tag("p", *bounds._beside_constant(), " These costs were assumed:")
    rows = [
        [label, *(f"{cost:g}" for cost in costs)]
        for label, costs in zip(labels, bounds.cost_matrix or (), strict=False)
    ]
    header = ["True class", *(f"Answer {label}" for label in labels)]
    yield table("<" + ">" * len(labels), header, rows)


def _at_least(limit: float) -> str:
    return _percent(rounded_down(limit))


def _percent(decimal: str) -> str:
    return f"{Decimal(decimal).scaleb(2, Context()):f}%"
