"""The methods ``export_sql`` and ``explain``. An estimator lists those that it offers."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from sklearn.utils.metaestimators import available_if

from ..._arrays import Array
from ..._description.describing import describe
from ..._description.shipped import shipped_fit
from ..._fits.record import is_ours
from ..._fits.route import descend


def export_sql(
    self: Any, *, dialect: str = "duckdb", output: str = "prediction", pos_label: Any = None
) -> str:
    """Write the classifier as one SQL expression, for ``SELECT <expression> FROM table``.

    It gives the answers of ``predict``, also for NULL, NaN, new categories and values on a
    cut, so the bound covers it. A wrapper gives its own decisions. See :ref:`sql`. This needs
    sqlglot.

    Parameters
    ----------
    dialect : str, default="duckdb"
        ``"duckdb"``, ``"postgres"`` or ``"sqlite"``. Ten other dialects are accepted with a
        warning, since the export is not tested on them.
    output : {"prediction", "probability", "rule", "points"}, default="prediction"
        The label; a column of ``predict_proba``; the number of the rule that :meth:`explain`
        gives, for a tree or a table; or a scorecard's total.
    pos_label : label, optional
        The class whose probability is wanted. By default, the estimator's own ``pos_label``, or
        else the second of two classes.

    Returns
    -------
    str
        An expression over the column names of ``fit``. Unnamed columns are ``x0``, ``x1``
        and so on.

    Raises
    ------
    ValueError
        If the model has no such output, or the dialect cannot express it exactly.
    """
    from ..._export.sql.decisions import write_sql  # sqlglot is optional

    return write_sql(self._record(), dialect, output, pos_label)


def explain(self: Any, X: Any) -> Array:
    """Say what decides each row. A wrapper explains its own decisions.

    For a tree or a table that is the row's rule, with one condition for each column. It mentions
    a missing value only where the row has one.

    Parameters
    ----------
    X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
        Rows with the columns that ``fit`` saw.

    Returns
    -------
    ndarray of str objects, of shape (n_samples,)
        A rule's conditions, class, training rows and number, and its error limit if it has one.
    """
    fit = shipped_fit(self._record())
    return describe(fit).explain(fit.read(X))


def if_wrapped_has(method: Callable[..., Any]) -> Any:
    """The method, for a wrapper that hands its rows straight to an estimator that has it."""

    def check(wrapper: Any) -> bool:
        stages = list(descend(getattr(wrapper, "estimator_", wrapper.estimator)))
        inner = stages[-1].estimator
        if any(hasattr(step, "transform") for stage in stages for _, step in stage.steps):
            raise AttributeError(f"{method.__name__} cannot follow the steps of a pipeline.")
        return is_ours(inner) and hasattr(inner, method.__name__)

    return available_if(check)(method)
