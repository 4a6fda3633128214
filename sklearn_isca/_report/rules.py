"""The report's picture of the model, and its rules."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any
from xml.etree.ElementTree import Element

from .._compose.certifying import Reached
from .._description.rules import RuleList
from .._estimators.base.rule_classifier import RuleClassifier
from .._render.html_page import bullets, image, lines, table, tag
from .limits import NO_LIMIT, at_most

_WIDEST_LEGIBLE = 11  # inches, before a picture is shrunk to the page
_LEAVES_ON_A_PAGE = (16, 10, 7, 5)
_LEAVES_ON_SCREEN = 128


def section(reached: Reached) -> Iterator[Element]:
    classifier = reached.classifier
    if not isinstance(classifier, RuleClassifier):
        return
    rules = classifier._rule_list(certificate=reached.certificate)
    yield tag("h2", "How the model decides")
    if reached.front:
        yield from _earlier_steps(reached, rules)
    yield from _pictures(reached)
    yield tag("h3", "The rules")
    yield tag(
        "p",
        "Every case meets exactly one rule, and gets that rule's answer. ",
        "This model has no limits for single rules."
        if rules.limits is None
        else "The rules' limits are a separate claim from the main one. A rule with few rows has a "
        "wide limit, even if it was right on all of them.",
    )
    features = {condition.feature for rule in rules.rules for condition in rule.conditions or ()}
    yield bullets(rules.notes(features))
    header = [
        "Rule",
        "If all of this is true",
        "Answer",
        "Right in training",
        "Wrong on new cases, at most",
    ]
    rows = [
        [
            str(record["rule"]),
            lines(record["conditions"] or ["always"]),
            lines(rules.outcome(rule).splitlines()),
            lines(rules.support(rule).split(", ")),
            NO_LIMIT if rules.limits is None else tag("strong", at_most(record["error_bound"])),
        ]
        for rule, record in zip(rules.rules, rules.records(), strict=True)
    ]
    yield table("><<>>", header, rows, kind="rules")


def _pictures(reached: Reached) -> Iterator[Element]:
    """One that fits a page, and a larger one for the screen where that leaves something out."""
    draw = partial(reached.classifier._draw, None, certificate=reached.certificate)
    description = "A drawing of the model. The table of rules says the same in words."
    for n_leaves in _LEAVES_ON_A_PAGE:
        picture, inches = image(partial(draw, n_leaves), description)
        if inches <= _WIDEST_LEGIBLE:
            break
    is_cut = reached.classifier.get_n_leaves() > n_leaves
    caption = "Error rates in the picture are fractions: 0.05 is 5%."
    caption += " It shows the parts with most rows, and the table has every rule." * is_cut
    yield tag("figure", picture, tag("figcaption", caption))
    if is_cut:
        picture, _ = image(partial(draw, _LEAVES_ON_SCREEN), description)
        yield tag(
            "details",
            tag("summary", "Show a fuller picture (scroll down and sideways)"),
            tag("div", picture),
        )


def _earlier_steps(reached: Reached, rules: RuleList) -> Iterator[Element]:
    steps = ", ".join(type(step).__name__ for step in reached.front)
    yield tag(
        "p",
        f"The data first pass through {steps}. The picture and the rules are about the values "
        "that come out, which may be in other units than the original columns.",
        kind="warning",
    )
    if not hasattr(reached.classifier, "feature_names_in_"):
        names, used = _names_after(reached.front), set(re.findall(r"x\[(\d+)]", rules.text()))
        key = [f"x[{place}] is {name}" for place, name in enumerate(names) if str(place) in used]
        yield bullets(key)


def _names_after(steps: Sequence[Any]) -> Sequence[str]:
    names: Any = None
    try:
        for step in steps:
            names = step.get_feature_names_out(names)
    except AttributeError:  # some step cannot name its output
        return []
    return list(names)
