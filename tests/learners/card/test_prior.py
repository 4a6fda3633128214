"""The card's weights sum to at most 1, and no counted row moves them."""

import math
from dataclasses import replace
from itertools import chain, combinations, product

import numpy as np
import pandas as pd
import pytest

from sklearn_isca import ScorecardISCA
from sklearn_isca._binning.code_book import build_code_book
from sklearn_isca._input.table import read_table
from sklearn_isca._learners.card import prior as priors
from sklearn_isca._learners.card.prior import CardPrior
from sklearn_isca._models.card import Card, Side
from sklearn_isca._models.splits import CategorySet, Cut, IsMissing
from sklearn_isca.bounds import NamedRows, Weight
from tests.tables import loans


def small_prior(n_rows=40, gaps=True, columns=("number", "kind")):
    rng = np.random.default_rng(n_rows)
    X = pd.DataFrame({"number": rng.normal(size=50), "kind": rng.choice(list("abc"), 50)})
    X["flag"], X["constant"], X["word"] = rng.random(50) < 0.3, 1.0, "same"
    y = (X["number"] + (X["kind"] == "a") + rng.normal(size=50) > 0).to_numpy(np.int16)
    X = X.mask(rng.random(X.shape) < 0.1 * gaps)[list(columns)]
    table = read_table(X).take(np.arange(n_rows))
    return CardPrior(build_code_book(table, y[:n_rows], max_bins=3))


def all_splits(prior):
    for column, n_cuts in enumerate(prior.bins.n_cuts.tolist()):
        if prior.bins.is_categorical[column]:
            sets = chain(*(combinations(range(n_cuts), size) for size in range(n_cuts + 1)))
            yield from (CategorySet(column, *own) for own in product(sets, (False, True)))
        else:
            cuts = prior.bins.edges[prior.bins.offsets[column] :][:n_cuts].tolist()
            yield from (Cut(column, *own) for own in product(cuts, (False, True)))
            yield IsMissing(column)


def nats_of(prior, rules, positive=1):
    card = Card.uncounted(prior.book.encoder, rules, positive)
    return {record.what: record._line(1).nats for record in prior.ledger(card)}


@pytest.mark.parametrize("n_rows", [0, 1, 40])
@pytest.mark.parametrize("gaps", [False, True])
def test_the_weights_of_all_splits_sum_to_at_most_one(n_rows, gaps):
    def total(*columns):
        prior = small_prior(n_rows, gaps, columns)
        return sum(math.exp(-prior.split_nats(split)) for split in all_splits(prior))

    for column in "number", "kind", "flag", "constant", "word":
        assert total(column) <= 1 + 1e-12
    if n_rows == 40:
        assert total("number", "kind", "flag") == pytest.approx(1)


@pytest.mark.parametrize("n_rows", [0, 40])
def test_the_weights_of_all_points_sum_to_one(monkeypatch, n_rows):
    monkeypatch.setattr(priors, "_UNITS", np.array([1.0, 2.0]))  # so that few points hold it all
    prior = small_prior(n_rows)
    first, *_, last = ((Side(split, True),) for split in all_splits(prior))
    lists = product(range(-7, 8), repeat=2)
    total = sum(math.exp(-prior.points_nats({first: a, last: b})) for a, b in lists)
    assert 1 - 1e-4 < total <= 1


@pytest.mark.parametrize(("n_rules", "longest"), [(0, 1), (1, 1), (2, 1), (3, 1), (1, 2), (2, 2)])
def test_the_sets_of_rules_share_the_chance_of_their_size(monkeypatch, n_rules, longest):
    """Only draws that repeat a rule or a column are lost, and those are counted here."""
    monkeypatch.setattr(CardPrior, "points_nats", lambda *_: 0.0)
    prior = small_prior(columns=("flag", "constant"))
    splits = list(all_splits(prior))
    chance = {split: math.exp(-prior.split_nats(split)) for split in splits}
    premises = {(Side(split, True),): chance[split] / longest for split in splits}
    for a, b in combinations(splits, 2) if longest > 1 else ():
        for lefts in product((False, True), repeat=2) if a.column != b.column else ():
            premises[Side(a, lefts[0]), Side(b, lefts[1])] = 2 * chance[a] * chance[b] / 4 / longest
    total = drawn = 0.0
    for ordered in product(premises, repeat=n_rules):
        if len(set(ordered)) == n_rules and max(map(len, ordered), default=1) == longest:
            drawn += math.prod(premises[own] for own in ordered)
            nats = nats_of(prior, dict.fromkeys(ordered, 1))
            assert nats.pop("threshold") == math.log(n_rules + 2)
            del nats["classes"]
            total += math.exp(-sum(nats.values())) / math.factorial(n_rules)
    sizes = 0.1 * 0.9**n_rules * 0.8 * 0.2 ** (longest - 1)
    assert total == pytest.approx(sizes * drawn)
    assert 0 < drawn <= 1


def test_cards_with_one_plain_form_have_one_price():
    prior = small_prior()
    first, *_, last = all_splits(prior)
    a, b, not_b = (Side(first, True),), (Side(last, True),), (Side(last, False),)
    plain = nats_of(prior, {a: 3, b: -2})
    for rules in {b: -2, a: 3}, {a: 3, not_b: 2}, {(): 600, a: 3, b: -2}:
        assert nats_of(prior, rules) == pytest.approx(plain)
    assert nats_of(prior, {a: -3, b: 2}, positive=0) == pytest.approx(plain)
    assert nats_of(prior, {a: -3, b: 2})["points"] != pytest.approx(plain["points"])


def test_what_the_prior_cannot_draw_is_refused():
    prior = small_prior()
    cut = next(all_splits(prior))
    left, right = Side(cut, True), Side(cut, False)
    others = replace(cut, threshold=0.123), CategorySet(1, (3,), False), IsMissing(1)
    for rules in (
        {(left,): 1, (right,): 2},
        {(left, right): 1},
        *({(Side(split, True),): 1} for split in others),
    ):
        with pytest.raises(ValueError, match="cannot have produced"):
            nats_of(prior, rules)


def with_other_counted_rows(card, X, y):
    counted = card._record().counted_rows(X, y).split.counted
    other, labels = loans(len(y), seed=1)
    other = other.assign(debt=3 * other["debt"] + 1, job=other["job"].replace("clerk", "pilot"))
    other.loc[::3, "years"] = np.nan
    return X.mask(pd.Series(counted), other, axis=0), np.where(counted, labels[::-1], y)


@pytest.mark.usefixtures("one_key")
@pytest.mark.parametrize("max_conditions", [1, 2])
def test_no_counted_row_moves_the_price_of_a_fixed_card(max_conditions):
    X, y = loans(1200)
    card = ScorecardISCA(bound="full", max_conditions=max_conditions).fit(X, y)
    again = card._fit_again(*with_other_counted_rows(card, X, y), reprice=True)
    assert max(card._model_.lengths) == max_conditions
    assert again.certificate_.n_errors > card.certificate_.n_errors
    assert again.certificate_.ledger == card.certificate_.ledger
    assert sum(isinstance(record, Weight) for record in card.certificate_.ledger) == 4


@pytest.mark.usefixtures("one_key")
@pytest.mark.parametrize(
    "settings", [{}, {"scale": (600, 50, 20), "cost_matrix": [[0, 5], [1, 0]]}]
)
def test_no_held_out_row_moves_the_card_its_risks_or_its_ranges(settings):
    X, y = loans(1200)
    card = ScorecardISCA(**settings).fit(X, y)
    again = ScorecardISCA(**settings).fit(*with_other_counted_rows(card, X, y))
    assert again.generalization_bound_ > card.generalization_bound_
    stated, found = (own.certificate_.subject.model_fingerprint for own in (card, again))
    assert stated == found
    assert again._record().terms == card._record().terms


@pytest.mark.filterwarnings("ignore::sklearn_isca.InputWarning")
def test_classes_that_the_reference_rows_lack_are_named():
    X = np.random.default_rng(0).integers(2, size=(200, 3))
    card = ScorecardISCA(bound="full", reference_size=0).fit(X, X[:, 0])
    assert card.score(X, X[:, 0]) == 1
    assert NamedRows("named rows", 2, 2, 0) in card.certificate_.ledger
