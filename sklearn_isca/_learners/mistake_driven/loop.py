"""The search-correct loop, and the choice of the step that is kept.

The rows stand in one random order, which is walked round and round. A row that is never picked
changes no pick, so deleting it would leave the run as it is. The bounds rest on that.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from ..._arrays import Bools, Ints
from ..._models.model import Outcomes
from ...bounds import Alternatives, Compression, Record, WaitingTime, certify

_FEWEST_PICKS = 3  # a checkpoint with fewer is dropped, unless it is the last
_START_SHARE = 0.5  # of delta, for a start that was learnt from the reference rows


@dataclass(frozen=True)
class Stream:
    """Row numbers in a random order, cut into chunks. The cuts never affect a result."""

    order: Ints
    chunk_size: int

    @property
    def n_chunks(self) -> int:
        return -(-len(self.order) // self.chunk_size)

    def rows(self, chunk: int) -> Ints:
        return self.order[chunk * self.chunk_size : (chunk + 1) * self.chunk_size]


class Learner(Protocol):
    """Its state may read the reference rows and the rows that it has picked, and no others."""

    @property
    def stream(self) -> Stream: ...

    def scan(self, chunk: int, start: int, most: int) -> Ints:
        """Pick the eligible rows of a chunk from ``start`` on, up to ``most``; give their places.

        Whether a row is eligible depends on that row and the state alone.
        """

    def classifier(self) -> Any:
        """What the state predicts with, once it has taken in all picks so far."""


class Step(NamedTuple):
    """A classifier and the picks that led to it. ``position`` is that of the last, from 1."""

    model: Any
    picked: Ints
    position: int
    outcomes: Outcomes | None = None  # on all rows, where they are expensive to work out again


def plan_checkpoints(most_picks: int, *, ratio: int, length: int, has_start: bool) -> list[int]:
    """The numbers of picks after which the classifier may be kept, rising to ``most_picks``."""
    totals = [most_picks // ratio**power for power in range(length - 1, 0, -1)]
    totals = [total for total in totals if total >= _FEWEST_PICKS] + [most_picks]
    return [0, *totals] if has_start and most_picks else totals


def run(learner: Learner, checkpoints: Iterable[int], passes: float = math.inf) -> Iterator[Step]:
    """Yield a step for each checkpoint, until no row is eligible or the passes are used up.

    Only a limit in whole passes is covered: a limit in rows would count those never picked.
    """
    stream = learner.stream
    n_rows = len(stream.order)
    picked, n_picks, position = [stream.order[:0]], 0, 0
    for total in checkpoints:
        n_before, cursor = n_picks, position
        while n_picks < total and cursor < min(position + n_rows, passes * n_rows):
            chunk, start = divmod(cursor % n_rows, stream.chunk_size)
            rows, places = stream.rows(chunk), learner.scan(chunk, start, total - n_picks)
            if len(places):
                picked.append(rows[places])
                n_picks += len(places)
                position = cursor - start + int(places[-1]) + 1
            cursor += len(rows) - start
        if total and n_picks == n_before:
            return
        picked = [np.concatenate(picked)]
        yield Step(learner.classifier(), picked[0], position)


@dataclass(frozen=True)
class CheckpointSelector:
    """Chooses where to stop and which step to keep, from the errors on the counted rows.

    The list of steps was fixed beforehand: ``n_checkpoints`` in all, from ``n_sequences``
    sequences of classifiers with one start, such as a perceptron and its average.
    """

    counted: Bools
    theorem: str
    n_checkpoints: int
    delta: float
    inequality: str = "binomial"
    n_sequences: int = 1
    has_learnt_start: bool = False

    def used(self, step: Step) -> Ints:
        rows = np.unique(step.picked)
        return rows[self.counted[rows]]

    def ledger(self, step: Step, wrong_among_used: Bools) -> list[Record]:
        tallies = len(step.picked), len(wrong_among_used), int(wrong_among_used.sum())
        if self.theorem == "compression":
            share = _START_SHARE if self.has_learnt_start and self.n_checkpoints > 1 else None
            return [Compression("corrections", *tallies, self.n_checkpoints, share)]
        record = WaitingTime("corrections", *tallies, step.position, tallies_omit_used=True)
        if self.n_sequences == 1 or len(step.picked) == 0:
            return [record]
        return [record, Alternatives("sequences of classifiers", self.n_sequences)]

    def keep_best(
        self, steps: Iterable[tuple[Step, Bools]], penalty: float, report: Callable[[str], None]
    ) -> tuple[Step, Bools]:
        """The step with the least ``error + penalty * (bound - error)``, and its mistakes."""
        n_rows = int(np.count_nonzero(self.counted))
        best, least = None, math.inf
        for step, wrong in steps:
            used, n_errors = self.used(step), int(np.count_nonzero(wrong & self.counted))
            bound = certify(
                self.ledger(step, wrong[used]),
                n_samples=n_rows,
                n_errors=n_errors,
                delta=self.delta,
                inequality=self.inequality,
            ).bound
            error = n_errors / n_rows
            report(f"{len(step.picked):,} picks: error {error:.4f}, bound {bound:.4f}")
            if (objective := error + penalty * (bound - error)) < least:
                best, least = (step, wrong), objective
            # Used rows stay used, and the bound exceeds their share: no later step can win.
            if self.theorem == "compression" and min(penalty, 1) * len(used) / n_rows >= least:
                break
        assert best is not None
        return best


def shortlist(steps: Sequence[tuple[Step, Bools]]) -> list[Any]:
    """The models that a hold-out chooses from: a cautious one, then the closest fit.

    For the cautious one, a correction must mend more than its own row and one other.
    """
    errors = np.array([np.count_nonzero(wrong) for _, wrong in steps])
    mended = [np.count_nonzero(~wrong[np.unique(step.picked)]) for step, wrong in steps]
    places = dict.fromkeys([int(np.argmin(errors + 2 * np.array(mended))), int(np.argmin(errors))])
    return [steps[place][0].model for place in places]
