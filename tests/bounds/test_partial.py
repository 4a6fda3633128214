"""The partial search tree, fed by hand."""

import json
import math
import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from sklearn_isca.bounds import Branches, Certificate, Choice, GreedyStep, certify
from sklearn_isca.bounds._margins import GAP_UNITS, MARGINS, gap_noise
from sklearn_isca.bounds._partial import _place_nats

from ..coverage import most_failures
from ..learners.partial.problems import noisy_or

INEQUALITIES = ["binomial", "hoeffding"]


def kept(certificate, step=0):
    return round(math.exp(certificate.itemize()[step].nats))


def one_greedy_step(rng, chances, rows, inequality):
    """Rules that err independently, each with its own chance."""
    wrong = rng.random((len(chances), rows), dtype=np.float32) < chances[:, None]
    best = wrong.sum(axis=1).argmin()
    step = GreedyStep.from_errors("rule", wrong, best)
    return best, certify([step], n_samples=rows, n_errors=wrong[best].sum(), inequality=inequality)


def test_step_weights_sum_to_one():
    assert 0.999 < sum(math.exp(-_place_nats(index)) for index in range(10_000)) <= 1


def test_the_reports_margin_by_hand():
    rows, excess = 2000, np.arange(0, 1000, 5)
    step = GreedyStep.from_counts("step", excess, 0)
    certificate = certify([step, step], n_samples=rows, n_errors=300, inequality="hoeffding")
    spent = 0.0
    for index, weight in enumerate([1 / 4, 3 / 20]):
        level = 0.05 * weight / 2 * math.exp(-spent)
        count = (excess <= 4 * rows * math.sqrt(math.log(2 * 200 / level) / (2 * rows))).sum()
        assert kept(certificate, index) == count < 200
        spent += math.log(count)
    assert certificate.bound == pytest.approx(stats.beta.isf(level / count, 301, rows - 300))


def test_the_paired_margin_by_hand():
    roots = np.arange(40)
    step = GreedyStep.from_counts("step", (roots + 3) ** 2, 9, counts=np.where(roots > 20, 1e6, 1))
    certificate = certify([step], n_samples=2000, n_errors=300)
    offspring, nats = 21 + 19e6, -math.log(0.05 / 4 / 10)
    counts = [offspring]
    for _ in range(5):
        reach = math.sqrt(math.log(offspring) + nats) + gap_noise(nats + 2 * math.log(counts[-1]))
        counts.append((roots <= reach).sum())
    assert kept(certificate) == counts[-1] < counts[1]
    level = 0.05 / 4 * 0.8 / counts[-1]
    assert certificate.bound == pytest.approx(stats.beta.isf(level, 301, 2000 - 300))


def undercounts(inequality, runs=40, rows=2000, n_rules=40):
    """How often K falls short of |K*|, when most plausible rules lie at the very edge of it."""
    least = 0.1
    if inequality == "hoeffding":
        edge = least + 2 * math.sqrt(math.log(2 * n_rules / (0.05 / 4 / 2)) / (2 * rows))
    else:
        grid = np.linspace(least, 0.5, 10_000)
        gaps = np.sqrt(rows * grid * (1 - least)) - np.sqrt(rows * least * (1 - grid))
        edge = grid[gaps <= math.sqrt(math.log(n_rules / (0.05 / 4 / 10)))].max()
    chances = np.r_[least, np.full(29, edge - 1e-6), np.full(n_rules - 30, 0.5)]
    rng = np.random.default_rng(0)
    counts = np.array(
        [kept(one_greedy_step(rng, chances, rows, inequality)[1]) for _ in range(runs)]
    )
    assert counts.max() <= 30
    return (counts < 30).sum()


@pytest.mark.parametrize("inequality", INEQUALITIES)
def test_count_covers_the_plausible_offspring(inequality):
    assert undercounts(inequality) == 0


@pytest.mark.parametrize("inequality", INEQUALITIES)
def test_half_the_margin_would_not(inequality, monkeypatch):
    reach = MARGINS[inequality].reach
    monkeypatch.setattr(MARGINS[inequality], "reach", lambda *arguments: reach(*arguments) / 2)
    assert undercounts(inequality) > most_failures(40)


def failures(inequality, runs=100):
    rng, chances = np.random.default_rng(1), np.repeat([0.2, 0.45], [150, 30])
    results = [one_greedy_step(rng, chances, 600, inequality) for _ in range(runs)]
    return sum(certificate.bound < chances[best] for best, certificate in results)


@pytest.mark.parametrize("inequality", INEQUALITIES)
def test_coverage_among_many_equal_rules(inequality):
    assert failures(inequality) <= most_failures(100)


def test_counting_exact_ties_alone_would_fail(monkeypatch):
    monkeypatch.setattr(MARGINS["binomial"], "reach", lambda *arguments: 0.0)
    assert failures("binomial") > most_failures(100)


@pytest.mark.parametrize("inequality", INEQUALITIES)
def test_another_delta_is_a_recount(inequality):
    step = GreedyStep.from_counts("step", np.arange(50, 1000, 5), 50)
    counts = {"n_samples": 2000, "n_errors": 300, "inequality": inequality}
    certificate = certify([step], **counts)
    stored = Certificate.from_dict(json.loads(json.dumps(certificate.to_dict())))
    assert stored.verify()
    assert stored.restate(delta=1e-6) == certify([step], delta=1e-6, **counts)
    assert kept(stored.restate(delta=1e-6)) > kept(certificate)


def test_long_tallies_are_rounded_towards_the_chosen_offspring():
    rng = np.random.default_rng(0)
    excess, gained = np.append(0, rng.integers(0, 10**6, 5000)), rng.integers(0, 1000, 5001)
    step = GreedyStep.from_counts("step", gained + excess, gained)
    gaps = GAP_UNITS * (np.sqrt(gained + excess) - np.sqrt(gained))
    for true, tallies, counts in (
        (excess, step.excesses, step.excess_counts),
        (gaps, step.gaps, step.gap_counts),
    ):
        rounded = np.repeat(tallies, np.array(counts, dtype=int))
        assert len(tallies) <= 256
        assert (rounded <= np.sort(true)).all()
        assert (rounded >= 0.9 * np.sort(true) - 1).all()


def test_a_step_that_others_follow_pays_for_its_branch_alone():
    step = GreedyStep.from_counts("step", [0, 900], 0, counts=[64, 1000])
    groups = Branches.from_counts("bits", [0, 900], 0, counts=[2, 18])
    certificate = certify([step, groups, step], n_samples=2000, n_errors=300)
    assert [kept(certificate, 0), kept(certificate, 1)] == [2, 64]
    assert certificate.itemize()[0].detail == "64 plausible of 1,064 candidates, in 2 of 20 bits"


STEP, GROUPS = GreedyStep.from_counts("step", [0, 20], 0), Branches.from_counts("groups", 0, 0)


@pytest.mark.parametrize(
    ("ledger", "words"),
    [
        ([STEP, GROUPS], "between two"),
        ([GROUPS, STEP], "between two"),
        ([STEP, GROUPS, GROUPS, STEP], "between two"),
        ([STEP, Choice("column", 3)], "mixture"),
        ([GreedyStep.from_counts("step", [0, 101], 0)], "more rows than were counted"),
    ],
)
def test_ledgers_that_the_theorem_does_not_cover(ledger, words):
    with pytest.raises(ValueError, match=words):
        certify(ledger, n_samples=100, n_errors=10)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: GreedyStep.from_counts("step", [0, 3], [0, 4]), "exact minimum"),
        (lambda: GreedyStep.from_counts("step", [5, 3], [0, 1]), "chosen offspring must be among"),
        (lambda: GreedyStep.from_counts("step", [0.0, 0.5], 0), "numbers of rows"),
        (lambda: GreedyStep.from_counts("step", [0, 3], 0, counts=[1, 0]), "at least 1"),
        (lambda: GreedyStep.from_errors("step", [[True], [False]], 0), "exact minimum"),
        (lambda: GreedyStep.from_errors("step", [[1, 0]], 0), "boolean array"),
        (lambda: GreedyStep.from_errors("step", [[True]], 1), "chosen must be"),
        (lambda: GreedyStep("step", (0,), (2.0,), (0,), (1.0,)), "same offspring"),
    ],
)
def test_steps_that_are_refused(make, words):
    with pytest.raises(ValueError, match=words):
        make()


def test_the_tutorials_rule_list():
    pyplot = pytest.importorskip("matplotlib.pyplot")
    example = runpy.run_path(Path(__file__).parents[2] / "doc/examples/plot_own_search.py")
    pyplot.close("all")
    assert sorted(example["rules"]) == [(0, 1, 1), (1, 1, 1), (2, 1, 1)]
    assert 0.1 < example["partial"].bound < example["full"].bound - 0.005

    X_test, y_test = noisy_or(50_000, 8, seed=1000)
    n_failures = 0
    for seed in range(40):
        rules, certificate = example["fit_rule_list"](*noisy_or(100, 8, seed), 4)
        n_failures += certificate.bound < (example["predict"](rules, X_test) != y_test).mean()
    assert n_failures <= most_failures(40)
