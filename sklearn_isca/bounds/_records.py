"""What all ledgers are made of: records, and the theorems that read them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from ._fields import PlainData


class Line(NamedTuple):
    """One priced line of a certificate's ledger."""

    what: str
    detail: str
    nats: float


class Counts(NamedTuple):
    """What a theorem reads beside the records."""

    rows: int
    errors: int
    log_delta: float
    inequality: str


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
    weighs_whole_model: bool = False  # whether its complexity also bounds each class


RECORD_TYPES: dict[str, type[Record]] = {}


@dataclass(frozen=True)
class Record(PlainData):
    """Something that a search could have done, or did.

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
            RECORD_TYPES[kind] = cls


@dataclass(frozen=True)
class Alternatives(Record, kind="alternatives"):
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


@dataclass(frozen=True)
class DoubtfulRows(Record, kind="doubtful_rows"):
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
    """

    label: str
    rows: int
    errors: int

    def _check(self) -> None:
        self._require(self.errors <= self.rows, "errors must not exceed rows")
