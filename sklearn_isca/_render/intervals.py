"""Draw limits as intervals that start at their estimates."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from .canvas import INK, PLAIN, axes_or_new, caption, class_colours

_MOST_INTERVALS = 80


class Interval(NamedTuple):
    metric: str
    subgroup: str  # empty where there are no subgroups
    estimate: float  # NaN if there is none
    limit: float
    text: str
    other_limit: float | None = None  # on the favourable side


def plot_intervals(
    intervals: Sequence[Interval], title: str, constant_cost: float | None, ax: Any
) -> Any:
    """The first interval of each metric is about all rows. ``constant_cost`` is marked there."""
    if len(intervals) > _MOST_INTERVALS:
        raise ValueError(
            f"There are {len(intervals):,} limits, and a picture has room for {_MOST_INTERVALS}. "
            "Plot a part of to_frame()."
        )
    metrics = list(dict.fromkeys(interval.metric for interval in intervals))
    gap = 0.5 * (len(metrics) < len(intervals))
    heights = [row + gap * metrics.index(each.metric) for row, each in enumerate(intervals)]
    # Beside rates, costs in a currency are drawn in a unit that brings them below 1.
    costs = [each.limit for each in intervals if each.metric == "cost" and len(metrics) > 1]
    unit = 10 ** math.ceil(math.log10(max([1, *costs])))
    units = [unit if each.metric == "cost" else 1 for each in intervals]
    estimates = [each.estimate / u for each, u in zip(intervals, units, strict=True)]
    limits = [each.limit / u for each, u in zip(intervals, units, strict=True)]
    colours = class_colours(6)

    ax = axes_or_new(ax, (7.5, 1.6 + 0.3 * heights[-1]))
    starts = [b if math.isnan(a) else a for a, b in zip(estimates, limits, strict=True)]
    if intervals[0].other_limit is not None:
        starts = [(each.other_limit or 0) / u for each, u in zip(intervals, units, strict=True)]
        ax.scatter(starts, heights, s=121, c=INK, marker="|", linewidths=2, zorder=2, clip_on=False)
    ax.hlines(heights, starts, limits, color=colours[0], linewidth=3)
    ax.plot(estimates, heights, "o", color=colours[5], label="estimate", clip_on=False)
    ax.plot(limits, heights, "|", color=INK, ms=11, mew=2, label="limit", clip_on=False)
    if constant_cost is not None:
        height = heights[[each.metric for each in intervals].index("cost")]
        label = "best constant decision"
        ax.plot(constant_cost / unit, height, "x", color=colours[1], mew=2, label=label)
    if unit > 1:
        ax.set_xlabel(f"rate, or cost in units of {unit:,}")
    names = [f"{i.metric}: {caption(i.subgroup)}" if i.subgroup else i.metric for i in intervals]
    ax.set_yticks(heights, names, **PLAIN)
    ax.set(xlim=(0, None), ylim=(heights[-1] + 0.7, -0.7))
    right = ax.secondary_yaxis("right")
    right.set_yticks(heights, [each.text for each in intervals], color=INK)
    right.tick_params(length=0)
    right.spines["right"].set_visible(False)
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(axis="y", color="0.93")
    ax.set_axisbelow(True)
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False)
    ax.set_title(title, fontsize="medium", pad=28)
    return ax
