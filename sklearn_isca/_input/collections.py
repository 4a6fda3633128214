"""Recognise Dask's collections, and load one where it cannot stay spread."""

from __future__ import annotations

import sys
from typing import Any

from .input_warning import warn_of_input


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
    return tuple(sys.modules["dask"].compute(*values))
