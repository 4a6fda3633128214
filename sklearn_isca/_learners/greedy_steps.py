"""What the tree's and the table's searches share under ``bound="partial"``.

A step's *offspring*, in Gat's word, are all the classifiers that it could have moved to.
"""

import math
from dataclasses import replace

import numpy as np

from .._arrays import Floats, Ints
from .._models.model import Model
from ..bounds import Record
from ..bounds._internal import Branches, GreedyStep, PartialPath, assume
from .cells import Cells
from .questions import list_questions
from .stopping import Stop
from .training import Candidate, TrainingData


class GreedyRun:
    """A path of exact steps on the counted rows, from the choice of the first label on.

    Only the first ``n_labels`` classes may be predicted. Rows of the others are always wrong.
    """

    def __init__(self, training: TrainingData, penalty: float) -> None:
        book, appraiser = training.book, training.appraiser
        self.n_labels = book.n_classes if book.n_rows else training.n_classes
        self.assumptions = () if book.n_rows else (assume("classes_from_all_rows"),)
        self.questions = list_questions(book)
        rows = np.flatnonzero(training.counted)
        self.root = Cells.whole(
            self.questions, training.table, training.labels, training.n_classes, training.threads
        ).of(rows)
        self.weights: Floats = np.where(np.arange(training.n_classes) < self.n_labels, 1.0, -1.0)
        self.path = PartialPath(len(rows), math.log(appraiser.delta), appraiser.inequality)
        self.stop = Stop(replace(appraiser, inequality="binomial"), penalty)
        self._records: list[Record] = []
        self._lengths: list[int] = []  # of the ledger after each step
        self._branches: Branches | None = None

        counts = self.root.totals[0, : self.n_labels]
        self.first_label = int(counts.argmax())
        rival = np.arange(self.n_labels) != self.first_label
        first = GreedyStep.from_counts("first label", counts.max() * rival, counts * rival)
        # The next step labels every row anew, so its offspring are the same after any first label.
        forgotten = Branches.from_counts("replaced by the next step", 0, 0)
        self.take(first, len(rows) - int(counts.max()), forgotten)

    @property
    def n_steps(self) -> int:
        return len(self._lengths)

    def take(self, step: GreedyStep, errors: int, branches: Branches | None = None) -> None:
        """``branches`` group this step's offspring, should another step follow."""
        if self._branches is not None:
            self._records.append(self._branches)
            self.path.go_on_from(self._branches)
        self._records.append(step)
        self._lengths.append(len(self._records))
        self._branches = branches
        self.path.add(step)
        self.stop.add(errors, self.path.nats)

    def found(self, model: Model) -> Candidate:
        """``model`` is the one at the best stop."""
        ledger = self._records[: self._lengths[self.stop.best]]
        return Candidate(model, ledger, assumptions=self.assumptions)

    def majority(self, totals: Ints, tie: int) -> Ints:
        """A label with the fewest errors for each row of class counts."""
        own = np.arange(self.n_labels) == tie
        return np.asarray((2 * totals[..., : self.n_labels] + own).argmax(axis=-1))


def label_options(right: Ints, wrong: Ints) -> tuple[Ints, Ints, Ints]:
    """What each label of a cell would change, beside a classifier that gets these rows right.

    The last axis runs over the labels. Returns the excess errors, the rows gained, and how many
    labels each option stands for: past the best two they are pooled, to the safe side.
    """
    excess = right.sum(axis=-1, keepdims=True) - right - wrong
    n_labels = right.shape[-1]
    if n_labels <= 3:
        return excess, wrong, np.ones(n_labels, dtype=np.int64)
    order = np.argsort(excess, axis=-1, kind="stable")
    gained = np.take_along_axis(wrong, order, axis=-1)
    gained[..., 2] = gained[..., 2:].max(axis=-1)
    excess = np.take_along_axis(excess, order[..., :3], axis=-1)
    return excess, gained[..., :3], np.array([1, 1, n_labels - 2])
