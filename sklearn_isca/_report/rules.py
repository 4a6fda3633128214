"""The report's picture of the model, and its rules."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from .._audit.models import innermost_fit
from .._compose.certifying import Reached
from .._description.describing import Description, describe
from .._description.shipped import shipped_fit
from .._description.wording import Wording
from .._fits.record import TableFit
from .._input.table import Table
from .._parameters import monotone_signs
from .._render.html_page import Part, Picture
from .._render.model_picture import count_leaves, draw_model
from ..bounds import Certificate
from ..bounds._internal import Bullets, Sentences, as_text

_WIDEST_LEGIBLE = 11  # inches, before a picture is shrunk to the page
_LEAVES_ON_A_PAGE = (16, 10, 7, 5)
_LEAVES_ON_SCREEN = 128


def section(reached: Reached) -> Iterator[Part]:
    yield from _constraints(reached)
    if not hasattr(reached.classifier, "explain"):
        return
    fit = shipped_fit(reached.fit)
    certificate = reached.certificate if fit is reached.fit else fit.certificate
    description = describe(fit, certificate)
    if reached.front:
        yield from _earlier_steps(reached.front, fit, description)
    yield from _pictures(fit, certificate)
    yield from description.blocks()


def _constraints(reached: Reached) -> Iterator[Part]:
    fit = innermost_fit(reached.classifier)
    if not isinstance(fit, TableFit) or (given := fit.settings.get("monotonic_cst")) is None:
        return
    columns = Table(0, fit.model.encoder.n_columns, names=fit.schema.names)
    wording, label = Wording.of(fit), fit.classes[-1] if fit.pos_label is None else fit.pos_label
    lines = [
        f"As {wording.name(column)} rises, the chance that the model gives to class "
        f"{wording.literal(label)} never {'falls' if sign > 0 else 'rises'}."
        for column, sign in sorted(monotone_signs(given, columns, ()).items())
    ]
    if lines:
        yield Bullets("It was fitted under these constraints, each with all else unchanged", lines)


def _pictures(fit: TableFit, certificate: Certificate) -> Iterator[Part]:
    """One that fits a page, and a larger one for the screen where that leaves something out."""
    draw = partial(draw_model, fit, certificate=certificate)
    for n_leaves in _LEAVES_ON_A_PAGE:
        is_cut = count_leaves(fit) > n_leaves
        caption = f"The {'parts of the model with most rows' if is_cut else 'model'}. The table "
        picture = Picture.of(partial(draw, n_leaves), f"{caption}below has every rule in words.")
        if picture.inches <= _WIDEST_LEGIBLE:
            break
    yield picture
    if is_cut:
        caption = "Show a fuller picture (scroll down and sideways)"
        yield Picture.of(partial(draw, _LEAVES_ON_SCREEN), caption, kind="folded")


def _earlier_steps(front: Sequence[Any], fit: TableFit, description: Description) -> Iterator[Part]:
    steps = ", ".join(type(step).__name__ for step in front)
    warning = (
        f"The data first pass through {steps}. The rules are about the values that come out, "
        "which may be in other units than the original columns."
    )
    yield Sentences([warning], kind="warning")
    if fit.feature_names is None:
        used = set(re.findall(r"x\[(\d+)]", as_text(description.blocks())))
        names = enumerate(_names_after(front))
        yield Bullets("", [f"x[{place}] is {name}" for place, name in names if str(place) in used])


def _names_after(steps: Sequence[Any]) -> Sequence[str]:
    names: Any = None
    try:
        for step in steps:
            names = step.get_feature_names_out(names)
    except AttributeError:  # some step cannot name its output
        return []
    return list(names)
