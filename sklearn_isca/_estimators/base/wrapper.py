"""What the estimators that certify another estimator have in common."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import MetaEstimatorMixin, clone, is_classifier
from sklearn.dummy import DummyClassifier
from sklearn.utils import Tags, assert_all_finite, get_tags
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from ..._arrays import Array, Floats, Ints
from ..._fits.record import WrappedFit, is_ours
from ..._fits.route import frozen_parts, is_frozen, last_step, refuse_rows_of_frozen_parts
from ..._fits.rows import LabelledRows
from ..._input.containers import count_rows, has_columns, indexable, is_empty, take_rows
from ..._input.labels import check_label_types, places_of, read_labels, read_predictions
from ..._input.table import with_names
from ..._learners.foreign import seeded_clone, stoppable
from ..._models.model import Outcomes
from ..._parameters import Constraint
from ..._sampling.row_split import KEYED_FORMAT, RowDraw, RowSplit
from ..._sampling.sizes import draw_rows, holdout_rows
from ...bounds import Certificate, Record
from ...bounds._internal import Tally, assume
from .certified import CertifiedClassifier, shared_fields
from .fit_parameters import route_fit_parameters, take_fit_parameters
from .subject import describe_fit
from .training_checks import check_wrapped_training

_COPIED_ROWS = 2**16  # at a time
_PROBE_ROWS = 64
_PROBE_BATCHES = (1, 2, 4, 8, 24)  # where the probe is cut
_PROBE_TIES = 3  # rounding may break a tie another way in a batch of another size


def _is_classifier(estimator: Any) -> bool:
    is_estimator = hasattr(estimator, "__sklearn_tags__") and not isinstance(estimator, type)
    return is_estimator and is_classifier(estimator)


class _OneClass(DummyClassifier):
    """Stands in where the sample has one class, which most estimators refuse."""

    def decision_function(self, X: Any) -> Floats:
        return np.asarray(self.predict_proba(X))


def _offers(method: str) -> Callable[[Any], bool]:
    def check(wrapper: Any) -> bool:
        fitted = getattr(wrapper, "estimator_", None)
        is_real = fitted is not None and not isinstance(fitted, _OneClass)
        settings = getattr(wrapper, "_settings_", vars(wrapper))
        return hasattr(fitted if is_real else settings["estimator"], method)

    return check


class WrapperClassifier(MetaEstimatorMixin, CertifiedClassifier):
    """A subclass's ``_fit(X, y, draw, params)`` calls ``_read_training``, then ``_hold_out`` or
    ``_fit_clone``, and then ``_keep`` and ``_certify_wrapped``.
    """

    _rules: ClassVar[dict[str, Constraint]] = {
        **CertifiedClassifier._rules,
        "estimator": Constraint(
            _is_classifier, "a scikit-learn classifier, or a pipeline ending in one"
        ),
    }

    estimator: Any
    estimator_: Any

    def fit(self, X: Any, y: Any, groups: Any = None, **fit_params: Any) -> Self:
        """Fit the wrapped estimator, and certify it.

        If the fit fails or is interrupted, the estimator stays as it was.

        Parameters
        ----------
        X : array-like, sparse matrix, data frame or list
            Independent draws from the population that will be predicted.
        y : array-like of shape (n_samples,)
            Their class labels.
        groups : array-like of shape (n_samples,), optional
            Rows with the same value, such as one patient's visits, may depend on each other.
            The bound is then about a random row of a new group, and ``reference_size`` and
            ``holdout_size`` count groups. A wrapped estimator that uses groups gets them too.
        **fit_params : dict
            Passed on to the wrapped estimator's ``fit``. One with a value for each row is cut
            down to the rows that the estimator is fitted on. ``sample_weight`` then shapes
            that fit alone: the bound counts every row once.

        Returns
        -------
        self
            The fitted estimator.
        """
        self._rules["estimator"].check("estimator", self.estimator)
        X, y, groups = self._gather_unless_spread(X, y, groups)
        params = route_fit_parameters(self, groups, fit_params)
        return self._fit_or_restore(X, y, groups, params=params)

    def _record(self) -> WrappedFit:
        return WrappedFit(
            **shared_fields(self),
            classify=self._classify,
            fit_again=self._fit_again,
            wrapped=self.estimator_,
        )

    def _fit_again(self, X: Any, y: Any, groups: Any = None, *, reprice: bool = False) -> Self:
        if (fit := self._record()).had_fit_parameters:
            raise ValueError(
                "This model's fit was given parameters for the wrapped estimator. They are not "
                "stored, so the fit cannot be repeated."
            )
        again = self._unfitted()
        params = route_fit_parameters(again, groups, {})
        return again._fit_or_restore(X, y, groups, fit, params=params)

    def get_metadata_routing(self) -> MetadataRouter:
        """Say how fit parameters are routed, where scikit-learn's metadata routing is on.

        Returns
        -------
        MetadataRouter
            This estimator takes ``groups``, and passes on what the wrapped one requests.
        """
        mapping = MethodMapping().add(caller="fit", callee="fit")
        router = MetadataRouter(owner=type(self).__name__).add_self_request(self)
        return router.add(estimator=self.estimator, method_mapping=mapping)

    def _read_training(self, X: Any, y: Any, draw: RowDraw) -> LabelledRows:
        """Set ``classes_``. The result's ``X`` suits ``take_rows``."""
        if get_tags(self.estimator).input_tags.pairwise:
            raise ValueError(
                "A precomputed kernel or distance matrix cannot be certified, because each of its "
                "rows depends on all the training rows. Pass the features, and let the estimator "
                "compute it."
            )
        X = indexable(X)
        n_rows = count_rows(X)
        if n_rows == 0:
            raise ValueError("X has 0 rows, and needs at least one.")
        if has_columns(X) and X.shape[1] == 0:
            raise ValueError(
                f"X has 0 feature(s) (shape={X.shape}) while a minimum of 1 is required."
            )
        if has_columns(X):
            validate_data(self, with_names(X), skip_check_array=True)
        rows = LabelledRows(X, *read_labels(y, n_rows))
        refuse_rows_of_frozen_parts(self.estimator, X, y)
        self._schema_ = check_wrapped_training(
            X, rows.classes, rows.labels, draw.groups, lists_categories=not is_ours(self.estimator)
        )
        if is_frozen(last := last_step(self.estimator)) and draw.format_version >= KEYED_FORMAT:
            known = np.asarray(getattr(last, "classes_", rows.classes))
            check_label_types(rows.classes.tolist()[0], known.tolist())
            both = np.union1d(rows.classes, known)
            if len(both) <= 2 or get_tags(self).classifier_tags.multi_class:
                rows = rows.among(both)
        self.classes_ = rows.classes
        return rows

    def _hold_out(
        self, rows: LabelledRows, draw: RowDraw, holdout_size: Any, params: Mapping[str, Any]
    ) -> tuple[Any, RowSplit, Ints]:
        """The estimator as fitted on the reference rows, the split, and the held-out rows."""
        is_whole = holdout_size == (1 if isinstance(holdout_size, float) else rows.n_rows)
        if is_frozen(self.estimator) and (is_whole or holdout_size == "auto"):
            split = draw.split(rows, lambda _: 0)  # it learns nothing here
        elif is_whole and isinstance(holdout_size, float):
            raise ValueError(
                "holdout_size=1.0 leaves no rows to fit on. Only a FrozenEstimator allows that."
            )
        else:
            split = draw.split(rows, lambda n_units: n_units - holdout_rows(holdout_size, n_units))
        fitted = self._fit_clone(rows.X, rows.labels, split.reference, split.search_seed, params)
        return fitted, split, np.flatnonzero(split.counted)

    def _fit_clone(
        self, X: Any, labels: Ints, rows: Ints, seed: int, params: Mapping[str, Any]
    ) -> Any:
        """Fit on these rows alone. There is at least one, unless the estimator is frozen.

        Always a new clone, so that ``warm_start`` carries nothing over from other rows.
        """
        if is_frozen(self.estimator):
            frozen = clone(self.estimator)
            last_step(frozen).fit(X, self.classes_)  # it must be fitted; a log notes the classes
            return frozen
        y = self.classes_[labels[rows]]
        own = take_fit_parameters(params, rows, len(labels))
        weights = own.get("sample_weight", ())
        weighed = y[np.asarray(weights) != 0] if np.shape(weights) == y.shape else y
        if (
            len(weighed)
            and (weighed == weighed[0]).all()
            and not is_frozen(last_step(self.estimator))
        ):
            return _OneClass().fit(np.zeros((len(weighed), 1)), weighed)
        estimator = seeded_clone(self.estimator, seed)
        with stoppable():
            estimator.fit(take_rows(X, rows), y, **own)
        return estimator

    def _predict_places(self, fitted: Any, X: Any) -> Ints:
        """Each prediction's place in ``classes_``, or -1 for a label that ``y`` lacks."""
        answers, places = read_predictions(np.asarray(fitted.predict(X)).ravel())
        return places_of(answers.tolist(), self.classes_.tolist())[places]

    def _predict_copies(self, fitted: Any, X: Any) -> Ints:
        """Predict all rows, but never hand on ``X``: a step with ``copy=False`` overwrites it."""
        n_rows = count_rows(X)
        batches = np.split(np.arange(n_rows), range(_COPIED_ROWS, n_rows, _COPIED_ROWS))
        places = [self._predict_places(fitted, take_rows(X, rows)) for rows in batches]
        return np.concatenate(places)

    def _classify(self, X: Any) -> Outcomes:
        return Outcomes(self._predict_copies(self.estimator_, self._checked(indexable(X))))

    def _keep(self, fitted: Any, X: Any, predicted: Ints, rows: Ints | None = None) -> None:
        """Set ``estimator_``. ``predicted`` is what it gave for ``rows`` of ``X``, or for all.

        A few of them are predicted again in other batches. That catches most estimators whose
        ``predict`` is random or reads the other rows; it proves nothing, so that is assumed.
        """
        probe = draw_rows(len(predicted), min(len(predicted), _PROBE_ROWS), seed=0)[::-1]
        n_changed = 0
        for batch in filter(len, np.split(probe, _PROBE_BATCHES)):
            taken = batch if rows is None else rows[batch]
            again = self._predict_places(fitted, take_rows(X, taken))
            n_changed += int((again != predicted[batch]).sum())
        if n_changed > _PROBE_TIES:
            raise ValueError(
                f"The wrapped estimator changed {n_changed} of {len(probe)} predictions when the "
                "same rows came in other batches. A bound needs a predict that is not random and "
                "that treats each row on its own."
            )
        self.estimator_ = fitted
        self._check_for_stand_in(X)
        if not has_columns(X) and not isinstance(fitted, _OneClass):
            n_features = getattr(fitted, "n_features_in_", None)
            if n_features is not None:
                self.n_features_in_ = n_features

    def _certify_wrapped(
        self,
        ledger: Iterable[Record],
        rows: LabelledRows,
        split: RowSplit,
        predicted: Ints,
        params: Mapping[str, Any],
    ) -> Certificate:
        """``predicted`` holds the predictions for the counted rows, in the order of ``X``."""
        frozen = dict(frozen_parts(self.estimator, "estimator"))
        assumptions = [assume("row_by_row"), *(assume("frozen", name) for name in frozen)]
        if names := sorted(name for name in params if name.rpartition("__")[2] != "groups"):
            assumptions.append(assume("fit_parameters", names))
        if any(name.endswith("sample_weight") and params[name] is not None for name in names):
            assumptions.append(assume("unweighted"))
        # A foreign model has no stored form of ours, so its predictions identify it.
        model_fingerprint = hashlib.sha256(predicted.astype("<i2").tobytes()).hexdigest()
        named = () if self._named_rows_ is None else split.counted.cumsum()[self._named_rows_] - 1
        return self._certify(
            ledger,
            Tally.from_rows(rows.labels[split.counted], predicted, named=named),
            split,
            assumptions,
            predictable=predicted[:1] if self._predicts_one_class() and len(predicted) else None,
            subject=describe_fit(self, rows, split, model_fingerprint),
        )

    def _predicts_one_class(self) -> bool:
        """Whether its structure makes that certain, for any row."""
        is_dummy = type(self.estimator_) in (DummyClassifier, _OneClass)
        return is_dummy and self.estimator_.strategy in ("prior", "most_frequent", "constant")

    def _check_for_stand_in(self, X: Any) -> None:
        """Refuse the missing values that the estimator would have. A pipeline's tags don't say."""
        if isinstance(self.estimator_, _OneClass) and isinstance(X, np.ndarray):
            estimator = self._settings_["estimator"]
            if last_step(estimator) is estimator and not get_tags(estimator).input_tags.allow_nan:
                assert_all_finite(X, input_name="X")

    def _checked(self, X: Any) -> Any:
        check_is_fitted(self, "certificate_")
        if is_ours(self.estimator_) or is_empty(X):  # one of ours checks for itself
            return X
        self._check_for_stand_in(X)
        self._schema_.check_wrapped(X)
        if has_columns(X):
            validate_data(self, with_names(X), skip_check_array=True, reset=False)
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
        return self.classes_[:0] if is_empty(X) else np.asarray(self.estimator_.predict(X)).ravel()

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
        if is_empty(X):
            return np.empty((0, len(self.classes_)))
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
        if is_empty(X):
            return np.empty(0 if len(self.classes_) == 2 else (0, len(self.classes_)))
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
        is_listed = np.isin(seen, self.classes_)  # format 2 left out a frozen estimator's others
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
