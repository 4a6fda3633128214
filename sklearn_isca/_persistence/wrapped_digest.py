"""A checksum of the scikit-learn objects inside an estimator, which pickle or skops store for us.

It reads their numbers and text, and not their bytes in a file, so it is the same in any format.
Other libraries' objects are skipped, since their state need not come back as it was written.
"""

import hashlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import sklearn
from scipy import sparse

from .._models.checks import require

_SCALARS = (int, float, str, np.number, np.bool_)


def describe_objects(objects: list[Any]) -> dict[str, Any]:
    described = {"scikit-learn": sklearn.__version__, "checksum": _checksum(objects)}
    # skops reads the key False as True, so these are also stored in the document.
    weights = [
        [list(map(_plain, pair)) for pair in own.items()] for own in _boolean_weights(objects)
    ]
    return described | {"boolean_weights": weights} if weights else described


def mend_and_check_objects(objects: list[Any], described: dict[str, Any] | None) -> None:
    """Another release of scikit-learn may change its objects as it loads them, and warns itself."""
    if described is None:
        return
    loaded, stored = _boolean_weights(objects), described.get("boolean_weights", [])
    if len(loaded) == len(stored):
        for own, pairs in zip(loaded, stored, strict=True):
            if list(own) != [key for key, _ in pairs]:
                kind = type(next(iter(own)))
                own.clear()
                own.update((kind(key), weight) for key, weight in pairs)
    elif not stored and all(list(own) == [True] for own in loaded):
        return  # in a file of format 2, skops may have lost a weight that the checksum covers
    if described["scikit-learn"] == sklearn.__version__:
        is_intact = _checksum(objects) == described["checksum"]
        require(is_intact, "the scikit-learn model inside it does not match its checksum")


def _checksum(objects: list[Any]) -> str:
    digest = hashlib.sha256()
    for value in _walk(objects, ()):
        if isinstance(value, _SCALARS):
            digest.update(ascii(_plain(value)).encode())
        elif isinstance(value, np.ndarray) and value.dtype.kind in "biufU":
            digest.update(np.ascontiguousarray(value, value.dtype.newbyteorder("<")).data)
    return digest.hexdigest()


def _boolean_weights(objects: list[Any]) -> list[dict[Any, Any]]:
    """The dicts such as ``class_weight={False: 1, True: 3}``."""
    dicts = (value for value in _walk(objects, ()) if isinstance(value, dict) and value)
    return [
        own
        for own in dicts
        if all(type(_plain(k)) is bool and isinstance(v, _SCALARS) for k, v in own.items())
    ]


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _walk(value: Any, above: tuple[int, ...]) -> Iterator[Any]:
    """``above`` holds the ids of the values that contain this one, since one may hold itself."""
    yield value
    if not isinstance(value, _SCALARS) and id(value) not in above:
        for inner in _contents(value):
            yield from _walk(inner, (*above, id(value)))


def _contents(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        if value.dtype.names:  # field by field, since the padding between them is arbitrary
            return [value[name] for name in value.dtype.names]
        return np.asarray(value).flat if value.dtype.kind == "O" else ()
    if sparse.issparse(value):
        entries = value.tocoo()
        return entries.data, entries.row.astype(np.int64), entries.col.astype(np.int64)
    if isinstance(value, dict):
        return value.values()
    if isinstance(value, (list, tuple)):
        return value
    return [value.__getstate__()] if type(value).__module__.startswith("sklearn.") else ()
