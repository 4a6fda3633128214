"""The terms in which a model describes itself: conditions and sums that lead to answers.

``Model.decision`` gives one of these shapes. SQL, rules and pictures read the shape, and know no
model. A description is exact: worked out in float64, it gives what ``predict`` gives.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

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
    lead: float = 0.0  # of two totals, the first wins if it is ahead by at least this much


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


class PointsTable(NamedTuple):
    """A row's total is the sum of its whole points, and ``answers[total - lowest]`` its answer."""

    total: Sequence[Points]
    lowest: int  # no row has a lower total, nor one past the last answer
    answers: Sequence[Answer]
    rows: Sequence[int] = ()  # the training rows that get each term's points


Decision = Forks | Lookup | PointsTable | Sign | Highest


def relabelled(decision: Any, label_of: Callable[[Answer], int]) -> Any:
    """The same shape, with another label for each of its answers."""
    if isinstance(decision, Answer):
        return decision._replace(label=label_of(decision))
    if isinstance(decision, Forks):
        ends = {node: relabelled(end, label_of) for node, end in decision.ends.items()}
        return decision._replace(ends=ends)
    if isinstance(decision, Lookup) and decision.otherwise:
        decision = decision._replace(otherwise=relabelled(decision.otherwise, label_of))
    return decision._replace(answers=[relabelled(own, label_of) for own in decision.answers])
