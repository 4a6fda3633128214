"""What the estimators with a flat fitted tree offer once they are fitted."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from ..._arrays import Floats
from ..._description.describing import list_rules
from ..._description.structure import gini_importances, paths_to, spreads_in_sums
from ..._export.float32 import compare_on, survey_float32
from ..._export.sklearn_copy import copy_tree
from ..._input.table import Table
from ..._learners.smoothing import smoothed
from ..._learners.training import TrainingData
from ..._models.tree import Tree
from ..._parameters import BOOLEAN
from .rule_classifier import RuleClassifier


class TreeClassifier(RuleClassifier):
    _model_: Tree
    _spreads_: Mapping[int, float] = MappingProxyType({})  # files of format 1 have none

    def _after_fit(self, table: Table, searched: TrainingData) -> None:
        self._model_ = self._with_probabilities(self._model_, searched)
        self._float32_survey_ = survey_float32(self._model_.refined or self._model_, table)
        self._spreads_ = spreads_in_sums(self._model_, searched.book.table)

    def _with_probabilities(self, tree: Tree, searched: TrainingData) -> Tree:
        return smoothed(tree)

    def predict_log_proba(self, X: Any) -> Floats:
        """Give the natural logarithm of :meth:`predict_proba`.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            Rows with the columns that ``fit`` saw.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            In the order of ``classes_``. A probability of 0 gives minus infinity.
        """
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(self.predict_proba(X)))

    @property
    def n_classes_(self) -> int:
        """The number of classes.

        Returns
        -------
        int
            The length of ``classes_``.
        """
        check_is_fitted(self)
        return len(self.classes_)

    def decision_path(self, X: Any) -> sparse.csr_matrix:
        """Mark the nodes that each row passes through.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            Rows with the columns that ``fit`` saw.

        Returns
        -------
        sparse matrix of shape (n_samples, n_nodes)
            In CSR format, with a 1 for each node from the root to the row's leaf.
        """
        leaves = self.apply(X)
        return paths_to(self._model_, leaves)

    @property
    def feature_importances_(self) -> Floats:
        """Each column's share of the fall in Gini impurity over all splits.

        It is measured on the rows that the search saw, and the bound says nothing about it. The
        columns of a weighted sum share its fall in proportion to their weight times their spread.

        Returns
        -------
        ndarray of shape (n_features,)
            They sum to 1, or are all 0 if no split lowers the impurity.
        """
        check_is_fitted(self)
        return gini_importances(self._model_, self._spreads_)

    def export_text(self, *, show_missing: bool = True) -> str:
        """Write the classifier as rules, of which every possible row meets exactly one.

        A rule has one condition for each column or weighted sum, and neighbouring leaves of one
        class become one rule. Thresholds and weights are exact, and the rules show where missing
        values and new categories go.

        Parameters
        ----------
        show_missing : bool, default=True
            With ``False`` the rules are shorter, and hold only for rows without missing values.
            They keep their numbers, and their counts and limits still cover all rows.

        Returns
        -------
        str
            The rules, each with how many of its training rows it gets right, a limit on its true
            error rate, and its number. :meth:`export_rules` has the same as data.
        """
        BOOLEAN.check("show_missing", show_missing)
        return list_rules(self._record()).text(show_missing=show_missing)

    def to_sklearn(self, X: Any = None) -> Any:
        """Copy the tree into scikit-learn's own classes, for ``plot_tree``, shap or skl2onnx.

        scikit-learn rounds its input to float32, so the copy can differ on a value that
        float32 cannot tell from a cut. The certificate is about the original.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame, optional
            Rows on which to look for such values, and for missing and infinite ones. By default,
            the training rows: ``fit`` looks at 10,000 of them, or at all if some cut may be finer
            than float32.

        Returns
        -------
        DecisionTreeClassifier or Pipeline
            A fitted tree that takes the same ``X``. If some column holds categories or times,
            it is the last step of a pipeline, behind an encoder.

        Raises
        ------
        ValueError
            If no such tree can predict the same: float32 merges values that this one tells
            apart, it cuts a column of times or a weighted sum, or its leaves are not constant.

        Warns
        -----
        UserWarning
            If the copy differs on a few of those rows, if they hold infinite values, which it
            cannot take, or if they hold missing values that skl2onnx would route wrongly.
        """
        check_is_fitted(self)
        tree, survey = self._model_.refined or self._model_, self._float32_survey_
        if X is not None:
            survey = compare_on(tree, self._read(X), survey.wide_columns)
        return copy_tree(
            tree,
            survey,
            getattr(self, "feature_names_in_", None),
            self.classes_,
            self._class_places_,
        )
