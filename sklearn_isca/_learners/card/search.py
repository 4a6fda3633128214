"""Find a card, give it a map to risk and a threshold, and have the prior write its ledger."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ..._arrays import Floats, Ints
from ..._binning.bins import Bins
from ..._input.table import Table
from ..._models.card import Card, Premise
from ..teacher.lesson import Lesson
from ..training import Candidate, TrainingData
from .points import Scale, fit_risk, least_costly_threshold, on_scale, whole_points
from .prior import CardPrior
from .rows import CardRows
from .smooth import fit_smooth
from .stepwise import Limits, Stepwise, allowed_sign

# Nats of log loss that a rule must gain for each nat of its choice: on labels, and on a mixture
# with probabilities, for each unit of the variance that the labels' noise then has.
_RATE, _RATE_WHEN_GUIDED = 0.8, 0.2
_SMOOTH_SHARE, _TEACHERS_SHARE = 0.7, 0.7  # of the targets' weight
_EVENTS = 3000  # rows of the rarer class, at which the smooth model's share has halved
# The shares of a model's nats that are added to its loss: to say which model will do better on new
# rows, and whether there is any trend at all. The smooth model overstates its own nats.
_TO_FORECAST, _TO_SHOW_TRENDS = 0.4, 0.92
_FINE_POINTS = 100  # on the way to a lender's scale


class CardSettings(NamedTuple):
    limits: Limits
    max_points: int
    scale: Scale | None
    positive: int  # as the model numbers the classes
    wins_ties: bool  # whether the positive class is predicted at even odds


def search_card(
    training: TrainingData,
    bins: Bins,
    settings: CardSettings,
    lesson: Lesson | None,
    strictness: float = 1.0,
) -> Card:
    """``strictness`` scales the charge for each rule.

    A first card learns from the labels alone. It stands if its few steps promise to predict
    better than smooth trends, and gives way to the empty card if neither explains the labels.
    Otherwise a second learns from the smooth model too, whose probabilities are less noisy and
    so repay more rules.
    """
    rows = CardRows.draw(training, bins, settings.positive)
    strict = Stepwise(rows, settings.limits, _RATE * strictness)
    draft = strict.run(training.report)
    chances, smooth_loss, smooth_nats = fit_smooth(rows)
    card_loss, card_nats, labels_share = draft.fit.loss, strict.nats(draft), 1.0
    explained = min(card_loss + card_nats, smooth_loss + _TO_SHOW_TRENDS * smooth_nats)
    if lesson is None and strictness >= 1 and strict.blank.fit.loss <= explained:
        draft = strict.blank
    elif smooth_loss - card_loss < _TO_FORECAST * (card_nats - smooth_nats):
        events = min(rows.sizes @ rows.targets, rows.sizes @ (1 - rows.targets))
        labels_share -= _SMOOTH_SHARE / (1 + (events / _EVENTS) ** 2)
        rows = replace(rows, targets=labels_share * rows.targets + (1 - labels_share) * chances)
    rate = _RATE if labels_share == 1 else _RATE_WHEN_GUIDED
    if lesson is not None:
        rows = rows.taught(lesson, training, bins, settings.positive, _TEACHERS_SHARE)
        labels_share *= 1 - _TEACHERS_SHARE
    if labels_share < 1:
        guided = Stepwise(rows, settings.limits, rate * labels_share**2 * strictness)
        draft = guided.run(training.report)
    premises, _, fit = draft

    def card_of(points: Floats) -> Card:
        rules = [(own, p) for own, p in zip(premises, points.tolist(), strict=True) if p]
        rules.sort(key=lambda rule: _place_on_page(rule[0]))
        card = Card.uncounted(training.book.encoder, dict(rules), settings.positive)
        count = partial(_count, card, training.n_classes)
        return card.with_counts(training.store.total(count))

    points = whole_points(fit, _FINE_POINTS if settings.scale else settings.max_points)
    if settings.scale:
        slope = fit_risk(card_of(points))[1]
        points = np.round(points * slope / settings.scale.log_odds[1]).astype(np.int64)
    return finish(card_of(points), training.class_weights, settings)


def finish(card: Card, class_weights: Floats, settings: CardSettings) -> Card:
    """Keep the rules with conditions, their points and the counts, and work out all else."""
    rules = {own: p for own, p in zip(card.premises, card.points, strict=True) if own}
    rows = card.rows[np.array(card.lengths, dtype=int) > 0]
    card = replace(
        Card.uncounted(card.encoder, rules, settings.positive), rows=rows, counts=card.counts
    )
    scale = settings.scale
    card = on_scale(card, scale) if scale else replace(card, log_odds=fit_risk(card))
    threshold = least_costly_threshold(card, class_weights, settings.wins_ties)
    return replace(card, threshold=threshold)


def check_limits(card: Card, settings: CardSettings) -> None:
    """That a stored card keeps to the settings which its certificate states."""
    max_rules, max_conditions, signs = settings.limits
    rules = [(own, p) for own, p in zip(card.premises, card.points, strict=True) if own]
    is_kept = len(rules) <= max_rules and all(
        len(own) <= max_conditions
        and (settings.scale or abs(points) <= settings.max_points)
        and allowed_sign(own, signs) in (0, np.sign(points))
        for own, points in rules
    )
    if not is_kept:
        raise ValueError("The card breaks a limit on its size, or monotonic_cst.")


def price_card(card: Card, training: TrainingData, prior: CardPrior) -> Candidate:
    """The prior's ledger, with a pointer to a row for each class that the book lacks."""
    named = training.rows_for_new_classes(card.possible_labels)
    return Candidate(card, [*prior.ledger(card), *training.name_rows(card, named)], named)


def _count(card: Card, n_classes: int, first: int, table: Table, labels: Ints) -> Ints:
    return card.count(table, labels, n_classes)


def _place_on_page(premise: Premise) -> tuple[int, list[tuple[int, float]]]:
    """Rules of one condition come first, by column and then by cut."""
    return len(premise), [(split.column, split.side(True).up_to) for split, _ in premise]
