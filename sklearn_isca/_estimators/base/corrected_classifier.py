"""What the perceptron and the nearest neighbour share: everything but state and correction."""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ..._arrays import Bools
from ..._input.labels import read_labels
from ..._input.table import read_table
from ..._learners.mistake_driven import loop
from ..._learners.training import Candidate, TrainingData
from ..._parameters import FRACTION, Constraint, one_of
from ..._published.mistake_driven import published_limit
from ..._published.sieve import PublishedSieve
from ..._sampling.sizes import draw_seeds
from .table_classifier import TableClassifier


class Run(NamedTuple):
    """The steps of a run, each with its mistakes, and how many the run could have made."""

    steps: Iterable[tuple[loop.Step, Bools]]
    n_checkpoints: int
    has_learnt_start: bool
    n_sequences: int = 1
    survives_rescaling: bool = False


class CorrectedClassifier(TableClassifier):
    """Subclasses supply ``_run`` and ``_plain_learner``."""

    _rules: ClassVar[dict[str, Constraint]] = {
        **TableClassifier._rules,
        "bound": one_of("auto", "compression", "waiting_time", "holdout"),
    }

    def _run(self, training: TrainingData) -> Run:
        """It must not read ``penalty``, ``delta`` or ``inequality``."""
        raise NotImplementedError

    def _plain_learner(self, training: TrainingData) -> tuple[loop.Learner, int]:
        """The algorithm of Gat (2000) as published, and how many corrections it may make."""
        raise NotImplementedError

    def _search(self, training: TrainingData) -> Candidate:
        self._warn_without_reference(training)
        run = self._run(training)
        # Trying both theorems would halve delta, which costs more than waiting times ever gain.
        theorem = "compression" if self.bound == "auto" else self.bound
        selector = loop.CheckpointSelector(
            training.counted,
            theorem,
            run.n_checkpoints,
            self.delta,
            self.inequality,
            run.n_sequences,
            run.has_learnt_start,
        )
        step, wrong = selector.keep_best(run.steps, float(self.penalty), training.report)
        used = selector.used(step)
        ledger = selector.ledger(step, wrong[used])
        named = used.tolist() if theorem == "waiting_time" else []
        return Candidate(
            step.model,
            ledger,
            named,
            survives_rescaling=run.survives_rescaling,
            outcomes=step.outcomes,
        )

    def _shortlist(self, training: TrainingData) -> Sequence[Candidate]:
        run = self._run(training)
        models = loop.shortlist(list(run.steps))
        return [Candidate(model, survives_rescaling=run.survives_rescaling) for model in models]

    def _published_bound(
        self, X: Any, y: Any, procedure: str, *, eta: float | None = None, **constants: Any
    ) -> float:
        one_of("auto", "search_correct").check("procedure", procedure)
        FRACTION.check("eta", eta := self.delta if eta is None else eta)
        table = read_table(X)
        _, labels = read_labels(y, table.n_rows)
        sieve = PublishedSieve.from_constants(table.n_rows, self.delta, constants)
        _, seed = draw_seeds(self.random_state)
        learner, most = self._plain_learner(TrainingData.unsplit(table, labels, self.delta, seed))
        steps = loop.run(learner, range(most + 1))
        errors = (float(np.mean(step.model.predict(table) != labels)) for step in steps)
        return published_limit(errors, sieve, eta)
