"""The report's first page: the headline, what casts doubt on it, and every metric at a glance."""

import datetime as dt
from collections.abc import Iterator, Sequence

from .._audit.results import key_of, label_of
from .._audit.wording import limit_text
from .._render.html_page import Part
from ..bounds._internal import Bullets, Grid, Sentences, confidence
from .evidence import NEW, TRAINING, Evidence


def opening(evidence: Evidence, notes: Sequence[str], is_default: bool) -> Iterator[Part]:
    """With ``is_default``, no metrics were asked for, and a certified target leads."""
    yield Sentences([_introduction(evidence)], kind="aside")
    source, bounds = list(evidence.bounds.items())[-1]
    first, *others = bounds._lead()
    counted = "counted " * (source == TRAINING)
    lead = [first, *others, f"This comes from {bounds.n_samples:,} {counted}{source}."]
    limits, warnings = _target(evidence)
    is_aim = is_default and TRAINING in evidence.bounds and not bounds.refuted
    yield Sentences(limits + lead if is_aim else lead + limits, leads=True, kind="claim")
    if bounds.refuted:
        warnings.append(
            "The new rows refute the model's certificate. Do not rely on the limits from the "
            "training rows."
        )
    if unchecked := evidence.findings.unchecked:
        warnings.append(f"Not everything could be checked. {' '.join(unchecked)}")
    yield from (Sentences([warning], kind="warning") for warning in warnings)
    yield from (Sentences([note], kind="note") for note in notes)
    if len(evidence.bounds) > 1 or any(s["subgroup"] for s in bounds._statements):
        yield _summary(evidence)
    level = confidence(bounds.delta)
    chance = (
        "Each limit adds a margin of safety to what was seen, by a mathematical proof. The "
        f"confidence describes the method: on at least {level} of the samples that could have "
        "been drawn, it gives limits that are true. That holds for each section by itself."
    )
    yield Sentences([" ".join([*evidence.remarks, chance])])


def _introduction(evidence: Evidence) -> str:
    name = evidence.reached.fit.name if evidence.reached else type(evidence.model).__name__
    labels = list(map(str, next(iter(evidence.bounds.values())).classes))
    listed = ", ".join(labels[:10]) + ", ..." * (len(labels) > 10)
    return f"Written on {dt.date.today()}, about a {name} with the classes {listed}."


def _target(evidence: Evidence) -> tuple[list[str], list[str]]:
    """The limits that a threshold was chosen to certify, and any warning about them."""
    if not evidence.reached or not (target := evidence.reached.fit.target):
        return [], []
    whole, own = evidence.reached.certificate, evidence.reached.fit.certificate
    if not target.is_met:
        return [], [f"{target.goal} could not be certified, so {target.fallback}."]
    if (whole.ledger, whole.delta) != (own.ledger, own.delta):
        return [], [
            "The model's own limit on its target allows neither for a search nor for another "
            "level of confidence, so it is left out of this report."
        ]
    return [f"With {confidence(own.delta)} confidence, {limit}." for limit in target.limits], []


def _summary(evidence: Evidence) -> Grid:
    """Each metric on all rows, with the sources side by side."""
    rows: dict[object, list[str]] = {}
    for place, bounds in reversed(list(enumerate(evidence.bounds.values()))):
        for s in (statement for statement in bounds._statements if not statement["subgroup"]):
            name = ", ".join([s["metric"], *map(str, label_of(s))])
            row = rows.setdefault(key_of(s), [name, *["", ""] * len(evidence.bounds)])
            estimate = "" if s["estimate"] is None else f"{s['estimate']:.4f}"
            row[1 + 2 * place : 3 + 2 * place] = estimate, limit_text(s)
    header = [text for source in evidence.bounds for text in (f"on the {source}", "limit")]
    return Grid("", "<" + ">" * len(header), list(rows.values()), ["metric", *header]).whole()


def assumptions(evidence: Evidence) -> Iterator[Part]:
    yield Sentences(["The data cannot prove these assumptions. Ask whoever made the model."])
    listed = {source: list(bounds.assumptions) for source, bounds in evidence.bounds.items()}
    if evidence.reached:
        listed[TRAINING] = [*evidence.reached.certificate.assumptions, *listed.get(TRAINING, ())]
    for source in filter(listed.get, (NEW, TRAINING)):
        yield Bullets(f"For the limits from the {source}", list(dict.fromkeys(listed[source])))
    scope = (
        "A limit is about an average over rows like those that it was worked out from. It "
        "promises nothing for one row, or for a population that has changed. It takes the labels "
        "in the data to be right."
    )
    yield Sentences([scope])
