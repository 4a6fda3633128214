"""The one renderer: blocks of words as text for a terminal, or as HTML for a notebook or a report.

Users' text stays text.
"""

import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from html import escape
from itertools import compress
from typing import Protocol, Self

_WIDTH = 88
_CELL = "padding:0.2em 0.7em;font-variant-numeric:tabular-nums;text-align:"
_NO_MATHEMATICS = "tex2jax_ignore mathjax_ignore"  # or a label such as "$5 to $9" is typeset

Cell = str | list[str]  # a list has several lines


class Block(Protocol):
    def text(self) -> str: ...

    def html(self) -> str: ...


@dataclass(frozen=True)
class Sentences:
    """A paragraph. With ``leads``, its first sentence stands out. A report styles its ``kind``."""

    sentences: Sequence[str]
    leads: bool = False
    kind: str = ""

    def text(self) -> str:
        return "\n".join(map(_wrap, self.sentences))

    def html(self) -> str:
        first, *others = map(html_text, self.sentences)
        first = f"<strong>{first}</strong>" if self.leads else first
        return f'<p class="{self.kind}">{"<br>".join([first, *others])}</p>'


@dataclass(frozen=True)
class Bullets:
    title: str
    items: Sequence[str]

    def text(self) -> str:
        return _text_title(self.title) + "\n".join(_wrap(item, "  - ") for item in self.items)

    def html(self) -> str:
        items = "".join(f"<li>{html_text(item)}</li>\n" for item in self.items)
        return f'{_html_title(self.title)}<ul style="margin-top:0">{items}</ul>'


@dataclass(frozen=True)
class Grid:
    """A table. ``sides`` aligns each column, as ``<`` or ``>``.

    Past ``most_rows`` it is cut, above the ``footer``.
    """

    title: str
    sides: str
    rows: Sequence[Sequence[Cell]]
    header: Sequence[str] = ()
    footer: Sequence[str] = ()
    most_rows: int = 60

    def whole(self) -> Self:
        return replace(self, most_rows=len(self.rows))

    def _body(self) -> list[Sequence[Cell]]:
        rows = list(self.rows[: self.most_rows])
        if (hidden := len(self.rows) - self.most_rows) > 0:
            rows.append([f"and {hidden:,} more", *[""] * (len(self.sides) - 1)])
        return [*rows, self.footer] if self.footer else rows

    def lines(self) -> list[str]:
        rows = [
            [printable(cell if isinstance(cell, str) else "; ".join(cell)) for cell in row]
            for row in (self.header, *self._body())
            if row
        ]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        layout = [f"{side}{width}" for side, width in zip(self.sides, widths, strict=False)]
        return ["  ".join(map(format, row, layout)).rstrip() for row in rows]

    def text(self) -> str:
        return _text_title(self.title) + textwrap.indent("\n".join(self.lines()), "  ")

    def html(self) -> str:
        """A column that is empty in every row is left out."""
        rows = self._body()
        shown = [any(column) for column in zip(*rows, strict=True)]
        head = f"<thead>{self._html_row('th', self.header, shown)}</thead>" if self.header else ""
        body = "".join(self._html_row("td", row, shown) for row in rows)
        table = f'<table style="margin:0 0 1em;border-collapse:collapse">{head}{body}</table>'
        return _html_title(self.title) + table

    def _html_row(self, tag: str, row: Sequence[Cell], shown: list[bool]) -> str:
        cells = []
        for side, cell in compress(zip(self.sides, row, strict=True), shown):
            align = "left" if side == "<" else "right"
            if isinstance(cell, str):
                content = html_text(cell)
            else:
                content = "\n".join(f"<div>{html_text(line)}</div>" for line in cell)
            cells.append(f'<{tag} class="{align}" style="{_CELL}{align}">{content}</{tag}>')
        return f"<tr>{''.join(cells)}</tr>\n"


def as_text(blocks: Iterable[Block]) -> str:
    return "\n\n".join(block.text() for block in blocks)


def as_html(blocks: Iterable[Block]) -> str:
    """It sets no colours, so that it suits light and dark notebooks."""
    body = "\n".join(block.html() for block in blocks)
    return f'<div class="{_NO_MATHEMATICS}" style="max-width:50em">{body}</div>'


def rounded_up(limit: float) -> str:
    """Four significant digits, and never below the limit."""
    return f"{Context(prec=4, rounding=ROUND_CEILING).create_decimal(repr(limit)):f}"


def limit_words(limit: float | None) -> str:
    """An upper limit on a rate, for a cell of a table."""
    return "no limit" if limit is None or float(rounded_up(limit)) >= 1 else rounded_up(limit)


def rounded_down(limit: float) -> str:
    """Four decimal places, and never above the limit."""
    return f"{Decimal(repr(limit)).quantize(Decimal('0.0001'), ROUND_FLOOR, Context(prec=400)):f}"


def confidence(delta: float) -> str:
    if delta < 1e-6:
        return f"1 - {delta!r}"
    exact = Context(prec=40)  # whatever precision the user has set
    return f"{exact.fma(Decimal(repr(delta)), -100, 100).normalize(exact):f}%"


def printable(text: str) -> str:
    """Users' text must not start a line of its own or steer the terminal."""
    return text if text.isprintable() else repr(text)


def html_text(text: str) -> str:
    return escape(printable(text))


def _html_title(title: str) -> str:
    return title and f'<p style="margin:1em 0 0.3em"><strong>{html_text(title)}</strong></p>'


def _text_title(title: str) -> str:
    return title and f"{_wrap(title)}:\n"


def _wrap(text: str, bullet: str = "") -> str:
    indent = " " * len(bullet)
    return textwrap.fill(printable(text), _WIDTH, initial_indent=bullet, subsequent_indent=indent)
