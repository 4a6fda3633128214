"""The sentences that certificates list as assumed."""

from __future__ import annotations

from collections.abc import Iterable

from ._records import Groups, OrderCheck, Record

INDEPENDENT_ROWS = (
    "The rows are independent draws from the population that will be predicted: "
    "none was copied, oversampled or weighted."
)
INDEPENDENT_GROUPS = (
    "The groups are independent draws from the population that will be predicted. "
    "Rows within one group may depend on each other."
)
NOTHING_UPSTREAM = "No earlier step learnt anything from these rows."
BLIND_SETTINGS = (
    "The seed, the column types and the settings were chosen without looking at the data, "
    "except for tuning that the bound already covers."
)
STANDARD_ASSUMPTIONS = (INDEPENDENT_ROWS, NOTHING_UPSTREAM, BLIND_SETTINGS)

_ORDER_SAYS_NOTHING = (
    "The order of the rows says nothing about their values, since a fixed seed always sets "
    "the same positions aside."
)
_SEED_WAS_MIXED = (
    "The order of the rows follows their labels, or groups are interleaved, so a digest of that "
    "order was mixed into the seed. That is assumed to act as a fresh random seed, which "
    "simulations support and no proof does. With random_state=None no such assumption is needed."
)
_ORDER_WITHIN_GROUPS = (
    "Within a group, the order of the rows says nothing about their values, since a fixed seed "
    "spreads the counted rows evenly over the positions."
)


def assumptions_for(ledger: Iterable[Record], assumptions: Iterable[str]) -> list[str]:
    """These assumptions, as the ledger's records change them."""
    sentences, records = list(assumptions), list(ledger)
    has_groups = any(isinstance(record, Groups) for record in records)
    if has_groups:
        sentences = [INDEPENDENT_GROUPS if s == INDEPENDENT_ROWS else s for s in sentences]
    for record in records:
        if isinstance(record, OrderCheck):
            sentences.append(_SEED_WAS_MIXED if record.informative else _ORDER_SAYS_NOTHING)
            sentences += [_ORDER_WITHIN_GROUPS] * has_groups
    return sentences
