"""Whatever is printed, exported or predicted comes from the fit, and not from later settings."""

import copy
import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.svm import LinearSVC

import sklearn_isca as isca

from .test_checking import ESTIMATORS, WITH_COSTS, X, Y, _fitted

ON_ROWS = ["predict", "predict_proba", "decision_function", "apply", "explain", "accepts", "points"]
PLAIN = ["export_text", "export_rules", "export_sql", "get_depth", "get_n_leaves"]
ONE_OF_EACH = {type(estimator): name for name, estimator in reversed(ESTIMATORS.items())}


class Unread:
    """Stands for any new value of a parameter. Code that reads it fails, or gives other output."""

    def __bool__(self):
        raise AssertionError("A parameter was read after the fit.")

    __eq__ = __hash__ = __repr__ = __format__ = lambda self, *_: bool(self)


def evidence(model):
    found = {
        name: getattr(model, name)(X[:50]).tolist() for name in ON_ROWS if hasattr(model, name)
    }
    found |= {name: getattr(model, name)() for name in PLAIN if hasattr(model, name)}
    return found | {
        "target": model._record().target,
        "certificate": str(isca.get_certificate(model)),
        "metrics": str(isca.bound_metrics(model, X, Y)),
        "audit": str(isca.audit(model, X[:99], Y[:99], ["recall"])),
        "importances": np.asarray(getattr(model, "feature_importances_", 0)).tolist(),
        "check": isca.check_certificate(model, X, Y),
    }


@pytest.mark.parametrize("name", [*ONE_OF_EACH.values(), "taught", "greedy hold-out", *WITH_COSTS])
def test_no_parameter_is_read_after_the_fit(name):
    model = copy.deepcopy(_fitted(name))
    before = evidence(model)
    others = {parameter: Unread() for parameter in model.get_params(deep=False)}
    if "estimator" in others:  # scikit-learn asks it for the wrapper's tags
        others["estimator"] = LinearSVC()
    vars(model).update(others)
    assert evidence(model) == before


def test_settings_that_are_changed_in_place_do_not_reach_the_fit():
    weights = {"low": 2}
    tree = isca.GreedyTreeISCA(class_weight=weights).fit(X, Y)
    weights["low"] = 5
    wrapper = clone(ESTIMATORS["selective"]).fit(X, Y).set_params(estimator__C=1e-4, max_error=1e-3)
    for model in tree, pickle.loads(pickle.dumps(wrapper)):
        assert isca.check_certificate(model, X, Y)
    assert model._record().target.goal == "An error rate of at most 0.1"
