"""What the estimators that certify another estimator have in common."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from sklearn.base import MetaEstimatorMixin, clone, is_classifier
from sklearn.dummy import DummyClassifier
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from ..._arrays import Array, Floats, Ints
from ..._data import read_labels
from ..._data.moved_columns import refuse_moved_columns
from ..._data.sampling import draw_rows
from ..._parameters import Rule
from ...bounds import STANDARD_ASSUMPTIONS
from .certified import CertifiedClassifier
from .frozen_parts import frozen_parts

ROW_BY_ROW = (
    "The wrapped estimator learns only from the rows that its fit is handed, "
    "and its prediction for a row depends on that row alone."
)

_PROBE_ROWS = 64
_PROBE_BATCHES = (1, 2, 4, 8, 24)  # where the probe is cut
_PROBE_TIES = 3  # rounding may break a tie another way in a batch of another size


def _is_classifier(estimator: Any) -> bool:
    is_estimator = hasattr(estimator, "__sklearn_tags__") and not isinstance(estimator, type)
    return is_estimator and is_classifier(estimator)


def take_rows(X: Any, rows: Ints) -> Any:
    """A copy of these rows of what ``_read_training`` returned, in the same container.

    An estimator may overwrite its input, so each copy serves one call.
    """
    if isinstance(X, (list, tuple)):
        return [X[row] for row in rows.tolist()]
    if hasattr(X, "iloc"):
        return X.iloc[rows].copy() if len(rows) == len(X) else X.iloc[rows]  # all may be a view
    return X.take(rows) if _is_arrow(X) else X[rows]


def _is_arrow(X: Any) -> bool:
    return type(X).__module__.startswith("pyarrow")


def _indexable(X: Any) -> Any:
    if sparse.issparse(X):
        return X if X.format in ("csr", "csc") else X.tocsr()
    if hasattr(X, "__array__") and not hasattr(X, "__getitem__"):
        return np.asarray(X)
    is_sized = len(X.shape) > 0 if hasattr(X, "shape") else hasattr(X, "__len__")
    if isinstance(X, (str, bytes, Mapping)) or not (is_sized and hasattr(X, "__getitem__")):
        raise TypeError(
            f"X must be an array, a data frame or a list of rows, not {type(X).__name__}."
        )
    return X if hasattr(X, "shape") or isinstance(X, (list, tuple)) else list(X)


def _has_columns(X: Any) -> bool:
    return len(getattr(X, "shape", ())) == 2


class _OneClass(DummyClassifier):
    """Stands in where the sample has one class, which most estimators refuse."""

    def decision_function(self, X: Any) -> Floats:
        return np.asarray(self.predict_proba(X))


def _offers(method: str) -> Callable[[Any], bool]:
    def check(wrapper: Any) -> bool:
        fitted = getattr(wrapper, "estimator_", None)
        is_real = fitted is not None and not isinstance(fitted, _OneClass)
        return hasattr(fitted if is_real else wrapper.estimator, method)

    return check


class WrapperClassifier(MetaEstimatorMixin, CertifiedClassifier):
    """A subclass's ``_fit`` calls ``_read_training``, ``_fit_clone`` and ``_keep``.

    It then sets ``certificate_``, with ``_assumptions()``.
    """

    _rules: ClassVar[dict[str, Rule]] = {
        **CertifiedClassifier._rules,
        "estimator": Rule(_is_classifier, "a scikit-learn classifier, or a pipeline ending in one"),
    }

    estimator: Any
    estimator_: Any

    def _read_training(self, X: Any, y: Any) -> tuple[Any, Ints]:
        """Set ``classes_``. Return ``X`` for ``take_rows``, and each label's place in it."""
        if get_tags(self.estimator).input_tags.pairwise:
            raise ValueError(
                "A precomputed kernel or distance matrix cannot be certified, because each of its "
                "rows depends on all the training rows. Pass the features, and let the estimator "
                "compute it."
            )
        X = _indexable(X)
        n_rows = X.shape[0] if hasattr(X, "shape") else len(X)
        if n_rows == 0:
            raise ValueError("X has 0 rows, and needs at least one.")
        if _has_columns(X):
            validate_data(self, X, skip_check_array=True)
        self.classes_, labels = read_labels(y, n_rows)
        return X, labels

    def _fit_clone(self, X: Any, labels: Ints, rows: Ints, seed: int) -> Any:
        """Fit on these rows alone, of which there is at least one.

        Always a new clone, so that ``warm_start`` carries nothing over from other rows.
        """
        y = self.classes_[labels[rows]]
        if (y == y[0]).all():
            return _OneClass().fit(np.zeros((len(y), 1)), y)
        estimator = clone(self.estimator)
        unseeded = [
            name
            for name, value in estimator.get_params().items()
            if name.rpartition("__")[2] == "random_state" and value is None
        ]
        if unseeded:
            seeds = np.random.default_rng(seed).integers(2**31 - 1, size=len(unseeded))
            estimator.set_params(**dict(zip(sorted(unseeded), seeds.tolist(), strict=True)))
        estimator.fit(take_rows(X, rows), y)
        return estimator

    def _predict_places(self, fitted: Any, X: Any) -> Ints:
        """Each prediction's place in ``classes_``, or -1 for a label that ``y`` lacks."""
        predicted = np.asarray(fitted.predict(X)).ravel()
        places = np.minimum(self.classes_.searchsorted(predicted), len(self.classes_) - 1)
        return np.where(self.classes_[places] == predicted, places, -1)

    def _keep(self, fitted: Any, X: Any, predicted: Ints, rows: Ints | None = None) -> None:
        """Set ``estimator_``. ``predicted`` is what it gave for ``rows`` of ``X``, or for all.

        A few of them are predicted again in other batches. That catches most estimators whose
        ``predict`` is random or reads the other rows; it proves nothing, hence ``ROW_BY_ROW``.
        """
        probe = draw_rows(len(predicted), min(len(predicted), _PROBE_ROWS), seed=0)[::-1]
        n_changed = 0
        for batch in filter(len, np.split(probe, _PROBE_BATCHES)):
            again = self._predict_places(
                fitted, take_rows(X, batch if rows is None else rows[batch])
            )
            n_changed += int((again != predicted[batch]).sum())
        if n_changed > _PROBE_TIES:
            raise ValueError(
                f"The wrapped estimator changed {n_changed} of {len(probe)} predictions when the "
                "same rows came in other batches. A bound needs a predict that is not random and "
                "that treats each row on its own."
            )
        self.estimator_ = fitted
        if not _has_columns(X) and not isinstance(fitted, _OneClass):
            n_features = getattr(fitted, "n_features_in_", None)
            if n_features is not None:
                self.n_features_in_ = n_features

    def _assumptions(self) -> tuple[str, ...]:
        frozen = dict(frozen_parts(self.estimator, "estimator"))
        unseen = (f"What is frozen in {name!r} learnt nothing from these rows." for name in frozen)
        return (*STANDARD_ASSUMPTIONS, ROW_BY_ROW, *unseen)

    def _checked(self, X: Any) -> Any:
        check_is_fitted(self, "certificate_")
        if _has_columns(X):
            names = (
                getattr(X, "column_names", None) if _is_arrow(X) else getattr(X, "columns", None)
            )
            if names is not None:
                refuse_moved_columns(getattr(self, "feature_names_in_", ()), list(names))
            validate_data(self, X, skip_check_array=True, reset=False)
        return X

    def predict(self, X: Any) -> Array:
        """Predict a class for each row. This is the classifier that the bound is about.

        Parameters
        ----------
        X : array-like, sparse matrix, data frame or list
            Rows as the wrapped estimator takes them.

        Returns
        -------
        ndarray of shape (n_samples,)
            Labels from ``classes_``.
        """
        X = self._checked(X)
        return np.asarray(self.estimator_.predict(X)).ravel()

    @available_if(_offers("predict_proba"))
    def predict_proba(self, X: Any) -> Floats:
        """Give the wrapped estimator's class probabilities. The bound says nothing about these.

        Parameters
        ----------
        X : array-like, sparse matrix, data frame or list
            Rows as the wrapped estimator takes them.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            In the order of ``classes_``; 0 for a class that ``estimator_`` never saw.
        """
        X = self._checked(X)
        return self._in_class_order(np.asarray(self.estimator_.predict_proba(X)), 0.0)

    @available_if(_offers("decision_function"))
    def decision_function(self, X: Any) -> Floats:
        """Give the wrapped estimator's scores. The bound says nothing about these.

        Parameters
        ----------
        X : array-like, sparse matrix, data frame or list
            Rows as the wrapped estimator takes them.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_classes)
            In the order of ``classes_``. A class that ``estimator_`` never saw scores lowest.
        """
        X = self._checked(X)
        scores = np.asarray(self.estimator_.decision_function(X))
        if np.array_equal(self.estimator_.classes_, self.classes_):
            return scores
        if scores.ndim == 1:
            scores = np.column_stack([-scores, scores])
        if scores.shape[1] != len(self.estimator_.classes_):
            raise ValueError(
                "The wrapped estimator saw only some of the classes, and its scores are not one "
                "for each class. Call estimator_.decision_function to get them as they are."
            )
        scores = self._in_class_order(scores, scores.min(axis=1, keepdims=True) - 1)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def _in_class_order(self, scores: Floats, fill: float | Floats) -> Floats:
        seen = np.asarray(self.estimator_.classes_)
        if np.array_equal(seen, self.classes_):
            return scores
        laid_out = np.full((len(scores), len(self.classes_)), fill)
        is_listed = np.isin(seen, self.classes_)  # a frozen estimator may know other classes
        laid_out[:, self.classes_.searchsorted(seen[is_listed])] = scores[:, is_listed]
        return laid_out

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if _is_classifier(self.estimator):
            wrapped = get_tags(self.estimator)
            tags.input_tags = replace(wrapped.input_tags)
            if wrapped.classifier_tags is not None:
                tags.classifier_tags.multi_class = wrapped.classifier_tags.multi_class
                tags.classifier_tags.poor_score = wrapped.classifier_tags.poor_score
        return tags
