"""Gat's numbering of a search tree (section 3) and his sieves (section 4)."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable
from dataclasses import dataclass

from ._fields import PlainData
from ._lemma import Price
from ._records import Line


def node_number(offspring: Iterable[int]) -> int:
    """Number a node of a search tree so that at most ``k`` nodes have a number up to ``k``.

    Parameters
    ----------
    offspring : iterable of int
        How many offspring each ancestor of the node has, from the root down.

    Returns
    -------
    int
        ``1 + m0 + m0*m1 + ...``, exactly.

    Examples
    --------
    >>> from sklearn_isca.bounds import node_number
    >>> node_number([3, 2])
    10
    """
    number = level = 1
    for count in map(operator.index, offspring):
        if count < 1:
            raise ValueError("Every ancestor of a node has at least one offspring.")
        level *= count
        number += level
    return number


@dataclass(frozen=True)
class Sieve(PlainData):
    """Shells of node numbers, each with its share of ``delta``.

    Parameters
    ----------
    sizes : sequence of int
        Shell ``i`` holds the nodes with a number up to ``sizes[i]``. Increasing.
    shares : sequence of float
        The share of each shell. They sum to at most 1.

    Examples
    --------
    >>> from sklearn_isca.bounds import Sieve, certify
    >>> node = Sieve.geometric(first=1, ratio=2, shells=30).node([40, 80])
    >>> round(certify([node], n_samples=1000, n_errors=50).bound, 3)
    0.092
    """

    sizes: tuple[int, ...]
    shares: tuple[float, ...]

    def _check(self) -> None:
        self._require(len(self.sizes) == len(self.shares) > 0, "each shell needs one share")
        steps = zip((0, *self.sizes), self.sizes, strict=False)
        self._require(all(a < b for a, b in steps), "sizes must be positive and increasing")
        fits = max(self.shares) <= 1 and math.fsum(self.shares) <= 1 + 1e-15
        self._require(fits, "shares must sum to at most 1")

    @classmethod
    def geometric(cls, *, first: int, ratio: int, shells: int) -> Sieve:
        """Make the sieve of Gat (2000), section 4.5: growing sizes and equal shares.

        Parameters
        ----------
        first : int
            Size of the first shell.
        ratio : int
            Each shell is this many times the size of the one before.
        shells : int
            How many shells there are. A node beyond the last gets the bound 1.

        Returns
        -------
        Sieve
            The sieve.
        """
        if shells < 1:
            raise ValueError("A sieve needs at least one shell.")
        sizes = tuple(int(first) * int(ratio) ** shell for shell in range(shells))
        return cls(sizes, (1 / shells,) * shells)

    def node(
        self, offspring: Iterable[int], *, classifiers: int = 1, what: str = "search tree"
    ) -> SieveNode:
        """Record the node at which a search stopped.

        Parameters
        ----------
        offspring : iterable of int
            How many offspring each of its ancestors has, from the root down.
        classifiers : int, default=1
            How many classifiers the node stands for (section 4.4).
        what : str, default="search tree"
            Names the entry in the ledger.

        Returns
        -------
        SieveNode
            A record for :func:`certify`.
        """
        return SieveNode(what, tuple(offspring), classifiers, self.sizes, self.shares)


@dataclass(frozen=True)
class SieveNode(Price, kind="sieve_node"):
    """A node of a search tree, weighted by its shell. :meth:`Sieve.node` makes one.

    Parameters
    ----------
    what : str
        Names the entry in the ledger.
    offspring : sequence of int
        How many offspring each ancestor has.
    classifiers : int
        How many classifiers the node stands for.
    sizes : sequence of int
        The sieve's sizes.
    shares : sequence of float
        The sieve's shares.
    """

    offspring: tuple[int, ...]
    classifiers: int
    sizes: tuple[int, ...]
    shares: tuple[float, ...]

    def _check(self) -> None:
        Sieve(self.sizes, self.shares)
        self._require(min((self.classifiers, *self.offspring)) >= 1, "counts must be at least 1")

    def _line(self, rows: int) -> Line:
        # The first test spares the exact product, which can be huge.
        if sum(map(math.log, self.offspring)) <= math.log(self.sizes[-1]) + 1:
            number = node_number(self.offspring)
            for shell, (size, share) in enumerate(zip(self.sizes, self.shares, strict=True)):
                if size >= number and share > 0:
                    nats = math.log(size * self.classifiers) - math.log(share)
                    return Line(self.what, f"depth {len(self.offspring)}, shell {shell}", nats)
        return Line(self.what, "beyond the last shell", math.inf)
