"""Draw the calibration of bands of risk, and a ROC curve."""

from collections.abc import Mapping, Sequence
from typing import Any

from .canvas import INK, PLAIN, axes_or_new, caption, class_colours, pyplot

_SIDE = 4.2  # inches


def panels(kinds: Sequence[str], n_limits: int) -> dict[str, Any]:
    """The axes of a new figure: the first kind above, and the others side by side below it."""
    heights = [1.6 + 0.33 * n_limits, _SIDE]
    figure = pyplot().figure(figsize=(2.5 * _SIDE, sum(heights)), layout="constrained")
    first, *others = kinds
    return dict(figure.subplot_mosaic([[first] * len(others), others], height_ratios=heights))


def plot_calibration(bands: Sequence[Mapping[str, Any]], label: Any, ax: Any) -> Any:
    predicted, observed, low, high = (
        [band[name] for band in bands] for name in ("predicted", "observed", "low", "high")
    )
    ax = _square(ax, min(1.05 * max(*predicted, *high), 1), "perfect calibration")
    colours = class_colours(6)
    ax.vlines(predicted, low, high, color=colours[0], linewidth=3, label="limits on the true risk")
    ax.plot(predicted, observed, "o", color=colours[5], ms=4, label="observed", clip_on=False)
    ax.set_title("Calibration", fontsize="medium")
    ax.set_xlabel(f"mean predicted risk of {caption(label)} in a band", **PLAIN)
    ax.set_ylabel(f"share of {caption(label)}", **PLAIN)
    ax.legend(loc="upper left", frameon=False, fontsize="small")
    return ax


def plot_roc(rates: Sequence[Sequence[float]], text: str, ax: Any) -> Any:
    ax = _square(ax, 1, "chance")
    ax.plot(*rates, color=class_colours(6)[5], label=text, clip_on=False)
    ax.set_title("ROC curve on the counted rows", fontsize="medium")
    ax.set(xlabel="false positive rate", ylabel="true positive rate")
    ax.legend(loc="lower right", frameon=False, fontsize="small")
    return ax


def _square(ax: Any, top: float, diagonal: str) -> Any:
    ax = axes_or_new(ax, (_SIDE, _SIDE))
    ax.plot([0, top], [0, top], "--", color=INK, linewidth=0.8, label=diagonal)
    ax.set(xlim=(0, top), ylim=(0, top), aspect="equal")
    ax.spines[["top", "right"]].set_visible(False)
    return ax
