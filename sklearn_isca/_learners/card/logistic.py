"""Logistic regression on the indicators of a few rules, with a penalty on large weights."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..._arrays import Bools, Floats
from ..._kernels.card import newton_terms

RIDGE = 1.0  # one over the prior variance of a rule's log odds, while they are small

_RIDGE_OF_INTERCEPT = 0.01  # it only keeps the fit to a single class finite
_MOST_STEPS, _NEGLIGIBLE = 60, 0.01  # nats


class Logistic(NamedTuple):
    """The first weight is the intercept's. All but ``slopes`` include the ridge."""

    weights: Floats
    loss: float
    gradient: Floats  # downhill
    hessian: Floats
    slopes: Floats  # (rows, 2): the downhill slope and the curvature of each row's loss


def evaluate(members: Bools, weights: Floats, targets: Floats, sizes: Floats) -> Logistic:
    """``members`` (1 + rules, rows) starts with a row of ones, and ``sizes`` weighs the rows."""
    loss, gradient, hessian, slopes = newton_terms(members, weights, targets, sizes)
    strengths, roots = np.full(len(weights), RIDGE), np.hypot(1, weights)
    strengths[0] = _RIDGE_OF_INTERCEPT
    # The penalty is a ridge near 0 and straight far out. Or a large weight would gain by being
    # shared among several rules that are nearly the same.
    loss += float(strengths @ (roots - 1))
    gradient -= strengths * weights / roots
    return Logistic(weights, loss, gradient, hessian + np.diag(strengths / roots**3), slopes)


def fit_logistic(members: Bools, start: Floats, targets: Floats, sizes: Floats) -> Logistic:
    """Newton's method. A step that overshoots, as on a separable table, is halved."""
    fit, length = evaluate(members, start, targets, sizes), 1.0
    for _ in range(_MOST_STEPS):
        step = np.linalg.solve(fit.hessian, fit.gradient)
        if length * step @ fit.gradient < _NEGLIGIBLE:
            break
        trial = evaluate(members, fit.weights + length * step, targets, sizes)
        fit, length = (trial, 1.0) if trial.loss < fit.loss else (fit, length / 2)
    return fit
