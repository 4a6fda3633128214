"""Find the first place where something stored differs from its recomputed twin."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from .._arrays import Array, Bools
from .._models.splits import Split
from .._persistence.saved_parts import describe_part

# Another processor or library may round a tail or a matrix product differently.
_TOLERANCE = 1e-6


def first_difference(stated: Any, found: Any, name: str) -> str | None:
    """In words, such as "model.splits[2].threshold is 1.5, and the rows give 1.75"."""
    return next(_differences(stated, found, name, in_model=False), None)


def _differences(stated: Any, found: Any, name: str, *, in_model: bool) -> Iterator[str]:
    if (
        isinstance(found, (str, int, float, Split))
        and type(stated) is type(found)
        and stated == found
    ):
        return
    ours, theirs = _members(stated), _members(found)
    if ours is not None and theirs is not None:
        in_model = in_model or describe_part(found) is not None
        if dataclasses.is_dataclass(found) and type(stated) is not type(found):
            yield _sentence(name, stated, found)
        for key in theirs:
            if key in ours:
                yield from _differences(ours[key], theirs[key], name + key, in_model=in_model)
            else:
                yield f"{name}{key} is missing, and the rows give {theirs[key]!r:.200}"
        for key in ours.keys() - theirs.keys():
            yield f"{name}{key} is {ours[key]!r:.200}, and the rows give no such entry"
    elif isinstance(stated, (np.ndarray, float)) and isinstance(found, (np.ndarray, float)):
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
    """What a container holds, each under the suffix that names it."""
    if isinstance(value, (list, tuple)):
        return {f"[{place}]": item for place, item in enumerate(value)}
    if isinstance(value, dict):
        return {f"[{key!r}]": item for key, item in value.items()}
    if sparse.issparse(value):
        return {".indptr": value.indptr, ".indices": value.indices, ".data": value.data[None]}
    if part := describe_part(value):  # as it is saved, since saving drops unused categories
        return {f".{name}": field for name, field in part[1].items()}
    if dataclasses.is_dataclass(value):
        return {
            f".{f.name}": getattr(value, f.name) for f in dataclasses.fields(value) if f.compare
        }
    return None


def _equal(stated: Array, found: Array, *, exactly: bool) -> Bools:
    if not stated.dtype.kind == found.dtype.kind == "f":
        return np.asarray(stated == found)
    tolerance = 0.0 if exactly else _TOLERANCE
    floor = tolerance * min(np.abs(found).max(initial=0, where=np.isfinite(found)), 1)
    return np.asarray(np.isclose(stated, found, rtol=tolerance, atol=floor, equal_nan=True))


def _sentence(name: str, stated: Any, found: Any) -> str:
    return f"{name} is {stated!r:.200}, and the rows give {found!r:.200}"
