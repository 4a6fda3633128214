"""What all ledgers are made of: records, and the theorems that read them."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from ._fields import PlainData, added_in


class Line(NamedTuple):
    """One component of a certificate's complexity."""

    what: str
    detail: str
    nats: float


class Counts(NamedTuple):
    """What a theorem reads beside the records."""

    rows: int
    errors: int
    log_delta: float
    inequality: str


class SetAside(NamedTuple):
    """Counted rows that a classifier depends on, so that they are no fair test of it."""

    rows: int = 0
    errors: int = 0


class Outcome(NamedTuple):
    """A theorem's bound, and lines whose nats add up to the complexity."""

    bound: float
    lines: tuple[Line, ...]


@dataclass(frozen=True)
class Theorem:
    """A way from records to a bound. A record type selects it through ``Record.theorem``."""

    method: str
    title: str
    evaluate: Callable[[Sequence[Any], Counts], Outcome]
    accepts_prices: bool = False  # whether `Price` records may stand beside its own
    weighs_whole_model: bool = False  # whether its complexity covers other rates too


RECORD_TYPES: dict[str, type[Record]] = {}


@dataclass(frozen=True)
class Record(PlainData):
    """The base class of a ledger's entries, each of which states a fact about a search.

    Do not subclass it. A certificate must be checkable without the code that made it, so
    :func:`certify` reads only the kinds of record in this module. :class:`Weight` can state
    the weight of a model under any prior of your own.

    Parameters
    ----------
    what : str
        Names the entry in the printed ledger.
    """

    what: str

    theorem: ClassVar[Theorem | None] = None

    def __init_subclass__(cls, *, kind: str | None = None) -> None:
        # `kind` is the record's name in stored certificates, so it never changes.
        if kind is not None:
            RECORD_TYPES.setdefault(kind, cls)

    def _weighs_whole_model(self) -> bool:
        return self.theorem is None or self.theorem.weighs_whole_model

    def _set_aside(self) -> SetAside:
        """The rows that the class tallies must leave out."""
        return SetAside()

    def _check_against(self, rows: int) -> None:
        """Raise ``ValueError`` if the record cannot be true of so many counted rows."""


def set_aside(ledger: Sequence[Record]) -> SetAside:
    parts = [record._set_aside() for record in ledger]
    return SetAside(sum(part.rows for part in parts), sum(part.errors for part in parts))


@dataclass(frozen=True)
class Adjustment(Record):
    """A record that may stand in any ledger. Its nats come out of ``delta`` before any theorem."""

    def _line(self, delta: float) -> Line:
        raise NotImplementedError


@dataclass(frozen=True)
class Alternatives(Adjustment, kind="alternatives"):
    """The result is the best of several, listed beforehand, which share ``delta`` equally.

    It may stand in any ledger.

    Parameters
    ----------
    what : str
        What was chosen: a setting, a seed, a theorem.
    count : int
        How many there were to choose from.
    """

    count: int

    def _check(self) -> None:
        self._require(self.count >= 1, "count must be at least 1")

    def _line(self, delta: float) -> Line:
        return Line(self.what, f"best of {self.count:,}", math.log(self.count))


@dataclass(frozen=True)
class DoubtfulRows(Adjustment, kind="doubtful_rows"):
    """Rows that were classified correctly and are counted as errors all the same.

    The bound then covers every classifier that differs only on such rows.

    Parameters
    ----------
    what : str
        Why they are in doubt.
    count : int
        How many of the counted rows are.
    """

    count: int

    def _line(self, delta: float) -> Line:
        return Line(self.what, f"{self.count:,} counted as errors", 0.0)


@dataclass(frozen=True)
class Groups(Adjustment, kind="groups"):
    """The rows came in groups, and one random row of each was counted."""

    n_groups: int
    n_rows: int

    def _check(self) -> None:
        self._require(self.n_groups <= self.n_rows, "every group has a row")

    def _check_against(self, rows: int) -> None:
        self._require(self.n_groups == rows, "one row is counted for each group")

    def _line(self, delta: float) -> Line:
        detail = f"{self.n_groups:,} groups of {self.n_rows:,} rows; one row of each is counted"
        return Line(self.what, detail, 0.0)


@dataclass(frozen=True)
class OrderCheck(Adjustment, kind="order_check"):
    """A test of whether the rows' order follows their labels or groups. If so, the seed changed.

    No theorem covers the changed seed, so the chance of a false alarm, ``level``, comes out of
    ``delta``. That happens once, since all the alternatives of a search share the one test.
    """

    level: float
    informative: bool

    def _check(self) -> None:
        self._require(self.level < 1, "level must be below 1")

    def _line(self, delta: float) -> Line:
        detail = "mixed into the seed" if self.informative else "no pattern found"
        if 2 * self.level <= delta:
            return Line(self.what, detail, -math.log1p(-self.level / delta))
        if self.informative:
            raise ValueError(
                "The order of the rows follows their labels or groups, so delta must be at least "
                f"{2 * self.level:g}. Fit again with random_state=None."
            )
        return Line(self.what, detail, 0.0)  # at this delta a false alarm claims nothing


@dataclass(frozen=True)
class ClassTally(PlainData):
    """The counted rows of one class, without those that the model names.

    Parameters
    ----------
    label : str
        The class, as it should print.
    rows : int
        How many rows it has.
    errors : int
        How many of those are misclassified or in doubt.
    weight : float, default=1.0
        The class's weight in the fit. It is printed, and no bound depends on it.
    predicted : {"sometimes", "always", "never"}, default="sometimes"
        When the model predicts this class, for any possible row. Only its structure can show
        "always" or "never"; observed predictions cannot.
    """

    label: str
    rows: int
    errors: int
    weight: float = added_in(2, 1.0)
    predicted: str = added_in(2, "sometimes")

    def _check(self) -> None:
        self._require(self.errors <= self.rows, "errors must not exceed rows")
        is_known = self.predicted in ("sometimes", "always", "never")
        self._require(is_known, 'predicted must be "sometimes", "always" or "never"')
        misses_all = self.predicted != "never" or self.errors == self.rows
        self._require(misses_all, "a class that is never predicted is always missed")
