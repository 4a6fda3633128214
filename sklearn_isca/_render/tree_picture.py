"""Draw a tree from left to right, a line for each leaf, so that it stays legible as it grows.

Lengths are in points, for text of ``_FONT`` points. The whole is then scaled to its axes.
"""

from __future__ import annotations

import heapq
import re
import textwrap
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .._arrays import Floats
from .._description.outline import Outline
from .._description.rules import RuleList, rows
from .._description.tree_rules import leaf_rule
from .._models.conditions import Condition, Sum
from .canvas import INK, PLAIN, axes_or_new, caption, text_width, tinted

_FONT = 10.0
_SMALL = 8.5
_LINE = 12.5  # the height of a line of text
_PAD = 7.0
_THICKEST = 7.0  # the branch that all rows take
_WRAP = 40  # characters
_WRAP_BEFORE_CUT = 22
_MOST_CATEGORIES = 4
_MOST_TERMS = 6
_LARGEST_FIGURE = 60.0  # inches
_GREY = np.full(3, 0.75)
_BRANCH = "#B4BCC6"
_KEY = "missing values go this way"


class _Branch(NamedTuple):
    """The line that leads to a node, from ``start`` to ``end`` at the height ``y``."""

    words: str
    start: float
    end: float
    y: float
    thickness: float
    takes_missing: bool = False


class _Tip(NamedTuple):
    words: str
    colour: Floats
    support: str
    tag: str = ""  # the number and the limit of its rule


def draw_tree(outline: Outline, rules: RuleList, colours: Floats, ax: Any, max_leaves: int) -> Any:
    """``colours`` has a row for each of the model's classes."""
    forks = _opened_forks(outline, max_leaves)
    branches = _lay_out(outline, forks)
    tips = {node: _tip(outline, rules, node, colours) for node in branches if node not in forks}
    remark_at = {n: branches[n].end + text_width(tips[n].words, _FONT) + 2.2 * _PAD for n in tips}
    width = _PAD + max(
        remark_at[node] + text_width(f"{tip.support}\n{tip.tag}", _SMALL)
        for node, tip in tips.items()
    )
    height = max(branch.y for branch in branches.values()) + _LINE
    marks = [(branch.start, branch.y) for branch in branches.values() if branch.takes_missing]
    if marks:
        key_y, height = height + _LINE, height + 2 * _LINE
        width = max(width, text_width(_KEY, _FONT) + 3 * _PAD)

    inches = np.array([width, height]) / 72
    ax = axes_or_new(ax, tuple(inches * min(1, _LARGEST_FIGURE / inches.max()) + 0.1))
    scale = _frame(ax, width, height)
    _draw_lines(ax, forks, branches, scale)

    def write(x: float, y: float, words: str, size: float = _FONT, **style: Any) -> None:
        ax.text(x, y, words, fontsize=size * scale, **{"color": INK, **PLAIN, **style})

    for branch in branches.values():
        if branch.words:
            above = branch.y - branch.thickness / 2 - 1
            write(branch.start + _PAD, above, branch.words, va="bottom")
    for node, tip in tips.items():
        box = {"boxstyle": "round,pad=0.35", "fc": tinted(tip.colour, 0.5), "ec": tip.colour}
        end, y = branches[node].end, branches[node].y
        write(end + _PAD / 2, y, tip.words, va="center", color="black", bbox={**box, "lw": scale})
        remark: dict[str, Any] = {"size": _SMALL, "color": "0.35"}
        write(remark_at[node], y, tip.support, va="bottom" if tip.tag else "center", **remark)
        if tip.tag:
            write(remark_at[node], y + 1, tip.tag, va="top", **remark)
    if marks:
        ring = {"ms": 5 * scale, "mew": scale, "mfc": "white", "mec": INK}
        ax.plot(*zip(*marks, (2 * _PAD, key_y), strict=True), "o", **ring)
        write(3 * _PAD, key_y, _KEY, _SMALL, va="center", color="0.35")
    return ax


def _opened_forks(outline: Outline, max_leaves: int) -> dict[int, tuple[int, int]]:
    """The children of the nodes with most rows, each after its parent."""
    sizes = outline.forks.counts.sum(axis=1)
    forks: dict[int, tuple[int, int]] = {}
    heap = [(0, outline.root)]
    while heap and len(forks) < max_leaves - 1:
        _, node = heapq.heappop(heap)
        if node in outline.children:
            forks[node] = outline.children[node]
            for child in forks[node]:
                heapq.heappush(heap, (-sizes[child], child))
    return forks


def _lay_out(outline: Outline, forks: dict[int, tuple[int, int]]) -> dict[int, _Branch]:
    sizes = outline.forks.counts.sum(axis=1)
    thickness = np.maximum(_THICKEST * np.sqrt(sizes / max(sizes[0], 1)), 0.8)
    branches = {outline.root: _Branch("", 0.0, 2 * _PAD, 0.0, thickness[outline.root])}
    for node, children in forks.items():
        feature, start = outline.forks.sides[node][0].feature, branches[node].end
        for child in children:
            condition = outline.paths[child][feature]
            words = _words(outline, condition)
            end = start + text_width(words, _FONT) + 2.5 * _PAD
            branches[child] = _Branch(words, start, end, 0.0, thickness[child], condition.missing)

    # Each branch has room for its words above it, within the band of its own leaves.
    def headroom(branch: _Branch) -> float:
        return (branch.words.count("\n") + 1) * _LINE + branch.thickness / 2 + 2

    y, wanted = 0.0, 0.0
    for node in outline.walk():
        if node in branches:
            wanted = max(wanted, headroom(branches[node]))
            if node not in forks:
                branches[node] = branches[node]._replace(y=y + wanted)
                y, wanted = y + wanted + _LINE, 0.0
    for node, (left, right) in reversed(forks.items()):
        branches[node] = branches[node]._replace(y=(branches[left].y + branches[right].y) / 2)
    return branches


def _words(outline: Outline, condition: Condition) -> str:
    """In lines of about equal length. A ring on the branch stands for "or missing"."""
    shown = replace(condition, missing=False) if condition.has_values else condition
    if isinstance(shown.feature, Sum):
        lines = [""]
        for term in outline.wording.terms(shown.feature, _MOST_TERMS):
            if lines[-1] and len(lines[-1] + term) >= _WRAP:
                lines.append("")
            lines[-1] = f"{lines[-1]} {term}".lstrip()
        return outline.wording.said_of("\n".join(lines), shown)
    words = outline.wording.condition(shown, _MOST_CATEGORIES)
    if len(words) > _WRAP_BEFORE_CUT and not condition.codes:
        return re.sub(r" ((?:<=|>) [^<>]*)$", r"\n\1", words)
    width = len(words) // -(-len(words) // _WRAP) + 6
    return textwrap.fill(words, width, break_long_words=False, break_on_hyphens=False)


def _tip(outline: Outline, rules: RuleList, node: int, colours: Floats) -> _Tip:
    """A leaf has its own counts, and the limit of the rule that it is part of."""
    if node in outline.children:
        size = outline.forks.counts[node].sum()
        return _Tip(f"{len(outline.leaves(node)):,} more leaves", _GREY, rows(size))
    own = leaf_rule(outline, node, rules.classes)
    remarks = rules.support(own), rules.tag(rules.numbers[own.leaves[0]])
    if isinstance(own.outcome, str):
        return _Tip("by a formula", _GREY, *remarks)
    return _Tip(caption(rules.classes[own.outcome]), colours[own.outcome], *remarks)


def _frame(ax: Any, width: float, height: float) -> float:
    """Fit the drawing into the axes, and return the factor for sizes in points."""
    ax.set(xlim=(0, width), ylim=(height, 0))
    ax.set_axis_off()
    if (engine := ax.figure.get_layout_engine()) is not None:
        engine.execute(ax.figure.figure)  # the axes' final size; `.figure` leaves a subfigure
    room = ax.get_window_extent().size * 72 / ax.figure.dpi
    scale = float(min(room[0] / width, room[1] / height, 1.4))
    spare_x, spare_y = (room / scale - (width, height)) / 2
    ax.set(xlim=(-spare_x, width + spare_x), ylim=(height + spare_y, -spare_y))
    return scale


def _draw_lines(
    ax: Any, forks: dict[int, tuple[int, int]], branches: dict[int, _Branch], scale: float
) -> None:
    from matplotlib.collections import LineCollection

    fork_y = {child: branches[node].y for node, children in forks.items() for child in children}
    elbows = [
        [(b.start, fork_y.get(node, b.y)), (b.start, b.y), (b.end, b.y)]
        for node, b in branches.items()
    ]
    widths = [branch.thickness * scale for branch in branches.values()]
    lines = LineCollection(elbows, linewidths=widths, colors=_BRANCH, joinstyle="round")
    ax.add_collection(lines, autolim=False)
