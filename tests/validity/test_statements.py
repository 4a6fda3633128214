"""The first runs of each study in ``statements.py`` and ``scores.py``."""

import pytest

from tests.coverage import most_failures

from . import scores, statements

STUDIES = statements.STUDIES | scores.STUDIES
# Other than 40, for a fault that fails too seldom to show, and for a slow one that always fails.
RUNS = {
    "rates on new rows": 200,
    "auc with 20 events": 120,
    "auc that is confidently wrong on one event in 20": 120,
    "brier that is confidently wrong on one event in 20": 120,
    "differences of every metric": 6,
    "known shares of the classes": 10,
    "scores in a holdout": 10,
    "scores of a card on all rows": 10,
}


@pytest.mark.parametrize("name", STUDIES)
def test_a_statement_holds_and_its_planted_fault_is_caught(name):
    runs = RUNS.get(name, 40)
    sound, faulty = statements.count_failures(STUDIES[name], runs)
    assert sound <= most_failures(runs) < faulty
