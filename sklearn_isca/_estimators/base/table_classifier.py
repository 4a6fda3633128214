"""The fit template of the estimators that read tables through a code book."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from ..._arrays import Array, Floats
from ..._binning.bins import refuse_many_values
from ..._fits.record import TableFit
from ..._fits.route import refuse_rows_of_frozen_parts
from ..._fits.rows import LabelledRows
from ..._input.collections import is_collection
from ..._input.containers import is_empty
from ..._input.input_warning import warn_of_input
from ..._input.table import Table, read_table, with_names
from ..._learners.smoothing import LEAST_PROBABILITY
from ..._learners.stopping import choose
from ..._learners.training import Candidate, TrainingData
from ..._models.model import Model, Outcomes
from ..._parameters import BOOLEAN, FRACTION, Constraint, categorical_mask, integer, number, one_of
from ..._persistence.trimming import with_encoder
from ..._sampling.row_split import RowDraw
from ..._sampling.sizes import auto_reference_size, holdout_rows, reference_rows
from ..._spread.partitions import Partitions
from ..._threads import Threads
from ...bounds import Appraiser, Shortlist
from ...bounds._internal import Costs, Tally
from .certified import CertifiedClassifier, shared_fields
from .progress import progress_of
from .split_table import SplitTable
from .subject import describe_fit, fingerprint_model
from .training_checks import check_labels, check_predictions, check_training

_UNSEEN_PROBABILITY = 1e-15  # too small to show in a sum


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
    ``categorical_features``, ``class_weight``, ``cost_matrix`` and ``n_jobs``.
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
    # Whether the search keeps a bin for each value of the table, which limits the table's size.
    _bins_every_value: ClassVar[bool] = False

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
        in a row of ``training``, or if it breaks a constraint that the settings state.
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
        # Read the rows, and set some aside. In a hold-out, the search sees no others.
        is_holdout = self.bound == "holdout"
        rows = self._read_training(X, y)
        split = draw.split(rows, self._n_reference)
        weight, costs = getattr(self, "class_weight", None), getattr(self, "cost_matrix", None)
        table = SplitTable(rows, split, weight, costs, self._most_book_rows if is_holdout else None)
        self._class_places_ = table.class_places

        # Warn of input that was probably not meant. This shapes no model.
        shown = rows.store.overview(table.book_rows)
        declared = categorical_mask(getattr(self, "categorical_features", None), shown.table)
        self._schema_ = check_training(shown.table, shown.labels, declared, draw.groups)

        # Build the code book from the reference rows, find a model, and certify it.
        with Threads(getattr(self, "n_jobs", None)) as threads:
            book = table.code_book(declared, getattr(self, "max_bins", 255), threads)
            appraiser = Appraiser(split.n_counted, self.delta, self.inequality)
            searched = training = table.training(book, appraiser, threads, progress_of(self))
            if is_holdout:
                searched = table.reference_alone(training)
                found = self._hold_out(self._shortlist(searched), training)
            else:
                found = self._find_on_all_rows(table, training, stored)
            self._keep(found, training, table)
        subject = describe_fit(self, rows, split, fingerprint_model(self._model_))
        self.certificate_ = replace(self.certificate_, subject=subject)
        self._after_fit(shown.table, searched)

    def _read_training(self, X: Any, y: Any) -> LabelledRows:
        """Set ``classes_``, and remember the columns."""
        if is_collection(X):
            X, (y,) = Partitions.together(X, ("y", y))
        rows = LabelledRows.read(X, y)
        if self.bound == "holdout" and hasattr(teacher := getattr(self, "teacher", None), "fit"):
            refuse_rows_of_frozen_parts(teacher, X, y)
        named = with_names(X.head(1) if isinstance(X, Partitions) else X)
        validate_data(self, named, skip_check_array=True)
        self.classes_, self.n_features_in_ = rows.classes, rows.X.n_columns
        if self._bins_every_value and isinstance(rows.X, Table):
            declared = categorical_mask(getattr(self, "categorical_features", None), rows.X)
            if not rows.X.is_sparse or (declared is not None and declared.any()):
                refuse_many_values(rows.X)
        check_labels(rows.classes, rows.n_rows)
        return rows

    def _n_reference(self, n_rows: int) -> int:
        if self.bound == "holdout":
            return n_rows - holdout_rows(self.holdout_size, n_rows)
        return reference_rows(self.reference_size, n_rows, self._plan().reference_size(n_rows))

    def _hold_out(self, listed: Sequence[Candidate], training: TrainingData) -> Candidate:
        """Let the held-out rows choose from the list."""
        errors = training.losses([own.model for own in listed])
        places = [
            Shortlist("models on the list", len(listed), place) for place in range(len(listed))
        ]
        penalty = 1.0 if self.penalty == "auto" else float(self.penalty)
        best = choose(training.appraiser, errors, [place.nats for place in places], penalty)
        return replace(listed[best], ledger=[places[best]], cell_nats=None, outcomes=None)

    def _find_on_all_rows(
        self, table: SplitTable, training: TrainingData, stored: Model | None
    ) -> Candidate:
        if stored is not None:
            seen = table.whole_groups(training) or training
            model = with_encoder(stored, training.book.encoder)
            model = model.recounted(seen.table, seen.labels, seen.population_weights)
            return self._reprice(model, training)
        if self._plan().covers_any_search and (whole := table.whole_groups(training)):
            model = self._search(whole).model
            with suppress(ValueError):  # it predicts a class that no row which may be named has
                return self._reprice(model, training)
        return self._search(training)

    def _keep(self, found: Candidate, training: TrainingData, table: SplitTable) -> None:
        """Count the model's errors, and certify it."""
        model, places, weights = found.model, self._class_places_, None
        if getattr(self, "class_weight", None) is not None:
            weights = training.class_weights[np.argsort(places)]
        tally, possible = training.tally(found), model.possible_labels
        tally = replace(tally, true=places[tally.true], predicted=places[tally.predicted])
        check_predictions(self.classes_, tally, possible)
        costs = [] if table.cost_matrix is None else [Costs.of(table.cost_matrix, tally)]
        self.certificate_ = self._certify(
            [*found.ledger, *costs],
            tally,
            table.split,
            found.assumptions,
            class_weights=weights,
            predictable=None if possible is None else places[possible],
        )
        self._model_, self._survives_rescaling_ = model, found.survives_rescaling
        self._named_rows_ = training.rows_of_input(np.unique(found.named_rows).astype(np.int64))
        if model.n_cell_numbers:
            self._cell_tally_, self._cell_nats_ = tally.columns, found.cell_nats

    def _record(self) -> TableFit:
        shared, fitted = shared_fields(self), self._unfitted()
        return TableFit(
            **shared,
            classify=self._classify,
            fit_again=self._fit_again,
            model=self._model_,
            class_places=self._class_places_,
            read=self._read,
            lay_out=self._lay_out,
            cell_tally=None if self._cell_tally_ is None else Tally(**self._cell_tally_),
            cell_nats=self._cell_nats_,
            survives_rescaling=getattr(self, "_survives_rescaling_", False),
            covers_any_search=fitted.bound != "holdout" and fitted._plan().covers_any_search,
            frozen_parts=getattr(self, "_frozen_parts_", ()),
        )

    def _fit_again(self, X: Any, y: Any, groups: Any = None, *, reprice: bool = False) -> Self:
        fit = self._record()
        stored = fit.model if reprice and fit.covers_any_search else None
        return self._unfitted()._fit_or_restore(X, y, groups, fit, stored=stored)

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

    def _classify(self, X: Any) -> Outcomes:
        outcomes: Outcomes = self._model_.outcomes(self._read(X))
        return outcomes._replace(predicted=self._class_places_[outcomes.predicted])

    def _probabilities(self, X: Any) -> Floats:
        table = self._read(X)
        return self._lay_out(self._model_.predict_proba(table))

    def _lay_out(self, proba: Floats) -> Floats:
        """A hold-out's search may not have seen every class. Format 1 was not smoothed."""
        version = self.certificate_.format_version
        if version > 2:  # scaling to a sum of 1 would let held-out labels move the scores
            return self._in_class_order(proba, _UNSEEN_PROBABILITY)
        proba = self._in_class_order(proba, LEAST_PROBABILITY * (version > 1))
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
        if is_empty(X):
            return Table(0, self.n_features_in_, np.empty((0, self.n_features_in_)))
        table = self._schema_.conform(read_table(X), self._model_.encoder, self._model_.reads)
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
