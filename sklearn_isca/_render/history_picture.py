"""Draw a monitor's history: each watched value by batch, with its limits and the alarms."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from .canvas import INK, PLAIN, axes_or_new, caption, class_colours

_COLOURS = (5, 1, 2, 3, 0, 6, 7)  # the palette, darkest first and without its yellow


def plot_history(
    history: Sequence[Mapping[str, Any]], limits: Sequence[tuple[str, float, float]], ax: Any
) -> Any:
    """Each of ``limits`` has a value's key in the history, a limit on it, and its largest value."""
    if not history:
        raise ValueError("This monitor has no batch to draw yet. Call update first.")
    ax = axes_or_new(ax, (8.5, 4.2))

    def draw(key: str, unit: float, label: str, **style: Any) -> None:
        points = [(entry["batch"], entry[key] / unit) for entry in history if key in entry]
        ax.plot(*zip(*points, strict=True), label=label, **style)

    units = {"error": 1.0} | {key: largest for key, _, largest in limits}
    shown = [key for key in units if any(key in entry for entry in history)]
    for key, colour in zip(shown, class_colours(8)[list(_COLOURS)], strict=False):
        label = caption(key) + f" / {units[key]:g}" * (units[key] != 1)
        draw(key, units[key], label, color=colour, marker="o", ms=3.5, lw=1.2)
        for limit in (limit for own, limit, _ in limits if own == key):
            ax.axhline(limit / units[key], color=colour, ls="--", lw=1)
    if "error" in shown:
        draw("bound", 1, "running limit on the error", color=INK, lw=1.2)
    ax.plot([], [], color="0.5", ls="--", lw=1, label="watched limits")
    for entry in (entry for entry in history if entry["alarms"]):
        words = caption(entry["alarms"][0]) + " and more" * (len(entry["alarms"]) > 1)
        ax.axvline(entry["batch"], color=INK, ls=":", lw=1)
        place = {"xycoords": ("data", "axes fraction"), "rotation": 90, "ha": "right", "va": "top"}
        ax.annotate(f"alarm: {words}", (entry["batch"], 0.99), size="small", **place, **PLAIN)
    ax.set(xlabel="batch", ylabel="value in the batch", ylim=(-0.02, 1.02))
    ax.locator_params(axis="x", integer=True, min_n_ticks=1)
    ax.spines[["top", "right"]].set_visible(False)
    for text in ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False).get_texts():
        text.set(**PLAIN)
    return ax
