"""A page of blocks that loads nothing from outside, and the blocks that only such a page has."""

from __future__ import annotations

import base64
import io
from collections.abc import Callable, Mapping, Sequence
from html import escape
from typing import Any, NamedTuple, Protocol

from ..bounds._internal import html_text
from .canvas import pyplot

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = """
html { color-scheme: only light; print-color-adjust: exact; }
body { font: 16px/1.5 system-ui, sans-serif; color: #1d2329; max-width: 52em;
  margin: 2.5em auto; padding: 0 1em; overflow-wrap: break-word; }
h1 { font-size: 1.7em; line-height: 1.2; margin: 0; }
h2 { font-size: 1.25em; margin: 1.9em 0 0.5em; border-bottom: 1px solid #b4bcc6; }
h3 { font-size: 1em; margin: 1.4em 0 0.3em; }
h2, h3, p:has(+ table, + pre, + ul) { break-after: avoid; }
p, ul, table, pre { margin: 0.6em 0; }
table { border-collapse: collapse; min-width: 65%; font-size: 0.92em; }
th, td { vertical-align: top; }
th { vertical-align: bottom; border-bottom: 1px solid #1d2329; }
td { border-bottom: 1px solid #dfe3e8; overflow-wrap: anywhere; min-width: 6em; }
td.right { white-space: nowrap; min-width: 0; }
td div { margin: 0.1em 0; line-height: 1.3; padding-left: 1em; text-indent: -1em; }
tr, figure, pre, .claim, table:not(:has(tr:nth-child(16))) { break-inside: avoid; }
pre { font: 0.82em/1.4 ui-monospace, monospace; background: #f4f6f8; padding: 0.8em;
  white-space: pre-wrap; overflow-wrap: anywhere; }
#certificate { font-size: 0.7em; user-select: all; }
figure { margin: 1em 0; }
figure img { max-width: 100%; }
.half { display: inline-block; width: 47%; margin-right: 2%; vertical-align: top; }
.note { border-left: 5px solid #b4bcc6; padding-left: 1em; }
li { overflow-wrap: anywhere; }
nav { columns: 2; font-size: 0.9em; }
nav ul { margin: 0; }
a, summary { cursor: pointer; color: #0072b2; }
details div { overflow-x: auto; margin: 0 calc(50% - 48vw); text-align: center; }
details img { zoom: 0.7; }
.claim strong { font-size: 1.3em; line-height: 1.35; }
.claim { background: #eaf4fb; border-left: 5px solid #0072b2; padding: 0.7em 1em; margin: 1.1em 0; }
.warning { background: #fdf3e1; border-left: 5px solid #e69f00; padding: 0.6em 1em; }
.aside, figcaption { color: #56606b; font-size: 0.9em; }
.bars { display: grid; grid-template-columns: minmax(0, auto) max-content minmax(30%, 1fr);
  gap: 0.3em 1em; align-items: center; margin: 1em 0; }
.bars :nth-child(3n + 2) { text-align: right; }
.bar { height: 0.9em; background: #b4bcc6; }
strong.bar { background: #0072b2; }
@page { margin: 18mm; @bottom-right { content: counter(page) " of " counter(pages);
  font: 8pt system-ui, sans-serif; } }
@media print {
  body { font-size: 10pt; margin: 0; padding: 0; max-width: none; }
  figure img { max-height: 190mm; }
  td { line-height: 1.15; }
  details, nav { display: none; }
}
"""


class Part(Protocol):
    """A ``Block``, or one of those below."""

    def html(self) -> str: ...


class Code(NamedTuple):
    name: str
    code: str

    def html(self) -> str:
        return f'<pre id="{self.name}">{escape(self.code, quote=False)}</pre>'


class Bars(NamedTuple):
    entries: Sequence[tuple[str, str, float]]  # a name, a figure and a length
    stressed: int

    def html(self) -> str:
        longest, cells = max(length for *_, length in self.entries) or 1, []
        for place, (*texts, length) in enumerate(self.entries):
            tag = "strong" if place == self.stressed else "span"
            cells += [f"<{tag}>{html_text(text)}</{tag}>" for text in texts]
            cells.append(f'<{tag} class="bar" style="width:{length / longest:.1%}"></{tag}>\n')
        return f'<div class="bars">{"".join(cells)}</div>'


class Picture(NamedTuple):
    """Its ``kind`` may be "half" the page wide, or "folded": opened by a click, not printed."""

    svg: bytes
    inches: float  # its width
    caption: str = ""
    kind: str = ""

    @classmethod
    def of(cls, draw: Callable[[], Any], caption: str = "", kind: str = "") -> Picture:
        """``draw`` returns the axes of a new figure."""
        plt, svg = pyplot(), io.BytesIO()
        style = {"svg.fonttype": "none", "svg.hashsalt": ""}
        with plt.ioff(), plt.style.context(["default", style]):
            figure = draw().figure
            plt.close(figure)
            figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
        return cls(svg.getvalue(), figure.get_figwidth(), caption, kind)

    def html(self) -> str:
        caption, data = html_text(self.caption), base64.b64encode(self.svg).decode()
        image = f'<img src="data:image/svg+xml;base64,{data}" alt="{caption}">'
        if self.kind == "folded":
            return f"<details><summary>{caption}</summary><div>{image}</div></details>"
        return f'<figure class="{self.kind}">{image}<figcaption>{caption}</figcaption></figure>'


def document(title: str, opening: Sequence[Part], sections: Mapping[str, Sequence[Part]]) -> str:
    """Links to the sections follow the ``opening``. An empty section is left out."""
    links, body = [], []
    for number, heading in enumerate(filter(sections.get, sections), 1):
        links.append(f'<li><a href="#section-{number}">{html_text(heading)}</a></li>')
        body.append(f'<h2 id="section-{number}">{html_text(heading)}</h2>')
        body += [part.html() for part in sections[heading]]
    lines = [
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{html_text(title)}</title><style>{_STYLE}</style></head>",
        f"<body><h1>{html_text(title)}</h1>",
        *(part.html() for part in opening),
        f"<nav><ul>{''.join(links)}</ul></nav>",
        *body,
        "</body></html>\n",
    ]
    return "\n".join(lines)
