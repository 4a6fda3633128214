"""Every test here runs on every estimator that it can touch."""

import warnings
from functools import partial

import pytest
from sklearn.naive_bayes import BernoulliNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import sklearn_isca

ON_TABLES = [
    "GreedyTreeISCA",
    "ProjectionHistogramISCA",
    "DyadicDecisionTreeClassifier",
    "BoundedPerceptron",
    "BoundedNearestNeighbor",
    "ScorecardISCA",
]
WITH_RULES = ON_TABLES[:3]
WRAPPERS = ["HoldoutCertifier", "SearchCorrectClassifier"]
WITH_THRESHOLD = ["CertifiedThresholdClassifier", "SelectiveClassifier"]
FOREIGN = [f"{name}-foreign" for name in WRAPPERS + WITH_THRESHOLD]
HELD_OUT = [f"{name}-holdout" for name in ON_TABLES]
PARTIAL = [f"{name}-partial" for name in ON_TABLES[:2]]


@pytest.fixture(autouse=True)
def _allow_missed_targets():
    """The tables here are too small for most targets."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* cannot be certified from")
        yield


def card(*, bound, **settings):
    """The others' "auto" learns from all rows."""
    return sklearn_isca.ScorecardISCA(bound=bound.replace("auto", "full"), **settings)


def factory(request):
    name, _, mode = request.param.partition("-")
    kind = getattr(sklearn_isca, name)
    if mode == "foreign":  # an estimator that itself says nothing about its input
        return partial(kind, make_pipeline(OneHotEncoder(handle_unknown="ignore"), BernoulliNB()))
    if name in WITH_THRESHOLD:
        return partial(kind, sklearn_isca.GreedyTreeISCA())
    if name in WRAPPERS:
        return partial(kind, sklearn_isca.BoundedNearestNeighbor())
    if name == "ScorecardISCA":
        return partial(card, bound=mode or "auto")
    settings = {"criterion": "error"} if mode == "partial" else {}
    return partial(kind, bound=mode or "auto", **settings)


@pytest.fixture(params=ON_TABLES + HELD_OUT + PARTIAL + WRAPPERS + WITH_THRESHOLD)
def make(request):
    """Each estimator in each mode."""
    return factory(request)


@pytest.fixture(
    params=[*ON_TABLES[:-1], *HELD_OUT[:-1], *PARTIAL, *WRAPPERS, "SelectiveClassifier"]
)
def make_multiclass(request):
    """Those that take any number of classes."""
    return factory(request)


@pytest.fixture(params=ON_TABLES + WRAPPERS)
def make_default(request):
    return factory(request)


@pytest.fixture(params=ON_TABLES + WRAPPERS + WITH_THRESHOLD)
def make_ours(request):
    """Every class, with one of ours inside the wrappers."""
    return factory(request)


@pytest.fixture(params=ON_TABLES + FOREIGN)
def make_any(request):
    """Every class, with one of scikit-learn's inside the wrappers."""
    return factory(request)


@pytest.fixture(params=ON_TABLES)
def make_on_tables(request):
    return factory(request)


@pytest.fixture(params=WITH_RULES)
def make_with_rules(request):
    return factory(request)
