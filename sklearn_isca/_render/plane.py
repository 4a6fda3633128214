"""A grid of rows on the plane of two columns, with every other column at a typical value."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._arrays import Floats, Ints
from .._input.columns import CodedColumn, Column, NumberColumn
from .._input.encoder import Encoder
from .._input.table import Table
from .canvas import PLAIN, caption

_MOST_CATEGORIES = 30
_LARGEST = 1e300  # so that differences stay finite
_DATES = (-6e10, 2.5e11)  # the seconds that matplotlib can show as dates


@dataclass(frozen=True)
class Axis:
    """One side of the grid. Categories lie at 0, 1, 2, ..., in the order of their codes."""

    name: str
    edges: Floats
    categories: tuple[str, ...] = ()
    is_time: bool = False

    @classmethod
    def across(cls, encoder: Encoder, column: int, name: str, values: Floats, steps: int) -> Axis:
        unit = encoder.units.get(column)
        levels = (False, True) if unit == "bool" else encoder.categories.get(column)
        if levels is not None:
            if not levels:
                raise ValueError(f"X has no value of {name}. Draw other features.")
            shown = tuple(map(caption, levels[:_MOST_CATEGORIES]))
            return cls(name, np.arange(-0.5, len(shown), dtype=np.float64), shown)
        values = values[np.abs(values) < _LARGEST]
        if len(values) == 0:
            raise ValueError(f"X has no finite value of {name}. Draw other features.")
        low, high = values.min(), values.max()
        margin = 0.04 * (high - low) or max(0.04 * abs(low), 0.5)
        edges = np.linspace(low - margin, high + margin, steps + 1)
        is_time = unit == "time" and _DATES[0] < edges[0] and edges[-1] < _DATES[1]
        in_seconds = unit is not None and not is_time
        return cls(f"{name} (seconds)" if in_seconds else name, edges, is_time=bool(is_time))

    @property
    def centres(self) -> Floats:
        return (self.edges[:-1] + self.edges[1:]) / 2

    def position(self, values: Floats) -> Floats:
        """In matplotlib's coordinates."""
        if not self.is_time:
            return values
        from matplotlib.dates import date2num

        return np.asarray(values / 86_400 + date2num(np.datetime64("1970-01-01")))

    def scatter(self, values: Floats, rng: np.random.Generator) -> Floats:
        """Positions, with categories spread out, and NaN for what lies off the grid."""
        values = np.where((self.edges[0] <= values) & (values <= self.edges[-1]), values, np.nan)
        spread = rng.uniform(-0.35, 0.35, len(values)) if self.categories else 0
        return self.position(values + spread)

    def label(self, axis: Any) -> None:
        axis.set_label_text(self.name, **PLAIN)
        if self.categories:
            is_crowded = axis.axis_name == "x" and sum(map(len, self.categories)) > 40
            slant = {"rotation": 35, "ha": "right"} if is_crowded else {}
            axis.set_ticks(self.centres, self.categories, **PLAIN, **slant)
        elif self.is_time:
            from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

            axis.set_major_locator(locator := AutoDateLocator())
            axis.set_major_formatter(ConciseDateFormatter(locator))


def with_categories_of(encoder: Encoder, table: Table) -> Encoder:
    """List the table's own categories, commonest first: a saved model forgets most of its."""
    categories = {}
    for index in encoder.categories:
        column = table.column(index).coded()
        counts = column.counts()
        order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        categories[index] = [column.levels[code] for code in order]
    return replace(encoder, categories=categories)


def plane_table(encoder: Encoder, encoded: Floats, axes: dict[int, Axis]) -> Table:
    """A row for each cell of the grid, the first axis running fastest."""
    grids = np.meshgrid(*(axis.centres for axis in axes.values()))
    varying = {column: grid.ravel() for column, grid in zip(axes, grids, strict=True)}
    n_rows = grids[0].size
    columns: list[Column] = []
    for column in range(encoder.n_columns):
        levels = encoder.categories.get(column)
        values = varying[column] if column in axes else _typical(encoded[:, column], levels)
        if levels is None:
            columns.append(NumberColumn(np.broadcast_to(values, n_rows)))
        else:
            codes = np.broadcast_to(np.asarray(values).astype(np.int32), n_rows)
            columns.append(CodedColumn(codes, levels, declared=True))
    return Table(n_rows, encoder.n_columns, columns=tuple(columns))


def _typical(values: Floats, levels: list[Any] | None) -> float:
    """The commonest category, or a median that occurs. Missing if there is none."""
    if levels is not None:
        codes = values[values < len(levels)].astype(np.int64)
        return float(np.bincount(codes).argmax()) if len(codes) else -1
    present = np.sort(values[values == values])
    return float(present[len(present) // 2]) if len(present) else np.nan


def borders(cells: Ints, x_edges: Floats, y_edges: Floats) -> Floats:
    """The line segments between neighbours of the grid that lie in different cells."""
    upright = _runs(cells, x_edges, y_edges)
    return np.concatenate([upright, _runs(cells.T, y_edges, x_edges)[:, :, ::-1]])


def _runs(cells: Ints, across: Floats, along: Floats) -> Floats:
    differs = np.pad((cells[:, 1:] != cells[:, :-1]).T.astype(np.int8), ((0, 0), (1, 1)))
    line, place = np.nonzero(np.diff(differs))  # each run's start, then its end
    return np.column_stack([across[line + 1], along[place]]).reshape(-1, 2, 2)
