"""Repeat a fit, or price its model again, and compare the result with what is stored."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from .._estimators.base.subject import describe_estimator
from .._fits.record import FitRecord, TableFit, WrappedFit
from ..bounds import Shortlist
from .differences import OTHER_ROWS, failure, first_difference, fitted_attributes

# `verify` works out the other fields from these.
_CERTIFICATE_FIELDS = (
    "n_samples",
    "n_errors",
    "class_tallies",
    "ledger",
    "delta",
    "inequality",
    "assumptions",
)


class Repetition(NamedTuple):
    """Without an obstacle, all but perhaps the probabilities came out as it is stored."""

    obstacle: str | None = None
    has_probabilities: bool = False  # whether those did


def repeat_fit(classifier: Any, fit: FitRecord, X: Any, y: Any, groups: Any) -> Repetition:
    """What fails raises ``ValueError``."""
    if isinstance(fit, WrappedFit) and fit.had_fit_parameters:
        return Repetition(
            "The fit was given parameters for the wrapped estimator. They are not stored, so it "
            "cannot be repeated."
        )
    if not (isinstance(fit, TableFit) and fit.covers_any_search):
        return _replay(classifier, fit, X, y, groups)
    try:
        return _compare(classifier, _fit_again(fit, X, y, groups, reprice=True), X)
    except ValueError:
        # With groups, a search may have had to make do with fewer rows than it is first given.
        with suppress(ValueError):
            if (
                groups is not None
                and not (found := _replay(classifier, fit, X, y, groups)).obstacle
            ):
                return found
        raise


def _replay(classifier: Any, fit: FitRecord, X: Any, y: Any, groups: Any) -> Repetition:
    again = _fit_again(fit, X, y, groups)
    if (difference := _other_outcome(classifier, again)) is None:
        return _compare(classifier, again, X)
    if release := _other_release(classifier):
        return Repetition(
            f"The model states that sklearn-isca {release} made it, and this release's search "
            "finds another. Check it with that release, or fit it again."
        )
    if _other_outcome(again, _fit_again(fit, X, y, groups)):
        return Repetition(
            "Two new fits differ from each other, or cannot be compared, so the fit cannot be "
            "repeated. Give each random step within the wrapped estimator a seed."
        )
    if isinstance(fit, TableFit):
        raise failure(difference)
    if cause := next(filter(None, _differences(classifier, again, X, is_same=False)), None):
        raise failure(cause)
    return Repetition(
        "A new fit agrees with the stored one on every training row, but their saved states "
        f"differ, so they may disagree on others: {difference}."
    )


def _other_release(classifier: Any) -> str | None:
    release = str(classifier.certificate_.subject.release)
    return None if release == describe_estimator(classifier).release else release


def _fit_again(fit: FitRecord, X: Any, y: Any, groups: Any, *, reprice: bool = False) -> Any:
    assert fit.certificate.subject is not None
    try:
        again = fit.fit_again(X, y, groups, reprice=reprice)
    except ValueError as error:
        if not fit.was_fitted_on(X, y):
            raise failure(OTHER_ROWS) from None
        cause = f"these rows{' and groups' * (groups is not None)} cannot have given this model"
        raise failure(f"{cause}. {error}") from error
    if again.certificate_.subject.rows_fingerprint != fit.certificate.subject.rows_fingerprint:
        has_rows = fit.was_fitted_on(X, y)
        raise failure("the groups are not those of the fit" if has_rows else OTHER_ROWS)
    return again


def _other_outcome(stored: Any, again: Any) -> str | None:
    """How the two searches ended otherwise, if they did."""
    fits = stored._record(), again._record()
    if isinstance(fits[0], WrappedFit):
        return first_difference(fits[0].wrapped, fits[1].wrapped, "estimator_")
    models = [fit.model.without_probabilities() for fit in fits]
    lists = [[r for r in fit.certificate.ledger if type(r) is Shortlist] for fit in fits]
    return first_difference(models[0], models[1], "the stored model") or first_difference(
        lists[0], lists[1], "the short list"
    )


def _compare(stored: Any, again: Any, X: Any) -> Repetition:
    fits = old, new = stored._record(), again._record()
    is_table = isinstance(old, TableFit)
    is_same = is_table and len({fit.certificate.subject.model_fingerprint for fit in fits}) == 1
    if cause := next(filter(None, _differences(stored, again, X, is_same=is_same)), None):
        raise failure(cause)
    if is_table and (difference := first_difference(old.model, new.model, "the stored model")):
        if old.settings.get("refine_proba") and _other_release(stored):
            return Repetition()  # its probabilities come from a further search
        raise failure(difference)
    return Repetition(has_probabilities=True)


def _differences(stored: Any, again: Any, X: Any, *, is_same: bool) -> Iterator[str | None]:
    """Causes come before the figures that follow from them."""
    old, new = stored._record(), again._record()
    stated, found = old.certificate, new.certificate
    if isinstance(old, TableFit):
        if not is_same:
            ours, theirs = (fit.model.without_probabilities() for fit in (old, new))
            yield first_difference(ours, theirs, "the stored model")
        if old.survives_rescaling and not new.survives_rescaling:
            yield "the model claims that a scaler in front cannot change it, and one can"
    elif stated.subject.model_fingerprint != found.subject.model_fingerprint:
        yield (
            "a new fit of the wrapped estimator does not give the predictions that were certified. "
            "Either it was changed, or another version of its library made it"
        )
    for name in _CERTIFICATE_FIELDS:
        yield first_difference(getattr(stated, name), getattr(found, name), name)
    if stated.subject.columns and found.subject.columns:
        yield first_difference(stated.subject.columns, found.subject.columns, "subject.columns")
    if old.schema.names and new.schema.names:
        yield first_difference(old.schema.names, new.schema.names, "the columns' names")
    yield first_difference(stated.subject.n_rows, found.subject.n_rows, "subject.n_rows")
    attributes = fitted_attributes(again)
    for name in sorted(attributes.keys() - {"certificate_", "estimator_", "_model_"}):
        yield first_difference(getattr(stored, name, None), attributes[name], name)

    # The new fit's counts are those of the stored model if both are alike to the last bit.
    if not is_same or first_difference(old.schema, new.schema, "schema"):
        differs = old.classify(X).predicted != new.classify(X).predicted
        if hasattr(stored, "accepts"):
            differs |= stored.accepts(X) != again.accepts(X)
        if differs.any():
            yield f"the stored model and a new fit disagree on {differs.sum():,} training rows"
