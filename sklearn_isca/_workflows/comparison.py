"""Certified classifiers beside tuned CART, on the same splits."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import dataclass
from html import escape
from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import KFold, ShuffleSplit, check_cv
from sklearn.pipeline import Pipeline
from sklearn.utils import indexable
from sklearn.utils.parallel import Parallel, delayed

from .._arrays import Array, Ints
from .._data import read_labels
from .._data.sampling import draw_seeds
from .._estimators.base.wrapper import WrapperClassifier, take_rows
from .._estimators.holdout_certifier import HoldoutCertifier
from .._parameters import BOOLEAN, FRACTION, N_JOBS, SEED, integer
from ..bounds._display import rounded_up
from .cart import TunedCART
from .walk import get_certificate

if TYPE_CHECKING:
    import pandas as pd

_CART, _CART_HELD_OUT = "tuned CART", "tuned CART, hold-out"
_STRATIFIED = (
    "Stratified splits pick rows by their labels, so the training rows are not the independent "
    "draws that the bounds assume."
)


class Run(NamedTuple):
    """One model on one split. ``bound`` and ``leaves`` are NaN where it has none."""

    model: str
    split: int
    test_error: float
    bound: float
    leaves: float
    fit_seconds: float


@dataclass(frozen=True, repr=False)
class Comparison:
    """What :func:`compare_with_cart` returns. It prints as a table.

    Attributes
    ----------
    runs : tuple of named tuples
        ``model``, ``split``, ``test_error``, ``bound``, ``leaves`` and ``fit_seconds`` of
        each fit.
    delta : float
        The level of every bound.
    notes : tuple of str
        Why a model has no bound, or why the splits put the bounds in doubt.
    """

    runs: tuple[Run, ...]
    delta: float
    notes: tuple[str, ...]

    def to_frame(self, *, by_split: bool = False) -> pd.DataFrame:
        """Convert to a pandas frame.

        Parameters
        ----------
        by_split : bool, default=False
            Give a row for each model and split, instead of each model's averages.

        Returns
        -------
        pandas.DataFrame
            The columns are ``test_error``, ``bound``, ``leaves`` and ``fit_seconds``.
        """
        try:
            import pandas as pd
        except ImportError as error:
            raise ImportError("to_frame needs pandas. The same figures are in .runs.") from error
        frame = pd.DataFrame(self.runs).set_index(["model", "split"])
        if by_split:
            return frame
        averages = self._averages()
        return pd.DataFrame(
            list(averages.values()), index=pd.Index(averages, name="model"), columns=frame.columns
        )

    def _averages(self) -> dict[str, list[float]]:
        """Means, but the median time: the first fit of a process loads or compiles its code."""
        averages = {}
        for name in dict.fromkeys(run.model for run in self.runs):
            *figures, seconds = np.transpose([run[2:] for run in self.runs if run.model == name])
            averages[name] = [*np.mean(figures, axis=1).tolist(), float(np.median(seconds))]
        return averages

    def _cells(self) -> list[tuple[str, ...]]:
        cells: list[tuple[str, ...]] = [("model", "test error", "bound", "leaves", "fit seconds")]
        for name, (error, bound, leaves, seconds) in self._averages().items():
            limit = "-" if np.isnan(bound) else rounded_up(bound)
            size = "-" if np.isnan(leaves) else f"{leaves:,.1f}"
            cells.append((_printable(name), f"{error:.4f}", limit, size, f"{seconds:.3f}"))
        return cells

    def _footnotes(self) -> list[str]:
        n_splits = len({run.split for run in self.runs})
        means = (
            f"Means over {n_splits} splits, and the median time" if n_splits > 1 else "One split"
        )
        return [f"{means}; bounds at delta={self.delta:g}.", *map(_printable, self.notes)]

    def __repr__(self) -> str:
        cells = self._cells()
        first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
        lines = [
            "  ".join([name.ljust(first), *map(str.rjust, figures, widths)])
            for name, *figures in cells
        ]
        return "\n".join([*lines, "", *self._footnotes()])

    def _repr_html_(self) -> str:
        rows = [
            "<tr>" + "".join(f"<{tag}>{escape(text)}</{tag}>" for text in row) + "</tr>"
            for place, row in enumerate(self._cells())
            for tag in ["td" if place else "th"]
        ]
        footnotes = "".join(f"<p>{escape(text)}</p>" for text in self._footnotes())
        return f"<div><table>{''.join(rows)}</table>{footnotes}</div>"


def compare_with_cart(
    estimators: Any,
    X: Any,
    y: Any,
    *,
    cv: Any = None,
    delta: float = 0.05,
    random_state: Any = 0,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> Comparison:
    """Measure test error, bound, size and fit time beside tuned CART, on the same splits.

    Two baselines are added. *Tuned CART* is ``DecisionTreeClassifier`` on one-hot columns, with
    ``max_leaf_nodes`` chosen from 2, 4, ... 2,048 by five-fold cross-validation; it has no bound.
    The other is the same within :class:`HoldoutCertifier`.

    Parameters
    ----------
    estimators : classifier, or list or dict of classifiers
        Pipelines and searches too. The keys of a dict name the rows. Each bound comes from
        :func:`get_certificate`; where that refuses, the table says why.
    X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
        The rows.
    y : array-like of shape (n_samples,)
        Their class labels.
    cv : int, splitter or iterable, optional
        The splits; an integer means that many shuffled folds. By default, five random 75:25
        splits. A bound needs splits that ignore ``X`` and ``y``, so do not stratify.
    delta : float, default=0.05
        The level at which every bound is stated.
    random_state : int, RandomState or None, default=0
        Picks the splits, and seeds the baselines.
    n_jobs : int, optional
        How many fits run at once, on joblib's current backend.
    verbose : int, default=0
        If positive, print a line as each fit ends.

    Returns
    -------
    Comparison
        Print it, or call its ``to_frame()``.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn_isca import GreedyTreeISCA, compare_with_cart
    >>> result = compare_with_cart(GreedyTreeISCA(), *load_wine(return_X_y=True), cv=2)
    >>> result.to_frame().index.tolist()
    ['GreedyTreeISCA()', 'tuned CART', 'tuned CART, hold-out']
    """
    FRACTION.check("delta", delta)
    SEED.check("random_state", random_state)
    N_JOBS.check("n_jobs", n_jobs)
    (integer(0) | BOOLEAN).check("verbose", verbose)
    models = _named(estimators)
    split_seed, cart_seed = draw_seeds(random_state)
    models[_CART] = TunedCART(cart_seed)
    models[_CART_HELD_OUT] = HoldoutCertifier(models[_CART], random_state=cart_seed)

    (X,) = indexable(X)
    classes, places = read_labels(y, X.shape[0] if hasattr(X, "shape") else len(X))
    y = classes[places]
    splitter = _splitter(cv, split_seed)
    splits = list(splitter.split(X, y))
    if not splits:
        raise ValueError("cv gives no splits.")
    tasks = [
        delayed(_run)(name, split, model, X, y, np.asarray(train), np.asarray(test), delta)
        for split, (train, test) in enumerate(splits)
        for name, model in models.items()
    ]
    runs, notes = [], {}
    for run, note in _results(tasks, n_jobs):
        runs.append(run)
        if note and run.model != _CART:
            notes[run.model] = f"{run.model} has no bound. {note}"
        if verbose:
            done = f"[compare_with_cart, {len(runs)} of {len(tasks)}]"
            print(f"{done} {_printable(run.model)}: {run.fit_seconds:.2f} s", flush=True)
    doubts = [_STRATIFIED] if "Stratified" in type(splitter).__name__ else []
    return Comparison(tuple(runs), float(delta), (*notes.values(), *doubts))


def _results(tasks: list[Any], n_jobs: int | None) -> Any:
    try:
        parallel = Parallel(n_jobs=n_jobs, return_as="generator")
    except ValueError:  # this backend hands its results over all at once
        parallel = Parallel(n_jobs=n_jobs)
    return parallel(tasks)


def _named(estimators: Any) -> dict[str, Any]:
    if isinstance(estimators, Mapping):
        pairs = [(str(name), model) for name, model in estimators.items()]
    else:
        listed = estimators if isinstance(estimators, (list, tuple)) else [estimators]
        pairs = [(_short(model), model) for model in listed]
    models: dict[str, Any] = {}
    for name, model in pairs:
        if not WrapperClassifier._rules["estimator"].accepts(model):
            raise ValueError(
                "estimators must be a classifier, or a list or dict of classifiers; "
                f"got {model!r:.200}."
            )
        unique, copy = name, 1
        while unique in (*models, _CART, _CART_HELD_OUT):
            copy += 1
            unique = f"{name} #{copy}"
        models[unique] = model
    return models


def _short(model: Any) -> str:
    text = " ".join(repr(model).split())
    return text if len(text) <= 60 else f"{type(model).__name__}(...)"


def _splitter(cv: Any, seed: int) -> Any:
    if cv is None:
        return ShuffleSplit(5, test_size=0.25, random_state=seed)
    return KFold(cv, shuffle=True, random_state=seed) if isinstance(cv, Integral) else check_cv(cv)


def _run(
    name: str, split: int, model: Any, X: Any, y: Array, train: Ints, test: Ints, delta: float
) -> tuple[Run, str]:
    model, X_train = clone(model), take_rows(X, train)
    start = time.perf_counter()
    model.fit(X_train, y[train])
    seconds = time.perf_counter() - start
    error = float(np.mean(np.ravel(model.predict(take_rows(X, test))) != y[test]))
    try:
        bound, note = get_certificate(model, delta=delta).bound, ""
    except ValueError as refusal:
        bound, note = np.nan, str(refusal)
    return Run(name, split, error, bound, _count_leaves(model), seconds), note


def _count_leaves(model: Any) -> float:
    while not hasattr(model, "get_n_leaves"):
        if isinstance(model, Pipeline):
            model = model[-1]
        elif isinstance(model, FrozenEstimator):
            model = model.estimator
        elif isinstance(model, WrapperClassifier):
            model = model.estimator_
        elif hasattr(model, "best_estimator_"):
            model = model.best_estimator_
        else:
            return np.nan
    return float(model.get_n_leaves())


def _printable(text: str) -> str:
    return text if text.isprintable() else repr(text)
