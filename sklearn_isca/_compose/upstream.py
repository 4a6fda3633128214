"""Follow the rows through the steps in front of a certified classifier."""

import functools
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.utils.validation import check_is_fitted

from .._estimators.holdout_certifier import FirstStages
from .._fits.record import FitRecord, TableFit, WrappedFit
from .._fits.route import frozen_parts, is_log
from .known_steps import Effect, judge
from .places import CERTIFY_WHOLE, Place

_SEE_ALL_ROWS = "so the counted rows may have shaped the classifier without being paid for"


class Upstream:
    """Accepts steps or raises, and remembers what the certificate must say about them."""

    def __init__(self, independent: Iterable[str], whole_paths: Collection[str] = ()) -> None:
        self._whole_paths = whole_paths  # names that stand for no deeper step
        self.matches: dict[str, list[str]] = {name: [] for name in independent}
        self.scalers: list[str] = []
        self.vouched: list[str] = []
        self.alters_rows = False
        self.in_pipeline = self.has_steps = False
        self.shares_rows = False  # several branches, or several fits, read the same input

    def enter(self, place: Place, name: str) -> Place:
        """The place of the step called ``name`` within ``place``."""
        inner = place._replace(path=(*place.path, name))
        for spelling, names in self.matches.items():
            is_ending = spelling not in self._whole_paths and inner.name.endswith(f"__{spelling}")
            if inner.name == spelling or is_ending:
                if inner.name not in names:
                    names.append(inner.name)
                inner = inner._replace(vouched=True)
        return inner

    def recurring_paths(self) -> list[str]:
        """Names that are the whole path of one step, and the end of another's."""
        return [path for path, names in self.matches.items() if path in names and len(names) > 1]

    def check_names(self, *, may_lack: bool) -> None:
        for spelling, names in self.matches.items():
            if not names and not may_lack:
                raise ValueError(f"independent lists {spelling!r}, and there is no such step.")
            if len(names) > 1:
                raise ValueError(
                    f"independent lists {spelling!r}, which fits the steps {names}. "
                    "Give each a name of its own, or spell out its path."
                )

    def follow(self, step: Any, place: Place, scaler: str | None) -> str | None:
        """Check a transformer. ``scaler`` names one that its input has been through, if any.

        Returns the same for its output.
        """
        if step is None or isinstance(step, str) or is_log(step):  # the certificate lists a log
            return scaler
        if type(step) is FrozenEstimator:
            return self.follow(step.estimator, place._replace(frozen=True), scaler)
        if type(step) is Pipeline:
            for name, part in step.steps:
                scaler = self.follow(part, self.enter(place, name), scaler)
            return scaler
        if type(step) in (ColumnTransformer, FeatureUnion):
            self.alters_rows = self.shares_rows = True
            is_union = type(step) is FeatureUnion
            branches = step.transformer_list if is_union else self._branches(step, place)
            outputs = [
                self.follow(part, self.enter(place, name), scaler) for name, part in branches
            ]
            return next(filter(None, outputs), None)
        return self._single(step, place, scaler)

    def look_inside(self, fit: FitRecord, place: Place) -> None:
        """A frozen part is never refitted, so it may have learnt from the counted rows."""
        if isinstance(fit, WrappedFit):
            fitted = fit.wrapped.estimator if isinstance(fit.wrapped, FirstStages) else fit.wrapped
            for name, part in frozen_parts(fitted, "estimator"):
                *around, last = name.split("__")
                outer = place._replace(path=(*place.path, *around))
                self.follow(part, self.enter(outer, last), None)
        for name in fit.frozen_parts if isinstance(fit, TableFit) else ():
            inner = functools.reduce(self.enter, name.split("__"), place._replace(frozen=True))
            if not inner.vouched:
                raise _learning_step(FrozenEstimator(None), inner, Effect.LEARNS, "", "")

    def _branches(self, step: Any, place: Place) -> list[tuple[str, Any]]:
        check_is_fitted(step)
        for name, _, columns in step.transformers:
            if callable(columns) and type(columns) is not make_column_selector:
                if not place.vouched:
                    raise place.refusal(
                        step,
                        f"picks the columns of {name!r} with a function, {_SEE_ALL_ROWS}",
                        "List the columns, or use make_column_selector.",
                        CERTIFY_WHOLE,
                    )
                self.vouched.append(place.name)
        return [(name, part) for name, part, columns in step.transformers_ if _picks_any(columns)]

    def _single(self, step: Any, place: Place, scaler: str | None) -> str | None:
        effect, fault, remedy = judge(step)
        if effect is Effect.IDENTITY:
            return scaler
        self.alters_rows = True
        if self.shares_rows and not getattr(step, "copy", True):
            fault = "may overwrite rows that another branch or another fit then reads"
            raise place.refusal(step, fault, "Set copy=True.")
        if effect is Effect.RESCALES and not place.frozen:
            self.scalers.append(place.name)
            return place.name
        if effect is not Effect.FIXED:
            # Pipeline.fit refits whatever is not frozen, whatever the user believes.
            if not place.vouched or (effect is Effect.LEARNS and not place.frozen):
                raise _learning_step(step, place, effect, fault, remedy)
            self.vouched.append(place.name)
        if scaler is not None and effect is not Effect.RESCALES:
            raise place.refusal(
                step,
                f"comes after the scaler {scaler!r}, and so turns the scales that were learnt "
                "from the counted rows into a different classifier",
                "Put the scaler last.",
                CERTIFY_WHOLE,
            )
        return scaler


def _learning_step(step: Any, place: Place, effect: Effect, fault: str, remedy: str) -> ValueError:
    vouch = f"pass independent=[{place.name!r}]"
    if place.frozen:
        fault = "is frozen, and nothing shows which rows it was fitted on"
        return place.refusal(step, fault, f"If they were other rows than these, {vouch}.")
    if effect is Effect.UNKNOWN:
        remedy = f"If it works row by row and learnt nothing from these rows, {vouch}."
    else:
        remedy += f" {'Or fit' if remedy else 'Fit'} it on other rows, wrap it in FrozenEstimator"
        remedy += f" and {vouch}."
    return place.refusal(step, f"{fault}, {_SEE_ALL_ROWS}", remedy.strip(), CERTIFY_WHOLE)


def _picks_any(columns: Any) -> bool:
    """A branch without columns is never fitted or run."""
    if isinstance(columns, (str, slice)) or np.ndim(columns) == 0:
        return True
    picks = np.asarray(columns)
    return bool(picks.any() if picks.dtype == bool else picks.size)
