"""Count what a model did with rows: those of its fit or new ones, in memory or on Dask."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .._arrays import Array, Bools, Floats, Ints
from .._compose.certifying import Reached
from .._estimators.base import TableClassifier
from .._fits.record import record_of
from .._fits.route import refuse_training_rows
from .._fits.rows import LabelledRows
from .._input.collections import gather, is_collection
from .._input.containers import indexable
from .._input.labels import check_label_types, places_of, read_labels, read_predictions
from .._limits import refuse_past
from .._sampling.groups import draw_representatives, read_groups
from .._spread.partitions import Partitions
from ..bounds._internal import Tally
from .labelled_tally import MOST_ENTRIES, LabelledTally
from .models import check_rival, classes_of, input_for, own_columns, scores_of
from .request import Request
from .subgroups import Subgroup, parts_of_by, read_subgroups

_TRIAL_ROWS = 1000


class Answers(NamedTuple):
    """A label and a prediction for each row, each as a place in a list of classes of its own."""

    true_classes: Array
    true: Ints
    predicted_classes: Array
    predicted: Ints  # -1 where it is missing
    doubtful: Bools | None = None
    counted: Bools | None = None  # by default all
    named: Sequence[int] | Ints = ()
    rival: Answers | None = None
    score: Floats | None = None

    @classmethod
    def of(cls, model: Any, X: Any, y: Any) -> Answers:
        classes, predicted = read_answers(model, X)
        if not len(predicted):
            raise ValueError("X has 0 rows, and needs at least one.")
        return cls(*read_labels(y, len(predicted)), classes, predicted).checked(model)

    def checked(self, model: Any) -> Answers:
        own = classes_of(model) or self.predicted_classes.tolist()
        check_label_types(self.true_classes.tolist()[0], own)
        return self

    def tally(self, subgroups: Sequence[Subgroup] = (), cells: Ints | None = None) -> LabelledTally:
        answers, further = self.predicted_classes.tolist(), {"score": self.score}
        rivals = [] if self.rival is None else self.rival.predicted_classes.tolist()
        classes = list(dict.fromkeys([*self.true_classes.tolist(), *answers, *rivals]))
        if self.rival is not None:
            places: Any = places_of(rivals, classes)[self.rival.predicted]
            further |= {"rival": places, "rival_score": self.rival.score}
        tally = Tally.from_rows(
            self.true,
            self.predicted,
            cells=cells,
            counted=self.counted,
            doubtful=self.doubtful,
            named=self.named,
            **{name: values for name, values in further.items() if values is not None},
        )
        predicted = places_of(answers, classes)[tally.predicted]
        return LabelledTally(replace(tally, predicted=predicted), classes, subgroups)


def read_answers(model: Any, X: Any) -> tuple[Array, Ints]:
    """The model's distinct answers, and the place among them of each row's."""
    is_plain = getattr(type(model), "predict", None) is TableClassifier.predict
    if is_plain and (fit := record_of(model)):
        # Numbering a million text labels would take longer than predicting them.
        return fit.classes, fit.classify(X).predicted
    return read_predictions(model.predict(input_for(model, X)))


class Rows(NamedTuple):
    """The user's rows. ``X``, ``y`` and the values of ``by`` are in memory, or all partitioned."""

    X: Any
    y: Any
    groups: Any
    by_names: list[str | None]  # for each part of `by`, its name if it is a column of `X`
    by_values: Sequence[Any]  # the other parts

    @classmethod
    def read(cls, X: Any, y: Any, by: Any = None, groups: Any = None) -> Rows:
        if is_collection(X) and (groups is not None or X.ndim != 2):
            obstacle = "an X that is no table" if groups is None else "groups"
            why = f"A count with {obstacle} cannot be spread over partitions"
            X, y, by, groups = gather(why, X, y, by, groups)
        parts = parts_of_by(by, X)
        values = [part for part in parts if not isinstance(part, str)]
        if is_collection(X):
            X, (y, *values) = Partitions.together(X, ("y", y), *(("by", part) for part in values))
        names = [part if isinstance(part, str) else None for part in parts]
        return cls(X, y, groups, names, values)

    def columns_of(self, model: Any) -> Any:
        if isinstance(self.X, Partitions):
            return self.X.map(lambda _, piece: own_columns(model, piece))
        return own_columns(model, self.X)

    def tally(
        self,
        model: Any,
        request: Request,
        answer: Callable[[int, Any, Any], Answers],
        X: Any,
        y: Any,
    ) -> LabelledTally:
        """``answer`` gets the number of a piece's first row, and that piece of ``X`` and ``y``."""
        names, is_spread = self.by_names, isinstance(self.X, Partitions)
        if request.versus is not None:
            self._check_rival(model, request)

        def count_piece(first: int, whole: Any, X: Any, y: Any, *by_values: Any) -> LabelledTally:
            answers = _completed(answer(first, X, y), model, request, whole)
            values = iter(by_values)
            parts = [next(values) if name is None else name for name in names]
            counts = answers.tally(*read_subgroups(parts, whole, len(answers.true)))
            if not is_spread:
                return counts
            return replace(counts, tally=counts.tally.merged(), edges=request.edges).bounded()

        if not is_spread:
            return count_piece(0, self.X, X, y, *self.by_values)
        counts: LabelledTally = self.X.map(count_piece, X, y, *self.by_values).total()
        return counts

    def _check_rival(self, model: Any, request: Request) -> None:
        check_rival(request.versus, model)
        if isinstance(self.X, Partitions) and any(m.reads != "label" for m in request.metrics):
            what = "rows on Dask on which versus is to compare scores"
            refuse_past(self.X.n_rows, MOST_ENTRIES, what, "Compare the scores on a sample.")
        refuse_training_rows(
            request.versus, self.columns_of(request.versus), self.y, "the rival in versus"
        )


def _completed(answers: Answers, model: Any, request: Request, X: Any) -> Answers:
    """With the scores and the rival's answers, where those are asked for."""
    rival, asked = request.versus, request.readings
    # A model that lists no classes has its scores in their sorted order.
    classes = classes_of(model) or sorted(classes_of(rival))

    def scores(model: Any, name: str) -> Floats:
        found = scores_of(model, own_columns(model, X), asked, name)
        own = classes_of(model) or sorted(classes)
        if len(found) != len(answers.true) or (own and found.shape[1:] != (len(own),)):
            raise ValueError(
                f"The scores of {name} have the shape {found.shape}. They need a row for each row "
                f"of X, and a column for each of the classes {own!r:.200}."
            )
        one = classes[1:] if request.pos_label is None and len(classes) == 2 else classes
        kept = [request.pos_label] if request.pos_label in classes else one
        if classes and request.pos_label not in (None, *classes):
            raise ValueError(
                f"pos_label={request.pos_label!r:.80} is not one of the classes {classes!r:.200}."
            )
        return found[:, places_of(kept, own)[:-1]] if own else found

    answers = answers._replace(score=scores(model, "the model") if asked else None)
    if rival is None:
        return answers
    other = Answers(*answers[:2], *read_answers(rival, own_columns(rival, X))).checked(rival)
    asked = replace(request, edges=None).readings
    rival_scores = scores(rival, "the rival") if asked else None
    return answers._replace(rival=other._replace(score=rival_scores))


def count_training_rows(
    model: Any, reached: Reached, request: Request, rows: Rows
) -> LabelledTally:
    """Other rows than those of the fit are refused."""
    fit, X = reached.fit, reached.transform(rows.columns_of(model))
    drawn = fit.counted_rows(X, rows.y, rows.groups)
    between = drawn.between

    def answer(first: int, X: Any, labels: Ints) -> Answers:
        predicted, doubtful, _ = fit.classify(X)
        counted, named = between(first, first + len(labels))
        return Answers(fit.classes, labels, fit.classes, predicted, doubtful, counted, named)

    counts = rows.tally(model, request, answer, X, getattr(drawn.labels, "parts", drawn.labels))
    fit.check_counts(counts.tally)
    return counts


def count_new_rows(model: Any, request: Request, rows: Rows) -> LabelledTally:
    X, counted = rows.columns_of(model), None
    refuse_training_rows(model, X, rows.y)
    if isinstance(X, Partitions):
        model.predict(X.head(_TRIAL_ROWS))  # a warning on a worker would not reach the user
    if rows.groups is not None:
        # A fixed seed would take the same visit of each patient from every sample.
        table = LabelledRows.read(X, rows.y, indexable)
        counted = np.zeros(table.n_rows, dtype=bool)
        counted[draw_representatives(read_groups(rows.groups, table.n_rows), table.key)] = True

    def answer(_: int, X: Any, y: Any) -> Answers:
        return Answers.of(model, X, y)._replace(counted=counted)

    return rows.tally(model, request, answer, X, rows.y)
