"""Limits on the AUC, and on the difference of two. The proofs are in ``doc/theory/metrics.rst``.

Given the labels, each row of the rarer class is compared with its own few rows of the other. The
shares of them that it is ranked rightly against are independent, and their mean is the AUC.
"""

from __future__ import annotations

import hashlib
import math
from collections.abc import Callable

import numpy as np
from scipy import special

from ._betting import ROUNDING
from ._tails import Floats
from ._tally import Bools, Ints

_MOST_PARTNERS = 64
_FEWEST_PARTNERS_IN_A_BET = 2
_STAKE_EDGES = np.concatenate([[0], special.expit(np.linspace(-9, 9, 145)), [1]])
_DAMPING = 0.3  # of large stakes, which one badly ranked row would ruin
_HALVINGS = 32
_PAIRS, _MOST_DRAWS = 2**18, 64  # of all the assignments that are drawn


def count_by_score(score: Floats, is_positive: Bools, count: Ints) -> tuple[Floats, Floats]:
    """The positive rows, and the negative ones, at each score from the lowest up."""
    return _count_by_rank(np.unique(score, return_inverse=True)[1], is_positive, count)


def _count_by_rank(ranks: Ints, is_positive: Bools, count: Ints) -> tuple[Floats, Floats]:
    positives, rows = (
        np.bincount(ranks, own).astype(float) for own in (count * is_positive, count)
    )
    return positives, rows - positives


def auc_of(positives: Floats, negatives: Floats) -> float:
    pairs = positives.sum() * negatives.sum()
    return float(positives @ (negatives.cumsum() - negatives / 2) / pairs) if pairs else math.nan


def least_auc(positives: Floats, negatives: Floats, log_level: float, tie: float = 0.5) -> float:
    """A lower limit, from ``count_by_score``. A pair with equal scores counts as ``tie``."""
    rare, others = positives, negatives
    if rare.sum() > others.sum():
        rare, others = others[::-1], rare[::-1]
    m, n = int(rare.sum()), int(others.sum())
    if m == 0:
        return 0.0
    shares, rows = (others.cumsum() - (1 - tie) * others)[rare > 0] / n, rare[rare > 0]
    if n < _FEWEST_PARTNERS_IN_A_BET * m:  # this reads the classes' sizes, and no score
        return _by_binomial_order(float(rows @ (1 - shares)), m, log_level)
    return _by_bet(shares, rows, min(n / m, _MOST_PARTNERS), log_level)


def _by_binomial_order(wrong: float, m: int, log_level: float) -> float:
    """Bentkus's inequality: ``m * (1 - AUC)`` on the rows is less spread than a binomial count."""
    reach = math.sqrt(m)  # the terms below this range add less than ROUNDING
    k = np.arange(max(int(wrong - 6 * reach), 0), min(int(wrong + 2 * reach) + 2, m))
    log_choose = -math.log1p(m) - special.betaln(k + 1, m - k + 1)
    is_beyond = k + 1 > wrong

    def is_ruled_out(auc: float) -> bool:
        log_mass = log_choose + k * math.log1p(-auc) + (m - k) * math.log(auc)
        log_hinges = np.logaddexp.accumulate(np.logaddexp.accumulate(log_mass))  # E (k + 1 - B)+
        log_tails = log_hinges[is_beyond] - np.log(k[is_beyond] + 1 - wrong)
        return bool(log_tails.min(initial=0) <= log_level - ROUNDING)

    return _last(is_ruled_out, 0, 1 - wrong / m)


def _by_bet(shares: Floats, rows: Floats, partners: float, log_level: float) -> float:
    """``rows`` of the rarer class are ranked rightly against each of ``shares`` of the other."""
    values, counts = [], []
    for r, part in (int(partners), 1 - partners % 1), (int(partners) + 1, partners % 1):
        k, own = np.arange(r + 1), shares[:, None]
        log_mass = special.xlogy(k, own) + special.xlog1py(r - k, -own)
        values.append(k / r)
        counts.append(part * special.comb(r, k) * (rows @ np.exp(log_mass)))
    right, weights = np.concatenate(values), np.concatenate(counts)

    # Each stretch of AUCs has one stake, which suits the variance that is usual there.
    middles = (_STAKE_EDGES[:-1] + _STAKE_EDGES[1:]) / 2
    variances = middles * (1 - middles) * (1 + 2 / partners) / 3
    stakes = middles * np.sqrt(-2 * log_level / (rows.sum() * variances))
    stakes = np.minimum(stakes / (1 + _DAMPING * stakes), 0.99)

    def is_ruled_out(auc: float | Floats, stake: Floats) -> Bools:
        log_wealth = np.log1p(stake * (right / auc - 1)) @ weights
        return np.asarray(log_wealth >= ROUNDING - log_level)

    first = is_ruled_out(_STAKE_EDGES[1:, None], stakes[:, None]).argmin()
    return _last(lambda auc: bool(is_ruled_out(auc, stakes[first])), *_STAKE_EDGES[first:][:2])


def _last(is_ruled_out: Callable[[float], bool], low: float, high: float) -> float:
    """Where the values that are ruled out end, rounded down."""
    for _ in range(_HALVINGS if high > low else 0):
        middle = (low + high) / 2
        low, high = (middle, high) if is_ruled_out(middle) else (low, middle)
    return float(low)


def paired_leads(
    score: Floats, rival: Floats, is_positive: Bools, count: Ints
) -> tuple[float, Floats, Floats]:
    """The difference of two AUCs, and terms in [-1, 1] with that mean, each with its weight.

    There is a term for each row of the rarer class and each of a few random assignments.
    """
    aucs, keys = [], np.zeros(len(count), np.int64)
    for values in score, rival:
        ranks = np.unique(values, return_inverse=True)[1]
        aucs.append(auc_of(*_count_by_rank(ranks, is_positive, count)))
        keys = (keys << 32) + ranks
    positives, negatives = (np.sort(keys[c].repeat(count[c])) for c in (is_positive, ~is_positive))
    rare, others = sorted((positives, negatives), key=len)
    if not len(rare):
        return math.nan, np.zeros(0), np.zeros(0)
    # The seed is keyed by the rows, whatever their order.
    digest = hashlib.sha256(np.append(positives, negatives).astype("<i8").tobytes()).digest()
    rng, owner = np.random.default_rng(int.from_bytes(digest)), np.arange(len(others)) % len(rare)
    n_draws, own, terms = min(_PAIRS // len(others) + 1, _MOST_DRAWS), rare[owner], []
    for drawn in (rng.permutation(others) for _ in range(n_draws)):
        leads = np.sign((own >> 32) - (drawn >> 32)) - np.sign(own % 2**32 - drawn % 2**32)
        terms.append(np.bincount(owner, leads) / np.bincount(owner) / 2)
    values, counts = np.unique(terms, return_counts=True)
    return aucs[0] - aucs[1], values if rare is positives else -values, counts / n_draws
