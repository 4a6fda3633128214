"""Candidates that a search does not pay for must share their counted rows and their weights."""

from dataclasses import replace

import joblib
import numpy as np
import pytest
from sklearn.base import clone
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sklearn_isca
from sklearn_isca import BoundedPerceptron, GreedyTreeISCA, ScorecardISCA, get_certificate
from sklearn_isca._compose.searches import _family
from sklearn_isca._estimators.base import CertifiedClassifier, TableClassifier
from sklearn_isca._fits.record import record_of
from sklearn_isca._input.table import read_table
from sklearn_isca._learners.mistake_driven.loop import CheckpointSelector
from sklearn_isca._sampling.row_split import RowDraw
from sklearn_isca.bounds import Weight
from sklearn_isca.bounds._records import Adjustment
from tests.validity.routes import MODES, ROUTES
from tests.validity.thresholds import ROUTES as THRESHOLDS

# One at a time. Those that a search would pay for are left out of the family.
OTHER_VALUES = {
    "penalty": [0, 1e-6, 0.1, 1, 4, 1000, 2000],
    "delta": [1e-6, 0.5],
    "criterion": ["gini", "error"],
    "class_weight": ["balanced"],
    "max_depth": [2],
    "max_leaf_nodes": [3],
    "min_samples_leaf": [5],
    "min_samples_split": [0.5],
    "teacher": [GaussianNB()],
    "monotonic_cst": [[1, -1]],
    "refine_proba": [True],
    "lookahead": [2],
    "max_bins": [4],
    "max_bits": [1],
    "max_rules": [1],
    "max_conditions": [2],
    "max_points": [2],
    "scale": [(600, 50, 20)],
    "objective": ["linear"],
    "density_bound": [2],
    "max_cuts": [2],
    "max_cells": [100],
    "reference_size": [30],
    "n_jobs": [2],
    "verbose": [1],
}


def sample(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 12, (160, 2)).astype(float)
    return X, ((X @ [1, 0.7] > 10) ^ (rng.random(160) < 0.1 + 0.05 * (seed % 4))).astype(int)


SAMPLES = [sample(seed) for seed in range(12)]
# Thin stripes without noise, where a list's rougher model can beat its smoother one.
SAMPLES += [(X, X[:, 0] == X[:, 1] // 4 * 4) for X, _ in SAMPLES]
PROBE = np.mgrid[:12, :12].reshape(2, -1).T + 0.1


@pytest.fixture
def fit(monkeypatch):
    """Fit, and return the rows that each theorem counted, and the models that were on offer."""
    seen, certify, hold_out = {}, CertifiedClassifier._certify, TableClassifier._hold_out

    keep_best, split = CheckpointSelector.keep_best, RowDraw.split

    def spy_on_run(self, steps, *more):
        def spy():
            for place, (step, wrong) in enumerate(steps):
                seen["step", place] = step.picked.tolist(), step.position, wrong.tolist()
                yield step, wrong

        seen["steps that share delta"] = self.n_checkpoints, self.n_sequences
        return keep_best(self, spy(), *more)

    def spy_on_list(self, listed, training):
        seen["listed models"] = [each.model.predict(read_table(PROBE)).tolist() for each in listed]
        return hold_out(self, listed, training)

    def spy_on_split(self, rows, *more):
        drawn = split(self, rows, *more)
        seen.setdefault("counted rows", []).append((drawn.counted.tolist(), drawn.order_seed))
        return drawn

    def spy_on_theorem(self, *arguments, **more):
        certificate = certify(self, *arguments, **more)
        seen["counted rows"].append(certificate.method)
        return certificate

    def fit(model, X, y):
        seen.clear()
        model.fit(X, y)
        return dict(seen)

    monkeypatch.setattr(CertifiedClassifier, "_certify", spy_on_theorem)
    monkeypatch.setattr(RowDraw, "split", spy_on_split)
    monkeypatch.setattr(TableClassifier, "_hold_out", spy_on_list)
    monkeypatch.setattr(CheckpointSelector, "keep_best", spy_on_run)
    return fit


def family_of(model):
    candidates = [
        clone(model).set_params(**{name: value})
        for name in model.get_params(deep=False)
        for value in OTHER_VALUES.get(name, [])
    ]
    return [clone(model), *(other for other in candidates if _family(other) == _family(model))]


def facts(model):
    """Pairs of a question and its answer. No two members of a family may answer differently."""
    method, classifier = model.certificate_.method, model.predict(PROBE).tolist()
    ledger = [record for record in model.certificate_.ledger if not isinstance(record, Adjustment)]
    if method in ("full", "adaptive"):  # any search may pick the model, but not its price
        prices = np.hstack([getattr(record, "nats", 0) for record in ledger]).round(9).tolist()
        yield ("price of", method, joblib.hash(model._model_)), prices
    elif method == "holdout":  # only the place on one list may change
        yield "length of the list", ledger[0].size
        yield ("model at place", ledger[0].place), classifier
    elif method == "partial":  # only the stop on one path
        yield from ((("step", place), record) for place, record in enumerate(ledger))
        yield ("model after", len(ledger)), classifier
    else:  # only the step that is kept, of the one run that `fit` has recorded
        assert method in ("compression", "waiting_time")


def check_family(model, fit):
    """Go on until a sample makes the members choose different classifiers."""
    if isinstance(model, ScorecardISCA) and model.bound == "holdout":  # its list holds one card
        assert check_on(SAMPLES[0], family_of(model), fit) == 1
    else:
        assert any(check_on(rows, family_of(model), fit) > 1 for rows in SAMPLES)


def check_on(rows, family, fit):
    answers = {}
    for member in family:
        seen = fit(member, *rows)
        for question, answer in [*seen.items(), *facts(member)]:
            assert answers.setdefault(question, answer) == answer, f"they differ in {question}"
    return len({member.predict(PROBE).tobytes() for member in family})


@pytest.mark.parametrize("model", MODES.values(), ids=MODES)
def test_a_family_shares_one_event(model, fit):
    assert {0, 1000} <= {member.penalty for member in family_of(model)}
    assert model._free_parameters() & set(model.get_params()) <= set(OTHER_VALUES)
    check_family(model, fit)


def test_every_estimator_and_mode_is_on_the_list():
    exported = [getattr(sklearn_isca, name) for name in sklearn_isca.__all__]
    kinds = {k for k in exported if isinstance(k, type) and issubclass(k, CertifiedClassifier)}
    assert kinds <= {type(route.model) for route in [*ROUTES.values(), *THRESHOLDS.values()]}
    theorems = ("auto", "full", "partial", "adaptive", "compression", "waiting_time", "holdout")
    for kind in kinds:
        listed = {getattr(model, "bound", None) for model in MODES.values() if type(model) is kind}
        assert listed or "penalty" not in kind._rules
        if "bound" in kind._rules:
            assert listed == set(filter(kind._rules["bound"].accepts, theorems))


def rows_read_penalty(original):
    return lambda self: original(self)._replace(reference_size=lambda _: 40 + (self.penalty > 1))


def list_reads_penalty(original):
    return lambda self, training: original(self, training)[:: -1 if self.penalty > 1 else 1]


def price_reads_penalty(original):
    def search(self, training):
        found = original(self, training)
        return replace(found, ledger=[*found.ledger, Weight("more", 1 / (1 + self.penalty))])

    return search


def calls_free(name):
    return lambda original: lambda self: {"penalty", name}


@pytest.mark.parametrize(
    ("settings", "method", "fault", "words"),
    [
        ({}, "_plan", rows_read_penalty, "counted rows"),
        ({"bound": "holdout"}, "_shortlist", list_reads_penalty, "listed models"),
        ({"bound": "full"}, "_search", price_reads_penalty, "price of"),
        ({}, "_free_parameters", calls_free("reference_size"), "counted rows"),
        ({"bound": "holdout"}, "_free_parameters", calls_free("max_depth"), "listed models"),
        (
            {"bound": "partial", "criterion": "error"},
            "_free_parameters",
            calls_free("max_bins"),
            "step",
        ),
    ],
)
def test_a_planted_fault_is_caught(settings, method, fault, words, fit, monkeypatch):
    monkeypatch.setattr(GreedyTreeISCA, method, fault(getattr(GreedyTreeISCA, method)))
    with pytest.raises(AssertionError, match=f"^they differ in .*{words}"):
        check_family(GreedyTreeISCA(**settings), fit)


def test_a_run_that_reads_the_penalty_is_caught(fit, monkeypatch):
    monkeypatch.setattr(BoundedPerceptron, "_most_updates", lambda self, _: 90 + (self.penalty > 1))
    with pytest.raises(AssertionError, match=r"^they differ in .*step"):
        check_family(BoundedPerceptron(), fit)


@pytest.mark.parametrize("model", MODES.values(), ids=MODES)
@pytest.mark.usefixtures("one_key")
def test_a_scaler_changes_nothing_or_is_refused(model):
    scaled = make_pipeline(StandardScaler(), clone(model)).fit(*SAMPLES[0])
    is_proved = record_of(scaled[-1]).certificate.method in ("full", "holdout") and hasattr(
        model, "plot"
    )
    ignores_scale = getattr(model, "algorithm", None) in ("averaged", "edited")
    reads_units = (
        isinstance(model, ScorecardISCA)
        or getattr(model, "leaf_degree", 0)
        or getattr(model, "max_terms", 1) != 1
        or (getattr(model, "teacher", None) is not None and model.bound == "holdout")
    )
    if reads_units or not (is_proved or ignores_scale):
        with pytest.raises(ValueError, match="scales that 'standardscaler' learnt"):
            get_certificate(scaled)
        return
    bare = clone(model).fit(*SAMPLES[0])
    assert get_certificate(scaled).bound == pytest.approx(bare.generalization_bound_)
    np.testing.assert_array_equal(scaled.predict(PROBE), bare.predict(PROBE))
