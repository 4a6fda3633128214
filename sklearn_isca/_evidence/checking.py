"""Work a certificate out again from its model and the training rows."""

import copy
import re
from collections.abc import Iterable
from dataclasses import is_dataclass, replace
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils.validation import check_consistent_length

from .._compose.certifying import reach_classifier
from .._compose.searches import is_certified
from .._estimators.base.subject import (
    WITHOUT_EFFECT,
    describe_estimator,
    describe_settings,
    fingerprint_model,
)
from .._fits.record import FitRecord, TableFit, WrappedFit
from .._fits.route import is_frozen, last_step, route_to
from .._input.collections import gather, is_collection
from .._input.labels import read_labels
from .._persistence.saving import default_settings
from ..bounds._internal import Subject, unchecked_in
from .differences import failure, first_difference
from .recounting import recount, recount_format_1
from .repeating import repeat_fit

FORMATS_OF_RELEASES = {"0.1.0": (1, 2), "0.3.0": (3,)}  # each release adds itself
_SIZES = {"max_depth": "depth", "max_bits": "depth", "max_leaf_nodes": "n_leaves"}
_IDLE_SETTING = re.compile(rf"\b({'|'.join(WITHOUT_EFFECT)})=[^,()]+|, ")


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
    certificate, the rules' counts, the probabilities and a threshold's limits must all come out
    as they are stored. The assumptions remain assumptions.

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
        ``True``, and only after a full check.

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
    if is_certified(model) and not independent:  # its certificate lists any frozen part
        route = route_to(model)
    else:
        route = reach_classifier(model, independent=independent)
    classifier, fit, X = route.classifier, route.fit, route.transform(X)
    assert fit is not None
    classes, labels = read_labels(y, np.shape(y)[0])
    if classes.tolist() == fit.classes.tolist() and classes.dtype != fit.classes.dtype:
        y = fit.classes[labels]  # such as 1 for 1.0, after a trip through a file

    _check_arithmetic(classifier, fit)
    if fit.has_groups != (groups is not None):
        raise failure(f"the model was fitted {'with' if groups is None else 'without'} groups")
    checked = ["The limit follows from the certificate's counts and its stated complexity."]
    if fit.certificate.subject is None:
        counts, obstacles = recount_format_1(fit, X, y)
        return Findings(checked + counts, obstacles)

    _check_subject(classifier, fit, fit.certificate.subject)
    holds_frozen = _check_within(fit)
    obstacle, has_probabilities = repeat_fit(classifier, fit, X, y, groups)
    has_probabilities = has_probabilities or recount(fit, X, y, groups)
    checked += [
        "The certificate is about this model, these rows, and the settings that the model holds.",
        "Every count of rows and errors was made again, and agrees.",
    ]
    unchecked = []
    if unchecked_in(getattr(route, "certificate", fit.certificate).assumptions):
        unchecked.append(
            "Earlier steps of a pipeline, or a frozen teacher, may have learnt from the rows. Pass "
            "the whole pipeline, or vouch for the teacher with independent=['teacher']."
        )
    if (release := fit.certificate.subject.release) not in FORMATS_OF_RELEASES:
        unchecked.append(f"This release does not know the one that is stated, {release:.40}.")
    if obstacle:
        unchecked.append(
            "It was not checked that the model was found in the way that its limit requires, and "
            f"nor was its complexity{' or the limits on its target' * bool(fit.target)}. {obstacle}"
        )
    elif isinstance(fit, TableFit) and fit.covers_any_search:
        checked.append(
            "The complexity was worked out again from the model. The limit holds however the model "
            "was found, so its search was not repeated."
        )
    else:
        checked.append("The fit was repeated, and gave the same model, complexity and limits.")
    if holds_frozen:
        checked.append(
            "The frozen model gives the predictions that were certified. Its own counts and "
            "probabilities come from other rows, and are no part of this check."
        )
    elif hasattr(classifier, "predict_proba") and has_probabilities:
        checked.append("The probabilities were worked out again, and agree.")
    elif hasattr(classifier, "predict_proba"):
        unchecked.append(
            "The probabilities were not checked, since the fit that gave them cannot be repeated."
        )
    return Findings(checked, unchecked)


def _check_arithmetic(classifier: Any, fit: FitRecord) -> None:
    certificate = fit.certificate
    try:
        certificate.verify()
        stored = copy.copy(certificate)  # by way of its format's stored form
    except ValueError as error:
        raise failure(str(error)) from None
    version, subject = certificate.format_version, certificate.subject
    if subject is None and version > 1:
        raise failure("it does not say which model and rows it is about")
    formats = FORMATS_OF_RELEASES.get(subject.release, [version]) if subject else [1]
    if (stored.ledger, stored.subject) != (certificate.ledger, subject) or version not in formats:
        raise failure(f"it states format_version={version}, and was not written in that format")
    for name, stated in ("generalization_bound_", "bound"), ("class_bounds_", "class_bounds"):
        if not np.array_equal(getattr(classifier, name), getattr(certificate, stated)):
            raise failure(f"the model's {name} is not the certificate's {stated}")


def _check_subject(classifier: Any, fit: FitRecord, subject: Subject) -> None:
    """That the certificate describes this estimator, its settings, its columns and its model."""
    present = describe_estimator(classifier)
    stated, held = (
        {_IDLE_SETTING.sub("", text): text for text in own.settings} for own in (subject, present)
    )
    for key in stated.keys() - held.keys():
        raise failure(f"it states {stated[key]}, and the model was fitted with another setting")
    # A later release may have more parameters, and gives a stored model their defaults.
    is_older = subject.settings and subject.release != present.release
    newer = describe_settings(default_settings(type(classifier))) if is_older else ()
    if unstated := [held[key] for key in held if key not in stated and held[key] not in newer]:
        raise failure(f"it leaves out the setting {unstated[0]}")
    for name in "estimator", "n_columns", "columns":
        if (said := getattr(subject, name)) != (found := getattr(present, name)):
            raise failure(f"it states {name}={said!r:.200}, and the model has {found!r:.200}")
    if fit.feature_names is not None and tuple(fit.feature_names) != tuple(fit.schema.names or ()):
        raise failure("the names by which the model reads its columns are not feature_names_in_")
    if isinstance(seed := fit.settings["random_state"], Integral) and subject.seed != seed:
        raise failure(f"it states the seed {subject.seed}, which is not the model's random_state")
    if not isinstance(fit, TableFit):
        return
    if fingerprint_model(fit.model) != subject.model_fingerprint or _has_stale_cache(fit.model):
        raise failure("the model does not match its fingerprint, so it changed after the fit")
    for name, size in _SIZES.items():
        if (most := fit.settings.get(name)) is not None and getattr(fit.model, size) > most:
            raise failure(f"it states {name}={most}, and the model is larger")


def _check_within(fit: FitRecord | None) -> bool:
    """Hold each wrapped estimator of ours to its own certificate, and say if any is frozen."""
    if not isinstance(fit, WrappedFit):
        return False
    inner = route_to(fit.wrapped)
    if inner.fit is not None:
        _check_arithmetic(inner.classifier, inner.fit)
        if (subject := inner.fit.certificate.subject) is not None:
            _check_subject(inner.classifier, inner.fit, subject)
    return _check_within(inner.fit) or is_frozen(last_step(fit.wrapped))


def _has_stale_cache(model: Any) -> bool:
    """``predict`` runs on arrays that it works out once, and that no fingerprint covers."""
    if not is_dataclass(model) or isinstance(model, type):
        return False
    fresh, own = replace(model), vars(model)
    cached = own.keys() - vars(fresh).keys()
    if any(first_difference(own[name], getattr(fresh, name), name) for name in cached):
        return True
    return any(map(_has_stale_cache, own.values()))
