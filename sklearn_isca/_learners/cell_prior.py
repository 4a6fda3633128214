"""What the priors of decision tables and of dyadic trees share. Only the code book is read."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._arrays import Floats, Ints
from .._binning.code_book import CodeBook
from .._input.encoder import Encoder
from ..bounds import Record

_MOST_CLASSES_APART = 32  # in ordering categories; the rarest classes act as one


class Ledger(NamedTuple):
    """A model's cost under a prior, but for the pointers to rows of classes that the book lacks.

    The last two fields price each cell alone, by the number that ``apply`` gives it.
    """

    records: Sequence[Record]
    new_classes: Ints
    cell_nats: Floats
    cell_pointers: Ints


def require(holds: bool | np.bool_, fault: str) -> None:
    if not holds:
        raise ValueError(f"The prior cannot have produced this model: {fault}.")


def require_encoder(book: CodeBook, encoder: Encoder) -> None:
    require(encoder == book.encoder, "its categories are not those of the reference rows")


def lone_label_nats(book: CodeBook, labels: Ints, among_known: Floats | float) -> Floats:
    """The cost of labels in cells that are priced alone. A new class also needs a pointer."""
    known = book.new_class_nats(0) + among_known
    return np.where(labels < book.n_classes, known, book.new_class_nats(1))


def order_categories(book: CodeBook, column: int) -> Ints:
    """A column's categories along the direction in which their class shares differ most."""
    n_listed = len(book.encoder.categories[column])
    if n_listed < 2:
        return np.arange(n_listed)
    codes = book.encoder.encode(book.table, np.array([column]))[:, 0]
    listed = codes < n_listed
    commonest = np.argsort(np.argsort(-np.bincount(book.labels), kind="stable"))
    labels = np.minimum(commonest, _MOST_CLASSES_APART - 1)[book.labels[listed]]
    counts = np.zeros((n_listed, labels.max() + 1))
    np.add.at(counts, (codes[listed].astype(np.int64), labels), 1)
    sizes, overall = counts.sum(axis=1, keepdims=True), counts.sum(axis=0) / counts.sum()
    departures = (counts + overall) / (sizes + 1) - overall
    # Rounded, and with its sign fixed, so that the order is the same on every machine.
    direction = np.linalg.eigh(departures.T @ (departures * sizes))[1][:, -1].round(9)
    positions = departures @ direction * np.sign(direction[np.argmax(np.abs(direction))])
    return np.argsort(positions.round(9), kind="stable")
