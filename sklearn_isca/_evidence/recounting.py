"""Count the rows again, where a search cannot be repeated: that of a wrapper or an old release."""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from .._fits.record import FitRecord, TableFit
from .._fits.rows import LabelledRows
from .._input.labels import read_labels
from .._learners.smoothing import smoothed
from .._learners.tree.monotony import Monotony
from .._models.decision_table import DecisionTable
from .._models.tree import Tree
from .._parameters import monotone_signs
from .._sampling.sizes import draw_rows
from ..bounds._internal import Tally, doubtful_rows
from .differences import OTHER_ROWS, failure, refuse

_REFINING_ROWS = 100_000  # the most that a refined tree of format 2 counted


def recount(fit: FitRecord, X: Any, y: Any, groups: Any) -> bool:
    """Check every count, and say whether the probabilities could be checked too."""
    rows = fit.counted_rows(X, y, groups)
    labels, split = rows.labels, rows.split
    predicted, doubtful, cells = fit.classify(X)
    counted, named = rows.between(0, len(labels))
    tally = Tally.from_rows(
        labels, predicted, cells=cells, counted=counted, doubtful=doubtful, named=named
    )
    _compare_counts(fit, tally.where(~tally.named), tally, 0, 0)
    if not isinstance(fit, TableFit) or not fit.model.n_cell_numbers:
        return False
    seen = split.reference if fit.settings["bound"] == "holdout" else split.usable_rows()[0]
    table, labels = fit.read(X).take(seen), np.argsort(fit.class_places)[labels[seen]]
    model = fit.model.without_probabilities()
    refuse(
        fit.cell_tally and fit.cell_tally.merged().columns,
        tally.merged().columns,
        "the rules' tally",
    )
    weights = getattr(model, "class_weights", np.ones(model.n_classes))
    if not fit.covers_any_search:  # or pricing it again has counted its rows
        refuse(model, model.recounted(table, labels, weights), "the stored model")
    if not isinstance(model, Tree) or fit.certificate.format_version > 2:
        return isinstance(model, DecisionTable)  # whose probabilities follow from its counts
    signs = monotone_signs(fit.settings.get("monotonic_cst"), table, model.encoder.categories)
    turn = -1 if fit.class_places[0] else 1
    monotony = Monotony({column: turn * sign for column, sign in signs.items()})
    mend = monotony.mend_probabilities if signs else lambda tree: tree
    model, finer = smoothed(model), fit.model.refined
    if finer is not None:
        sample = draw_rows(len(seen), min(len(seen), _REFINING_ROWS), split.search_seed)
        finer = finer.recounted(table.take(sample), labels[sample], weights)
        finer = mend(smoothed(finer, model))
    refuse(fit.model, replace(mend(model), refined=finer), "the stored model")
    return True


def recount_format_1(fit: FitRecord, X: Any, y: Any) -> tuple[list[str], list[str]]:
    """What was checked, and what could not be."""
    predicted, doubtful, _ = fit.classify(X)
    classes, labels = read_labels(y, len(predicted))
    n_spare = len(labels) - fit.certificate.n_samples
    if n_spare < 0 or classes.tolist() != fit.classes.tolist():
        raise failure(OTHER_ROWS)
    counted = np.ones(len(labels), dtype=bool)
    if is_seeded := isinstance(fit.settings["random_state"], Integral):
        rows = LabelledRows(X, classes, labels)
        counted, n_spare = fit.draw().split(rows, lambda _: n_spare).counted, 0
    tally = Tally.from_rows(labels, predicted, counted=counted, doubtful=doubtful)
    n_untallied = tally.total() - sum(stated.rows for stated in fit.certificate.class_tallies)
    _compare_counts(fit, tally, tally, n_spare, n_untallied)
    unchecked = (
        "The complexity, on which the limit rests, was not checked, and nor were the settings, the "
        "rules' counts or the probabilities. The model states that it was saved in format 1, which "
        "has no fingerprints and was priced by other rules. Fit it again for a full check."
    )
    if is_seeded:
        return ["The certificate's errors were counted again, and agree."], [unchecked]
    unseeded = (
        "The counts were only found to be possible for these rows, since without an integer "
        "random_state the counted rows cannot be drawn again."
    )
    return [], [unseeded, unchecked]


def _compare_counts(
    fit: FitRecord, by_class: Tally, tally: Tally, n_spare: int, n_untallied: int
) -> None:
    """The certificate may leave out ``n_spare`` rows, and its classes ``n_untallied``."""
    certificate = fit.certificate
    n_missed = certificate.n_errors + doubtful_rows(certificate.ledger)
    figures = {
        "counted rows": (tally.total(), certificate.n_samples, n_spare),
        "errors": (tally.total(tally.wrong), certificate.n_errors, n_spare),
        "errors and doubtful rows": (tally.total(tally.missed), n_missed, n_spare),
    }
    for place, stated in enumerate(certificate.class_tallies):
        of_class = by_class.true == place
        rows, misses = by_class.total(of_class), by_class.total(of_class & by_class.missed)
        figures[f"rows of class {stated.label!r}"] = rows, stated.rows, n_untallied
        figures[f"errors in class {stated.label!r}"] = misses, stated.errors, n_untallied
    for name, (found, count, leeway) in figures.items():
        if not count <= found <= count + leeway:
            raise failure(
                f"it states {count:,} {name}, and there are {found:,}. Either the model or the "
                f"certificate was changed, or {OTHER_ROWS}"
            )
