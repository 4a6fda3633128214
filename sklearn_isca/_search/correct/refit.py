"""A learner whose correction is to fit some estimator again, on a batch more."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from ..._arrays import Bools, Ints
from .loop import Step, Stream, run


class Refit:
    """The state is the list of rows that ``fit`` is handed: reference rows, then the picks.

    ``fit`` takes row numbers, and ``mistakes`` marks the rows that a fitted model gets wrong.
    While ``fit`` refuses its rows, there is no classifier, and every row is a mistake.
    """

    def __init__(
        self,
        fit: Callable[[Ints], Any],
        mistakes: Callable[[Any], Bools],
        reference: Ints,
        stream: Stream,
    ) -> None:
        self.stream = stream
        self._wrong = np.ones(len(stream.order), dtype=bool)
        self._refusal: ValueError | None = None
        self._fit, self._mistakes = fit, mistakes
        self._rows = [reference]
        self._is_new = np.ones(len(stream.order), dtype=bool)
        self._is_new[reference] = False

    def scan(self, chunk: int, start: int, most: int) -> Ints:
        rows = self.stream.rows(chunk)[start:]
        places = np.flatnonzero(self._wrong[rows] & self._is_new[rows])[:most]
        self._rows.append(rows[places])
        self._is_new[rows[places]] = False
        return start + places

    def classifier(self) -> Any:
        try:
            model = self._fit(np.concatenate(self._rows))
        except ValueError as refusal:
            self._refusal, self._wrong = refusal, np.ones_like(self._wrong)
            return None
        self._wrong = self._mistakes(model)
        return model

    def steps(self, checkpoints: Iterable[int]) -> Iterator[tuple[Step, Bools]]:
        """The steps that have a classifier, with its mistakes. If none has, the last refusal."""
        has_any = False
        for step in run(self, checkpoints):
            if step.model is not None:
                has_any = True
                yield step, self._wrong
        if not has_any:
            assert self._refusal is not None
            raise self._refusal
