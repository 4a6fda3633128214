"""Complete a prior's ledger with the counted rows that supply the classes which the book lacks."""

from __future__ import annotations

import math

from .._models.model import Model
from .cell_prior import Ledger
from .training import Candidate, TrainingData


def name_new_classes(
    training: TrainingData, model: Model, ledger: Ledger, *, survives_rescaling: bool
) -> Candidate:
    named = training.rows_for_new_classes(ledger.new_classes)
    pointer_nats = math.log(max(training.n_counted, 1))
    return Candidate(
        model,
        [*ledger.records, *training.name_rows(model, named)],
        named,
        survives_rescaling=survives_rescaling,
        cell_nats=ledger.cell_nats + pointer_nats * ledger.cell_pointers,
    )
