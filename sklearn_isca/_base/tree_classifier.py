"""What the estimators with a flat fitted tree offer once they are fitted."""

from __future__ import annotations

from typing import Any

from sklearn.utils.validation import check_is_fitted

from .._arrays import Floats, Ints
from .._search.tree import Tree
from .table_classifier import TableClassifier


class TreeClassifier(TableClassifier):
    _model_: Tree

    def predict_proba(self, X: Any) -> Floats:
        """Give the class shares of the training rows in each row's leaf.

        The bound covers ``predict`` alone, and says nothing about these. The predicted class
        always has the largest share: it is raised where it would not.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            Rows with the columns that ``fit`` saw.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            Weighted by ``class_weight``, in the order of ``classes_``.
        """
        table = self._read(X)
        return self._in_class_order(self._model_.predict_proba(table))

    def apply(self, X: Any) -> Ints:
        """Give the number of each row's leaf.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            Rows with the columns that ``fit`` saw.

        Returns
        -------
        ndarray of shape (n_samples,)
            Node numbers; the root is 0.
        """
        table = self._read(X)
        return self._model_.apply(table)

    def get_n_leaves(self) -> int:
        """Count the leaves.

        Returns
        -------
        int
            The number of leaves.
        """
        check_is_fitted(self)
        return self._model_.n_leaves

    def get_depth(self) -> int:
        """Count the splits on the longest path.

        Returns
        -------
        int
            The depth; 0 for a single leaf.
        """
        check_is_fitted(self)
        return int(self._model_.depths.max())
