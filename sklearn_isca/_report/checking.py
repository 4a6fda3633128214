"""The report's last part: what it is about, how the limit came about, and how to check it."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from typing import Any
from xml.etree.ElementTree import Element

from .._audit.metric_bounds import MetricBounds
from .._compose.certifying import Reached
from .._render.html_page import table, tag, verbatim
from ..bounds import Certificate
from ..bounds._internal import Subject, rounded_up

_MOST_COLUMNS = 200


def subject(model: Any, reached: Reached, digest: str) -> Iterator[Element]:
    about = reached.certificate.subject or Subject(type(reached.classifier).__name__)
    sizes = {"rows": about.n_rows, "columns": about.n_columns}
    n_hidden = len(about.columns) - _MOST_COLUMNS
    facts = {
        "Model": about.estimator,
        "Part of": type(model).__name__ * (model is not reached.classifier),
        "Earlier steps": ", ".join(type(step).__name__ for step in reached.front),
        "Settings": ", ".join(about.settings),
        "Made with": f"sklearn-isca {about.release}".strip(),
        "Fitted on": " and ".join(f"{n:,} {what}" for what, n in sizes.items() if n is not None),
        "Columns": ", ".join(about.columns[:_MOST_COLUMNS])
        + f" and {n_hidden:,} more" * (n_hidden > 0),
        "Fingerprint of the model": about.model_fingerprint,
        "SHA-256 of the data": digest,
    }
    yield tag("h2", "Which model and data this is about")
    yield table("<<", (), [[tag("strong", name), fact] for name, fact in facts.items() if fact])
    yield tag(
        "p",
        "The SHA-256 is a digest that changes with any value or label, and with the order of the "
        "rows. It is computed from the values, so it is not that of any file.",
        kind="aside",
    )


def derivation(certificate: Certificate) -> Iterator[Element]:
    yield tag("h2", "For specialists: where the margin comes from")
    yield tag("p", f"Method: {certificate._account().theorem.title}.")
    if components := certificate.itemize():
        yield tag(
            "p",
            "The more freedom the learner had, the more likely it is to fit its rows by luck, and "
            "the wider the margin must be. That freedom is measured in nats: one choice between "
            "two equally likely options is 0.69 nats.",
        )
        rows = [[line.what, f"{line.nats:,.2f}", line.detail] for line in components]
        rows.append(["total", f"{certificate.complexity:,.2f}", ""])
        yield table("<><", ["Choice", "Nats", ""], rows)


def instructions(
    certificate: Certificate, bounds: MetricBounds, options: Mapping[str, Any], digest: str
) -> Iterator[Element]:
    yield tag("h2", "How to check this report")
    yield tag(
        "p",
        "Anyone can edit a file like this one, so check it before you rely on it. With the fitted "
        "model, its training rows X and their labels y, these lines of Python work the limit out "
        "again. They also write the report again, so that you can compare its other figures.",
    )
    code = _full_check(certificate, bounds, options, digest)
    yield verbatim("pre", code, id="check")
    yield tag(
        "p",
        "Without the model and the data, you can still check that the limit follows from the "
        "counts. Save the certificate below as certificate.json, and run:",
    )
    yield verbatim("pre", _ARITHMETIC_CHECK, id="check-arithmetic")
    yield tag("h3", "The certificate")
    yield verbatim("pre", json.dumps(certificate.to_dict()), id="certificate")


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
    arguments = [f"metrics={list(bounds._meanings())!r}", delta, *groups, *vouched]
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
