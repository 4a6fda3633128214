import pytest

from sklearn_isca._estimators.base.split_table import SplitTable


@pytest.fixture
def trainings(monkeypatch):
    """What each fit hands to its search."""
    seen, set_aside = [], SplitTable.training

    def spy(*arguments):
        seen.append(set_aside(*arguments))
        return seen[-1]

    monkeypatch.setattr(SplitTable, "training", spy)
    return seen
