"""The budget of the search, and what is left when it runs out."""

import numpy as np
import pytest

from sklearn_isca import DyadicDecisionTreeClassifier
from sklearn_isca._learners.dyadic import lattice, policies

from .oracle import noisy_ramp


@pytest.fixture
def halvings(monkeypatch):
    """The number of cells that were halved at each step."""
    counts, halve = [], lattice._halve

    def counting(sample, level, parents, *others):
        counts.append(len(parents))
        return halve(sample, level, parents, *others)

    monkeypatch.setattr(lattice, "_halve", counting)
    return counts


@pytest.mark.parametrize("splitter", ["free", "cyclic"])
@pytest.mark.parametrize("max_cells", [1, 300, 700])
def test_a_search_stays_within_its_budget_and_says_so(splitter, max_cells, halvings):
    X, y = noisy_ramp(0, 2000, 4)
    model = DyadicDecisionTreeClassifier(splitter=splitter, max_cells=max_cells, penalty=0)
    assert not model.fit(X, y).optimal_
    assert sum(halvings) <= 2 * max_cells  # the exact search, then the narrowed one
    assert model.certificate_.verify()
    assert model.certificate_.bound > 1 - model.score(X, y)


@pytest.mark.parametrize("splitter", ["free", "cyclic"])
def test_no_budget_buys_more_counts_than_memory_holds(splitter, halvings, monkeypatch):
    monkeypatch.setattr(policies, "MAX_CELL_COUNTS", 10_000)
    X, y = noisy_ramp(0, 2000, 2, n_classes=50)
    model = DyadicDecisionTreeClassifier(splitter=splitter, max_cells=10**9).fit(X, y)
    assert not model.optimal_
    assert 50 < sum(halvings) <= 2 * 100


def test_a_narrowed_search_repeats_and_comes_near_the_exact_one():
    X, y = noisy_ramp(1, 2000, 4)
    exact, narrowed, again = (
        DyadicDecisionTreeClassifier(penalty=1, max_cuts=4, max_cells=budget).fit(X, y)
        for budget in ("auto", 40_000, 40_000)
    )
    assert (exact.optimal_, narrowed.optimal_) == (True, False)
    assert narrowed.export_text() == again.export_text()
    assert -1e-3 < narrowed.generalization_bound_ - exact.generalization_bound_ < 0.02


def test_lower_bounds_spare_most_cells(halvings):
    X, y = noisy_ramp(1, 1000, 3)
    DyadicDecisionTreeClassifier(objective="linear", penalty=0, max_cuts=5).fit(X, y)
    unpruned = sum(halvings)
    halvings.clear()
    DyadicDecisionTreeClassifier(objective="linear", penalty=10, max_cuts=5).fit(X, y)
    assert sum(halvings) < unpruned / 5


def test_the_default_finds_two_columns_among_thousands(halvings):
    X = np.random.default_rng(0).random((400, 2000))
    model = DyadicDecisionTreeClassifier().fit(X, (X[:, 7] > 0.4) & (X[:, 1500] > 0.3))
    assert not model.optimal_
    assert set(np.argsort(model.feature_importances_)[-2:]) == {7, 1500}
    assert sum(halvings) < 10_000


def test_verbose_tells_of_the_narrowing(capsys):
    DyadicDecisionTreeClassifier(max_cells=500, verbose=2).fit(*noisy_ramp(0, 500, 4))
    assert "outgrew 500 cells" in capsys.readouterr().out
