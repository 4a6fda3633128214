"""The terms in which a model describes itself: conditions and sums that lead to answers.

``Model.decision`` gives one of these shapes. SQL, rules and pictures read the shape, and know no
model. A description is exact: worked out in float64, it gives what ``predict`` gives.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .._arrays import Bools, Floats, Ints
from .conditions import Condition


class Answer(NamedTuple):
    """What the model says of the rows that get here. Classes are in the model's order."""

    label: int
    cell: int  # as `apply` numbers it
    counts: Ints  # the training rows, by class
    proba: Floats


class Scaled(NamedTuple):
    """``(x - centre) / scale``, clipped to ``[-limit, limit]``, and 0 if ``x`` is missing."""

    column: int
    centre: float
    scale: float
    limit: float


class Product(NamedTuple):
    weight: float
    factors: tuple[Scaled, ...] = ()


class Points(NamedTuple):
    """``weight`` for the rows that meet all the conditions, and 0 for the others."""

    weight: float
    conditions: tuple[Condition, ...]


class ByCategory(NamedTuple):
    """A weight for each of these codes of a column, and 0 for any other value."""

    column: int
    weights: Mapping[int, float]


Total = Sequence[Product | Points | ByCategory]  # added up from left to right


class Sign(NamedTuple):
    """The second answer where the total is positive, and the first elsewhere."""

    total: Total
    answers: Sequence[Answer]


class Highest(NamedTuple):
    """The label of the first of the highest totals."""

    totals: Sequence[Total]
    labels: Sequence[int]


class Forks(NamedTuple):
    """A row goes from node 0 to the child whose condition it meets, until it is at an end."""

    sides: Mapping[int, tuple[Condition, Condition]]  # by node; every value meets one of the two
    children: Sequence[Sequence[int]]  # they follow their parent
    ends: Mapping[int, Answer | Sign]
    counts: Ints  # (nodes, classes): the training rows


class Lookup(NamedTuple):
    """Every row is asked every question, and gets the answer that is listed for its replies."""

    questions: Sequence[tuple[Condition, Condition]]  # the conditions for yes and for no
    replies: Bools  # (answers, questions)
    answers: Sequence[Answer]
    otherwise: Answer | None  # for replies that are not listed, if a row can give such


Decision = Forks | Lookup | Sign | Highest
