"""Searches and comparisons give the same results when joblib hands their fits to a cluster."""

import os

import numpy as np
from joblib import parallel_config
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_isca import GreedyTreeISCA, bound_scorer, compare_with_cart, get_certificate


def tasks_run(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_a_grid_search(client, messy):
    X, y = messy[0][["a", "b"]][:300], messy[1][:300]
    search = GridSearchCV(
        make_pipeline(StandardScaler(), GreedyTreeISCA()),
        {"greedytreeisca__penalty": [0.1, 1], "greedytreeisca__bound": ["auto", "holdout"]},
        scoring={"bound": bound_scorer(), "process": lambda *_: os.getpid()},
        refit="bound",
        cv=2,
    )
    here = clone(search).fit(X, y)
    with parallel_config(backend="dask"):
        there = clone(search).set_params(n_jobs=2).fit(X, y)
    assert set(there.cv_results_["split0_test_process"]) <= set(client.run(os.getpid).values())
    np.testing.assert_equal(*(s.cv_results_["mean_test_bound"] for s in (there, here)))
    assert get_certificate(there) == get_certificate(here)


def test_the_comparison(client, messy, capsys):
    frame = messy[0][["b", "code"]][:300], messy[1][:300]
    here = compare_with_cart(GreedyTreeISCA(), *frame, cv=2)
    before = tasks_run(client)
    with parallel_config(backend="dask"):
        there = compare_with_cart(GreedyTreeISCA(), *frame, cv=2, n_jobs=2, verbose=1)
    assert tasks_run(client) > before
    np.testing.assert_equal([run[:5] for run in there.runs], [run[:5] for run in here.runs])
    assert "6 of 6" in capsys.readouterr().out
