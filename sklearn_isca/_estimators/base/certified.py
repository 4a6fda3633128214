"""What every estimator of the package does around its own ``_fit``."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from numbers import Integral
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from ..._arrays import Array, Bools, Ints
from ..._input.collections import gather, is_collection
from ..._input.labels import read_labels
from ..._input.table import Table, read_table
from ..._parameters import FRACTION, SEED, Constraint
from ..._persistence.saving import SavingMixin
from ..._sampling.fingerprints import fingerprint_rows, sampled_rows
from ..._sampling.row_order import LabelOrder
from ..._sampling.row_split import RowDraw, RowSplit
from ..._sampling.sizes import draw_seed
from ..._spread.table import SpreadTable
from ...bounds import STANDARD_ASSUMPTIONS, Certificate, Record
from ...bounds._internal import Groups, OrderCheck, Tally, assume, certify_tally

_SECONDS_BETWEEN_REPORTS = 1.0
_USE_AUDIT = "Pass the X and y of the fit, in the same order. For new rows, use audit."


class Recount(NamedTuple):
    """The training rows as the certificate counted them. Arrays run over all rows of ``X``."""

    labels: Ints  # places in `classes_`
    predicted: Ints  # likewise, or -1
    doubtful: Bools | None
    counted: Bools  # with groups, one row of each counted group
    named: Ints  # the numbers of the counted rows that the model points to
    groups: Ints | None
    is_reference: Bools


class CertifiedClassifier(SavingMixin, ClassifierMixin, BaseEstimator):
    """Subclasses list their parameters' rules, and set ``classes_`` and ``certificate_``."""

    # Under metadata routing, groups come here unasked: to miss them would void the bound.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}

    _rules: ClassVar[dict[str, Constraint]] = {"delta": FRACTION, "random_state": SEED}

    delta: float
    random_state: Any
    classes_: Array
    certificate_: Certificate
    _named_rows_: Ints | None = None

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

    def _fit_or_restore(
        self, X: Any, y: Any, groups: Any, seed: int | None = None, **options: Any
    ) -> Self:
        for name, rule in self._rules.items():
            rule.check(name, getattr(self, name))
        X, y, groups = self._gather_unless_spread(X, y, groups)
        seed = draw_seed(self.random_state) if seed is None else seed
        before = dict(vars(self))
        try:
            for name in [name for name in before if name.endswith("_") and name[:2] != "__"]:
                delattr(self, name)
            self._fit(X, y, RowDraw(seed, groups, self.random_state is not None), **options)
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
        return self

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
        return X, y, groups

    def _classify(self, X: Any) -> tuple[Ints, Bools | None]:
        """Each prediction's place in ``classes_``, and which rows are in doubt."""
        raise NotImplementedError

    def _sample_for_fingerprint(self, X: Any) -> tuple[Any, Ints]:
        """The ``sampled_rows`` of the user's ``X``, and their numbers."""
        return _sample_table(read_table(X))

    def _fingerprint_rows(self, X: Any, labels: Ints, order: LabelOrder | None = None) -> str:
        """``order`` is that of ``labels``, where it is known already."""
        is_read = isinstance(X, (Table, SpreadTable))
        sample, rows = _sample_table(X) if is_read else self._sample_for_fingerprint(X)
        order = order or LabelOrder.of(labels, len(self.classes_))
        return fingerprint_rows(sample, self.classes_, labels[rows], order.digest)

    def _was_fitted_on(self, X: Any, y: Any) -> bool:
        """Whether these are the rows of the fit, in their order. Format 1 cannot tell."""
        return self._has_rows(X, *read_labels(y, len(y)))

    def _has_rows(
        self, X: Any, classes: Array, labels: Ints, order: LabelOrder | None = None
    ) -> bool:
        subject = self.certificate_.subject
        return (
            subject is not None
            and (subject.n_rows, self.classes_.tolist()) == (len(labels), classes.tolist())
            and subject.rows_fingerprint.startswith(self._fingerprint_rows(X, labels, order))
        )

    def _free_parameters(self) -> set[str]:
        """Those that leave the counted rows, the candidates and their weights as they are."""
        return {"penalty", "verbose", "n_jobs"}

    def _certify(
        self,
        ledger: Iterable[Record],
        tally: Tally,
        assumptions: Iterable[str] = (),
        **options: Any,
    ) -> Certificate:
        """Call the engine. ``assumptions`` are those beyond the standard ones."""
        unseeded = () if isinstance(self.random_state, Integral) else (assume("one_fit"),)
        return certify_tally(
            ledger,
            tally,
            list(self.classes_),
            delta=self.delta,
            inequality=getattr(self, "inequality", "binomial"),
            assumptions=[*STANDARD_ASSUMPTIONS, *assumptions, *unseeded],
            **options,
        )

    def _fit_again(self, X: Any, y: Any, groups: Any = None, *, reprice: bool = False) -> Self:
        """A new estimator, fitted with these settings and with the seed that this one drew.

        With ``reprice``, this model stands in for the search wherever the theorem allows that.
        """
        raise NotImplementedError

    def _recount(self, X: Any, y: Any, groups: Any = None) -> Recount:
        """Count the training rows again. Other rows than those of the fit are refused."""
        check_is_fitted(self, "certificate_")
        predicted, doubtful = self._classify(X)
        classes, labels = read_labels(y, len(predicted))
        split = self._split_again(X, classes, labels, groups)
        named, counted = self._named_rows(split), split.counted
        self._check_counts(
            Tally.from_rows(labels, predicted, counted=counted, doubtful=doubtful, named=named)
        )
        is_reference = ~split.set_aside.outside(0, len(labels))
        return Recount(labels, predicted, doubtful, counted, named, split.groups, is_reference)

    def _split_again(
        self, X: Any, classes: Array, labels: Ints, groups: Any, order: LabelOrder | None = None
    ) -> RowSplit:
        """The split of the fit, if these are its rows."""
        certificate, subject = self.certificate_, self.certificate_.subject
        kinds = set(map(type, certificate.ledger))
        if (Groups in kinds) != (groups is not None):
            raise ValueError(
                "The model was fitted with groups. Pass the same groups."
                if groups is None
                else "The model was fitted without groups. Pass them to fit as well."
            )
        if subject is not None and subject.n_rows != len(labels):
            raise _other_rows(f"it had {subject.n_rows:,} rows, and these are {len(labels):,}")
        if classes.tolist() != self.classes_.tolist():
            raise _other_rows("they have other classes")
        split = RowDraw(self._drawn_seed(), groups, OrderCheck in kinds, subject is not None).split(
            labels, len(classes), lambda n_units: max(n_units - certificate.n_samples, 0), order
        )
        fingerprint = self._fingerprint_rows(X, labels, order) + split.groups_digest
        if subject is not None and subject.rows_fingerprint != fingerprint:
            raise _other_rows(f"their values{', groups' * (Groups in kinds)} or order differ")
        return split

    def _named_rows(self, split: RowSplit) -> Ints:
        named = np.arange(0) if self._named_rows_ is None else self._named_rows_
        n_tallied = sum(tally.rows for tally in self.certificate_.class_tallies)
        if n_tallied + len(named) < split.n_counted:
            raise ValueError(
                "This model was saved by an earlier release, which did not record the rows that "
                "it names. Fit it again."
            )
        return named

    def _check_counts(self, tally: Tally) -> None:
        for where, field in (~tally.named, "rows"), (~tally.named & tally.missed, "errors"):
            stated = [getattr(by_class, field) for by_class in self.certificate_.class_tallies]
            if tally.sum_by(tally.true, len(stated), where).tolist() != stated:
                raise _other_rows(f"they give other counts of {field} than its certificate")

    def _drawn_seed(self) -> int:
        subject = self.certificate_.subject
        seed = self.random_state if subject is None else subject.seed
        if not isinstance(seed, Integral):
            raise ValueError(
                "This model was saved by an earlier release without an integer random_state, so "
                "the rows that it counted cannot be drawn again. Fit it again."
            )
        return int(seed)

    def _reporter(self) -> Callable[[str], None]:
        """Prints progress under ``verbose``: at most a line a second at level 1."""
        verbose, start = getattr(self, "verbose", 0), time.monotonic()
        last = -np.inf

        def report(message: str) -> None:
            nonlocal last
            if verbose and (verbose > 1 or time.monotonic() - last > _SECONDS_BETWEEN_REPORTS):
                last = time.monotonic()
                print(f"[{type(self).__name__}, {last - start:.1f} s] {message}", flush=True)

        return report


def _sample_table(table: Table | SpreadTable) -> tuple[Table, Ints]:
    rows = sampled_rows(table.n_rows, table.n_columns)
    return table.take(rows), rows


def _other_rows(cause: str) -> ValueError:
    return ValueError(f"These are not the rows that the model was fitted on: {cause}. {_USE_AUDIT}")
