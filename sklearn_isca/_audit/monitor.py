"""Watch a deployed classifier's error rate as labelled rows arrive."""

from __future__ import annotations

import hashlib
import math
from collections import Counter
from typing import Any, Self

import numpy as np

from .._arrays import Bools, Floats, Ints
from .._fits.route import refuse_training_rows
from .._input.collections import gather, is_collection
from .._input.containers import indexable, take_rows
from .._input.input_warning import warn_of_input
from .._parameters import FRACTION
from .._sampling.fingerprints import digest_values
from .._sampling.groups import read_groups
from ..bounds._internal import STAKES, bet_on_rise, has_risen, mean_limits, rounded_up
from .counting import Answers
from .models import classes_of, reach_if_certified, warn_of_forgotten_groups, warn_of_new_classes
from .subgroups import distinct_values, read_columns

_TELLING_NATS = 30  # labels in so varied an order do not recur by chance
_DIGESTED_ROWS = 16


class ErrorMonitor:
    """Keep a running limit on a classifier's error rate, and notice when it rises.

    Pass each batch of newly labelled rows to :meth:`update`. You may read the results after
    every batch and stop whenever you like, which repeated calls of :func:`audit` do not allow.
    A monitor can be pickled between batches. It keeps counts, digests and group names, and no rows.

    Parameters
    ----------
    model : classifier
        Anything with ``predict``. Do not fit it again while it is monitored.
    delta : float, default=0.05
        The chance that ``bound_`` is ever too low. It is also the chance that ``refuted_`` ever
        turns true while the true error rate is within the certificate's bound.

    Attributes
    ----------
    bound_ : float
        A limit on the true error rate, from the new rows alone, if they all come from one
        population. When ``refuted_`` turns true, the rows so far may be out of date, so it goes
        back to 1 and falls again as further rows arrive.
    refuted_ : bool or None
        Whether the rows from some batch on have had too many errors for the model's
        certificate. Once true, it stays true. ``None`` if the model has no certificate.
    error_ : float
        The error rate on all rows so far, with each group as one row. NaN before the first.
    n_samples_ : int
        How many rows, or groups, have been counted.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_isca import ErrorMonitor, GreedyTreeISCA
    >>> rng = np.random.default_rng(0)
    >>> X, X_new = rng.normal(size=(2, 1000, 2))
    >>> monitor = ErrorMonitor(GreedyTreeISCA().fit(X, X[:, 0] > 0))
    >>> monitor.update(X_new[:500], X_new[:500, 0] > 0).refuted_
    False
    >>> monitor.update(X_new[500:], X_new[500:, 1] > 0).refuted_
    True
    """

    def __init__(self, model: Any, *, delta: float = 0.05) -> None:
        FRACTION.check("delta", delta)
        reached = reach_if_certified(model)
        self.model, self.delta = model, float(delta)
        self.refuted_ = None if reached is None else False
        self._certificate = None if reached is None else reached.certificate
        self._losses: Counter[float] = Counter()  # a row has 0 or 1, and a group its mean
        self._losses_since_alarm: Counter[float] = Counter()
        self._seen_groups: set[str] = set()
        self._seen_batches: set[bytes] = set()
        self._n_batches = 0
        self._log_wealth = np.full(len(STAKES), -np.inf)

    def update(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Count a batch of rows that neither the model nor this monitor has seen.

        If it raises an error, the monitor stays as it was.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            Random draws, in any order. Which rows get a label must not depend on the errors.
        y : array-like of shape (n_samples,)
            Their labels.
        groups : array-like of shape (n_samples,), optional
            Rows with the same value may depend on each other, and together count as one row.
            Each group must arrive whole, in one batch. Its rows in later batches are left out
            with a warning, so the results would describe only its first rows.

        Returns
        -------
        self
            This monitor.
        """
        if any(map(is_collection, (X, y, groups))):
            X, y, groups = gather("A monitor takes batches in memory", X, y, groups)
        if np.shape(y) == (0,) and (X.shape[0] if hasattr(X, "shape") else len(X)) == 0:
            return self
        reached = reach_if_certified(self.model)
        if (None if reached is None else reached.certificate) != self._certificate:
            raise ValueError(
                "The model was fitted again after this monitor was made. Start a new monitor."
            )
        refuse_training_rows(self.model, X, y)
        answers = Answers.of(self.model, X, y)
        warn_of_new_classes(answers.true_classes.tolist(), classes_of(self.model))
        if groups is not None:
            names, cells = _name_groups(groups, len(answers.true))
            tally, is_new = answers.tally(cells=cells).tally, self._are_new(names)
            errors, sizes = (tally.sum_by(tally.cell, len(names), w) for w in (tally.wrong, True))
            self._count(errors[is_new] / sizes[is_new], 1)
            self._seen_groups.update(names)
            return self
        if self._seen_groups or (reached and reached.fit.has_groups):
            warn_of_forgotten_groups()
        digest = _digest_batch(X, answers)
        if digest in self._seen_batches:
            warn_of_input(
                "This batch repeats an earlier one, so it is no new evidence and is left out."
            )
            return self
        tally = answers.tally().tally
        self._count(tally.wrong, tally.count)
        self._seen_batches.update([] if digest is None else [digest])
        return self

    @property
    def bound_(self) -> float:
        """A limit on the true error rate."""
        # The larger of the two holds whether or not the population changed before the alarm.
        limit = self._limit(self._losses)
        return max(limit, self._limit(self._losses_since_alarm)) if self.refuted_ else limit

    @property
    def n_samples_(self) -> int:
        """How many rows, or groups, have been counted."""
        return self._losses.total()

    @property
    def error_(self) -> float:
        """The error rate so far."""
        total = math.fsum(loss * count for loss, count in self._losses.items())
        return total / self.n_samples_ if self._losses else math.nan

    def __repr__(self) -> str:
        return (
            f"ErrorMonitor(bound_={rounded_up(self.bound_)}, refuted_={self.refuted_}, "
            f"error_={self.error_:.4f}, n_samples_={self.n_samples_}, delta={self.delta:g})"
        )

    def _are_new(self, names: list[str]) -> Bools:
        is_new = np.array([name not in self._seen_groups for name in names])
        if not is_new.all():
            warn_of_input(
                f"{np.count_nonzero(~is_new):,} of these {len(names):,} groups were in an earlier "
                "batch, so their rows are left out, and the results describe only each group's "
                "first batch. Pass each group whole. If these are other groups, give them other "
                "names."
            )
        return is_new

    def _count(self, losses: Floats | Bools, rows: Ints | int) -> None:
        values, places = np.unique(losses.astype(np.float64), return_inverse=True)
        counts = np.bincount(places, np.broadcast_to(rows, len(places))).astype(np.int64)
        batch = dict(zip(values.tolist(), counts.tolist(), strict=True))
        self._losses.update(batch)
        if self.refuted_:
            self._losses_since_alarm.update(batch)
        elif self._certificate is not None and batch:
            self._n_batches += 1
            self._log_wealth = bet_on_rise(
                self._log_wealth, self._n_batches, values, counts, self._certificate.bound
            )
            self.refuted_ = has_risen(self._log_wealth, self._n_batches, self.delta)

    def _limit(self, losses: Counter[float]) -> float:
        values, counts = np.array(list(losses)), list(losses.values())
        cells = np.zeros(len(values), dtype=np.intp)
        return float(mean_limits(cells, values, counts, 1, math.log(self.delta))[0])


def _name_groups(groups: Any, n_rows: int) -> tuple[list[str], Ints]:
    """The groups' names, and each row's place among them."""
    numbers = read_groups(groups, n_rows, may_be_one=True)
    values, places = distinct_values(read_columns(groups, "groups")[0], n_rows, "groups")
    values = [values[place] for place in places[np.unique(numbers, return_index=True)[1]]]
    # One group may be read as 7, 7.0 or "7" from different files.
    return [str(int(v) if isinstance(v, float) and v.is_integer() else v) for v in values], numbers


def _digest_batch(X: Any, answers: Answers) -> bytes | None:
    """``None`` for a batch that might well come twice by chance."""
    labels = answers.true
    n_changes = max(int(np.count_nonzero(np.diff(labels))), 1)
    if n_changes * math.log(len(labels) / n_changes) < _TELLING_NATS:
        return None
    first_rows = digest_values(take_rows(indexable(X), np.arange(_DIGESTED_ROWS)))
    return hashlib.sha256(first_rows + np.append(labels, answers.predicted).tobytes()).digest()
