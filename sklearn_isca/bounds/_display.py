"""A certificate in words, for terminals and for notebooks."""

from __future__ import annotations

import textwrap
from decimal import ROUND_CEILING, Context, Decimal
from html import escape
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from ._accountant import Account
    from ._certificate import Certificate

TOLERANCE = 1e-7  # relative; libraries differ in the last digits of a tail

_WIDTH = 88
_MOST_ROWS = 60
_CELL = "padding:0.15em 0.8em;font-variant-numeric:tabular-nums;text-align:"
_NO_MATHEMATICS = "tex2jax_ignore mathjax_ignore"  # or a label such as "$5 to $9" is typeset


class _Section(NamedTuple):
    title: str
    rows: list[tuple[str, str, str]]  # a name, a figure and a remark


def rounded_up(limit: float) -> str:
    """Four significant digits, and never below the limit."""
    return f"{Context(prec=4, rounding=ROUND_CEILING).create_decimal(repr(limit)):f}"


def as_text(certificate: Certificate, account: Account) -> str:
    lines = [_wrap(sentence) for sentence in _claims(certificate, account)]
    for title, rows in _sections(certificate, account):
        name_width, figure_width = (max(len(row[i]) for row in rows) for i in (0, 1))
        lines += ["", f"{title}:"]
        lines += [f"  {a:<{name_width}}  {b:>{figure_width}}  {c}".rstrip() for a, b, c in rows]
    lines += ["", "Assumptions:"]
    lines += [_wrap(_printable(text), "  - ") for text in certificate.assumptions]
    return "\n".join(lines)


def as_html(certificate: Certificate, account: Account) -> str:
    """It sets no colours, so that it suits light and dark notebooks."""
    claim, *remarks = map(escape, _claims(certificate, account))
    parts = [f"<p><strong>{claim}</strong></p>", f"<p>{'<br>'.join(remarks)}</p>"]
    for title, rows in _sections(certificate, account):
        parts += [_html_heading(title), '<table style="margin:0;border-collapse:collapse">']
        for row in rows:
            cells = zip(("left", "right", "left"), map(escape, row), strict=True)
            tds = "".join(f'<td style="{_CELL}{side}">{text}</td>' for side, text in cells)
            parts.append(f"<tr>{tds}</tr>")
        parts.append("</table>")
    items = "".join(f"<li>{escape(_printable(text))}</li>" for text in certificate.assumptions)
    parts += [_html_heading("Assumptions"), f'<ul style="margin-top:0">{items}</ul>']
    return f'<div class="{_NO_MATHEMATICS}" style="max-width:50em">{"".join(parts)}</div>'


def _html_heading(title: str) -> str:
    return f'<p style="margin:1em 0 0.3em"><strong>{escape(title)}</strong></p>'


def _claims(certificate: Certificate, account: Account) -> list[str]:
    claims = [
        f"With probability at least {_confidence(certificate.delta)}, the true error rate is "
        f"at most {rounded_up(certificate.bound)}.",
        f"Method {certificate.method!r}: {account.title}.",
        f"Errors: {certificate.n_errors:,} in {certificate.n_samples:,} counted rows "
        f"({certificate.n_errors / max(certificate.n_samples, 1):.4f}).",
    ]
    if not _supports(account, certificate):
        claims.insert(0, "INVALID: the ledger does not support the figures below. See verify().")
    baseline = certificate.baseline_error
    if baseline is not None and certificate.bound >= baseline:
        claims.append(
            "This bound is no better than always guessing the majority class, "
            f"which errs on {baseline:.4f} of the counted rows."
        )
    elif baseline is not None:
        claims.append(f"Always guessing the majority class errs on {baseline:.4f} of them.")
    return claims


def _confidence(delta: float) -> str:
    if delta < 1e-6:
        return f"1 - {delta!r}"
    exact = Context(prec=40)  # whatever precision the user has set
    return f"{exact.fma(Decimal(repr(delta)), -100, 100).normalize(exact):f}%"


def _supports(account: Account, certificate: Certificate) -> bool:
    """A certificate that was read from a file may state anything."""
    stated = [certificate.bound, *(certificate.class_bounds or ())]
    proved = [account.bound, *(account.class_bounds or ())]
    pairs = zip(stated, proved, strict=False)
    return len(stated) <= len(proved) and all(a >= b * (1 - TOLERANCE) for a, b in pairs)


def _sections(certificate: Certificate, account: Account) -> list[_Section]:
    ledger = [(line.what, f"{line.nats:,.2f}", line.detail) for line in account.lines]
    total = ("total", f"{account.complexity:,.2f}", "")
    sections = [_Section("Where the nats went", [*_shown(ledger), total])]
    if certificate.class_bounds is not None:
        classes = [
            (tally.label, rounded_up(limit), f"{tally.errors:,} missed of {tally.rows:,}")
            for tally, limit in zip(
                certificate.class_tallies, certificate.class_bounds, strict=True
            )
        ]
        title = "Limits on each class's miss rate (a second statement, at the same level)"
        sections.append(_Section(title, _shown(classes)))
    return sections


def _shown(rows: list[tuple[str, str, str]]) -> list[tuple[str, str, str]]:
    shown = [(_printable(a), figure, _printable(b)) for a, figure, b in rows[:_MOST_ROWS]]
    if len(rows) > _MOST_ROWS:
        shown.append((f"and {len(rows) - _MOST_ROWS:,} more", "", ""))
    return shown


def _printable(text: str) -> str:
    """Users' text must not start a line of its own or steer the terminal."""
    return text if text.isprintable() else repr(text)


def _wrap(text: str, bullet: str = "") -> str:
    return textwrap.fill(text, _WIDTH, initial_indent=bullet, subsequent_indent=" " * len(bullet))
