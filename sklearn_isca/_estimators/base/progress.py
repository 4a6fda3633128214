"""What a fit prints under ``verbose``."""

import math
import time
from collections.abc import Callable
from typing import Any

_SECONDS_BETWEEN_REPORTS = 1.0


def progress_of(estimator: Any) -> Callable[[str], None]:
    """Prints at most a line a second at level 1."""
    verbose, start, last = estimator.verbose, time.monotonic(), -math.inf

    def report(message: str) -> None:
        nonlocal last
        if verbose and (verbose > 1 or time.monotonic() - last > _SECONDS_BETWEEN_REPORTS):
            last = time.monotonic()
            print(f"[{type(estimator).__name__}, {last - start:.1f} s] {message}", flush=True)

    return report
