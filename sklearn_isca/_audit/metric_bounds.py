"""What ``bound_metrics`` and ``audit`` return, in words, as a table, as JSON and as a picture."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypedDict

from .._render.intervals import Interval, plot_intervals
from ..bounds._internal import (
    METRICS,
    Block,
    Bullets,
    Grid,
    Sentences,
    as_html,
    as_text,
    confidence,
    kind_of,
    recognised,
    rounded_down,
    rounded_up,
)


# Plain dicts, so that a pickle names no private class.
class Statement(TypedDict):
    metric: str
    subgroup: tuple[Any, ...]  # a value for each column of `by`; empty for all rows
    estimate: float | None
    side: str
    limit: float
    rows: int
    is_trivial: bool


class Baseline(TypedDict):
    prediction: Any
    cost: float


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class MetricBounds(Mapping[Any, float]):
    """Limits on a classifier's metrics, which all hold together.

    :func:`bound_metrics` and :func:`audit` make it. ``print`` it to read it, or use it as a
    dict: ``bounds["recall"]`` is about all rows, ``bounds["recall", "Female"]`` about one
    subgroup, and ``bounds["recall", "Female", "old"]`` about one of two columns. Each is a
    float on the metric's unfavourable side. The subgroup of missing values is ``None``.

    Attributes
    ----------
    delta : float
        The chance that any of the limits fails.
    estimates : dict
        Each metric on the counted rows, by the same keys; NaN where no row bears on it.
        On the training rows it may be optimistic, which the limit allows for.
    n_samples : int
        How many rows were counted.
    counts : tuple of dict
        How many ``rows`` have each ``subgroup``, ``true`` class and ``predicted`` class. Those
        that are ``in_doubt`` lie within rounding of a cut, and count on the unfavourable side.
    assumptions : tuple of str
        What must be true for the limits to hold.
    classes : tuple
        The classes, in the order of ``cost_matrix``.
    pos_label : label or None
        The positive class, if a metric has one.
    cost_matrix : list of lists, or None
        The costs, if ``"cost"`` was asked for.
    baseline : dict or None
        With ``"cost"``, the best constant decision: its ``prediction``, and its mean ``cost``
        on the counted rows.
    refuted : bool or None
        After :func:`audit`, whether the new rows have too many errors for the model's
        certificate. It is a separate test, which wrongly refutes a true bound with a chance of
        at most ``delta``. ``None`` if there is no certificate, and after :func:`bound_metrics`.
    """

    delta: float
    n_samples: int
    counts: tuple[dict[str, Any], ...]
    assumptions: tuple[str, ...]
    classes: tuple[Any, ...]
    pos_label: Any
    cost_matrix: list[list[float]] | None
    baseline: Baseline | None
    refuted: bool | None = None
    _statements: tuple[Statement, ...]
    _is_audit: bool = False
    _certified: float | None = None  # the bound that `refuted` is about

    @cached_property
    def _limits(self) -> dict[Any, float]:
        return {_key(statement): statement["limit"] for statement in self._statements}

    @property
    def estimates(self) -> dict[Any, float]:
        """Each metric on the counted rows."""
        return {_key(statement): _estimate(statement) for statement in self._statements}

    def __getitem__(self, key: Any) -> float:
        if isinstance(key, tuple) and len(key) > 1:
            values = key[1] if len(key) == 2 and isinstance(key[1], tuple) else key[1:]
            key = (key[0], *(None if isinstance(v, float) and v != v else v for v in values))
        if key not in self._limits:
            raise KeyError(f"There is no limit for {key!r}. The keys are {list(self)!r:.400}.")
        return self._limits[key]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._limits)

    def __len__(self) -> int:
        return len(self._statements)

    def to_frame(self) -> Any:
        """Lay the limits out as a table. It needs pandas.

        Returns
        -------
        pandas.DataFrame
            A row for each limit, with the columns ``metric``, ``subgroup``, ``estimate``,
            ``side``, ``limit``, ``rows`` and ``remark``. The subgroup is given as it prints.
        """
        import pandas as pd

        columns = ["metric", "subgroup", "estimate", "side", "limit", "rows", "remark"]
        rows = [
            {**s, "subgroup": subgroup_name(s), "estimate": _estimate(s), "remark": remark_on(s)}
            for s in self._statements
        ]
        return pd.DataFrame(rows, columns=columns)

    def to_dict(self) -> dict[str, Any]:
        """Convert to plain JSON types.

        Returns
        -------
        dict
            The attributes, and under ``"limits"`` an entry for each limit. A subgroup is a list
            of values, and is empty for all rows. A value that JSON lacks becomes text.
        """
        names = "delta n_samples classes pos_label cost_matrix baseline refuted assumptions counts"
        data = {"format_version": 1, "limits": self._statements}
        return dict(_as_json(data | {name: getattr(self, name) for name in names.split()}))

    def plot(self, ax: Any = None) -> Any:
        """Draw each limit as an interval that starts at its estimate.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            Where to draw. By default, a new figure.

        Returns
        -------
        matplotlib Axes
            The drawing.
        """
        has_subgroups = any(statement["subgroup"] for statement in self._statements)
        intervals = [
            Interval(
                s["metric"],
                subgroup_name(s) * has_subgroups,
                _estimate(s),
                s["limit"],
                _limit_text(s),
            )
            for s in self._statements
        ]
        title = f"Limits that hold together with probability at least {confidence(self.delta)}"
        cost = None if self.baseline is None else self.baseline["cost"]
        return plot_intervals(intervals, title, cost, ax)

    def _meanings(self) -> dict[str, str]:
        metrics = (statement["metric"] for statement in self._statements)
        return {name: meaning_of(name, self.pos_label) for name in metrics}

    def _blocks(self) -> list[Block]:
        meanings = [f"{name}: {meaning}." for name, meaning in self._meanings().items()]
        blocks: list[Block] = [Sentences(self._claim(), leads=True), self._table()]
        if remarks := [*self._beside_constant(), *self._verdict()]:
            blocks.append(Sentences(remarks))
        blocks.append(Bullets("What is measured", meanings))
        return [*blocks, Bullets("Assumptions", self.assumptions)]

    def _claim(self) -> list[str]:
        holds = "this limit holds" if len(self) == 1 else "all of these limits hold together"
        has_groups = "independent_groups" in map(kind_of, map(recognised, self.assumptions))
        source = "rows that the model never saw" if self._is_audit else "counted training rows"
        return [
            f"With probability at least {confidence(self.delta)}, {holds}"
            f"{', for a random row of a new group' * has_groups}.",
            f"The estimates come from {self.n_samples:,} {source}"
            f"{', one of each group' * has_groups}.",
        ]

    def _table(self) -> Grid:
        header = ["metric", "subgroup", "estimate", "limit", "rows", ""]
        rows = [
            [
                s["metric"],
                subgroup_name(s),
                "none" if s["estimate"] is None else f"{s['estimate']:.4f}",
                _limit_text(s),
                f"{s['rows']:,}",
                remark_on(s),
            ]
            for s in self._statements
        ]
        if any(statement["subgroup"] for statement in self._statements):
            return Grid("", "<<>>><", rows, header)
        header, *rows = ([row[0], *row[2:]] for row in (header, *rows))
        return Grid("", "<>>><", rows, header)

    def _beside_constant(self) -> list[str]:
        if self.baseline is None:
            return []
        cost = self.baseline["cost"]
        verdict = "is lower" if self["cost"] < cost else "does not show that the model does better"
        return [
            f"The best constant decision, always {self.baseline['prediction']!r}, costs "
            f"{cost:.4f} on these rows. The limit on the model's cost {verdict}."
        ]

    def _verdict(self) -> list[str]:
        if self._certified is None:
            return []
        claim = f"the certificate's bound of {rounded_up(self._certified)} on the error rate"
        if not self.refuted:
            return [f"These rows do not contradict {claim}."]
        return [
            f"REFUTED: these rows have too many errors for {claim}. The population may have "
            "changed, or an assumption of the certificate was false."
        ]

    def __str__(self) -> str:
        return as_text(self._blocks())

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return as_html(self._blocks())


def _key(statement: Statement) -> Any:
    metric, subgroup = statement["metric"], statement["subgroup"]
    return (metric, *subgroup) if subgroup else metric


def _estimate(statement: Statement) -> float:
    return float("nan") if statement["estimate"] is None else statement["estimate"]


def meaning_of(metric: str, pos_label: Any) -> str:
    return METRICS[metric].meaning.format(repr(pos_label))


def subgroup_name(statement: Statement) -> str:
    values = ["(missing)" if value is None else str(value) for value in statement["subgroup"]]
    return ", ".join(values) if values else "(all rows)"


def _limit_text(statement: Statement) -> str:
    if statement["side"] == "upper":
        return f"at most {rounded_up(statement['limit'])}"
    return f"at least {rounded_down(statement['limit'])}"


def remark_on(statement: Statement) -> str:
    if not statement["is_trivial"]:
        return ""
    is_worst = statement["estimate"] == statement["limit"] and statement["rows"] >= 30
    return "every row counts against it" if is_worst else "too few rows to say anything"


def _as_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _as_json(item) for name, item in value.items()}
    if isinstance(value, (list, tuple)):
        return list(map(_as_json, value))
    is_plain = isinstance(value, (str, int)) or (isinstance(value, float) and value - value == 0)
    return value if is_plain or value is None else str(value)
