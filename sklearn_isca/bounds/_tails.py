"""Confidence limits for a binomial rate, at levels that are held as logarithms."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

Floats = NDArray[np.float64]

INEQUALITIES = ("binomial", "hoeffding")

_SMALLEST_DIRECT_TAIL = 1e-250  # SciPy's incomplete beta underflows soon below this
_SERIES_TERMS = 128
_NEWTON_STEPS = 100
_EPS = float(np.finfo(np.float64).eps)


def upper_limit(
    errors: ArrayLike, rows: ArrayLike, log_level: ArrayLike, inequality: str = "binomial"
) -> Any:
    """Give the largest error rate that the count does not rule out.

    With the binomial tail it is the ``p`` with ``P(Bin(rows, p) <= errors) =
    exp(log_level)``, rounded up. The arguments broadcast.

    Parameters
    ----------
    errors : int or array-like
        Rows that the classifier gets wrong.
    rows : int or array-like
        Rows that were counted.
    log_level : float or array-like
        Natural logarithm of the chance that the limit may fail.
    inequality : {"binomial", "hoeffding"}, default="binomial"
        The tail to invert.

    Returns
    -------
    float or ndarray
        The limit, in [0, 1].

    Examples
    --------
    >>> from math import log
    >>> from sklearn_isca.bounds import upper_limit
    >>> round(upper_limit(0, 100, log(0.05)), 4)
    0.0295
    """
    return _limit(errors, rows, log_level, inequality, upper=True)


def lower_limit(
    errors: ArrayLike, rows: ArrayLike, log_level: ArrayLike, inequality: str = "binomial"
) -> Any:
    """Give the smallest error rate that the count does not rule out, rounded down.

    Parameters
    ----------
    errors : int or array-like
        Rows that the classifier gets wrong.
    rows : int or array-like
        Rows that were counted.
    log_level : float or array-like
        Natural logarithm of the chance that the limit may fail.
    inequality : {"binomial", "hoeffding"}, default="binomial"
        The tail to invert.

    Returns
    -------
    float or ndarray
        The limit, in [0, 1].
    """
    return _limit(errors, rows, log_level, inequality, upper=False)


def check_inequality(inequality: object) -> None:
    if not isinstance(inequality, str) or inequality not in INEQUALITIES:
        raise ValueError(f"inequality must be one of {INEQUALITIES}, got {inequality!r}.")


def _limit(
    errors: ArrayLike, rows: ArrayLike, log_level: ArrayLike, inequality: str, *, upper: bool
) -> Any:
    check_inequality(inequality)
    e, n, level = np.broadcast_arrays(
        *(np.asarray(value, dtype=np.float64) for value in (errors, rows, log_level))
    )
    if not ((e >= 0) & (e <= n) & (n < np.inf)).all():
        raise ValueError("errors must lie between 0 and the number of rows.")
    if not (level < 0).all():
        raise ValueError("log_level must be negative: it is the logarithm of a probability.")
    if not upper:
        e = n - e  # the lower limit is the upper limit of the successes, mirrored
    # t = -ln(1 - limit) keeps its precision at both ends of [0, 1].
    t = np.full(e.shape, np.inf)
    solvable = (e < n) & (level > -np.inf)
    invert = _invert_binomial if inequality == "binomial" else _invert_hoeffding
    with np.errstate(divide="ignore", under="ignore", over="ignore"):
        t[solvable] = invert(e[solvable], n[solvable], level[solvable])
        limit = np.minimum(-np.expm1(-t) * (1 + 4 * _EPS), 1) if upper else np.exp(-t)
    return float(limit) if limit.ndim == 0 else limit


def _invert_hoeffding(e: Floats, n: Floats, level: Floats) -> Floats:
    limit = (e / n + np.sqrt(-level / (2 * n))) * (1 + 4 * _EPS)
    return -np.log1p(-np.minimum(limit, 1))


def _invert_binomial(e: Floats, n: Floats, level: Floats) -> Floats:
    """Newton's method. The log tail is concave in ``t``, so each step lands on the safe side."""
    log_choose = -np.log1p(n) - special.betaln(e + 1, n - e + 1)
    rounding = 16 * _EPS * (np.where(e > 0, n * np.log1p(n), 0) - level)
    level = np.maximum(level - rounding, -1e300)
    t = (np.sqrt(e) + np.sqrt(-level) + 1) ** 2 / (n - e)
    t = np.minimum(t, _invert_hoeffding(e, n, level))
    for _ in range(_NEWTON_STEPS):
        log_mass = log_choose + special.xlogy(e, -np.expm1(-t)) - (n - e) * t
        log_tail, log_ratio = _log_tail(e, n, t, log_mass)
        step = (log_tail - level) * np.exp(log_ratio) / (n - e)
        t = t + step
        if (np.abs(step) <= 1e-9 * t).all():
            break
    return (t + 0.01 * np.abs(step)) * (1 + 1e-12)


def _log_tail(e: Floats, n: Floats, t: Floats, log_mass: Floats) -> tuple[Floats, Floats]:
    """``ln P(Bin <= e)``, and the log of its ratio to ``P(Bin = e)``."""
    p, q = -np.expm1(-t), np.exp(-t)
    tail, is_low = np.empty_like(t), p < 0.5
    tail[is_low] = special.betaincc(e[is_low] + 1, (n - e)[is_low], p[is_low])
    if not is_low.all():
        tail[~is_low] = special.betainc((n - e)[~is_low], e[~is_low] + 1, q[~is_low])
    log_tail = np.log(tail)
    log_ratio = log_tail - log_mass
    deep = tail < _SMALLEST_DIRECT_TAIL
    if deep.any():
        log_ratio[deep] = _log_series(e[deep], n[deep], q[deep] / p[deep])
        log_tail[deep] = log_mass[deep] + log_ratio[deep]
    return log_tail, log_ratio


def _log_series(e: Floats, n: Floats, odds: Floats) -> Floats:
    """Sum ``P(Bin = e - k) / P(Bin = e)``. Ratios fall, so a geometric rest is an upper bound."""
    k = np.arange(_SERIES_TERMS)
    ratios = np.maximum(e[:, None] - k, 0) / ((n - e)[:, None] + k + 1) * odds[:, None]
    terms = np.cumprod(ratios, axis=1)
    rest = terms[:, -1] * ratios[:, -1] / (1 - ratios[:, -1])
    return np.log1p(terms.sum(axis=1) + rest)
