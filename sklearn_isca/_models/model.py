"""What every fitted classifier on tables offers."""

from __future__ import annotations

from .._arrays import Bools, Ints
from .._data import Table
from .._threads import ONE_THREAD, Threads


class Model:
    """A fitted classifier on tables. Its classes are numbered as in ``TrainingData.labels``."""

    def predict(self, table: Table) -> Ints:
        raise NotImplementedError

    def predict_with_ambiguity(
        self, table: Table, threads: Threads = ONE_THREAD
    ) -> tuple[Ints, Bools | None]:
        """``predict``, and which rows fall in the rounding band of a cut, if it has any."""
        return self.predict(table), None
