"""The first runs of each study in ``statements.py``."""

import pytest

from tests.coverage import most_failures

from .statements import STUDIES, count_failures

RUNS = {"rates on new rows": 200}  # for a fault that fails too seldom to show in 40


@pytest.mark.parametrize("name", STUDIES)
def test_a_statement_holds_and_its_planted_fault_is_caught(name):
    runs = RUNS.get(name, 40)
    sound, faulty = count_failures(name, runs)
    assert sound <= most_failures(runs) < faulty
