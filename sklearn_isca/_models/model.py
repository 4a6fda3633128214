"""What every fitted classifier on tables offers."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple, Self

from .._arrays import Bools, Floats, Ints
from .._input.table import Table
from .._threads import ONE_THREAD, Threads
from .decisions import Decision


class Outcomes(NamedTuple):
    """An entry for each row."""

    predicted: Ints
    doubtful: Bools | None = None  # in the rounding band of a cut; None if the model has no cuts
    cells: Ints | None = None  # as `apply` numbers them; None if the model has no cells


class Model:
    """A fitted classifier on tables. Its classes are numbered as in ``TrainingData.labels``."""

    def predict(self, table: Table) -> Ints:
        raise NotImplementedError

    def outcomes(self, table: Table, threads: Threads = ONE_THREAD) -> Outcomes:
        """All that a tally needs, from one pass over the rows."""
        return Outcomes(self.predict(table))

    def decision(self) -> Decision | None:
        """How it decides, if conditions and sums can say that. Every export starts here."""
        return None

    @property
    def finest(self) -> Model:
        """The model whose answers hold the probabilities. It may tell more rows apart."""
        return self

    @property
    def valid_ranges(self) -> Mapping[int, tuple[float, float]]:
        """By column. To ``decision``, a value outside its range is missing."""
        return {}

    def recounted(self, table: Table, labels: Ints, class_weights: Floats) -> Self:
        """The same classifier, with the counts of these rows and without its probabilities."""
        raise NotImplementedError

    def reads(self, column: int) -> bool:
        """Whether its answers may depend on this column."""
        return True

    def without_probabilities(self) -> Self:
        """Without what only ``predict_proba`` reads, which no certificate is about."""
        return self

    @property
    def n_classes(self) -> int:
        """One more than the largest label that it has room for."""
        raise NotImplementedError

    @property
    def n_cell_numbers(self) -> int:
        """One more than the largest number that ``apply`` can give."""
        return 0

    @property
    def possible_labels(self) -> Ints | None:
        """The labels that its structure can predict, or ``None`` if that is unknown."""
        return None
