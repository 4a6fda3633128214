"""Test whether the rows' order says something about their labels, as in a sorted table.

A fixed seed always draws the same positions as reference rows. That is a random draw only while
a row's position says nothing of its values.
"""

from __future__ import annotations

import hashlib
import math
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from .._arrays import Ints

ORDER_TEST_LEVEL = 1e-9  # the chance of a false alarm on independent rows

_N_STRETCHES = 16


@dataclass(frozen=True)
class LabelOrder:
    """Counts that describe a run of labels. Those of consecutive runs add with ``+``."""

    counts: Ints  # (stretches, classes), over equal stretches of the whole table
    n_changes: int  # how often a label differs from the one before it
    ends: tuple[int, int]  # the first and the last label

    @classmethod
    def of(
        cls, labels: Ints, n_classes: int, first_row: int = 0, n_rows: int | None = None
    ) -> LabelOrder:
        """``labels``, of which there is at least one, start at ``first_row`` of ``n_rows``."""
        edges = np.arange(1, _N_STRETCHES) * (n_rows or len(labels)) // _N_STRETCHES
        stretches = np.split(labels, np.maximum(edges - first_row, 0))
        counts = np.array([np.bincount(stretch, minlength=n_classes) for stretch in stretches])
        n_changes = int(np.count_nonzero(labels[1:] != labels[:-1]))
        return cls(counts, n_changes, (int(labels[0]), int(labels[-1])))

    def __add__(self, later: LabelOrder) -> LabelOrder:
        n_changes = self.n_changes + later.n_changes + (self.ends[1] != later.ends[0])
        return LabelOrder(self.counts + later.counts, n_changes, (self.ends[0], later.ends[1]))

    @property
    def class_counts(self) -> Ints:
        return np.asarray(self.counts.sum(axis=0))

    @property
    def digest(self) -> bytes:
        """It does not depend on how the classes are numbered."""
        counts = self.counts[:, np.lexsort(self.counts)]
        return hashlib.sha256(np.append(counts, self.n_changes).astype("<i8").tobytes()).digest()

    def is_informative(self) -> bool:
        """A likelihood ratio test, exact at every size by Markov's inequality.

        Given the class counts, independent rows make every order of the labels equally likely.
        The alternative is an even mixture of two distributions on sequences of labels.
        """
        counts = self.counts[:, self.class_counts > 0]
        if counts.shape[1] < 2:
            return False
        n_rows, n_classes = int(counts.sum()), counts.shape[1]
        log_shuffled = gammaln(counts.sum(axis=0) + 1).sum() - gammaln(n_rows + 1)
        log_alternative = max(_log_runs(n_rows, n_classes, self.n_changes), _log_drift(counts))
        return bool(log_alternative - math.log(2) - log_shuffled >= -math.log(ORDER_TEST_LEVEL))


def _log_runs(n_rows: int, n_classes: int, n_changes: int) -> float:
    """Draw the number of changes, then their places, then the label of each run."""
    places = math.lgamma(n_rows) - math.lgamma(n_changes + 1) - math.lgamma(n_rows - n_changes)
    labels = math.log(n_classes) + n_changes * math.log(n_classes - 1)
    return -math.log((n_changes + 1) * (n_changes + 2)) - places - labels


def _log_drift(counts: Ints) -> float:
    """Each stretch draws its own class shares, from a Dirichlet prior of total weight 1."""
    prior = 1 / counts.shape[1]
    by_class = (gammaln(counts + prior) - gammaln(prior)).sum()
    return float(by_class - gammaln(counts.sum(axis=1) + 1).sum())
