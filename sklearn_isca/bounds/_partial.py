"""Gat's partial search tree: a greedy search pays only for the candidates it might have chosen.

The *offspring* of a step are all the candidates that it compared.
"""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._margins import GAP_UNITS, MARGINS
from ._records import Counts, Line, Outcome, Record, Theorem
from ._tails import upper_limit

_MOST_TALLIES = 256  # of one kind in a step; beyond, they are rounded down until they fit
_LARGEST_TOTAL = 1e300


class PartialPath:
    """The count along one path, a step at a time. A search may read ``nats`` to choose its stop."""

    def __init__(self, rows: int, log_delta: float, inequality: str) -> None:
        self._rows, self._log_delta, self._margin = rows, log_delta, MARGINS[inequality]
        self._steps: list[Line] = []
        self._spent = 0.0  # on all steps but the last
        self._reach = 0.0

    def add(self, step: GreedyStep) -> None:
        if self._steps:
            self._spent += self._steps[-1].nats
        margin = self._margin
        nats = self._spent + _place_nats(len(self._steps)) - self._log_delta
        nats -= math.log(margin.share)
        tallies, log_totals = step._cumulative(margin.reads_gaps)
        kept = len(tallies) - 1
        while True:  # each count bounds the plausible offspring, so it may narrow the next
            self._reach = margin.reach(self._rows, nats, log_totals[-1], log_totals[kept])
            within = bisect_right(tallies, self._reach * (1 + 1e-12)) - 1
            if within >= kept:
                break
            kept = within
        detail = (
            f"{_in_words(log_totals[kept])} plausible of {_in_words(log_totals[-1])} candidates"
        )
        self._steps.append(Line(step.what, detail, log_totals[kept]))

    def go_on_from(self, branches: Branches) -> None:
        """Pay for the last step's branch in place of its classifier."""
        tallies, log_totals = branches._cumulative(self._margin.reads_gaps)
        nats = log_totals[bisect_right(tallies, self._reach * (1 + 1e-12)) - 1]
        detail = self._steps[-1].detail
        if log_totals[-1] == 0:
            detail += f", {branches.what}"
        else:
            detail += f", in {_in_words(nats)} of {_in_words(log_totals[-1])} {branches.what}"
        self._steps[-1] = Line(self._steps[-1].what, detail, nats)

    @property
    def lines(self) -> tuple[Line, ...]:
        share, count = self._margin.share, len(self._steps)
        return (
            *self._steps,
            Line("where to stop", f"at step {count:,}", _place_nats(count - 1)),
            Line("ruling out candidates", f"{share:.0%} of delta", -math.log1p(-share)),
        )

    @property
    def nats(self) -> float:
        """The complexity, were the search to stop here."""
        place = _place_nats(len(self._steps) - 1)
        return self._spent + self._steps[-1].nats + place - math.log1p(-self._margin.share)


def _place_nats(index: int) -> float:
    """The weights of the steps sum to 1. Few searches stop at once, so the first has a quarter."""
    return math.log((index + 3) * (index + 4) / 3)


def _in_words(log_count: float) -> str:
    if log_count < math.log(1e12):
        return f"{round(math.exp(log_count)):,}"
    return f"10^{log_count / math.log(10):.6g}"


def _count_partial_tree(records: Sequence[GreedyStep | Branches], counts: Counts) -> Outcome:
    path = PartialPath(counts.rows, counts.log_delta, counts.inequality)
    for before, record, after in zip([None, *records], records, [*records[1:], None], strict=False):
        if isinstance(record, GreedyStep):
            path.add(record)
        elif isinstance(before, GreedyStep) and isinstance(after, GreedyStep):
            path.go_on_from(record)
        else:
            raise ValueError("A Branches record must stand between two GreedyStep records.")
        if record.excesses[-1] > counts.rows:
            raise ValueError("An offspring in the ledger errs on more rows than were counted.")
    # The inequality picks the margin. The last limit has the exact tail under either.
    level = counts.log_delta - path.nats
    return Outcome(upper_limit(counts.errors, counts.rows, level), path.lines)


PARTIAL = Theorem(
    "partial",
    "a union bound over the models that a greedy search could plausibly have chosen",
    _count_partial_tree,
)


@dataclass(frozen=True)
class _Rivals(Record):
    excesses: tuple[int, ...]
    excess_counts: tuple[float, ...]
    gaps: tuple[int, ...]
    gap_counts: tuple[float, ...]
    log_scale: float = 0.0

    theorem: ClassVar[Theorem] = PARTIAL

    def _check(self) -> None:
        for tallies, counts in ((self.excesses, self.excess_counts), (self.gaps, self.gap_counts)):
            self._require(len(tallies) == len(counts) > 0, "each tally needs one count")
            self._require(tallies[0] == 0, "the chosen offspring must be among those tallied")
            self._require(all(a < b for a, b in pairwise(tallies)), "tallies must be increasing")
            self._require(min(counts) >= 1, "counts must be at least 1")
            self._require(max(sum(counts), self.log_scale) < _LARGEST_TOTAL, "counts are too large")
        same = math.isclose(sum(self.excess_counts), sum(self.gap_counts), rel_tol=1e-9)
        self._require(same, "both kinds of tally must count the same offspring")

    def _cumulative(self, gaps: bool) -> tuple[tuple[int, ...], list[float]]:
        """The tallies, and the log of how many offspring have at most each."""
        counts = self.gap_counts if gaps else self.excess_counts
        log_totals = [math.log(total) + self.log_scale for total in accumulate(counts)]
        return self.gaps if gaps else self.excesses, log_totals

    @classmethod
    def from_counts(
        cls,
        what: str,
        lost: ArrayLike,
        gained: ArrayLike,
        *,
        counts: ArrayLike = 1,
        log_scale: float = 0.0,
    ) -> Self:
        """Tally every offspring against the chosen one, which is among them. Arrays broadcast.

        It is safe to understate ``lost - gained``, and for a given difference to overstate
        ``gained``, so one entry may stand in for many offspring.

        Parameters
        ----------
        what : str
            Names the entry in the ledger.
        lost : array-like of int
            Counted rows where the offspring errs and the chosen one does not.
        gained : array-like of int
            Counted rows where the chosen one errs and the offspring does not.
        counts : array-like, default=1
            How many offspring each entry stands for.
        log_scale : float, default=0.0
            The logarithm of a further factor on all of ``counts``.

        Returns
        -------
        record
            The tallies, in a few hundred numbers at most.
        """
        a, b, weights = map(np.ravel, np.broadcast_arrays(lost, gained, counts))
        if a.size == 0 or a.dtype.kind not in "iu" or b.dtype.kind not in "iu" or b.min() < 0:
            raise ValueError(
                "lost and gained must hold numbers of rows, for one offspring or more."
            )
        if (a < b).any():
            raise ValueError(
                "An offspring makes fewer errors than the chosen one. The partial search tree "
                "covers only steps that take an exact minimum of the errors on the counted rows."
            )
        if not weights.min() >= 1:
            raise ValueError("counts must be at least 1.")
        a, b = a.astype(np.int64, copy=False), b.astype(np.int64, copy=False)
        gaps = (GAP_UNITS * (np.sqrt(a) - np.sqrt(b))).astype(np.int64)
        return cls(what, *_tally(a - b, weights), *_tally(gaps, weights), log_scale)


def _tally(values: NDArray[np.int64], weights: NDArray[Any]) -> tuple[Any, Any]:
    if values.max() < 16 * len(values):  # cheaper than a sort
        counts = np.bincount(values, weights)
        values = np.flatnonzero(counts)
        counts = counts[values]
    else:
        values, places = np.unique(values, return_inverse=True)
        counts = np.bincount(places, weights)
    digits = 8
    while len(values) > _MOST_TALLIES:
        digits -= 1
        dropped = np.maximum(np.frexp(values)[1] - digits, 0)
        values, firsts = np.unique(values >> dropped << dropped, return_index=True)
        counts = np.add.reduceat(counts, firsts)
    return values, counts


@dataclass(frozen=True)
class GreedyStep(_Rivals, kind="greedy_step"):
    """A step that took, of all its offspring, one with the fewest errors on the counted rows.

    The offspring are all the candidates that the step compared.
    Make one with :meth:`from_errors` or :meth:`from_counts`. A ledger of such steps, in order, is
    certified by the partial search tree. The offspring, labels included, may depend on which
    ones the earlier steps took, but not on their errors or on any counted row. All of them must be
    tallied, in every step from the first. Any rule may break ties, and the search may stop after
    any step. A start that was fixed beforehand is a step with one offspring.

    Parameters
    ----------
    what : str
        Names the entry in the ledger.
    excesses : sequence of int
        The distinct values of ``lost - gained``, rising from 0. Hoeffding's margin reads these.
    excess_counts : sequence of float
        How many offspring have each.
    gaps : sequence of int
        The distinct values of ``sqrt(lost) - sqrt(gained)`` in whole 64ths, rising from 0. The
        paired margin reads these.
    gap_counts : sequence of float
        How many offspring have each.
    log_scale : float, default=0.0
        The logarithm of a further factor on all counts.

    Examples
    --------
    One of 1,000 rules is far ahead of the rest, so the choice is free:

    >>> from sklearn_isca.bounds import GreedyStep, certify
    >>> step = GreedyStep.from_counts("rule", lost=[0, 450], gained=[0, 50], counts=[1, 999])
    >>> certify([step], n_samples=1000, n_errors=100).itemize()[0].detail
    '1 plausible of 1,000 candidates'
    """

    @classmethod
    def from_errors(cls, what: str, wrong: ArrayLike, chosen: int) -> Self:
        """Tally a step from the rows that each offspring gets wrong.

        Parameters
        ----------
        what : str
            Names the entry in the ledger.
        wrong : array-like of bool, of shape (n_offspring, n_samples)
            Whether each offspring errs on each counted row.
        chosen : int
            The offspring that was taken.

        Returns
        -------
        GreedyStep
            A record for :func:`certify`.
        """
        errs = np.asarray(wrong)
        if errs.ndim != 2 or errs.dtype != bool:
            raise ValueError("wrong must be a boolean array with a row for each offspring.")
        if not 0 <= chosen < len(errs):
            raise ValueError(f"chosen must be a row of wrong, from 0 to {len(errs) - 1}.")
        own = errs[chosen]
        return cls.from_counts(what, (errs & ~own).sum(axis=1), (own & ~errs).sum(axis=1))


@dataclass(frozen=True)
class Branches(_Rivals, kind="branches"):
    """Groups of the last step's offspring, where the next step depends on the group alone.

    It stands between two :class:`GreedyStep` records, and the earlier step then pays only for its
    group. A histogram relabels all its cells at each step, so its groups are the bits. Each group
    is tallied once, by the least excess and the least gap among its members. These may belong to
    different members, so the one with the fewest errors is not enough: give :meth:`from_counts`
    the group's largest ``gained``, and as ``lost`` that plus its least excess.

    Parameters
    ----------
    what : str
        What the groups are; or if there is only one, why.
    excesses, gaps : sequence of int
        As in :class:`GreedyStep`.
    excess_counts, gap_counts : sequence of float
        How many groups have each.
    log_scale : float, default=0.0
        The logarithm of a further factor on all counts.
    """
