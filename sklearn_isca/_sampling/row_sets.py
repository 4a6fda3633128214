"""Sets of row numbers, of which each partition of a table can work out its own part."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._arrays import Bools, Ints
from .sizes import draw_rows

_BLOCK_ROWS = 2**18


class RowSet:
    size: int

    def between(self, start: int, stop: int) -> Ints:
        """Its rows in this range, rising, and counted from ``start``."""
        raise NotImplementedError

    def at(self, places: Ints) -> Ints:
        """The rows at these places of the sorted set. The places rise."""
        raise NotImplementedError

    def outside(self, start: int, stop: int) -> Bools:
        """Whether each row of this range is not in the set."""
        is_outside = np.ones(stop - start, dtype=bool)
        is_outside[self.between(start, stop)] = False
        return is_outside


class ListedRows(RowSet):
    def __init__(self, rows: Ints) -> None:
        self.rows, self.size = rows, len(rows)

    def between(self, start: int, stop: int) -> Ints:
        low, high = self.rows.searchsorted((start, stop))
        return self.rows[low:high] - start

    def at(self, places: Ints) -> Ints:
        return self.rows[places]


@dataclass
class DrawnRows(RowSet):
    """A uniformly random set. It is drawn block by block, so that none need hold all of it."""

    n_rows: int
    size: int
    seed: int

    def between(self, start: int, stop: int) -> Ints:
        blocks = range(start // _BLOCK_ROWS, -(-stop // _BLOCK_ROWS))
        return ListedRows(np.concatenate(list(map(self._block, blocks)))).between(start, stop)

    def at(self, places: Ints) -> Ints:
        ends = np.cumsum(self._counts)
        by_block = enumerate(np.split(places, places.searchsorted(ends[:-1])))
        firsts = ends - self._counts
        return np.concatenate([self._block(b)[own - firsts[b]] for b, own in by_block if len(own)])

    def _block(self, block: int) -> Ints:
        first = block * _BLOCK_ROWS
        n_rows, seed = min(_BLOCK_ROWS, self.n_rows - first), self.seed + (block + 1 << 32)
        return first + draw_rows(n_rows, int(self._counts[block]), seed)

    @cached_property
    def _counts(self) -> Ints:
        """How many rows each block gives. NumPy's hypergeometric draws stop at 10^9 rows.

        A coin for each row gives a uniform set of about the right size. It stays uniform when
        rows are added or removed at random.
        """
        rng = np.random.default_rng(self.seed)
        sizes = np.diff([*range(0, self.n_rows, _BLOCK_ROWS), self.n_rows])
        counts = rng.binomial(sizes, self.size / self.n_rows)
        excess = int(counts.sum()) - self.size
        ends = np.cumsum(counts if excess > 0 else sizes - counts)
        moved = ends.searchsorted(rng.choice(ends[-1], abs(excess), replace=False), side="right")
        return np.asarray(counts - np.sign(excess) * np.bincount(moved, minlength=len(sizes)))


def draw_row_set(n_rows: int, size: int, seed: int, *, in_blocks: bool = True) -> RowSet:
    if in_blocks and size > _BLOCK_ROWS:
        return DrawnRows(n_rows, size, seed)
    return ListedRows(draw_rows(n_rows, size, seed))
