"""The rows of one fit, split, and the views of them that a search may be given."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ..._arrays import Bools, Floats, Ints
from ..._binning.code_book import CodeBook, build_code_book
from ..._fits.rows import LabelledRows
from ..._input.table import Table
from ..._learners.costs import check_for_fitting, weigh_classes, weigh_costs
from ..._learners.training import TrainingData
from ..._parameters import read_costs
from ..._sampling.row_sets import ListedRows
from ..._sampling.row_split import RowSplit
from ..._sampling.sizes import draw_rows
from ..._spread.store import store_of
from ..._threads import ONE_THREAD, Threads
from ...bounds import Appraiser


class SplitTable:
    """Models number the reference rows' classes first; ``class_places`` leads back."""

    def __init__(
        self,
        rows: LabelledRows,
        split: RowSplit,
        class_weight: Any,
        cost_matrix: Any,
        most_book_rows: int | None,
    ) -> None:
        self.cost_matrix = _checked_costs(cost_matrix, class_weight, rows.classes.tolist())
        self.split, self._class_weight, self._most_book_rows = split, class_weight, most_book_rows
        self.book_rows = split.set_aside.at(self._book_places(split.set_aside.size))
        self._store = rows.store
        is_new = self._store.class_counts(split.set_aside) == 0
        self.class_places = np.argsort(is_new, kind="stable")
        self._classes = rows.classes[self.class_places].tolist()
        if is_new.any():
            self._store = self._store.relabelled(np.argsort(self.class_places).astype(np.int16))

    def code_book(self, categorical: Bools | None, max_bins: Any, threads: Threads) -> CodeBook:
        table, labels = self._store.view(self.book_rows), self._store.labels[self.book_rows]
        return build_code_book(
            table,
            labels,
            categorical=categorical,
            max_bins=max_bins,
            threads=threads,
            groups=self._groups_of(self.book_rows),
            before_format_3=self.split.format_version < 3,
        )

    def training(
        self, book: CodeBook, appraiser: Appraiser, threads: Threads, report: Callable[[str], None]
    ) -> TrainingData:
        """The reference rows and the counted rows. The rest of a counted group is left out."""
        store, split, book_rows = self._store, self.split, self.book_rows
        table, labels, rows, set_aside = store.table, store.labels, None, split.set_aside
        if split.groups is not None:
            rows, places = split.usable_rows()
            table, labels, set_aside = store.view(rows), labels[rows], ListedRows(places)
            book_rows = places[split.reference.searchsorted(book_rows)]
        return TrainingData(
            book=book,
            table=table,
            labels=labels,
            n_classes=store.n_classes,
            reference=book_rows,
            **self._weights(table, labels, store.n_classes),
            appraiser=appraiser,
            seed=split.search_seed,
            order_seed=split.order_seed,
            threads=threads,
            report=report,
            input_rows=rows,
            set_aside=set_aside if set_aside.size > book.n_rows else None,
            groups=None if rows is None else self._groups_of(rows),
        )

    def reference_alone(self, training: TrainingData) -> TrainingData:
        """What the search of a hold-out may see."""
        book = training.book
        table, labels, n_classes = book.table, book.labels, book.n_classes
        rows: Ints | None = training.rows_of_input(training.reference)
        if training.set_aside is not None:
            own, rows = training.store.select(training.set_aside), None
            table, labels = own.table, own.labels
            n_classes = int(np.count_nonzero(own.class_counts()))
            book = replace(book, n_classes=n_classes)
        return replace(
            training,
            book=book,
            table=table,
            labels=labels,
            n_classes=n_classes,
            reference=self._book_places(table.n_rows),
            **self._weights(table, labels, n_classes),
            appraiser=Appraiser(table.n_rows),
            input_rows=rows,
            set_aside=None,
            groups=None if training.groups is None else self._groups_of(self.split.reference),
            order_seed=None,
        )

    def whole_groups(self, training: TrainingData) -> TrainingData | None:
        """Every row, for a search that the bound ignores, unless ``training`` has them all."""
        store, split = self._store, self.split
        if training.table.n_rows == store.n_rows:
            return None
        # The bound counts one row of a group, so the group's rows together weigh as much as one.
        share = split.n_counted / (store.n_rows - len(split.reference))
        weights = self._weights(store.table, store.labels, store.n_classes)
        return replace(
            training,
            table=store.table,
            labels=store.labels,
            reference=split.reference,
            **{name: share * values for name, values in weights.items()},
            input_rows=None,
            nameable=training.input_rows,
            groups=split.groups,
        )

    def _groups_of(self, rows: Ints) -> Ints | None:
        return None if self.split.groups is None else self.split.groups[rows]

    def _book_places(self, n_reference: int) -> Ints:
        """Which of the reference rows make the code book."""
        most = self._most_book_rows
        if most is None or n_reference <= most:
            return np.arange(n_reference)
        return draw_rows(n_reference, most, self.split.search_seed + (1 << 32))

    def _weights(self, table: Table, labels: Ints, n_classes: int) -> dict[str, Any]:
        """The fields of ``TrainingData`` that say what an error on these rows weighs."""
        if self._class_weight is None and self.cost_matrix is None:
            return {"class_weights": np.ones(n_classes)}
        counts = store_of(table, labels, n_classes, ONE_THREAD).class_counts()
        if self.cost_matrix is None:
            return {"class_weights": weigh_classes(self._class_weight, self._classes, counts)}
        matrix = self.cost_matrix[np.ix_(self.class_places, self.class_places)]
        costs, class_weights = weigh_costs(matrix, counts)
        return {"class_weights": class_weights, "costs": costs}


def _checked_costs(cost_matrix: Any, class_weight: Any, classes: list[Any]) -> Floats | None:
    if cost_matrix is None:
        return None
    if class_weight is not None:
        raise ValueError(
            "Give cost_matrix or class_weight, and not both. cost_matrix already weighs the "
            "classes, and leaves the probabilities those of the population."
        )
    check_for_fitting(matrix := read_costs(cost_matrix, classes))
    return matrix
