"""The union bound over weighted classifiers, and the records that supply the weights."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from ._records import Counts, Line, Outcome, Record, SetAside, Theorem, set_aside
from ._tails import upper_limit


@dataclass(frozen=True)
class Price(Record):
    """A factor of the classifier's weight."""

    def _line(self, rows: int) -> Line:
        raise NotImplementedError


def _apply_lemma(records: Sequence[Price], counts: Counts) -> Outcome:
    lines = tuple(record._line(counts.rows) for record in records)
    named = set_aside(records)
    rows, errors = counts.rows - named.rows, counts.errors - named.errors
    if rows < 0 or errors < 0:
        raise ValueError("The ledger names more rows, or more errors, than were counted.")
    log_level = counts.log_delta - sum(line.nats for line in lines)
    return Outcome(upper_limit(min(errors, rows), rows, log_level, counts.inequality), lines)


FULL = Theorem(
    "full",
    "a union bound over every model that the search could have chosen",
    _apply_lemma,
    accepts_prices=True,
    weighs_whole_model=True,
)
HOLDOUT = replace(FULL, method="holdout", title="a test on rows that the search never saw")
FIXED = replace(FULL, title="a test of a model that was fixed before the rows were seen")


@dataclass(frozen=True)
class Choice(Price, kind="choice"):
    """A pick among equally weighted options, for ``ln(options)`` nats each time.

    Parameters
    ----------
    what : str
        What was picked.
    options : int
        How many options there were. The counted rows must not affect this number.
    times : int, default=1
        How often such a pick was made.
    """

    options: int
    times: int = 1

    def _check(self) -> None:
        self._require(self.options >= 1, "options must be at least 1")

    def _line(self, rows: int) -> Line:
        detail = f"1 of {self.options:,}" + (f", {self.times:,} times" if self.times != 1 else "")
        return Line(self.what, detail, self.times * math.log(self.options))


@dataclass(frozen=True)
class Weight(Price, kind="weight"):
    """A pick under any weights that sum to at most 1 and that ignore the counted rows.

    Parameters
    ----------
    what : str
        What was picked.
    nats : float
        Minus the natural logarithm of its weight.
    """

    nats: float

    def _line(self, rows: int) -> Line:
        return Line(self.what, "", self.nats)


@dataclass(frozen=True)
class NamedRows(Price, kind="named_rows"):
    """Pointers to counted rows, for ``ln(n_samples)`` nats each. Those rows leave the count.

    Parameters
    ----------
    what : str
        What the rows supply: a cut, a category, a class.
    times : int
        How many pointers the classifier holds.
    distinct : int
        How many different rows they point to.
    errors : int
        How many of those rows the classifier gets wrong.
    """

    times: int
    distinct: int
    errors: int

    def _check(self) -> None:
        self._require(self.errors <= self.distinct <= self.times, "errors <= distinct <= times")
        self._require(self.distinct > 0 or self.times == 0, "a pointer names some row")

    def _line(self, rows: int) -> Line:
        detail = f"{self.times:,} taken from {self.distinct:,} rows, which are then not counted"
        return Line(self.what, detail, self.times * math.log(max(rows, 1)))

    def _set_aside(self) -> SetAside:
        return SetAside(rows=self.distinct, errors=self.errors)


@dataclass(frozen=True)
class Shortlist(Price, kind="shortlist"):
    """A pick from a list of models that was made without the counted rows.

    The first entry has three quarters of the weight, and the others share the rest equally.

    Parameters
    ----------
    what : str
        What the list holds.
    size : int, default=1
        How many models it holds.
    place : int, default=0
        The place of the chosen one, from 0.
    """

    size: int = 1
    place: int = 0

    theorem: ClassVar[Theorem] = HOLDOUT

    def _check(self) -> None:
        self._require(self.place < self.size, "place must be less than size")

    @property
    def nats(self) -> float:
        """Minus the natural logarithm of this place's weight."""
        if self.size == 1:
            return 0.0
        return math.log(4 / 3 if self.place == 0 else 4 * (self.size - 1))

    def _line(self, rows: int) -> Line:
        return Line(self.what, f"number {self.place + 1} of {self.size}", self.nats)
