"""Gat's greedy algorithms and their bounds (sections 4.5, 6, 8 and 10), as published.

They share no code with the proved searches, so that mending those leaves these as they are.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import count, islice
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse, special
from sklearn.utils import check_array

from .._arrays import Array, Floats, Ints
from .._input.labels import read_labels
from .._parameters import one_of
from .sieve import PublishedSieve

_PATIENCE = 5  # steps past the lowest bound

# How many events of chance delta each procedure relies on, by Gat's own count.
_EVENTS = {"full": 1, "partial": 2, "continuous": 3}


class PublishedStep(NamedTuple):
    errors: int
    log_offspring: float  # as the text counts them
    log_offspring_in_margin: float  # as the procedure does
    log_rivals: Callable[[int], float]  # the offspring with at most so many further errors


def published_histogram_bound(
    X: Any, y: Any, procedure: str, delta: float, max_bits: int | None, constants: Mapping[str, Any]
) -> float:
    one_of("auto", "full", "partial").check("procedure", procedure)
    values, signs = _read(X, y)
    procedure = "partial" if procedure == "auto" else procedure
    _require_bits(values, procedure)
    steps = islice(_histogram_steps(values.astype(np.int8), signs), max_bits)
    return _lowest_bound(steps, signs, procedure, delta, constants)


def published_tree_bound(
    X: Any, y: Any, procedure: str, delta: float, leaves: int | None, constants: Mapping[str, Any]
) -> float:
    one_of("auto", *_EVENTS).check("procedure", procedure)
    values, signs = _read(X, y)
    if procedure == "auto":
        procedure = "partial" if np.isin(values, (0, 1)).all() else "continuous"
    if procedure != "continuous":
        _require_bits(values, procedure)
    steps = _tree_steps(values, signs, procedure == "continuous")
    return _lowest_bound(islice(steps, leaves and leaves - 1), signs, procedure, delta, constants)


def _read(X: Any, y: Any) -> tuple[Floats, Ints]:
    """The values, and -1 or 1 for each row's class."""
    try:
        values = check_array(X, accept_sparse=True, dtype=np.float64, input_name="X")
    except (TypeError, ValueError) as error:
        raise ValueError(f"Gat's algorithms need a table of finite numbers. {error}") from None
    classes, labels = read_labels(y, values.shape[0])
    if len(classes) > 2:
        raise ValueError(f"Gat's algorithms need two classes; y has {len(classes)}.")
    return values.toarray() if sparse.issparse(values) else values, 2 * labels.astype(np.int64) - 1


def _require_bits(values: Floats, procedure: str) -> None:
    if len(others := np.flatnonzero(~np.isin(values, (0, 1)).all(axis=0))):
        raise ValueError(
            f"procedure={procedure!r} needs columns of 0 and 1, and column {others[0]} has other "
            "values. Only Gat's tree has a procedure for those: 'continuous'."
        )


def _lowest_bound(
    steps: Iterator[PublishedStep],
    signs: Ints,
    procedure: str,
    delta: float,
    constants: Mapping[str, Any],
) -> float:
    """Number the nodes along the path. The root gives every row the first class."""
    rows = len(signs)
    sieve = PublishedSieve.from_constants(rows, delta / _EVENTS[procedure], constants)
    overfit = sieve.closed_form if procedure == "full" else sieve.epsilon
    log_width = log_number = 0.0  # Gat's t and n
    bounds = [int(np.count_nonzero(signs > 0)) / rows + overfit(log_number)]
    for step in steps:
        log_kept = step.log_offspring
        if procedure != "full":
            margin = min(
                4 * rows * sieve.epsilon(log_number, step.log_offspring_in_margin), rows + 1
            )
            log_kept = step.log_rivals(
                math.floor(margin) if procedure == "continuous" else math.ceil(margin) - 1
            )
        if procedure == "continuous":
            log_kept = math.log(2 * math.exp(log_kept) + rows * sieve.epsilon(log_number))
        log_width += log_kept
        log_number = float(np.logaddexp(log_number, log_width))
        bounds.append(step.errors / rows + overfit(log_number))
        if overfit(log_number) >= min(bounds) or len(bounds) - np.argmin(bounds) > _PATIENCE:
            break
    return min(*bounds, 1.0)


def _histogram_steps(bits: Ints, signs: Ints) -> Iterator[PublishedStep]:
    free, cells = list(range(bits.shape[1])), np.zeros(len(signs), dtype=np.int64)
    for depth in range(bits.shape[1]):
        # A cell's lead is what it costs to give it the other label.
        leads = [np.abs(np.bincount(2 * cells + bits[:, j], signs)).astype(np.int64) for j in free]
        errors = np.array([(len(signs) - lead.sum()) // 2 for lead in leads])
        n_cells, log_free = 2 ** (depth + 1), math.log(len(free))
        yield PublishedStep(
            int(errors.min()),
            log_free + n_cells * math.log(2),
            log_free + math.log(n_cells),
            partial(_log_labellings, leads, errors - errors.min(), n_cells),
        )
        chosen = free.pop(int(errors.argmin()))
        cells = np.unique(2 * cells + bits[:, chosen], return_inverse=True)[1]


def _log_labellings(leads: list[Ints], behind: Ints, n_cells: int, most: int) -> float:
    """Count, over all bits, the sets of cells whose leads add up to little enough."""
    logs = []
    for place in np.flatnonzero(behind <= most):
        ways, costly = np.zeros(most - behind[place] + 1), leads[place][leads[place] > 0]
        ways[0], log_scale = 1.0, (n_cells - len(costly)) * math.log(2)
        for lead in costly[costly < len(ways)]:
            ways[lead:] += ways[:-lead]
            log_scale += math.log(total := ways.sum())
            ways /= total
        logs.append(log_scale)
    return float(special.logsumexp(logs))


class _Leaf(NamedTuple):
    rows: Ints
    changes: Ints  # in the errors, rising, over all its splits
    counts: Array  # of the splits that bring each
    best: tuple[int, int, int]  # the column, the cut, and the sign of the low side


def _tree_steps(values: Floats, signs: Ints, at_data_points: bool) -> Iterator[PublishedStep]:
    """A split is ``x >= cut``, and its two sides have different labels."""
    n_rows, n_columns = values.shape
    cuts = [
        np.unique(column, return_counts=True) if at_data_points else (np.ones(1), np.ones(1))
        for column in values.T
    ]
    passed = [
        own.searchsorted(column, "right") for (own, _), column in zip(cuts, values.T, strict=True)
    ]
    ends = np.cumsum([len(own) for own, _ in cuts])
    repeats = np.tile(np.concatenate([times for _, times in cuts]), 2)

    def open_leaf(rows: Ints, sign: int) -> _Leaf:
        low = np.concatenate(
            [
                np.bincount(place[rows], signs[rows], len(own) + 1).cumsum()[:-1]
                for place, (own, _) in zip(passed, cuts, strict=True)
            ]
        ).astype(np.int64)
        # Turning the label of one side adds that side's lead to the errors.
        changes = sign * np.append(low, signs[rows].sum() - low)
        turns_high, flat = divmod(int(changes.argmin()), len(low))
        column = int(ends.searchsorted(flat, "right"))
        best = column, flat - ends[column] + len(cuts[column][0]), sign if turns_high else -sign
        distinct, places = np.unique(changes, return_inverse=True)
        return _Leaf(rows, distinct, np.bincount(places, repeats.astype(np.float64)), best)

    leaves, errors = [open_leaf(np.arange(n_rows), -1)], int(np.count_nonzero(signs > 0))
    for n_leaves in count(1):
        chosen = int(np.argmin([leaf.changes[0] for leaf in leaves]))
        errors += int(leaves[chosen].changes[0])
        log_offspring = math.log(2 * n_columns * (n_rows + 1 if at_data_points else n_leaves))
        yield PublishedStep(
            errors, log_offspring, log_offspring, partial(_log_splits, tuple(leaves))
        )
        rows, _, _, (column, cut, sign) = leaves.pop(chosen)
        is_low = passed[column][rows] <= cut
        leaves += [open_leaf(rows[is_low], sign), open_leaf(rows[~is_low], -sign)]


def _log_splits(leaves: tuple[_Leaf, ...], most: int) -> float:
    limit = min(leaf.changes[0] for leaf in leaves) + most
    return math.log(sum(leaf.counts[leaf.changes <= limit].sum() for leaf in leaves))
