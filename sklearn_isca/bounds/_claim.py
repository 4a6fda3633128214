"""The fields of a certificate, and the check that they follow from its ledger."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, Self

from ._accountant import Account, doubtful_rows, settle
from ._costs import Costs, costs_in
from ._records import ClassTally, OrderCheck, Record, set_aside
from ._statements import miss_limits
from ._subject import Subject

FORMAT_VERSION = 3

_TOLERANCE = 1e-7  # relative; libraries differ in the last digits of a tail


@dataclass(frozen=True, repr=False)
class Claim:
    """``Certificate`` documents these fields, and adds printing and storing."""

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
    subject: Subject | None = field(default=None, compare=False, metadata={"added_in": 2})
    format_version: int = FORMAT_VERSION

    @property
    def cost_bound(self) -> float | None:
        costs, log_level = costs_in(self.ledger), self._account().log_level
        return None if costs is None or log_level is None else costs.limit(log_level)[0]

    def _account(self) -> Account:
        return settle(
            self.ledger,
            rows=self.n_samples,
            errors=self.n_errors,
            delta=self.delta,
            inequality=self.inequality,
        )

    def _recomputed(self) -> Self:
        """A copy whose figures are those that the ledger and the counts give."""
        account, tallies = self._account(), self.class_tallies
        tallied = sum(tally.rows for tally in tallies)
        if tallied > self.n_samples:
            raise ValueError("class_tallies hold more rows than n_samples.")
        if self.format_version >= 2:
            self._refuse_contradictions()
        return replace(
            self,
            bound=account.bound,
            delta=float(self.delta),
            method=account.theorem.method,
            complexity=account.complexity,
            baseline_error=1 - max(tally.rows for tally in tallies) / tallied if tallied else None,
            class_bounds=miss_limits(account, tallies, self.inequality),
        )

    def _fault(self) -> str | None:
        """Why the certificate is invalid, if it is."""
        try:
            again = self._recomputed()
        except ValueError as error:
            return str(error)
        for name in ("method", "bound", "complexity", "baseline_error", "class_bounds"):
            stated, recomputed = getattr(self, name), getattr(again, name)
            if not agree(stated, recomputed):
                return (
                    f"The certificate states {name}={stated!r:.200}, "
                    f"but its ledger gives {recomputed!r:.200}."
                )
        return None

    def _refuse_contradictions(self) -> None:
        for record in self.ledger:
            record._check_against(self.n_samples)
        if sum(isinstance(record, OrderCheck) for record in self.ledger) > 1:
            raise ValueError("A ledger holds at most one test of the rows' order.")
        n_fitted = self.subject.n_rows if self.subject else None
        if n_fitted is not None and n_fitted < self.n_samples:
            raise ValueError("n_samples is more than the rows that the model was fitted on.")
        named, doubtful = set_aside(self.ledger), doubtful_rows(self.ledger)
        if not 0 <= self.n_errors - named.errors <= self.n_samples - named.rows:
            raise ValueError("The rows that the ledger names do not agree with n_errors.")
        tallies = self.class_tallies
        costs = [record for record in self.ledger if isinstance(record, Costs)]
        if len(costs) > 1 or not all(record.agrees_with(tallies) for record in costs):
            raise ValueError("The counts beside the cost matrix contradict class_tallies.")
        if not tallies:
            return
        # The tallies must leave out the named rows, and may leave out whole classes.
        rows, errors = sum(t.rows for t in tallies), sum(t.errors for t in tallies)
        other_rows, other_errors = self.n_samples - rows, self.n_errors + doubtful - errors
        if other_rows < named.rows or not named.errors <= other_errors <= other_rows:
            raise ValueError(
                f"class_tallies hold {errors:,} errors in {rows:,} rows, which contradicts "
                f"{self.n_errors + doubtful:,} errors in {self.n_samples:,} counted rows"
                + (f", of which {named.rows:,} are named and left out." if named.rows else ".")
            )
        always = [tally for tally in tallies if tally.predicted == "always"]
        n_possible = sum(tally.predicted != "never" for tally in tallies)
        if always and (n_possible > 1 or always[0].errors > doubtful):
            raise ValueError(
                "A model that always predicts one class never misses it, and predicts no other."
            )


def agree(stated: Any, recomputed: Any) -> bool:
    if isinstance(stated, tuple) and isinstance(recomputed, tuple):
        return len(stated) == len(recomputed) and all(map(agree, stated, recomputed))
    if isinstance(stated, float) and isinstance(recomputed, float):
        return math.isclose(stated, recomputed, rel_tol=_TOLERANCE)
    return bool(stated == recomputed)
