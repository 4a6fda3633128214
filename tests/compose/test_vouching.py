"""Frozen steps, and those that the user vouches for."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import FeatureUnion, Pipeline, make_pipeline
from sklearn.preprocessing import (
    Normalizer,
    StandardScaler,
)

from sklearn_isca import (
    GreedyTreeISCA,
    HoldoutCertifier,
    SearchCorrectClassifier,
    bound_scorer,
    get_certificate,
)
from sklearn_isca._fits.record import record_of
from tests.compose.steps import Doubler, SlyScaler, behind


@pytest.mark.parametrize("step", [PCA(2), StandardScaler(), make_pipeline(Normalizer(), PCA(2))])
def test_a_frozen_learner_must_be_vouched_for(step, data):
    other_rows = np.random.default_rng(1).uniform(1, 9, (50, 4))
    pipeline = behind(FrozenEstimator(clone(step).fit(other_rows))).fit(*data)
    with pytest.raises(ValueError, match=r"is frozen.*independent=\['front"):
        get_certificate(pipeline)
    certificate = get_certificate(pipeline, independent=["front"])
    assert certificate.bound == record_of(pipeline[-1]).certificate.bound
    assert "learnt nothing from these rows" in certificate.assumptions[-1]
    assert "'front" in certificate.assumptions[-1]


@pytest.mark.parametrize("step", [SelectKBest(k=2), SlyScaler()])
def test_a_word_cannot_make_a_refitted_step_independent(step, data):
    with pytest.raises(ValueError, match="wrap it in FrozenEstimator"):
        get_certificate(behind(step).fit(*data), independent=["front"])


def test_a_vouched_step_after_a_scaler_is_refused(data):
    front = Pipeline([("scale", StandardScaler()), ("own", Doubler())])
    with pytest.raises(ValueError, match="Put the scaler last"):
        get_certificate(behind(front).fit(*data), independent="own")


def test_steps_are_named_by_path_or_by_a_name_that_is_theirs_alone(data):
    twin = Pipeline([("own", Doubler())])
    pipeline = behind(FeatureUnion([("a", twin), ("b", clone(twin))])).fit(*data)
    assumptions = get_certificate(pipeline, independent=["front__a__own", "b"]).assumptions
    assert sum(text.startswith("The step") for text in assumptions) == 2
    with pytest.raises(ValueError, match="'front__b__own'"):
        get_certificate(pipeline, independent=["a"])
    with pytest.raises(ValueError, match="fits the steps"):
        get_certificate(pipeline, independent=["own"])
    with pytest.raises(ValueError, match=r"'typo'.*no such step"):
        get_certificate(pipeline, independent=["front", "typo"])


def test_a_frozen_classifier_keeps_its_own_input(data):
    whole = behind(StandardScaler()).fit(*data)
    assert get_certificate(FrozenEstimator(whole)) == get_certificate(whole)
    frozen = FrozenEstimator(GreedyTreeISCA().fit(*data))
    assert (
        get_certificate(behind("passthrough", frozen).fit(*data)).ledger
        == frozen.certificate_.ledger
    )
    for step in (StandardScaler(), Normalizer(), ColumnTransformer([("a", "passthrough", [1, 0])])):
        with pytest.raises(ValueError, match="freeze that"):
            get_certificate(behind(step, frozen).fit(*data))


def test_a_frozen_part_within_a_wrapper_must_be_vouched_for(data):
    frozen = FrozenEstimator(SelectKBest(k=2).fit(*data))
    inner = Pipeline([("pick", frozen), ("model", LogisticRegression())])
    in_grid = GridSearchCV(clone(inner).set_params(pick=None), {"pick": [frozen]}, cv=2)
    for estimator, name in [(inner, "estimator__pick"), (in_grid, "estimator__param_grid")]:
        model = HoldoutCertifier(estimator).fit(*data)
        with pytest.raises(ValueError, match=f"'{name}'.*is frozen"):
            get_certificate(model)
        assert get_certificate(model, independent=[name]).bound == model.generalization_bound_


@pytest.mark.parametrize("wrapper", [HoldoutCertifier, SearchCorrectClassifier])
def test_a_wrapper_remembers_that_a_part_was_frozen(wrapper, data):
    model = wrapper(FrozenEstimator(LogisticRegression().fit(*data))).fit(*data)
    assert "frozen in 'estimator' learnt nothing" in " ".join(model.certificate_.assumptions)
    with pytest.raises(ValueError, match="is frozen"):
        get_certificate(model.set_params(estimator=LogisticRegression()))


def test_several_frozen_steps_in_a_wrapped_grid_share_one_name(data):
    steps = [FrozenEstimator(PCA(k).fit(data[0] + 1)) for k in (1, 2)]
    search = GridSearchCV(behind(None, LogisticRegression()), {"front": steps}, cv=2)
    model = HoldoutCertifier(search).fit(*data)
    vouched = get_certificate(model, independent=["estimator__param_grid"])
    assert vouched.bound == model.generalization_bound_


def test_a_whole_path_vouches_for_no_deeper_step_of_that_name(data):
    deeper = Pipeline([("own", Doubler())])
    model = Pipeline([("own", Doubler()), ("rest", behind(deeper))]).fit(*data)
    with pytest.raises(ValueError, match="'rest__front__own'"):
        get_certificate(model, independent=["own"])
    assert get_certificate(model, independent=["own", "front__own"]).verify()


def test_a_candidate_may_lack_the_step_that_is_vouched_for(data):
    fronts = {"front": [Pipeline([("own", Doubler())]), "passthrough"]}
    scoring = bound_scorer(independent=["own"])
    search = GridSearchCV(behind(None), fronts, scoring=scoring, cv=2, refit=lambda _: 1).fit(*data)
    assert np.isfinite(search.cv_results_["mean_test_score"]).all()
    assert get_certificate(search, independent=["own"]).verify()
