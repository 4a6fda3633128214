"""The sources' printed procedures, for comparison only."""

from typing import Any

from sklearn.base import clone


def published_bound(
    estimator: Any, X: Any, y: Any, *, procedure: str = "auto", **constants: Any
) -> float:
    """Give the number that the source's printed procedure gives. It is no guarantee."""
    return float(clone(estimator)._published_bound(X, y, procedure, **constants))
