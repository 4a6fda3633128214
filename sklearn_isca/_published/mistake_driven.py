"""The procedure of Gat (2000), section 9, as published. It guarantees nothing."""

import math
from collections.abc import Iterable

import numpy as np

from .sieve import PublishedSieve


def published_limit(errors: Iterable[float], sieve: PublishedSieve, eta: float) -> float:
    """The published limit, from each step's training error rate; 1 where it is undefined.

    Step ``i`` takes the share ``1 / ((i + 1) * (i + 2))`` of ``eta``.
    """
    path = iter(errors)
    error, log_level_size, log_number = next(path), 0.0, 0.0
    for step, next_error in enumerate(path):
        epsilon = sieve.epsilon(log_number)
        if error <= 2 * epsilon:  # the source's r-bar is not between 0 and 1
            return 1.0
        r_bar = error / (2 * error - 2 * epsilon)
        log_level_size += math.log(math.log(eta / (step + 1) / (step + 2)) / math.log(r_bar))
        log_number = float(np.logaddexp(log_number, log_level_size))
        error = next_error
    return min(error + sieve.epsilon(log_number), 1.0)
