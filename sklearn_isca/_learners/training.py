"""What a search is given, and what it hands back."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._arrays import Bools, Floats, Ints
from .._data import CodeBook, Table
from .._models.model import Model
from .._threads import ONE_THREAD, Threads
from ..bounds import Appraiser, NamedRows, Record


@dataclass(frozen=True)
class TrainingData:
    """All training rows, and the code book of the reference rows among them.

    ``labels`` number the book's classes first. A class from ``book.n_classes`` on is known from
    counted rows only: a model may predict it only by naming or picking a row that has it.
    Neither ``n_classes`` nor ``class_weights`` may enter a price or a search-correct state.
    """

    book: CodeBook
    table: Table
    labels: Ints
    n_classes: int
    reference: Ints  # row numbers, rising; the book's rows are in this order
    class_weights: Floats
    appraiser: Appraiser
    seed: int  # for any further random step
    threads: Threads = ONE_THREAD
    report: Callable[[str], None] = lambda message: None  # progress, under `verbose`

    @cached_property
    def counted(self) -> Bools:
        counted = np.ones(self.table.n_rows, dtype=bool)
        counted[self.reference] = False
        return counted

    @property
    def n_counted(self) -> int:
        return self.table.n_rows - len(self.reference)

    def rows_for_new_classes(self, predicted: Ints) -> list[int]:
        """A counted row for each of these classes that the book lacks."""
        new = np.unique(predicted[predicted >= self.book.n_classes])
        return [int(np.argmax(self.labels == label)) for label in new]

    def name_rows(self, model: Model, rows: Sequence[int]) -> list[Record]:
        """The ledger's entry for pointers to these counted rows, repeats included."""
        if len(rows) == 0:
            return []
        distinct = np.unique(rows)
        assert self.counted[distinct].all()
        errors = int((model.predict(self.table.take(distinct)) != self.labels[distinct]).sum())
        return [NamedRows("named rows", len(rows), len(distinct), errors)]


@dataclass(frozen=True)
class Candidate:
    """A model and its ledger. The fit template counts its errors and asks for the certificate.

    ``survives_rescaling`` promises that the bound stands even if each numeric column was mapped
    by an ``a * x + b``, ``a > 0``, that was learnt from the counted rows.
    """

    model: Model
    ledger: Sequence[Record]
    named_rows: Sequence[int] = ()  # left out of the class tallies
    assumptions: Sequence[str] = ()  # beyond the standard ones
    survives_rescaling: bool = False
