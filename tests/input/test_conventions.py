"""scikit-learn's own checks, with no expected failures."""

import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    check_estimator,
)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_check_estimator(make):
    estimator = make()
    if hasattr(estimator, "estimator"):
        estimator.set_params(estimator=LogisticRegression())
    if getattr(estimator, "bound", None) == "partial":
        estimator.set_params(bound="auto")  # the checks set class_weight, which "partial" refuses
    results = check_estimator(estimator, on_fail=None)
    assert len(results) > 40
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}
    check_dataframe_column_names_consistency(type(estimator).__name__, estimator)
