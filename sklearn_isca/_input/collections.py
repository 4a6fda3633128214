"""Recognise Dask's collections, keep their rows paired, and load those that cannot stay spread."""

from __future__ import annotations

import re
import sys
from typing import Any

from .input_warning import warn_of_input

# The tasks whose rows come out in another order each time: merges, sorts and shuffles have them.
_SHUFFLE = re.compile(r"(diskshuffle|p2pshuffle|hashjoinp2p)-\w+")


def is_collection(value: Any) -> bool:
    """Whether it is a Dask array, data frame or series."""
    is_dask = type(value).__module__.startswith(("dask.", "dask_expr."))
    return is_dask and hasattr(value, "to_delayed") and hasattr(value, "ndim")


def gather(obstacle: str, *values: Any) -> tuple[Any, ...]:
    """The values, with each collection among them in memory."""
    warn_of_input(
        f"{obstacle}, so all of the Dask collection is loaded into this process's memory. To load "
        "it without this warning, pass X.compute()."
    )
    return tuple(sys.modules["dask"].compute(*in_one_order(*values)))


def in_one_order(X: Any, y: Any, *others: Any) -> tuple[Any, ...]:
    """The same values. Collections that come out of a shuffle are computed together, and kept.

    Dask would run the shuffle apart for each, and rows would meet other rows' labels.
    """
    parts = [part for own in others for part in (own if _lists_collections(own) else [own])]
    columns = [X, y, *(part for part in parts if hasattr(part, "ndim"))]
    shuffles = set(map(_shuffles, columns))
    if y is None or not any(shuffles):
        return X, y, *others
    if len(shuffles) > 1:
        raise ValueError(
            "X and y, or another column, do not come out of the same Dask merge, sort or shuffle, "
            "so their rows may stand in different orders. Call persist() on the table, and then "
            "take all of them from it."
        )
    # Unoptimised, their graphs name the same tasks, which then run once.
    is_array = hasattr(X, "chunks")
    lazy = columns if is_array else [own.to_delayed(optimize_graph=False) for own in columns]
    kept = sys.modules["dask"].persist(*lazy, optimize_graph=False)
    if not is_array:
        kept = [sys.modules["dask.dataframe"].from_delayed(own, verify_meta=False) for own in kept]
    new = dict(zip(map(id, columns), kept, strict=True))

    def swap(value: Any) -> Any:
        return list(map(swap, value)) if _lists_collections(value) else new.get(id(value), value)

    return tuple(map(swap, (X, y, *others)))


def _lists_collections(value: Any) -> bool:
    return isinstance(value, (list, tuple)) and any(map(is_collection, value))


def _shuffles(value: Any) -> frozenset[str]:
    keys = value.__dask_graph__() if is_collection(value) else ()
    names = {key[0] for key in keys if isinstance(key, tuple) and isinstance(key[0], str)}
    return frozenset(found.group() for found in map(_SHUFFLE.search, names) if found)
