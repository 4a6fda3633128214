"""Count a histogram's labellings by how they compare with the chosen one."""

import math

import numpy as np

from .._arrays import Floats, Ints
from .compile import kernel


@kernel
def count_labellings(
    excess: Ints, gained: Ints, repeats: Ints, grid: tuple[int, int], spans: tuple[int, int]
) -> tuple[Ints, Floats]:
    """A knapsack over the cells, for each bit.

    ``excess[bit, cell, option]`` and ``gained`` say what a label would add to the two tallies, and
    ``repeats[option]`` how many labels do so. Each cell's least excess is 0. The tallies stay
    within ``spans``, and states are merged on a ``grid`` of so many steps: a merged state keeps
    the least excess and the most rows gained, which can only bring it closer to the chosen one.

    Returns the bit, excess and rows gained of each final state, and how many labellings it holds.
    """
    n_bits, n_cells, n_options = excess.shape
    size = grid[0] * grid[1]
    room = int(min(size, float(n_options) ** min(n_cells, 32)))
    x_scale, gained_scale = grid[0] / math.sqrt(spans[0] + 1), grid[1] / (spans[1] + 1)
    states, counts = np.empty((n_bits * room, 3), dtype=np.int64), np.empty(n_bits * room)
    old, old_counts = np.empty((room, 2), dtype=np.int64), np.empty(room)
    holder, slots = np.full(size, -1), np.empty(room, dtype=np.int64)
    first = 0
    for bit in range(n_bits):
        states[first, 0], states[first, 1], states[first, 2], counts[first] = bit, 0, 0, 1.0
        n_states = 1
        for cell in range(n_cells):
            n_old, n_states = n_states, 0
            for i in range(n_old):
                old[i, 0], old[i, 1] = states[first + i, 1], states[first + i, 2]
                old_counts[i] = counts[first + i]
            for option in range(n_options):
                for i in range(n_old):
                    x, b = (
                        old[i, 0] + excess[bit, cell, option],
                        old[i, 1] + gained[bit, cell, option],
                    )
                    slot = min(int(math.sqrt(x) * x_scale), grid[0] - 1) * grid[1]
                    slot += min(int(b * gained_scale), grid[1] - 1)
                    at = holder[slot]
                    if at < 0:
                        at = holder[slot] = first + n_states
                        slots[n_states] = slot
                        n_states += 1
                        states[at, 0], states[at, 1], states[at, 2], counts[at] = bit, x, b, 0.0
                    states[at, 1], states[at, 2] = min(states[at, 1], x), max(states[at, 2], b)
                    counts[at] += old_counts[i] * repeats[option]
            for i in range(n_states):
                holder[slots[i]] = -1
        first += n_states
    return states[:first], counts[:first]
