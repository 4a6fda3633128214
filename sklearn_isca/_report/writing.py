"""Put the report's sections together, and write the file."""

import re
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

from .._compose.certifying import step_names
from .._input.collections import gather, is_collection
from .._parameters import one_or_many
from .._render.html_page import Part, document
from . import checking, limits, opening, rules
from .evidence import NEW, TRAINING, Evidence, gather_evidence

_NOT_SPREAD = "write_report cannot be spread over partitions"


def write_report(
    model: Any,
    X: Any,
    y: Any,
    path: str | PathLike[str],
    *,
    metrics: Iterable[str] | None = None,
    new_rows: Any = None,
    title: str | None = None,
    notes: str | Iterable[str] | None = None,
    pos_label: Any = None,
    cost_matrix: Any = None,
    by: Any = None,
    two_sided: bool = False,
    bands: Any = None,
    versus: Any = None,
    prevalence: Any = None,
    groups: Any = None,
    delta: float | None = None,
    independent: Iterable[str] = (),
) -> None:
    """Check a model, and write one HTML file that says what is proved about it.

    The file has the limits and their assumptions, the model's rules, and the lines of Python that
    check it. Its first page says if anything could not be checked. It loads nothing from outside,
    and holds no rows. Its pictures need matplotlib. See :ref:`report`.

    Parameters
    ----------
    model : classifier
        A fitted estimator of this package, or a pipeline or search that
        :func:`get_certificate` accepts. With ``new_rows``, any that :func:`audit` accepts.
    X : array-like, sparse matrix or data frame of shape (n_samples, n_features), or None
        The rows that it was fitted on, in the same order. With ``new_rows`` it may be ``None``.
    y : array-like of shape (n_samples,), or None
        Their labels.
    path : str or path-like
        The file to write. An existing one is replaced.
    metrics : iterable of str, optional
        As in :func:`bound_metrics`. The first is the headline. By default the cost if there is a
        cost matrix, the balanced accuracy under class weights, and otherwise the error.
    new_rows : tuple, optional
        ``(X_new, y_new)`` or ``(X_new, y_new, groups_new)``, which the model never saw. They get
        an :func:`audit`, from which the headline then comes.
    title : str, optional
        The heading.
    notes : str or list of str, optional
        Paragraphs for the first page, such as the model's purpose and the source of the data.
    pos_label, cost_matrix, two_sided, bands : optional
        As in :func:`bound_metrics`.
    by : array-like, data frame, column name, or a list of those, optional
        As in :func:`bound_metrics`. Names serve both sets of rows. Values belong to ``X``, or to
        the new rows if ``X`` is ``None``.
    versus : classifier, optional
        As in :func:`bound_metrics`. With ``new_rows``, it is compared on those alone.
    prevalence : dict, optional
        As in :func:`audit`, for the new rows.
    groups : array-like, optional
        Those of ``X``, or of the new rows if ``X`` is ``None``.
    delta : float, optional
        For each of the report's statements. By default the certificate's, or else 0.05.
    independent : iterable of str, default=()
        As in :func:`get_certificate`.

    Raises
    ------
    ValueError
        If the model fails :func:`check_certificate`, or if :func:`bound_metrics` or
        :func:`audit` refuses the rows or the options. Nothing is written.
    """
    path, paragraphs = Path(path), _paragraphs(notes)
    if not isinstance(title, str | None):
        raise ValueError(f"title must be text, or None. Got {title!r:.80}.")
    if new_rows is not None and not (type(new_rows) in (tuple, list) and len(new_rows) in (2, 3)):
        raise ValueError("new_rows must be (X_new, y_new), or (X_new, y_new, groups_new).")
    # Each set of rows is computed together with its own columns, so that they keep one order.
    if is_collection(X):
        X, y, by, groups = gather(_NOT_SPREAD, X, y, by, groups)
    if new_rows is not None and is_collection(new_rows[0]):
        if X is None:
            *new_rows, by, groups = gather(_NOT_SPREAD, *new_rows, by, groups)
        else:
            new_rows = gather(_NOT_SPREAD, *new_rows)
    given = {"metrics": metrics, "pos_label": pos_label, "cost_matrix": cost_matrix, "by": by}
    given |= {"two_sided": two_sided or None, "bands": bands, "versus": versus, "groups": groups}
    given |= {"prevalence": prevalence, "delta": delta}
    given |= {"independent": list(step_names(independent)) or None}
    options = {name: value for name, value in given.items() if value is not None}
    evidence = gather_evidence(model, X, y, new_rows, options)
    shown = {"title": title, "notes": paragraphs or None}
    again = checking.call_again(evidence, X, new_rows, shown, metrics is None)
    first_page = list(opening.opening(evidence, paragraphs, metrics is None))
    sections = {name: list(parts) for name, parts in _sections(evidence, again).items()}
    page = document(title or "What is proved about this model", first_page, sections)
    path.write_text(page, encoding="utf-8")


def _sections(evidence: Evidence, again: list[str]) -> dict[str, Iterable[Part]]:
    sections: dict[str, Iterable[Part]] = {}
    certificate = evidence.reached and evidence.reached.certificate
    if NEW in evidence.bounds:
        sections["Limits from the new rows"] = limits.of_metrics(evidence.bounds[NEW])
    bounds = evidence.bounds.get(TRAINING)
    if bounds and (list(bounds) != ["error"] or bounds.bands or bounds.differences):
        sections["Limits from the training rows"] = limits.of_metrics(bounds, not sections)
    if certificate:
        sections["The certificate"] = limits.of_certificate(certificate)
    sections["What must be true for this to hold"] = opening.assumptions(evidence)
    if evidence.reached:
        sections["How the model decides"] = rules.section(evidence.reached)
    sections["Which model and data this is about"] = checking.subject(evidence)
    if certificate:
        sections["For specialists: where the margin comes from"] = checking.derivation(certificate)
    return sections | {"How to check this report": checking.instructions(evidence, again)}


def _paragraphs(notes: Any) -> list[str]:
    texts = [] if notes is None else one_or_many(notes)
    if not all(isinstance(text, str) for text in texts):
        raise ValueError(f"notes must be text, a list of texts, or None. Got {notes!r:.80}.")
    paragraphs = (part for text in texts for part in re.split(r"\n\s*\n", text))
    return [" ".join(part.split()) for part in paragraphs if part.strip()]
