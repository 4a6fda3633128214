"""The report's claim, its assumptions, and its limits by class, metric and subgroup."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from .._audit.metric_bounds import MetricBounds
from .._compose.certifying import Reached
from .._render.html_page import Bars, Part
from ..bounds import Certificate
from ..bounds._internal import (
    Block,
    Bullets,
    Grid,
    Sentences,
    confidence,
    rounded_up,
    word_claim,
    word_classes,
)


def uncut(blocks: Iterable[Block]) -> list[Part]:
    """A report has every row of a table."""
    return [block.whole() if isinstance(block, Grid) else block for block in blocks]


def claim(certificate: Certificate) -> Iterator[Part]:
    bound, n_rows = certificate.bound, certificate.n_samples
    yield word_claim(certificate)
    seen, baseline = certificate.n_errors / max(n_rows, 1), certificate.baseline_error
    entries = [
        ("Wrong on the counted rows", f"{seen:.4f}", seen),
        ("Wrong on new rows, at most", rounded_up(bound), bound),
    ]
    if baseline is not None:
        entries.append(("Always guessing the majority class", f"{baseline:.4f}", baseline))
    yield Bars(entries, stressed=1)
    source = (
        "The model did not learn from them."
        if certificate.method == "holdout"
        else "A model tends to do better on rows that it has learnt from than on new ones."
    )
    counted = (
        f"The {n_rows:,} counted rows are the part of the training data that serves as evidence. "
        f"{source} The limit adds a margin of safety to their error rate, by a mathematical "
        "proof. The true rate is usually lower."
    )
    chance = (
        f"The probability describes the method: on at least {confidence(certificate.delta)} of the "
        "samples that could have been drawn, it gives a limit that is true."
    )
    yield from (Sentences([counted]), Sentences([chance]))


def assumptions(certificate: Certificate) -> list[Part]:
    scope = (
        "The limit is about an average over rows like those in the training data. It promises "
        "nothing for one row, for a population that has changed, or for any probability that "
        "the model gives beside its answer. It takes the labels in the data to be right."
    )
    return [
        Sentences(["The data cannot prove these assumptions. Ask whoever made the model."]),
        Bullets("", certificate.assumptions),
        Sentences([scope]),
    ]


def target(reached: Reached) -> list[Part]:
    """What a classifier that chooses a threshold was fitted to certify."""
    fit, certificate = reached.fit, reached.certificate
    if fit.target is None:
        return []
    goal, fallback, is_met, limits = fit.target
    if not is_met:
        return [Sentences([f"{goal} could not be certified, so {fallback}."], kind="warning")]
    if (certificate.ledger, certificate.delta) != (fit.certificate.ledger, fit.certificate.delta):
        left_out = (
            "The model's own limit on its target allows neither for a search nor for another "
            "level of confidence, so it is left out of this report."
        )
        return [Sentences([left_out])]
    level = confidence(certificate.delta)
    return [
        Sentences([f"{goal} is certified. Each of these is a separate statement."]),
        Bullets("", [f"With probability at least {level}, {limit}." for limit in limits]),
    ]


def by_class(certificate: Certificate) -> list[Part]:
    meaning = "A row is missed if it belongs to the class and the model answers something else."
    return [Sentences([meaning]), word_classes(certificate).whole()]


def by_metric(bounds: MetricBounds, certificate: Certificate) -> Iterator[Part]:
    if list(bounds) == ["error"]:  # that is the main claim
        return
    yield Sentences(["This is a separate statement. The more limits it has, the wider each is."])
    yield from uncut(b for b in bounds._blocks() if getattr(b, "title", "") != "Assumptions")
    further = [text for text in bounds.assumptions if text not in certificate.assumptions]
    yield Bullets("These limits also assume", further)
    if bounds.cost_matrix is not None:
        labels = list(map(str, bounds.classes))
        rows = [
            [label, *(f"{cost:g}" for cost in costs)]
            for label, costs in zip(labels, bounds.cost_matrix, strict=False)
        ]
        header = ["True class", *(f"Answer {label}" for label in labels)]
        yield Grid("These costs were assumed", "<" + ">" * len(labels), rows, header).whole()
