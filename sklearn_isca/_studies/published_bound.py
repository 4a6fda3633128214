"""The sources' printed procedures, for comparison only."""

from typing import Any

from sklearn.base import clone


def published_bound(
    estimator: Any, X: Any, y: Any, *, procedure: str = "auto", **constants: Any
) -> float:
    """Give the number that a source's printed procedure gives. **It is no guarantee.**

    The source's own algorithm runs on all rows, and its formula is applied as printed. Each
    formula has a fault, which :ref:`published-bounds` explains. For a bound that holds, fit
    the estimator and read ``generalization_bound_``.

    Parameters
    ----------
    estimator : estimator
        It selects the algorithm, and supplies ``delta`` and its limits on size. It is neither
        fitted nor changed.
    X : array-like of shape (n_samples, n_features)
        Gat's greedy algorithms need finite numbers, and some need 0 and 1.
    y : array-like of shape (n_samples,)
        Class labels. Gat's greedy algorithms need two classes.
    procedure : str, default="auto"
        For :class:`GreedyTreeISCA` and :class:`ProjectionHistogramISCA`:

        - ``"full"``: Gat's section 4.5, on columns of 0 and 1. Its closed form is too low
          for nodes in the first shell.
        - ``"partial"``: section 8 for the tree and 6 for the histogram, on columns of 0 and 1.
          It miscounts the offspring, and holds at a laxer level than it states.
        - ``"continuous"``: section 10, for the tree. It is unproved.
        - ``"auto"``: ``"continuous"`` for a tree on other values than 0 and 1, else ``"partial"``.

        For :class:`BoundedPerceptron` and :class:`BoundedNearestNeighbor`:

        - ``"search_correct"`` or ``"auto"``: section 9. It drops the factors of its ghost sample,
          and is undefined once the training error is small; the result is then 1.

        For :class:`DyadicDecisionTreeClassifier`, a penalty of Nowak and Scott's slides:

        - ``"uniform"``, ``"density"`` or ``"adaptive"``. None pays for the column of a free
          split, or for a range read from the rows; no sample can vouch for a density bound.
        - ``"auto"``: the estimator's ``objective`` if it is one of these, else ``"adaptive"``.
    **constants
        What the source leaves open. Gat's sieve has ``shells=1000`` shells with equal shares of
        ``delta``; the first holds ``first=1`` nodes, and each is ``ratio=2`` times the one before.
        Section 9 also has ``eta``, a second chance of failure, by default equal to ``delta``.
        The slides have ``density_bound``, by default the estimator's.

    Returns
    -------
    float
        The printed figure. That of the slides may exceed 1.

    Examples
    --------
    >>> from sklearn_isca import GreedyTreeISCA, published_bound
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]] * 250, [0, 0, 1, 1] * 250
    >>> round(published_bound(GreedyTreeISCA(), X, y), 3)
    0.075
    """
    if isinstance(estimator, type) or not hasattr(estimator, "_published_bound"):
        raise TypeError(
            f"No source prints a bound for {estimator!r:.200}. Pass an instance of this package's "
            "trees, histogram, perceptron or nearest neighbour, outside any pipeline or search."
        )
    for name, rule in estimator._rules.items():
        rule.check(name, getattr(estimator, name))
    return float(clone(estimator)._published_bound(X, y, procedure, **constants))
