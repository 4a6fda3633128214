"""How the fits of formats 1 and 2 drew and recognised their rows. Only stored models need this.

A fixed seed set the same positions aside in every table, unless the labels failed a test of order.
"""

from __future__ import annotations

import hashlib
import math
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from .._arrays import Bools, Ints
from ..bounds._internal import OrderCheck
from .groups import digest_groups, rows_at

ORDER_TEST_LEVEL = 1e-9  # the chance of a false alarm on independent rows

_N_STRETCHES = 16
_SAMPLED_VALUES, _FEWEST_SAMPLED_ROWS = 2**16, 256


def sampled_rows(n_rows: int, n_columns: int) -> Ints:
    """The rows that a fingerprint read: all of a small table, else evenly spaced ones."""
    size = min(max(_SAMPLED_VALUES // max(n_columns, 1), _FEWEST_SAMPLED_ROWS), n_rows)
    return np.arange(size) * (n_rows - 1) // max(size - 1, 1)


def mixed_seed(
    seed: int, order: LabelOrder, labels: Ints, groups: Ints | None
) -> tuple[int, OrderCheck]:
    """With a digest of any informative order, and of interleaved groups, mixed in."""
    pattern = b""
    if groups is not None:
        order = LabelOrder.of(labels[np.unique(groups, return_index=True)[1]], len(order.counts.T))
        pattern = digest_groups(groups) if (np.diff(groups) < 0).any() else b""
    mixed = (order.digest if order.is_informative() else b"") + pattern
    record = OrderCheck("order of the rows", ORDER_TEST_LEVEL, bool(mixed))
    return seed + (int.from_bytes(mixed) << 32), record


def even_representatives(groups: Ints, seed: int, is_counted: Bools) -> Ints:
    """The counted groups shared out equal stretches of the positions within a group."""
    positions = np.random.default_rng([seed, 1]).random(len(is_counted))
    ranks = positions[is_counted].argsort().argsort()
    within = np.random.default_rng([seed, 2]).random(len(ranks))
    positions[is_counted] = (ranks + within) / len(ranks)
    return rows_at(groups, positions)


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
