"""The cells that a search reaches, found a depth at a time, and the halvings between them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from ..._arrays import Bools, Floats, Ints
from ..._kernels.cells import name_halves, part_rows
from .cube import Cube


@dataclass(frozen=True)
class Sample:
    """The training rows in the cube. A row's state is its label, moved up if it is not counted."""

    cube: Cube
    codes: Ints
    labels: Ints
    states: Ints
    class_weights: Floats
    report: Callable[[str], None]

    @property
    def n_classes(self) -> int:
        return len(self.class_weights)


class CellCounts(NamedTuple):
    """All that an objective reads of some cells: their rows by class, and their depths."""

    counted: Ints
    reference: Ints
    depth: Ints

    @property
    def counts(self) -> Ints:
        return np.asarray(self.counted + self.reference)

    def take(self, which: Ints | slice) -> CellCounts:
        return CellCounts(*(field[which] for field in self))


class Level(NamedTuple):
    """The cells of one depth, as the kernels read them."""

    intervals: Ints
    rows: Ints
    spans: Ints

    @property
    def sizes(self) -> Ints:
        return np.asarray(self.spans[:, 1] - self.spans[:, 0])


@dataclass(frozen=True)
class Lattice:
    """Cell 0 is the cube, and halves follow their parents. Several parents may share a half.

    The edges of cell ``i`` run from ``first_edge[i]`` up to ``first_edge[i + 1]``. Each halves
    one interval of one axis.
    """

    cube: Cube
    cells: CellCounts
    first_edge: Ints
    axes: Ints
    intervals: Ints
    halves: Ints
    is_complete: bool


class SplitPolicy(Protocol):
    """Which halvings a search tries."""

    is_complete: bool

    def pick(self, level: Level, cells: Ints) -> tuple[Ints, Ints]:
        """The parents, rising and among ``cells``, and the column to halve in each."""

    def follow(self, halves: Ints, n_cells: int) -> None:
        """Learn where the last picks led."""


def grow(
    sample: Sample, policy: SplitPolicy, is_settled: Callable[[CellCounts], Bools], max_depth: float
) -> Lattice:
    """Halve every cell but those that are provably best left as leaves."""
    n_rows, n_columns = sample.codes.shape
    salts = np.random.default_rng(0).integers(2**64, size=(n_columns,), dtype=np.uint64)
    level = Level(sample.cube.whole(), np.arange(n_rows, dtype=np.int32), np.array([[0, n_rows]]))
    counts = np.bincount(sample.states, minlength=2 * sample.n_classes).astype(np.int32)[None]
    found: list[CellCounts] = []
    edges: list[tuple[Ints, ...]] = []
    n_cells = 0
    while True:
        depth = len(found)
        counted, reference = np.hsplit(counts, 2)
        cells = CellCounts(counted, reference, np.full(len(counts), depth, dtype=np.int32))
        found.append(cells)
        n_cells += len(counts)
        sample.report(f"depth {depth}: {n_cells:,} cells so far")
        open_ = np.flatnonzero(~is_settled(cells) & (level.sizes > 0) & (depth < max_depth))
        parents, columns = map(np.ascontiguousarray, policy.pick(level, open_))
        intervals = level.intervals[parents, columns]
        n_edges = np.bincount(parents, minlength=len(counts))
        halves, level, counts = _halve(sample, level, parents, columns, salts)
        edges.append((n_edges, columns.astype(np.int32), intervals, halves + np.int32(n_cells)))
        if len(parents) == 0:
            break
        policy.follow(halves, len(counts))
    n_edges, axes, intervals, halves = map(np.concatenate, zip(*edges, strict=True))
    every_cell = CellCounts(*map(np.concatenate, zip(*found, strict=True)))
    first_edge = np.append(0, np.cumsum(n_edges))
    return Lattice(sample.cube, every_cell, first_edge, axes, intervals, halves, policy.is_complete)


def _halve(
    sample: Sample, level: Level, parents: Ints, columns: Ints, salts: Ints
) -> tuple[Ints, Level, Ints]:
    """The halves of each parent, and the next level with its counts."""
    halves = np.empty((len(parents), 2), dtype=np.int32)
    intervals = np.empty((2 * len(parents), len(salts)), dtype=np.uint16)
    n_cells = name_halves(level.intervals, parents, columns, salts, halves, intervals)
    rows = np.empty(level.sizes[parents].sum(), dtype=np.int32)
    spans = np.empty((n_cells, 2), dtype=np.int64)
    counts = np.zeros((n_cells, 2 * sample.n_classes), dtype=np.int32)
    part_rows(
        sample.codes,
        sample.cube.n_levels,
        sample.states,
        (level.intervals, level.rows, level.spans),
        (parents, columns, halves),
        (rows, spans, counts),
    )
    return halves, Level(intervals[:n_cells], rows, spans), counts
