"""A learner whose correction is to fit some estimator again, on a batch more."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from ..._arrays import Bools, Ints
from .loop import Step, Stream, run

_BATCHES = 4  # from one checkpoint to the next; the rows of a large batch repeat one lesson


class Refit:
    """The state is the list of rows that ``fit`` is handed: reference rows, then the picks.

    ``fit`` takes row numbers. ``mistakes`` marks which of some rows, or of all, a model gets
    wrong. While ``fit`` refuses its rows there is no classifier, and every row is a mistake.
    """

    def __init__(
        self,
        fit: Callable[[Ints], Any],
        mistakes: Callable[[Any, Ints | None], Bools],
        reference: Ints,
        stream: Stream,
    ) -> None:
        self.stream = stream
        self._fit, self._mistakes = fit, mistakes
        self._rows = [reference]
        self._is_new = np.ones(len(stream.order), dtype=bool)
        self._is_new[reference] = False
        self._model: Any = None
        self._refusal = ValueError()

    def scan(self, chunk: int, start: int, most: int) -> Ints:
        rows = self.stream.rows(chunk)
        places = start + np.flatnonzero(self._is_new[rows[start:]])
        if self._model is not None and len(places):
            places = places[self._mistakes(self._model, rows[places])]
        places = places[:most]
        self._rows.append(rows[places])
        self._is_new[rows[places]] = False
        return places

    def classifier(self) -> Any:
        try:
            self._model = self._fit(np.concatenate(self._rows))
        except ValueError as refusal:
            self._model, self._refusal = None, refusal
        return self._model

    def steps(self, checkpoints: Sequence[int]) -> Iterator[tuple[Step, Bools]]:
        """The checkpoints that have a classifier, with its mistakes; if none has, the refusal."""
        has_any = False
        for step in self._checkpoints(checkpoints):
            if step.model is not None:
                has_any = True
                yield step, self._mistakes(step.model, None)
        if not has_any:
            raise self._refusal

    def _checkpoints(self, checkpoints: Sequence[int]) -> Iterator[Step]:
        totals = set(checkpoints)
        for low, high in pairwise([0, *checkpoints]):
            totals |= {high - (high - low) * part // _BATCHES for part in range(_BATCHES)}
        plan, waiting = sorted(totals), None
        for total, waiting in zip(plan, run(self, plan), strict=False):
            if total in checkpoints:
                yield waiting
                waiting = None
        if waiting is not None:  # no row is eligible, so the next checkpoint would be this step
            yield waiting
