"""A scorecard as a picture."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._arrays import Floats
from .._description.scorecard import Scorecard, signed
from .._description.wording import shortened
from .canvas import INK, PLAIN, axes_or_new, caption, text_width, tinted

_INCHES_A_LINE, _FONT_SIZE, _LONGEST_WORDS = 0.17, 8, 48


def draw_card(card: Scorecard, colours: Floats, ax: Any) -> Any:
    """A bar for each line, in the colour of the class that it speaks for, and a band a column."""
    names, words, starts = [], [], []
    points: list[float] = []
    for name, lines, _ in card.sections:
        starts.append(len(points))
        for place, line in enumerate(own for own in lines if own.points or own.words != "missing"):
            for part, text in enumerate(line.words.split("\n")):
                names.append("" if place or part else name or "Also, if")
                words.append(shortened(text, _LONGEST_WORDS))
                points.append(np.nan if part else line.points)
    widths = [max(text_width(own, _FONT_SIZE) for own in [" ", *texts]) for texts in (names, words)]
    ax = axes_or_new(ax, (4 + sum(widths) / 65, 1.1 + _INCHES_A_LINE * len(points)))

    positive, heights = card.risks.positive, np.nan_to_num(points)
    sides = np.where(heights > 0, positive, len(colours) - 1 - positive)
    bars = ax.barh(range(len(points)), heights, 0.75, color=tinted(colours[sides], 0.9))
    labels = ["" if np.isnan(own) else signed(int(own)) for own in points]
    ax.bar_label(bars, labels, padding=2, fontsize=_FONT_SIZE, color=INK)
    for start, stop in list(zip(starts, [*starts[1:], len(points)], strict=False))[::2]:
        ax.axhspan(start - 0.5, stop - 0.5, color="#f2f2f2", linewidth=0, zorder=0)
    ax.axvline(0, color=INK, linewidth=0.6)
    reach = 1.15 * max(np.abs(heights).max(initial=0), 1)
    ax.set(xlim=(-reach, reach), ylim=(max(len(points), 1) - 0.5, -0.5), frame_on=False)
    ax.tick_params(length=0, labelsize=_FONT_SIZE)
    ax.set_yticks(range(len(words)), words, ha="left", **PLAIN)
    ax.tick_params(axis="y", pad=widths[1] + 4)
    left = {"xycoords": ax.get_yaxis_transform(), "textcoords": "offset points"}
    font = {"va": "center", "fontsize": _FONT_SIZE, "fontweight": "bold", **PLAIN}
    for place, name in enumerate(names):
        ax.annotate(name, (0, place), (-1.15 * widths[0] - widths[1] - 12, 0), **left, **font)
    base = "" if card.base_points is None else f", added to {card.base_points} base points"
    label = (
        f"Points towards {caption(card.fit.pos_label)}{base}. Missing values get 0 unless listed."
    )
    ax.set_xlabel(f"{label}\n{card.risks.verdict()}", loc="right", fontsize=_FONT_SIZE, **PLAIN)
    return ax
