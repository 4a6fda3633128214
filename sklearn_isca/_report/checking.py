"""The report's last part: what it is about, how the limit came about, and how to check it."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from .._audit.metric_bounds import MetricBounds
from .._compose.certifying import Reached
from .._render.html_page import Code, Part
from ..bounds import Certificate
from ..bounds._internal import Bullets, Sentences, Subject, rounded_up, word_method, word_subject
from .limits import uncut

_MOST_COLUMNS = 200


def subject(model: Any, reached: Reached, digest: str) -> list[Part]:
    about = reached.certificate.subject or Subject(reached.fit.name)
    facts = {
        "Part of": type(model).__name__ * (model is not reached.classifier),
        "Earlier steps": ", ".join(type(step).__name__ for step in reached.front),
        "SHA-256 of the data": digest,
    }
    further = [f"{name}: {fact}" for name, fact in facts.items() if fact]
    remark = (
        "The SHA-256 is a digest that changes with any value or label, and with the order of the "
        "rows. It is computed from the values, so it is not that of any file."
    )
    return [
        Bullets("", [*word_subject(about, _MOST_COLUMNS), *further]),
        Sentences([remark], kind="aside"),
    ]


def derivation(certificate: Certificate) -> list[Part]:
    nats = (
        "The more freedom the learner had, the more likely it is to fit its rows by luck, and "
        "the wider the margin must be. That freedom is measured in nats: one choice between "
        "two equally likely options is 0.69 nats."
    )
    return [Sentences([nats]), *uncut(word_method(certificate))]


def instructions(
    certificate: Certificate, bounds: MetricBounds, options: Mapping[str, Any], digest: str
) -> list[Part]:
    in_full = (
        "Anyone can edit a file like this one, so check it before you rely on it. With the fitted "
        "model, its training rows X and their labels y, these lines of Python work the limit out "
        "again. They also write the report again, so that you can compare its other figures."
    )
    in_part = (
        "Without the model and the data, you can still check that the limit follows from the "
        "counts. Save the certificate below as certificate.json, and run:"
    )
    return [
        Sentences([in_full]),
        Code("check", _full_check(certificate, bounds, options, digest)),
        Sentences([in_part]),
        Code("check-arithmetic", _ARITHMETIC_CHECK),
        Sentences(["The certificate"], leads=True),
        Code("certificate", json.dumps(certificate.to_dict())),
    ]


_ARITHMETIC_CHECK = """\
import json
from pathlib import Path
from sklearn_isca import Certificate

certificate = Certificate.from_dict(json.loads(Path("certificate.json").read_text()))
certificate.verify()
print(certificate)"""


def _full_check(
    certificate: Certificate, bounds: MetricBounds, options: Mapping[str, Any], digest: str
) -> str:
    delta = f"delta={certificate.delta!r}"
    groups = ["groups=groups"] * (options.get("groups") is not None)
    vouched = [f"independent={list(options['independent'])!r}"] * bool(options["independent"])
    metrics = dict.fromkeys(key if isinstance(key, str) else key[0] for key in bounds)
    arguments = [f"metrics={list(metrics)!r}", delta, *groups, *vouched]
    if bounds.pos_label is not None:
        arguments.append(f"pos_label=model.classes_[{bounds.classes.index(bounds.pos_label)}]")
    if bounds.cost_matrix is not None:
        arguments.append(f"cost_matrix={bounds.cost_matrix!r}")
    needed = ["groups, as passed to fit"] * bool(groups)
    if (by := options.get("by")) is not None:
        names = by if type(by) is list and len(by) < bounds.n_samples else [by]
        is_named = all(type(name) is str for name in names)
        arguments.append(f"by={by!r}" if is_named else "by=by")
        needed += ["by, the subgroup of each row"] * (not is_named)
    code = [
        "from pathlib import Path",
        "from sklearn_isca import check_certificate, get_certificate, write_report",
        "",
        *(f"# You also need {what}." for what in needed),
        f"check_certificate({', '.join(['model, X, y', *groups, *vouched])})",
        f"certificate = get_certificate({', '.join(['model', delta, *vouched])})",
        f"assert certificate.bound <= {rounded_up(certificate.bound)}",
    ]
    if certificate.subject is not None:
        code.append(f"fingerprint = {certificate.subject.model_fingerprint!r}")
        code.append("assert certificate.subject.model_fingerprint == fingerprint")
    code += [
        "",
        "write_report(",
        *(f"    {argument}," for argument in ['model, X, y, "again.html"', *arguments]),
        ")",
        f"sha256 = {digest!r}",
        'assert sha256 in Path("again.html").read_text(encoding="utf-8")',
    ]
    return "\n".join(code)
