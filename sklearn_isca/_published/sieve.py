"""Gat's margin ``eps_p``, under the sieve of his section 4.5. It guarantees nothing."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .._parameters import integer

_DEFAULTS = {"first": 1, "ratio": 2, "shells": 1000}
_LEAST = {"first": 1, "ratio": 2, "shells": 1}


@dataclass(frozen=True)
class PublishedSieve:
    """Shell ``i`` holds the nodes with a number up to ``first * ratio**i``; shares are equal.

    Node numbers outgrow every float, so they are passed as logarithms.
    """

    rows: int
    delta: float
    first: int
    ratio: int
    shells: int

    @classmethod
    def from_constants(
        cls, rows: int, delta: float, constants: Mapping[str, Any]
    ) -> PublishedSieve:
        if unknown := sorted(set(constants) - set(_DEFAULTS)):
            raise TypeError(f"The sieve's constants are {list(_DEFAULTS)}; got {unknown}.")
        for name, value in constants.items():
            integer(_LEAST[name], 10**18).check(name, value)
        return cls(rows, delta, **{**_DEFAULTS, **constants})

    def epsilon(self, log_number: float, log_classifiers: float = 0.0) -> float:
        """``eps_p(n, k)`` of section 4.4, with Hoeffding's tail. Infinite past the last shell."""
        shell = self._shell(log_number)
        log_size = math.log(self.first) + shell * math.log(self.ratio)
        return self._radius(log_size + log_classifiers) if shell < self.shells else math.inf

    def closed_form(self, log_number: float) -> float:
        """Section 4.5 puts ``ratio * n`` for the shell's size, which may be larger than that."""
        if self._shell(log_number) >= self.shells:
            return math.inf
        return self._radius(log_number + math.log(self.ratio))

    def _shell(self, log_number: float) -> int:
        steps = (log_number - math.log(self.first)) / math.log(self.ratio)
        return max(math.ceil(steps - 1e-10), 0)  # a shell's last node stays in it

    def _radius(self, log_size: float) -> float:
        nats = log_size + math.log(self.shells) - math.log(self.delta)
        return math.sqrt(nats / (2 * self.rows))
