"""The limit on the cost that a certificate leads with."""

import math
from dataclasses import replace

import numpy as np
import pytest

from sklearn_isca.bounds import Alternatives, certify, upper_limit
from sklearn_isca.bounds._costs import Costs
from sklearn_isca.bounds._tally import Tally

from .certificates import CERTIFICATES, COSTS, TALLIES

CERTIFICATE = certify([COSTS], n_samples=1000, n_errors=100, class_tallies=TALLIES)


def test_the_limit_is_a_sum_of_binomial_limits_and_pays_for_a_search():
    for count in 1, 7:
        level = math.log(0.05 / 2 / count)
        expected = upper_limit(100, 990, level) + 4 * upper_limit(40, 990, level)
        restated = CERTIFICATE.restate(alternatives=[Alternatives("matrices", count)])
        assert restated.cost_bound == pytest.approx(expected)
    assert CERTIFICATES["full"].cost_bound is None


def test_the_cost_leads():
    text = " ".join(str(CERTIFICATE).split())
    assert text.startswith("With probability at least 95%, the true mean cost of a row is at most")
    assert "5 for predicting no when the class is yes" in text
    assert "0.2626 on average, against 0.6061" in text
    assert repr(CERTIFICATE).startswith("Certificate(cost_bound=")


def test_named_rows_are_left_out_and_doubtful_ones_cost_the_most():
    labels, doubtful = np.array([0, 1, 1, 1]), np.array([0, 0, 1, 0], bool)
    tally = Tally.from_rows(labels, labels, doubtful=doubtful, named=[3])
    assert Costs.of(COSTS.matrix, tally).limit(-3)[1] == pytest.approx(5 / 3)


def test_counts_that_contradict_the_classes_are_refused():
    forged = replace(CERTIFICATE, ledger=(replace(COSTS, count=(540, 60, 0, 390)),))
    with pytest.raises(ValueError, match="contradict class_tallies"):
        forged.verify()
