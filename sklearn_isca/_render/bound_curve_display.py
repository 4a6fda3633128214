"""Training error, bound and test error against the size of the model."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils import check_random_state

from .._fits.record import is_ours
from .canvas import axes_or_new

_PENALTIES = (0, 0.01, 0.03, 0.06, 0.1, 0.2, 0.3, 0.5, 1, 2, 4, 8, 16, 32, 64)


class BoundCurveDisplay:
    """Show what a larger model gains in accuracy, and what it costs in the bound.

    Parameters
    ----------
    sizes : array-like of shape (n_models,)
        The size of each model.
    train_errors : array-like of shape (n_models,)
        Its error rate on the training rows.
    bounds : array-like of shape (n_models,)
        Its bound.
    test_errors : array-like of shape (n_models,), optional
        Its error rate on other rows.
    penalties : array-like of shape (n_models,), optional
        The ``penalty`` that gave it. That of the lowest bound is marked.
    size_name : str, default="leaves"
        What ``sizes`` counts.

    Attributes
    ----------
    ax_ : matplotlib Axes
        The drawing.
    figure_ : matplotlib Figure
        Its figure.
    lines_ : list of matplotlib Line2D
        The bound, the test error if there is one, and the training error.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn_isca import BoundCurveDisplay, GreedyTreeISCA
    >>> X, y = load_iris(return_X_y=True)
    >>> display = BoundCurveDisplay.from_estimator(GreedyTreeISCA(), X, y, penalties=[0, 1])
    >>> bool(display.sizes[0] > display.sizes[1] and display.bounds[0] > display.bounds[1])
    True
    """

    def __init__(
        self,
        *,
        sizes: ArrayLike,
        train_errors: ArrayLike,
        bounds: ArrayLike,
        test_errors: ArrayLike | None = None,
        penalties: ArrayLike | None = None,
        size_name: str = "leaves",
    ) -> None:
        self.sizes = np.asarray(sizes)
        self.train_errors = np.asarray(train_errors)
        self.bounds = np.asarray(bounds)
        self.test_errors = None if test_errors is None else np.asarray(test_errors)
        self.penalties = None if penalties is None else np.asarray(penalties)
        self.size_name = size_name

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        y: Any,
        X_test: Any = None,
        y_test: Any = None,
        *,
        penalties: ArrayLike | None = None,
        ax: Any = None,
    ) -> Self:
        """Fit a clone for each ``penalty``, and draw the results.

        ``penalty`` is a :term:`free parameter`: these bounds all hold at once, so you may pick
        any of the models and keep its bound.

        Parameters
        ----------
        estimator : estimator
            A classifier of this package that has a ``penalty``. It is not changed.
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            The training rows.
        y : array-like of shape (n_samples,)
            Their labels.
        X_test : array-like, sparse matrix or data frame, optional
            Other rows, for the test error.
        y_test : array-like, optional
            Their labels.
        penalties : array-like, optional
            The values to try. By default, fifteen from 0 to 64.
        ax : matplotlib Axes, optional
            Where to draw. By default, a new figure.

        Returns
        -------
        BoundCurveDisplay
            The display, with its arrays in the order of ``penalties``.
        """
        settings = estimator.get_params(deep=False)
        if "penalty" not in settings or not is_ours(estimator):
            raise TypeError(
                f"The curve needs a certified classifier with a penalty, and "
                f"{type(estimator).__name__} is not one."
            )
        if (X_test is None) != (y_test is None):
            raise ValueError("Give both X_test and y_test, or neither.")
        values = np.asarray(_PENALTIES if penalties is None else penalties, dtype=np.float64)
        if values.ndim != 1 or len(values) == 0:
            raise ValueError("penalties must be a list of at least one number.")
        seed = settings["random_state"]
        if not isinstance(seed, Integral):  # `penalty` is free only if all fits count the same rows
            seed = check_random_state(seed).randint(2**31 - 1)

        sizes, train_errors, bounds, test_errors = [], [], [], []
        for penalty in values.tolist():
            model = clone(estimator).set_params(penalty=penalty, random_state=seed).fit(X, y)
            size_name, size = _size(model)
            sizes.append(size)
            train_errors.append(1 - model.score(X, y))
            bounds.append(model.generalization_bound_)
            if X_test is not None:
                test_errors.append(1 - model.score(X_test, y_test))
        return cls(
            sizes=sizes,
            train_errors=train_errors,
            bounds=bounds,
            test_errors=test_errors or None,
            penalties=values,
            size_name=size_name,
        ).plot(ax)

    def plot(self, ax: Any = None) -> Self:
        """Draw the curves.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            Where to draw. By default, a new figure.

        Returns
        -------
        BoundCurveDisplay
            This display.
        """
        ax = axes_or_new(ax, (6.4, 4.2))
        order = np.lexsort((-self.bounds, self.sizes))
        curves = [
            (self.bounds, "bound", "#D55E00", "o-"),
            (self.test_errors, "test error", "#0072B2", "s-"),
            (self.train_errors, "training error", "0.5", "^--"),
        ]
        self.lines_ = [
            ax.plot(self.sizes[order], rates[order], style, label=name, color=colour, ms=4)[0]
            for rates, name, colour, style in curves
            if rates is not None
        ]
        if self.penalties is not None:
            # Of equal bounds, the one nearest to the penalty that aims at it.
            best = np.lexsort((np.abs(self.penalties - 1), self.bounds))[0]
            label = f"lowest bound, at penalty={self.penalties[best]:g}"
            ring = {"ms": 11, "mfc": "none", "color": "#D55E00", "label": label}
            ax.plot(self.sizes[best], self.bounds[best], "o", **ring)
        _scale_sizes(ax, self.sizes)
        ax.set(xlabel=self.size_name, ylabel="error rate")
        ax.set_ylim(bottom=0)
        ax.spines[["top", "right"]].set_visible(False)
        ax.grid(alpha=0.25)
        ax.legend(frameon=False)
        self.ax_, self.figure_ = ax, ax.figure
        return self


def _size(model: Any) -> tuple[str, int]:
    if hasattr(model, "get_n_leaves"):
        return "leaves", model.get_n_leaves()
    return "corrections", model.n_updates_


def _scale_sizes(ax: Any, sizes: Any) -> None:
    from matplotlib import ticker

    if sizes.max() <= 12 * max(sizes.min(), 1):
        ax.xaxis.set_major_locator(ticker.MaxNLocator(integer=True, min_n_ticks=1))
        return
    ax.set_xscale("symlog", linthresh=1, linscale=0.3)
    steps = (1, 2, 5) if sizes.max() < 2000 else (1,)
    ticks = [0, *(step * 10**power for power in range(10) for step in steps)]
    ax.xaxis.set_major_locator(ticker.FixedLocator(ticks))
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.xaxis.set_minor_locator(ticker.NullLocator())
    ax.set_xlim(0.85 * sizes.min() if sizes.min() else -0.3, 1.15 * sizes.max())
