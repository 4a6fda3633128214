"""Where to stop on a path of ever larger models."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from ..bounds import Appraiser


@dataclass
class Stop:
    """Keeps the model with the least ``errors + penalty * price * nats``.

    The price is the bound's own rate of exchange at the model whose bound is lowest, so a penalty
    of 1 keeps that model.
    """

    appraiser: Appraiser
    penalty: float
    errors: list[float] = field(default_factory=list)
    nats: list[float] = field(default_factory=list)
    price: float = 0.0
    _lowest_bound: float = np.inf

    def note(self, errors: float, nats: float) -> None:
        """Add a model, and leave the price as it is."""
        self.errors.append(errors)
        self.nats.append(nats)

    def add(self, errors: float, nats: float) -> None:
        self.note(errors, nats)
        errors = min(round(errors), self.appraiser.n_samples)
        bound = self.appraiser.bound(errors, nats)
        if bound < self._lowest_bound:
            self._lowest_bound, self.price = bound, self.appraiser.errors_per_nat(errors, nats)

    @property
    def rate(self) -> float:
        """Errors that a nat is worth."""
        return min(self.penalty * self.price, 1e30)

    @property
    def best(self) -> int:
        return int(np.argmin(np.array(self.errors) + self.rate * np.array(self.nats)))

    def is_hopeless(self, patience: float) -> bool:
        """Whether no later model can win, or none has for ``patience`` steps."""
        best = self.best
        to_beat = self.errors[best] + self.rate * self.nats[best]
        return self.rate * self.nats[-1] >= to_beat or len(self.errors) - 1 - best >= patience
