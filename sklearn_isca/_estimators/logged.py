"""A classifier that reads its answers from a log."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if

from .._arrays import Array, Floats
from .._input.containers import column_names
from .._input.labels import read_labels, read_predictions


class LoggedClassifier(ClassifierMixin, BaseEstimator):
    """Read the answers of any model, or any person, from columns of a data frame.

    It needs no ``fit``, and counts as frozen in the wrappers. So a file of predictions can be
    audited, monitored, certified and reported on. Whatever made the log must have learnt nothing
    from its rows.

    Parameters
    ----------
    prediction : str
        The name of the column of predicted labels. An answer that is missing, or that is no class,
        counts as an error.
    probability : str or list of str, optional
        The column that holds the probability of the second of two classes, or a column for each
        class.
    classes : list of labels, optional
        The classes, in the order of ``probability`` and of any ``cost_matrix``. By default, the
        sorted labels of the ``y`` that the log is compared with.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        ``classes``, or else those that ``fit`` saw.

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn_isca import LoggedClassifier, audit
    >>> log = pd.DataFrame({"answer": ["yes", "no", "no", "no idea"] * 100})
    >>> audit(LoggedClassifier("answer"), log, ["yes", "no", "no", "no"] * 100).estimates
    {'error': 0.25}
    """

    _reads_a_log = True

    def __init__(self, prediction: Any, probability: Any = None, *, classes: Any = None) -> None:
        self.prediction = prediction
        self.probability = probability
        self.classes = classes

    def fit(self, X: Any = None, y: Any = None) -> Self:
        """Learn nothing but the list of classes, if ``classes`` does not give it.

        Parameters
        ----------
        X : data frame, optional
            Not read.
        y : array-like of shape (n_samples,), optional
            Class labels.

        Returns
        -------
        self
            This classifier.
        """
        if y is not None:
            self._labels_ = read_labels(y, len(y))[0]
        return self

    @property
    def classes_(self) -> Array:
        """The classes."""
        if self.classes is None:
            return self._labels_
        is_list = np.ndim(self.classes) == 1 and len(set(self.classes)) == len(self.classes) > 1
        if not is_list:
            raise ValueError(
                f"classes must list two or more different labels: {self.classes!r:.200}."
            )
        classes, places = read_labels(self.classes, len(self.classes))
        return np.asarray(classes[places])

    def predict(self, X: Any) -> Array:
        """Give the logged answers.

        Parameters
        ----------
        X : data frame
            With the column ``prediction``.

        Returns
        -------
        ndarray of shape (n_samples,)
            The column's values. Text that spells a class, such as ``"1"``, becomes that class.
        """
        answers = np.array(_column(X, self.prediction, "prediction"))
        classes = np.asarray(getattr(self, "classes_", ["none listed"])).tolist()
        if answers.dtype.kind not in "OU" or isinstance(classes[0], str) or not len(answers):
            return answers
        # One refusal turns a file's whole column of numbers into text.
        spelt, (levels, places) = {str(c): c for c in classes}, read_predictions(answers)
        return np.array([*(spelt.get(a, a) for a in levels.tolist()), None], dtype=object)[places]

    @available_if(lambda log: log.probability is not None)
    def predict_proba(self, X: Any) -> Floats:
        """Give the logged probabilities.

        Parameters
        ----------
        X : data frame
            With the columns of ``probability``.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            In the order of ``classes_``.
        """
        names = list(self.probability) if np.ndim(self.probability) else [self.probability]
        columns = [_probabilities(X, name) for name in names]
        columns = [1 - columns[0], *columns] if len(names) == 1 else columns
        n_classes = len(getattr(self, "classes_", columns)) or 2
        if n_classes != len(columns):
            raise ValueError(
                "probability must name one column for two classes, or a column for each class; "
                f"got {self.probability!r:.200} for {n_classes} classes."
            )
        return np.column_stack(columns)

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def _column(X: Any, name: Any, role: str) -> Any:
    if np.ndim(name) or column_names(X).count(name) != 1:
        raise ValueError(
            f"{role} names the column {name!r:.80}, and X must be a data frame with exactly one "
            f"such column. Its columns are {column_names(X)!r:.200}."
        )
    return X[name]


def _probabilities(X: Any, name: Any) -> Floats:
    column = _column(X, name, "probability")
    try:
        values = np.asarray(column, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"The column {name!r} must hold a probability in every row: {error}."
        ) from None
    if (is_bad := ~((values >= 0) & (values <= 1))).any():
        raise ValueError(
            f"A probability must lie between 0 and 1, and the column {name!r} holds "
            f"{values[is_bad.argmax()]} in row {is_bad.argmax():,}."
        )
    return values
