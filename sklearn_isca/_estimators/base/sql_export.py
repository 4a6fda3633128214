"""``export_sql``, for the estimators whose model fits in one SQL expression."""

from __future__ import annotations

from typing import Any

from sklearn.utils.validation import check_is_fitted

from ..._arrays import Array, Ints
from ..._input.schema import Schema


class SqlExportMixin:
    classes_: Array
    n_features_in_: int
    _class_places_: Ints
    _model_: Any
    _schema_: Schema

    def export_sql(self, *, dialect: str = "duckdb") -> str:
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
        from ..._export.sql.decisions import model_to_sql  # sqlglot is optional

        check_is_fitted(self)
        names = self._schema_.names or getattr(self, "feature_names_in_", None)
        if names is None:
            names = [f"x{column}" for column in range(self.n_features_in_)]
        labels = self.classes_[self._class_places_].tolist()
        return model_to_sql(self._model_, list(map(str, names)), labels, dialect)
