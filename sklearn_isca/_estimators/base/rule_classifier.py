"""What the trees and the decision table share: a model that reads as a list of rules."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ..._arrays import Floats, Ints
from ..._description.describing import list_rules
from ..._render.model_picture import draw_model
from .sql_export import explain, export_sql
from .table_classifier import TableClassifier


class RuleClassifier(TableClassifier):
    export_sql = export_sql
    explain = explain

    def predict_proba(self, X: Any) -> Floats:
        """Estimate the class probabilities from the training rows in each row's leaf or cell.

        The bound covers ``predict`` alone, and says nothing about these. Without a
        ``cost_matrix``, the predicted class has the largest probability: it is raised where it
        would not.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            Rows with the columns that ``fit`` saw.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            Weighted by ``class_weight``, in the order of ``classes_``.
        """
        return self._probabilities(X)

    def apply(self, X: Any) -> Ints:
        """Give the number of each row's leaf.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            Rows with the columns that ``fit`` saw.

        Returns
        -------
        ndarray of shape (n_samples,)
            A tree's node numbers, or the lines of a table, from 0. The cells of a table that have
            no training rows share its last line.
        """
        table = self._read(X)
        return np.asarray(self._model_.apply(table))

    def get_n_leaves(self) -> int:
        """Count the leaves of a tree, or the lines of a table.

        Returns
        -------
        int
            A table has a line for each cell with training rows, and one more if a row can fall
            in another.
        """
        check_is_fitted(self)
        return int(self._model_.n_leaves)

    def get_depth(self) -> int:
        """Count the splits on a tree's longest path, or the bits of a table.

        Returns
        -------
        int
            The most questions that a row is asked; 0 for a single leaf.
        """
        check_is_fitted(self)
        return int(self._model_.depth)

    def plot(self, ax: Any = None, *, max_leaves: int = 128) -> Any:
        """Draw the model, with the number and the error limit of each leaf's rule.

        A tree runs from left to right, with a condition on each branch. A ring marks the branch
        that missing values take, and a subtree that predicts one class is drawn as one leaf. A
        table has a bar of training rows beside each cell. This needs matplotlib.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            Where to draw. By default, a new figure that is as large as the model needs.
        max_leaves : int, default=128
            Past this many, the branches or cells with fewest rows are left out.

        Returns
        -------
        matplotlib Axes
            The drawing.
        """
        return draw_model(self._record(), max_leaves, ax)

    def export_rules(self) -> list[dict[str, Any]]:
        """List the rules of :meth:`export_text` as plain data.

        Returns
        -------
        list of dict
            One for each rule, with these keys:

            ``rule``
                Its number in the text and in the picture, from 1.
            ``leaves``
                The values of :meth:`apply` that it covers.
            ``conditions``
                A list of strings. A row meets the rule if it meets all of them.
            ``prediction``
                A label from ``classes_``, or the text of the formula in a polynomial leaf.
            ``rows``, ``errors``
                Its training rows, and how many of them it gets wrong. Held-out rows are left out.
            ``error_bound``
                A limit on the true error rate among the rows that meet it. With probability at
                least ``1 - delta``, the limits of all rules hold. It is ``None`` if the theorem
                gives no such limits, or if the model was fitted by a release without them.
        """
        return list_rules(self._record()).records()
