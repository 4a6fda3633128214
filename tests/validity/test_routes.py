"""Every route to a bound holds, by a test that is seen to catch a leak in each of them.

Counting failures at 5% takes hundreds of fits. So a fit is asked how badly it fails: its *surprise*
is the largest ``k`` for which its bound at ``delta = exp(-k)`` is still false. A true bound's
surprise is at most an exponential variable, so a sum of them is at most a gamma variable (Fisher's
method). On noise that the model can overfit, a leak gives more than that in a single fit.
"""

import math
from collections import defaultdict
from functools import cache
from itertools import takewhile

import numpy as np
import pytest
from scipy import stats
from sklearn.base import clone

from sklearn_isca import GreedyTreeISCA, get_certificate
from sklearn_isca.bounds import certify
from tests.coverage import most_failures

from .routes import DELTA, PROBLEMS, ROUTES, fit_once, margin_at, run_once

SOUND = [name for name, route in ROUTES.items() if route.readings]
NAIVE = {"SelectKBest in front": 10, "every row copied 4 times": 10, "best of 10 seeds": 30}
NATS = (0.25, 0.5, 1, 1.5, 2, 3, 4, 6, 8, 12, 18)
N_RUNS = 4


def surprise(margin, reading):
    if reading == "rules":  # their limits come at one level only
        return -math.log(DELTA) * (margin(reading) < 0)
    return max(takewhile(lambda k: margin(reading, math.exp(-k)) < 0, NATS), default=0)


def most_surprise(n_runs):
    """True bounds add up to more in one study of 10,000."""
    return stats.gamma.isf(1e-4, n_runs)


def overfitting(route, penalty):
    """With ``penalty=1`` the search seeks whatever is priced too low, and with 0 it fits all."""
    problem = PROBLEMS["wide noise" if "wide noise" in route.problems else "noise to overfit"]
    if "penalty" in route.model.get_params(deep=False):
        route = route._replace(model=clone(route.model).set_params(penalty=penalty))
    return route, problem._replace(n_rows=PROBLEMS[route.problems[-1]].n_rows)


@cache
def fits(name):
    """Each route has seeds of its own, so that all the runs are independent."""
    route = ROUTES[name]
    plain = [(route, PROBLEMS[route.problems[end]]) for end in (0, -1)]
    runs = [*plain, overfitting(route, 1), overfitting(route, 0)]
    seeds = N_RUNS * SOUND.index(name) + np.arange(N_RUNS)
    models = [fit_once(*run, int(seed)) for run, seed in zip(runs, seeds, strict=True)]
    return [(model, margin_at(*run, model)) for run, model in zip(runs, models, strict=True)]


@pytest.mark.parametrize("name", SOUND)
def test_a_route_gives_every_reading_that_it_promises_and_they_hold(name):
    for reading in ROUTES[name].readings:
        assert sum(surprise(margin, reading) for _, margin in fits(name)) <= most_surprise(N_RUNS)


@pytest.mark.parametrize("name", SOUND)
def test_a_leak_in_a_route_is_caught(name):
    """The planted fault: the model learns from copies of the counted rows."""
    route, problem = overfitting(ROUTES[name], 1)
    if "holdout_size" in (grid := getattr(route.model, "param_grid", ())):  # too small to show it
        usual = clone(route.model).set_params(param_grid={**grid, "holdout_size": ["auto"]})
        route = route._replace(model=usual)
    route, total = route._replace(copies=(12, 12), passes_groups=False), 0
    for seed in range(N_RUNS):
        total += surprise(margin_at(route, problem, fit_once(route, problem, seed)), "bound")
        if total > most_surprise(N_RUNS):
            break
    assert total > most_surprise(N_RUNS)


def test_the_routes_of_each_theorem_hold_together_and_fail_if_the_search_is_not_paid():
    sound, unpaid = defaultdict(list), []
    for name in SOUND:
        route = ROUTES[name]
        for model, margin in fits(name):
            certificate = get_certificate(model, delta=DELTA, independent=route.independent)
            for reading in route.readings:
                sound[certificate.method, reading].append(surprise(margin, reading))
            if certificate.method != "holdout":
                free = certify([], n_samples=certificate.n_samples, n_errors=certificate.n_errors)
                unpaid.append(margin("bound") < certificate.bound - free.bound)
    for key, surprises in sound.items():
        assert sum(surprises) <= most_surprise(len(surprises)), key
    assert sum(unpaid) > most_failures(len(unpaid))


def test_the_bounds_are_tight_enough_to_fail():
    """A bound of 1 would pass every other test here."""
    margins = [margin for name in SOUND for _, margin in fits(name)[:2]]
    assert np.median([margin("bound") for margin in margins]) < 0.15
    assert np.mean([margin("bound", 0.5) < 0 for margin in margins]) > 0.1


def test_a_missing_reading_is_an_error():
    route = ROUTES["partial tree fitted at delta=0.5"]
    for reading in "classes", "rules":
        with pytest.raises(TypeError, match="NoneType"):
            run_once(route._replace(readings=(reading,)), PROBLEMS["signal"], 0)


def test_the_true_errors_are_those_of_fresh_rows():
    problem = PROBLEMS["signal"]
    model = GreedyTreeISCA(max_depth=1).fit(*problem.sample(0))
    X, y = problem._replace(n_rows=200_000).sample(1)
    wrong = model.predict(X) != y
    error, miss_rates = problem.true_errors(model)
    assert error == pytest.approx(wrong.mean(), abs=0.004)
    assert miss_rates == pytest.approx([wrong[y == label].mean() for label in (0, 1)], abs=0.006)


@pytest.mark.parametrize(("name", "n_runs"), NAIVE.items())
def test_the_naive_reading_fails_and_ours_does_not(name, n_runs):
    route = ROUTES[name]
    runs = [run_once(route, PROBLEMS[route.problems[0]], seed) for seed in range(n_runs)]
    assert sum(run["naive"] < 0 for run in runs) > most_failures(n_runs)
    for reading in route.readings:
        assert sum(run[reading] < 0 for run in runs) <= most_failures(n_runs)
