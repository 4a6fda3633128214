"""The certificate: a bound, together with all that is needed to check it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from . import _display, _json, _page
from ._assumptions import STANDARD_ASSUMPTIONS, assumptions_for
from ._claim import Claim
from ._fields import checked
from ._records import Alternatives, ClassTally, DoubtfulRows, Line, Record
from ._subject import Subject
from ._tally import Tally


@dataclass(frozen=True, repr=False)
class Certificate(Claim):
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
        What the search adds to ``ln(1/delta)``, in nats: minus the natural logarithm of the
        model's prior weight. A higher complexity widens the bound.
    baseline_error : float or None
        The error rate of the majority class on the counted rows, if classes were tallied.
    class_bounds : tuple of float or None
        A limit on each class's miss rate. Together they are a second statement, which has
        its own chance ``delta`` of failing. ``None`` where the theorem gives none.
    cost_bound : float or None
        For a model that was fitted with ``cost_matrix``, a limit on the mean cost of a row. It
        too has its own chance ``delta`` of failing.
    ledger : tuple of records
        What the search could have done.
    assumptions : tuple of str
        What must be true for the bound to hold.
    inequality : str
        The tail that was inverted, where the theorem has one to choose.
    class_tallies : tuple of ClassTally
        The counts behind ``class_bounds`` and ``baseline_error``.
    subject : object or None
        What the certificate is about, where an estimator made it. Its attributes are
        ``estimator``, ``settings``, ``release``, ``n_rows``, ``n_columns``, ``columns``,
        ``model_fingerprint``, ``rows_fingerprint`` and ``seed``. ``==`` ignores it.
    format_version : int
        The stored format, which also fixes the rules that :meth:`verify` applies.
    """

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
            If a stated figure differs from the recomputed one, or the counts contradict
            one another.
        """
        if fault := self._fault():
            raise ValueError(fault)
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
        assumptions = self.assumptions if assumptions is None else tuple(assumptions)
        return replace(
            self,
            ledger=(*self.ledger, *alternatives),
            delta=self.delta if delta is None else delta,
            assumptions=checked(assumptions, tuple[str, ...], "assumptions"),
        )._recomputed()

    def itemize(self) -> tuple[Line, ...]:
        """List the components of the complexity.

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
            The fields, in the format that ``format_version`` names.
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

    def __repr__(self) -> str:
        fault = self._fault()
        cost = None if fault else self.cost_bound
        return (
            f"Certificate({'INVALID, ' if fault else ''}"
            f"{'' if cost is None else f'cost_bound={_page.rounded_up(cost)}, '}"
            f"bound={_page.rounded_up(self.bound)}, delta={self.delta:g}, "
            f"method={self.method!r}, n_samples={self.n_samples}, n_errors={self.n_errors}, "
            f"complexity={self.complexity:.1f})"
        )

    def __str__(self) -> str:
        return _page.as_text(_display.describe(self))

    def _repr_html_(self) -> str:
        return _page.as_html(_display.describe(self))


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
    return Certificate(
        bound=1.0,
        delta=delta,
        method="",
        n_samples=checked(n_samples, int, "n_samples"),
        n_errors=checked(n_errors, int, "n_errors"),
        complexity=0.0,
        baseline_error=None,
        class_bounds=None,
        ledger=tuple(ledger),
        assumptions=(),
        inequality=inequality,
        class_tallies=tuple(class_tallies),
    ).restate(assumptions=assumptions)


def certify_tally(
    ledger: Iterable[Record],
    tally: Tally,
    classes: Iterable[Any],
    *,
    delta: float,
    inequality: str = "binomial",
    assumptions: Iterable[str] = STANDARD_ASSUMPTIONS,
    class_weights: Iterable[float] | None = None,
    predictable: Iterable[int] | None = None,
    subject: Subject | None = None,
) -> Certificate:
    """:func:`certify`, with the counts read from a tally.

    ``predictable`` numbers the classes that the model's structure lets it predict, if known.
    """
    ledger = list(ledger)
    if n_doubtful := tally.total(tally.doubtful & ~tally.wrong):
        ledger.append(DoubtfulRows("rows within rounding of a cut", n_doubtful))
    labels = [str(label)[:1000] for label in classes]
    rows = tally.sum_by(tally.true, len(labels), ~tally.named).tolist()
    misses = tally.sum_by(tally.true, len(labels), ~tally.named & tally.missed).tolist()
    weights = [1.0] * len(labels) if class_weights is None else class_weights
    predicted = _when_predicted(len(labels), predictable)
    certificate = certify(
        ledger,
        n_samples=tally.total(),
        n_errors=tally.total(tally.wrong),
        delta=delta,
        inequality=inequality,
        class_tallies=map(ClassTally, labels, rows, misses, weights, predicted),
        assumptions=assumptions_for(ledger, assumptions),
    )
    return replace(certificate, subject=subject)


def _when_predicted(n_classes: int, predictable: Iterable[int] | None) -> Sequence[str]:
    if predictable is None:
        return ["sometimes"] * n_classes
    places = set(predictable)  # it may hold -1, for a label that is not among the classes
    word = "always" if len(places) == 1 else "sometimes"
    return [word if place in places else "never" for place in range(n_classes)]
