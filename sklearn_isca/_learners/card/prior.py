"""The prior weights of scorecards. The proof is in ``doc/theory/scorecard.rst``.

A :class:`CardPrior` is made from the code book alone, so no weight depends on a counted row.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import cached_property

import numpy as np
from scipy.special import log_expit, logsumexp

from ..._arrays import Floats
from ..._binning.code_book import CodeBook
from ..._binning.histograms import bin_table
from ..._models.card import Card, Premise
from ..._models.splits import CategorySet, ColumnSplit, Cut, IsMissing
from ...bounds import Choice, Record, Weight
from ..cell_prior import require, require_encoder
from ..tree.set_prior import blind_log_weight
from .cuts import list_short_cuts
from .gains import gains_alone
from .logistic import fit_logistic

# Tuned for tightness. Any values give a true bound.
_ANOTHER_RULE, _ANOTHER_CONDITION = 0.9, 0.2  # chances
_EVEN_SHARE = 0.4  # of the weight of columns, and of cuts, that the reference rows do not tilt
_IS_MISSING = 0.2  # of a column's weight, if a reference row lacks its value
_SURPRISE = 0.02  # the least weight of what the reference rows speak against
_UNITS = 2.0 ** np.arange(-12, 2.5, 0.5)  # the log odds that a point may stand for
_SPREAD = 0.5  # of the points about their centre, in standard errors of the reference rows' fit


class CardPrior:
    def __init__(self, book: CodeBook) -> None:
        self.book, self.bins = book, list_short_cuts(book)

    def ledger(self, card: Card) -> list[Record]:
        """All but the pointers to new classes. It raises ``ValueError`` for a card of weight 0."""
        require_encoder(self.book, card.encoder)
        rules = _plain_form(card)
        lengths = list(map(len, rules))
        longest = max(lengths, default=1)
        sizes = -math.log(1 - _ANOTHER_RULE) - len(rules) * math.log(_ANOTHER_RULE)
        sizes -= math.log(1 - _ANOTHER_CONDITION) + (longest - 1) * math.log(_ANOTHER_CONDITION)
        sizes += len(rules) * math.log(longest)
        # Every order of the rules, and of a rule's conditions, is a draw that gives this card.
        conditions = sum(self.split_nats(split) for split in card.splits)
        conditions += sum(n * math.log(2) - math.lgamma(n + 1) for n in lengths if n > 1)
        conditions -= math.lgamma(len(rules) + 1)
        n_new = np.count_nonzero(card.possible_labels >= self.book.n_classes)
        return [
            Weight("number of rules and conditions", sizes),
            Weight("columns, cuts and category sets", max(conditions, 0.0)),
            Weight("points", max(self.points_nats(rules), 0.0)),
            Choice("threshold", card.n_cell_numbers + 1),
            Weight("classes", self.book.new_class_nats(int(n_new))),
        ]

    def split_nats(self, split: ColumnSplit) -> float:
        """The weights of all splits of all columns sum to at most 1."""
        first, stop = self.bins.offsets[split.column : split.column + 2].tolist()
        sizes, nats = self._counts[first:stop].sum(axis=1), self._column_nats[split.column]
        is_set, has_missing = self.bins.is_categorical[split.column], sizes[-1] > 0
        require(isinstance(split, CategorySet) == is_set, f"{split} does not suit its column")
        if isinstance(split, CategorySet):
            require(set(split.members) <= set(range(len(sizes) - 2)), "a category is not listed")
            inside = [*split.members, *[-1] * int(split.missing_left and has_missing)]
            nats -= blind_log_weight(len(sizes) - 2 + int(has_missing), len(inside))
            # Of the two sides of a partition, the set is more often the smaller.
            nats -= math.log(
                _larger(sizes.sum() - sizes[-2] - sizes[inside].sum(), sizes[inside].sum())
            )
            route = 1.0 if has_missing else _SURPRISE if split.missing_left else 1 - _SURPRISE
            return float(nats - math.log(route))
        is_missing = _IS_MISSING if has_missing else _SURPRISE
        if isinstance(split, IsMissing):
            return float(nats - math.log(is_missing))
        cuts = self.bins.edges[first : stop - 2].tolist()
        is_listed = isinstance(split, Cut) and split.threshold in cuts and not split.rounding_band
        require(is_listed, f"the reference rows do not offer {split}")
        assert isinstance(split, Cut)
        place = cuts.index(split.threshold)
        below = sizes[: place + 1].sum()
        left = 0.5 if has_missing else _larger(below, sizes.sum() - below)
        weight = _tilted(self._gains[first : stop - 2])[place] * (1 - is_missing)
        return float(nats - math.log(weight * (left if split.missing_left else 1 - left)))

    def points_nats(self, rules: Mapping[Premise, int]) -> float:
        """For given rules, the weights of all lists of whole points sum to 1.

        Each rule's points lie about its weight in a fit to the reference rows, in a common unit.
        """
        book, used = self.book, sorted({side.split.column for own in rules for side in own})
        blank = Card.uncounted(book.encoder, {(): 0, **rules}, 1)
        members = blank.meets(book.encoder.encode(book.table, np.array(used, dtype=int)).T, used)
        targets = (book.labels == 1) * 1.0
        fit = fit_logistic(members, np.zeros(len(members)), targets, np.ones(book.n_rows))
        spreads = _SPREAD * np.sqrt(np.linalg.inv(fit.hessian).diagonal()[1:])
        # A logistic distribution gives the range from a to b the chance F(b) F(-a) (1 - e^(a-b)).
        widths = _UNITS[:, None] / spreads
        middles = widths * np.array(list(rules.values())) - fit.weights[1:] / spreads
        log_chances = log_expit(middles + widths / 2) + log_expit(widths / 2 - middles)
        log_chances += np.log(-np.expm1(-widths))
        return float(math.log(len(_UNITS)) - logsumexp(log_chances.sum(axis=1)))

    @cached_property
    def _counts(self) -> Floats:
        """The reference rows, by flat bin and class."""
        book = self.book
        binned = bin_table(self.bins, book.encoder, book.table, book.labels, 2)
        return binned.count_all().table(0, len(self.bins.edges))

    @cached_property
    def _gains(self) -> Floats:
        return gains_alone(self.bins, self._counts)

    @cached_property
    def _column_nats(self) -> Floats:
        return -np.log(_tilted(np.maximum.reduceat(self._gains, self.bins.offsets[:-1])))


def _plain_form(card: Card) -> dict[Premise, int]:
    """The rules and points of the one card that stands for all with the same classifier and ranks.

    Its points rise with label 1, it has no base points, and a lone condition is a left side.
    """
    rules = {}
    for premise, points in zip(card.premises, card.points, strict=True):
        columns = [side.split.column for side in premise]
        require(columns == sorted(set(columns)), "a rule's columns repeat or are out of order")
        if len(premise) == 1 and not premise[0].left:
            premise, points = (premise[0]._replace(left=True),), -points
        require(premise not in rules, "two of its rules are the same")
        rules[premise] = points if card.positive else -points
    rules.pop((), None)
    return rules


def _tilted(gains: Floats) -> Floats:
    """Weights that sum to 1, and favour the options that gain most on the reference rows."""
    favour = gains + 0.1
    return np.asarray(_EVEN_SHARE / len(gains) + (1 - _EVEN_SHARE) * favour / favour.sum())


def _larger(own: float, other: float) -> float:
    """A weight for one of two sides that rises with its rows. Those of both sides sum to 1."""
    odds = ((own + 1) / (other + 1)) ** 4
    return _SURPRISE + (1 - 2 * _SURPRISE) * odds / (1 + odds)
