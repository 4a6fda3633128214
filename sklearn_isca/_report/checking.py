"""The report's last part: what it is about, how the limit came about, and how to check it."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from .._render.html_page import Code, Part
from .._sampling.fingerprints import stable_repr
from ..bounds import Certificate
from ..bounds._internal import Bullets, Sentences, Subject, rounded_up, word_method, word_subject
from .evidence import Evidence, names_columns
from .limits import uncut

_MOST_COLUMNS = 200


def subject(evidence: Evidence) -> list[Part]:
    model, reached = evidence.model, evidence.reached
    if reached is None:
        facts = [f"Model: {stable_repr(model):.1000}", "It has no certificate."]
    else:
        about = reached.certificate.subject or Subject(reached.fit.name)
        facts = word_subject(about, _MOST_COLUMNS)
        facts += [f"Part of: {type(model).__name__}"] * (model is not reached.classifier)
        steps = ", ".join(type(step).__name__ for step in reached.front)
        facts += [f"Earlier steps: {steps}"] * bool(steps)
    if "versus" in evidence.options:
        facts.append(f"Rival: {stable_repr(evidence.options['versus']):.1000}")
    facts += [f"SHA-256 of the {source}: {digest}" for source, digest in evidence.digests.items()]
    remark = (
        "The SHA-256 is a digest that changes with any value or label, and with the order of the "
        "rows. It is computed from the values, so it is not that of any file."
    )
    return [Bullets("", facts), Sentences([remark], kind="aside")]


def derivation(certificate: Certificate) -> list[Part]:
    nats = (
        "The more freedom the learner had, the more likely it is to fit its rows by luck, and "
        "the wider the margin must be. That freedom is measured in nats: one choice between "
        "two equally likely options is 0.69 nats."
    )
    return [Sentences([nats]), *uncut(word_method(certificate))]


def instructions(evidence: Evidence, again: list[str]) -> Iterator[Part]:
    """``again`` is the code that writes the report again."""
    if checked := evidence.findings.checked:
        yield Bullets("Checked when this report was written", checked)
    in_full = (
        "Anyone can edit a file like this one, so check it before you rely on it. With the fitted "
        "model and the rows, these lines of Python repeat the checks and write the report again, "
        "so that you can compare its figures."
    )
    yield Sentences([in_full])
    yield Code("check", "\n".join([*_check_of_certificate(evidence), *again]))
    if evidence.reached:
        in_part = (
            "Without the model and the data, you can still check that the certificate's limit "
            "follows from its counts. Save the text below as certificate.json, and run:"
        )
        yield Sentences([in_part])
        yield Code("check-arithmetic", _ARITHMETIC_CHECK)
        yield Code("certificate", json.dumps(evidence.reached.certificate.to_dict()))


_ARITHMETIC_CHECK = """\
import json
from pathlib import Path
from sklearn_isca import Certificate

certificate = Certificate.from_dict(json.loads(Path("certificate.json").read_text()))
certificate.verify()
print(certificate)"""


def _check_of_certificate(evidence: Evidence) -> Iterator[str]:
    """``write_report`` itself runs ``check_certificate``."""
    yield "from pathlib import Path"
    yield f"from sklearn_isca import {'get_certificate, ' * bool(evidence.reached)}write_report\n"
    if evidence.reached:
        certificate, options = evidence.reached.certificate, evidence.options
        arguments = (
            f"{n}={_plain(options[n])!r}" for n in ("delta", "independent") if n in options
        )
        yield f"certificate = get_certificate(model, {', '.join(arguments)})"
        yield f"assert certificate.bound <= {rounded_up(certificate.bound)}"
        if certificate.subject is not None:
            yield f"fingerprint = {certificate.subject.model_fingerprint!r}"
            yield "assert certificate.subject.model_fingerprint == fingerprint\n"


def call_again(
    evidence: Evidence, X: Any, new_rows: Any, shown: dict[str, Any], is_default: bool
) -> list[str]:
    """Lines of Python. Rows and models are variables, and all else is written out."""
    options = {name: value for name, value in shown.items() if value is not None}
    options |= {k: v for k, v in evidence.options.items() if not (is_default and k == "metrics")}
    variables = options.keys() & {"groups", "versus"}
    if "by" in options and not names_columns(options["by"], new_rows[0] if X is None else X):
        variables.add("by")
    arguments = [f"model, {'None, None' if X is None else 'X, y'}, 'again.html'"]
    if new_rows is not None:
        names = ["X_new", "y_new", "groups_new"][: len(new_rows)]
        arguments.append(f"new_rows=({', '.join(names)})")
    for name, value in sorted(options.items()):
        arguments.append(f"{name}={name if name in variables else repr(_plain(value))}")
    return [
        "write_report(",
        *(f"    {argument}," for argument in arguments),
        ")",
        'text = Path("again.html").read_text(encoding="utf-8")',
        *(f"assert {digest!r} in text" for digest in evidence.digests.values()),
    ]


def _plain(value: Any) -> Any:
    """Without NumPy's or pandas' types."""
    if isinstance(value, str):
        return str(value)
    if hasattr(value, "items") and np.ndim(value) < 2:
        return {_plain(key): _plain(item) for key, item in value.items()}
    if hasattr(value, "__array__"):
        return np.asarray(value).tolist()
    return list(map(_plain, value)) if np.iterable(value) else value
