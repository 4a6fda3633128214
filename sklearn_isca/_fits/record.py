"""What a fit left in its estimator. Workflows read this, and no private member of the estimator."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from .._arrays import Array, Bools, Floats, Ints
from .._input.containers import indexable
from .._input.schema import Schema
from .._input.table import Table, read_table
from .._models.model import Outcomes
from .._parameters import Constraint
from .._sampling.row_sets import ListedRows
from .._sampling.row_split import RowDraw, RowSplit
from .._spread.partitions import Partitions
from ..bounds import Certificate
from ..bounds._internal import Groups, OrderCheck, Tally, assumes, limits_by_cell
from .rows import HALF_FINGERPRINT, LabelledRows

_USE_AUDIT = "Pass the X and y of the fit, in the same order. For new rows, use audit."


def is_ours(estimator: Any) -> bool:
    """Its type is asked, since a ``FrozenEstimator`` answers for the estimator within it."""
    return hasattr(type(estimator), "_record")


def record_of(estimator: Any) -> FitRecord | None:
    """``None`` for another library's estimator. One of ours must be fitted."""
    return estimator._record() if is_ours(estimator) else None


class CountedRows(NamedTuple):
    """The training rows as the certificate counted them."""

    labels: Any  # of all rows, as in `LabelledRows`
    split: RowSplit
    named: ListedRows  # the counted rows that the model points to

    def between(self, first: int, stop: int) -> tuple[Bools, Ints]:
        """Whether each row of this range is counted, and the named ones, numbered from 0."""
        return self.split.counted_between(first, stop), self.named.between(first, stop)


class MetricTerms(NamedTuple):
    """What limits on other metrics take from a fit. A hold-out's weight always covers scores."""

    band_edges: Sequence[float] | None = None  # the inner ones, in probabilities of `pos_label`
    # The weight covers a total with at most so many values, and `predict_proba` is a strictly
    # monotone function of it, in a direction that the priced model fixes.
    n_totals: int = 0
    has_priced_risk: bool = False  # that function is priced too, or read from the reference rows


class Target(NamedTuple):
    """What a threshold was chosen to certify, in words."""

    goal: str
    fallback: str  # what the model does if the goal is not met
    is_met: bool
    limits: Sequence[str]  # each holds with the certificate's confidence


@dataclass(frozen=True)
class FitRecord:
    """An ``X`` is the estimator's own input. It and ``y`` are in memory, or are ``Partitions``."""

    name: str
    rules: Mapping[str, Constraint]  # what each parameter accepts
    certificate: Certificate
    classes: Array
    feature_names: Array | None
    n_features: int | None
    schema: Schema
    named_rows: Ints
    settings: Mapping[str, Any]  # the parameters as they were at the fit
    # How many counted rows were given each class, then no class, and how many are in doubt.
    # Named rows are left out. Formats 1 and 2 lack it.
    answer_counts: Ints | None
    # Each prediction's place in `classes`, or -1. It leaves `X` as it is.
    classify: Callable[[Any], Outcomes]
    # A new estimator with the same settings and seed, fitted to `X, y, groups`. With
    # `reprice=True`, this model stands in for the search wherever the theorem allows that.
    fit_again: Callable[..., Any]
    pos_label: Any = field(default=None, kw_only=True)  # if the estimator has such a setting
    target: Target | None = field(default=None, kw_only=True)
    terms: MetricTerms = field(default=MetricTerms(), kw_only=True)

    @property
    def has_groups(self) -> bool:
        return Groups in map(type, self.certificate.ledger)

    def draw(self, groups: Any = None) -> RowDraw:
        """What gives the split of the fit again."""
        certificate, subject = self.certificate, self.certificate.subject
        seed = self.settings["random_state"] if subject is None else subject.seed
        if not isinstance(seed, Integral):
            raise ValueError(
                "This model was saved by an earlier release without an integer random_state, so "
                "the rows that it counted cannot be drawn again. Fit it again."
            )
        tested_order = OrderCheck in map(type, certificate.ledger)
        return RowDraw(int(seed), groups, certificate.format_version, tested_order)

    def may_be_fitted_on(self, y: Any) -> bool:
        """Whether the fit had as many rows. Format 1 cannot tell its rows."""
        subject = self.certificate.subject
        n_rows = (y.n_rows,) if isinstance(y, Partitions) else np.shape(y)[:1]
        return subject is not None and n_rows == (subject.n_rows,)

    def was_fitted_on(self, X: Any, y: Any, *, in_any_order: bool = False) -> bool:
        """Whether these are the rows of the fit. Format 2 knows them only in their order."""
        subject, version = self.certificate.subject, self.certificate.format_version
        if subject is None or not self.may_be_fitted_on(y):
            return False
        rows = self._read_rows(X, y)
        compared = rows.fingerprint(version)[: HALF_FINGERPRINT if in_any_order else None]
        has_classes = rows.classes.tolist() == self.classes.tolist()
        return has_classes and subject.rows_fingerprint.startswith(compared)

    def counted_rows(self, X: Any, y: Any, groups: Any = None) -> CountedRows:
        """Draw the split of the fit again. Other rows than those of the fit are refused."""
        if self.has_groups != (groups is not None):
            raise ValueError(
                "The model was fitted with groups. Pass the same groups."
                if groups is None
                else "The model was fitted without groups. Pass them to fit as well."
            )
        rows, certificate = self._read_rows(X, y), self.certificate
        subject = certificate.subject
        if subject is not None and subject.n_rows != rows.n_rows:
            raise _other_rows(f"it had {subject.n_rows:,} rows, and these are {rows.n_rows:,}")
        if rows.classes.tolist() != self.classes.tolist():
            raise _other_rows("they have other classes")
        split = self.draw(groups).split(rows, lambda n: max(n - certificate.n_samples, 0))
        version = certificate.format_version
        if subject and subject.rows_fingerprint != rows.fingerprint(version) + split.groups_digest:
            raise _other_rows(f"their values{', groups' * self.has_groups} or order differ")
        n_tallied = sum(tally.rows for tally in certificate.class_tallies)
        if n_tallied + len(self.named_rows) < split.n_counted:
            raise ValueError(
                "This model was saved by an earlier release, which did not record the rows that "
                "it names. Fit it again."
            )
        return CountedRows(rows.labels, split, ListedRows(self.named_rows))

    def check_counts(self, tally: Tally) -> None:
        """That a new tally of the counted rows agrees with the certificate."""
        for where, count in (~tally.named, "rows"), (~tally.named & tally.missed, "errors"):
            stated = [getattr(by_class, count) for by_class in self.certificate.class_tallies]
            if tally.sum_by(tally.true, len(stated), where).tolist() != stated:
                raise _other_rows(f"they give other counts of {count} than its certificate")

    def _read_rows(self, X: Any, y: Any) -> LabelledRows:
        read = read_table if isinstance(self, TableFit) else indexable
        return LabelledRows.read(X, y, read).among(self.classes)


@dataclass(frozen=True)
class TableFit(FitRecord):
    """Of an estimator that learns a model of this package."""

    model: Any  # a `Model`
    class_places: Ints  # the place in `classes` of each class as the model numbers them
    read: Callable[[Any], Table]  # checks that `X` has the columns of the fit
    lay_out: Callable[[Floats], Floats]  # from the model's probabilities to `predict_proba`'s
    cell_tally: Tally | None  # of the counted rows, by the numbers that `apply` gives
    cell_nats: Floats | None  # as in `Candidate`
    survives_rescaling: bool
    covers_any_search: bool  # whether the bound holds however the model was found
    frozen_parts: Sequence[str]  # of a hold-out's teacher

    @property
    def model_classes(self) -> Array:
        return np.asarray(self.classes[self.class_places])

    def cell_limits(self, certificate: Certificate | None = None) -> Floats | None:
        """A limit on the error in each cell, if there is one.

        ``certificate`` is this model's own, restated for a search or for another ``delta``.
        """
        if self.cell_tally is None:
            return None
        certificate, n_cells = certificate or self.certificate, self.model.n_cell_numbers
        return limits_by_cell(certificate, self.cell_tally, n_cells, self.cell_nats)


@dataclass(frozen=True)
class WrappedFit(FitRecord):
    """Of an estimator that certifies another one."""

    wrapped: Any  # as it was fitted
    threshold: float | None = None  # a score of `pos_label` from here on predicts that class

    @property
    def had_fit_parameters(self) -> bool:
        return assumes(self.certificate.assumptions, "fit_parameters")


def _other_rows(cause: str) -> ValueError:
    return ValueError(f"These are not the rows that the model was fitted on: {cause}. {_USE_AUDIT}")
