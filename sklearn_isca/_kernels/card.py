"""Sums of the logistic loss and its derivatives, and the scorecard's screening of conditions."""

import math

import numpy as np

from .._arrays import Bools, Floats, Ints
from .compile import inlined, kernel


@kernel
def newton_terms(
    members: Bools, weights: Floats, targets: Floats, sizes: Floats
) -> tuple[float, Floats, Floats, Floats]:
    """The loss, its downhill gradient, its Hessian, and each row's two derivatives.

    ``members`` (rules, rows) marks the rows of each rule, and ``sizes`` weighs the rows.
    """
    n_rules, n_rows = members.shape
    gradient, hessian = np.zeros(n_rules), np.zeros((n_rules, n_rules))
    slopes, met, loss = np.empty((n_rows, 2)), np.empty(n_rules + 1, np.uint64), 0.0
    for row in range(n_rows):
        n_met, score = 0, 0.0
        for rule in range(n_rules):
            met[n_met] = rule
            n_met += members[rule, row]
        for i in range(n_met):
            score += weights[met[i]]
        odds = math.exp(-abs(score))
        chance = (1.0 if score > 0 else odds) / (1 + odds)
        loss += sizes[row] * (max(score, 0.0) + math.log(1 + odds) - targets[row] * score)
        slope, curvature = sizes[row] * (targets[row] - chance), sizes[row] * odds / (1 + odds) ** 2
        slopes[row, 0], slopes[row, 1] = slope, curvature
        for i in range(n_met):
            gradient[met[i]] += slope
            for j in range(i + 1):
                hessian[met[i], met[j]] += curvature
    for rule in range(n_rules):
        for other in range(rule):
            hessian[other, rule] = hessian[rule, other]
    return loss, gradient, hessian, slopes


@kernel
def sum_by_bin(values: Ints, offsets: Ints, slopes: Floats, chosen: Bools) -> Floats:
    """Add up the chosen rows' ``slopes`` in each flat bin. ``values`` is (rows, columns)."""
    sums = np.zeros((offsets[-1], 2))
    for row in range(len(values)):
        if chosen[row]:
            slope, curvature = slopes[row, 0], slopes[row, 1]
            for column in range(values.shape[1]):
                flat = np.uint64(offsets[column] + values[row, column])
                sums[flat, 0] += slope
                sums[flat, 1] += curvature
    return sums


@inlined
def _gain(
    left: float, left_size: float, both: float, size: float, sign: int, ridge: float
) -> float:
    """Of a step between two sides. It is 0 if the right side moves against ``sign``."""
    surplus = left - left_size * both / (size + 1e-12)
    spread = left_size * (size - left_size) / (size + 1e-12)
    return surplus * surplus / (2 * (spread + ridge)) if surplus * sign <= 0 else 0.0


@kernel
def screen_cuts(
    sums: Floats, offsets: Ints, is_taken: Bools, signs: Ints, charges: Floats, ridge: float
) -> Floats:
    """For each column, its best cut's gain less its charge, its bin, and if missing goes left.

    A cut is judged between the two nearest that are taken, since those have had their effect.
    The last bin of numbers stands for the question whether the value is missing.
    """
    best = np.zeros((len(signs), 3))
    for column in range(len(signs)):
        first, last = offsets[column], offsets[column + 1] - 1
        gaps, gap_size, start = sums[last, 0], sums[last, 1], first
        total = total_size = 0.0
        best[column, 0] = -np.inf
        while start < last:
            stop, both, size = start + 1, sums[start, 0], sums[start, 1]
            while stop < last and not is_taken[stop - 1]:
                both, size, stop = both + sums[stop, 0], size + sums[stop, 1], stop + 1
            left = left_size = 0.0
            for flat in range(start, stop - 1):
                left, left_size = left + sums[flat, 0], left_size + sums[flat, 1]
                for route in range(1 + (gap_size > 0)):
                    side, side_size = left + route * gaps, left_size + route * gap_size
                    gain = _gain(
                        side, side_size, both + gaps, size + gap_size, signs[column], ridge
                    )
                    if gain - charges[flat] > best[column, 0]:
                        best[column, 0], best[column, 1] = gain - charges[flat], flat - first
                        best[column, 2] = route
            start, total, total_size = stop, total + both, total_size + size
        gain = _gain(gaps, gap_size, total + gaps, total_size + gap_size, 0, ridge)
        if gap_size > 0 and gain - charges[last - 1] > best[column, 0]:
            best[column, 0], best[column, 1] = gain - charges[last - 1], last - 1 - first
    return best


@kernel
def screen_sets(sums: Floats, offsets: Ints, order: Ints, charges: Floats, ridge: float) -> Floats:
    """Like ``screen_cuts``, for the first few of each column's bins in this ``order``."""
    best = np.zeros((len(offsets) - 1, 3))
    for column in range(len(best)):
        first, stop = offsets[column], offsets[column + 1]
        both = size = left = left_size = 0.0
        for flat in range(first, stop):
            both, size = both + sums[flat, 0], size + sums[flat, 1]
        best[column, 0], n_left = -np.inf, 0
        for place in range(first, stop):
            if sums[order[place], 1] > 0:
                left, left_size = left + sums[order[place], 0], left_size + sums[order[place], 1]
                net = _gain(left, left_size, both, size, 0, ridge) - charges[first + n_left]
                if net > best[column, 0] and left_size < size * (1 - 1e-9):
                    best[column, 0], best[column, 1] = net, place - first
                n_left += 1
    return best


@kernel
def sweep_terms(
    by_column: Ints,
    offsets: Ints,
    terms: Ints,
    shapes: Floats,
    priors: Floats,
    slopes: Floats,
    weights: Floats,
) -> tuple[Floats, Floats, float]:
    """Move each term's weight halfway to its posterior mean, given the others.

    A row of ``terms`` has a column, a kind, and the flat bins from and up to which the term is
    ``shapes[kind]``. ``priors`` (2, kinds, parts) has the variances and the shares of a mixture
    of normals. Returns the change in each row's log odds, the posterior shares summed by kind,
    and the nats by which the evidence falls short of the fit.
    """
    n_rows, n_parts = by_column.shape[1], priors.shape[2]
    change, shares, excess = np.zeros(n_rows), np.zeros(priors.shape[1:]), 0.0
    sums, moves, chances = np.zeros((offsets[-1], 2)), np.zeros(offsets[-1]), np.empty(n_parts)
    size, term = slopes[:, 1].sum(), 0
    for column in range(len(by_column)):
        values, first, both = by_column[column], offsets[column], 0.0
        for row in range(n_rows):
            slope = slopes[row, 0] - slopes[row, 1] * change[row]
            sums[np.uint64(first + values[row]), 0] += slope
            sums[np.uint64(first + values[row]), 1] += slopes[row, 1]
            both += slope
        while term < len(terms) and terms[term, 0] == column:
            kind, start, stop = terms[term, 1], terms[term, 2], terms[term, 3]
            pull = mass = spread = mean = total = 0.0
            for flat in range(start, stop):
                pull += shapes[kind, flat] * sums[flat, 0]
                mass += shapes[kind, flat] * sums[flat, 1]
                spread += shapes[kind, flat] ** 2 * sums[flat, 1]
            spread -= mass * mass / size  # the intercept moves along
            pull += spread * weights[term] - mass * both / size
            top = pull * pull / (2 * (spread + 1 / priors[0, kind, -1]))
            for part in range(n_parts):
                precision = spread + 1 / priors[0, kind, part]
                odds = math.exp(pull * pull / (2 * precision) - top)
                chances[part] = (
                    odds * priors[1, kind, part] / (precision * priors[0, kind, part]) ** 0.5
                )
                total, mean = total + chances[part], mean + chances[part] * pull / precision
            for part in range(n_parts):
                shares[kind, part] += chances[part] / total
            mean /= total
            excess += mean * (pull - spread * mean / 2) - top - math.log(total)
            step = min(max((mean - weights[term]) / 2, -0.5), 0.5)
            for flat in range(start, stop):
                moves[flat] += step * shapes[kind, flat]
                sums[flat, 0] -= step * shapes[kind, flat] * sums[flat, 1]
            weights[term], both, term = weights[term] + step, both - step * mass, term + 1
        for row in range(n_rows):
            change[row] += moves[np.uint64(first + values[row])] + both / size
    return change, shares, excess
