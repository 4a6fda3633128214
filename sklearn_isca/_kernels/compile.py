"""The one decorator that compiles a kernel, and the only import of numba."""

from __future__ import annotations

import functools
import gc
import hashlib
import pickle
import sys
import threading
from collections.abc import Callable
from pathlib import Path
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
        self.is_new = True
        _KERNELS.append(self)

    def __call__(self, *arguments: Any) -> Any:
        if self.compiled is None:
            with _LOCK:
                _hand_to_numba()
        if self.is_new and gc.isenabled():
            self.is_new = False
            gc.disable()  # numba makes millions of objects, and looking them over takes seconds
            try:
                return self(*arguments)
            finally:
                gc.enable()
        try:
            return self.compiled(*arguments)
        except (EOFError, pickle.UnpicklingError):  # a cache file is empty or cut short
            for stand_in in _KERNELS:
                stand_in.new_dispatcher().recompile()  # it has no signatures, so this only clears
            return self.compiled(*arguments)

    def new_dispatcher(self) -> Any:
        import numba

        # numba watches only a function's own file, but names the cache after the function.
        self.function.__qualname__ = f"{self.function.__name__}_{_folder_digest()}"
        inline = "always" if self.inline else "never"
        options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "inline": inline}
        try:
            return numba.njit(cache=True, **options)(self.function)
        except RuntimeError:  # nowhere to write the cache
            return numba.njit(**options)(self.function)


_KERNELS: list[_Kernel] = []


@functools.cache
def _folder_digest() -> str:
    files = sorted(Path(__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()[:12]


def _hand_to_numba() -> None:
    """Replace all the stand-ins at once, since kernels call each other by their global names."""
    dispatchers = {own: own.new_dispatcher() for own in _KERNELS if own.compiled is None}
    for module in {own.function.__module__ for own in dispatchers}:
        namespace = vars(sys.modules[module])
        for name, value in list(namespace.items()):
            if isinstance(value, _Kernel):
                namespace[name] = dispatchers.get(value, value.compiled)
    for stand_in, dispatcher in dispatchers.items():
        stand_in.compiled = dispatcher


def kernel(function: Function) -> Function:
    """Compile at the first call, release the GIL, and cache on disk where possible.

    Arguments are positional. A kernel may use the kernels and constants of any file in this
    folder: a change in one of them renews the whole cache.
    """
    return cast(Function, _Kernel(function, inline=False))


def inlined(function: Function) -> Function:
    """A kernel that is pasted into its callers, for small helpers in hot loops."""
    return cast(Function, _Kernel(function, inline=True))
