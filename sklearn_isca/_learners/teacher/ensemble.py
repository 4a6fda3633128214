"""The teacher of ``teacher="auto"``: a few of scikit-learn's learners, weighed by validation."""

import math
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline

from ..._arrays import Array, Floats, Ints
from ..._input.table import Table
from .features import Standardizer

_FOLDS, _ENOUGH_TO_VALIDATE = 4, 800  # folds are tried until so many rows have been tested
_LEAST_ROWS_TO_VALIDATE = 16
_VOTES = 5
_MOST_CLASSES_TO_BOOST = 10  # boosting grows a tree for each class in each round
_MOST_ROWS_TIMES_CLASSES = 600_000  # a full tree of the forest keeps two numbers for each


class Ensemble:
    def __init__(self, standardizer: Standardizer, n_classes: int, seed: int) -> None:
        self._standardizer, self._n_classes, self._seed = standardizer, n_classes, seed

    def fit(self, table: Table, labels: Ints) -> None:
        features = self._standardizer(table)
        learners = _learners(features, self._n_classes, self._seed)
        votes = self._vote(learners, features, labels)
        self._members = [
            (count / votes.sum(), learner.fit(features, labels))
            for count, learner in zip(votes, learners, strict=True)
            if count
        ]

    def answer(self, table: Table) -> Floats:
        features, proba = self._standardizer(table), np.zeros((table.n_rows, self._n_classes))
        for share, learner in self._members:
            proba[:, learner.classes_] += share * learner.predict_proba(features)
        return proba

    def _vote(self, learners: list[Any], features: Array, labels: Ints) -> Ints:
        """Each vote goes to the learner that most lowers the mixture's squared error.

        This is known as ensemble selection.
        """
        if len(learners) == 1:
            return np.ones(1, dtype=np.int64)
        fold = np.random.default_rng(self._seed).permutation(len(labels)) % _FOLDS
        residuals: list[Floats] = []
        for tested in fold == np.arange(_FOLDS)[:, None]:
            seen = np.unique(labels[~tested])
            is_enough = sum(own.shape[1] for own in residuals) >= _ENOUGH_TO_VALIDATE
            if is_enough or len(seen) < 2 or len(labels) < _LEAST_ROWS_TO_VALIDATE:
                continue
            truth = labels[tested, None] == np.arange(self._n_classes)
            residuals.append(np.tile(truth.astype(np.float64), (len(learners), 1, 1)))
            for residual, learner in zip(residuals[-1], learners, strict=True):
                fitted = clone(learner).fit(features[~tested], labels[~tested])
                residual[:, seen] -= fitted.predict_proba(features[tested])
        votes = np.zeros(len(learners), dtype=np.int64)
        if not residuals:
            votes[0] = 1
            return votes
        flat = np.concatenate(residuals, axis=1).reshape(len(learners), -1)
        products = flat @ flat.T
        for _ in range(_VOTES):
            votes[(2 * products @ votes + products.diagonal()).argmin()] += 1
        return votes


def _learners(features: Array, n_classes: int, seed: int) -> list[Any]:
    """The first copes with any number of rows."""
    n_rows, spread = len(features), max(float(features.var(axis=0).sum()), 1e-6)
    leaf_rows = math.ceil(n_rows * n_classes / _MOST_ROWS_TIMES_CLASSES)
    forest = ExtraTreesClassifier(
        40, max_features=0.33, min_samples_leaf=leaf_rows, random_state=seed
    )
    if leaf_rows > 1:  # the others' time grows with the same product
        return [forest]
    kernel = Nystroem(gamma=1 / spread, n_components=min(200, n_rows // 2 + 1), random_state=seed)
    learners = [
        forest,
        LogisticRegression(),
        make_pipeline(kernel, LogisticRegression(C=30)),
        MLPClassifier(
            (64,),
            alpha=30 / n_rows,
            batch_size=min(256, n_rows // 4 + 1),
            learning_rate_init=0.01,
            max_iter=min(300_000 // n_rows, 60),
            random_state=seed,
        ),
    ]
    boosting = HistGradientBoostingClassifier(
        learning_rate=0.2,
        max_iter=40,
        max_leaf_nodes=12,
        min_samples_leaf=10,
        l2_regularization=1,
        early_stopping=False,
        random_state=seed,
    )
    return learners + [boosting] * (n_classes <= _MOST_CLASSES_TO_BOOST)
