"""Choose among models by their bounds, from a list or along a path of ever larger ones.

The rule is always the least ``errors + penalty * errors_per_nat * nats``. The exchange rate
``errors_per_nat`` is the bound's own slope at the model whose bound is lowest, so a penalty of 1
keeps that model, and 0 the closest fit.
"""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from ..bounds import Appraiser

_MOST_ERRORS_PER_NAT = 1e30  # keeps the costs finite under any penalty


def lowest_bound(appraiser: Appraiser, errors: ArrayLike, nats: ArrayLike) -> tuple[int, float]:
    """The place of the model with the lowest bound, and the errors that a nat is worth there.

    ``errors`` may be weighted, and so be fractions or exceed the number of rows.
    """
    counts, nats = np.minimum(np.round(np.asarray(errors)), appraiser.n_samples), np.asarray(nats)
    best = int(np.argmin(appraiser.bound(counts, nats)))
    return best, appraiser.errors_per_nat(float(counts[best]), float(nats[best]))


def choose(appraiser: Appraiser, errors: ArrayLike, nats: ArrayLike, penalty: float = 1.0) -> int:
    """The place of the model to keep. The earlier one wins a tie."""
    best, errors_per_nat = lowest_bound(appraiser, errors, nats)
    return best if penalty == 1 else _cheapest(errors, nats, penalty * errors_per_nat)


def _cheapest(errors: ArrayLike, nats: ArrayLike, errors_per_nat: float) -> int:
    rate = min(errors_per_nat, _MOST_ERRORS_PER_NAT)
    return int(np.argmin(np.asarray(errors) + rate * np.asarray(nats)))


@dataclass
class Stop:
    """``choose`` for models that arrive one at a time."""

    appraiser: Appraiser
    penalty: float
    errors: list[float] = field(default_factory=list)
    nats: list[float] = field(default_factory=list)
    errors_per_nat: float = 0.0
    _lowest_bound: float = np.inf

    def note(self, errors: float, nats: float) -> None:
        """Add a model, and leave ``errors_per_nat`` as it is."""
        self.errors.append(errors)
        self.nats.append(nats)

    def add(self, errors: float, nats: float) -> None:
        self.note(errors, nats)
        errors = min(round(errors), self.appraiser.n_samples)
        bound = self.appraiser.bound(errors, nats)
        if bound < self._lowest_bound:
            self._lowest_bound = bound
            self.errors_per_nat = self.appraiser.errors_per_nat(errors, nats)

    @property
    def rate(self) -> float:
        """Errors that a nat is worth under the penalty."""
        return min(self.penalty * self.errors_per_nat, _MOST_ERRORS_PER_NAT)

    @property
    def best(self) -> int:
        return _cheapest(self.errors, self.nats, self.rate)

    def is_hopeless(self, patience: float) -> bool:
        """Whether no later model can win, or none has for ``patience`` steps."""
        best = self.best
        to_beat = self.errors[best] + self.rate * self.nats[best]
        return self.rate * self.nats[-1] >= to_beat or len(self.errors) - 1 - best >= patience
