"""The method ``export_sql``. An estimator whose model describes itself lists it in its class."""

from __future__ import annotations

from typing import Any


def export_sql(self: Any, *, dialect: str = "duckdb") -> str:
    """Write the classifier as one SQL expression, for ``SELECT <expression> FROM table``.

    It gives the answers of ``predict``, also for NULL, NaN, new categories and values on a
    cut, so the bound covers it. See :ref:`sql`. This needs sqlglot.

    Parameters
    ----------
    dialect : str, default="duckdb"
        ``"duckdb"``, ``"postgres"`` or ``"sqlite"``. sqlglot's other dialects are accepted
        with a warning, since the export is not tested on them.

    Returns
    -------
    str
        An expression over the column names of ``fit``. Unnamed columns are ``x0``, ``x1``
        and so on.

    Raises
    ------
    ValueError
        If the dialect cannot express the model exactly. The message says why.
    """
    from ..._export.sql.decisions import write_sql  # sqlglot is optional

    return write_sql(self._record(), dialect)
