"""The partitions of a Dask collection, and ordinary tasks on each of them.

Every task is a pure function of its inputs, so Dask may run it again when a worker is lost.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import add
from typing import Any

import numpy as np

from .._arrays import Ints
from .._input.collections import in_one_order, is_collection
from .._sampling.fingerprints import digest_values

_FAN_IN = 8  # results that one task adds up
_BATCH_BYTES, _MOST_IN_A_BATCH = 2**26, 8  # a batch lives on one worker
_LEAST_BATCHES = 4  # so that a small table is still shared out
_CHECKED_ROWS = 32  # of a partition, each time that it is read


def _itself(source: Any) -> Any:
    return source


@dataclass(frozen=True)
class Partitions:
    """Pieces, none of them empty. Each holds the rows from its start up to its stop.

    A piece is ``make`` of its source, in which Dask fills in the delayed values. So a chain of
    maps is one task, and Dask never moves a step's result, whose size it cannot tell.
    """

    sources: Sequence[Any]
    starts: Ints
    stops: Ints
    make: Callable[[Any], Any] = _itself
    batch: int = 1  # how many pieces one task makes

    @classmethod
    def together(cls, X: Any, *columns: tuple[str, Any]) -> tuple[Partitions, list[Partitions]]:
        """``X``, and other named columns of the same rows, which are cut as ``X`` is."""
        X, *others = in_one_order(X, *(values for _, values in columns))
        rows, names = cls.of(X, "X"), (name for name, _ in columns)
        return rows, list(map(rows.beside, others, names))

    @classmethod
    def of(cls, values: Any, name: str) -> Partitions:
        """Read a collection once, to learn its sizes. Values in memory make a single piece."""
        if values is None:
            raise ValueError(f"This requires {name} to be passed, but {name} is None.")
        if not is_collection(values):
            if not hasattr(values, "iloc"):  # NumPy would turn a NaN among strings into text
                values = np.asanyarray(values, object if isinstance(values, list | tuple) else None)
            return cls._of_sizes([_constant(values)], [len(values) if values.ndim else 0])
        if values.ndim == 0:
            raise ValueError(f"{name} must have a value for each row, and is a single value.")
        if hasattr(values, "rechunk"):  # whole rows
            values = values.rechunk(dict.fromkeys(range(1, values.ndim), -1))
            pieces = list(values.to_delayed().flat)
        else:
            pieces = values.to_delayed()
        marks = _compute([_task(_mark, piece) for piece in pieces])
        marked = cls._of_sizes(list(zip(pieces, marks, strict=True)), [size for size, _ in marks])
        return replace(marked, make=partial(_unchanged, name))

    @classmethod
    def _of_sizes(cls, sources: Sequence[Any], sizes: Sequence[int]) -> Partitions:
        kept, stops = np.flatnonzero(sizes).tolist(), np.cumsum(sizes, dtype=np.int64)
        return cls([sources[k] for k in kept], (stops - sizes)[kept], stops[kept])

    def resized(self, sizes: Sequence[int]) -> Partitions:
        """Number the rows anew, after a map that left so many in each piece."""
        return replace(self._of_sizes(self.sources, sizes), make=self.make)

    @property
    def n_rows(self) -> int:
        return int((self.stops - self.starts).sum())

    def map(self, work: Callable[..., Any], *beside: Partitions) -> Partitions:
        """``work`` gets the number of a piece's first row, the piece, and those ``beside`` it."""
        sources = zip(self.starts.tolist(), *(p.sources for p in (self, *beside)), strict=True)
        make = partial(_mapped, work, [p.make for p in (self, *beside)])
        batch = min(p.batch for p in (self, *beside))
        return replace(self, sources=list(sources), make=make, batch=batch)

    def in_batches(self, row_bytes: int) -> Partitions:
        """For small pieces on the workers, where Dask's work on a task would outweigh the task."""
        room = _BATCH_BYTES // (row_bytes * int((self.stops - self.starts).max(initial=1)))
        batch = min(room, _MOST_IN_A_BATCH, len(self.sources) // _LEAST_BATCHES)
        return replace(self, batch=max(batch, 1))

    def holding(self, rows: Ints) -> Partitions:
        """Only the pieces that hold one of these rows."""
        kept = np.unique(self.stops.searchsorted(rows, side="right"))
        sources = [self.sources[k] for k in kept]
        return replace(self, sources=sources, starts=self.starts[kept], stops=self.stops[kept])

    def head(self, size: int) -> Any:
        """At most so many rows of the first piece."""
        if self.n_rows == 0:
            raise ValueError("X has 0 rows, and needs at least one.")
        return _compute([_task(_slice, self.make, self.sources[0], 0, size)])[0].copy()

    def persist(self) -> Partitions:
        """Keep the pieces on the workers for as long as the result lives."""
        kept, batch = sys.modules["dask"].persist(*self._tasks(list)), self.batch
        sources = [(kept[k // batch], k % batch) for k in range(len(self.sources))]
        return replace(self, sources=sources, make=_from_batch)

    def compute(self) -> list[Any]:
        return [piece for batch in _compute(self._tasks(list)) for piece in batch]

    def total(self) -> Any:
        """Add up the pieces in their order, on the workers."""
        level = self._tasks(_add)
        while len(level) > 1:
            level = [_task(_add, level[k : k + _FAN_IN]) for k in range(0, len(level), _FAN_IN)]
        return _compute(level)[0]

    def beside(self, values: Any, name: str) -> Partitions:
        """Another column of the same rows, cut as these are. Rows are matched by position."""
        other = Partitions.of(values, name)
        if other.n_rows != self.n_rows:
            raise ValueError(
                f"X and {name} have inconsistent numbers of samples: {self.n_rows} rows and "
                f"{other.n_rows} values in {name}."
            )
        spans = zip(self.starts.tolist(), self.stops.tolist(), strict=True)
        return replace(self, sources=[other._between(*span) for span in spans], make=_join)

    def _between(self, start: int, stop: int) -> list[Any]:
        first, last = self.stops.searchsorted((start, stop - 1), side="right").tolist()
        offsets = self.starts[first : last + 1].tolist()
        parts = zip(self.sources[first : last + 1], offsets, strict=True)
        return [_task(_slice, self.make, p, max(start - at, 0), stop - at) for p, at in parts]

    def _tasks(self, finish: Callable[[Iterable[Any]], Any]) -> list[Any]:
        shared = _constant(self.make)  # so that it is sent once, and not with each task
        batches = (
            self.sources[k : k + self.batch] for k in range(0, len(self.sources), self.batch)
        )
        return [_task(_on_batch, finish, shared, sources) for sources in batches]


def _task(function: Callable[..., Any], *arguments: Any) -> Any:
    return sys.modules["dask"].delayed(function, pure=False)(*arguments)


def _constant(value: Any) -> Any:
    return sys.modules["dask"].delayed([value], pure=False, traverse=False)[0]


def _compute(pieces: Sequence[Any]) -> list[Any]:
    return list(sys.modules["dask"].compute(*pieces))


def _on_batch(finish: Callable[..., Any], make: Callable[..., Any], sources: Sequence[Any]) -> Any:
    return finish(map(make, sources))


def _from_batch(source: tuple[Sequence[Any], int]) -> Any:
    batch, place = source
    return batch[place]


def _mapped(work: Callable[..., Any], makers: Sequence[Any], source: Sequence[Any]) -> Any:
    first, *sources = source
    return work(first, *(make(own) for make, own in zip(makers, sources, strict=True)))


def _add(terms: Iterable[Any]) -> Any:
    return reduce(add, terms)


def _rows(piece: Any, rows: Ints | slice) -> Any:
    return piece.iloc[rows] if hasattr(piece, "iloc") else piece[rows]


def _slice(make: Callable[[Any], Any], source: Any, start: int, stop: int) -> Any:
    return _rows(make(source), slice(start, stop))


def _join(parts: Sequence[Any]) -> Any:
    if len(parts) == 1:
        return parts[0]
    if hasattr(parts[0], "iloc"):
        return sys.modules["pandas"].concat(parts)
    return (np.ma if any(map(np.ma.isMA, parts)) else np).concatenate(parts)


def _mark(piece: Any) -> tuple[int, bytes]:
    """A piece's size, and a digest of a few of its rows."""
    size = int(piece.shape[0])
    rows = np.linspace(0, size - 1, min(size, _CHECKED_ROWS)).astype(np.int64)
    return size, digest_values(_rows(piece, rows)) if size else b""


def _unchanged(name: str, source: tuple[Any, tuple[int, bytes]]) -> Any:
    """If rows moved between two readings, reference rows could be counted."""
    piece, mark = source
    if _mark(piece) != tuple(mark):
        raise ValueError(
            f"{name} gave other rows, or another order, when it was computed again, as an "
            "unseeded random step may. Write the table to files and read those, or "
            "call persist() on it before you take X and y from it."
        )
    return piece
