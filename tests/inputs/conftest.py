"""Every test here runs on every estimator that it can touch."""

from functools import partial

import pytest

import sklearn_isca

ON_TABLES = [
    "GreedyTreeISCA",
    "ProjectionHistogramISCA",
    "DyadicDecisionTreeClassifier",
    "BoundedPerceptron",
    "BoundedNearestNeighbor",
]
WITH_RULES = ON_TABLES[:3]
WRAPPERS = ["HoldoutCertifier", "SearchCorrectClassifier"]
HELD_OUT = [f"{name}-holdout" for name in ON_TABLES]
PARTIAL = [f"{name}-partial" for name in ON_TABLES[:2]]


def factory(request):
    name, _, mode = request.param.partition("-")
    kind = getattr(sklearn_isca, name)
    if name in WRAPPERS:
        return partial(kind, sklearn_isca.BoundedNearestNeighbor())
    settings = {"criterion": "error"} if mode == "partial" else {}
    return partial(kind, bound=mode or "auto", **settings)


@pytest.fixture(params=ON_TABLES + HELD_OUT + PARTIAL + WRAPPERS)
def make(request):
    """Each estimator in each mode."""
    return factory(request)


@pytest.fixture(params=ON_TABLES + WRAPPERS)
def make_default(request):
    return factory(request)


@pytest.fixture(params=ON_TABLES)
def make_on_tables(request):
    return factory(request)


@pytest.fixture(params=WITH_RULES)
def make_with_rules(request):
    return factory(request)
