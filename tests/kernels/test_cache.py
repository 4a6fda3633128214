"""numba's cache follows every file of the kernels' folder, and recovers from damage."""

import importlib
import shutil
import sys
from pathlib import Path

from sklearn_isca._kernels import compile as compile_module

CALLEE = """
from .compile import kernel

@kernel
def factor():
    return {}
"""
CALLER = """
from .callee import factor
from .compile import kernel

@kernel
def scale(x):
    return factor() * x
"""


def call_after_a_new_import():
    """The result, whether it came from the cache, and the cache's folder."""
    try:
        scale = importlib.import_module("kernels.caller").scale
        return scale(5), bool(scale.compiled.stats.cache_hits), scale.compiled.stats.cache_path
    finally:
        for name in [name for name in sys.modules if name.partition(".")[0] == "kernels"]:
            del sys.modules[name]


def test_a_stale_or_damaged_cache_is_renewed(tmp_path, monkeypatch):
    package = tmp_path / "kernels"
    package.mkdir()
    shutil.copy(compile_module.__file__, package)
    (package / "callee.py").write_text(CALLEE.format(2))
    (package / "caller.py").write_text(CALLER)
    monkeypatch.syspath_prepend(tmp_path)

    *outcome, cache = call_after_a_new_import()
    assert outcome == [10, False]
    (package / "callee.py").write_text(CALLEE.format(30))
    assert call_after_a_new_import()[:2] == (150, False)
    for pattern, size in ("*.nbi", 0), ("*.nbc", 100):
        for path in Path(cache).glob(pattern):
            path.write_bytes(path.read_bytes()[:size])
        assert call_after_a_new_import()[:2] == (150, False)
    assert call_after_a_new_import()[:2] == (150, True)
