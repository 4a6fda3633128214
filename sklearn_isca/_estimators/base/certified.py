"""What every estimator of the package does around its own ``_fit``."""

from collections.abc import Iterable
from contextvars import ContextVar
from dataclasses import replace
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.validation import check_is_fitted

from ..._arrays import Array, Floats, Ints
from ..._fits.record import FitRecord
from ..._fits.unchecked import marked, own_bound
from ..._input.collections import gather, in_one_order, is_collection
from ..._input.schema import Schema
from ..._parameters import FRACTION, SEED, Constraint
from ..._persistence.saving import loaded_attributes, saved_state
from ..._sampling.row_split import KEYED_FORMAT, RowDraw, RowSplit
from ..._sampling.sizes import draw_seed
from ...bounds import STANDARD_ASSUMPTIONS, Certificate, Record
from ...bounds._internal import Tally, assume, certify_tally

# While a stored fit is repeated, the estimators within it follow the rules of its format too.
_FORMAT: ContextVar[int] = ContextVar("format", default=KEYED_FORMAT)


class CertifiedClassifier(ClassifierMixin, BaseEstimator):
    """Subclasses list their parameters' rules, and set ``classes_`` and ``certificate_``.

    A parameter may be set again after the fit, so all but ``fit`` read it from ``_settings_``.
    """

    # Under metadata routing, groups come here unasked: to miss them would void the bound.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}

    _rules: ClassVar[dict[str, Constraint]] = {"delta": FRACTION, "random_state": SEED}

    delta: float
    random_state: Any
    classes_: Array
    certificate_: Certificate = own_bound()
    generalization_bound_: float = own_bound()
    class_bounds_: Floats | None = own_bound()
    _settings_: dict[str, Any]
    _schema_: Schema
    _named_rows_: Ints | None = None
    _answer_counts_: Ints | None = None  # as in `FitRecord`

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Learn a classifier, and certify it.

        There is no ``sample_weight``, because repeated rows would shrink the bound falsely.
        If the fit fails or is interrupted, the estimator stays as it was.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            Independent draws from the population that will be predicted.
        y : array-like of shape (n_samples,)
            Their class labels.
        groups : array-like of shape (n_samples,), optional
            Rows with the same value, such as one patient's visits, may depend on each other.
            The bound is then about a random row of a new group, and ``reference_size`` and
            ``holdout_size`` count groups.

        Returns
        -------
        self
            The fitted estimator.
        """
        return self._fit_or_restore(X, y, groups)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Give the share of these rows that are predicted rightly. It is no bound.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            Rows as ``predict`` takes them.
        y : array-like of shape (n_samples,)
            Their class labels.
        sample_weight : array-like of shape (n_samples,), optional
            The weight of each row.

        Returns
        -------
        float
            The accuracy.
        """
        return float(super().score(*in_one_order(X, y, sample_weight)))

    def _fit_or_restore(
        self, X: Any, y: Any, groups: Any, earlier: FitRecord | None = None, **options: Any
    ) -> Self:
        """``earlier`` is a fit that this one repeats."""
        for name, rule in self._rules.items():
            rule.check(name, getattr(self, name))
        X, y, groups = self._gather_unless_spread(X, y, groups)
        draw = earlier.draw(groups) if earlier else self._new_draw(groups)
        before, outer_format = dict(vars(self)), _FORMAT.set(draw.format_version)
        try:
            for name in [name for name in before if name.endswith("_") and name[:2] != "__"]:
                delattr(self, name)
            self._settings_ = clone(self.get_params(deep=False), safe=False)
            self._fit(X, y, draw, **options)
            if draw.format_version >= KEYED_FORMAT:
                self.certificate_ = marked(self, earlier)
            self.generalization_bound_ = self.certificate_.bound
            by_class = self.certificate_.class_bounds
            self.class_bounds_ = None if by_class is None else np.array(by_class)
        except BaseException as error:
            self.__dict__ = before
            # A Ctrl-C that comes while a kernel returns arrays is wrapped in SystemErrors.
            cause: BaseException | None = error
            while isinstance(cause, SystemError):
                cause = cause.__cause__
            if cause is not None and cause is not error:
                raise cause from None
            raise
        finally:
            _FORMAT.reset(outer_format)
        return self

    def _new_draw(self, groups: Any) -> RowDraw:
        tests_order = _FORMAT.get() < KEYED_FORMAT and self.random_state is not None
        return RowDraw(draw_seed(self.random_state), groups, _FORMAT.get(), tests_order)

    def _unfitted(self) -> Self:
        """A new estimator with the settings of the fit."""
        return type(self)(**self._settings_)

    def _fit(self, X: Any, y: Any, draw: RowDraw) -> None:
        """Set the fitted attributes. Their names end in ``_``, private ones too."""
        raise NotImplementedError

    def _obstacle_to_spreading(self) -> str | None:
        """Why the fit needs all the rows in one place, if it does."""
        return type(self).__name__

    def _gather_unless_spread(self, X: Any, y: Any, groups: Any) -> tuple[Any, ...]:
        obstacle = self._obstacle_to_spreading() or (None if groups is None else "groups")
        if obstacle and is_collection(X):
            return gather(f"A fit with {obstacle} cannot be spread over partitions", X, y, groups)
        return in_one_order(X, y, groups)

    def _free_parameters(self) -> set[str]:
        """Those that leave the counted rows, the candidates and their weights as they are."""
        return {"penalty", "verbose", "n_jobs", "refine_proba"}

    def _certify(
        self,
        ledger: Iterable[Record],
        tally: Tally,
        split: RowSplit,
        assumptions: Iterable[str] = (),
        **options: Any,
    ) -> Certificate:
        """Call the engine. ``assumptions`` are those beyond the standard ones."""
        of_draw = ["keyed_draw"] * split.is_keyed
        of_draw += ["one_fit"] * (not isinstance(self.random_state, Integral))
        certificate = certify_tally(
            [*ledger, *split.records],
            tally,
            list(self.classes_),
            delta=self.delta,
            inequality=getattr(self, "inequality", "binomial"),
            assumptions=[*STANDARD_ASSUMPTIONS, *assumptions, *map(assume, of_draw)],
            **options,
        )
        said = np.where(tally.doubtful, -1, np.where(tally.predicted < 0, -2, tally.predicted))
        self._answer_counts_ = tally.sum_by(said, len(self.classes_) + 2, ~tally.named)
        return replace(certificate, format_version=split.format_version)

    def _record(self) -> FitRecord:
        raise NotImplementedError

    def __getstate__(self) -> dict[str, Any]:
        return saved_state(self)

    def __setstate__(self, state: Any) -> None:
        self.__dict__.update(loaded_attributes(type(self), state))


def shared_fields(fitted: CertifiedClassifier) -> dict[str, Any]:
    """Those that the record of any estimator's fit has."""
    check_is_fitted(fitted, "certificate_")
    return {
        "name": type(fitted).__name__,
        "rules": fitted._rules,
        "certificate": fitted.certificate_,
        "classes": fitted.classes_,
        "feature_names": getattr(fitted, "feature_names_in_", None),
        "n_features": getattr(fitted, "n_features_in_", None),
        "schema": fitted._schema_,
        "named_rows": np.arange(0) if fitted._named_rows_ is None else fitted._named_rows_,
        "settings": fitted._settings_,
        "answer_counts": fitted._answer_counts_,
    }
