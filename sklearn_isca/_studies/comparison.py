"""Certified classifiers beside tuned CART, on the same splits."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.metrics import get_scorer
from sklearn.model_selection import KFold, ShuffleSplit, check_cv
from sklearn.utils import indexable
from sklearn.utils.parallel import Parallel, delayed

from .._arrays import Array, Ints
from .._compose.certifying import get_certificate
from .._estimators.base.wrapper import WrapperClassifier
from .._estimators.holdout_certifier import HoldoutCertifier
from .._fits.record import WrappedFit
from .._fits.route import route_to
from .._input.containers import count_rows, take_rows
from .._input.labels import read_labels
from .._parameters import BOOLEAN, FRACTION, N_JOBS, SEED, integer
from .._sampling.sizes import draw_seeds
from ..bounds._internal import Block, Grid, Sentences, as_html, as_text, printable, rounded_up
from .cart import TunedCART

if TYPE_CHECKING:
    import pandas as pd

_CART, _CART_HELD_OUT = "tuned CART", "tuned CART, hold-out"
_STRATIFIED = (
    "Stratified splits pick rows by their labels, so the training rows are not the independent "
    "draws that the bounds assume."
)


class Trial(NamedTuple):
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
        Why a model has no bound or score, or why the splits put the bounds in doubt.
    scores : dict
        For each name in ``scoring``, a tuple with the test score of each of ``runs``.
    """

    runs: tuple[Trial, ...]
    delta: float
    notes: tuple[str, ...]
    scores: dict[str, tuple[float, ...]] = field(default_factory=dict, hash=False)

    def to_frame(self, *, by_split: bool = False) -> pd.DataFrame:
        """Convert to a pandas frame.

        Parameters
        ----------
        by_split : bool, default=False
            Give a row for each model and split, instead of each model's averages.

        Returns
        -------
        pandas.DataFrame
            The columns are ``test_error``, ``bound``, ``leaves``, ``fit_seconds``, and one for
            each score.
        """
        try:
            import pandas as pd
        except ImportError as error:
            raise ImportError("to_frame needs pandas. The same figures are in .runs.") from error
        frame = pd.DataFrame(self.runs).assign(**self.scores).set_index(["model", "split"])
        if by_split:
            return frame
        averages = self._averages()
        return pd.DataFrame(
            list(averages.values()), index=pd.Index(averages, name="model"), columns=frame.columns
        )

    def _averages(self) -> dict[str, list[float]]:
        """Means, but the median time: the first fit of a process loads or compiles its code."""
        averages, rows = {}, list(zip(self.runs, *self.scores.values(), strict=True))
        for name in dict.fromkeys(run.model for run in self.runs):
            own = np.array([[*run[2:], *scores] for run, *scores in rows if run.model == name])
            averages[name] = own.mean(axis=0).tolist()
            averages[name][3] = float(np.median(own[:, 3]))
        return averages

    def _blocks(self) -> list[Block]:
        header, rows = ["model", "test error", "bound", "leaves", "fit seconds", *self.scores], []
        for name, (error, bound, leaves, seconds, *scores) in self._averages().items():
            limit = "-" if np.isnan(bound) else rounded_up(bound)
            size = "-" if np.isnan(leaves) else f"{leaves:,.1f}"
            more = ("-" if np.isnan(score) else f"{score:.4f}" for score in scores)
            rows.append([name, f"{error:.4f}", limit, size, f"{seconds:.3f}", *more])
        n_splits = len({run.split for run in self.runs})
        means = (
            f"Means over {n_splits} splits, and the median time" if n_splits > 1 else "One split"
        )
        return [
            Grid("", "<" + ">" * (len(header) - 1), rows, header).whole(),
            Sentences([f"{means}; bounds at delta={self.delta:g}.", *self.notes]),
        ]

    def __repr__(self) -> str:
        return as_text(self._blocks())

    def _repr_html_(self) -> str:
        return as_html(self._blocks())


def compare_with_cart(
    estimators: Any,
    X: Any,
    y: Any,
    *,
    scoring: Any = None,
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
    scoring : str, callable, or list or dict of them, optional
        Further scores on the test rows, as in :func:`sklearn.model_selection.cross_validate`.
        CART is then tuned for the first of them, over ``min_samples_leaf`` too. The bounds are
        still about the error.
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
    models, scorers = _named(estimators), _scorers(scoring)
    split_seed, cart_seed = draw_seeds(random_state)
    models[_CART] = TunedCART(cart_seed, next(iter(scorers.values()), None))
    models[_CART_HELD_OUT] = HoldoutCertifier(models[_CART], random_state=cart_seed)

    (X,) = indexable(X)
    classes, places = read_labels(y, count_rows(X))
    y = classes[places]
    splitter = _splitter(cv, split_seed)
    splits = list(splitter.split(X, y))
    if not splits:
        raise ValueError("cv gives no splits.")
    tasks = [
        delayed(_run)(name, split, model, X, y, tuple(map(np.asarray, rows)), delta, scorers)
        for split, rows in enumerate(splits)
        for name, model in models.items()
    ]
    runs, scores, notes = [], [], {}
    for run, own_scores, lacks in _results(tasks, n_jobs):
        runs.append(run)
        scores.append(own_scores)
        for what, why in lacks.items():
            if (run.model, what) != (_CART, "bound"):
                notes[run.model, what] = f"{run.model} has no {what}. {why}"
        if verbose:
            done = f"[compare_with_cart, {len(runs)} of {len(tasks)}]"
            print(f"{done} {printable(run.model)}: {run.fit_seconds:.2f} s", flush=True)
    doubts = [_STRATIFIED] if "Stratified" in type(splitter).__name__ else []
    by_name = dict(zip(scorers, zip(*scores, strict=True), strict=True))
    return Comparison(tuple(runs), float(delta), (*notes.values(), *doubts), by_name)


def _scorers(scoring: Any) -> dict[str, Any]:
    if not isinstance(scoring, Mapping):
        listed = scoring if isinstance(scoring, (list, tuple)) else [scoring]
        names = (own if isinstance(own, str) else "score" for own in listed)
        scoring = {} if scoring is None else dict(zip(names, listed, strict=True))
        if 0 < len(scoring) < len(listed):
            raise ValueError("scoring has two scores of one name. Name them by a dict.")
    for name, scorer in scoring.items():
        if not (isinstance(scorer, str) or callable(scorer)):
            raise ValueError(f"scoring must hold scorers or their names; got {scorer!r:.200}.")
        if name in Trial._fields:
            raise ValueError(f"scoring has the name {name!r}, which another column has.")
    return {str(name): get_scorer(scorer) for name, scorer in scoring.items()}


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
    name: str,
    split: int,
    model: Any,
    X: Any,
    y: Array,
    rows: tuple[Ints, Ints],
    delta: float,
    scorers: dict[str, Any],
) -> tuple[Trial, list[float], dict[str, str]]:
    """The figures, the scores, and the reason for each that the model lacks."""
    (train, test), model = rows, clone(model)
    X_train, X_test = take_rows(X, train), take_rows(X, test)
    start = time.perf_counter()
    model.fit(X_train, y[train])
    seconds = time.perf_counter() - start
    error = float(np.mean(np.ravel(model.predict(X_test)) != y[test]))
    bound, scores, lacks = np.nan, dict.fromkeys(scorers, np.nan), {}
    try:
        bound = get_certificate(model, delta=delta).bound
    except ValueError as refusal:
        lacks["bound"] = str(refusal)
    for what, scorer in scorers.items():
        try:
            scores[what] = float(scorer(model, X_test, y[test]))
        except (AttributeError, ValueError) as refusal:  # no probabilities, or too few classes
            lacks[what] = str(refusal)
    run = Trial(name, split, error, bound, _count_leaves(model), seconds)
    return run, list(scores.values()), lacks


def _count_leaves(model: Any) -> float:
    while isinstance((route := route_to(model)).fit, WrappedFit):
        model = route.fit.wrapped
    last = route.classifier
    return float(last.get_n_leaves()) if hasattr(last, "get_n_leaves") else np.nan
