"""What the compression bound rests on, tested through ``fit`` with the keys held fixed."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from sklearn_isca import BoundedNearestNeighbor, BoundedPerceptron, SearchCorrectClassifier
from sklearn_isca._estimators.base import TableClassifier
from sklearn_isca._input.table import read_table
from sklearn_isca._learners.mistake_driven import loop, perceptron
from sklearn_isca._sampling import row_sets

from .problems import mixed, noisy, words

N_REFERENCE = 40
PERCEPTRON = BoundedPerceptron(max_updates=200)
LEARNERS = [
    PERCEPTRON,
    BoundedPerceptron(algorithm="plain", max_updates=200),
    BoundedNearestNeighbor(max_prototypes=N_REFERENCE),
    BoundedNearestNeighbor(max_prototypes=N_REFERENCE, metric="manhattan", algorithm="plain"),
]
WRAPPERS = [
    SearchCorrectClassifier(make_pipeline(StandardScaler(), SVC(C=10)), max_updates=24),
    SearchCorrectClassifier(ExtraTreesClassifier(3, warm_start=True), max_updates=24),
]


@pytest.fixture
def run(monkeypatch):
    """Fit with the rows in the order of their keys, and give every step with its mistakes."""

    def run(estimator, X, y, is_reference, chunk_size=64):
        steps = []

        def keep_last(judge, candidates, *_):
            steps.extend(candidates)
            return steps[-1]

        def in_order(stream, order, _):
            vars(stream).update(order=np.arange(len(order)), chunk_size=chunk_size)

        monkeypatch.setattr(loop.CheckpointSelector, "keep_best", keep_last)
        monkeypatch.setattr(loop.Stream, "__init__", in_order)
        monkeypatch.setattr(row_sets, "draw_rows", lambda *_: np.flatnonzero(is_reference))
        fitted = clone(estimator).set_params(reference_size=int(is_reference.sum())).fit(X, y)
        return fitted, steps

    return run


def labels_of(fitted, step, X):
    if not isinstance(fitted, TableClassifier):
        return step.model.predict(X)
    return fitted.classes_[fitted._class_places_[step.model.predict(read_table(X))]]


def every_tenth(n_rows):
    return np.arange(n_rows) % 10 == 3


def steps_that_change(run, estimator, X, y):
    is_reference = every_tenth(len(y))
    fitted, steps = run(estimator, X, y, is_reference)
    assert len(steps) >= 3
    changed = []
    for number, (step, wrong) in enumerate(steps):
        kept = is_reference | wrong
        kept[step.picked] = True
        assert not kept.all()
        refitted, again = run(estimator, X[kept], y[kept], is_reference[kept])
        same = again[min(number, len(again) - 1)][0]
        if not (
            np.array_equal(np.flatnonzero(kept)[same.picked], step.picked)
            and np.array_equal(labels_of(refitted, same, X), labels_of(fitted, step, X))
        ):
            changed.append(number)
    return changed


@pytest.mark.parametrize("estimator", LEARNERS + WRAPPERS, ids=repr)
@pytest.mark.parametrize("n_classes", [2, 3])
def test_deleting_rows_that_are_right_and_unused_changes_nothing(run, estimator, n_classes):
    assert steps_that_change(run, estimator, *noisy(10 * N_REFERENCE, 4, n_classes)) == []


@pytest.mark.parametrize("estimator", LEARNERS[::2], ids=repr)
def test_the_same_on_strings_missing_values_and_sparse_rows(run, estimator):
    X, y = words(10 * N_REFERENCE)
    assert steps_that_change(run, estimator, sparse.csr_array(X), y) == []
    X, y = mixed(10 * N_REFERENCE)
    y[::7] = "no"
    assert steps_that_change(run, estimator, X, y) == []


def test_the_same_under_a_limit_on_the_passes(run, monkeypatch):
    unlimited = loop.run
    monkeypatch.setattr(loop, "run", lambda learner, plan, _: unlimited(learner, plan, 2))
    X, y = noisy(10 * N_REFERENCE)
    assert run(PERCEPTRON, X, y, every_tenth(len(y)))[0].n_updates_tried_ < 200
    assert steps_that_change(run, PERCEPTRON, X, y) == []


def test_the_same_when_a_batch_closes_short(run, monkeypatch):
    estimator = SearchCorrectClassifier(SVC(C=100), max_updates=200)
    X, y = noisy(10 * N_REFERENCE, noise=0)
    full = loop.plan_checkpoints(200, ratio=2, length=8, has_start=True)
    # The plan reads the size of the table, which the proof holds constant.
    monkeypatch.setattr(loop, "plan_checkpoints", lambda *_, **__: full)
    steps = run(estimator, X, y, every_tenth(len(y)))[1]
    assert any(len(step.picked) not in full for step, _ in steps)
    assert steps_that_change(run, estimator, X, y) == []


def test_a_start_from_counted_rows_is_caught(run, monkeypatch):
    honest = perceptron.Perceptron.__init__

    def leak(learner, training, **settings):
        book = replace(training.book, table=training.table, labels=training.labels)
        honest(learner, replace(training, book=book), **settings)

    monkeypatch.setattr(perceptron.Perceptron, "__init__", leak)
    assert steps_that_change(run, PERCEPTRON, *noisy(10 * N_REFERENCE))


@pytest.mark.parametrize("estimator", LEARNERS + WRAPPERS, ids=repr)
def test_rows_past_the_last_pick_leave_no_trace(run, estimator):
    """Not even through the list of classes."""
    X, y = noisy(10 * N_REFERENCE)
    y, is_reference = 2 * y, every_tenth(len(y))
    fitted, steps = run(estimator, X, y, is_reference)
    step = steps[1][0]
    later = (np.arange(len(y)) >= step.position) & ~is_reference
    assert later.sum() > 100
    X_other, y_other = X.copy(), y.copy()
    X_other[later], y_other[later] = 1e6 * X[later], np.resize([-1, 1, 5], later.sum())
    refitted, again = run(estimator, X_other, y_other, is_reference)
    assert np.array_equal(labels_of(refitted, again[1][0], X), labels_of(fitted, step, X))


@pytest.mark.parametrize("estimator", LEARNERS, ids=repr)
def test_chunks_change_nothing(run, estimator):
    X, y = noisy(10 * N_REFERENCE, 7)
    runs = [run(estimator, X, y, every_tenth(len(y)), size)[1] for size in (3, 1000)]
    for (one, one_wrong), (other, other_wrong) in zip(*runs, strict=True):
        assert np.array_equal(one.picked, other.picked)
        assert one.position == other.position
        assert np.array_equal(one_wrong, other_wrong)


@pytest.mark.parametrize("estimator", LEARNERS + WRAPPERS, ids=repr)
def test_penalty_and_delta_leave_the_candidates_alone(run, estimator):
    X, y = noisy(10 * N_REFERENCE)
    settings = [{"penalty": 0}, {"penalty": 5, "delta": 0.001}]
    runs = [run(clone(estimator).set_params(**s), X, y, every_tenth(len(y))) for s in settings]
    assert runs[0][0].certificate_.ledger == runs[1][0].certificate_.ledger
    for (_, one), (_, other) in zip(runs[0][1], runs[1][1], strict=True):
        assert np.array_equal(one, other)
