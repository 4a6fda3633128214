"""Choose a card's rules: add one, drop one or swap one for another, for as long as that pays."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..._arrays import Bools, Floats
from ..._models.card import Premise
from ..._models.splits import Cut
from .logistic import Logistic, evaluate, fit_logistic
from .proposals import Proposer
from .rows import CardRows

_STEPS_PER_RULE, _MOST_FAILURES, _MOST_CACHED = 3, 3, 64
_LEAST_GAIN = 0.02  # nats
_JOINING = 0.5  # nats, or a further condition would mimic two trends that merely add up


class Limits(NamedTuple):
    max_rules: int
    max_conditions: int
    signs: dict[int, int]  # by column: which way the total may move as its value rises


class Draft(NamedTuple):
    """Rules with weights in log odds. ``members`` and ``fit`` start with the intercept."""

    premises: list[Premise]
    members: Bools
    fit: Logistic


def allowed_sign(premise: Premise, signs: dict[int, int]) -> int | None:
    """The sign of points that keeps a rule monotone: 0 for either, and ``None`` for neither.

    A sum of monotone rules is monotone.
    """
    needed = {
        signs[split.column] * (-1 if left else 1)
        for split, left in premise
        if isinstance(split, Cut) and split.column in signs
    }
    return None if len(needed) > 1 else sum(needed)


class Stepwise:
    """It lowers the log loss plus a charge for each rule: ``rate`` for each nat of its choice."""

    def __init__(self, rows: CardRows, limits: Limits, rate: float) -> None:
        self._rows, self._limits = rows, limits
        self._proposer, self._rate = Proposer(rows, limits.signs, rate), rate
        self._members = lru_cache(_MOST_CACHED)(rows.members)  # most rules are proposed again
        self._refused: set[Premise] = set()
        self.blank = self._refit([], rows.everyone[None], np.zeros(1))

    def run(self, report: Callable[[str], None]) -> Draft:
        draft = self.blank
        for _ in range(_STEPS_PER_RULE * self._limits.max_rules + _MOST_FAILURES):
            move = self._best_move(draft)
            if move is None or len(self._refused) >= _MOST_FAILURES:
                break
            changed, trial = move
            if self._cost(trial) < self._cost(draft):
                draft = trial
                self._refused.clear()
                report(f"{len(draft.premises)} rules, log loss {draft.fit.loss:,.1f} nats")
            else:  # the quadratic approximation misled
                self._refused.add(changed)
        return draft

    def nats(self, draft: Draft) -> float:
        """About what the rules and their weights cost under a prior of cards."""
        choices = sum(map(self._proposer.nats, draft.premises)) - math.lgamma(len(draft.members))
        return float(choices + np.linalg.slogdet(draft.fit.hessian[1:, 1:])[1] / 2)

    def _charges(self, premises: list[Premise]) -> Floats:
        rate, nats = self._rate, self._proposer.nats
        return np.array([rate * (1 + nats(own)) + _JOINING * (len(own) - 1) for own in premises])

    def _cost(self, draft: Draft) -> float:
        return draft.fit.loss + float(self._charges(draft.premises).sum())

    def _best_move(self, draft: Draft) -> tuple[Premise, Draft] | None:
        """Every move is judged on the loss's quadratic approximation, with all weights refitted."""
        rows, (max_rules, max_conditions, signs) = self._rows, self._limits
        proposed = self._proposer.propose(
            draft.premises, draft.members[1:], draft.fit.slopes, max_conditions
        )
        pool = [
            premise
            for premise in dict.fromkeys(proposed)
            if premise not in self._refused
            and premise not in draft.premises
            and allowed_sign(premise, signs) is not None
        ]
        n_old, members = len(draft.members), np.vstack([draft.members, *map(self._members, pool)])
        start = np.append(draft.fit.weights, np.zeros(len(pool)))
        _, _, gradient, hessian, _ = evaluate(members, start, rows.targets, rows.sizes)

        # A column for each rule that may be added, and a last one for adding none.
        inverse = np.linalg.inv(hessian[:n_old, :n_old])
        shared = np.column_stack([hessian[:n_old, n_old:], np.zeros(n_old)])
        overlap, step = inverse @ shared, inverse @ gradient[:n_old]
        novelty = np.append(hessian.diagonal()[n_old:], 1.0) - (shared * overlap).sum(axis=0)
        added = (np.append(gradient[n_old:], 0.0) - step @ shared) / novelty
        weights = (draft.fit.weights + step)[:, None] - overlap * added
        variances = inverse.diagonal()[:, None] + overlap**2 / novelty
        gains = added**2 * novelty / 2 - np.append(self._charges(pool), 0.0)
        gains[added * [*(allowed_sign(own, signs) for own in pool), 0] < 0] = -np.inf
        # A row for each rule that may be dropped, and the intercept's for dropping none.
        nets = gains - weights**2 / (2 * variances)
        nets[1:] += self._charges(draft.premises)[:, None]
        nets[0] = gains if len(draft.premises) < max_rules else -np.inf
        nets[1:, -1][[premise in self._refused for premise in draft.premises]] = -np.inf
        dropped, new = np.unravel_index(nets.argmax(), nets.shape)
        if nets[dropped, new] < _LEAST_GAIN:
            return None

        kept = [place for place in range(n_old) if place == 0 or place != dropped]
        kept += [n_old + int(new)] * int(new < len(pool))
        start[kept] += np.linalg.solve(
            hessian[np.ix_(kept, kept)],
            (gradient + bool(dropped) * hessian[dropped] * start[dropped])[kept],
        )
        listed: list[Premise] = [(), *draft.premises, *pool]
        trial = self._refit([listed[place] for place in kept[1:]], members[kept], start[kept])
        return listed[n_old + new if new < len(pool) else dropped], trial

    def _refit(self, premises: list[Premise], members: Bools, start: Floats) -> Draft:
        """A rule whose weight goes against a monotone constraint is dropped."""
        fit = fit_logistic(members, start, self._rows.targets, self._rows.sizes)
        leaning = fit.weights * [0, *(allowed_sign(own, self._limits.signs) for own in premises)]
        if leaning.min() >= 0:
            return Draft(premises, members, fit)
        worst = int(leaning.argmin())
        others = premises[: worst - 1] + premises[worst:]
        return self._refit(others, np.delete(members, worst, 0), np.delete(fit.weights, worst))
