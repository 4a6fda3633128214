"""Bounds for a search that compares candidates before it asks for a certificate."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._accountant import check_counts, check_delta
from ._tails import check_inequality, upper_limit


@dataclass(frozen=True)
class Appraiser:
    """Says what bound a classifier of a given weight would get.

    Parameters
    ----------
    n_samples : int
        How many rows are counted.
    delta : float, default=0.05
        The chance that the bound fails.
    inequality : {"binomial", "hoeffding"}, default="binomial"
        The tail to invert.

    Examples
    --------
    >>> from sklearn_isca.bounds import Appraiser
    >>> Appraiser(1000).bound(errors=[100, 80], nats=[5.0, 40.0]).round(3).tolist()
    [0.136, 0.179]
    """

    n_samples: int
    delta: float = 0.05
    inequality: str = "binomial"

    def __post_init__(self) -> None:
        check_counts(self.n_samples, 0)
        check_delta(self.delta)
        check_inequality(self.inequality)

    def bound(self, errors: ArrayLike, nats: ArrayLike) -> Any:
        """Give the union bound for these errors and nats. The arguments broadcast.

        Parameters
        ----------
        errors : int or array-like
            Errors on the counted rows.
        nats : float or array-like
            The complexity of the classifier: minus the logarithm of its prior weight.

        Returns
        -------
        float or ndarray
            The bound.
        """
        log_level = math.log(self.delta) - np.asarray(nats, dtype=np.float64)
        return upper_limit(errors, self.n_samples, log_level, self.inequality)

    def errors_per_nat(self, errors: float, nats: float) -> float:
        """Give about how many errors raise the bound as much as one more nat does.

        Parameters
        ----------
        errors : float
            Errors on the counted rows.
        nats : float
            The complexity of the classifier: minus the logarithm of its prior weight.

        Returns
        -------
        float
            The slope of the bound's level curve at that point.
        """
        rows = self.n_samples
        if self.inequality == "hoeffding":
            return math.sqrt(rows / (8 * (nats - math.log(self.delta))))
        limit = min(self.bound(errors, nats), 1 - 1e-9)
        # The chance of the count grows by this factor with each further error.
        growth = (rows - errors) / (errors + 1) * limit / (1 - limit)
        return 1 / math.log(max(growth, 1 + 1 / math.sqrt(errors + 1)))
