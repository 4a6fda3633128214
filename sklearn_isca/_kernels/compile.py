"""The one decorator that compiles a kernel, and the only import of numba."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

_LOCK = threading.Lock()


class _Kernel:
    """Stands in for a compiled function, so that importing the package does not load numba."""

    def __init__(self, function: Any, inline: bool) -> None:
        functools.update_wrapper(self, function)
        self.function = function
        self.inline = inline
        self.compiled: Any = None

    def __call__(self, *arguments: Any) -> Any:
        if self.compiled is None:
            with _LOCK:
                _hand_to_numba(self.function.__globals__)
        return self.compiled(*arguments)


def _hand_to_numba(namespace: dict[str, Any]) -> None:
    """Replace all the stand-ins of one module at once, since its kernels call each other."""
    import numba

    stand_ins = {name: value for name, value in namespace.items() if isinstance(value, _Kernel)}
    for name, stand_in in stand_ins.items():
        inline = "always" if stand_in.inline else "never"
        options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "inline": inline}
        try:
            namespace[name] = numba.njit(cache=True, **options)(stand_in.function)
        except RuntimeError:  # nowhere to write the cache
            namespace[name] = numba.njit(**options)(stand_in.function)
    for name, stand_in in stand_ins.items():
        stand_in.compiled = namespace[name]


def kernel(function: Function) -> Function:
    """Compile at the first call, release the GIL, and cache on disk where possible.

    Arguments are positional. A kernel calls only kernels of its own file, because the cache
    does not notice a change in another.
    """
    return cast(Function, _Kernel(function, inline=False))


def inlined(function: Function) -> Function:
    """A kernel that is pasted into its callers, for small helpers in hot loops."""
    return cast(Function, _Kernel(function, inline=True))
