"""Run kernels side by side on spans of rows."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any, Self, TypeVar

from joblib import effective_n_jobs

Result = TypeVar("Result")

_LEAST_ROWS_FOR_A_THREAD = 20_000


class Threads:
    """A pool for one fit. joblib's own takes milliseconds a call, and a tree makes hundreds."""

    def __init__(self, n_jobs: int | None = None) -> None:
        # None means one thread even inside a joblib context, which is busy with whole fits.
        self.count = 1 if n_jobs is None else int(effective_n_jobs(n_jobs))
        self._pool = ThreadPoolExecutor(self.count - 1) if self.count > 1 else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool is not None:
            self._pool.shutdown(cancel_futures=True)

    def spans(self, n_rows: int) -> list[tuple[int, int]]:
        count = max(1, min(self.count, n_rows // _LEAST_ROWS_FOR_A_THREAD))
        return list(pairwise(n_rows * part // count for part in range(count + 1)))

    def map(self, work: Callable[..., Result], tasks: Sequence[Sequence[Any]]) -> list[Result]:
        if self._pool is None:
            return [work(*task) for task in tasks]
        others = [self._pool.submit(work, *task) for task in tasks[1:]]
        return [work(*tasks[0]), *(future.result() for future in others)]


ONE_THREAD = Threads()
