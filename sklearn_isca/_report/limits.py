"""The report's limits in full: those of the certificate, and those of each set of rows."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from .._audit.metric_bounds import MetricBounds
from .._render.html_page import Bars, Part, Picture
from ..bounds import Certificate
from ..bounds._internal import Block, Grid, Sentences, rounded_up, word_claim, word_classes

_CAPTIONS = {
    "roc": "How well the scores rank: the share of each class that every threshold would flag.",
    "calibration": "The predicted risk in each band, beside the limits on the true risk.",
}


def uncut(blocks: Iterable[Block]) -> list[Part]:
    """A report has every row of a table."""
    return [block.whole() if isinstance(block, Grid) else block for block in blocks]


def of_certificate(certificate: Certificate) -> Iterator[Part]:
    bound, n_rows = certificate.bound, certificate.n_samples
    yield Sentences([" ".join(word_claim(certificate).sentences)])
    seen, baseline = certificate.n_errors / max(n_rows, 1), certificate.baseline_error
    entries = [
        ("Wrong on the counted rows", f"{seen:.4f}", seen),
        ("True error rate, at most", rounded_up(bound), bound),
    ]
    if baseline is not None:
        entries.append(("Always guessing the majority class", f"{baseline:.4f}", baseline))
    yield Bars(entries, stressed=1)
    source = (
        "The model did not learn from them."
        if certificate.method == "holdout"
        else "The model learnt from them, and the margin allows for that."
    )
    meaning = (
        f"The {n_rows:,} counted rows are the part of the training data that serves as evidence. "
        f"{source} A row is missed if the model gives it another class than its own."
    )
    yield Sentences([meaning])
    yield replace(word_classes(certificate), header=["class", "at most", "counted rows"]).whole()


def of_metrics(bounds: MetricBounds, is_first: bool = True) -> Iterator[Part]:
    """The first section of metrics says what they mean. Assumptions have a section of their own."""
    left_out = ["Assumptions", *["What is measured"] * (not is_first)]
    yield from uncut(b for b in bounds._blocks() if getattr(b, "title", "") not in left_out)
    if is_first and bounds.cost_matrix is not None:
        labels = list(map(str, bounds.classes))
        rows = [
            [label, *(f"{cost:g}" for cost in costs)]
            for label, costs in zip(labels, bounds.cost_matrix, strict=False)
        ]
        header = ["true class", *(f"predicted {label}" for label in labels)]
        yield Grid("These costs were assumed", "<" + ">" * len(labels), rows, header).whole()
    for kind in filter(bounds._pictures().__contains__, _CAPTIONS):
        yield Picture.of(partial(bounds.plot, kind=kind), _CAPTIONS[kind], kind="half")
