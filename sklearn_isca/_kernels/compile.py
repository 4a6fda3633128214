"""The one decorator that compiles a kernel, and the only import of numba."""

from __future__ import annotations

import functools
import hashlib
import inspect
import pickle
import re
import sys
import threading
from collections.abc import Callable
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

_LOCK = threading.Lock()
_SIBLING_IMPORT = re.compile(r"^from \.(?!compile )(\w+) import", re.MULTILINE)


class _Kernel:
    """Stands in for a compiled function, so that importing the package does not load numba."""

    def __init__(self, function: Any, inline: bool) -> None:
        functools.update_wrapper(self, function)
        self.function = function
        self.inline = inline
        self.compiled: Any = None
        _KERNELS.setdefault(function.__module__, []).append(self)

    def __call__(self, *arguments: Any) -> Any:
        if self.compiled is None:
            with _LOCK:
                _hand_to_numba(self.function.__module__)
        try:
            return self.compiled(*arguments)
        except (EOFError, pickle.UnpicklingError):  # a cache file is empty or cut short
            _clear_cache(self.function.__module__)
            return self.compiled(*arguments)

    def new_dispatcher(self) -> Any:
        import numba

        inline = "always" if self.inline else "never"
        options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "inline": inline}
        try:
            return numba.njit(cache=True, **options)(self.function)
        except RuntimeError:  # nowhere to write the cache
            return numba.njit(**options)(self.function)


_KERNELS: dict[str, list[_Kernel]] = {}  # by the name of their module


def _source(module: str) -> str:
    return inspect.getsource(sys.modules[module])


def _imported_by(module: str) -> list[str]:
    """The kernel modules that this one imports, directly or through another."""
    package = module.rpartition(".")[0]
    direct = {f"{package}.{name}" for name in _SIBLING_IMPORT.findall(_source(module))}
    return sorted(direct.union(*map(_imported_by, direct)))


def _hand_to_numba(module: str) -> None:
    """Replace all the stand-ins of one module at once, since its kernels call each other."""
    waiting = [stand_in for stand_in in _KERNELS.get(module, []) if stand_in.compiled is None]
    if not waiting:
        return
    imported = _imported_by(module)
    for other in imported:
        _hand_to_numba(other)
    if imported:
        # numba watches only a function's own file, but names the cache after the function.
        digest = hashlib.sha256("".join(map(_source, imported)).encode()).hexdigest()[:12]
        for stand_in in waiting:
            stand_in.function.__qualname__ = f"{stand_in.function.__name__}_{digest}"
    dispatchers = {stand_in: stand_in.new_dispatcher() for stand_in in waiting}
    namespace = vars(sys.modules[module])
    for name, value in list(namespace.items()):
        if isinstance(value, _Kernel):
            namespace[name] = dispatchers.get(value, value.compiled)
    for stand_in, dispatcher in dispatchers.items():
        stand_in.compiled = dispatcher


def _clear_cache(module: str) -> None:
    for name in module, *_imported_by(module):
        for stand_in in _KERNELS.get(name, []):
            stand_in.new_dispatcher().recompile()  # it has no signatures, so this only clears


def kernel(function: Function) -> Function:
    """Compile at the first call, release the GIL, and cache on disk where possible.

    Arguments are positional. A kernel may use the kernels and constants that its file takes from
    another by ``from .other import name``: a change in that file then renews its cache too.
    """
    return cast(Function, _Kernel(function, inline=False))


def inlined(function: Function) -> Function:
    """A kernel that is pasted into its callers, for small helpers in hot loops."""
    return cast(Function, _Kernel(function, inline=True))
