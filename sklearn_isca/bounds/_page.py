"""Sentences, lists and tables, laid out for a terminal or a notebook. Users' text stays text."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from html import escape

_WIDTH = 88
_MOST_ROWS = 60
_CELL = "padding:0.15em 0.8em;font-variant-numeric:tabular-nums;text-align:"
_NO_MATHEMATICS = "tex2jax_ignore mathjax_ignore"  # or a label such as "$5 to $9" is typeset


@dataclass(frozen=True)
class Sentences:
    """A paragraph. With ``leads``, its first sentence stands out."""

    sentences: Sequence[str]
    leads: bool = False

    def text(self) -> list[str]:
        return [_wrap(sentence) for sentence in self.sentences]

    def html(self) -> str:
        first, *others = map(_html, self.sentences)
        first = f"<strong>{first}</strong>" if self.leads else first
        return f"<p>{'<br>'.join([first, *others])}</p>"


@dataclass(frozen=True)
class Bullets:
    title: str
    items: Sequence[str]

    def text(self) -> list[str]:
        return [f"{self.title}:", *(_wrap(item, "  - ") for item in self.items)]

    def html(self) -> str:
        items = "".join(f"<li>{_html(item)}</li>" for item in self.items)
        return f'{_html_title(self.title)}<ul style="margin-top:0">{items}</ul>'


@dataclass(frozen=True)
class Table:
    """``sides`` aligns each column, as ``<`` or ``>``. Long tables are cut above the ``footer``."""

    title: str
    sides: str
    rows: Sequence[Sequence[str]]
    header: Sequence[str] = ()
    footer: Sequence[str] = ()

    def _shown(self) -> list[list[str]]:
        rows = [self.header, *self.rows[:_MOST_ROWS]]
        if (hidden := len(self.rows) - _MOST_ROWS) > 0:
            rows.append([f"and {hidden:,} more", *[""] * (len(self.sides) - 1)])
        return [list(map(printable, row)) for row in (*rows, self.footer) if row]

    def text(self) -> list[str]:
        rows = self._shown()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        layout = list(zip(self.sides, widths, strict=True))
        lines = [_wrap(f"{self.title}:")] if self.title else []
        for row in rows:
            cells = (f"{a:{side}{width}}" for a, (side, width) in zip(row, layout, strict=True))
            lines.append(f"  {'  '.join(cells)}".rstrip())
        return lines

    def html(self) -> str:
        sides = ["left" if side == "<" else "right" for side in self.sides]
        lines = []
        for place, row in enumerate(self._shown()):
            tag = "th" if self.header and place == 0 else "td"
            cells = zip(sides, map(escape, row), strict=True)
            line = "".join(f'<{tag} style="{_CELL}{side}">{a}</{tag}>' for side, a in cells)
            lines.append(f"<tr>{line}</tr>")
        title = _html_title(self.title) if self.title else ""
        return f'{title}<table style="margin:0;border-collapse:collapse">{"".join(lines)}</table>'


Block = Sentences | Bullets | Table


def as_text(blocks: Sequence[Block]) -> str:
    return "\n\n".join("\n".join(block.text()) for block in blocks)


def as_html(blocks: Sequence[Block]) -> str:
    """It sets no colours, so that it suits light and dark notebooks."""
    body = "".join(block.html() for block in blocks)
    return f'<div class="{_NO_MATHEMATICS}" style="max-width:50em">{body}</div>'


def rounded_up(limit: float) -> str:
    """Four significant digits, and never below the limit."""
    return f"{Context(prec=4, rounding=ROUND_CEILING).create_decimal(repr(limit)):f}"


def rounded_down(limit: float) -> str:
    """Four decimal places, and never above the limit."""
    return f"{Decimal(repr(limit)).quantize(Decimal('0.0001'), ROUND_FLOOR, Context()):f}"


def confidence(delta: float) -> str:
    if delta < 1e-6:
        return f"1 - {delta!r}"
    exact = Context(prec=40)  # whatever precision the user has set
    return f"{exact.fma(Decimal(repr(delta)), -100, 100).normalize(exact):f}%"


def printable(text: str) -> str:
    """Users' text must not start a line of its own or steer the terminal."""
    return text if text.isprintable() else repr(text)


def _html(text: str) -> str:
    return escape(printable(text))


def _html_title(title: str) -> str:
    return f'<p style="margin:1em 0 0.3em"><strong>{_html(title)}</strong></p>'


def _wrap(text: str, bullet: str = "") -> str:
    indent = " " * len(bullet)
    return textwrap.fill(printable(text), _WIDTH, initial_indent=bullet, subsequent_indent=indent)
