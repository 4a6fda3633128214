import pytest

from sklearn_isca._estimators.base import TableClassifier


@pytest.fixture
def trainings(monkeypatch):
    """What each fit hands to its search."""
    seen, set_aside = [], TableClassifier._set_reference_aside

    def spy(*arguments):
        seen.append(set_aside(*arguments))
        return seen[-1]

    monkeypatch.setattr(TableClassifier, "_set_reference_aside", spy)
    return seen
