"""What a search is given, and what it hands back."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._arrays import Bools, Floats, Ints
from .._binning.code_book import CodeBook, build_code_book
from .._binning.grid import Grid, build_grid, rows_to_name
from .._binning.row_store import RowStore
from .._input.table import Table
from .._models.model import Model, Outcomes
from .._sampling.row_sets import ListedRows, RowSet
from .._sampling.row_split import stream_order
from .._sampling.sizes import draw_rows
from .._spread.store import store_of
from .._threads import ONE_THREAD, Threads
from ..bounds import Appraiser, NamedRows, Record
from ..bounds._internal import Tally
from .cell_prior import Ledger


@dataclass(frozen=True)
class TrainingData:
    """All training rows, and the code book of the reference rows among them.

    ``labels`` number the book's classes first. A class from ``book.n_classes`` on is known from
    counted rows only: a model may predict it only by naming or picking a row that has it.
    None of ``n_classes``, ``class_weights`` and ``costs`` may enter a price or a search-correct
    state.

    On Dask, ``table`` and ``labels`` are stand-ins that only fetch given rows. A search that
    is to run there reaches the rest through ``store``.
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
    input_rows: Ints | None = None  # where `table` is a part of X: its rows' numbers there
    set_aside: RowSet | None = None  # the uncounted rows, where the book holds only some of them
    order_seed: int | None = None  # as in `RowSplit`: only `stream_order` may read it
    nameable: Ints | None = None  # the rows that a pointer may name, unless all may
    groups: Ints | None = None  # of each row; only to tell which categories are too rare to list
    costs: Floats | None = None  # by true class and prediction; `class_weights` then follow them

    @classmethod
    def unsplit(cls, table: Table, labels: Ints, delta: float, seed: int = 0) -> TrainingData:
        """As the sources have it: every row shapes the book, and is counted too. No proof holds."""
        book, rows = build_code_book(table, labels), np.arange(table.n_rows)
        weights, appraiser = np.ones(book.n_classes), Appraiser(table.n_rows, delta)
        return cls(book, table, labels, book.n_classes, rows, weights, appraiser, seed)

    @cached_property
    def store(self) -> RowStore:
        return store_of(self.table, self.labels, self.n_classes, self.threads)

    @property
    def population_weights(self) -> Floats:
        """The weights of the classes in probabilities, which costs leave as they are."""
        return self.class_weights if self.costs is None else np.ones(self.n_classes)

    @property
    def uncounted(self) -> RowSet:
        return self.set_aside or ListedRows(self.reference)

    @cached_property
    def counted(self) -> Bools:
        return self.uncounted.outside(0, self.table.n_rows)

    @property
    def n_counted(self) -> int:
        return self.table.n_rows - self.uncounted.size

    def tally(self, candidate: Candidate) -> Tally:
        """What the candidate's model does with the counted rows."""
        model, uncounted, threads = candidate.model, self.uncounted, self.store.threads
        named = ListedRows(np.unique(candidate.named_rows).astype(np.int64))

        def count(first: int, table: Table, labels: Ints) -> Tally:
            predicted, doubtful, cells = candidate.outcomes or model.outcomes(table, threads)
            stop = first + len(labels)
            counted, own = uncounted.outside(first, stop), named.between(first, stop)
            return Tally.from_rows(
                labels, predicted, cells=cells, counted=counted, doubtful=doubtful, named=own
            )

        tally: Tally = self.store.total(count)
        return tally

    def losses(self, models: Sequence[Model]) -> Floats:
        """Each model's errors on the counted rows, by their weights or costs."""
        if self.costs is not None:
            tallies = (self.tally(Candidate(model)) for model in models)
            return np.array([self.costs[own.true, own.predicted] @ own.count for own in tallies])
        uncounted, n_classes = self.uncounted, self.n_classes

        def count(first: int, table: Table, labels: Ints) -> Ints:
            rows = np.flatnonzero(uncounted.outside(first, first + len(labels)))
            table, labels = table.view(rows), labels[rows]
            missed = (labels[model.predict(table) != labels] for model in models)
            return np.array([np.bincount(own, minlength=n_classes) for own in missed])

        return np.asarray(self.store.total(count) @ self.class_weights)

    def stream_order(self) -> Ints:
        """A random order of all rows, in which corrections are made."""
        if self.order_seed is None:
            return np.random.default_rng(self.seed).permutation(self.table.n_rows)
        return stream_order(self.counted, self.seed, self.order_seed)

    def draw_sample(self, most: int) -> tuple[Table, Ints]:
        """At most so many random rows, and their labels."""
        rows = draw_rows(self.store.n_rows, min(most, self.store.n_rows), self.seed)
        return self.store.sample(rows), self.labels[rows]

    def rows_to_name(self, book: CodeBook) -> Ints:
        """The rows in which a search may look for values that the book lacks."""
        if self.nameable is None:
            return rows_to_name(book, self.table.n_rows)
        return np.sort(self.nameable[rows_to_name(book, len(self.nameable))])

    def grid(self, book: CodeBook, *, rounded: bool = True) -> Grid:
        """The book's bins, and those for which a model would have to name a row."""
        rows = self.rows_to_name(book)
        groups = None if self.groups is None else self.groups[rows]
        return build_grid(book, self.store.sample(rows), groups, rounded=rounded)

    def rows_of_input(self, rows: Ints) -> Ints:
        """The numbers that these rows of ``table`` have in the user's ``X``."""
        return rows if self.input_rows is None else self.input_rows[rows]

    def rows_for_new_classes(self, predicted: Ints) -> list[int]:
        """A counted row for each of these classes that the book lacks."""
        new = np.unique(predicted[predicted >= self.book.n_classes]).tolist()

        def find(first: int, labels: Ints) -> list[tuple[int, int]]:
            rows = ((label, int(np.argmax(labels == label))) for label in new)
            return [(label, first + row) for label, row in rows if labels[row] == label]

        first_rows = dict(reversed(self.store.total_of_labels(find))) if new else {}
        if len(first_rows) < len(new):
            raise ValueError("The model predicts a class that no training row has.")
        return [first_rows[label] for label in new]

    def name_rows(self, model: Model, rows: Sequence[int]) -> list[Record]:
        """The ledger's entry for pointers to these counted rows, repeats included."""
        if len(rows) == 0:
            return []
        distinct = np.unique(rows)
        assert not np.isin(distinct, self.reference).any()
        errors = int((model.predict(self.table.take(distinct)) != self.labels[distinct]).sum())
        return [NamedRows("named rows", len(rows), len(distinct), errors)]

    def name_new_classes(self, model: Model, ledger: Ledger, survives_rescaling: bool) -> Candidate:
        """Complete a prior's ledger with the counted rows that supply the classes it lacks."""
        named = self.rows_for_new_classes(ledger.new_classes)
        records = [*ledger.records, *self.name_rows(model, named)]
        nats = ledger.cell_nats + math.log(max(self.n_counted, 1)) * ledger.cell_pointers
        return Candidate(model, records, named, (), survives_rescaling, cell_nats=nats)


@dataclass(frozen=True)
class Candidate:
    """A model and its ledger. The fit template counts its errors and asks for the certificate.

    ``survives_rescaling`` promises that the bound stands even if each numeric column was mapped
    by an ``a * x + b``, ``a > 0``, that was learnt from the counted rows.

    ``cell_nats`` holds, for each number that ``model.apply`` gives, the cost of that cell's own
    path under the prior: its splits, sides, stop, label and pointers. The weights of all
    possible labelled cells must sum to at most 1. Each rule's error limit rests on it.
    """

    model: Model
    ledger: Sequence[Record] = ()  # empty on a hold-out's list, where the template writes it
    named_rows: Sequence[int] = ()  # left out of the class tallies
    assumptions: Sequence[str] = ()  # beyond the standard ones
    survives_rescaling: bool = False
    cell_nats: Floats | None = None
    outcomes: Outcomes | None = None  # the model's on the search's rows, if it has them at hand
