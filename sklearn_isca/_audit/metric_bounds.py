"""What ``bound_metrics`` and ``audit`` return: as dicts, a table, JSON and pictures."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from .._parameters import NONE, one_of
from .._render.intervals import Interval, plot_intervals
from .._render.scores import panels, plot_calibration, plot_roc
from ..bounds._internal import Block, as_html, as_text, confidence
from . import wording
from .results import (
    Band,
    Baseline,
    Constant,
    Statement,
    estimate_of,
    key_of,
    label_of,
    remark_on,
    subgroup_name,
    verdict_on,
)

_FORMAT_VERSION = 2
_STORED = "delta n_samples classes pos_label cost_matrix baseline refuted assumptions counts"
_STORED_SINCE_2 = "bands _constants _roc _shares _is_audit _has_groups _certified _refuted_classes"


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class MetricBounds(Mapping[Any, float]):
    """Limits on a classifier's metrics, which all hold together.

    :func:`bound_metrics` and :func:`audit` make it. ``print`` it to read it, or use it as a
    dict: ``bounds["recall"]`` is about all rows, ``bounds["recall", "Female"]`` about one
    subgroup, and ``bounds["recall", "Female", "old"]`` about one of two columns. Each is a
    float on the metric's unfavourable side. The subgroup of missing values is ``None``. Where a
    metric is given for every class, the label comes first: ``bounds["recall", "cat", "Female"]``.

    Attributes
    ----------
    delta : float
        The chance that any of the limits fails.
    estimates : dict
        Each metric on the counted rows, by the same keys; NaN where no row bears on it.
        On the training rows it may be optimistic, which the limit allows for.
    intervals : dict
        ``(low, high)`` by the same keys. Without ``two_sided``, the favourable end is trivial.
    differences : dict or None
        With ``versus``, ``(low, high)`` for this model's value minus the rival's, by the same keys.
    bands : list of dict, or None
        With ``bands``, each band that holds rows: its ``edges``, its ``rows``, their mean
        ``predicted`` probability, their ``observed`` share of ``pos_label``, and the limits
        ``low`` and ``high`` on the true share.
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
        The positive class, if the metrics have one.
    cost_matrix : list of lists, or None
        The costs, if ``"cost"`` was asked for.
    baseline : dict or None
        With ``"cost"``, the best constant decision: its ``prediction``, and its mean ``cost``
        on the counted rows.
    refuted : bool or None
        After :func:`audit`, whether the new rows have too many errors for the model's
        certificate, overall or in one class. It is a separate test, which wrongly refutes true
        bounds with a chance of at most ``delta``. ``None`` if there is no certificate, and after
        :func:`bound_metrics`.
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
    bands: list[Band] | None = None
    _statements: tuple[Statement, ...]
    _constants: tuple[Constant, ...] = ()
    _roc: list[list[float]] | None = None
    _shares: list[float] | None = None  # the prevalence
    _is_audit: bool = False
    _has_groups: bool = False
    _certified: float | None = None  # the bound that `refuted` is about
    _refuted_classes: tuple[Any, ...] = ()

    @cached_property
    def _limits(self) -> dict[Any, float]:
        return {key_of(statement): statement["limit"] for statement in self._statements}

    @property
    def estimates(self) -> dict[Any, float]:
        """Each metric on the counted rows."""
        return {key_of(statement): estimate_of(statement) for statement in self._statements}

    @property
    def intervals(self) -> dict[Any, tuple[float, float]]:
        """The lower and the upper limit on each metric."""
        return {key_of(statement): self._interval(statement) for statement in self._statements}

    @property
    def differences(self) -> dict[Any, tuple[float, float]] | None:
        """The limits on each metric of this model, minus that of its rival."""
        found = {key_of(s): s["difference"] for s in self._statements if "difference" in s}
        return {key: (ends["low"], ends["high"]) for key, ends in found.items()} or None

    def __getitem__(self, key: Any) -> float:
        if isinstance(key, tuple) and len(key) > 1:
            values = (*key[1:-1], *key[-1]) if isinstance(key[-1], tuple) else key[1:]
            key = (key[0], *(None if isinstance(v, float) and v != v else v for v in values))
        if key not in self._limits:
            raise KeyError(f"There is no limit for {key!r}. The keys are {list(self)!r:.400}.")
        return self._limits[key]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._limits)

    def __len__(self) -> int:
        return len(self._statements)

    def gap(self, metric: Any) -> tuple[float, float]:
        """Give limits on the largest difference between two of the subgroups that are listed.

        Parameters
        ----------
        metric : str, or tuple of str and label
            One of the metrics, with the class if it is given for every class.

        Returns
        -------
        tuple of float
            The lower and the upper limit. They hold together with all the others.

        Raises
        ------
        ValueError
            Without ``by`` and ``two_sided=True``.
        """
        lows, highs = self._of_subgroups(metric)
        return max(0.0, max(lows) - min(highs)), max(highs) - min(lows)

    def ratio(self, metric: Any) -> tuple[float, float]:
        """Give limits on the smallest value in a listed subgroup, over the largest.

        Parameters
        ----------
        metric : str, or tuple of str and label
            As in :meth:`gap`.

        Returns
        -------
        tuple of float
            The lower and the upper limit. They hold together with all the others.
        """
        lows, highs = self._of_subgroups(metric)
        low = min(lows) / max(highs) if max(highs) else 0.0
        return low, min(1.0, min(highs) / max(lows)) if max(lows) else 1.0

    def to_frame(self) -> Any:
        """Lay the limits out as a table. It needs pandas.

        Returns
        -------
        pandas.DataFrame
            A row for each limit, with the columns ``metric``, ``subgroup``, ``estimate``,
            ``side``, ``limit``, ``rows`` and ``remark``. The subgroup is given as it prints.
            Metrics of every class add ``label``, ``two_sided`` adds ``low`` and ``high``, and
            ``versus`` adds ``difference``, ``difference_low``, ``difference_high`` and ``verdict``.
        """
        import pandas as pd

        rows = []
        for s in self._statements:
            row = {"metric": s["metric"], "subgroup": subgroup_name(s), "estimate": estimate_of(s)}
            row.update(side=s["side"], limit=s["limit"], rows=s["rows"], remark=remark_on(s))
            if "other_limit" in s:
                row["low"], row["high"] = self._interval(s)
            if (ends := s.get("difference")) is not None:
                row |= {"difference": ends["estimate"], "difference_low": ends["low"]}
                row |= {"difference_high": ends["high"], "verdict": verdict_on(s)}
            rows.append(row)
        frame, labels = pd.DataFrame(rows), [s.get("label") for s in self._statements]
        if any(label is not None for label in labels):
            frame.insert(1, "label", pd.Series(labels, dtype=object))
        return frame

    def to_dict(self) -> dict[str, Any]:
        """Convert to plain JSON types.

        Returns
        -------
        dict
            The attributes, and under ``"limits"`` an entry for each limit. A subgroup is a list
            of values, and is empty for all rows. A value that JSON lacks becomes text.
        """
        names = f"{_STORED} {_STORED_SINCE_2}".split()
        data = {"format_version": _FORMAT_VERSION, "limits": self._statements}
        return dict(_as_json(data | {name.lstrip("_"): getattr(self, name) for name in names}))

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """Read what :meth:`to_dict` wrote. The limits are taken as they stand, and not checked.

        Parameters
        ----------
        data : dict
            From this release or an earlier one.

        Returns
        -------
        MetricBounds
            With the same keys, except where ``to_dict`` turned a subgroup's value into text.

        Raises
        ------
        ValueError
            If a part is missing, or a later release wrote it.
        """
        version = data.get("format_version") if isinstance(data, Mapping) else None
        if version not in (1, _FORMAT_VERSION):
            raise ValueError(
                f"from_dict reads what to_dict writes, with a format_version of 1 or "
                f"{_FORMAT_VERSION}; got {version!r:.80}."
            )
        try:
            names = f"{_STORED} {_STORED_SINCE_2 * (version > 1)}".split()
            fields = {name: _from_json(data[name.lstrip("_")], name) for name in names}
            bounds = cls(_statements=_from_json(data["limits"], "limits"), **fields)
            str(bounds)  # it reads every part
        except (KeyError, IndexError, TypeError, ArithmeticError) as error:
            raise ValueError(f"This dict is not as to_dict wrote it: {error!r:.200}.") from None
        return bounds

    def plot(self, ax: Any = None, *, kind: str | None = None) -> Any:
        """Draw the limits, the calibration of the bands, or the ROC curve.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            Where to draw. By default, a new figure.
        kind : {"limits", "calibration", "roc"}, optional
            The second needs ``bands``, and the third ``"auc"`` for one class. By default a new
            figure gets all that there are, and ``ax`` gets the limits.

        Returns
        -------
        matplotlib Axes
            The drawing, or that of the limits if there are several.
        """
        kinds = self._pictures()
        (NONE | one_of(*kinds)).check("kind", kind)
        if ax is None and kind is None and len(kinds) > 1:
            axes = panels(kinds, len(self))
            for each in kinds:
                self.plot(axes[each], kind=each)
            return axes["limits"]
        level = f"with probability at least {confidence(self.delta)}"
        if kind == "calibration":
            return plot_calibration(self.bands or [], self.pos_label, ax)
        if kind == "roc":
            auc = next(s for s in self._statements if s["metric"] == "auc")
            text = f"AUC {estimate_of(auc):.4f}; truly {wording.limit_text(auc)}"
            return plot_roc(self._roc or [], text, ax)
        has_subgroups = any(statement["subgroup"] for statement in self._statements)
        intervals = [
            Interval(
                s["metric"],
                ", ".join([*map(str, label_of(s)), *[subgroup_name(s)] * has_subgroups]),
                estimate_of(s),
                s["limit"],
                wording.limit_text(s),
                s.get("other_limit"),
            )
            for s in self._statements
        ]
        cost = None if self.baseline is None else self.baseline["cost"]
        return plot_intervals(intervals, f"Limits that hold together {level}", cost, ax)

    def _interval(self, statement: Statement) -> tuple[float, float]:
        limit = statement["limit"]
        if statement["side"] == "upper":
            return statement.get("other_limit", 0.0), limit
        return limit, statement.get("other_limit", 1.0)

    def _of_subgroups(self, metric: Any) -> Iterator[tuple[float, ...]]:
        """Their lower limits, and their upper limits."""
        key = metric if isinstance(metric, tuple) else (metric,)
        own = [s for s in self._statements if (s["metric"], *label_of(s)) == key]
        if not own:
            keys = [key_of(s) for s in self._statements if not s["subgroup"]]
            raise ValueError(f"There is no limit for {metric!r:.80}. Choose from {keys!r:.400}.")
        if len(own) == 1 or "other_limit" not in own[0]:
            raise ValueError(
                "A gap or a ratio needs limits that were made with by and two_sided=True."
            )
        return zip(*map(self._interval, own[1:]), strict=True)

    def _metrics(self) -> list[str]:
        return list(dict.fromkeys(statement["metric"] for statement in self._statements))

    def _pictures(self) -> list[str]:
        return ["limits", *["calibration"] * bool(self.bands), *["roc"] * bool(self._roc)]

    def _lead(self) -> list[str]:
        return list(wording.lead(self))

    def _blocks(self) -> list[Block]:
        return list(wording.blocks(self))

    def __str__(self) -> str:
        return as_text(self._blocks())

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return as_html(self._blocks())


def _as_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _as_json(item) for name, item in value.items()}
    if isinstance(value, (list, tuple)):
        return list(map(_as_json, value))
    is_plain = isinstance(value, (str, int)) or (isinstance(value, float) and value - value == 0)
    return value if is_plain or value is None else str(value)


def _from_json(value: Any, name: str) -> Any:
    if isinstance(value, dict):
        return {key: _from_json(item, key) for key, item in value.items()}
    if not isinstance(value, list):
        return value
    items = [_from_json(item, name) for item in value]
    return items if name in ("bands", "cost_matrix", "_roc", "_shares") else tuple(items)
