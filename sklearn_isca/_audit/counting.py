"""Count what a model did with rows: those of its fit or new ones, in memory or on Dask."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from .._arrays import Array, Bools, Ints
from .._compose.certifying import Reached
from .._estimators.base import TableClassifier
from .._fits.record import record_of
from .._fits.route import refuse_training_rows
from .._input.collections import gather, is_collection
from .._input.containers import copy_rows
from .._input.labels import read_labels
from .._sampling.groups import draw_representatives, read_groups
from .._spread.partitions import Partitions
from ..bounds._internal import Tally
from .subgroups import Subgroup, check_subgroup_count, in_order, parts_of_by, read_subgroups

_TRIAL_ROWS = 1000


@dataclass(frozen=True)
class LabelledTally:
    """A tally with the names of its classes and cells. Those of different rows add with ``+``."""

    tally: Tally
    classes: Sequence[Any]
    subgroups: Sequence[Subgroup] = ()  # empty without `by`

    def __add__(self, other: LabelledTally) -> LabelledTally:
        classes = list(dict.fromkeys([*self.classes, *other.classes]))
        subgroups = list(dict.fromkeys([*self.subgroups, *other.subgroups]))
        check_subgroup_count(len(subgroups))
        first, second = (part._renumbered(classes, subgroups) for part in (self, other))
        return LabelledTally(first + second, classes, subgroups)

    def ordered(self, model_classes: Sequence[Any]) -> LabelledTally:
        """With the model's classes first, and with everything else sorted."""
        classes = [*model_classes, *sorted(set(self.classes).difference(model_classes))]
        subgroups = in_order(self.subgroups)
        return LabelledTally(self._renumbered(classes, subgroups), classes, subgroups)

    def _renumbered(self, classes: Sequence[Any], subgroups: Sequence[Subgroup]) -> Tally:
        tally, places = self.tally, np.append(_places(self.classes, classes), -1)
        cell = _places(self.subgroups, subgroups)[tally.cell] if subgroups else tally.cell
        return replace(tally, cell=cell, true=places[tally.true], predicted=places[tally.predicted])


class Answers(NamedTuple):
    """A label and a prediction for each row, each as a place in a list of classes of its own."""

    true_classes: Array
    true: Ints
    predicted_classes: Array
    predicted: Ints
    doubtful: Bools | None = None
    counted: Bools | None = None  # by default all
    named: Sequence[int] | Ints = ()

    @classmethod
    def of(cls, model: Any, X: Any, y: Any) -> Answers:
        is_plain = getattr(type(model), "predict", None) is TableClassifier.predict
        if is_plain and (fit := record_of(model)):
            # Numbering a million text labels would take longer than predicting them.
            classes, predicted = fit.classes, fit.classify(X).predicted
        else:
            labels = model.predict(copy_rows(X))
            try:
                classes, predicted = read_labels(labels, len(labels))
            except ValueError as error:
                raise ValueError(f"model.predict must give one class a row. {error}") from None
        true_classes, true = read_labels(y, len(predicted))
        if isinstance(true_classes[0], str) != isinstance(classes[0], str):
            raise ValueError(
                f"y holds labels such as {true_classes.tolist()[0]!r}, and the model predicts "
                f"labels such as {classes.tolist()[0]!r}. Encode y as it was for the fit."
            )
        return cls(true_classes, true, classes, predicted)

    def tally(self, subgroups: Sequence[Subgroup] = (), cells: Ints | None = None) -> LabelledTally:
        _, true, _, own, doubtful, counted, named = self
        tally = Tally.from_rows(
            true, own, cells=cells, counted=counted, doubtful=doubtful, named=named
        )
        answers = self.predicted_classes.tolist()
        classes = list(dict.fromkeys([*self.true_classes.tolist(), *answers]))
        predicted = np.append(_places(answers, classes), -1)[tally.predicted]
        return LabelledTally(replace(tally, predicted=predicted), classes, subgroups)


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
        return cls(
            X, y, groups, [part if isinstance(part, str) else None for part in parts], values
        )

    def tally(self, answer: Callable[[int, Any, Any], Answers], X: Any, y: Any) -> LabelledTally:
        """``answer`` gets the number of a piece's first row, and that piece of ``X`` and ``y``."""
        names = self.by_names

        def count_piece(first: int, whole: Any, X: Any, y: Any, *by_values: Any) -> LabelledTally:
            answers, values = answer(first, X, y), iter(by_values)
            parts = [next(values) if name is None else name for name in names]
            return answers.tally(*read_subgroups(parts, whole, len(answers.true)))

        if not isinstance(self.X, Partitions):
            return count_piece(0, self.X, X, y, *self.by_values)
        counts: LabelledTally = self.X.map(count_piece, X, y, *self.by_values).total()
        return counts


def count_training_rows(reached: Reached, rows: Rows) -> LabelledTally:
    """Other rows than those of the fit are refused."""
    fit, X = reached.fit, reached.transform(rows.X)
    drawn = fit.counted_rows(X, rows.y, rows.groups)
    between = drawn.between

    def answer(first: int, X: Any, labels: Ints) -> Answers:
        predicted, doubtful, _ = fit.classify(X)
        counted, named = between(first, first + len(labels))
        return Answers(fit.classes, labels, fit.classes, predicted, doubtful, counted, named)

    counts = rows.tally(answer, X, getattr(drawn.labels, "parts", drawn.labels))
    fit.check_counts(counts.tally)
    return counts


def count_new_rows(model: Any, rows: Rows) -> LabelledTally:
    refuse_training_rows(model, rows.X, rows.y)
    if isinstance(rows.X, Partitions):
        model.predict(rows.X.head(_TRIAL_ROWS))  # a warning on a worker would not reach the user
    groups = rows.groups

    def answer(_: int, X: Any, y: Any) -> Answers:
        answers = Answers.of(model, X, y)
        return answers if groups is None else _one_row_of_each(groups, answers)

    return rows.tally(answer, rows.X, rows.y)


def _one_row_of_each(groups: Any, answers: Answers) -> Answers:
    numbers = read_groups(groups, len(answers.true))
    # A fixed seed would take the same visit of each patient from every sample.
    wrong = answers.true_classes[answers.true] != answers.predicted_classes[answers.predicted]
    outcomes = np.append(answers.true, wrong).astype("<i2")
    seed = int.from_bytes(hashlib.sha256(outcomes.tobytes()).digest())
    counted = np.zeros(len(numbers), dtype=bool)
    counted[draw_representatives(numbers, seed)] = True
    return answers._replace(counted=counted)


def _places(values: Sequence[Any], among: Sequence[Any]) -> Ints:
    place_of = {value: place for place, value in enumerate(among)}
    return np.array([place_of[value] for value in values], dtype=np.int64)
