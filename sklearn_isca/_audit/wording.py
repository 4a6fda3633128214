"""A ``MetricBounds`` in words. It prints these blocks, and the report shows them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ..bounds._internal import (
    METRICS,
    Block,
    Bullets,
    Grid,
    Sentences,
    assumes,
    confidence,
    recognised,
    rounded_down,
    rounded_up,
)
from .results import Constant, Statement, label_of, remark_on, subgroup_name, verdict_on

if TYPE_CHECKING:
    from .metric_bounds import MetricBounds


def blocks(bounds: MetricBounds) -> Iterator[Block]:
    statements = bounds._statements
    yield Sentences(list(_claim(bounds)), leads=True)
    cells = [
        [_figure(s["estimate"]), limit_text(s), f"{s['rows']:,}", remark_on(s)] for s in statements
    ]
    yield _grid("", statements, ["estimate", "limit", "rows", ""], ">>><", cells)
    remarks = [_beside_constant(each) for each in bounds._constants if each["excess"] is not None]
    if remarks := [*remarks, *_verdict(bounds)]:
        yield Sentences(remarks)
    if bounds.differences is not None:
        cells = [
            [_figure(d["estimate"], "+"), _span(d["low"], d["high"]), verdict_on(s)]
            for s in statements
            for d in [s["difference"]]
        ]
        header = ["estimate", "limits", "verdict"]
        yield _grid("This model minus its rival", statements, header, ">><", cells)
    if "other_limit" in statements[0] and any(s["subgroup"] for s in statements):
        overall = [s for s in statements if not s["subgroup"]]
        keys = [(s["metric"], *label_of(s)) for s in overall]
        cells = [[_span(*bounds.gap(key)), _span(*bounds.ratio(key))] for key in keys]
        header = ["largest gap", "smallest over largest"]
        yield _grid("Between the subgroups that are listed", overall, header, ">>", cells)
    if bounds.bands is not None:
        yield _bands(bounds)
    label = "the class" if bounds.pos_label is None else f"class {bounds.pos_label!r}"
    meanings = [f"{name}: {METRICS[name].meaning.format(label)}." for name in bounds._metrics()]
    yield Bullets("What is measured", meanings)
    yield Bullets("Assumptions", bounds.assumptions)


def lead(bounds: MetricBounds) -> Iterator[str]:
    """The first metric's limit, and whether it beats a constant and the rival."""
    metric = METRICS[bounds._metrics()[0]]
    overall = [s for s in bounds._statements if s["metric"] == metric.name and not s["subgroup"]]
    worst = (max if metric.side == "upper" else min)(overall, key=lambda s: s["limit"])
    subject = f"the {metric.title or metric.name}"
    if metric.needs == "positive" and (metric.reads == "label" or len(bounds.classes) > 2):
        subject += " of every class" if "label" in worst else f" for class {bounds.pos_label!r}"
    limit = _one_sided(worst) if "label" in worst else limit_text(worst)
    limit = limit if limit.startswith("at") else f"from {limit}"
    yield f"With {confidence(bounds.delta)} confidence, {subject} is {limit}."
    for constant in bounds._constants:
        if constant["metric"] == metric.name and constant["excess"] is not None:
            yield _beside_constant(constant)
    if metric.of_constant is not None:
        chance = metric.of_constant(len(bounds.classes))
        verdict = "That beats" if worst["limit"] > chance else "That is not shown to beat"
        yield f"{verdict} a constant decision, which has {chance:.4g}."
    for s in overall if bounds.differences is not None else ():
        own = f"For class {s['label']!r}, the" if "label" in s else "The"
        verdict, difference = verdict_on(s), s["difference"]
        verdict = "is not shown to differ from" if verdict == "not shown" else f"is {verdict} than"
        yield (
            f"{own} {metric.title or metric.name} {verdict} the rival's: the difference is from "
            f"{_span(difference['low'], difference['high'])}."
        )


def limit_text(statement: Statement) -> str:
    if "other_limit" in statement:
        return _span(*sorted([statement["limit"], statement["other_limit"]]))
    return _one_sided(statement)


def _one_sided(statement: Statement) -> str:
    if statement["side"] == "upper":
        return f"at most {rounded_up(statement['limit'])}"
    return f"at least {rounded_down(statement['limit'])}"


def _span(low: float, high: float) -> str:
    """Rounded outwards."""
    return f"{rounded_down(low)} to {0 - float(rounded_down(-high)):.4f}"


def _figure(estimate: float | None, sign: str = "") -> str:
    return "none" if estimate is None else f"{round(estimate, 4) + 0:{sign}.4f}"


def _claim(bounds: MetricBounds) -> Iterator[str]:
    is_one = len(bounds) == 1 and bounds.bands is None and bounds.differences is None
    holds = "this limit holds" if is_one else "all of these limits hold together"
    assumed = list(map(recognised, bounds.assumptions))  # all that a result of format 1 tells
    has_groups = bounds._has_groups or assumes(assumed, "independent_groups")
    is_audit = bounds._is_audit or assumes(assumed, "unseen_rows")
    source = "rows that the model never saw" if is_audit else "counted training rows"
    yield (
        f"With probability at least {confidence(bounds.delta)}, {holds}"
        f"{', for a random row of a new group' * has_groups}."
    )
    source += ", one of each group" * has_groups
    yield f"The estimates come from {bounds.n_samples:,} {source}."
    if n_rows := sum(entry["rows"] for entry in bounds.counts if entry["predicted"] is None):
        yield f"In {n_rows:,} of them the answer is no class, which counts as an error."
    if bounds._shares is not None:
        shares = (f"{s:.4g} for {c!r}" for c, s in zip(bounds.classes, bounds._shares, strict=True))
        yield f"All figures are about a population with these shares: {', '.join(shares)}."


def _grid(
    title: str,
    statements: Sequence[Statement],
    header: list[str],
    sides: str,
    cells: list[list[str]],
) -> Grid:
    """A row of ``cells`` for each statement, behind the columns that tell them apart."""
    names = {"metric": [s["metric"] for s in statements]}
    if any("label" in s for s in statements):
        names["class"] = [str(s.get("label", "")) for s in statements]
    if any(s["subgroup"] for s in statements):
        names["subgroup"] = list(map(subgroup_name, statements))
    rows = [[*name, *own] for *name, own in zip(*names.values(), cells, strict=True)]
    return Grid(title, "<" * len(names) + sides, rows, [*names, *header])


def _bands(bounds: MetricBounds) -> Grid:
    rows = [
        [
            "{:.4g} to {:.4g}".format(*band["edges"]),
            f"{band['rows']:,}",
            *map(_figure, (band["predicted"], band["observed"])),
            _span(band["low"], band["high"]),
            "too low"
            if band["predicted"] < band["low"]
            else "too high" * (band["predicted"] > band["high"]),
        ]
        for band in bounds.bands or ()
    ]
    header = ["band", "rows", "predicted", "observed", "true risk", "the prediction is"]
    return Grid(f"The risk of class {bounds.pos_label!r} in each band", "<>>>><", rows, header)


def _beside_constant(constant: Constant) -> str:
    title, excess = METRICS[constant["metric"]].title, constant["excess"] or 0
    verdict = (
        f"shows that the model's is lower than any constant's, by at least {rounded_down(-excess)}"
        if excess < 0
        else "does not show that the model does better"
    )
    return (
        f"The best constant decision, always {constant['prediction']!r}, has "
        f"{'an' if title[0] in 'aeiou' else 'a'} {title} of {constant['loss']:.4f} on these rows. "
        f"A separate test at the same confidence {verdict}."
    )


def _verdict(bounds: MetricBounds) -> Iterator[str]:
    if bounds._certified is None:
        return
    claim = f"the certificate's bound of {rounded_up(bounds._certified)} on the error rate"
    if bounds._refuted_classes:
        claim = f"the certificate's limit on class {', '.join(map(repr, bounds._refuted_classes))}"
    if bounds.refuted:
        yield (
            f"REFUTED: these rows have too many errors for {claim}. The population may have "
            "changed, or an assumption of the certificate was false."
        )
    else:
        yield f"These rows do not contradict {claim}."
