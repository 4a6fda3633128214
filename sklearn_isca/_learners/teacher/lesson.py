"""Fit a teacher to a sample of the rows, and have it label made-up rows."""

from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from ..._arrays import Array, Floats, Ints
from ..._binning.histograms import refuse_large_histograms
from ..._input.table import Table
from ..foreign import capped_effort, stoppable
from ..training import TrainingData
from .ensemble import Ensemble
from .features import Standardizer
from .given import GivenTeacher
from .made_up_rows import assemble_rows, draw_donors

# These cap the work. A value is one column of one row.
_MOST_ROWS_READ, _MOST_VALUES_READ = 20_000, 1_000_000
_MOST_ROWS_MADE, _MOST_VALUES_MADE = 120_000, 4_000_000
_LEAST_ROWS_MADE, _MADE_PER_ROW, _MOST_MADE_PER_ROW = 20_000, 20, 200
_MOST_CLASSES = 500  # past it, a class gets a handful of made-up rows, which only swell the tree
_BLOCK_ROWS = 2**13
_SHARPNESS = 2


class Lesson(NamedTuple):
    """Made-up rows. They steer a search, and are never counted."""

    table: Table
    proba: Floats  # the teacher's, by row and class
    labels: Ints  # drawn from them


def prepare_lesson(teacher: Any, training: TrainingData, classes: Array) -> Lesson | None:
    """``teacher`` is ``None`` for the ensemble, and ``classes`` has the user's labels.

    Rows of a single class give no lesson, and nor do rows of very many.
    """
    if isinstance(training.table, Table):  # before the teacher's work, not after it
        refuse_large_histograms(training.book.bins, training.table, training.n_classes)
    with stoppable():
        if teacher is not None:
            return _lesson(teacher, training, classes)
        # On one thread, so that its sums round alike however many cores there are.
        with capped_effort(), threadpool_limits(1):
            return _lesson(None, training, classes)


def _lesson(teacher: Any, training: TrainingData, classes: Array) -> Lesson | None:
    encoder, classes = training.book.encoder, classes[: training.n_classes]
    table, labels = training.draw_sample(
        min(_MOST_ROWS_READ, _MOST_VALUES_READ // encoder.n_columns)
    )
    if not 2 <= len(np.unique(labels)) <= _MOST_CLASSES:
        return None
    rng = np.random.default_rng([training.seed, 1])
    standardizer = Standardizer(encoder, table, labels)
    fitted: Ensemble | GivenTeacher
    if teacher is None:
        fitted = Ensemble(standardizer, len(classes), training.seed)
    else:
        fitted = GivenTeacher(teacher, classes, standardizer)
    training.report(f"fitting the teacher to {table.n_rows:,} rows")
    fitted.fit(table, labels)

    count = max(
        _MADE_PER_ROW * table.n_rows, min(_MOST_MADE_PER_ROW * table.n_rows, _LEAST_ROWS_MADE)
    )
    count = min(count, _MOST_ROWS_MADE, _MOST_VALUES_MADE // max(encoder.n_columns, len(classes)))
    training.report(f"the teacher labels {count:,} made-up rows")
    made_up = assemble_rows(table, draw_donors(table, standardizer, count, rng))
    blocks = np.array_split(np.arange(count), -(-count // _BLOCK_ROWS))
    proba = np.concatenate([fitted.answer(made_up.take(rows)) for rows in blocks]) + 1e-12
    proba /= proba.sum(axis=1, keepdims=True)
    return Lesson(made_up, proba, _draw_labels(proba, training.class_weights, rng))


def _draw_labels(proba: Floats, class_weights: Floats, rng: np.random.Generator) -> Ints:
    """From sharpened probabilities, so that splits seek the boundary but see how sure it is.

    The search weighs the classes, and the factor here keeps its boundary where it was.
    """
    sums = np.cumsum(proba * (proba * class_weights) ** (_SHARPNESS - 1), axis=1)
    marks = rng.random((len(sums), 1)) * sums[:, -1:]
    return np.count_nonzero(sums[:, :-1] < marks, axis=1).astype(np.int16)
