"""Parts of an HTML page that loads nothing from outside. Every string that they take is text."""

from __future__ import annotations

import base64
import io
from collections.abc import Callable, Iterable, Sequence
from typing import Any
from xml.etree.ElementTree import Element, tostring

from ..bounds._internal import printable
from .canvas import pyplot

Content = Element | str

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = """
html { color-scheme: only light; print-color-adjust: exact; }
body { font: 16px/1.5 system-ui, sans-serif; color: #1d2329; max-width: 52em;
  margin: 2.5em auto; padding: 0 1em; overflow-wrap: break-word; }
h1 { font-size: 1.7em; line-height: 1.2; margin: 0; }
h2 { font-size: 1.25em; margin: 1.9em 0 0.5em; border-bottom: 1px solid #b4bcc6; }
h3 { font-size: 1em; margin: 1.4em 0 0.3em; }
h2, h3, p:has(+ table, + pre) { break-after: avoid; }
p, ul, table, pre { margin: 0.6em 0; }
table { border-collapse: collapse; width: 100%; font-size: 0.92em; }
th, td { padding: 0.3em 0.6em; text-align: left; vertical-align: top; }
th { vertical-align: bottom; border-bottom: 1px solid #1d2329; }
td { border-bottom: 1px solid #dfe3e8; overflow-wrap: anywhere; min-width: 6em; }
.number { text-align: right; font-variant-numeric: tabular-nums; min-width: 0; }
td.number { white-space: nowrap; }
td p { margin: 0.1em 0; line-height: 1.3; padding-left: 1em; text-indent: -1em; }
.rules { font-size: 0.85em; }
.rules th:nth-child(2) { width: 52%; }
.rules th:last-child { min-width: 7.5em; }
tr, figure, pre, .claim, .whole { break-inside: avoid; }
pre { font: 0.82em/1.4 ui-monospace, monospace; background: #f4f6f8; padding: 0.8em;
  white-space: pre-wrap; overflow-wrap: anywhere; }
#certificate { font-size: 0.7em; user-select: all; }
figure { margin: 1em 0; }
figure img { max-width: 100%; }
nav { columns: 18em; font-size: 0.9em; }
nav ul { margin: 0; }
a, summary { cursor: pointer; color: #0072b2; }
details div { overflow-x: auto; margin: 0 calc(50% - 48vw); text-align: center; }
details img { zoom: 0.7; }
.claim { font-size: 1.3em; line-height: 1.35; font-weight: 600; background: #eaf4fb;
  border-left: 5px solid #0072b2; padding: 0.7em 1em; margin: 1.1em 0; }
.warning { background: #fdf3e1; border-left: 5px solid #e69f00; padding: 0.6em 1em; }
.aside, figcaption { color: #56606b; font-size: 0.9em; }
.bars { display: grid; grid-template-columns: minmax(0, auto) max-content minmax(30%, 1fr);
  gap: 0.3em 1em; align-items: center; margin: 1em 0; }
.bar { height: 0.9em; background: #b4bcc6; }
strong.bar { background: #0072b2; }
@page { margin: 18mm; @bottom-right { content: counter(page) " of " counter(pages);
  font: 8pt system-ui, sans-serif; } }
@media print {
  body { font-size: 10pt; margin: 0; padding: 0; max-width: none; }
  figure img { max-height: 215mm; }
  details, nav { display: none; }
}
"""


def tag(name: str, *contents: Content, kind: str = "", **attributes: str) -> Element:
    """``kind`` is the element's CSS class."""
    element = Element(name, attributes | ({"class": kind} if kind else {}))
    for content in contents:
        if isinstance(content, Element):
            element.append(content)
        elif len(element):
            element[-1].tail = (element[-1].tail or "") + printable(content)
        else:
            element.text = (element.text or "") + printable(content)
    if name not in ("strong", "span"):
        element.tail = "\n"
    return element


def verbatim(name: str, text: str, **attributes: str) -> Element:
    """An element whose text keeps its line breaks."""
    element = tag(name, **attributes)
    element.text = text
    return element


def bullets(items: Iterable[Content]) -> Element:
    return tag("ul", *(tag("li", item) for item in items))


def lines(texts: Iterable[str]) -> Element:
    return tag("div", *(tag("p", text) for text in texts))


def table(
    sides: str, header: Sequence[str], rows: Iterable[Sequence[Content]], kind: str = "whole"
) -> Element:
    """``sides`` aligns each column, as ``<`` or ``>``. By default it is printed on one page."""

    def row(name: str, cells: Sequence[Content]) -> Element:
        pairs = zip(cells, sides, strict=True)
        return tag("tr", *(tag(name, cell, kind="number" * (side == ">")) for cell, side in pairs))

    head = [tag("thead", row("th", header))] if header else []
    return tag("table", *head, tag("tbody", *(row("td", cells) for cells in rows)), kind=kind)


def bars(entries: Sequence[tuple[str, str, float]], stressed: int) -> Element:
    """Each entry has a name, a figure and a length."""
    longest, cells = max(length for *_, length in entries) or 1, []
    for place, (name, figure, length) in enumerate(entries):
        style = "strong" if place == stressed else "span"
        bar = tag(style, kind="bar", style=f"width:{length / longest:.1%}")
        cells += [tag(style, name), tag(style, figure, kind="number"), bar]
    return tag("div", *cells, kind="bars")


def image(draw: Callable[[], Any], description: str) -> tuple[Element, float]:
    """The picture, and its width in inches. ``draw`` returns the axes of a new figure."""
    plt, svg = pyplot(), io.BytesIO()
    with plt.ioff(), plt.style.context(["default", {"svg.fonttype": "none", "svg.hashsalt": ""}]):
        figure = draw().figure
        plt.close(figure)
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    source = f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"
    return tag("img", src=source, alt=description), figure.get_figwidth()


def document(title: str, opening: Sequence[Element], sections: Sequence[Element]) -> str:
    """Links to the ``h2`` headings of ``sections`` follow the ``opening``."""
    links = []
    for number, heading in enumerate(part for part in sections if part.tag == "h2"):
        heading.set("id", f"section-{number + 1}")
        links.append(tag("a", heading.text or "", href=f"#{heading.get('id')}"))
    body = tag("body", tag("h1", title), *opening, tag("nav", bullets(links)), *sections)
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        Element("meta", {"http-equiv": "Content-Security-Policy", "content": _POLICY}),
        Element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        verbatim("style", _STYLE),
    )
    page = tag("html", head, body, lang="en")
    return f"<!DOCTYPE html>\n{tostring(page, encoding='unicode', method='html')}"
