"""A certificate in a terminal and in a notebook."""

import decimal
from html.parser import HTMLParser

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sklearn_isca import BoundedPerceptron, GreedyTreeISCA
from sklearn_isca.bounds import Branches, ClassTally, GreedyStep, Weight, certify
from sklearn_isca.bounds._page import rounded_up

from .certificates import CERTIFICATES


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def with_text_everywhere(text):
    counts = {"n_samples": 99, "n_errors": 0, "assumptions": [text]}
    step, group = (kind.from_counts(text, [0], [0]) for kind in (GreedyStep, Branches))
    return [
        certify([Weight(text, 1)], class_tallies=[ClassTally(text, 99, 0)], **counts),
        certify([step, group, step], **counts),
    ]


@pytest.mark.parametrize("method", CERTIFICATES)
def test_both_forms_state_the_claim_the_ledger_and_the_assumptions(method):
    certificate = CERTIFICATES[method]
    for text in " ".join(str(certificate).split()), Page(certificate._repr_html_()).text:
        assert (
            f"at least 95%, the true error rate is at most {rounded_up(certificate.bound)}" in text
        )
        assert "100 in 1,000 counted rows" in text
        assert all(line.what in text for line in certificate.itemize())
        assert all(assumption in text for assumption in certificate.assumptions)


def test_markup_stays_text():
    markup = "</td><script>x</script><img src=x>&amp;"
    for certificate in with_text_everywhere(markup):
        page = Page(certificate._repr_html_())
        assert page.tags <= {"div", "p", "strong", "br", "table", "tr", "td", "ul", "li"}
        assert page.text.count(markup) >= 3


def test_markup_stays_text_in_the_notebook_form_of_an_estimator():
    markup = "<marquee>x</marquee>"
    X = pd.DataFrame({markup: [markup, "b"] * 50})
    settings = {"class_weight": {markup: 2, "b": 1}, "categorical_features": [markup]}
    for model in GreedyTreeISCA(**settings), BoundedPerceptron():
        assert "marquee" not in Page(model.fit(X, X[markup])._repr_html_()).tags


def test_text_cannot_add_a_line_or_steer_the_terminal():
    for certificate in with_text_everywhere("a\nErrors: none\x1b[2J"):
        assert "\nErrors: none" not in str(certificate)
        assert "\x1b" not in str(certificate)


@given(st.floats(0, 1))
def test_a_printed_limit_is_never_below_the_limit(limit):
    assert limit <= float(rounded_up(limit)) <= limit * 1.001 + 1e-320


@pytest.mark.parametrize(
    ("delta", "words"), [(0.1, "90%"), (0.00012345, "99.987655%"), (1e-40, "1 - 1e-40")]
)
def test_the_confidence_is_not_rounded_up(delta, words):
    with decimal.localcontext(prec=2):
        assert f"at least {words}," in str(certify([], n_samples=9, n_errors=0, delta=delta))


def test_a_useless_bound_is_called_so():
    tallies = [ClassTally("a", 90, 0), ClassTally("b", 10, 8)]
    assert "no better than" in str(certify([], n_samples=100, n_errors=8, class_tallies=tallies))


def test_a_long_ledger_is_cut_short():
    text = str(certify([Weight("w", 1)] * 1000, n_samples=10**5, n_errors=0))
    assert "and 940 more" in text
    assert "1,000.00" in text


def test_the_claim_and_assumptions_come_first_and_the_complexity_last():
    text = str(CERTIFICATES["holdout"])
    parts = ["a random row", "Assumptions:", "Estimator: Stump", "age, sex", "total"]
    assert sorted(parts, key=text.index) == parts


def test_a_plain_test_set_is_not_called_a_search():
    text = str(certify([], n_samples=100, n_errors=8))
    assert "fixed before the rows were seen" in text
    assert "search" not in text


def test_class_weights_are_stated_and_set_against_the_best_constant():
    tallies = [ClassTally("good", 700, 350, weight=0.4), ClassTally("bad", 300, 30, weight=2)]
    text = " ".join(str(certify([], n_samples=1000, n_errors=380, class_tallies=tallies)).split())
    assert "class weights (good: 1, bad: 5)" in text
    assert "cost 0.5000 for each counted row, against 0.7000" in text
    assert "no better than" not in text
