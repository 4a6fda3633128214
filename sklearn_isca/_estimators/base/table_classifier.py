"""The fit template of the estimators that read tables through a code book."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from ..._arrays import Array, Bools, Floats, Ints
from ..._binning.code_book import build_code_book
from ..._binning.row_store import RowStore
from ..._input.collections import is_collection
from ..._input.input_warning import warn_of_input
from ..._input.labels import read_labels
from ..._input.table import Table, read_table, with_names
from ..._learners.smoothing import LEAST_PROBABILITY
from ..._learners.stopping import choose
from ..._learners.training import Candidate, TrainingData, weigh_classes
from ..._models.model import Model
from ..._parameters import BOOLEAN, FRACTION, Constraint, categorical_mask, integer, number, one_of
from ..._persistence.trimming import with_encoder
from ..._sampling.fingerprints import sampled_rows
from ..._sampling.row_sets import ListedRows, RowSet
from ..._sampling.row_split import RowDraw, RowSplit
from ..._sampling.sizes import auto_reference_size, draw_rows, holdout_rows, reference_rows
from ..._spread.partitions import Partitions
from ..._spread.store import store_of
from ..._spread.table import SpreadLabels, SpreadTable
from ..._threads import ONE_THREAD, Threads
from ...bounds import Appraiser, Certificate, Record, Shortlist
from ...bounds._internal import Tally, limits_by_cell
from .certified import CertifiedClassifier
from .subject import describe_fit, fingerprint_model
from .training_checks import check_training


class Plan(NamedTuple):
    """What an estimator's settings fix before any row is read. A hold-out does not use it."""

    # The parameters, beside `penalty`, that can be tuned on the same rows at no cost.
    free: Collection[str] = ()
    # What `reference_size="auto"` means for so many rows.
    reference_size: Callable[[int], int] = auto_reference_size
    # Whether the bound covers any search, so that `_reprice` alone can certify its model.
    covers_any_search: bool = False


class TableClassifier(CertifiedClassifier):
    """Subclasses supply ``_search``, ``_shortlist``, ``_reprice`` and ``_plan``.

    The template also reads these parameters where a subclass has them: ``max_bins``,
    ``categorical_features``, ``class_weight`` and ``n_jobs``.
    """

    _rules: ClassVar[dict[str, Constraint]] = {
        **CertifiedClassifier._rules,
        "penalty": number(0),
        "reference_size": one_of("auto") | integer(0) | FRACTION,
        "holdout_size": one_of("auto") | integer(1) | FRACTION,
        "inequality": one_of("binomial", "hoeffding"),
        "verbose": integer(0) | BOOLEAN,
    }

    # Under a hold-out, a search that reads its rows through the store needs no larger a book.
    _most_book_rows: ClassVar[int | None] = None

    penalty: float
    bound: str
    reference_size: Any
    holdout_size: Any
    inequality: str
    _model_: Any
    _cell_tally_: dict[str, Array] | None = None  # the fields of the counted rows' Tally
    _cell_nats_: Floats | None = None

    def _search(self, training: TrainingData) -> Candidate:
        """Find a model on all the rows, and write its ledger."""
        raise NotImplementedError

    def _shortlist(self, training: TrainingData) -> Sequence[Candidate]:
        """A few models for the held-out rows to choose from, the likeliest winner first.

        Here every row of ``training`` is a reference row. It must not read ``penalty``,
        ``delta`` or ``inequality``.
        """
        raise NotImplementedError

    def _reprice(self, model: Any, training: TrainingData) -> Candidate:
        """Price a finished model by the prior alone, where the theorem ignores the search.

        It raises ``ValueError`` if the model holds a value that is neither in the code book nor
        in a row of ``training``.
        """
        raise NotImplementedError

    def _plan(self) -> Plan:
        return Plan()

    def _after_fit(self, table: Table, searched: TrainingData) -> None:
        """Set further fitted attributes. ``table`` is ``X``, or on Dask a sample of it."""

    def _free_parameters(self) -> set[str]:
        return (
            super()._free_parameters().union(() if self.bound == "holdout" else self._plan().free)
        )

    def _warn_without_reference(
        self, training: TrainingData, faults: Mapping[str, list[int]] | None = None
    ) -> None:
        """Say what befalls which columns under ``reference_size=0``."""
        faults = faults or {
            "columns of categories are ignored": list(training.book.encoder.categories)
        }
        for fault, columns in faults.items():
            if columns and self.reference_size == 0:
                names = ", ".join(map(training.table.describe, columns[:5]))
                warn_of_input(
                    f"With reference_size=0 {fault}: {names}{', ...' * (len(columns) > 5)}. The "
                    'bound holds, but the model may be poor. Use reference_size="auto". A range '
                    "or a list of categories that is read off these rows voids the bound."
                )

    def _fit(self, X: Any, y: Any, draw: RowDraw, stored: Model | None = None) -> None:
        """``stored`` is a model of an earlier fit, which stands in for the search."""
        store = self._read_training(X, y)
        order = store.label_order()
        split = draw.split(store.labels, store.n_classes, self._n_reference, order)
        book_rows = split.set_aside.at(self._book_places(split.set_aside.size, split.search_seed))
        shown = store.overview(book_rows, sampled_rows(store.n_rows, self.n_features_in_))
        declared = categorical_mask(getattr(self, "categorical_features", None), shown.table)
        self._schema_ = check_training(
            shown.table, self.classes_, shown.labels, declared, draw.groups
        )
        rows_fingerprint = self._fingerprint_rows(store.table, store.labels, order)
        with Threads(getattr(self, "n_jobs", None)) as threads:
            store = self._renumber_classes(store, split.set_aside)
            searched = training = self._set_reference_aside(
                store, split, book_rows, declared, threads
            )
            if self.bound == "holdout":
                searched = self._reference_alone(training)
                found = self._hold_out(self._shortlist(searched), training)
            elif stored is not None:
                found = self._reprice(with_encoder(stored, training.book.encoder), training)
            elif training.table.n_rows < store.n_rows and self._plan().covers_any_search:
                found = self._search_whole_groups(store, split, training)
            else:
                found = self._search(training)
            self._keep(found, training, split.records)
        fingerprints = fingerprint_model(self._model_), rows_fingerprint + split.groups_digest
        subject = describe_fit(self, store.n_rows, draw.seed, *fingerprints)
        self.certificate_ = replace(self.certificate_, subject=subject)
        self._after_fit(shown.table, searched)

    def _fit_again(self, X: Any, y: Any, groups: Any = None, *, reprice: bool = False) -> Self:
        stored = self._model_ if reprice and self._plan().covers_any_search else None
        again: Self = clone(self)
        return again._fit_or_restore(X, y, groups, self._drawn_seed(), stored=stored)

    def _read_training(self, X: Any, y: Any) -> RowStore:
        """Set ``classes_``, and remember the columns."""
        table: Any
        labels: Any
        if is_collection(X):
            partitions = Partitions.of(X, "X")
            X = partitions.head(1)
            table = SpreadTable.read(partitions, read_table(X).n_columns)
            self.classes_, labels = SpreadLabels.read(y, partitions)
        else:
            table = read_table(X)
            self.classes_, labels = read_labels(y, table.n_rows)
        validate_data(self, with_names(X), skip_check_array=True)
        self.n_features_in_ = table.n_columns
        return store_of(table, labels, len(self.classes_), ONE_THREAD)

    def _n_reference(self, n_rows: int) -> int:
        if self.bound == "holdout":
            return n_rows - holdout_rows(self.holdout_size, n_rows)
        return reference_rows(self.reference_size, n_rows, self._plan().reference_size(n_rows))

    def _book_places(self, n_reference: int, seed: int) -> Ints:
        """Which of the reference rows make the code book."""
        most = self._most_book_rows if self.bound == "holdout" else None
        if most is None or n_reference <= most:
            return np.arange(n_reference)
        return draw_rows(n_reference, most, seed + (1 << 32))

    def _renumber_classes(self, store: RowStore, set_aside: RowSet) -> RowStore:
        """Models number the reference rows' classes first; ``_class_places_`` leads back."""
        is_new = store.class_counts(set_aside) == 0
        self._class_places_ = np.argsort(is_new, kind="stable")
        if not is_new.any():
            return store
        return store.relabelled(np.argsort(self._class_places_).astype(np.int16))

    def _set_reference_aside(
        self,
        store: RowStore,
        split: RowSplit,
        book_rows: Ints,
        categorical: Bools | None,
        threads: Threads,
    ) -> TrainingData:
        """The reference rows and the counted rows. The rest of a counted group is left out."""
        table, labels = store.table, store.labels
        book = build_code_book(
            table.take(book_rows),
            labels[book_rows],
            categorical=categorical,
            max_bins=getattr(self, "max_bins", 255),
            threads=threads,
        )
        rows, set_aside = None, split.set_aside
        if split.groups is not None:
            rows, places = split.usable_rows()
            table, labels, set_aside = table.take(rows), labels[rows], ListedRows(places)
            book_rows = places[split.reference.searchsorted(book_rows)]
        return TrainingData(
            book=book,
            table=table,
            labels=labels,
            n_classes=store.n_classes,
            reference=book_rows,
            class_weights=self._class_weights(table, labels, store.n_classes),
            appraiser=Appraiser(split.n_counted, self.delta, self.inequality),
            seed=split.search_seed,
            threads=threads,
            report=self._reporter(),
            input_rows=rows,
            set_aside=set_aside if set_aside.size > book.n_rows else None,
        )

    def _class_weights(self, table: Table, labels: Ints, n_classes: int) -> Floats:
        setting = getattr(self, "class_weight", None)
        if setting is None:
            return np.ones(n_classes)
        counts = store_of(table, labels, n_classes, ONE_THREAD).class_counts()
        return weigh_classes(setting, self.classes_[self._class_places_].tolist(), counts)

    def _search_whole_groups(
        self, store: RowStore, split: RowSplit, training: TrainingData
    ) -> Candidate:
        """Search on every row, and then price the model as if only ``training`` existed."""
        # The bound counts one row of a group, so the group's rows together weigh as much as one.
        share = split.n_counted / (store.n_rows - len(split.reference))
        weights = self._class_weights(store.table, store.labels, store.n_classes)
        found = self._search(
            replace(
                training,
                table=store.table,
                labels=store.labels,
                reference=split.reference,
                class_weights=share * weights,
                input_rows=None,
                nameable=training.input_rows,
            )
        )
        try:
            return self._reprice(found.model, training)
        except ValueError:  # it predicts a class that only rows which may not be named have
            return self._search(training)

    def _keep(self, found: Candidate, training: TrainingData, records: Sequence[Record]) -> None:
        """Count the model's errors, and certify it."""
        model, places, weights = found.model, self._class_places_, None
        if getattr(self, "class_weight", None) is not None:
            weights = training.class_weights[np.argsort(places)]
        tally, possible = training.tally(found), model.possible_labels
        tally = replace(tally, true=places[tally.true], predicted=places[tally.predicted])
        self.certificate_ = self._certify(
            [*found.ledger, *records],
            tally,
            found.assumptions,
            class_weights=weights,
            predictable=None if possible is None else places[possible],
        )
        self._model_, self._survives_rescaling_ = model, found.survives_rescaling
        self._named_rows_ = training.rows_of_input(np.unique(found.named_rows).astype(np.int64))
        if model.n_cell_numbers:
            self._cell_tally_, self._cell_nats_ = tally.columns, found.cell_nats

    def _cell_limits(self, certificate: Certificate | None = None) -> Floats | None:
        """A limit on the error in each cell, by its number from ``apply``, if there is one.

        ``certificate`` is this model's own, restated for a search or for another ``delta``.
        """
        if self._cell_tally_ is None:
            return None
        tally, n_cells = Tally(**self._cell_tally_), self._model_.n_cell_numbers
        return limits_by_cell(certificate or self.certificate_, tally, n_cells, self._cell_nats_)

    def _reference_alone(self, training: TrainingData) -> TrainingData:
        """What the search of a hold-out may see."""
        book = training.book
        table, labels, n_classes = book.table, book.labels, book.n_classes
        rows: Ints | None = training.rows_of_input(training.reference)
        if training.set_aside is not None:
            own, rows = training.store.select(training.set_aside), None
            table, labels, n_classes = (
                own.table,
                own.labels,
                int(np.count_nonzero(own.class_counts())),
            )
            book = replace(book, n_classes=n_classes)
        return replace(
            training,
            book=book,
            table=table,
            labels=labels,
            n_classes=n_classes,
            reference=self._book_places(table.n_rows, training.seed),
            class_weights=self._class_weights(table, labels, n_classes),
            appraiser=Appraiser(table.n_rows),
            input_rows=rows,
            set_aside=None,
        )

    def _hold_out(self, listed: Sequence[Candidate], training: TrainingData) -> Candidate:
        """Let the held-out rows choose from the list."""
        errors = training.errors_by_class([own.model for own in listed]) @ training.class_weights
        places = [
            Shortlist("models on the list", len(listed), place) for place in range(len(listed))
        ]
        penalty = 1.0 if self.penalty == "auto" else float(self.penalty)
        best = choose(training.appraiser, errors, [place.nats for place in places], penalty)
        return replace(listed[best], ledger=[places[best]], cell_nats=None, outcomes=None)

    def predict(self, X: Any) -> Array:
        """Predict a class for each row. This is the classifier that the bound is about.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            Rows with the columns that ``fit`` saw, in the same order.

        Returns
        -------
        ndarray of shape (n_samples,)
            Labels from ``classes_``.
        """
        table = self._read(X)
        return np.asarray(self.classes_[self._class_places_].take(self._model_.predict(table)))

    def _classify(self, X: Any) -> tuple[Ints, Bools | None]:
        predicted, doubtful, _ = self._model_.outcomes(self._read(X))
        return self._class_places_[predicted], doubtful

    def _probabilities(self, X: Any) -> Floats:
        """A hold-out's search may not have seen every class. Format 1 was not smoothed."""
        table = self._read(X)
        unseen = LEAST_PROBABILITY * (self.certificate_.format_version > 1)
        proba = self._in_class_order(self._model_.predict_proba(table), unseen)
        is_whole = self._model_.n_classes == len(self.classes_)
        return proba if is_whole else np.asarray(proba / proba.sum(axis=1, keepdims=True))

    def _in_class_order(self, scores: Floats, fill: float = 0.0) -> Floats:
        """Lay out a column for each of the model's classes as one for each of ``classes_``."""
        laid_out = np.full((len(scores), len(self.classes_)), fill)
        laid_out[:, self._class_places_[: scores.shape[1]]] = scores
        return laid_out

    def _read(self, X: Any) -> Table:
        """Check that the estimator is fitted, and that ``X`` has its columns."""
        if "certificate_" not in vars(self):
            check_is_fitted(self)
        table = self._schema_.conform(read_table(X), self._model_.encoder)
        names = getattr(self, "feature_names_in_", None)
        if names is None and table.names is None and table.n_columns == self.n_features_in_:
            return table
        if names is not None and tuple(names) == table.names:
            return table
        validate_data(self, with_names(X), skip_check_array=True, reset=False)
        return table

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        return tags
