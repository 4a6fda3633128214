"""The certificate: a bound, together with all that is needed to check it."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from . import _display, _json
from ._accountant import Account, settle
from ._fields import checked
from ._records import Alternatives, ClassTally, DoubtfulRows, Line, Record
from ._tally import Tally

INDEPENDENT_ROWS = (
    "The rows are independent draws from the population that will be predicted: "
    "none was copied, oversampled or weighted."
)
NOTHING_UPSTREAM = "No earlier step learnt anything from these rows."
BLIND_SETTINGS = (
    "The seed, the columns' types and every setting that is not free or paid for "
    "were chosen without regard to the values."
)
STANDARD_ASSUMPTIONS = (INDEPENDENT_ROWS, NOTHING_UPSTREAM, BLIND_SETTINGS)


@dataclass(frozen=True, repr=False)
class Certificate:
    """A limit on a classifier's true error rate, and the account behind it.

    It is made by :func:`sklearn_isca.bounds.certify`, and holds no training rows.
    ``print`` it to read the claim.

    Attributes
    ----------
    bound : float
        With probability at least ``1 - delta``, the true error rate is at most this.
    delta : float
        The chance that the bound fails.
    method : str
        The theorem that was used.
    n_samples : int
        How many rows were counted.
    n_errors : int
        How many of those the classifier gets wrong.
    complexity : float
        The price of the search in nats, without ``ln(1/delta)``.
    baseline_error : float or None
        The error rate of the majority class on the counted rows, if classes were tallied.
    class_bounds : tuple of float or None
        A limit on each class's miss rate. Together they are a second statement, which has
        its own chance ``delta`` of failing. ``None`` where the theorem gives none.
    ledger : tuple of records
        What the search could have done.
    assumptions : tuple of str
        What must be true for the bound to hold.
    inequality : str
        The tail that was inverted, where the theorem has one to choose.
    class_tallies : tuple of ClassTally
        The counts behind ``class_bounds`` and ``baseline_error``.
    """

    bound: float
    delta: float
    method: str
    n_samples: int
    n_errors: int
    complexity: float
    baseline_error: float | None
    class_bounds: tuple[float, ...] | None
    ledger: tuple[Record, ...]
    assumptions: tuple[str, ...]
    inequality: str
    class_tallies: tuple[ClassTally, ...]

    def verify(self) -> bool:
        """Recompute the bound from the ledger.

        This checks the arithmetic. It cannot check the assumptions, or that the ledger
        describes the search.

        Returns
        -------
        bool
            ``True``.

        Raises
        ------
        ValueError
            If a stated figure differs from the recomputed one.
        """
        again = self.restate()
        for name in ("method", "bound", "complexity", "baseline_error", "class_bounds"):
            stated, recomputed = getattr(self, name), getattr(again, name)
            if not _agree(stated, recomputed):
                raise ValueError(
                    f"The certificate states {name}={stated!r}, "
                    f"but its ledger gives {recomputed!r}."
                )
        return True

    def restate(
        self,
        *,
        delta: float | None = None,
        alternatives: Iterable[Alternatives] = (),
        assumptions: Iterable[str] | None = None,
    ) -> Certificate:
        """Count the same ledger again, at another level or as the best of several.

        Parameters
        ----------
        delta : float, optional
            The new level. It must have been fixed without looking at the result.
        alternatives : iterable of Alternatives, default=()
            Further choices to pay for.
        assumptions : iterable of str, optional
            Replaces the assumptions.

        Returns
        -------
        Certificate
            A new certificate.
        """
        return certify(
            (*self.ledger, *alternatives),
            n_samples=self.n_samples,
            n_errors=self.n_errors,
            delta=self.delta if delta is None else delta,
            inequality=self.inequality,
            class_tallies=self.class_tallies,
            assumptions=self.assumptions if assumptions is None else assumptions,
        )

    def itemize(self) -> tuple[Line, ...]:
        """Say where the nats went.

        Returns
        -------
        tuple of (what, detail, nats)
            Named tuples whose nats add up to ``complexity``.
        """
        return self._account().lines

    def to_dict(self) -> dict[str, Any]:
        """Convert to plain JSON types.

        Returns
        -------
        dict
            The fields, and a ``format_version``.
        """
        return _json.write(self)

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Certificate:
        """Read what :meth:`to_dict` wrote. Call :meth:`verify` to check its figures.

        Parameters
        ----------
        data : dict
            It need not be trusted.

        Returns
        -------
        Certificate
            The certificate as it was stated.

        Raises
        ------
        ValueError
            If the data are malformed, too large, or of a newer format.
        """
        return cls(**_json.read(data))

    def __getstate__(self) -> dict[str, Any]:
        return self.to_dict()

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(_json.read(state, any_size=True))

    def _account(self) -> Account:
        counts = self.n_samples, self.n_errors
        return settle(self.ledger, *counts, self.delta, self.inequality, self.class_tallies)

    def __repr__(self) -> str:
        return (
            f"Certificate(bound={_display.rounded_up(self.bound)}, delta={self.delta:g}, "
            f"method={self.method!r}, n_samples={self.n_samples}, n_errors={self.n_errors}, "
            f"complexity={self.complexity:.1f})"
        )

    def __str__(self) -> str:
        return _display.as_text(self, self._account())

    def _repr_html_(self) -> str:
        return _display.as_html(self, self._account())


def certify(
    ledger: Iterable[Record],
    *,
    n_samples: int,
    n_errors: int,
    delta: float = 0.05,
    inequality: str = "binomial",
    class_tallies: Iterable[ClassTally] = (),
    assumptions: Iterable[str] = STANDARD_ASSUMPTIONS,
) -> Certificate:
    """Turn the records of a search, and its count of errors, into a certificate.

    The kinds of record select the theorem. A mixture that none covers is an error.

    Parameters
    ----------
    ledger : iterable of records
        What the search could have done. Empty for a classifier that was fixed beforehand.
    n_samples : int
        How many rows were counted, those that the classifier names included.
    n_errors : int
        How many of them the classifier gets wrong.
    delta : float, default=0.05
        The chance that the bound fails, all told.
    inequality : {"binomial", "hoeffding"}, default="binomial"
        The tail to invert.
    class_tallies : iterable of ClassTally, default=()
        The counts class by class, for ``class_bounds`` and ``baseline_error``.
    assumptions : iterable of str, default=STANDARD_ASSUMPTIONS
        What the certificate lists as assumed.

    Returns
    -------
    Certificate
        The bound and its account.

    Examples
    --------
    A stump that could have used any of 20 bits, with either label on each side:

    >>> from sklearn_isca.bounds import Choice, certify
    >>> ledger = [Choice("column", 20), Choice("labels", 2, times=2)]
    >>> round(certify(ledger, n_samples=1000, n_errors=100).bound, 3)
    0.134
    """
    ledger, tallies = tuple(ledger), tuple(class_tallies)
    n_samples, n_errors = checked(n_samples, int, "n_samples"), checked(n_errors, int, "n_errors")
    tallied = sum(tally.rows for tally in tallies)
    if tallied > n_samples:
        raise ValueError("class_tallies hold more rows than n_samples.")
    account = settle(ledger, n_samples, n_errors, delta, inequality, tallies)
    return Certificate(
        bound=account.bound,
        delta=float(delta),
        method=account.method,
        n_samples=n_samples,
        n_errors=n_errors,
        complexity=account.complexity,
        baseline_error=1 - max(tally.rows for tally in tallies) / tallied if tallied else None,
        class_bounds=account.class_bounds,
        ledger=ledger,
        assumptions=checked(tuple(assumptions), tuple[str, ...], "assumptions"),
        inequality=inequality,
        class_tallies=tallies,
    )


def certify_tally(
    ledger: Iterable[Record], tally: Tally, classes: Sequence[Any], **options: Any
) -> Certificate:
    """:func:`certify`, with the counts read from a tally whose classes are ``classes``."""
    n_doubtful = tally.total(tally.doubtful & ~tally.wrong)
    doubts = [DoubtfulRows("rows within rounding of a cut", n_doubtful)] if n_doubtful else []
    rows = tally.sum_by(tally.true, len(classes), ~tally.named).tolist()
    misses = tally.sum_by(tally.true, len(classes), ~tally.named & tally.missed).tolist()
    return certify(
        [*ledger, *doubts],
        n_samples=tally.total(),
        n_errors=tally.total(tally.wrong),
        class_tallies=map(ClassTally, (str(label)[:1000] for label in classes), rows, misses),
        **options,
    )


def _agree(stated: Any, recomputed: Any) -> bool:
    if isinstance(stated, tuple) and isinstance(recomputed, tuple):
        return len(stated) == len(recomputed) and all(map(_agree, stated, recomputed))
    if isinstance(stated, float) and isinstance(recomputed, float):
        return math.isclose(stated, recomputed, rel_tol=_display.TOLERANCE)
    return bool(stated == recomputed)
