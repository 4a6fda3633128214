"""Find the first place where something stored differs from its recomputed twin."""

import dataclasses
from collections.abc import Iterator
from types import BuiltinFunctionType, FunctionType
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.neighbors import BallTree, KDTree

from .._arrays import Array, Bools
from .._compose.searches import is_certified, is_search
from .._estimators.base.subject import describe_settings
from .._models.splits import Split
from .._persistence.saved_parts import describe_part
from ..bounds._internal import key_of

OTHER_ROWS = (
    "these are not the rows that the model was fitted on. Pass the X and y of the fit, "
    "in the same order. For new rows, use audit"
)

# Another processor or library may round a tail or a matrix product differently.
_TOLERANCE = 1e-6
_FITTED_FIELDS = {".log_odds"}  # of a model, beside its matrices; they decide no prediction
_WHOLE = (type(None), int, float, str, bytes, np.generic, np.dtype, set, frozenset, type)
# Fitted attributes that are checked in another way, or that vary with the container of the rows.
_NOT_COMPARED = {
    "feature_names_in_",
    "_float32_survey_",
    "_prototype_values_",
    "_schema_",
    "_settings_",
    "_survives_rescaling_",
}


def failure(cause: str) -> ValueError:
    return ValueError(f"The certificate fails its check: {cause.rstrip('.')}.")


def refuse(stated: Any, found: Any, name: str) -> None:
    if difference := first_difference(stated, found, name):
        raise failure(difference)


def fitted_attributes(estimator: Any) -> dict[str, Any]:
    names = sorted(vars(estimator).keys() - _NOT_COMPARED)
    if estimator.certificate_.format_version < 3:
        names = [name for name in names if name != "_answer_counts_"]
    return {name: getattr(estimator, name) for name in names if name.endswith("_")}


def first_difference(stated: Any, found: Any, name: str) -> str | None:
    """In words, such as "model.splits[2].threshold is 1.5, and the rows give 1.75"."""
    return next(_differences(stated, found, name, (), in_model=False), None)


def _differences(
    stated: Any, found: Any, name: str, above: tuple[int, ...], *, in_model: bool
) -> Iterator[str]:
    """``above`` holds the ids of the values that contain ``found``, since one may hold itself."""
    if stated is found or id(found) in above:
        return
    if isinstance(found, str) and isinstance(stated, str):  # an assumption's words may change
        if (key_of(stated) or stated) != (key_of(found) or found):
            yield _sentence(name, stated, found)
        return
    if isinstance(found, (int, float, Split)) and type(stated) is type(found) and stated == found:
        return
    ours, theirs = _members(stated), _members(found)
    if ours is not None and theirs is not None:
        in_model, above = in_model or describe_part(found) is not None, (*above, id(found))
        if type(stated) is not type(found) and not isinstance(found, (list, tuple, dict)):
            yield _sentence(name, stated, found)
        for key, member in theirs.items():
            if key in ours:
                is_exact = in_model and key not in _FITTED_FIELDS
                yield from _differences(ours[key], member, name + key, above, in_model=is_exact)
            else:
                yield f"{name}{key} is missing, and the rows give {member!r:.200}"
        for key in ours.keys() - theirs.keys():
            yield f"{name}{key} is {ours[key]!r:.200}, and the rows give no such entry"
    elif all(isinstance(own, (np.ndarray, np.floating, float)) for own in (stated, found)):
        stated, found = np.asarray(stated), np.asarray(found)
        if stated.shape != found.shape:
            yield _sentence(f"the shape of {name}", stated.shape, found.shape)
            return
        if np.array_equal(stated, found):
            return
        # A model's matrices hold fitted weights in standard units. Its cuts must be exact.
        is_equal = _equal(stated, found, exactly=in_model and found.ndim < 2)
        for place in np.argwhere(~is_equal)[:1].tolist():
            yield _sentence(f"{name}{place or ''}", stated.item(*place), found.item(*place))
    elif isinstance(stated, np.ndarray) or isinstance(found, np.ndarray) or stated != found:
        yield _sentence(name, stated, found)


def _members(value: Any) -> dict[str, Any] | None:
    """What a value holds, each under the suffix that names it. ``None`` if it is one whole."""
    if isinstance(value, (*_WHOLE, FunctionType, BuiltinFunctionType, np.ufunc)):
        return None
    if isinstance(value, np.ndarray):
        if value.dtype.names:
            return {f"[{field!r}]": value[field] for field in value.dtype.names}
        return _members(value.tolist()) if value.dtype.kind == "O" else None
    if isinstance(value, (list, tuple)):
        return {f"[{place}]": item for place, item in enumerate(value)}
    if isinstance(value, dict):
        return {f"[{key!r}]": item for key, item in value.items()}
    if sparse.issparse(value):
        value = value.tocsr()
        return {".indptr": value.indptr, ".indices": value.indices, ".data": value.data[None]}
    if part := describe_part(value):  # as it is saved, since saving drops unused categories
        return {f".{name}": field for name, field in part[1].items()}
    if dataclasses.is_dataclass(value):
        return {
            f".{f.name}": getattr(value, f.name) for f in dataclasses.fields(value) if f.compare
        }
    return _state(value)


def _state(value: Any) -> dict[str, Any] | None:
    """Of an estimator, or of anything within one. Timings and counters change no prediction."""
    if is_certified(value) and hasattr(value, "certificate_"):
        words = {"settings": describe_settings(value._settings_), "columns": value._schema_.names}
        words["feature_names_in_"] = getattr(value, "feature_names_in_", None)
        return {f".{name}": own for name, own in (fitted_attributes(value) | words).items()}
    if is_certified(value):
        return {".get_params()": value.get_params(deep=False)}
    if is_search(value) and hasattr(value, "best_estimator_"):
        return {".best_estimator_": value.best_estimator_}
    if isinstance(value, (BallTree, KDTree)):
        return {".get_arrays()": tuple(map(np.asarray, value.get_arrays()))}
    try:
        reduced = value.__reduce_ex__(4)
    except (TypeError, ValueError):  # it cannot be pickled, so it equals only itself
        return None
    if isinstance(reduced, str):
        return None
    items = [list(own or ()) for own in reduced[3:5]]  # as pickle would store it
    return {"()": [reduced[1], items], "": reduced[2] if len(reduced) > 2 else None}


def _equal(stated: Array, found: Array, *, exactly: bool) -> Bools:
    if not stated.dtype.kind == found.dtype.kind == "f":
        return np.asarray(stated == found)
    tolerance = 0.0 if exactly else _TOLERANCE
    floor = tolerance * min(np.abs(found).max(initial=0, where=np.isfinite(found)), 1)
    return np.asarray(np.isclose(stated, found, rtol=tolerance, atol=floor, equal_nan=True))


def _sentence(name: str, stated: Any, found: Any) -> str:
    return f"{name} is {stated!r:.200}, and the rows give {found!r:.200}"
