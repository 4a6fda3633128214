"""How many rows to collect, worked out before there are any."""

from __future__ import annotations

from bisect import bisect_left

from .._estimators.greedy_tree import GreedyTreeISCA
from .._parameters import FRACTION, NONE, integer, number, one_of
from .._sampling.sizes import holdout_rows
from ..bounds import Shortlist
from ..bounds._internal import counted_rows_needed, plain_tree_nats

_CUTS_IN_A_COLUMN = 254  # at the default max_bins

_RULES = {
    "target": FRACTION,
    "error": number(0),
    "n_leaves": integer(1, 10**9) | NONE,
    "n_features": integer(1) | NONE,
    "n_classes": integer(2),
    "complexity": number(0) | NONE,
    "bound": one_of("auto", "full", "holdout"),
    "delta": FRACTION,
    "power": FRACTION,
}


def rows_needed(
    target: float,
    *,
    error: float,
    n_leaves: int | None = None,
    n_features: int | None = None,
    n_classes: int = 2,
    complexity: float | None = None,
    bound: str = "auto",
    delta: float = 0.05,
    power: float = 0.9,
) -> int:
    """Estimate how many rows a fit needs for its bound to come out at ``target`` or below.

    This is a plan, and no guarantee: it supposes that the search finds a model that is as small
    and as accurate as you say.

    Parameters
    ----------
    target : float
        The limit on the error rate that you want to certify.
    error : float
        The true error rate that you expect of the model. It must be below ``target``.
    n_leaves : int, optional
        The size of the tree.
    n_features : int, optional
        How many columns it can choose from.
    n_classes : int, default=2
        How many classes there are.
    complexity : float, optional
        The model's price in nats, in place of the three sizes: for instance
        ``certificate_.complexity`` of a pilot fit. Sizes give the price under equal weights.
        That is usually cautious, since a fit pays less for what its reference rows favour.
    bound : {"auto", "full", "holdout"}, default="auto"
        As in :class:`GreedyTreeISCA`. A hold-out does not depend on the size of the model, so
        none is needed.
    delta : float, default=0.05
        The chance that the bound fails.
    power : float, default=0.9
        The chance that the count of errors is low enough to reach ``target``.

    Returns
    -------
    int
        Rows to pass to ``fit``, with those that its default settings leave out of the count.

    Examples
    --------
    To certify 5% with a tree of 8 leaves on 20 columns, if it errs on 2% of rows:

    >>> from sklearn_isca import rows_needed
    >>> rows_needed(0.05, error=0.02, n_leaves=8, n_features=20)
    10602
    >>> rows_needed(0.05, error=0.02, bound="holdout")
    992
    """
    arguments = locals()
    for name, rule in _RULES.items():
        rule.check(name, arguments[name])
    if error >= target:
        raise ValueError(
            f"No number of rows certifies target={target} for a model with error={error}: "
            "the error must be lower than the target."
        )
    if complexity is not None:
        if n_leaves is not None or n_features is not None:
            raise ValueError("Give complexity, or n_leaves and n_features, but not both.")
    elif bound == "holdout":
        complexity = Shortlist("models on the list", size=2, place=0).nats
    elif n_leaves is None or n_features is None:
        raise ValueError(f"bound={bound!r} needs n_leaves and n_features, or complexity.")
    else:
        complexity = plain_tree_nats(int(n_leaves), int(n_features) * _CUTS_IN_A_COLUMN, n_classes)
    needed = counted_rows_needed(*map(float, (target, error, complexity, delta, power)))

    def counted(n_rows: int) -> int:
        if bound == "holdout":
            return holdout_rows("auto", n_rows)
        return n_rows - GreedyTreeISCA(bound=bound)._plan().reference_size(n_rows)

    return bisect_left(range(100 * needed), needed, lo=2, key=counted)
