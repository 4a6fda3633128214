"""A smooth additive model, whose probabilities are a less noisy target than the labels.

Each numeric column has a cubic in its ranks, and each category a weight. The weights of one kind
share a prior, a mixture of normals whose shares are learnt (empirical Bayes), so that a table
of many weak signs is shrunk otherwise than one of a few strong ones.
"""

from __future__ import annotations

import numpy as np
from scipy.special import expit, log_expit

from ..._arrays import Floats, Ints
from ..._kernels.card import sweep_terms
from .rows import CardRows

_DEGREE, _SWEEPS = 3, 8
_VARIANCES, _CATEGORY_FACTOR = (0.004, 0.04, 0.4, 4.0), 4.0  # of log odds
_FIRST_SHARES = (1.2, 1.0, 0.7, 0.1)  # as so many weights seen beforehand
_LEAST_CURVATURE, _HIGHEST_SHAPE = 0.01, 8.0  # these keep the steps from overshooting


def fit_smooth(rows: CardRows) -> tuple[Floats, float, float]:
    """Each row's probability, the log loss, and about the nats that the weights cost."""
    (terms, shapes), targets, sizes = _terms(rows), rows.targets, rows.sizes
    priors = np.empty((2, len(shapes), len(_VARIANCES)))
    priors[0], shares = _VARIANCES, np.zeros(priors.shape[1:])
    priors[0, -1] *= _CATEGORY_FACTOR
    odds = (sizes @ targets + 0.5) / (sizes @ (1 - targets) + 0.5)
    log_odds, weights = np.full(len(targets), np.log(odds)), np.zeros(len(terms))
    for _ in range(_SWEEPS):
        chances, shares = expit(log_odds), shares + _FIRST_SHARES
        priors[1] = shares / shares.sum(axis=1, keepdims=True)
        curvatures = np.maximum(chances * (1 - chances), _LEAST_CURVATURE)
        slopes = np.column_stack([sizes * (targets - chances), sizes * curvatures])
        change, shares, excess = sweep_terms(
            rows.by_column, rows.bins.offsets, terms, shapes, priors, slopes, weights
        )
        log_odds += change
    loss = np.sum(sizes * ((1 - targets) * log_odds - log_expit(log_odds)))
    return expit(log_odds), float(loss), excess


def _terms(rows: CardRows) -> tuple[Ints, Floats]:
    """As ``sweep_terms`` reads them. The last kind is that of categories and missing values."""
    bins, column = rows.bins, rows.bins.column
    firsts, lasts = bins.offsets[:-1], bins.offsets[1:] - 1
    is_number = ~bins.is_categorical[column]
    is_number[lasts] = False
    shares = rows.bin_sizes * is_number
    shares /= np.add.reduceat(shares, firsts)[column] + 1e-12
    running = np.cumsum(shares)
    rank = running - shares / 2 - (running - shares)[firsts][column] - 0.5

    shapes, terms = [is_number * 1.0], []
    for kind in range(_DEGREE):  # orthonormal polynomials, as far as a column has values for them
        shape = shapes[-1] * rank
        for lower in shapes:
            shape = shape - lower * np.add.reduceat(shares * shape * lower, firsts)[column]
        norms = np.sqrt(np.add.reduceat(shares * shape**2, firsts))
        shapes.append(shape / np.where(norms > 1e-6, norms, np.inf)[column])
        terms += [(own, kind, firsts[own], lasts[own]) for own in np.flatnonzero(norms > 1e-6)]
    levels = np.flatnonzero(~is_number & (rows.bin_sizes > 0))
    terms += [(column[flat], _DEGREE, flat, flat + 1) for flat in levels]
    listed = np.array(sorted(terms), dtype=np.int64).reshape(-1, 4)
    return listed, np.clip([*shapes[1:], np.ones(len(column))], -_HIGHEST_SHAPE, _HIGHEST_SHAPE)
