"""Fit sparse weighted sums that divide the classes of one cell.

The split is made soft, so that it has a gradient: a row goes left with the chance
``expit(weights @ x)``, and each side has its own class shares. The likelihood of that model is
the split's information gain, for any number of classes.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from ..._arrays import Floats, Ints

_SIZES = (2, 3, 5, 8, 14, 25, 64)  # terms in the sums that are offered
_STEPS = 3  # of Fisher scoring, for each size
_RIDGE = 1.0  # on the weights of standardised columns
_FIRST_SLOPE = 2.0
_MOST_CLASSES = 32  # rarer ones are pooled
_FARTHEST = 8.0  # mean deviations from the middle; outliers are drawn in to here


class Direction(NamedTuple):
    weights: Floats  # in the columns' own units; 0 for those left out
    optimism: float  # the nats by which its gain on these rows is expected to flatter it


def fit_directions(
    values: Floats, labels: Ints, first: int, threshold: float, max_terms: float
) -> Iterator[Direction]:
    """Ever longer sums, grown from a cut of column ``first``. ``values`` is by column and row."""
    is_finite = np.isfinite(values)
    with np.errstate(all="ignore"):
        middle = np.where(is_finite, values, 0).sum(axis=1) / is_finite.sum(axis=1)
        centred = np.where(is_finite, values - middle[:, None], 0)
        scale = np.abs(centred).mean(axis=1) + centred.std(axis=1) / 4
        scale[~((scale > 1e-100) & (scale < 1e100))] = np.inf
        standard = np.nan_to_num(centred / scale[:, None]).clip(-_FARTHEST, _FARTHEST)
        start = np.nan_to_num((threshold - middle[first]) / scale[first])
    n_usable = int(np.isfinite(scale).sum())
    split = _SoftSplit(standard, labels, first, float(start.clip(-_FARTHEST, _FARTHEST)))
    for size in sorted({int(min(size, max_terms, n_usable)) for size in _SIZES} - {0, 1}):
        split.add_terms(size)
        freedom = split.fit() - 2  # a cut of one column has an offset and a slope too
        choice = math.log(math.comb(n_usable, size))
        optimism = max(freedom, 0) + choice
        yield Direction(_rounded(split.weights[:-1], scale), optimism)


def _rounded(standard: Floats, scale: Floats) -> Floats:
    """The column that matters most gets the weight 1, and the others three digits."""
    weights = standard / scale
    weights[np.abs(standard) < 1e-3 * np.abs(standard).max()] = 0
    lead = weights[np.abs(standard).round(9).argmax()]
    return np.array([float(f"{weight:.3g}") for weight in weights / (lead or 1)]) + 0.0


class _SoftSplit:
    """The last of the ``weights`` is the offset."""

    def __init__(self, standard: Floats, labels: Ints, first: int, threshold: float) -> None:
        self._x = np.vstack([standard, np.ones(len(labels))])
        rank = np.argsort(np.argsort(-np.bincount(labels), kind="stable"))
        self._labels = rank.clip(max=_MOST_CLASSES)[labels]
        self._class_rows = np.bincount(self._labels)
        self._ridge = np.append(np.full(len(standard), _RIDGE), 1e-2)
        self._terms = [len(standard), first]
        self.weights = np.zeros(len(self._x))
        self.weights[self._terms] = -_FIRST_SLOPE * threshold, _FIRST_SLOPE
        self._share_classes((standard[first] > threshold).astype(np.float64))

    def add_terms(self, size: int) -> None:
        """One at a time, the column that a quadratic model of the likelihood favours."""
        gradient, curvature = self._derivatives(self._x, self.weights, self._ridge)
        for place in range(size + 1):
            if place == len(self._terms):
                promise = gradient**2 / curvature.diagonal().clip(min=1e-12)
                promise[self._terms] = -1
                self._terms.append(int(promise.round(9).argmax()))
            term = self._terms[place]
            ratios = curvature[term] / curvature[term, term]
            gradient = gradient - gradient[term] * ratios
            curvature = curvature - np.outer(curvature[term], ratios)

    def fit(self) -> float:
        """Return the effective number of weights."""
        x, weights, ridge = (own[self._terms] for own in (self._x, self.weights, self._ridge))
        for _ in range(_STEPS):
            gradient, curvature = self._derivatives(x, weights, ridge)
            step, before = np.linalg.solve(curvature, gradient), self._fit_of(x, weights, ridge)
            for length in (1.0, 0.3, 0.1):
                if self._fit_of(x, weights + length * step, ridge) > before:
                    weights = weights + length * step
                    break
            for _ in range(3):
                self._share_classes(self._posterior(expit(weights @ x)))
        self.weights[self._terms] = weights
        return float(len(ridge) - ridge @ np.linalg.inv(curvature).diagonal())

    def _share_classes(self, goes_left: Floats) -> None:
        left = np.bincount(self._labels, goes_left)
        sides = np.array([left, self._class_rows - left]) + 0.5 * self._class_rows / len(goes_left)
        self._shares = sides / sides.sum(axis=1, keepdims=True)
        self._own = self._shares.take(self._labels, axis=1)

    def _chances(self, left: Floats) -> Floats:
        return np.asarray(self._own[1] + left * (self._own[0] - self._own[1]))

    def _posterior(self, left: Floats) -> Floats:
        return np.asarray(left * self._own[0] / self._chances(left))

    def _fit_of(self, x: Floats, weights: Floats, ridge: Floats) -> float:
        return float(np.log(self._chances(expit(weights @ x))).sum() - ridge @ weights**2 / 2)

    def _derivatives(self, x: Floats, weights: Floats, ridge: Floats) -> tuple[Floats, Floats]:
        left, contrast = expit(weights @ x), self._shares[0] - self._shares[1]
        information = contrast**2 @ (1 / (self._shares[1][:, None] + np.outer(contrast, left)))
        information *= (left * (1 - left)) ** 2
        gradient = x @ (self._posterior(left) - left) - ridge * weights
        return gradient, (x * information) @ x.T + np.diag(ridge)
