"""Run scikit-learn's learners repeatably, without losing a Ctrl-C or changing the process."""

from __future__ import annotations

import signal
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

_FILTERS = threading.RLock()


def seeded_clone(estimator: Any, seed: int) -> Any:
    """A clone with a seed in each ``random_state`` that is ``None``, nested ones included."""
    estimator = clone(estimator)
    unseeded = [
        name
        for name, value in estimator.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    if unseeded:
        seeds = np.random.default_rng(seed).integers(2**31 - 1, size=len(unseeded))
        estimator.set_params(**dict(zip(sorted(unseeded), seeds.tolist(), strict=True)))
    return estimator


class _Stop(BaseException):
    """A Ctrl-C on its way through code that would catch a ``KeyboardInterrupt``."""


@contextmanager
def stoppable() -> Iterator[None]:
    """scikit-learn's network takes Ctrl-C for the end of its training, and returns as it is."""
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield
        return

    def stop(*arguments: Any) -> None:
        try:
            handler(*arguments)
        except KeyboardInterrupt:
            raise _Stop from None

    try:
        signal.signal(signal.SIGINT, stop)
        yield
    except _Stop:
        raise KeyboardInterrupt from None
    finally:
        signal.signal(signal.SIGINT, handler)


@contextmanager
def capped_effort() -> Iterator[None]:
    """For learners of our own choice, which need not converge.

    Threads take turns, since each puts back the warning filters of the whole process.
    """
    with _FILTERS, warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        yield
