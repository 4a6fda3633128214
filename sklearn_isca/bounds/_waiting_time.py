"""The bound that counts where in a stream of rows the corrections fell (after Gat, section 9)."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from scipy import special

from ._compression import Corrections, check_one_run
from ._fields import added_in
from ._records import Counts, Line, Outcome, SetAside, Theorem
from ._tails import upper_limit

_LONGEST_STREAM = 2**53  # positions stay exact as floats


def _apply_waiting_time(records: Sequence[WaitingTime], counts: Counts) -> Outcome:
    check_one_run(records)
    run = records[0]
    rows, errors = run._others(counts)
    picks, position = run.picks, run.position
    lines = [Line("step kept", f"after {picks:,} picks", math.log((picks + 1) * (picks + 2)))]
    if picks:
        last = math.log(position * (position + 1) / picks)
        # ln binom(position - 1, picks - 1), and a margin for its rounding
        earlier = -math.log(position) - special.betaln(picks, position - picks + 1)
        earlier = max(float(earlier), 0.0) + 4e-15 * position * math.log(position)
        lines += [
            Line("last pick", f"at position {position:,} of the stream", last),
            Line(run.what, f"the earlier ones; {run.used:,} used rows leave the count", earlier),
        ]
    log_level = counts.log_delta - sum(line.nats for line in lines)
    return Outcome(upper_limit(errors, rows, log_level, counts.inequality), tuple(lines))


WAITING_TIME = Theorem(
    "waiting_time", "union bound over where the corrections fell", _apply_waiting_time
)


@dataclass(frozen=True)
class WaitingTime(Corrections, kind="waiting_time"):
    """A run of a learner along a stream of row numbers that was fixed without the data.

    The classifier must be a function of the picked rows, in their order, and of nothing else
    that is counted. Any step may be kept.

    Parameters
    ----------
    what : str
        Names the entry in the ledger.
    picks : int
        How many picks were made, repeats and rows that are not counted included.
    used : int
        How many different counted rows they took.
    used_errors : int
        How many of those rows the classifier gets wrong.
    position : int
        Where in the stream the last pick was, counted from 1 over all passes; 0 without picks.
    tallies_omit_used : bool, default=False
        Whether the class tallies leave out the used rows. Only then do they give ``class_bounds``.

    Examples
    --------
    >>> from sklearn_isca.bounds import WaitingTime, certify
    >>> run = WaitingTime("corrections", picks=10, used=10, used_errors=0, position=150)
    >>> round(certify([run], n_samples=200, n_errors=0).bound, 2)
    0.22
    """

    position: int
    tallies_omit_used: bool = added_in(2, False)

    theorem: ClassVar[Theorem] = WAITING_TIME

    def _check(self) -> None:
        super()._check()
        latest = _LONGEST_STREAM if self.picks else 0
        self._require(self.picks <= self.position <= latest, "position must be the last pick's")

    def _weighs_whole_model(self) -> bool:
        return self.tallies_omit_used

    def _set_aside(self) -> SetAside:
        return SetAside(self.used, self.used_errors) if self.tallies_omit_used else SetAside()
