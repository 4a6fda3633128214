"""Work a certificate out again from its model and the training rows."""

from __future__ import annotations

import pickle
from collections.abc import Iterable, Iterator
from dataclasses import is_dataclass, replace
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils.validation import check_consistent_length

from .._compose.certifying import reach_classifier
from .._compose.searches import is_certified
from .._estimators.base.subject import describe_estimator, fingerprint_model
from .._fits.record import FitRecord, TableFit, WrappedFit, record_of
from .._fits.route import route_to
from .._fits.rows import LabelledRows
from .._input.collections import gather, is_collection
from .._input.labels import read_labels
from ..bounds._internal import Subject, Tally, doubtful_rows, key_of
from .differences import first_difference

# Fitted attributes that are checked in another way, or that vary with the container of the rows.
_NOT_COMPARED = {
    "certificate_",
    "estimator_",
    "feature_names_in_",
    "_float32_survey_",
    "_model_",
    "_prototype_values_",
    "_schema_",
    "_survives_rescaling_",
}
# `verify` works out the other fields from these.
_CERTIFICATE_FIELDS = (
    "n_samples",
    "n_errors",
    "class_tallies",
    "ledger",
    "delta",
    "inequality",
)
_OTHER_ROWS = (
    "these are not the rows that the model was fitted on. Pass the X and y of the fit, "
    "in the same order. For new rows, use audit"
)


class Findings(NamedTuple):
    """Whole sentences, for a reader of the report."""

    checked: list[str]
    unchecked: list[str]  # each says what stood in the way; empty after a full check


def check_certificate(
    model: Any, X: Any, y: Any, groups: Any = None, *, independent: Iterable[str] = ()
) -> bool:
    """Work the certificate out again from the model and its training rows.

    The reference rows are drawn again, and the model's errors are counted again. Where the bound
    covers any search, the stored model is priced from the reference rows, and no search is run.
    Under any other theorem the fit is repeated, and must give the same model. Either way the
    result must be the stored certificate. Its assumptions remain assumptions.

    Parameters
    ----------
    model : estimator
        A fitted estimator of this package, or a pipeline or search that
        :func:`get_certificate` accepts. It is not changed.
    X : array-like, sparse matrix, data frame or list
        The rows of the fit, in the same order.
    y : array-like of shape (n_samples,)
        Their class labels.
    groups : array-like of shape (n_samples,), optional
        The groups of the fit, if it had any.
    independent : iterable of str, default=()
        As in :func:`get_certificate`.

    Returns
    -------
    bool
        ``True``.

    Raises
    ------
    ValueError
        If the certificate, the model or the rows differ from what the fit must have had. The
        message says what differs. Also if only a part could be checked, and it then says why.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn_isca import GreedyTreeISCA, check_certificate
    >>> X, y = load_wine(return_X_y=True)
    >>> check_certificate(GreedyTreeISCA().fit(X, y), X, y)
    True
    """
    if unchecked := examine(model, X, y, groups, independent=independent).unchecked:
        raise ValueError(f"This certificate could be checked only in part. {' '.join(unchecked)}")
    return True


def examine(
    model: Any, X: Any, y: Any, groups: Any = None, *, independent: Iterable[str] = ()
) -> Findings:
    """Check all that can be checked, and raise ``ValueError`` for what fails."""
    if is_collection(X):
        X, y, groups = gather("check_certificate cannot be spread over partitions", X, y, groups)
    check_consistent_length(X, y, groups)
    if is_certified(model):  # its own certificate already lists any frozen part as an assumption
        route = route_to(model)
    else:
        route = reach_classifier(model, independent=independent)
    classifier, fit, X = route.classifier, route.fit, route.transform(X)
    assert fit is not None
    classes, labels = read_labels(y, np.shape(y)[0])
    if classes.tolist() == fit.classes.tolist() and classes.dtype != fit.classes.dtype:
        y = fit.classes[labels]  # such as 1 for 1.0, after a trip through a file
    certificate = fit.certificate
    certificate.verify()
    if classifier.generalization_bound_ != certificate.bound:
        raise _failure("the model's generalization_bound_ is not the certificate's bound")
    if fit.has_groups != (groups is not None):
        raise _failure(f"the model was fitted {'with' if groups is None else 'without'} groups")
    if certificate.subject is None:
        return Findings([], [_recount_format_1(fit, X, y)])
    present = describe_estimator(classifier)
    _check_subject(fit, certificate.subject, present)
    if isinstance(fit, WrappedFit) and fit.had_fit_parameters:
        rows, predicted = fit.counted_rows(X, y, groups), fit.classify(X).predicted
        counted, named = rows.between(0, len(labels))
        fit.check_counts(Tally.from_rows(labels, predicted, counted=counted, named=named))
        obstacle = (
            "The fit was given parameters for the wrapped estimator, which are not stored, so it "
            "cannot be repeated to show that the model learnt from no counted row."
        )
        return Findings(["The rows and the counts agree."], [obstacle])
    unchecked = _compare_with_new_fit(classifier, fit, X, y, groups, present.release)
    return Findings(["The rows, the counts and the complexity agree."], unchecked)


def _failure(cause: str) -> ValueError:
    return ValueError(f"The certificate fails its check: {cause.rstrip('.')}.")


def _check_subject(fit: FitRecord, subject: Subject, present: Subject) -> None:
    """That the certificate describes this estimator, its settings, its columns and its model."""
    for setting in subject.settings:  # a later release may have more
        if setting not in present.settings:
            raise _failure(f"it states {setting}, and the estimator is now set otherwise")
    for name in "estimator", "n_columns", "columns":
        if (stated := getattr(subject, name)) != (found := getattr(present, name)):
            raise _failure(f"it states {name}={stated!r:.200}, and the model has {found!r:.200}")
    if isinstance(fit.random_state, Integral) and subject.seed != fit.random_state:
        raise _failure(f"it states the seed {subject.seed}, which is not the model's random_state")
    if isinstance(fit, TableFit) and (
        fingerprint_model(fit.model) != subject.model_fingerprint or _has_stale_cache(fit.model)
    ):
        raise _failure("the model does not match its fingerprint, so it changed after the fit")


def _has_stale_cache(model: Any) -> bool:
    """``predict`` runs on arrays that it works out once, and that no fingerprint covers."""
    if not is_dataclass(model) or isinstance(model, type):
        return False
    fresh, own = replace(model), vars(model)
    cached = own.keys() - vars(fresh).keys()
    if any(first_difference(own[name], getattr(fresh, name), name) for name in cached):
        return True
    return any(map(_has_stale_cache, own.values()))


def _compare_with_new_fit(
    classifier: Any, fit: FitRecord, X: Any, y: Any, groups: Any, release: str
) -> list[str]:
    """The new fit takes the stored model in place of a search, where the theorem allows that."""
    subject, remark = classifier.certificate_.subject, ""
    if subject.release != release:
        remark = f". It was made by sklearn-isca {subject.release}, so check it with that release"
    try:
        again = fit.fit_again(X, y, groups, reprice=True)
    except ValueError as error:
        if not fit.was_fitted_on(X, y):
            raise _failure(_OTHER_ROWS) from None
        cause = f"these rows{' and groups' * (groups is not None)} cannot have given this model"
        raise _failure(f"{cause}. {str(error).rstrip('.')}{remark}") from error
    if again.certificate_.subject.rows_fingerprint != subject.rows_fingerprint:
        has_rows = fit.was_fitted_on(X, y)
        raise _failure("the groups are not those of the fit" if has_rows else _OTHER_ROWS)
    new = record_of(again)
    assert new is not None
    if difference := next(filter(None, _differences(classifier, again, fit, new, X)), None):
        raise _failure(difference + remark)
    if isinstance(fit, WrappedFit) and not _pickle_alike(fit.wrapped, again.estimator_):
        return [
            "A new fit of the wrapped estimator agrees with the stored one on every training row. "
            "But their saved states differ or cannot be compared, so they may disagree on others."
        ]
    return []


def _differences(
    stored: Any, again: Any, old: FitRecord, new: FitRecord, X: Any
) -> Iterator[str | None]:
    """Causes come before the figures that follow from them."""
    stated, found = stored.certificate_, again.certificate_
    is_same = stated.subject.model_fingerprint == found.subject.model_fingerprint
    if isinstance(old, TableFit) and isinstance(new, TableFit):
        if not is_same:
            ours, theirs = (fit.model.without_probabilities() for fit in (old, new))
            yield first_difference(ours, theirs, "the stored model")
        if old.survives_rescaling and not new.survives_rescaling:
            yield "the model claims that a scaler in front cannot change it, and one can"
    elif is_same:
        is_same = _pickle_alike(stored.estimator_, again.estimator_)
    else:
        yield (
            "a new fit of the wrapped estimator does not give the predictions that were certified. "
            "Either it was changed, or its fit has a random step that no random_state fixes"
        )
    for name in _CERTIFICATE_FIELDS:
        yield first_difference(getattr(stated, name), getattr(found, name), name)
    keys = ([key_of(text) or text for text in own.assumptions] for own in (stated, found))
    yield first_difference(next(keys), next(keys), "assumptions")
    if stated.subject.columns and found.subject.columns:
        yield first_difference(stated.subject.columns, found.subject.columns, "subject.columns")
    yield first_difference(stated.subject.n_rows, found.subject.n_rows, "subject.n_rows")
    for name in sorted(vars(again).keys() - _NOT_COMPARED):
        if name.endswith("_"):
            yield first_difference(getattr(stored, name, None), getattr(again, name), name)

    # The new fit's counts are those of the stored model if both are alike to the last bit.
    if not is_same or first_difference(old.schema, new.schema, "schema"):
        differs = old.classify(X).predicted != new.classify(X).predicted
        if hasattr(stored, "accepts"):
            differs |= stored.accepts(X) != again.accepts(X)
        if differs.any():
            yield f"the stored model and a new fit disagree on {differs.sum():,} training rows"


def _pickle_alike(one: Any, other: Any) -> bool:
    """Equal models may still differ here, since a foreign state can hold timings and the like."""
    try:  # loading changes which equal strings are one object, so both are loaded once
        return len({pickle.dumps(pickle.loads(pickle.dumps(each))) for each in (one, other)}) == 1
    except (pickle.PicklingError, AttributeError, TypeError):
        return False


def _recount_format_1(fit: FitRecord, X: Any, y: Any) -> str:
    """Check the counts, and say what is left unchecked."""
    certificate = fit.certificate
    if certificate.format_version > 1:
        raise _failure("it does not say which model and rows it is about")
    predicted, doubtful, _ = fit.classify(X)
    classes, labels = read_labels(y, len(predicted))
    n_spare = len(labels) - certificate.n_samples
    if n_spare < 0 or classes.tolist() != fit.classes.tolist():
        raise _failure(_OTHER_ROWS)
    counted = np.ones(len(labels), dtype=bool)
    if is_seeded := isinstance(fit.random_state, Integral):
        rows = LabelledRows(X, classes, labels)
        counted, n_spare = fit.draw().split(rows, lambda _: n_spare).counted, 0
    tally = Tally.from_rows(labels, predicted, counted=counted, doubtful=doubtful)

    # Each recounted figure, the stated one, and how many rows that one may leave out.
    n_untallied = tally.total() - sum(stated.rows for stated in certificate.class_tallies)
    n_missed = certificate.n_errors + doubtful_rows(certificate.ledger)
    figures = {
        "errors": (tally.total(tally.wrong), certificate.n_errors, n_spare),
        "errors and doubtful rows": (tally.total(tally.missed), n_missed, n_spare),
    }
    for place, stated in enumerate(certificate.class_tallies):
        of_class = tally.true == place
        rows, misses = tally.total(of_class), tally.total(of_class & tally.missed)
        figures[f"rows of class {stated.label!r}"] = rows, stated.rows, n_untallied
        figures[f"errors in class {stated.label!r}"] = misses, stated.errors, n_untallied
    for name, (found, count, leeway) in figures.items():
        if not count <= found <= count + leeway:
            raise _failure(
                f"it states {count:,} {name}, and there are {found:,}. Either the model or the "
                f"certificate was changed, or {_OTHER_ROWS}"
            )
    checked = "Its arithmetic is right, and so are its counts on these rows."
    if not is_seeded:
        checked = (
            "Its arithmetic is right. Without an integer random_state the counted rows cannot be "
            "drawn again, so its counts were only found to be possible for these rows."
        )
    return (
        f"{checked} The model was saved in format 1, which has no fingerprints, by a release that "
        "priced and searched in other ways. So the model's complexity and the route that led to "
        "it cannot be checked. Fit it again for a full check."
    )
