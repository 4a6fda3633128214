"""A table's rows as vectors, chunk by chunk in the order of the stream."""

from typing import NamedTuple

import numpy as np

from ..._arrays import Floats, Ints
from ..._models.features import Features, Vectors, flatten
from ..._models.space import Space
from ..training import TrainingData
from .loop import Stream

_CHUNK_VALUES = 2**19
_CHUNK_ROWS = 4096  # at most
_KEPT_BYTES = 2**25  # chunks past this are worked out again at each visit


class Chunk(NamedTuple):
    vectors: Vectors
    flat: tuple[Floats, Ints, Ints]
    labels: Ints


class Chunks:
    def __init__(self, training: TrainingData, features: Features | Space) -> None:
        size = _CHUNK_ROWS if features.is_sparse else _CHUNK_VALUES // max(features.width, 1)
        size = min(max(size, 1), _CHUNK_ROWS)
        self.stream = Stream(training.stream_order(), size)
        self._table, self._labels, self._features = training.table, training.labels, features
        self._kept: dict[int, Chunk] = {}
        self._room = _KEPT_BYTES

    def __getitem__(self, index: int) -> Chunk:
        if index in self._kept:
            return self._kept[index]
        rows = self.stream.rows(index)
        vectors = self._features.of(self._table.take(rows))
        chunk = Chunk(vectors, flatten(vectors), self._labels[rows].astype(np.int64))
        self._room -= sum(part.nbytes for part in chunk.flat)
        if self._room > 0:
            self._kept[index] = chunk
        return chunk
