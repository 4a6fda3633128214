"""From weights to whole points, and from the rows at each total to its risk and a threshold."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit

from ..._arrays import Floats, Ints
from ..._models.card import Card
from .logistic import Logistic

_STRETCHES = np.geomspace(0.7, 1.6, 12)  # of the largest weight, in multiples of `max_points`
_NATS_BY_CHANCE = 0.7  # about what a rule gains on its own rows and loses on new ones
_RIDGE = 0.2  # it keeps the slope finite on a separable table
_LEAST_SLOPE, _LEAST_SHRINKAGE = 1e-4, 0.5


class Scale(NamedTuple):
    """So many ``points`` at these ``odds``, and ``doubling`` more for twice the odds."""

    points: float
    odds: float
    doubling: float

    @property
    def log_odds(self) -> tuple[float, float]:
        slope = math.log(2) / self.doubling
        return math.log(self.odds) - slope * self.points, slope


def whole_points(fit: Logistic, max_points: int) -> Ints:
    """The points of which some multiple comes closest to the weights, by the loss's curvature.

    Each of several scales is rounded, and then one rule at a time moves by a point. No rule
    changes its sign, so monotone rules stay monotone.
    """
    weights, hessian = fit.weights[1:], fit.hessian
    if not weights.any():
        return np.zeros(len(weights), dtype=np.int64)
    hessian = hessian[1:, 1:] - np.outer(hessian[0, 1:], hessian[0, 1:]) / hessian[0, 0]
    signs, moves = np.sign(weights), np.vstack([np.eye(len(weights)), -np.eye(len(weights))])

    def closeness(options: Floats) -> Floats:
        pulled = options @ hessian
        return np.asarray(pulled @ weights / np.sqrt((pulled * options).sum(axis=1) + 1e-12))

    def improved(points: Floats) -> Floats:
        while True:
            options = np.vstack([points, signs * (signs * (points + moves)).clip(0, max_points)])
            if (best := closeness(options).round(9).argmax()) == 0:
                return points
            points = options[best]

    scaled = np.outer(_STRETCHES, weights * max_points / np.abs(weights).max())
    found = np.array([improved(own) for own in scaled.round().clip(-max_points, max_points)])
    return np.asarray(found[closeness(found).round(9).argmax()], dtype=np.int64)


def fit_risk(card: Card, slope: float | None = None) -> tuple[float, float]:
    """The log odds at a total of 0, and for each point, from the card's own ``counts``.

    Unless it is given, the slope is shrunk by the share of the gain that chance would give so
    many rules (van Houwelingen and le Cessie, 1990).
    """
    rows = card.counts.sum(axis=1)
    events = card.counts[:, card.positive] if card.positive < card.n_classes else 0 * rows
    centre = rows @ card.possible_totals / rows.sum()
    design = np.column_stack([np.ones(len(rows)), card.possible_totals - centre])
    # A share of a row of each class keeps the odds finite.
    events, rows = events + rows / (2 * rows.sum()), rows * (1 + 1 / rows.sum())
    ridge = np.array([0, _RIDGE * (1 + sum(points**2 for points in card.points))])

    def loss(line: Floats) -> float:
        scores = design @ line
        nats = events @ log_expit(scores) + (rows - events) @ log_expit(-scores)
        return float(ridge @ line**2 / 2 - nats)

    def fitted(line: Floats, n_free: int) -> Floats:
        for _ in range(100):
            chances, step = expit(design @ line), np.zeros(2)
            hessian = design.T * (rows * chances * (1 - chances)) @ design + np.diag(ridge + 1e-9)
            gradient = (events - rows * chances) @ design - ridge * line
            step[:n_free] = np.linalg.solve(hessian[:n_free, :n_free], gradient[:n_free])
            while step @ gradient > 1e-9 and loss(line + step) > loss(line):
                step /= 2
            line = line + step
            if step @ gradient <= 1e-9:
                break
        return line

    flat = np.array([math.log(events.sum() / (rows - events).sum()), 0.0])
    if slope is None:
        best = fitted(flat, 2)
        gain = max(loss(flat) - loss(best), 1e-9)
        shrinkage = max(1 - _NATS_BY_CHANCE * len(card.points) / gain, _LEAST_SHRINKAGE)
        slope = _shortened(max(best[1] * shrinkage, _LEAST_SLOPE))
    at_centre = fitted(np.array([flat[0], slope]), 1)[0]
    return round(float(at_centre - slope * centre), 4) + 0.0, slope


def on_scale(card: Card, scale: Scale) -> Card:
    """With a first rule that holds the base points. The other points are on that scale already."""
    intercept, slope = scale.log_odds
    base = round((fit_risk(card, slope)[0] - intercept) / slope)
    rules = {"lengths": (0, *card.lengths), "points": (base, *card.points)}
    rows = np.append(card.counts.sum(), card.rows)
    return replace(card, **rules, rows=rows, log_odds=scale.log_odds)  # type: ignore[arg-type]


def least_costly_threshold(card: Card, class_weights: Floats, wins_ties: bool) -> int:
    """The least total at which the positive class weighs more than the other."""
    totals = card.possible_totals
    if card.n_classes == 1:
        return int(totals[0] if card.positive == 0 else totals[-1] + 1)
    own, other = class_weights[card.positive], class_weights[1 - card.positive]
    log_odds = card.log_odds[0] + card.log_odds[1] * totals
    lead = own * expit(log_odds) - other * expit(-log_odds)
    return int(totals[0] + np.count_nonzero(lead < 0 if wins_ties else lead <= 0))


def _shortened(number: float) -> float:
    """Four digits, so that it can be printed whole and comes out alike on every machine."""
    return float(f"{number:.4g}")
