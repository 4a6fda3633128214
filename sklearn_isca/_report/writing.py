"""Put the report's sections together, and write the file."""

from __future__ import annotations

from os import PathLike
from pathlib import Path
from typing import Any

from .._audit.metrics import bound_metrics
from .._compose.certifying import reach_classifier, step_names
from .._input.collections import gather, is_collection
from .._render.html_page import document
from .._sampling.fingerprints import digest_rows
from . import checking, limits, rules


def write_report(model: Any, X: Any, y: Any, path: str | PathLike[str], **options: Any) -> None:
    """Write one HTML file that says what a model's bound claims, and how to check it.

    The file has the claim and its assumptions, the limits by class, metric and subgroup, the
    rules with their limits, a picture, the SHA-256 of the rows, the certificate as JSON, and the
    lines of Python that check it. It loads nothing from outside, and holds no training rows.
    The picture of a tree or a decision table needs matplotlib. See :ref:`report`.

    Parameters
    ----------
    model : estimator
        A fitted estimator of this package, or a pipeline or search that
        :func:`get_certificate` accepts.
    X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
        The rows that it was fitted on, in the same order.
    y : array-like of shape (n_samples,)
        Their labels.
    path : str or path-like
        The file to write. An existing one is replaced.
    **options
        ``metrics``, ``pos_label``, ``cost_matrix``, ``by``, ``groups``, ``delta`` and
        ``independent``, as in :func:`bound_metrics`. ``delta`` applies to the whole report.

    Raises
    ------
    ValueError
        If :func:`bound_metrics` refuses the model, the rows or the options. Nothing is written.
    """
    path = Path(path)
    if is_collection(X):
        X, y, options = gather("write_report cannot be spread over partitions", X, y, options)
    options["independent"] = independent = step_names(options.get("independent", ()))
    bounds = bound_metrics(model, X, y, **options)
    reached = reach_classifier(model, delta=options.get("delta"), independent=independent)
    certificate = reached.certificate
    certificate.verify()
    digest = digest_rows(X, y)
    sections = {
        "What must be true for this to hold": limits.assumptions(certificate),
        "The target that the model was set": limits.target(reached),
        "How often each class is missed": limits.by_class(certificate),
        "Limits by metric": list(limits.by_metric(bounds, certificate)),
        "How the model decides": list(rules.section(reached)),
        "Which model and data this is about": checking.subject(model, reached, digest),
        "For specialists: where the margin comes from": checking.derivation(certificate),
        "How to check this report": checking.instructions(certificate, bounds, options, digest),
    }
    page = document("How often is this model wrong?", list(limits.claim(certificate)), sections)
    path.write_text(page, encoding="utf-8")
