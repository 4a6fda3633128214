"""Families of events that build a partial search tree (Gat, section 5.2).

A family says which offspring of a node a greedy step could plausibly take, from the distribution
alone, and how far behind the chosen one such an offspring can then trail on the sample. A new
family is a subclass of :class:`Margin` and an entry in ``MARGINS``.
"""

import math
from typing import ClassVar

GAP_UNITS = 64  # a gap is tallied in whole 64ths, rounded down


class Margin:
    share: ClassVar[float]  # of delta, for the events at all nodes together
    reads_gaps: ClassVar[bool]  # or else the excess errors

    def reach(self, rows: int, nats: float, log_offspring: float, log_plausible: float) -> float:
        """The largest tally of a plausible offspring, but for a chance ``exp(-nats)``.

        ``log_plausible`` bounds the log of their number. The true reach must not fall as it or
        ``nats`` grows, since both are only known from above.
        """
        raise NotImplementedError


class HoeffdingMargin(Margin):
    """Gat's: every offspring's error rate is within ``eps`` of its mean, on either side."""

    share = 0.5
    reads_gaps = False

    def reach(self, rows: int, nats: float, log_offspring: float, log_plausible: float) -> float:
        return 4 * math.sqrt(rows * (math.log(2) + log_offspring + nats) / 2)


class PairedMargin(Margin):
    """Two offspring are compared on the rows where only one of them errs."""

    share = 0.2
    reads_gaps = True

    def reach(self, rows: int, nats: float, log_offspring: float, log_plausible: float) -> float:
        nats += math.log(2)  # half for the winner, half for the pairs
        return GAP_UNITS * (math.sqrt(log_offspring + nats) + gap_noise(nats + 2 * log_plausible))


def gap_noise(nats: float) -> float:
    """``sqrt(A) - sqrt(B)`` exceeds ``sqrt(EA) - sqrt(EB)`` by more with chance ``<= exp(-nats)``.

    ``A`` and ``B`` count two disjoint kinds of row. This is Chernoff's bound, which holds at any
    positive slope; the one taken is near the best.
    """
    slope = math.sqrt(8 / 3) * math.sqrt(nats + 3)
    factors = math.log1p(slope * math.sqrt(math.pi / 2)) + math.log1p(slope * math.sqrt(math.pi))
    return 3 * slope / 8 + (nats + factors) / slope


MARGINS: dict[str, Margin] = {"hoeffding": HoeffdingMargin(), "binomial": PairedMargin()}
