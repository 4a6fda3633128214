"""The condensed nearest neighbour's state."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..._arrays import Bools, Ints
from ..._binning.code_book import CodeBook
from ..._kernels.neighbors import condense
from ..._models.features import Vectors, canonical, stack
from ..._models.model import Outcomes
from ..._models.prototypes import Prototypes
from ..._models.space import Space
from ..training import TrainingData
from .logistic import subsample
from .loop import Step, run
from .neighbor_start import edit, learn_axes
from .scaling import learn_scaling
from .vectors import Chunks

_START_SHARE = 0.75  # of the prototypes, at most
_FARTHEST = 1e6  # scaled values are clipped here, or rounding would make all distances tie
# Scaled values are rounded to this, so a scaler's rounding errors cannot break ties in distance.
_RESOLUTION = 2.0**-24
_UNCONDENSED = 2000  # a start with no more prototypes than this is not condensed


class Neighbor:
    """Each misclassified row that is picked becomes a prototype.

    Every row remembers its nearest prototype, so its distance to each is worked out only once.
    """

    def __init__(
        self, training: TrainingData, space: Space, start: Ints, *, ignores_units: bool = False
    ) -> None:
        self.ignores_units = ignores_units
        self.chunks = Chunks(training, space)
        self.stream = self.chunks.stream
        self._labels, self._report = training.labels, training.report
        vectors = space.of(training.table.take(start))
        self._model = Prototypes(space, vectors, training.labels[start].astype(np.int64), start)
        sizes = [len(self.stream.rows(chunk)) for chunk in range(self.stream.n_chunks)]
        self._distances = [np.full(size, np.inf) for size in sizes]
        self._winners = [np.full(size, -1, dtype=np.int64) for size in sizes]
        self._n_met = [0] * len(sizes)

    def scan(self, chunk: int, start: int, most: int) -> Ints:
        model, (vectors, flat, labels) = self._model, self.chunks[chunk]
        predicted, distances = self._predict(chunk, vectors), self._distances[chunk]
        places = np.empty(min(most, len(labels)), dtype=np.int64)
        settings = model.space.is_squared, model.space.scratch()
        places = places[: condense(flat, labels, start, *settings, distances, predicted, places)]
        if len(places):
            self._model = Prototypes(
                model.space,
                stack([model.vectors, vectors[places]]),
                np.append(model.labels, labels[places]),
                np.append(model.rows, self.stream.rows(chunk)[places]),
                model.n_updates + len(places),
            )
        return places

    def classifier(self) -> Prototypes:
        return self._model

    def steps(self, checkpoints: Sequence[int]) -> Iterator[tuple[Step, Bools]]:
        """The step at each checkpoint, with its mistakes."""
        for step in run(self, checkpoints):
            predicted = np.empty_like(self._labels)
            for chunk in range(self.stream.n_chunks):
                vectors = self.chunks[chunk].vectors
                predicted[self.stream.rows(chunk)] = self._predict(chunk, vectors)
            yield step._replace(outcomes=Outcomes(predicted)), predicted != self._labels

    def _predict(self, chunk: int, vectors: Vectors) -> Ints:
        model, winners = self._model, self._winners[chunk]
        self._report(f"{len(model.rows):,} prototypes, at row {chunk * self.stream.chunk_size:,}")
        model.space.approach(
            vectors, model.vectors, self._n_met[chunk], self._distances[chunk], winners
        )
        self._n_met[chunk] = len(model.rows)
        return model.labels[winners] if len(model.rows) else winners


def start_neighbor(training: TrainingData, metric: str, *, is_plain: bool, most: int) -> Neighbor:
    """A learner that starts with at most ``most`` prototypes, all of them reference rows."""
    book, places = subsample(training.book, training.seed)
    rescale = not is_plain and metric != "cosine"
    features, ignores_units = learn_scaling(book, center=rescale, scale=rescale)
    if rescale:
        features = replace(features, limit=_FARTHEST, resolution=_RESOLUTION)
    space = Space(features, metric, np.empty((0, features.width + 1)))
    if is_plain or book.n_rows == 0:
        return Neighbor(training, space, places[:0])
    if metric == "learned":
        training.report(f"learning the metric from {book.n_rows:,} rows")
        space = learn_axes(space, book)
    training.report(f"editing {book.n_rows:,} rows")
    kept = edit(space, space.of(book.table), book.labels)
    room = max(int(_START_SHARE * most), min(book.n_classes, most))
    if len(kept) > (enough := min(room, _UNCONDENSED)):
        table, labels = book.table.take(kept), book.labels[kept]
        edited = replace(
            training, table=table, labels=labels, seed=training.seed + 1, order_seed=None
        )
        learner = Neighbor(edited, space, kept[:0])
        (step,) = run(learner, [room])
        others = learner.stream.order[~np.isin(learner.stream.order, step.picked)]
        kept = kept[np.append(step.picked, others[: max(enough - len(step.picked), 0)])]
    # A scaler that works in float32 makes errors that are larger than the resolution.
    ignores_units = ignores_units and not _has_short_floats(book)
    return Neighbor(training, space, training.reference[places[kept]], ignores_units=ignores_units)


def _has_short_floats(book: CodeBook) -> bool:
    """Whether a column is in float32, or was before it joined wider ones.

    The values of such a column all fit in float32's 24 bits, and are not all round numbers.
    """
    table = book.table
    arrays = [table.matrix, *(getattr(column, "values", None) for column in table.columns)]
    if any(array is not None and array.dtype in (np.float16, np.float32) for array in arrays):
        return True
    entries = canonical(table.matrix if table.is_sparse else book.encoder.encode(table))
    kept = np.isfinite(entries.data) & (entries.data != np.round(entries.data))
    fractions, columns = np.frexp(entries.data[kept])[0], entries.indices[kept]
    is_long, is_not_round = (
        np.bincount(columns, fractions * 2**bits % 1, table.n_columns) > 0 for bits in (24, 16)
    )
    return bool((is_not_round & ~is_long).any())
