import numpy as np
import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

from sklearn_isca._sampling import sizes

from .fitted import deep_tree, figures, tree, tree_without_clocks

__all__ = ["deep_tree", "figures", "tree", "tree_without_clocks"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _one_thread_for_each_worker():
    """The workers of pytest-xdist fill the cores already."""
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def data():
    rng = np.random.default_rng(0)
    X = rng.uniform(1, 9, (300, 4))
    return X, (X[:, 0] + X[:, 1] + rng.normal(size=300) > 10).astype(int)


@pytest.fixture(scope="session")
def frame(data):
    pd = pytest.importorskip("pandas")
    X, y = data
    colour = np.where(X[:, 1] > 5, "red", "blue")
    return pd.DataFrame({"a": X[:, 0], "b": X[:, 2], "colour": colour}), y


@pytest.fixture
def one_key(monkeypatch):
    """Every table draws the same positions, so that a test can change some rows and compare."""
    monkeypatch.setattr(sizes, "keyed_seeds", lambda seed, _: (sizes.draw_seeds(seed)[0], None))
