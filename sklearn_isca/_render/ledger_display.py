"""A bar for each line of a certificate's ledger."""

import math
from typing import Any, Self

from sklearn.utils.validation import check_is_fitted

from ..bounds import Certificate
from ..bounds._internal import rounded_up
from .canvas import INK, PLAIN, axes_or_new, caption, class_colours

_MOST_BARS = 20


class LedgerDisplay:
    """Show a certificate's complexity by component, as a bar for each.

    Parameters
    ----------
    certificate : Certificate
        Any certificate, such as one that was read from a file.

    Attributes
    ----------
    ax_ : matplotlib Axes
        The drawing.
    figure_ : matplotlib Figure
        Its figure.
    bars_ : matplotlib BarContainer
        A bar for each line of the ledger, and a last one for ``ln(1/delta)``.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn_isca import GreedyTreeISCA, LedgerDisplay
    >>> tree = GreedyTreeISCA().fit(*load_iris(return_X_y=True))
    >>> LedgerDisplay.from_estimator(tree).ax_.get_xlabel()
    'nats'
    """

    def __init__(self, certificate: Certificate) -> None:
        self.certificate = certificate

    @classmethod
    def from_estimator(cls, estimator: Any, *, ax: Any = None) -> Self:
        """Draw the ledger of a fitted estimator.

        Parameters
        ----------
        estimator : estimator
            Any fitted classifier of this package. For a pipeline or a search, pass the result
            of ``get_certificate`` to the constructor.
        ax : matplotlib Axes, optional
            Where to draw. By default, a new figure.

        Returns
        -------
        LedgerDisplay
            The display.
        """
        check_is_fitted(estimator)
        if not hasattr(estimator, "certificate_"):
            raise TypeError(
                f"{type(estimator).__name__} has no certificate_. For a pipeline or a search, "
                "call LedgerDisplay(get_certificate(fitted)).plot()."
            )
        return cls(estimator.certificate_).plot(ax)

    def plot(self, ax: Any = None) -> Self:
        """Draw the bars.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            Where to draw. By default, a new figure.

        Returns
        -------
        LedgerDisplay
            This display.

        Raises
        ------
        ValueError
            If the certificate is invalid.
        """
        certificate = self.certificate
        certificate.verify()
        lines = [(caption(line.what), line.nats) for line in certificate.itemize()]
        if len(lines) > _MOST_BARS:
            rest = lines[_MOST_BARS - 1 :]
            lines[_MOST_BARS - 1 :] = [(f"{len(rest):,} more", sum(nats for _, nats in rest))]
        lines.append((f"confidence, ln(1/{certificate.delta:g})", -math.log(certificate.delta)))
        names, nats = zip(*lines, strict=True)

        ax = axes_or_new(ax, (7, 1.3 + 0.35 * len(lines)))
        longest = max(filter(math.isfinite, nats))
        colours = [class_colours(1)[0]] * (len(lines) - 1) + ["0.75"]
        places = range(len(lines))
        self.bars_ = ax.barh(places, [min(value, longest) for value in nats], color=colours)
        ax.bar_label(self.bars_, [f"{value:,.1f}" for value in nats], padding=3, color=INK)
        ax.set_yticks(places, names, **PLAIN)
        ax.set(xlabel="nats", ylim=(len(lines) - 0.4, -0.6))
        ax.margins(x=0.12)
        ax.spines[["top", "right"]].set_visible(False)
        ax.set_title(
            f"Bound {rounded_up(certificate.bound)}, from {certificate.n_errors:,} errors "
            f"in {certificate.n_samples:,} rows",
            fontsize="medium",
        )
        self.ax_, self.figure_ = ax, ax.figure
        return self
