"""Count what any classifier does with labelled rows that it never saw."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from sklearn.exceptions import NotFittedError

from .._arrays import Array, Bools, Ints
from .._compose.certifying import Reached, reach_classifier
from .._estimators.base import TableClassifier
from .._input.input_warning import warn_of_input
from .._input.labels import read_labels
from ..bounds._internal import Groups, Tally
from .subgroups import Subgroup, check_subgroup_count, in_order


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


class Predictions(NamedTuple):
    """A label and a prediction for each row, each as a place in a list of classes of its own."""

    true_classes: Array
    true: Ints
    predicted_classes: Array
    predicted: Ints

    @classmethod
    def of(cls, model: Any, X: Any, y: Any) -> Predictions:
        if isinstance(model, TableClassifier) and type(model).predict is TableClassifier.predict:
            # Numbering a million text labels would take longer than predicting them.
            classes, predicted = model.classes_, model._classify(X)[0]
        else:
            labels = model.predict(X)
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

    def wrong(self) -> Bools:
        classes = self._classes()
        return np.asarray(
            _places(self.predicted_classes.tolist(), classes)[self.predicted] != self.true
        )

    def tally(
        self, subgroups: Sequence[Subgroup], cells: Ints | None, counted: Bools | None = None
    ) -> LabelledTally:
        classes = self._classes()
        tally = Tally.from_rows(self.true, self.predicted, cells=cells, counted=counted)
        predicted = _places(self.predicted_classes.tolist(), classes)[tally.predicted]
        return LabelledTally(replace(tally, predicted=predicted), classes, subgroups)

    def _classes(self) -> list[Any]:
        return list(dict.fromkeys([*self.true_classes.tolist(), *self.predicted_classes.tolist()]))


def reach_if_certified(model: Any) -> Reached | None:
    """The classifier and the certificate of ``model``, if ``get_certificate`` gives one."""
    if isinstance(model, type) or not hasattr(model, "predict"):
        raise TypeError(f"model must be a fitted classifier, with predict; got {model!r:.80}.")
    try:
        return reach_classifier(model)
    except NotFittedError:
        raise
    except ValueError:
        return None


def has_groups(reached: Reached | None) -> bool:
    return reached is not None and any(isinstance(r, Groups) for r in reached.certificate.ledger)


def warn_of_forgotten_groups() -> None:
    warn_of_input(
        "The earlier rows came in groups, and these come without. If some of them share a group, "
        "the limits are too optimistic. Pass groups."
    )


def classes_of(model: Any) -> list[Any]:
    """Empty for a model that does not list its classes."""
    return list(np.asarray(getattr(model, "classes_", ())).tolist())


def warn_of_new_classes(seen: Sequence[Any], model_classes: Sequence[Any]) -> None:
    if model_classes and (new := sorted(set(seen).difference(model_classes))):
        warn_of_input(
            f"y holds labels that are not among the model's classes, such as {new[0]!r} beside "
            f"{model_classes[0]!r}. Their rows count as errors. If that is another spelling, "
            "encode y as it was for the fit."
        )


def _places(values: Sequence[Any], among: Sequence[Any]) -> Ints:
    place_of = {value: place for place, value in enumerate(among)}
    return np.array([place_of[value] for value in values], dtype=np.int64)
