"""The fit template of the estimators that read tables through a code book."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple

import numpy as np
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from ..._arrays import Array, Floats, Ints
from ..._data import Table, build_code_book, read_labels, read_table
from ..._data.moved_columns import refuse_moved_columns
from ..._data.sampling import (
    auto_reference_size,
    draw_rows,
    draw_seeds,
    holdout_rows,
    reference_rows,
)
from ..._learners.stopping import choose
from ..._learners.training import Candidate, TrainingData
from ..._models.model import Model
from ..._parameters import BOOLEAN, FRACTION, Rule, categorical_mask, integer, number, one_of
from ..._threads import Threads
from ...bounds import STANDARD_ASSUMPTIONS, Alternatives, Appraiser, Shortlist
from .certified import CertifiedClassifier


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

    def _search(self, training: TrainingData) -> Sequence[Candidate]:
        """One result for each theorem that is tried; the settings alone fix how many."""
        raise NotImplementedError

    def _shortlist(self, training: TrainingData) -> Sequence[Candidate]:
        """A few models for the held-out rows to choose from, the likeliest winner first.

        Here every row of ``training`` is a reference row. It must not read ``penalty``,
        ``delta`` or ``inequality``.
        """
        raise NotImplementedError

    def _reprice(self, model: Model, training: TrainingData) -> Candidate:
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
                warnings.warn(
                    f"With reference_size=0 {fault}: {names}{', ...' * (len(columns) > 5)}. The "
                    'bound holds, but the model may be poor. Use reference_size="auto". A range '
                    "or a list of categories that is read off these rows voids the bound.",
                    stacklevel=5,
                )

    def _fit(self, X: Any, y: Any) -> None:
        table = read_table(X)
        validate_data(self, X, skip_check_array=True)
        self.n_features_in_ = table.n_columns
        self.classes_, labels = read_labels(y, table.n_rows)
        with Threads(getattr(self, "n_jobs", None)) as threads:
            training = self._set_reference_aside(table, labels, threads)
            if self.bound == "holdout":
                searched = self._reference_alone(training)
                results: Sequence[Candidate] = [self._hold_out(self._shortlist(searched), training)]
            else:
                searched, results = training, self._search(training)
            share = [Alternatives("theorems", len(results))] if len(results) > 1 else []
            certificates = []
            for found in results:
                predicted, doubtful = found.model.predict_with_ambiguity(table, threads)
                certificate = self._certify(
                    [*found.ledger, *share],
                    labels,
                    predicted != training.labels,
                    training.counted,
                    doubtful=doubtful,
                    named_rows=found.named_rows,
                    assumptions=[*STANDARD_ASSUMPTIONS, *found.assumptions],
                )
                certificates.append(certificate)
        best = int(np.argmin([certificate.bound for certificate in certificates]))
        self._model_, self.certificate_ = results[best].model, certificates[best]
        self._survives_rescaling_ = results[best].survives_rescaling
        self._after_fit(table, searched)

    def _set_reference_aside(self, table: Table, labels: Ints, threads: Threads) -> TrainingData:
        n_rows = table.n_rows
        if self.bound == "holdout":
            size = n_rows - holdout_rows(self.holdout_size, n_rows)
        else:
            size = reference_rows(self.reference_size, n_rows, self._plan().reference_size(n_rows))
        reference_seed, search_seed = draw_seeds(self.random_state)
        reference = draw_rows(n_rows, size, reference_seed)

        # The model numbers the reference rows' classes first; `_class_places_` leads back.
        is_new = np.bincount(labels[reference], minlength=len(self.classes_)) == 0
        self._class_places_ = np.argsort(is_new, kind="stable")
        if is_new.any():
            labels = np.argsort(self._class_places_).astype(labels.dtype)[labels]
        book = build_code_book(
            table.take(reference),
            labels[reference],
            categorical=categorical_mask(getattr(self, "categorical_features", None), table),
            max_bins=getattr(self, "max_bins", 255),
            threads=threads,
        )
        return TrainingData(
            book=book,
            table=table,
            labels=labels,
            n_classes=len(self.classes_),
            reference=reference,
            class_weights=self._class_weights(labels, len(self.classes_)),
            appraiser=Appraiser(n_rows - size, self.delta, self.inequality),
            seed=search_seed,
            threads=threads,
            report=self._reporter(),
        )

    def _class_weights(self, labels: Ints, n_classes: int) -> Floats:
        """Scaled so that the mean row weighs 1, which keeps the meaning of ``penalty``."""
        setting = getattr(self, "class_weight", None)
        if setting is None:
            return np.ones(n_classes)
        counts = np.bincount(labels, minlength=n_classes)
        if isinstance(setting, str):
            weights = 1 / counts
        else:
            classes = self.classes_[self._class_places_].tolist()
            strays = [label for label in setting if label not in classes]
            if strays and any(label not in setting for label in classes):
                raise ValueError(f"class_weight has the labels {strays}, which are not in y.")
            weights = np.array(
                [setting.get(label, 1) for label in classes[:n_classes]], dtype=float
            )
        if not weights.any():
            raise ValueError("class_weight gives every class the weight 0.")
        weights = weights / weights.max()
        return np.asarray(weights * len(labels) / (weights @ counts))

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
        return replace(listed[best], ledger=[places[best]])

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

    def _in_class_order(self, scores: Floats, fill: float = 0.0) -> Floats:
        """Lay out a column for each of the model's classes as one for each of ``classes_``."""
        laid_out = np.full((len(scores), len(self.classes_)), fill)
        laid_out[:, self._class_places_[: scores.shape[1]]] = scores
        return laid_out

    def _read(self, X: Any) -> Table:
        """Check that the estimator is fitted, and that ``X`` has its columns."""
        if "certificate_" not in vars(self):
            check_is_fitted(self)
        table = read_table(X)
        names = getattr(self, "feature_names_in_", None)
        if names is None and table.names is None and table.n_columns == self.n_features_in_:
            return table
        if names is not None and table.names is not None:
            if tuple(names) == table.names:
                return table
            refuse_moved_columns(names, table.names)
        validate_data(self, X, skip_check_array=True, reset=False)
        return table

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        return tags
