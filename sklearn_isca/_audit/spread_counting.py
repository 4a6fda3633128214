"""Count a classifier's predictions on a Dask collection, partition by partition."""

from __future__ import annotations

from typing import Any

from .._arrays import Ints
from .._compose.certifying import Reached
from .._fits.route import refuse_training_rows
from .._input.collections import gather, is_collection
from .._spread.partitions import Partitions
from ..bounds._internal import Tally
from .counting import LabelledTally, Predictions
from .subgroups import Subgroup, read_by, subgroups_of

_TRIAL_ROWS = 1000


def gather_unless_spread(X: Any, y: Any, by: Any, groups: Any) -> tuple[Any, ...]:
    """The same four. ``X`` is still a collection only if it can be counted where it is."""
    if not is_collection(X) or (groups is None and X.ndim == 2):
        return X, y, by, groups
    obstacle = "an X that is no table" if groups is None else "groups"
    return gather(f"A count with {obstacle} cannot be spread over partitions", X, y, by, groups)


def count_new_rows(model: Any, reached: Reached | None, X: Any, y: Any, by: Any) -> LabelledTally:
    rows, (labels,) = Partitions.together(X, ("y", y))
    model.predict(rows.head(_TRIAL_ROWS))  # a warning on a worker would not reach the user
    refuse_training_rows(model, rows, labels)
    names, columns = _columns_of_by(by, rows)

    def count(_: int, X: Any, y: Any, *own: Any) -> LabelledTally:
        return Predictions.of(model, X, y).tally(*_subgroups(names, own, X))

    counts: LabelledTally = rows.map(count, labels, *columns).total()
    return counts


def count_training_rows(reached: Reached, X: Any, y: Any, by: Any) -> LabelledTally:
    (rows, (y,)), fit = Partitions.together(X, ("y", y)), reached.fit
    again = fit.counted_rows(reached.transform(rows), y)
    split, named, classes = again.split, again.named, fit.classes
    names, columns = _columns_of_by(by, rows)

    def count(first: int, X: Any, labels: Ints, *own: Any) -> LabelledTally:
        predicted, doubtful, _ = fit.classify(reached.transform(X))
        stop, (subgroups, cells) = first + len(labels), _subgroups(names, own, X)
        tally = Tally.from_rows(
            labels,
            predicted,
            cells=cells,
            counted=split.counted_between(first, stop),
            doubtful=doubtful,
            named=named.between(first, stop),
        )
        return LabelledTally(tally, classes.tolist(), subgroups)

    counts: LabelledTally = rows.map(count, again.labels.parts, *columns).total()
    fit.check_counts(counts.tally)
    return counts


def _columns_of_by(by: Any, rows: Partitions) -> tuple[list[str | None], list[Partitions]]:
    """The name of each part of ``by`` that is a column of ``X``, and the values of the others."""
    is_several = isinstance(by, (list, tuple)) and 0 < len(by) != rows.n_rows
    parts = [] if by is None else list(by) if is_several else [by]
    names = [part if isinstance(part, str) else None for part in parts]
    return names, [rows.beside(part, "by") for part in parts if not isinstance(part, str)]


def _subgroups(names: list[str | None], own: Any, X: Any) -> tuple[list[Subgroup], Ints | None]:
    values, n_rows = iter(own), X.shape[0]
    parts = [next(values) if name is None else name for name in names]
    return subgroups_of([column for part in parts for column in read_by(part, X, n_rows)], n_rows)
