"""Check ``y`` and number its classes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.validation import column_or_1d

from .._arrays import Array, Ints
from .._limits import MAX_CLASSES, refuse_past
from .columns import CodedColumn
from .readers import read_array, without_int128

_BLOCK = 2**18  # rows at a time, so that nothing as large as `y` is made


def read_labels(y: Any, n_rows: int) -> tuple[Array, Ints]:
    """Return ``np.unique(y)``, and the place in it of each row's label."""
    if y is None:
        raise ValueError("This classifier requires y to be passed, but the target y is None.")
    if hasattr(y, "factorize") and not isinstance(y.dtype, np.dtype) and len(y) == n_rows > 0:
        codes, levels = y.factorize(use_na_sentinel=False)  # spares pandas a string for each row
        classes, places = read_labels(np.asarray(levels), len(levels))
        return classes, places[codes]
    values = _as_vector(without_int128(y))
    if len(values) != n_rows:
        raise ValueError(
            f"X and y have inconsistent numbers of samples: {n_rows} rows and {len(values)} labels."
        )
    return _number_objects(values) if values.dtype.kind == "O" else _number(values)


def read_predictions(answers: Any) -> tuple[Array, Ints]:
    """As ``read_labels``, but an answer may be any text, or missing, which gets the place -1."""
    try:
        return read_labels(answers, len(answers))
    except ValueError as error:
        values = np.asarray(answers, object if isinstance(answers, (list, tuple)) else None)
        has_gaps = (
            values.dtype.kind == "f" and np.isnan(values).any() and not (values % 1 > 0).any()
        )
        if values.ndim != 1 or not (values.dtype.kind in "OU" or has_gaps):
            raise ValueError(f"model.predict must give one class a row. {error}") from None
    column = read_array(values, "of predictions").coded()
    return np.array(column.levels, dtype=object), column.codes


def check_label_types(label: Any, model_classes: Sequence[Any]) -> None:
    """Text never equals a number, so every row would be an error."""
    if model_classes and all(isinstance(c, str) != isinstance(label, str) for c in model_classes):
        raise ValueError(
            f"y holds labels such as {label!r}, and the model predicts labels such as "
            f"{model_classes[0]!r}. Encode y as it was for the fit."
        )


def places_of(values: Sequence[Any], among: Sequence[Any]) -> Ints:
    """-1 for a value that is not there. A last entry leads from the place -1 to itself."""
    place_of = {value: place for place, value in enumerate(among)}
    return np.array([*(place_of.get(value, -1) for value in values), -1], dtype=np.int64)


def _as_vector(y: Any) -> Array:
    if isinstance(y, np.ma.MaskedArray) and np.ma.is_masked(y):
        raise _missing()
    if sparse.issparse(y):
        if min(y.shape) > 1 and y.ndim > 1:
            raise ValueError(
                f"y should be a 1d array of labels, and is sparse, of shape {y.shape}."
            )
        y = y.toarray().ravel()
    values = np.asarray(y)  # keeps nullable integers as integers, unlike scikit-learn's checks
    if isinstance(y, (list, tuple)) and values.dtype.kind == "U":
        _number_objects(np.array(y, dtype=object).ravel())  # a NaN would have become "nan"
    if values.dtype.kind == "c":
        raise ValueError("Complex data not supported: y holds complex numbers.")
    return values if values.ndim == 1 else np.asarray(column_or_1d(values, warn=True))


def _number(values: Array) -> tuple[Array, Ints]:
    blocks = [slice(start, start + _BLOCK) for start in range(0, len(values), _BLOCK)]
    classes = values[:0]
    codes = np.empty(len(values), dtype=np.int16)
    for block in blocks:
        own = values[block]
        if len(classes) == 2 and ((own == classes[0]) | (own == classes[1])).all():
            continue
        ordered = np.sort(own)
        classes = np.union1d(classes, ordered[np.append(True, ordered[1:] != ordered[:-1])])
        _check_classes(classes)
    for block in blocks:
        two = len(classes) <= 2  # much the commonest case, and ten times as fast
        codes[block] = values[block] != classes[0] if two else classes.searchsorted(values[block])
    return classes, codes


def _number_objects(values: Array) -> tuple[Array, Ints]:
    column = read_array(values, "y")
    assert isinstance(column, CodedColumn)
    if (column.codes < 0).any():
        raise _missing()
    if all(isinstance(level, str) for level in column.levels):
        levels = np.array(column.levels, dtype=object)
    elif all(isinstance(level, (int, float)) for level in column.levels):
        levels = np.array(column.levels)
    else:
        kinds = sorted({type(level).__name__ for level in column.levels})
        raise ValueError(f"Unknown label type: y holds {kinds}. Use all strings or all integers.")
    classes, places = np.unique(levels, return_inverse=True)
    _check_classes(classes)
    return classes, places.astype(np.int16)[column.codes]


def _check_classes(classes: Array) -> None:
    if (classes != classes).any():
        raise _missing()
    if classes.dtype.kind == "f":
        if np.isinf(classes).any():
            raise ValueError("Input y contains infinity, which is not a class label.")
        if (classes != np.round(classes)).any():
            raise ValueError(
                "Unknown label type: continuous. y holds fractions, as a regression target does; "
                "class labels are integers, booleans or strings."
            )
    refuse_past(len(classes), MAX_CLASSES, "classes or more", "Is y an identifier or a quantity?")


def _missing() -> ValueError:
    return ValueError("Input y contains NaN or missing labels. Drop those rows, or label them.")
