"""A checksum of the scikit-learn objects inside an estimator, which pickle or skops store for us.

It reads their numbers and text, and not their bytes in a file, so it is the same in any format.
Other libraries' objects are skipped, since their state need not come back as it was written.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import sklearn
from scipy import sparse

from .._models.checks import require


def describe_objects(objects: list[Any]) -> dict[str, str]:
    digest = hashlib.sha256()
    for piece in _pieces(objects, ()):
        digest.update(piece)
    return {"scikit-learn": sklearn.__version__, "checksum": digest.hexdigest()}


def check_objects(objects: list[Any], described: dict[str, str] | None) -> None:
    """Another release of scikit-learn may change its objects as it loads them, and warns itself."""
    if described is not None and described["scikit-learn"] == sklearn.__version__:
        is_intact = describe_objects(objects) == described
        require(is_intact, "the scikit-learn model inside it does not match its checksum")


def _pieces(value: Any, above: tuple[int, ...]) -> Iterator[Any]:
    """``above`` holds the ids of the values that contain this one, since one may hold itself."""
    if isinstance(value, (int, float, str, np.number, np.bool_)):
        yield ascii(value.item() if isinstance(value, np.generic) else value).encode()
    elif isinstance(value, np.ndarray) and value.dtype.kind in "biufU":
        yield np.ascontiguousarray(value, value.dtype.newbyteorder("<"))
    elif id(value) not in above:
        for inner in _contents(value):
            yield from _pieces(inner, (*above, id(value)))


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
