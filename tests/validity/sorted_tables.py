"""How often the default seed gives a false bound on tables that are sorted by label.

The columns are constant, so a sorted sample is fixed by its number of ones. Each rate is a sum
over that number, and no simulation.
"""

from unittest.mock import patch

import numpy as np
from scipy import stats
from sklearn.base import clone

from sklearn_isca import GreedyTreeISCA
from sklearn_isca._sampling.old_draws import LabelOrder

MODELS = {"hold-out": GreedyTreeISCA(bound="holdout"), "default": GreedyTreeISCA()}
WORST_SIZES = {"hold-out": 955, "default": 2121}  # of fixed positions, with 30% ones
_NEGLIGIBLE = 1e-3  # the chance of the samples that are left out


def failure_rate(model, n_rows, share=0.3):
    """``share`` is the chance of label 1."""
    first, last = stats.binom.interval(1 - _NEGLIGIBLE, n_rows, share)
    counts, X, fails = np.arange(int(first), int(last) + 1), np.zeros((n_rows, 1)), []
    for n_ones in counts:
        fitted = clone(model).fit(X, (np.arange(n_rows) >= n_rows - n_ones).astype(int))
        true_error = 1 - share if fitted.predict(X[:1])[0] else share
        fails.append(fitted.generalization_bound_ < true_error)
    return float(np.average(fails, weights=stats.binom.pmf(counts, n_rows, share)))


def fixed_positions():
    """The planted fault: the order of the rows is never noticed."""
    return patch.object(LabelOrder, "is_informative", lambda self: False)
