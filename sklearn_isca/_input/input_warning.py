"""The package's one class of warning about users' data."""

import inspect
import warnings

_PACKAGE = __name__.partition(".")[0]


class InputWarning(UserWarning):
    """The data are probably not what was meant, so the model or its bound may mislead.

    The message names the cause and the remedy. :ref:`input-warnings` lists the cases.

    Examples
    --------
    To stop at such data, or to silence the warning:

    >>> import warnings
    >>> from sklearn_isca import InputWarning
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", InputWarning)  # or "ignore"
    """


def warn_of_input(message: str) -> None:
    """Warn at the nearest calling line outside the package."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == _PACKAGE:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, InputWarning, stacklevel=level)
