"""The baseline: scikit-learn's tree on one-hot columns, with its size cross-validated."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.tree import DecisionTreeClassifier

from .._arrays import Array
from .._binning.code_book import build_code_book
from .._input.table import Table, read_table

_LEAF_LIMITS = [2**power for power in range(1, 12)]
_LEAF_SIZES = [1, 10, 50]  # small leaves spoil probabilities, which most scores read
_FOLDS = 5
_MOST_INDICATORS = 256  # for one column: its commonest categories
_LARGEST = 1e30  # CART works in float32, and sums its input to look for missing values


class TunedCART(ClassifierMixin, BaseEstimator):
    """Reads every table that the package's trees read, so that both meet the same input."""

    def __init__(self, random_state: int = 0, scoring: Any = None) -> None:
        self.random_state = random_state
        self.scoring = scoring

    def fit(self, X: Any, y: Any) -> Self:
        table = read_table(X)
        self.encoder_ = build_code_book(table, np.zeros(table.n_rows, dtype=np.int16)).encoder
        self.tree_ = DecisionTreeClassifier(random_state=self.random_state)
        features = self._features(table)
        if table.n_rows < _FOLDS:
            self.tree_.fit(features, y)
        else:
            # Not stratified, since a class may have fewer rows than there are folds.
            folds = KFold(_FOLDS, shuffle=True, random_state=self.random_state)
            grid = {"max_leaf_nodes": [limit for limit in _LEAF_LIMITS if limit < 2 * table.n_rows]}
            if self.scoring is not None:
                grid["min_samples_leaf"] = _LEAF_SIZES
            # One job, or a cluster would share out the folds and flatter the fit time.
            search = GridSearchCV(self.tree_, grid, scoring=self.scoring, cv=folds, n_jobs=1)
            self.tree_ = search.fit(features, y).best_estimator_
        self.classes_ = self.tree_.classes_
        return self

    def predict(self, X: Any) -> Array:
        return np.asarray(self.tree_.predict(self._features(read_table(X))))

    def predict_proba(self, X: Any) -> Array:
        return np.asarray(self.tree_.predict_proba(self._features(read_table(X))))

    def get_n_leaves(self) -> int:
        return int(self.tree_.get_n_leaves())

    def _features(self, table: Table) -> Any:
        if table.is_sparse and (np.abs(table.matrix.data) <= _LARGEST).all():
            return sparse.csr_matrix(table.matrix)  # CART takes missing values only if dense
        values = self.encoder_.encode(table)
        categories = self.encoder_.categories
        parts = [np.delete(values, list(categories), axis=1).clip(-_LARGEST, _LARGEST)]
        for index, levels in categories.items():
            codes = values[:, [index]]
            parts += [codes == np.arange(min(len(levels), _MOST_INDICATORS)), np.isnan(codes)]
        return np.concatenate(parts, axis=1, dtype=np.float32)
