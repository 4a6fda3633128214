"""A scorecard's ranges of totals, each with its risk, its counted rows and limits on the truth."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from .._arrays import Bools, Floats, Ints
from .._fits.record import TableFit
from .._models.decisions import PointsTable
from ..bounds import Certificate, lower_limit, upper_limit
from ..bounds._internal import Grid
from .wording import Wording

_MOST_RANGES, _TAIL = 10, 0.02  # the outer ranges hold at least about this share of the rows
_WIDTHS = [1, 2, 3, 5, *np.outer(10 ** np.arange(9), (10, 15, 20, 30, 50)).ravel().tolist()]


@dataclass(frozen=True)
class RiskTable:
    """The ranges and their risks come from the card and the rows that its search saw."""

    fit: TableFit
    certificate: Certificate
    wording: Wording
    decision: PointsTable

    @cached_property
    def positive(self) -> int:
        return int(self.fit.model_classes.tolist().index(self.fit.pos_label))

    @cached_property
    def is_flagged(self) -> Bools:
        """For each total from the lowest, whether it predicts the positive class."""
        return np.array([answer.label == self.positive for answer in self.decision.answers])

    @cached_property
    def risks(self) -> Floats:
        proba = self.fit.lay_out(np.array([answer.proba for answer in self.decision.answers]))
        return proba[:, self.fit.class_places[self.positive]]

    @cached_property
    def starts(self) -> Ints:
        """Of the ranges, counted from the lowest total. One starts at the threshold."""
        shares, threshold = np.cumsum(self._rows) / self._rows.sum(), self._threshold
        low, high = shares.searchsorted([_TAIL, 1 - _TAIL]).tolist()
        width = next(own for own in _WIDTHS if high - low <= own * (_MOST_RANGES - 1))
        anchor = -self.decision.lowest if threshold is None else threshold
        starts = np.arange(low + 1, high + 1)
        starts = np.unique([0, threshold or 0, *starts[(starts - anchor) % width == 0]])
        # A range without rows joins a neighbour on its own side of the threshold.
        is_held, is_fixed = (
            np.add.reduceat(self._rows, starts) > 0,
            np.isin(starts, [0, threshold or 0]),
        )
        held = np.flatnonzero(is_held)
        is_held[held[np.unique(np.cumsum(is_fixed)[held], return_index=True)[1]]] = False
        return starts[is_fixed | is_held]

    def grid(self) -> Grid:
        """A range's risk is the mean over its training rows, or over its totals if it has none."""
        starts, weights = self.starts, self._rows + 1e-9
        risks = np.add.reduceat(self.risks * weights, starts) / np.add.reduceat(weights, starts)
        columns = [self._names(), [_risk(risk, round) for risk in risks]]
        header = ["Total", f"Risk of {self.wording.literal(self.fit.pos_label)}"]
        if self.fit.cell_tally is not None:
            events, rows, lows, highs = self.observed()
            header += ["Observed", "Limits"]
            columns.append([f"{k:,} of {n:,}" for k, n in zip(events, rows, strict=True)])
            limits = zip(lows, highs, strict=True)
            columns.append([f"{_risk(a, math.floor)} to {_risk(b, math.ceil)}" for a, b in limits])
        return Grid("", "<>>>"[: len(header)], list(zip(*columns, strict=True)), header).whole()

    def observed(self) -> tuple[Ints, Ints, Floats, Floats]:
        """Each range's counted rows of the positive class, all of them, and the two limits.

        On all rows, counted ones have shaped the ranges, so each pays for its two ends.
        """
        tally, starts, n_totals = self.fit.cell_tally, self.starts, len(self.risks)
        assert tally is not None
        ranges = starts.searchsorted(tally.cell, side="right") - 1
        is_event = tally.true == self.fit.class_places[self.positive]
        events, rows = (
            tally.sum_by(ranges, len(starts), ~tally.named & w) for w in (is_event, True)
        )
        is_holdout = self.certificate.method == "holdout"
        n_ranges = len(starts) if is_holdout else n_totals * (n_totals + 1) // 2
        level = self.certificate._account().log_level
        assert level is not None
        level -= math.log(2 * n_ranges)
        return events, rows, lower_limit(events, rows, level), upper_limit(events, rows, level)

    def verdict(self) -> str:
        first, last = (
            self.wording.literal(self.fit.model_classes[self.decision.answers[end].label])
            for end in (0, -1)
        )
        if self._threshold is None:
            return f"Predict {first} at every total."
        total = self.decision.lowest + self._threshold
        return f"Predict {last} from a total of {total} on, and {first} below it."

    @cached_property
    def _rows(self) -> Ints:
        return np.array([answer.counts.sum() for answer in self.decision.answers])

    @property
    def _threshold(self) -> int | None:
        """Where the prediction changes, if it does."""
        return int(np.argmax(self.is_flagged != self.is_flagged[0])) or None

    def _names(self) -> list[str]:
        totals = (self.starts + self.decision.lowest).tolist()
        if len(totals) == 1:
            return ["any"]
        spans = [f"{a} to {b - 1}" if b - a > 1 else str(a) for a, b in pairwise(totals[1:])]
        return [f"below {totals[1]}", *spans, f"{totals[-1]} or more"]


def _risk(risk: float, rounding: Callable[[float], int]) -> str:
    return f"{rounding(risk * 1000) / 1000:.3f}"
