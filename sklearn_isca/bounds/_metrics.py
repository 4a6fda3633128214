"""Each metric as a statement about a tally. To add one, list it in ``METRICS``.

A row in doubt counts on the side that widens the limit. The proofs are in
``doc/theory/metrics.rst``.
"""

from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, dataclass
from typing import Literal, NamedTuple

import numpy as np

from ._betting import mean_limits
from ._means import Limits, Sample, Task, balanced_loss, mean_loss, share_of_classes
from ._ranking import auc_of, count_by_score, least_auc, paired_leads
from ._tails import Floats
from ._tally import Bools, Tally


class Difference(NamedTuple):
    """The model's value minus the rival's, in each cell."""

    low: Floats
    high: Floats
    estimate: Floats


@dataclass(frozen=True)
class Metric:
    """All that the package knows of a metric. ``upper`` asks for one of its two limits."""

    name: str
    side: Literal["upper", "lower"]  # the unfavourable one
    meaning: str  # {0} stands for the positive class
    _: KW_ONLY
    title: str = ""  # in a sentence, where that is not its name
    needs: Literal["positive", "costs", None] = "positive"
    reads: Literal["label", "score", "probability"] = "label"
    verdicts: tuple[str, str] = ("better", "worse")  # on its favourable side, and on the other
    of_constant: Callable[[int], float] | None = None  # where the number of classes fixes that

    def largest(self, task: Task) -> float:
        return float(task.costs.max()) if self.needs == "costs" else 1.0

    def limit(self, sample: Sample, upper: bool) -> Limits:
        raise NotImplementedError

    def difference(self, sample: Sample) -> Difference:
        """Both ends together fail with the sample's chance."""
        own = sample.shared(4)
        rival = own._replace(tally=own.tally.of_rival(), task=own.task._replace(possible=None))
        low, high, rival_low, rival_high = (
            self.limit(part, upper) for part in (own, rival) for upper in (False, True)
        )
        estimate = (high if self.side == "upper" else low).estimate - rival_low.estimate
        return Difference(low.limit - rival_high.limit, high.limit - rival_low.limit, estimate)


@dataclass(frozen=True)
class Mean(Metric):
    """The mean of a value that each row has, over the rows of some classes."""

    value: Callable[[Tally, Task, bool], Floats | Bools]  # with doubt settled upwards, or down
    among: Callable[[Task], Bools] = lambda task: np.ones(task.n_classes, bool)

    def losses(self, tally: Tally, task: Task, upper: bool) -> tuple[Tally, Floats]:
        """The entries that it is about. For a lower limit, a loss is ``largest`` less the value."""
        tally = tally if (classes := self.among(task)).all() else tally.where(classes[tally.true])
        values = np.asarray(self.value(tally, task, upper), np.float64)
        return tally, values if upper else self.largest(task) - values

    def limit(self, sample: Sample, upper: bool) -> Limits:
        task, largest = sample.task, self.largest(sample.task)
        tally, losses = self.losses(sample.tally, task, upper)
        steps = task.costs if self.needs == "costs" else np.arange(2.0)
        values = None if self.reads != "label" else steps if upper else largest - steps
        found = mean_loss(sample._replace(tally=tally), losses, largest, values, self.weights(task))
        if self._cannot_lose(task, upper):
            found = found._replace(limit=np.zeros(sample.n_cells))
        return found if upper else found.taken_from(largest)

    def excess(self, sample: Sample, upper: bool) -> Limits:
        """One end of the difference, from the two losses of each row."""
        task, largest = sample.task, self.largest(sample.task)
        tally, own = self.losses(sample.tally, task, upper)
        rival = largest - self.losses(tally.of_rival(), task, not upper)[1]
        paired, weights = sample._replace(tally=tally), self.weights(task)
        found = mean_loss(paired, largest + own - rival, 2 * largest, weights=weights)
        return found.taken_from(largest).taken_from(0) if upper else found.taken_from(largest)

    def difference(self, sample: Sample) -> Difference:
        low, high = (self.excess(sample.shared(2), upper) for upper in (False, True))
        return Difference(low.limit, high.limit, (high if self.side == "upper" else low).estimate)

    def weights(self, task: Task) -> Floats | None:
        return None if task.shares is None else task.shares * self.among(task)

    def _cannot_lose(self, task: Task, upper: bool) -> bool:
        """By the model's structure. Observed predictions never show that."""
        if task.possible is None or (self.needs, self.reads) != ("positive", "label"):
            return False
        answers = Tally.from_rows(np.zeros_like(task.possible), task.possible)
        return bool((self.value(answers, task, upper) != upper).all())


class Balanced(Mean):
    """The mean of the classes' means."""

    def limit(self, sample: Sample, upper: bool) -> Limits:
        task = sample.task
        found = balanced_loss(sample, self.losses(sample.tally, task, upper)[1] > 0)
        if task.possible is not None and len(task.possible) == 1:
            loss = 1 / task.n_classes if upper else 1 - 1 / task.n_classes
            found = found._replace(limit=np.full(sample.n_cells, loss))
        return found if upper else found.taken_from(1)

    def weights(self, task: Task) -> Floats:
        return np.ones(task.n_classes)


@dataclass(frozen=True)
class PredictiveValue(Metric):
    """The share of right answers among those that are positive, or among the negative ones."""

    is_positive: bool

    def losses(self, tally: Tally, task: Task, upper: bool) -> tuple[Tally, Floats]:
        """As for a ``Mean``, on new rows, of which none is in doubt."""
        tally = tally.where(_says(tally, task, self.is_positive))
        return tally, 1.0 * (((tally.true == task.positive) == self.is_positive) == upper)

    def limit(self, sample: Sample, upper: bool) -> Limits:
        tally, task = sample.tally, sample.task
        classes = (task.is_positive == self.is_positive) == upper
        inside = _says(tally, task, self.is_positive)
        found = share_of_classes(sample, classes, inside, tally.doubtful)
        return found if upper else found.taken_from(1)


class Auc(Metric):
    def limit(self, sample: Sample, upper: bool) -> Limits:
        task, found = sample.task, []
        for tally in _cells(sample):
            is_positive = tally.true == task.positive
            counts = count_by_score(task.column(tally.score), is_positive, tally.count)
            # Scores that were rounded to one value may lie either way round.
            above, below = counts[::-1] if upper else counts
            least = least_auc(above, below, sample.log_level, 0.5 if task.blur is None else 0)
            found.append((1 - least if upper else least, auc_of(*counts)))
        limit, estimate = np.transpose(found)
        return Limits(limit, estimate, sample.rows())

    def difference(self, sample: Sample) -> Difference:
        task, found = sample.task, []
        for tally in _cells(sample):
            scores = task.column(tally.score), task.column(tally.rival_score)
            estimate, leads, counts = paired_leads(
                *scores, tally.true == task.positive, tally.count
            )
            ends, losses = np.arange(2).repeat(len(leads)), (1 + np.append(-leads, leads)) / 2
            level = sample.shared(2).log_level
            below, above = mean_limits(
                ends, losses, np.tile(counts, 2), 2, level, is_read_once=True
            )
            found.append((1 - 2 * below, 2 * above - 1, estimate))
        return Difference(*np.transpose(found))


def _cells(sample: Sample) -> Iterator[Tally]:
    if sample.n_cells == 1:
        return iter([sample.tally])
    cells = sample.tally.cell
    ends = np.bincount(cells, minlength=sample.n_cells).cumsum()
    return map(sample.tally.where, np.split(cells.argsort(), ends[:-1]))


def _says(tally: Tally, task: Task, is_positive: bool) -> Bools:
    """An answer that is no class is neither positive nor negative."""
    return np.asarray(((tally.predicted == task.positive) == is_positive) & (tally.predicted >= 0))


def _event(happens: Callable[[Tally, Task], Bools]) -> Callable[[Tally, Task, bool], Bools]:
    return lambda tally, task, upper: np.where(tally.doubtful, upper, happens(tally, task))


def _cost(tally: Tally, task: Task, upper: bool) -> Floats:
    """An answer that is no class costs as much as the worst one."""
    costs = np.column_stack([task.costs, task.costs.max(axis=1)])
    extremes = costs.max(axis=1) if upper else costs.min(axis=1)
    return np.where(tally.doubtful, extremes[tally.true], costs[tally.true, tally.predicted])


def _squared_gap(tally: Tally, task: Task, upper: bool) -> Floats:
    gaps = np.abs(task.column(tally.score) - (tally.true == task.positive))
    return np.asarray((gaps + (task.blur or 0) * (1 if upper else -1)).clip(0, 1) ** 2)


_SAYS_POSITIVE = _event(lambda tally, task: _says(tally, task, True))

_ALL = (
    Mean(
        "error",
        "upper",
        "the share of rows that get a wrong label",
        _event(lambda tally, _: tally.wrong),
        title="error rate",
        needs=None,
    ),
    Mean("cost", "upper", "the mean cost of a row", _cost, title="mean cost", needs="costs"),
    Mean(
        "recall",
        "lower",
        "of the rows in {0}, the share that the model assigns to it",
        _SAYS_POSITIVE,
        lambda task: task.is_positive,
    ),
    Mean(
        "specificity",
        "lower",
        "of the rows outside {0}, the share that the model assigns to another class",
        _event(lambda tally, task: _says(tally, task, False)),
        lambda task: ~task.is_positive,
    ),
    PredictiveValue(
        "precision",
        "lower",
        "of the rows that the model assigns to {0}, the share that belong there",
        is_positive=True,
    ),
    PredictiveValue(
        "npv",
        "lower",
        "of the rows that the model assigns to a class other than {0}, the share outside it",
        is_positive=False,
        title="negative predictive value",
    ),
    Balanced(
        "balanced_accuracy",
        "lower",
        "the mean of the classes' recalls",
        _event(lambda tally, _: ~tally.wrong),
        title="balanced accuracy",
        needs=None,
        of_constant=lambda n_classes: 1 / n_classes,
    ),
    Mean(
        "selection_rate",
        "lower",
        "the share of rows that the model assigns to {0}",
        _SAYS_POSITIVE,
        title="selection rate",
        verdicts=("higher", "lower"),
    ),
    Auc(
        "auc",
        "lower",
        "the chance that a random row in {0} gets a higher score than a random row outside it, "
        "where a tie counts half",
        title="AUC",
        reads="score",
        of_constant=lambda _: 0.5,
    ),
    Mean(
        "brier",
        "upper",
        "the mean squared gap between the predicted probability of {0} and the outcome, 1 or 0",
        _squared_gap,
        title="Brier score",
        reads="probability",
    ),
)
METRICS: dict[str, Metric] = {metric.name: metric for metric in _ALL}
