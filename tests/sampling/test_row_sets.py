import itertools
from collections import Counter

import numpy as np
from scipy import stats

from sklearn_isca._sampling import row_sets
from sklearn_isca._sampling.row_sets import DrawnRows


def test_every_set_is_equally_likely(monkeypatch):
    monkeypatch.setattr(row_sets, "_BLOCK_ROWS", 2)
    drawn = Counter(tuple(DrawnRows(5, 3, seed).between(0, 5)) for seed in range(2000))
    assert set(drawn) == set(itertools.combinations(range(5), 3))
    assert stats.chisquare(list(drawn.values())).pvalue > 0.001


def test_a_part_of_a_huge_set_is_drawn_alone():
    rows = row_sets.draw_row_set(5 * 10**9, 4 * 10**9, seed=0)
    places = np.array([0, 3 * 10**9, 3 * 10**9 + 500_000, 4 * 10**9 - 1])
    first, one, other, last = rows.at(places).tolist()
    assert first < 20 < 5 * 10**9 - 20 < last
    assert len(rows.between(one, other)) == 500_000
    assert np.count_nonzero(rows.outside(one, other)) == other - one - 500_000
