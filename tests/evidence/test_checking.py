"""Forgeries here are careful: the fingerprint and the arithmetic are made to agree again."""

import copy
import pickle
import subprocess
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.ensemble import GradientBoostingClassifier, HistGradientBoostingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import sklearn_isca as isca
from sklearn_isca import check_certificate
from sklearn_isca._estimators.base import CertifiedClassifier
from sklearn_isca._estimators.base.split_table import SplitTable
from sklearn_isca._estimators.base.subject import describe_settings, fingerprint_model
from sklearn_isca._evidence.checking import FORMATS_OF_RELEASES, examine
from sklearn_isca._models.splits import Cut, WeightedSum
from sklearn_isca._persistence.saving import FORMAT_VERSION
from sklearn_isca.bounds import Weight
from sklearn_isca.bounds._internal import Costs, costs_in

from ..persistence import make_saved

Greedy, Table = isca.GreedyTreeISCA, isca.ProjectionHistogramISCA
Dyadic, Neighbor = isca.DyadicDecisionTreeClassifier, isca.BoundedNearestNeighbor
Card, COSTS = isca.ScorecardISCA, [[0, 3], [1, 0]]
REPRICED = {
    "greedy": Greedy(),
    "for costs": Greedy(cost_matrix=COSTS, max_leaf_nodes=6),
    "named rows": Greedy(max_bins=None, reference_size=10),
    "sums": Greedy(max_terms=2),
    "weighted": Greedy(class_weight="balanced", random_state=None),
    "taught": Greedy(teacher=LogisticRegression(), refine_proba=True, monotonic_cst=[-1, 0, 0, 0]),
    "table": Table(),
    "card": Card(bound="full", monotonic_cst=[-1, 0, 0, 0]),
    "card for costs": Card(bound="full", cost_matrix=COSTS, scale=(600, 50, 20), pos_label="high"),
    "dyadic": Dyadic(max_depth=4),
    "adaptive": Dyadic(max_depth=4, bound="adaptive"),
    "polynomial": Dyadic(max_depth=1, leaf_degree=1),
}
REPLAYED = {
    "greedy hold-out": Greedy(bound="holdout"),
    "taught hold-out": Greedy(teacher=DecisionTreeClassifier(max_features=2), bound="holdout"),
    "greedy partial": Greedy(bound="partial", criterion="error", max_bins=8, max_leaf_nodes=4),
    "card hold-out": Card(cost_matrix=COSTS, max_conditions=2),
    "table hold-out": Table(bound="holdout"),
    "table partial": Table(bound="partial", criterion="error", max_bins=8, max_bits=2),
    "dyadic hold-out": Dyadic(max_depth=4, bound="holdout"),
    "perceptron": isca.BoundedPerceptron(random_state=None),
    "waiting time": isca.BoundedPerceptron(bound="waiting_time", reference_size=0),
    "neighbor": Neighbor(penalty=0.3, reference_size=20, max_prototypes=60),
    "neighbor hold-out": Neighbor(bound="holdout"),
}
WRAPPERS = {
    "hold-out": isca.HoldoutCertifier(DecisionTreeClassifier(max_depth=4), random_state=None),
    "stages": isca.HoldoutCertifier(GradientBoostingClassifier(n_estimators=8), choose_stage=True),
    "refitted": isca.SearchCorrectClassifier(DecisionTreeClassifier(), max_updates=6),
    "threshold": isca.CertifiedThresholdClassifier(LogisticRegression(), target=0.8),
    "selective": isca.SelectiveClassifier(LogisticRegression(), max_error=0.1),
}
ESTIMATORS = REPRICED | REPLAYED | WRAPPERS
WITH_CUTS = [name for name, each in ESTIMATORS.items() if isinstance(each, (Greedy, Table, Dyadic))]
WITH_COSTS = [name for name, each in ESTIMATORS.items() if getattr(each, "cost_matrix", None)]


def rows(seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(1, 9, (900, 4))
    return X, np.where(X[:, 0] + X[:, 1] + 0.5 * rng.normal(size=900) > 10, "high", "low")


X, Y = rows()


@cache
def _fitted(name):
    return clone(ESTIMATORS[name]).fit(X, Y)


def fitted(name):
    return copy.deepcopy(_fitted(name))


def forge_certificate(model, **fields):
    certificate = model.certificate_ = replace(model.certificate_, **fields)._recomputed()
    model.generalization_bound_ = certificate.bound
    model.class_bounds_ = certificate.class_bounds and np.array(certificate.class_bounds)
    return model


def forge_model(model, **fields):
    model._model_ = replace(model._model_, **fields)
    subject = replace(
        model.certificate_.subject, model_fingerprint=fingerprint_model(model._model_)
    )
    return forge_certificate(model, subject=subject)


def forge_split(model, kind, change):
    splits = list(model._model_.splits)
    place = next(place for place, split in enumerate(splits) if isinstance(split, kind))
    splits[place] = replace(splits[place], **change(splits[place]))
    return forge_model(model, splits=tuple(splits))


def refused(model, match="fails its check", X=X, y=Y, groups=None):
    with pytest.raises(ValueError, match=match):
        check_certificate(model, X, y, groups)


def test_every_estimator_is_listed():
    public = [getattr(isca, name) for name in isca.__all__]
    kinds = {k for k in public if isinstance(k, type) and issubclass(k, CertifiedClassifier)}
    assert kinds == set(map(type, ESTIMATORS.values()))


@pytest.mark.parametrize("name", ESTIMATORS)
def test_a_true_certificate_passes_and_the_model_is_left_alone(name):
    model = _fitted(name)
    before = model.__getstate__()["checksum"]
    assert check_certificate(model, X, Y) is True
    assert model.__getstate__()["checksum"] == before


def test_it_passes_in_another_process(tmp_path):
    columns, y = make_saved.draw(500, seed=0)["mixed"]
    frame = pd.DataFrame(columns)
    cases = [(_fitted(name), X, Y) for name in ESTIMATORS]
    cases += [(kind().fit(frame, y), frame, y) for kind in (Greedy, Table, Dyadic, Neighbor)]
    (tmp_path / "cases").write_bytes(pickle.dumps(cases))
    script = (
        "import pickle, sys, sklearn_isca\n"
        "cases = pickle.load(open(sys.argv[1], 'rb'))\n"
        "print(sum(sklearn_isca.check_certificate(*case) for case in cases))"
    )
    command = [sys.executable, "-c", script, tmp_path / "cases"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.stdout.strip() == str(len(cases)), result.stderr


@pytest.mark.parametrize("name", ["greedy", "table", "dyadic", "perceptron", "neighbor"])
def test_the_container_does_not_matter(name):
    assert check_certificate(_fitted(name), sparse.csr_array(X), pd.Series(Y))


@pytest.mark.parametrize("name", REPRICED)
def test_no_search_is_run_where_the_bound_covers_any(name, monkeypatch):
    model = _fitted(name)
    monkeypatch.setattr(type(model), "_search", None)
    assert check_certificate(model, X, Y)


@pytest.mark.parametrize("name", ESTIMATORS)
def test_other_rows(name):
    one_value, one_label = X.copy(), Y.copy()
    one_value[5, 3] += 1e-9
    one_label[5] = "low" if Y[5] == "high" else "high"
    for other in rows(1), (X[::-1], Y[::-1]), (X[1:], Y[1:]), (one_value, Y), (X, one_label):
        refused(_fitted(name), "not the rows that the model was fitted on", *other)
    refused(_fitted(name), "inconsistent numbers of samples", X, Y[1:])


@pytest.mark.parametrize("name", WITH_CUTS)
@pytest.mark.parametrize("shift", [1e-12, 1.0])
def test_a_moved_cut(name, shift):
    model = fitted(name)
    if any(isinstance(split, Cut) for split in model._model_.splits):
        refused(forge_split(model, Cut, lambda cut: {"threshold": cut.threshold + shift}))
    elif name == "sums":
        refused(forge_split(model, WeightedSum, lambda s: {"threshold": s.threshold + shift}))
    else:
        ((leaf, polynomial),) = model._model_.polynomials.items()
        moved = replace(polynomial, centres=polynomial.centres + shift)
        refused(forge_model(model, polynomials={leaf: moved}))


@pytest.mark.parametrize("factor", [1 + 1e-12, 1.1])
def test_a_changed_weight(factor):
    def change(split):
        return {"weights": (*split.weights[:-1], split.weights[-1] * factor)}

    refused(forge_split(fitted("sums"), WeightedSum, change))


@pytest.mark.parametrize("name", [name for name in WITH_CUTS if name != "polynomial"])
def test_a_changed_label(name):
    model = fitted(name)
    label = model._model_.label.copy()
    label[model.apply(X[:1])] ^= 1
    refused(forge_model(model, label=label))


def test_changed_hyperplanes_and_prototypes():
    model = fitted("perceptron")
    refused(forge_model(model, weights=model._model_.weights + 1e-3), r"model\.weights\[0, 0\] is")
    model = fitted("neighbor")
    refused(forge_model(model, labels=1 - model._model_.labels), r"model\.labels\[0\] is")


def test_another_machine_may_round_the_weights_differently():
    model = fitted("perceptron")
    assert check_certificate(forge_model(model, weights=model._model_.weights * (1 + 1e-12)), X, Y)


def test_careless_edits_are_named():
    model = fitted("greedy")
    model._model_ = replace(model._model_, label=1 - model._model_.label)
    refused(model, "does not match its fingerprint")
    model = fitted("greedy")
    model.predict(X)
    for array in model._model_._kernel_arrays:
        array += array.dtype == float
    refused(model, "does not match its fingerprint")
    model = fitted("greedy")
    model.certificate_ = replace(model.certificate_, n_errors=0)
    refused(model, "contradicts")
    model = fitted("greedy")
    model.generalization_bound_ /= 2
    refused(model, "generalization_bound_")
    refused(forge_certificate(fitted("greedy"), subject=None), "which model and rows")


@pytest.mark.parametrize("name", [n for n in ESTIMATORS if n not in ("adaptive", *WITH_COSTS)])
def test_an_edited_count(name):
    model = fitted(name)
    n_errors, tallies = model.certificate_.n_errors, list(model.certificate_.class_tallies)
    place = int(np.argmax([tally.errors for tally in tallies]))
    tallies[place] = replace(tallies[place], errors=tallies[place].errors - 1)
    forge_certificate(model, n_errors=n_errors - 1, class_tallies=tuple(tallies))
    refused(model, f"n_errors is {n_errors - 1}, and the rows give {n_errors}")


@pytest.mark.parametrize("name", ["greedy", "sums", "table", "dyadic"])
def test_an_edited_ledger(name):
    model = fitted(name)
    ledger = model.certificate_.ledger
    cheaper = [replace(r, nats=0.99 * r.nats) if isinstance(r, Weight) else r for r in ledger]
    refused(forge_certificate(model, ledger=tuple(cheaper)), r"ledger\[\d\]\.nats is")


def test_other_edited_claims():
    model = fitted("waiting time")
    run, *others = model.certificate_.ledger
    ledger = (replace(run, position=run.picks), *others)
    refused(forge_certificate(model, ledger=ledger), r"ledger\[0\]\.position is")
    refused(forge_certificate(fitted("greedy"), assumptions=()), r"assumptions\[0\] is missing")
    refused(forge_certificate(fitted("greedy"), delta=0.5), "delta is 0.5")
    for name, attribute in [
        ("threshold", "metric_bound_"),
        ("selective", "coverage_bound_"),
        ("perceptron", "coef_"),
        ("greedy", "_cell_nats_"),
    ]:
        model = fitted(name)
        setattr(model, attribute, 1.01 * getattr(model, attribute))
        refused(model, attribute)


@pytest.mark.parametrize("name", WITH_CUTS)
def test_edited_counts_and_probabilities_of_leaves(name):
    model = fitted(name)
    for field, change in ("counts", 1), ("class_weights", [0, 1]), ("proba", [1e-3, -1e-3]):
        if (values := getattr(model._model_, field, None)) is not None:
            refused(forge_model(fitted(name), **{field: abs(values + change)}), f"model.{field}")
    model._cell_tally_["count"][0] += 1
    refused(model, r"_cell_tally_\['count'\]")


def test_edited_counts_and_probabilities_below_a_leaf():
    model = fitted("polynomial")
    ((leaf, own),) = model._model_.polynomials.items()
    refused(forge_model(model, polynomials={leaf: replace(own, counts=own.counts + 1)}), "counts")
    model = fitted("taught")
    finer = model._model_.refined
    refused(forge_model(model, refined=replace(finer, proba=finer.proba**1.1)), "refined.proba")


def forge_subject(model, **fields):
    return forge_certificate(model, subject=replace(model.certificate_.subject, **fields))


def forge_settings(model, **settings):
    model._settings_.update(settings)
    return forge_subject(model, settings=describe_settings(model._settings_))


@pytest.mark.parametrize("name", ["greedy", "perceptron", "selective"])
def test_edited_settings_and_formats(name):
    stated = fitted(name).certificate_.subject.settings
    refused(forge_subject(fitted(name), settings=()), "leaves out the setting")
    refused(forge_subject(fitted(name), settings=stated[1:]), "leaves out the setting")
    refused(forge_subject(fitted(name), settings=(*stated, "fair=True")), "states fair=True")
    refused(forge_subject(fitted(name), release="0.1.0"), "not written in that format")
    for version in 0, 1, 2, 99:
        refused(forge_certificate(fitted(name), format_version=version), "check: .*format_version")
    relabelled = forge_subject(fitted(name), release="0.1.0")
    refused(forge_certificate(relabelled, format_version=2))
    refused(forge_certificate(fitted(name), format_version=1, subject=None), "fails|only in part")


def test_only_a_known_release_passes():
    assert FORMAT_VERSION in FORMATS_OF_RELEASES[isca.__version__]
    for name in "greedy", "card hold-out":
        refused(forge_subject(fitted(name), release="9.9"), "only in part.*does not know")


@pytest.mark.parametrize("name", [name for name in ESTIMATORS if "card" in name])
def test_a_forged_card(name):
    card = fitted(name)._model_
    swapped = (*card.points[1:], card.points[0])
    for fields in (
        {"points": swapped},
        {"threshold": card.threshold + 1},
        {"log_odds": (card.log_odds[0] + 0.01, card.log_odds[1])},
        {"rows": card.rows + 1},
        {"counts": card.counts[:, ::-1]},
        {"positive": 1 - card.positive},
    ):
        refused(forge_model(fitted(name), **fields))
    refused(forge_split(fitted(name), Cut, lambda cut: {"threshold": cut.threshold + 1e-9}))
    for settings in {"max_rules": 1}, {"monotonic_cst": [1, -1, 0, 0]}, {"scale": (500, 9, 40)}:
        refused(forge_settings(fitted(name), **settings))
    rounded = tuple(np.multiply(card.log_odds, 1 + 1e-12).tolist())  # as on another processor
    assert check_certificate(forge_model(fitted(name), log_odds=rounded), X, Y)


@pytest.mark.parametrize("name", WITH_COSTS)
def test_forged_costs(name):
    ledger = fitted(name).certificate_.ledger
    cheaper = replace(costs_in(ledger), entries=(0.0, 1.0, 1.0, 0.0))
    edited = tuple(cheaper if isinstance(record, Costs) else record for record in ledger)
    refused(forge_certificate(fitted(name), ledger=edited), r"entries\[1\] is 1.0")
    restated = forge_certificate(fitted(name), ledger=edited)
    forge_settings(restated, cost_matrix=1 - np.eye(2))
    if isinstance(restated, Greedy):  # its prior covers any search, so that limit is a true one
        assert check_certificate(restated, X, Y)
    else:
        refused(restated)
    without = tuple(record for record in ledger if not isinstance(record, Costs))
    refused(forge_certificate(fitted(name), ledger=without), "ledger")


def test_a_bound_that_is_marked_as_unchecked_does_not_pass():
    teacher = FrozenEstimator(LogisticRegression().fit(*rows(1)))
    model = Greedy(bound="holdout", teacher=teacher).fit(X, Y)
    refused(model, "only in part.*frozen teacher")
    assert check_certificate(model, X, Y, independent=["teacher"])


def test_edited_settings_and_names_of_an_inner_model():
    frame = pd.DataFrame(X, columns=list("abcd"))
    model = isca.HoldoutCertifier(Greedy()).fit(frame, Y)
    model.estimator_._settings_["monotonic_cst"] = {"a": 1}
    refused(model, "it states monotonic_cst=None", frame)
    forge_settings(model.estimator_)
    refused(model, r"estimator_\.settings", frame)
    inner = model.fit(frame, Y).estimator_
    inner._schema_ = replace(inner._schema_, names=tuple("bacd"))
    refused(model, "names by which the model reads its columns", frame)


def test_a_frozen_model_of_ours_is_held_to_its_own_fingerprint():
    tree = Greedy().fit(*rows(1))
    model = isca.HoldoutCertifier(FrozenEstimator(tree)).fit(X, Y)
    assert "no part of this check" in examine(model, X, Y).checked[-1]
    tree._model_ = replace(tree._model_, counts=tree._model_.counts * 100)
    refused(model, "does not match its fingerprint")


def test_settings_that_the_model_does_not_obey():
    refused(forge_settings(fitted("greedy"), max_depth=1), "the model is larger")
    refused(forge_settings(fitted("table"), max_bits=1), "the model is larger")
    refused(forge_settings(fitted("greedy"), monotonic_cst=[1, 0, 0, 0]), "monotonic_cst")
    refused(forge_settings(fitted("greedy"), class_weight={"low": 2}), "class_weights")
    refused(forge_settings(fitted("selective"), max_error=0.001))
    refused(forge_settings(fitted("threshold"), metric="precision"))


def test_groups_where_the_search_made_do_with_the_counted_rows():
    groups, y = np.arange(900) // 30, Y.copy()
    X_rare = X.copy()
    for seed in range(20):  # until the rare rows are neither reference rows nor counted
        y[:8], X_rare[:8] = "new", 20
        model = Greedy(penalty=0, random_state=seed).fit(X_rare, y, groups)
        if model._model_.counts[0].sum() < 900:
            assert check_certificate(model, X_rare, y, groups)
            return
    pytest.fail("No fit fell back on the counted rows.")


@pytest.mark.parametrize("name", ["hold-out", "refitted"])
def test_a_wrapped_model_that_saw_the_counted_rows(name):
    model = fitted(name)
    model.estimator_.fit(X, Y)
    refused(model, "disagree on")


def test_a_hold_out_whose_search_saw_the_counted_rows(monkeypatch):
    monkeypatch.setattr(SplitTable, "reference_alone", lambda _, training: training)
    model = Neighbor(bound="holdout", penalty=0).fit(X, Y)
    assert model.certificate_.n_errors == 0
    monkeypatch.undo()
    refused(model, "the stored model")


@pytest.mark.parametrize("name", ESTIMATORS)
def test_groups(name):
    groups = np.arange(len(Y)) // 2
    model = clone(ESTIMATORS[name]).fit(X, Y, groups=groups)
    assert check_certificate(model, X, Y, groups)
    refused(model, "groups")
    refused(model, "groups", groups=np.roll(groups, 1))
    refused(_fitted(name), "groups", groups=groups)


def test_pipelines_and_searches():
    pipeline = make_pipeline(FunctionTransformer(np.log), StandardScaler(), Greedy())
    search = GridSearchCV(pipeline, {"greedytreeisca__random_state": [0, 1]}, cv=2).fit(X, Y)
    assert check_certificate(search, X, Y)
    refused(search, "not the rows", *rows(1))
    forge_split(search.best_estimator_[-1], Cut, lambda cut: {"threshold": cut.threshold + 0.01})
    refused(search)

    refused(make_pipeline(PCA(), Greedy()).fit(X, Y), "may learn from the rows")
    pipeline = make_pipeline(FrozenEstimator(PCA().fit(rows(1)[0])), Greedy()).fit(X, Y)
    assert check_certificate(pipeline, X, Y, independent=["frozenestimator"])
    pipeline = make_pipeline(StandardScaler(), Greedy(max_terms=2)).fit(X, Y)
    pipeline[-1]._survives_rescaling_ = True
    refused(pipeline, "a scaler in front")


def test_frozen_and_unpicklable_wrapped_models():
    frozen = FrozenEstimator(LogisticRegression().fit(*rows(1)))
    model = isca.HoldoutCertifier(frozen).fit(X, Y)
    assert check_certificate(model, X, Y)
    frozen.estimator.intercept_ += 1
    refused(model, "predictions that were certified")
    pipeline = make_pipeline(FunctionTransformer(lambda X: X**2), DecisionTreeClassifier())
    assert check_certificate(isca.HoldoutCertifier(pipeline).fit(X, Y), X, Y)


@pytest.mark.parametrize(
    "wrapped",
    [
        GridSearchCV(LogisticRegression(), {"C": [0.1, 1]}, cv=2),  # it keeps timings
        KNeighborsClassifier(algorithm="kd_tree"),  # it counts its queries
        HistGradientBoostingClassifier(max_iter=3),
        make_pipeline(StandardScaler(), SVC()),
        Greedy(),
    ],
    ids=lambda wrapped: type(wrapped).__name__,
)
@pytest.mark.parametrize("n_rows", [10, 300])
def test_a_wrapper_passes_after_use_and_saving(wrapped, n_rows):
    rows = X[:n_rows], np.where(np.arange(n_rows) % 2, "high", "low") if n_rows == 10 else Y[:300]
    model = isca.HoldoutCertifier(wrapped, holdout_size=0.2).fit(*rows)
    model.predict(X)
    assert check_certificate(pickle.loads(pickle.dumps(model)), *rows)


def test_a_fit_that_cannot_be_repeated_is_not_called_forged():
    def noisy(X):
        return X + (np.random.default_rng().normal(size=X.shape) if len(X) == 600 else 0)

    pipeline = make_pipeline(FunctionTransformer(noisy), LogisticRegression())
    model = isca.HoldoutCertifier(pipeline, holdout_size=300).fit(X, Y)
    refused(model, "only in part.*Two new fits differ.*probabilities were not checked")
    model.estimator_[-1].intercept_ += 3
    refused(model, r"fails its check: it states \d+ errors")


def test_fit_parameters_leave_only_the_counts_to_check():
    model = isca.HoldoutCertifier(LogisticRegression()).fit(X, Y, sample_weight=X[:, 3])
    with pytest.raises(ValueError, match="cannot be repeated"):
        check_certificate(model, X, Y)
    model.estimator_.intercept_ += 3
    refused(model, r"it states \d+ errors")


@pytest.mark.parametrize("is_seeded", [True, False])
def test_format_1_has_its_counts_checked(is_seeded):
    stored = pickle.loads((make_saved.SAVED / "format1" / "models.pickle").read_bytes())["models"]
    tables = {"partial": "numbers", "polynomial": "numbers", "corrected": "numbers"}
    tables |= {"sparse": "wide", "one class": "constant"}
    for name, model in stored.items():
        table = tables.get(name, "mixed")
        columns, y = make_saved.draw(1500 if table == "wide" else 500, seed=0)[table]
        frame = pd.DataFrame(columns)
        model._settings_["random_state"] = 0 if is_seeded else None
        words = "The complexity" if is_seeded else ".*cannot be drawn again"
        with pytest.raises(ValueError, match=f"only in part. {words}.*saved in format 1"):
            check_certificate(model, frame, y)
        refused(model, X=frame[:100], y=y[:100])
        if is_seeded and name != "one class":
            refused(model, "it states", frame, np.random.default_rng(0).permutation(y))
        if is_seeded and hasattr(model, "get_n_leaves") and name != "polynomial":
            model._model_ = replace(model._model_, label=(model._model_.label + 1) % 2)
            refused(model, r"it states \d+ errors", frame, y)


def test_labels_may_come_back_in_another_number_type():
    X = np.random.default_rng(0).normal(size=(200, 2))
    y = (X[:, 0] > 0) * 1
    assert check_certificate(isca.GreedyTreeISCA().fit(X, y * 1.0), X, y)
    assert check_certificate(isca.GreedyTreeISCA().fit(X, y), X, y * 1.0)


def test_a_wrapped_model_that_differs_only_off_the_training_rows_is_not_passed():
    X = np.random.default_rng(0).normal(size=(200, 2)) * [1, 0]
    y = X[:, 0] > 0
    model = isca.HoldoutCertifier(LogisticRegression()).fit(X, y)
    model.estimator_.coef_[0, 1] = 1000
    with pytest.raises(ValueError, match="saved states differ"):
        check_certificate(model, X, y)


def test_an_edited_cache_inside_the_model_is_found():
    X = np.random.default_rng(0).choice(["a", "b"], (200, 1))
    model = isca.GreedyTreeISCA().fit(X, X[:, 0] == "a")
    codes = model._model_.encoder.codes[0]
    codes["a"], codes["b"] = codes["b"], codes["a"]
    with pytest.raises(ValueError, match="changed after the fit"):
        check_certificate(model, X, X[:, 0] == "a")
