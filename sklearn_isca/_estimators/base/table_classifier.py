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
from ..._data import Table, build_code_book, read_labels, read_table
from ..._data.fingerprints import sampled_rows
from ..._data.input_warning import warn_of_input
from ..._data.row_split import RowDraw, RowSplit
from ..._data.sampling import auto_reference_size, holdout_rows, reference_rows
from ..._data.table import with_names
from ..._data.training_checks import check_training
from ..._learners.stopping import choose
from ..._learners.training import Candidate, TrainingData, weigh_classes
from ..._models.model import Model
from ..._parameters import BOOLEAN, FRACTION, Rule, categorical_mask, integer, number, one_of
from ..._persistence.trimming import with_encoder
from ..._threads import Threads
from ...bounds import Alternatives, Appraiser, Certificate, Record, Shortlist
from ...bounds._statements import limits_by_cell
from ...bounds._tally import Tally
from .certified import CertifiedClassifier
from .subject import describe_fit, fingerprint_model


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

    _rules: ClassVar[dict[str, Rule]] = {
        **CertifiedClassifier._rules,
        "penalty": number(0),
        "reference_size": one_of("auto") | integer(0) | FRACTION,
        "holdout_size": one_of("auto") | integer(1) | FRACTION,
        "inequality": one_of("binomial", "hoeffding"),
        "verbose": integer(0) | BOOLEAN,
    }

    penalty: float
    bound: str
    reference_size: Any
    holdout_size: Any
    inequality: str
    _model_: Any
    _cell_tally_: dict[str, Array] | None = None  # the fields of the counted rows' Tally
    _cell_nats_: Floats | None = None

    def _search(self, training: TrainingData) -> Sequence[Candidate]:
        """One result for each theorem that is tried; the settings alone fix how many."""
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
        """Set further fitted attributes. ``table`` is ``X``; the search may have seen a part."""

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
        table = read_table(X)
        validate_data(self, with_names(X), skip_check_array=True)
        self.n_features_in_ = table.n_columns
        self.classes_, labels = read_labels(y, table.n_rows)
        declared = categorical_mask(getattr(self, "categorical_features", None), table)
        self._schema_ = check_training(table, self.classes_, labels, declared, draw.groups)
        split = draw.split(labels, len(self.classes_), self._n_reference)
        rows_fingerprint = self._fingerprint_rows(table, labels) + split.groups_digest
        labels = self._renumber_classes(labels, labels[split.reference])
        with Threads(getattr(self, "n_jobs", None)) as threads:
            searched = training = self._set_reference_aside(table, labels, split, threads)
            candidates: Sequence[Candidate]
            if self.bound == "holdout":
                searched = self._reference_alone(training)
                candidates = [self._hold_out(self._shortlist(searched), training)]
            elif stored is not None:
                candidates = [self._reprice(with_encoder(stored, training.book.encoder), training)]
            elif training.table.n_rows < table.n_rows and self._plan().covers_any_search:
                candidates = self._search_whole_groups(table, labels, split, training)
            else:
                candidates = self._search(training)
            self._keep_best(candidates, training, split.records)
        subject = describe_fit(
            self, table.n_rows, draw.seed, fingerprint_model(self._model_), rows_fingerprint
        )
        self.certificate_ = replace(self.certificate_, subject=subject)
        self._after_fit(table, searched)

    def _fit_again(self, X: Any, y: Any, groups: Any = None, *, reprice: bool = False) -> Self:
        stored = self._model_ if reprice and self._plan().covers_any_search else None
        again: Self = clone(self)
        return again._fit_or_restore(X, y, groups, self._drawn_seed(), stored=stored)

    def _n_reference(self, n_rows: int) -> int:
        if self.bound == "holdout":
            return n_rows - holdout_rows(self.holdout_size, n_rows)
        return reference_rows(self.reference_size, n_rows, self._plan().reference_size(n_rows))

    def _renumber_classes(self, labels: Ints, reference_labels: Ints) -> Ints:
        """Models number the reference rows' classes first; ``_class_places_`` leads back."""
        is_new = np.bincount(reference_labels, minlength=len(self.classes_)) == 0
        self._class_places_ = np.argsort(is_new, kind="stable")
        if not is_new.any():
            return labels
        return np.argsort(self._class_places_).astype(labels.dtype)[labels]

    def _set_reference_aside(
        self, table: Table, labels: Ints, split: RowSplit, threads: Threads
    ) -> TrainingData:
        """The reference rows and the counted rows. The rest of a counted group is left out."""
        book = build_code_book(
            table.take(split.reference),
            labels[split.reference],
            categorical=categorical_mask(getattr(self, "categorical_features", None), table),
            max_bins=getattr(self, "max_bins", 255),
            threads=threads,
        )
        rows, reference = None, split.reference
        if split.groups is not None:
            rows, reference = split.usable_rows()
            table, labels = table.take(rows), labels[rows]
        return TrainingData(
            book=book,
            table=table,
            labels=labels,
            n_classes=len(self.classes_),
            reference=reference,
            class_weights=self._class_weights(labels, len(self.classes_)),
            appraiser=Appraiser(split.n_counted, self.delta, self.inequality),
            seed=split.search_seed,
            threads=threads,
            report=self._reporter(),
            input_rows=rows,
        )

    def _class_weights(self, labels: Ints, n_classes: int) -> Floats:
        setting = getattr(self, "class_weight", None)
        if setting is None:
            return np.ones(n_classes)
        classes = self.classes_[self._class_places_].tolist()
        return weigh_classes(setting, classes, np.bincount(labels, minlength=n_classes))

    def _search_whole_groups(
        self, table: Table, labels: Ints, split: RowSplit, training: TrainingData
    ) -> Sequence[Candidate]:
        """Search on every row, and then price the model as if only ``training`` existed."""
        # The bound counts one row of a group, so the group's rows together weigh as much as one.
        share = split.n_counted / (table.n_rows - len(split.reference))
        (found,) = self._search(
            replace(
                training,
                table=table,
                labels=labels,
                reference=split.reference,
                class_weights=share * self._class_weights(labels, training.n_classes),
                input_rows=None,
            )
        )
        try:
            return [self._reprice(found.model, training)]
        except ValueError:  # it uses a value from a row that may not be named
            return self._search(training)

    def _keep_best(
        self, candidates: Sequence[Candidate], training: TrainingData, records: Sequence[Record]
    ) -> None:
        """Certify the candidate of each theorem, and keep the one with the lowest bound."""
        if len(candidates) > 1:
            records = [Alternatives("theorems", len(candidates)), *records]
        places, weights = self._class_places_, None
        if getattr(self, "class_weight", None) is not None:
            weights = training.class_weights[np.argsort(places)]
        results = []
        for candidate in candidates:
            tally, possible = training.tally(candidate), candidate.model.possible_labels
            tally = replace(tally, true=places[tally.true], predicted=places[tally.predicted])
            certificate = self._certify(
                [*candidate.ledger, *records],
                tally,
                candidate.assumptions,
                class_weights=weights,
                predictable=None if possible is None else places[possible],
            )
            results.append((certificate, candidate, tally))
        self.certificate_, best, tally = min(results, key=lambda result: result[0].bound)
        self._model_, self._survives_rescaling_ = best.model, best.survives_rescaling
        self._named_rows_ = training.rows_of_input(np.unique(best.named_rows).astype(np.int64))
        if best.model.n_cell_numbers:
            self._cell_tally_, self._cell_nats_ = dict(vars(tally)), best.cell_nats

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
        return replace(
            training,
            table=book.table,
            labels=book.labels,
            n_classes=book.n_classes,
            reference=np.arange(book.n_rows),
            class_weights=self._class_weights(book.labels, book.n_classes),
            appraiser=Appraiser(book.n_rows),
            input_rows=training.rows_of_input(training.reference),
        )

    def _hold_out(self, listed: Sequence[Candidate], training: TrainingData) -> Candidate:
        """Let the held-out rows choose from the list."""
        rows = np.flatnonzero(training.counted)
        held_out, labels = training.table.take(rows), training.labels[rows]
        wrong = [candidate.model.predict(held_out) != labels for candidate in listed]
        errors = [training.class_weights[labels[mask]].sum() for mask in wrong]
        places = [
            Shortlist("models on the list", len(listed), place) for place in range(len(listed))
        ]
        penalty = 1.0 if self.penalty == "auto" else float(self.penalty)
        best = choose(training.appraiser, errors, [place.nats for place in places], penalty)
        return replace(listed[best], ledger=[places[best]], cell_nats=None)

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

    def _sample_for_fingerprint(self, X: Any) -> tuple[Any, Ints]:
        table = X if isinstance(X, Table) else read_table(X)
        rows = sampled_rows(table.n_rows, table.n_columns)
        return table.take(rows), rows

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
