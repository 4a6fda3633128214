"""The neighbour's metric and first prototypes. Nothing here sees a counted row."""

from dataclasses import replace

import numpy as np
from sklearn.neighbors import NearestNeighbors

from ..._arrays import Floats, Ints
from ..._binning.code_book import CodeBook
from ..._limits import MAX_WEIGHTS
from ..._models.features import Vectors
from ..._models.hyperplanes import linear_scores
from ..._models.screening import approach_euclidean
from ..._models.space import Space
from . import logistic

_VOTERS = (1, 3, 7, 15)  # the sizes of neighbourhood that are tried
_STRETCHES = (0.0, 0.3, 1.0, 3.0)  # the scores' spread, in units of that of all features
_MOST_TRIAL_ROWS = 1000
_MOST_AXES = 32  # one for each class; with more, no metric is learnt
_QUERIES_AT_ONCE = 500
_WIDEST_TREE = 8  # with more coordinates, a k-d tree is slower than comparing all pairs


def learn_axes(space: Space, book: CodeBook) -> Space:
    """Add logistic scores as coordinates, scaled so that neighbours predict each other best."""
    if not (2 <= book.n_classes <= _MOST_AXES and 0 < space.width * book.n_classes <= MAX_WEIGHTS):
        return space
    vectors = logistic.clip_extremes(space.of(book.table))
    axes = logistic.fit_logistic(logistic.with_constant(vectors, 1), book.labels, book.n_classes)
    axes = axes[1:] if book.n_classes == 2 else axes
    axes[:, -1] = 0
    score_spread = (vectors @ axes[:, :-1].T).var(axis=0).sum()
    spread = ((vectors * vectors).mean(axis=0) - vectors.mean(axis=0) ** 2).sum()
    if not (score_spread > 1e-12 and spread > 0):
        return space
    axes *= np.sqrt(spread / score_spread)
    spaces = [replace(space, axes=stretch * axes) if stretch else space for stretch in _STRETCHES]
    trial = np.arange(0, book.n_rows, -(-book.n_rows // _MOST_TRIAL_ROWS))
    losses = []
    for candidate in spaces:
        votes = book.labels[_neighbors(candidate, candidate.place(vectors), trial)]
        losses.append(_losses(votes, book.labels[trial]).min())
    return spaces[int(np.argmin(losses))]


def edit(space: Space, vectors: Vectors, labels: Ints) -> Ints:
    """The rows that are not outvoted in their neighbourhood (Wilson's editing).

    Of equal rows one is kept, with their commonest label.
    """
    vectors = logistic.clip_extremes(vectors)
    leaders, n_equal = _lead_equal_rows(vectors, labels)
    if len(leaders) <= 2:
        return leaders
    votes = labels[_neighbors(space, vectors, np.arange(len(labels)))]
    votes = np.column_stack([labels, votes[:, : _VOTERS[np.argmin(_losses(votes, labels))]]])
    # Each voter's label gets the votes of all who agree. Nearer ones weigh a little more.
    weights = 1 + 1e-3 / np.arange(1, votes.shape[1] + 1)
    support = (votes[:, :, None] == votes[:, None, :]) @ weights
    is_kept = (support[:, 0] >= support.max(axis=1))[leaders] | (n_equal >= votes.shape[1])
    return np.sort(leaders[is_kept] if is_kept.any() else leaders)


def _lead_equal_rows(vectors: Vectors, labels: Ints) -> tuple[Ints, Ints]:
    """For each set of equal rows, one with their commonest label, and the size of the set."""
    direction = np.random.default_rng(0).standard_normal((1, vectors.shape[1] + 1))
    sets, sizes = np.unique(
        linear_scores(vectors, direction)[:, 0], return_inverse=True, return_counts=True
    )[1:]
    pairs = sets * (labels.max() + 1) + labels
    _, rows, votes = np.unique(pairs, return_index=True, return_counts=True)
    rows = rows[np.lexsort((rows, -votes, sets[rows]))]
    return rows[np.unique(sets[rows], return_index=True)[1]], sizes


def _neighbors(space: Space, vectors: Vectors, rows: Ints) -> Ints:
    """The nearest other rows of each of ``rows``, nearest first."""
    count = min(_VOTERS[-1] + 1, vectors.shape[0])
    found = np.zeros((len(rows), count), dtype=np.int64)
    if space.is_dense_euclidean and space.width > _WIDEST_TREE:
        approach_euclidean(vectors[rows], vectors, 0, np.full(found.shape, np.inf), found)
    else:
        algorithm = "kd_tree" if space.width <= _WIDEST_TREE else "brute"
        power = 2 if space.is_squared or space.is_sparse else 1  # on sparse rows, 1 is far slower
        search = NearestNeighbors(n_neighbors=count, algorithm=algorithm, p=power).fit(vectors)
        for first in range(0, len(rows), _QUERIES_AT_ONCE):
            part = slice(first, first + _QUERIES_AT_ONCE)
            found[part] = search.kneighbors(vectors[rows[part]], return_distance=False)
    itself_last = np.argsort(found == rows[:, None], axis=1, kind="stable")
    return np.take_along_axis(found, itself_last[:, :-1], axis=1)


def _losses(votes: Ints, labels: Ints) -> Floats:
    """The Brier score of each size of neighbourhood, partly corrected for its sampling noise."""
    losses = []
    for size in _VOTERS:
        near = votes[:, :size]
        squares = (near[:, :, None] == near[:, None, :]).mean()
        brier = 1 - 2 * (near == labels[:, None]).mean() + squares
        losses.append(brier / np.sqrt(1 + 1 / near.shape[1]))
    return np.array(losses)
