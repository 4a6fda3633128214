"""The parts of a ``MetricBounds``. As plain dicts, their pickle names no private class."""

import math
from typing import Any, NotRequired, TypedDict

from ..bounds._internal import METRICS


class Statement(TypedDict):
    metric: str
    subgroup: tuple[Any, ...]  # a value for each column of `by`; empty for all rows
    estimate: float | None
    side: str
    limit: float
    rows: int
    is_trivial: bool
    label: NotRequired[Any]  # where the metric is given for every class
    other_limit: NotRequired[float]  # on the favourable side
    difference: NotRequired[dict[str, Any]]  # from the rival: low, high and estimate


class Baseline(TypedDict):
    prediction: Any
    cost: float


class Constant(TypedDict):
    """The best decision that ignores the row."""

    metric: str
    prediction: Any
    loss: float
    excess: float | None  # a limit on the model's loss less that of the truly best constant


class Band(TypedDict):
    edges: tuple[float, float]
    rows: int
    predicted: float
    observed: float
    low: float
    high: float


def key_of(statement: Statement) -> Any:
    parts = (*label_of(statement), *statement["subgroup"])
    return (statement["metric"], *parts) if parts else statement["metric"]


def label_of(statement: Statement) -> tuple[Any, ...]:
    return (statement["label"],) if "label" in statement else ()


def estimate_of(statement: Statement) -> float:
    return math.nan if statement["estimate"] is None else statement["estimate"]


def subgroup_name(statement: Statement) -> str:
    values = ["(missing)" if value is None else str(value) for value in statement["subgroup"]]
    return ", ".join(values) if values else "(all rows)"


def remark_on(statement: Statement) -> str:
    if not statement["is_trivial"]:
        return ""
    is_worst = statement["estimate"] == statement["limit"] and statement["rows"] >= 30
    return "every row counts against it" if is_worst else "too few rows to say anything"


def verdict_on(statement: Statement) -> str:
    """On the model, beside its rival."""
    difference, verdicts = statement["difference"], METRICS[statement["metric"]].verdicts
    above, below = verdicts[::-1] if statement["side"] == "upper" else verdicts
    return above if difference["low"] > 0 else below if difference["high"] < 0 else "not shown"
