"""A certificate in words: the claim and its assumptions first, the complexity last."""

from collections.abc import Sequence

import numpy as np

from ._assumptions import unchecked_in
from ._claim import Claim
from ._costs import Costs, costs_in
from ._page import Block, Bullets, Grid, Sentences, confidence, limit_words, rounded_up
from ._records import ClassTally, Groups
from ._subject import Subject

_MOST_NAMES = 12


def describe(claim: Claim) -> list[Block]:
    if fault := claim._fault():
        stated = f"It states a bound of {rounded_up(claim.bound)}, which must not be relied on."
        return [Sentences([f"INVALID: {fault}", stated], leads=True)]
    blocks: list[Block] = [word_claim(claim)]
    if claim.assumptions:
        blocks.append(Bullets("Assumptions", claim.assumptions))
    if claim.class_bounds is not None:
        blocks.append(word_classes(claim))
    if claim.subject is not None:
        blocks.append(Bullets("About the model", word_subject(claim.subject)))
    return blocks + word_method(claim)


def word_claim(claim: Claim) -> Sentences:
    costs, log_level = costs_in(claim.ledger), claim._account().log_level
    if costs is None or log_level is None:
        sentences = [_promise(claim, "the true error rate", claim.bound), *_remarks(claim)]
    else:
        sentences = _word_costs(claim, costs, log_level)
    return Sentences([*unchecked_in(claim.assumptions), *sentences], leads=True, kind="claim")


def word_method(claim: Claim) -> list[Block]:
    account = claim._account()
    lines = [(line.what, f"{line.nats:,.2f}", line.detail) for line in account.lines]
    title = "Complexity by component, in nats (a higher total widens the bound)"
    ledger = Grid(title, "<><", lines, footer=("total", f"{account.complexity:,.2f}", ""))
    return [Sentences([f"Method: {account.theorem.title}."]), *([ledger] if lines else [])]


def _promise(claim: Claim, what: str, limit: float) -> str:
    has_groups = any(isinstance(record, Groups) for record in claim.ledger)
    return (
        f"With probability at least {confidence(claim.delta)}, {what} is at most "
        f"{rounded_up(limit)}{', for a random row of a new group' if has_groups else ''}."
    )


def _word_costs(claim: Claim, costs: Costs, log_level: float) -> list[str]:
    limit, observed = costs.limit(log_level)
    labels = [tally.label for tally in claim.class_tallies]
    place, constant = costs.best_constant()
    entries = [
        f"{cost:g} for predicting {labels[said]} when the class is {labels[true]}"
        for (true, said), cost in np.ndenumerate(costs.matrix)
        if cost
    ]
    return [
        _promise(claim, "the true mean cost of a row", limit),
        f"The costs are {_some(entries)}.",
        f"A counted row costs {observed:.4f} on average, against {constant:.4f} for the best "
        f"constant decision, which is to predict {labels[place]}.",
        "The model may accept more errors to avoid costly ones. Their limit is a separate claim.",
        _promise(claim, "the true error rate", claim.bound),
        _remarks(claim)[0],
    ]


def _remarks(claim: Claim) -> list[str]:
    errors = (
        f"Errors: {claim.n_errors:,} in {claim.n_samples:,} counted rows "
        f"({claim.n_errors / max(claim.n_samples, 1):.4f})."
    )
    baseline = claim.baseline_error
    if baseline is None:
        return [errors]
    is_weighted = len({tally.weight for tally in claim.class_tallies}) > 1
    if claim.bound >= baseline and not is_weighted:
        return [
            errors,
            "This bound is no better than always guessing the majority class, "
            f"which errs on {baseline:.4f} of the counted rows.",
        ]
    guessing = f"Always guessing the majority class errs on {baseline:.4f} of them."
    return [errors, guessing, *([_class_weights(claim.class_tallies)] if is_weighted else [])]


def _class_weights(tallies: Sequence[ClassTally]) -> str:
    unit, rows = min(t.weight for t in tallies if t.weight > 0), sum(t.rows for t in tallies)
    cost = sum(t.weight / unit * t.errors for t in tallies) / rows
    costs_of_missing = [t.weight / unit * t.rows / rows for t in tallies]
    constant = sum(costs_of_missing) - max(costs_of_missing)
    return (
        f"The model was fitted with class weights "
        f"({_some([f'{t.label}: {t.weight / unit:.3g}' for t in tallies])}), so it accepts more "
        "errors overall to miss fewer rows of the heavier classes. The bound ignores the weights. "
        f"With them, its errors cost {cost:.4f} for each counted row, against {constant:.4f} for "
        "the best constant guess. bound_metrics gives a limit on that cost."
    )


def word_classes(claim: Claim) -> Grid:
    tallies = claim.class_tallies
    limits = claim.class_bounds or [None] * len(tallies)
    remarks = {"always": "; it is always predicted", "never": "; it is never predicted"}
    rows = [
        (
            tally.label,
            limit_words(limit),
            f"{tally.errors:,} missed of {tally.rows:,}{remarks.get(tally.predicted, '')}",
        )
        for tally, limit in zip(tallies, limits, strict=True)
    ]
    level = confidence(claim.delta)
    title = f"Limits on each class's miss rate (a separate statement, also at {level})"
    if claim.class_bounds is None:
        title = "This method gives no limit for a single class, so these counts may be optimistic"
    return Grid(title, "<><", rows)


def word_subject(subject: Subject, most_columns: int = _MOST_NAMES) -> list[str]:
    sizes = {"rows": subject.n_rows, "columns": subject.n_columns}
    facts = {
        "Estimator": subject.estimator,
        "Settings": ", ".join(subject.settings),
        "Release of sklearn-isca": subject.release,
        "Fitted on": " and ".join(f"{n:,} {what}" for what, n in sizes.items() if n is not None),
        "Columns": _some(subject.columns, most_columns),
        "Seed that was drawn": "" if subject.seed is None else str(subject.seed),
        "Fingerprint of the model": subject.model_fingerprint,
        "Fingerprint of the rows": subject.rows_fingerprint,
    }
    return [f"{name}: {fact}" for name, fact in facts.items() if fact]


def _some(names: Sequence[str], most: int = _MOST_NAMES) -> str:
    hidden = len(names) - most
    return ", ".join(names[:most]) + (f" and {hidden:,} more" if hidden > 0 else "")
