"""What all pictures share. matplotlib is imported only when one is drawn."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from .._arrays import Floats
from .._description.wording import shortened

PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}  # users' text stays text
LONGEST_NAME = 36  # characters
INK = "#333333"

# Okabe and Ito's colours, which colour-blind readers tell apart too.
_PALETTE = ("#56B4E9", "#E69F00", "#009E73", "#CC79A7", "#F0E442", "#0072B2", "#D55E00", "#999999")


def pyplot() -> Any:
    try:
        import matplotlib.pyplot as plt
    except ImportError as error:
        raise ImportError(
            "Pictures need matplotlib. Install it, or the 'plot' extra of sklearn-isca."
        ) from error
    return plt


def axes_or_new(ax: Any, size: tuple[float, float] | None = None) -> Any:
    """``ax``, or the axes of a new figure of this size in inches."""
    return pyplot().subplots(figsize=size, layout="constrained")[1] if ax is None else ax


def class_colours(n_classes: int) -> Floats:
    """A row of red, green and blue for each place in ``classes_``."""
    from matplotlib.colors import hsv_to_rgb, to_rgb

    if n_classes <= len(_PALETTE):
        return np.array([to_rgb(colour) for colour in _PALETTE[:n_classes]])
    place = np.arange(n_classes)
    hue = place * 0.381966 % 1  # the golden angle keeps neighbours apart
    return np.asarray(hsv_to_rgb(np.c_[hue, 0.75 - 0.25 * (place % 2), 0.95 - 0.1 * (place % 3)]))


def tinted(colour: Floats, strength: float) -> Floats:
    """From white at 0 to the colour itself at 1."""
    return 1 - strength * (1 - colour)


def text_width(text: str, size: float) -> float:
    """Of its longest line, in points, with room for the rounding of letters to pixels."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    font = FontProperties(size=size)
    measure = text_to_path.get_text_width_height_descent
    return 1.05 * float(max(measure(line, font, ismath=False)[0] for line in text.split("\n")))


def caption(value: Any) -> str:
    """A name or label that stands alone, and so needs quotes only if it would not show."""
    text = str(value)
    is_visible = text.isprintable() and text.strip()
    return shortened(text if is_visible else repr(text), LONGEST_NAME)


def class_legend(ax: Any, labels: Iterable[Any], colours: Any, **placement: Any) -> None:
    """A patch for each class. Labels are set afterwards, as matplotlib hides "_this"."""
    from matplotlib.patches import Patch

    patches = [Patch(color=colour) for colour in colours]
    legend = ax.legend(patches, ["?"] * len(patches), **placement)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=caption(label), **PLAIN)
