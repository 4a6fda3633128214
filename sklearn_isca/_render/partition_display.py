"""The regions of a classifier on the plane of two columns."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from .._arrays import Array, Floats, Ints
from .._fits.record import TableFit, record_of
from .canvas import INK, axes_or_new, caption, class_colours, class_legend, tinted
from .plane import Axis, borders, plane_table, with_categories_of

_MOST_POINTS = 3000
_MOST_VALUES = 10**7  # of X that are read
_MOST_LEGEND_ENTRIES = 20


class PartitionDisplay:
    """Show what a classifier predicts across two columns, and the borders of its leaves.

    Make one with :meth:`from_estimator`.

    Attributes
    ----------
    response : ndarray of shape (n_vertical_steps, n_horizontal_steps)
        The predicted label in each cell of the grid, from the bottom left.
    ax_ : matplotlib Axes
        The drawing.
    figure_ : matplotlib Figure
        Its figure.
    surface_ : matplotlib AxesImage
        The coloured regions.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn_isca import GreedyTreeISCA, PartitionDisplay
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> tree = GreedyTreeISCA().fit(X, y)
    >>> display = PartitionDisplay.from_estimator(tree, X, y, features=(2, 3))
    >>> display.ax_.get_xlabel()
    'petal length (cm)'
    """

    response: Array
    _axes: tuple[Axis, Axis]
    _classes: Array
    _cells: Ints | None  # the leaf in each cell of the grid
    _points: Floats  # (rows, 2)
    _point_classes: Ints | None  # -1 for a label that the model lacks
    _is_slice: bool

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        y: Any = None,
        *,
        features: Any = None,
        grid_resolution: int = 400,
        ax: Any = None,
    ) -> Self:
        """Draw the regions of a fitted estimator, with up to 3,000 rows of ``X`` on top.

        Any further column is held at its median, or at its commonest category. The regions
        are then a slice, and a row may be predicted otherwise than the region under it.

        Parameters
        ----------
        estimator : estimator
            A fitted tree, histogram, perceptron or nearest-neighbour rule of this package.
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            Rows with the columns that ``fit`` saw. They set the range of the axes.
        y : array-like of shape (n_samples,), optional
            Their labels, to colour them.
        features : pair of int or str, optional
            The horizontal and the vertical column; either may hold categories. By default,
            the two most important, or else the first two.
        grid_resolution : int, default=400
            Steps along a numeric axis.
        ax : matplotlib Axes, optional
            Where to draw. By default, a new figure.

        Returns
        -------
        PartitionDisplay
            The display.
        """
        check_is_fitted(estimator)
        if not isinstance(fit := record_of(estimator), TableFit):
            raise TypeError(
                f"PartitionDisplay cannot read a {type(estimator).__name__}. For wrappers and "
                "pipelines, use sklearn.inspection.DecisionBoundaryDisplay."
            )
        if not isinstance(grid_resolution, Integral) or not 2 <= grid_resolution <= 4000:
            raise ValueError("grid_resolution must be an integer from 2 to 4000.")
        table, model = fit.read(X), fit.model
        names = [] if fit.feature_names is None else list(fit.feature_names)
        columns = _two_columns(estimator, names, features)
        size = min(table.n_rows, _MOST_POINTS, max(_MOST_VALUES // table.n_columns, 10))
        rows = np.random.default_rng(0).choice(table.n_rows, size, replace=False)
        sample = table.take(rows)
        encoder = with_categories_of(model.encoder, sample)
        encoded = encoder.encode(sample)
        axes = {
            column: Axis.across(
                encoder,
                column,
                caption(names[column]) if names else f"x[{column}]",
                encoder.encode(table, np.array([column]))[:, 0],
                int(grid_resolution),
            )
            for column in columns
        }
        plane = plane_table(encoder, encoded, axes)
        shape = -1, len(axes[columns[0]].centres)

        display = cls()
        display._classes = classes = fit.classes
        display.response = fit.model_classes[model.predict(plane)].reshape(shape)
        display._cells = model.apply(plane).reshape(shape) if hasattr(model, "apply") else None
        display._axes = axes[columns[0]], axes[columns[1]]
        display._points, display._point_classes = encoded[:, columns], None
        display._is_slice = table.n_columns > 2
        if y is not None:
            check_consistent_length(range(table.n_rows), y)
            places = {label: place for place, label in enumerate(classes.tolist())}
            labels = column_or_1d(y)[rows].tolist()
            display._point_classes = np.array([places.get(label, -1) for label in labels])
        return display.plot(ax)

    def plot(self, ax: Any = None) -> Self:
        """Draw the regions again.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            Where to draw. By default, a new figure.

        Returns
        -------
        PartitionDisplay
            This display.
        """
        ax = axes_or_new(ax, (7.2, 5))
        from matplotlib.collections import LineCollection

        horizontal, vertical = self._axes
        x, y = horizontal.position(horizontal.edges), vertical.position(vertical.edges)
        colours = class_colours(len(self._classes))
        places = self._classes.searchsorted(self.response)
        self.surface_ = ax.imshow(
            tinted(colours, 0.35)[places],
            extent=(x[0], x[-1], y[0], y[-1]),
            origin="lower",
            aspect="auto",
            interpolation="nearest",
        )
        lines = borders(places if self._cells is None else self._cells, x, y)
        ax.add_collection(
            LineCollection(list(lines), colors=INK, linewidths=0.7, zorder=3), autolim=False
        )
        self._draw_points(ax, colours)
        ax.set(xlim=(x[0], x[-1]), ylim=(y[0], y[-1]))
        horizontal.label(ax.xaxis)
        vertical.label(ax.yaxis)
        if len(colours) <= _MOST_LEGEND_ENTRIES:
            placement = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False}
            class_legend(ax, self._classes, colours, **placement)
        if self._is_slice:
            ax.set_title("other columns at their median or commonest value", fontsize="small")
        self.ax_, self.figure_ = ax, ax.figure
        return self

    def _draw_points(self, ax: Any, colours: Floats) -> None:
        rng = np.random.default_rng(0)
        x, y = (axis.scatter(v, rng) for axis, v in zip(self._axes, self._points.T, strict=True))
        places = np.full(len(x), -1) if self._point_classes is None else self._point_classes
        fills = np.vstack([0.85 * colours, np.full(3, 0.45)])[places]
        ax.scatter(x, y, c=fills, s=np.clip(8000 / len(x), 5, 22), linewidths=0)


def _two_columns(estimator: Any, names: list[str], features: Any) -> list[int]:
    n_columns = estimator.n_features_in_
    if n_columns < 2:
        raise ValueError("A plane needs two columns, and the estimator was fitted on one.")
    if features is None:
        importances = getattr(estimator, "feature_importances_", np.zeros(n_columns))
        return sorted(np.argsort(-importances, kind="stable")[:2].tolist())
    columns = []
    for feature in features if np.iterable(features) and not isinstance(features, str) else ():
        is_place = isinstance(feature, Integral) and -n_columns <= int(feature) < n_columns
        if not is_place and feature not in names:
            raise ValueError(f"features lists {feature!r}, and X has no such column.")
        columns.append(int(feature) % n_columns if is_place else names.index(feature))
    if len(columns) != 2 or columns[0] == columns[1]:
        raise ValueError("features must name two different columns.")
    return columns
