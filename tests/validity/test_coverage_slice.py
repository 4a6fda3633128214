"""The first runs of the coverage study in ``benchmarks``."""

import numpy as np
import pytest

from sklearn_isca import GreedyTreeISCA
from tests.coverage import most_failures
from tests.validity.routes import PROBLEMS, ROUTES, run_once
from tests.validity.statements import STUDIES, count_failures

SOUND = [name for name, route in ROUTES.items() if route.is_sound and not route.naive]
NAIVE = {"SelectKBest in front": 10, "every row copied 4 times": 10, "best of 10 seeds": 30}


def simulate(name, seeds):
    route = ROUTES[name]
    problems = [PROBLEMS[problem] for problem in route.problems]
    return [run_once(route, problems[seed % len(problems)], seed) for seed in seeds]


def failures(runs, reading):
    return sum(run.get(reading, 0) < 0 for run in runs)


def test_the_true_errors_are_those_of_fresh_rows():
    problem = PROBLEMS["signal"]
    model = GreedyTreeISCA(max_depth=1).fit(*problem.sample(0))
    X, y = problem._replace(n_rows=200_000).sample(1)
    wrong = model.predict(X) != y
    error, miss_rates = problem.true_errors(model)
    assert error == pytest.approx(wrong.mean(), abs=0.004)
    assert miss_rates == pytest.approx([wrong[y == label].mean() for label in (0, 1)], abs=0.006)


def test_sound_routes_hold_alone_and_together():
    """Each has seeds of its own, so that all the runs are independent."""
    by_route = {name: simulate(name, range(4 * k, 4 * k + 4)) for k, name in enumerate(SOUND)}
    pooled = [run for runs in by_route.values() for run in runs]
    for name, runs in {**by_route, "all": pooled}.items():
        for reading in "bound", "classes", "rules":
            assert failures(runs, reading) <= most_failures(len(runs)), (name, reading)
    assert np.median([run["bound"] for run in pooled]) < 0.15  # a bound of 1 would never fail


@pytest.mark.parametrize(("name", "n_runs"), NAIVE.items())
def test_the_naive_reading_fails_and_ours_does_not(name, n_runs):
    runs = simulate(name, range(n_runs))
    assert failures(runs, "naive") > most_failures(n_runs) >= failures(runs, "bound")


@pytest.mark.parametrize("name", STUDIES)
def test_a_statement_holds_and_its_planted_fault_is_caught(name):
    runs = 200 if name == "rates on new rows" else 40
    sound, faulty = count_failures(name, runs)
    assert sound <= most_failures(runs) < faulty
