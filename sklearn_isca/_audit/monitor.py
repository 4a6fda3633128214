"""Watch a deployed classifier as its rows, and later their labels, arrive."""

import math
import secrets
from collections import Counter
from dataclasses import replace
from typing import Any, Self

import numpy as np

from .._arrays import Bools, Ints
from .._fits.route import refuse_training_rows, route_to
from .._fits.rows import LabelledRows
from .._input.collections import gather, is_collection
from .._input.containers import count_rows, indexable
from .._input.input_warning import warn_of_input
from .._parameters import FRACTION
from .._persistence.saving import loaded_attributes, saved_state
from .._render.history_picture import plot_history
from .._sampling.groups import draw_representatives
from ..bounds import Certificate
from ..bounds._internal import METRICS, mean_limits, rounded_up, unspent
from . import alarms
from .alarms import CERTIFIED, DRIFT, Bet
from .batches import Batch, digest_batch, identify_batch, is_telling, name_groups, salted
from .counting import Answers, read_answers
from .models import (
    classes_of,
    own_columns,
    reach_if_certified,
    scores_of,
    warn_of_forgotten_groups,
    warn_of_new_classes,
)

_FEWEST_FIRST_ROWS = 100  # that set the limits on the shares, where the fit does not


class ErrorMonitor:
    """Keep a running limit on a classifier's error rate, and sound when it gets worse.

    Pass each batch of new rows to :meth:`update`, with their labels or before those are known.
    You may read the results after every batch and stop whenever you like, which repeated calls of
    :func:`audit` do not allow. A monitor can be saved between batches. It keeps counts and
    digests, and neither rows nor the names of groups. See :ref:`monitor`.

    Parameters
    ----------
    model : classifier
        Anything with ``predict``. Do not fit it again while it is monitored.
    limits : dict, optional
        Limits to watch beside those of the model's certificate, such as ``{"recall": 0.8}``.
        ``"error"``, ``"cost"`` and ``"brier"`` take an upper limit. ``"recall"``,
        ``"specificity"``, ``"precision"``, ``"npv"`` and ``"selection_rate"`` take a lower one.
    pos_label : label, optional
        As in :func:`audit`. Without it, each of more than two classes is held to the limits.
    cost_matrix : array-like of shape (n_classes, n_classes), optional
        As in :func:`audit`.
    delta : float, default=0.05
        The chance that ``bound_`` is ever too low. It is also the chance that any alarm ever
        sounds without cause.

    Attributes
    ----------
    bound_ : float
        A limit on the true error rate, from the new rows alone, if they all come from one
        population. When ``refuted_`` or ``drifted_`` first turns true, the rows so far may be out
        of date, so it goes back to 1 and falls again as later batches get their labels.
    alarms_ : dict
        For each alarm that has sounded, the number of its batch, from 1. The keys are those of
        ``limits``, ``"certified error"``, ``"certified cost"``, ``"drift"``, and for a class such
        as 1, ``"certified recall of 1"``. An alarm stays.
    refuted_ : bool or None
        Whether an alarm has sounded against a limit of the model's certificate. ``None`` if the
        model has no certificate.
    drifted_ : bool
        Whether the batches without labels show that the shares of the predicted classes have
        moved.
    history_ : list of dict
        For each batch: ``"batch"``, ``"rows"``, the ``"alarms"`` that it set off, and its own value
        of each watched metric or share. With its labels come its ``"error"``, and the ``"bound"``
        as it then stood.
    error_ : float
        The error rate on all rows so far, with each group as one row. NaN before the first.
    n_samples_ : int
        How many labelled rows, or groups, have been counted.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_isca import ErrorMonitor, GreedyTreeISCA
    >>> rng = np.random.default_rng(0)
    >>> X, X_new = rng.normal(size=(2, 1000, 2))
    >>> monitor = ErrorMonitor(GreedyTreeISCA().fit(X, X[:, 0] > 0))
    >>> monitor.update(X_new[:500], X_new[:500, 0] > 0).alarms_
    {}
    >>> monitor.update(X_new[500:] + 1).alarms_
    {'drift': 2}
    >>> monitor.update(X_new[500:] + 1, X_new[500:, 1] > 0).refuted_
    True
    """

    def __init__(
        self,
        model: Any,
        *,
        limits: Any = None,
        pos_label: Any = None,
        cost_matrix: Any = None,
        delta: float = 0.05,
    ) -> None:
        FRACTION.check("delta", delta)
        reached = reach_if_certified(model)
        stated = alarms.on_stated_limits(model, limits, pos_label, cost_matrix)
        self.model, self.delta = model, float(delta)
        self.alarms_: dict[str, int] = {}
        self.history_: list[dict[str, Any]] = []
        self._certificate = None if reached is None else reached.certificate
        self._losses: dict[float, int] = {}  # a row has 0 or 1, and a group its mean
        self._losses_since_alarm: dict[float, int] = {}
        self._salt = secrets.token_hex(16)
        self._seen_groups: set[str] = set()
        self._seen_batches: set[str] = set()
        self._awaiting_labels: dict[str, int] = {}  # places in the history, by digest
        self._n_batches, self._gets_unlabelled = 0, False
        self._n_outdated: int | None = None  # of the history, once refuted_ or drifted_ is true
        self._place_bets(stated, self.delta)

    def _place_bets(self, stated: list[Bet], delta: float) -> None:
        """The certificate, the stated limits and drift get equal shares of ``delta``."""
        certificate, fit = self._certificate, route_to(self.model).fit
        self._drift_delta = share = delta / (1 + bool(stated) + bool(certificate))
        on_shares = certificate and fit and alarms.on_shares_of_fit(certificate, fit, share)
        self._first_answers: dict[Any, int] = {}
        self._n_first_rows = 0 if on_shares is None else None  # None once the shares have limits
        self._bets = [*alarms.sharing(stated, share), *(on_shares or ())]
        if certificate is not None:
            self._bets[:0] = alarms.on_certificate(certificate, classes_of(self.model), share)

    def update(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Count a batch of rows that the model has not seen.

        A batch may come first without its labels, and then again with them, but not the other way
        round. If this raises an error, the monitor stays as it was.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            Random draws, in any order. Which rows get a label must not depend on the errors.
        y : array-like of shape (n_samples,), optional
            Their labels. Without them, the shares of the predicted classes are watched.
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
            # `gather` keeps the rows in step if its second value is given.
            paired = groups if y is None else y
            X, _, y, groups = gather("A monitor takes batches in memory", X, paired, y, groups)
        if count_rows(indexable(X)) == 0 and (y is None or np.shape(y) == (0,)):
            return self
        fit = route_to(self.model).fit
        if self._certificate and not (fit and _is_of_one_fit(fit.certificate, self._certificate)):
            raise ValueError(
                "The model was fitted again after this monitor was made. Start a new monitor."
            )
        X, is_labelled = own_columns(self.model, X), y is not None
        answers = self._answers(X, y)
        if groups is None and (self._seen_groups or (fit and fit.has_groups)):
            warn_of_forgotten_groups()
        names, cells, counted = self._new_groups(groups, len(answers.true), is_labelled)
        codes = [answers.true] * is_labelled + [answers.predicted]
        digests = [digest_batch(X, *codes)] if groups is None and is_telling(X, codes[0]) else []
        if self._seen_batches.intersection(digests):
            warn_of_input(
                "This batch repeats an earlier one, so it is no new evidence and is left out."
            )
            return self
        if counted is not None and not counted.any():
            return self
        (identity,) = salted([identify_batch(X, answers.predicted)], self._salt)
        listed = classes_of(self.model)
        known = listed or [bet.label for bet in self._bets if bet.label is not None]
        batch = Batch.of(answers, known, lists_classes=bool(listed), groups=cells, counted=counted)
        is_first = not is_labelled and self._n_first_rows is not None
        first = _first_answers(X, answers, cells, counted) if is_first else None

        # Nothing below can fail.
        self._seen_groups.update(names)
        self._seen_batches.update(digests)
        is_since_alarm = self._is_since_alarm(identity)
        entry = self._entry(identity, len(answers.true), is_labelled)
        if is_labelled:
            entry["error"] = self._count_errors(batch, is_since_alarm)
        self._bet(batch, entry, is_labelled)
        if self._n_outdated is None and (self.refuted_ or self.drifted_):
            self._n_outdated = len(self.history_)
        if first is not None:
            self._learn_shares(*first, entry)
        if is_labelled:
            entry["bound"] = self.bound_
        return self

    def _answers(self, X: Any, y: Any) -> Answers:
        if y is None:  # no share reads the label, so any will do
            classes, predicted = read_answers(self.model, X)
            return Answers(np.array([None]), np.zeros_like(predicted), classes, predicted)
        refuse_training_rows(self.model, X, y)
        answers = Answers.of(self.model, X, y)
        warn_of_new_classes(answers.true_classes.tolist(), classes_of(self.model))
        asked: dict[str, str] = {METRICS[bet.metric].reads: repr(bet.metric) for bet in self._bets}
        if asked.keys() <= {"label"}:
            return answers
        return answers._replace(score=scores_of(self.model, X, asked, "the model"))

    def _new_groups(
        self, groups: Any, n_rows: int, is_labelled: bool
    ) -> tuple[list[str], Ints | None, Bools | None]:
        """The groups' digests, each row's group, and whether that group is new."""
        if groups is None:
            return [], None, None
        names, cells = name_groups(groups, n_rows)
        names = salted(names, self._salt, is_labelled=is_labelled)
        is_new = np.array([name not in self._seen_groups for name in names])
        if not is_new.all():
            warn_of_input(
                f"{np.count_nonzero(~is_new):,} of these {len(names):,} groups were in an earlier "
                "batch, so their rows are left out, and the results describe only each group's "
                "first batch. Pass each group whole. If these are other groups, give them other "
                "names."
            )
        return names, cells, is_new[cells]

    def _entry(self, identity: str, n_rows: int, is_labelled: bool) -> dict[str, Any]:
        """The batch's place in the history, which it has already if it came without labels."""
        if is_labelled and identity in self._awaiting_labels:
            return self.history_[self._awaiting_labels.pop(identity)]
        if not is_labelled:
            self._awaiting_labels.setdefault(identity, len(self.history_))
            self._gets_unlabelled = True
        self._n_batches += 1
        self.history_.append({"batch": self._n_batches, "rows": n_rows, "alarms": []})
        return self.history_[-1]

    def _is_since_alarm(self, identity: str) -> bool:
        """Labels that match no batch may belong to any that still awaits them."""
        if self._n_outdated is None:
            return False
        earliest = min(self._awaiting_labels.values(), default=self._n_outdated)
        return self._awaiting_labels.get(identity, earliest) >= self._n_outdated

    def _count_errors(self, batch: Batch, is_since_alarm: bool) -> float:
        losses, counts = batch.by_draw(batch.tally, batch.tally.wrong.astype(np.float64))
        for total in [self._losses] + [self._losses_since_alarm] * is_since_alarm:
            for loss, count in zip(losses.tolist(), counts.tolist(), strict=True):
                total[loss] = total.get(loss, 0) + count
        return float(np.average(losses, weights=counts))

    def _bet(self, batch: Batch, entry: dict[str, Any], is_labelled: bool) -> None:
        for place, bet in enumerate(self._bets):
            # No bet may see a row twice, and labelled rows may have come before.
            is_share = bet.metric == "selection_rate"
            if is_labelled == (bet.alarm == DRIFT or (is_share and self._gets_unlabelled)):
                continue
            bet, entry[bet.series] = bet.after(batch)
            self._bets[place] = bet
            if bet.alarm not in self.alarms_ and bet.has_sounded:
                self.alarms_[bet.alarm] = entry["batch"]
                entry["alarms"].append(bet.alarm)

    def _learn_shares(self, counts: dict[Any, int], n_rows: int, entry: dict[str, Any]) -> None:
        if listed := classes_of(self.model):
            counts = {label: counts.get(label, 0) for label in listed}
        self._first_answers = dict(Counter(self._first_answers) + Counter(counts))
        self._n_first_rows = total = (self._n_first_rows or 0) + n_rows
        entry |= {f"share of {label!r}": k / n_rows for label, k in counts.items() if k > 1}
        if total >= _FEWEST_FIRST_ROWS:
            self._bets += alarms.on_shares_of_rows(self._first_answers, total, self._drift_delta)
            self._first_answers, self._n_first_rows = {}, None

    @property
    def refuted_(self) -> bool | None:
        """Whether an alarm has sounded against the certificate."""
        has_sounded = any(alarm.startswith(CERTIFIED) for alarm in self.alarms_)
        return None if self._certificate is None else has_sounded

    @property
    def drifted_(self) -> bool:
        """Whether the shares of the predicted classes have moved."""
        return DRIFT in self.alarms_

    @property
    def bound_(self) -> float:
        """A limit on the true error rate."""
        # The larger of the two holds whether or not the population changed before the alarm.
        limit = self._limit(self._losses)
        if self._n_outdated is None:
            return limit
        return max(limit, self._limit(self._losses_since_alarm))

    @property
    def n_samples_(self) -> int:
        """How many labelled rows, or groups, have been counted."""
        return sum(self._losses.values())

    @property
    def error_(self) -> float:
        """The error rate so far."""
        total = math.fsum(loss * count for loss, count in self._losses.items())
        return total / self.n_samples_ if self._losses else math.nan

    def _limit(self, losses: dict[float, int]) -> float:
        values, counts = np.array(list(losses)), list(losses.values())
        cells = np.zeros(len(values), dtype=np.intp)
        return float(mean_limits(cells, values, counts, 1, math.log(self.delta))[0])

    def plot(self, ax: Any = None) -> Any:
        """Draw each watched value by batch, with its limits and the alarms. This needs matplotlib.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            Where to draw. By default, a new figure.

        Returns
        -------
        matplotlib Axes
            The drawing. Of more than seven values, those whose alarms have sounded come first.
        """
        recalls = {bet.label: bet.series for bet in self._bets if bet.metric == "recall"}
        limits = [  # a stated and a certified recall of one class share a line
            (recalls[bet.label] if bet.metric == "recall" else bet.series, bet.limit, bet.largest)
            for bet in sorted(self._bets, key=lambda bet: not bet.has_sounded)
        ]
        return plot_history(self.history_, limits, ax)

    def __repr__(self) -> str:
        return (
            f"ErrorMonitor(bound_={rounded_up(self.bound_)}, refuted_={self.refuted_}, "
            f"alarms_={self.alarms_!r:.200}, error_={self.error_:.4f}, "
            f"n_samples_={self.n_samples_}, delta={self.delta:g})"
        )

    def __getstate__(self) -> dict[str, Any]:
        return saved_state(self)

    def __setstate__(self, state: Any) -> None:
        if isinstance(state, dict) and "_log_wealth" in state:
            self._upgrade_format_2(dict(state))
        else:
            vars(self).update(loaded_attributes(type(self), state))

    def _upgrade_format_2(self, old: dict[str, Any]) -> None:
        """That monitor was stored as its attributes, and bet all of ``delta`` on the error."""
        ErrorMonitor.__init__(self, old["model"], delta=old["delta"])
        log_wealth, n_batches = old.pop("_log_wealth"), old["_n_batches"]
        # The new alarms share the capital that it had kept for later batches.
        self._certificate = old["_certificate"]
        self._place_bets([], self.delta * unspent(n_batches))
        if self._certificate is not None:
            delta = self._bets[0].delta / unspent(n_batches)
            log_wealth = log_wealth + math.log(self.delta / delta)
            self._bets[0] = replace(
                self._bets[0], delta=delta, n_batches=n_batches, log_wealth=log_wealth
            )
        if old.pop("refuted_"):
            self.alarms_[CERTIFIED + "error"], self._n_outdated = n_batches, 0
        self._seen_groups = set(salted(old.pop("_seen_groups"), self._salt))
        self._seen_batches = {digest.hex() for digest in old.pop("_seen_batches")}
        vars(self).update({k: dict(v) if isinstance(v, Counter) else v for k, v in old.items()})


def _is_of_one_fit(one: Certificate, other: Certificate) -> bool:
    """A pipeline or a search restates the rest of its classifier's certificate."""
    return (one.subject, one.class_tallies) == (other.subject, other.class_tallies)


def _first_answers(
    X: Any, answers: Answers, groups: Ints | None, counted: Bools | None
) -> tuple[dict[Any, int], int]:
    """How many independent rows got each answer, and how many there are."""
    predicted = answers.predicted
    if groups is not None and counted is not None:
        rows = draw_representatives(groups, LabelledRows.read(X, answers.true, indexable).key)
        predicted = predicted[rows[counted[rows]]]
    counts = np.bincount(predicted + 1, minlength=len(answers.predicted_classes) + 1)[1:]
    labels = answers.predicted_classes.tolist()
    return dict(zip(labels, counts.tolist(), strict=True)), len(predicted)
