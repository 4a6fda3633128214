"""Steps that get_certificate does not know."""

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import (
    StandardScaler,
)

from sklearn_isca import GreedyTreeISCA


class SlyScaler(StandardScaler):
    pass


class SlyPipeline(Pipeline):
    pass


class SlyTree(GreedyTreeISCA):
    pass


class Doubler(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return 2 * X

    def fit_resample(self, X, y):
        return np.repeat(X, 2, axis=0), np.repeat(y, 2)


def behind(step, last=None):
    step = step if isinstance(step, str) or step is None else clone(step)
    return Pipeline([("front", step), ("tree", GreedyTreeISCA() if last is None else last)])
