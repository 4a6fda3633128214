import pickle

import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer, TfidfVectorizer
from sklearn.feature_selection import SelectKBest, VarianceThreshold
from sklearn.frozen import FrozenEstimator
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.kernel_approximation import RBFSampler
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import FeatureUnion, Pipeline, make_pipeline
from sklearn.preprocessing import (
    Binarizer,
    FunctionTransformer,
    KBinsDiscretizer,
    MaxAbsScaler,
    MinMaxScaler,
    Normalizer,
    OneHotEncoder,
    OrdinalEncoder,
    PolynomialFeatures,
    QuantileTransformer,
    RobustScaler,
    StandardScaler,
)
from sklearn.random_projection import GaussianRandomProjection

from sklearn_isca import GreedyTreeISCA, HoldoutCertifier, get_certificate
from sklearn_isca._fits.record import record_of
from sklearn_isca._fits.route import refuse_training_rows
from tests.compose.steps import Doubler, SlyPipeline, SlyScaler, SlyTree, behind

COLOURS = [["red", "blue"]]


def on_colour(step):
    return ColumnTransformer([("colour", step, ["colour"])], remainder="passthrough")


def test_a_bare_estimator_gives_its_own_certificate(data):
    tree = GreedyTreeISCA(delta=0.1).fit(*data)
    assert get_certificate(tree) is tree.certificate_
    assert get_certificate(FrozenEstimator(tree)) is tree.certificate_
    assert get_certificate(tree.set_params(delta=0.5)).delta == 0.1
    strict = get_certificate(tree, delta=0.001)
    assert strict.delta == 0.001
    assert strict.bound > tree.generalization_bound_
    assert strict.verify()


@pytest.mark.parametrize(
    "step",
    [
        "passthrough",
        None,
        StandardScaler(),
        StandardScaler(with_std=False),
        MinMaxScaler((-3, 2)),
        MaxAbsScaler(),
        RobustScaler(),
        Normalizer(),
        Binarizer(threshold=5),
        PolynomialFeatures(),
        FunctionTransformer(),
        FunctionTransformer(np.log1p),
        GaussianRandomProjection(3, random_state=0),
        SimpleImputer(strategy="constant", fill_value=-1, keep_empty_features=True),
        SimpleImputer(
            missing_values=-1, strategy="constant", fill_value=np.nan, keep_empty_features=True
        ),
        RBFSampler(n_components=3, random_state=0),
        MissingIndicator(features="all"),
        FrozenEstimator(Normalizer().fit(np.ones((1, 4)))),
        make_pipeline(Normalizer(), StandardScaler(), "passthrough", MinMaxScaler()),
        make_pipeline(StandardScaler(), ColumnTransformer([("keep", "passthrough", [0, 1])])),
        FeatureUnion([("a", StandardScaler()), ("b", Normalizer()), ("c", "drop")]),
        ColumnTransformer([("a", StandardScaler(), slice(2)), ("idle", PCA(), [])]),
    ],
    ids=repr,
)
def test_harmless_steps_leave_the_bound(step, data):
    pipeline = behind(step).fit(*data)
    certificate = get_certificate(pipeline)
    assert certificate.bound == record_of(pipeline[-1]).certificate.bound
    assert certificate.verify()


@pytest.mark.parametrize(
    "step",
    [
        on_colour(OneHotEncoder(categories=COLOURS, drop="first")),
        on_colour(OrdinalEncoder(categories=COLOURS)),
        on_colour("drop"),
        ColumnTransformer(
            [
                ("numbers", StandardScaler(), make_column_selector(dtype_include="number")),
                ("colour", OneHotEncoder(categories=COLOURS), ["colour"]),
            ]
        ),
        ColumnTransformer([("words", HashingVectorizer(n_features=8), "colour")]),
        ColumnTransformer([("words", CountVectorizer(vocabulary=["red", "blue"]), "colour")]),
        ColumnTransformer(
            [("numbers", StandardScaler(), ["a", "b"])], remainder="passthrough"
        ).set_output(transform="pandas"),
    ],
)
def test_everyday_column_pipelines_work(step, frame):
    pipeline = behind(step).fit(*frame)
    assert get_certificate(pipeline).bound == record_of(pipeline[-1]).certificate.bound


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (SelectKBest(k=2), r"'front' \(SelectKBest\) may learn from the rows"),
        (VarianceThreshold(), "VarianceThreshold"),
        (PCA(2), "FrozenEstimator"),
        (QuantileTransformer(n_quantiles=10), "QuantileTransformer"),
        (KBinsDiscretizer(strategy="uniform"), "KBinsDiscretizer"),
        (RBFSampler(gamma="scale"), "Set gamma to a number"),
        (MinMaxScaler(clip=True), "Set clip=False"),
        (SlyScaler(), "SlyScaler.*unknown type"),
        (SlyPipeline([("a", Normalizer())]), "SlyPipeline.*unknown type"),
        (SimpleImputer(), "strategy='constant'"),
        (SimpleImputer(strategy="constant", add_indicator=True), "which columns have gaps"),
        (FunctionTransformer(lambda X: X - X.mean(axis=0)), "several rows at once"),
        (FunctionTransformer(np.frompyfunc(abs, 1, 1)), "calls a function"),
        (FeatureUnion([("a", Normalizer()), ("b", PCA(1))]), "'front__b'"),
        (FeatureUnion([("a", Normalizer()), ("b", MissingIndicator())]), "features='all'"),
        (ColumnTransformer([("a", "drop", [0])], remainder=PCA(1)), "'front__remainder'"),
        (ColumnTransformer([("a", "passthrough", lambda X: [X.var(0).argmax()])]), "a function"),
    ],
)
def test_learning_steps_are_refused_by_name_with_a_remedy(step, words, data):
    pipeline = behind(step).fit(*data)
    with pytest.raises(ValueError, match=words) as refusal:
        get_certificate(pipeline)
    assert "'front" in str(refusal.value)
    assert "HoldoutCertifier" in str(refusal.value)


@pytest.mark.filterwarnings("ignore:k=0", "ignore:No features were selected")
def test_a_selector_that_kept_nothing_still_learnt(data):
    columns = ColumnTransformer([("a", SelectKBest(k=0), [0])], remainder="passthrough")
    with pytest.raises(ValueError, match="SelectKBest"):
        get_certificate(behind(columns).fit(*data))


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (on_colour(OneHotEncoder()), "Declare them"),
        (on_colour(OrdinalEncoder()), "Declare them"),
        (on_colour(OneHotEncoder(categories=COLOURS, min_frequency=2)), "rare"),
        (on_colour(OrdinalEncoder(categories=COLOURS, max_categories=5)), "rare"),
        (ColumnTransformer([("colour", TfidfVectorizer(), "colour")]), "TfidfVectorizer"),
        (ColumnTransformer([("colour", CountVectorizer(), "colour")]), "its vocabulary"),
    ],
)
def test_encoders_that_learn_are_refused(step, words, frame):
    with pytest.raises(ValueError, match=f"'front__colour'.*{words}"):
        get_certificate(behind(step).fit(*frame))


@pytest.mark.parametrize(
    "later",
    [
        Binarizer(),
        Normalizer(),
        FunctionTransformer(np.abs),
        SimpleImputer(strategy="constant", keep_empty_features=True),  # 0 is now the mean
        ColumnTransformer([("squares", PolynomialFeatures(), [0, 1])]),
    ],
    ids=repr,
)
@pytest.mark.parametrize(
    "scaler",
    [StandardScaler(), ColumnTransformer([("a", StandardScaler(), [0])], remainder="passthrough")],
    ids=["bare", "nested"],
)
def test_a_fixed_step_after_a_scaler_is_refused(scaler, later, data):
    with pytest.raises(ValueError, match="Put the scaler last"):
        get_certificate(behind(make_pipeline(scaler, later)).fit(*data))


@pytest.mark.parametrize(
    ("last", "remedy"),
    [
        (GreedyTreeISCA(reference_size=0), "Remove"),
        (GreedyTreeISCA(bound="partial", criterion="error"), "Remove"),
        (HoldoutCertifier(LogisticRegression()), "Move"),
    ],
)
def test_a_scaler_needs_a_classifier_that_commutes_with_it(last, remedy, data):
    with pytest.raises(ValueError, match=f"scales that 'front' learnt.* {remedy} the scaler"):
        get_certificate(behind(StandardScaler(), last).fit(*data))


def test_a_negative_scale_is_refused(data):
    pipeline = behind(StandardScaler()).fit(*data)
    pipeline[0].scale_[0] *= -1
    with pytest.raises(ValueError, match="not a positive number"):
        get_certificate(pipeline)


def test_the_assumptions_speak_of_the_pipeline(data):
    assumptions = " ".join(get_certificate(behind(StandardScaler()).fit(*data)).assumptions)
    assert "No earlier step learnt" not in assumptions
    assert "Nothing outside the pipeline" in assumptions
    assert "scaler 'front'" in assumptions


def test_a_step_may_not_overwrite_what_others_read(data):
    in_place = StandardScaler(copy=False)
    union = behind(FeatureUnion([("a", in_place), ("b", Binarizer())]))
    for model in (union, GridSearchCV(behind(in_place), {}, cv=2)):
        with pytest.raises(ValueError, match="Set copy=True"):
            get_certificate(model.fit(data[0].copy(), data[1]))
    assert get_certificate(behind(in_place).fit(data[0].copy(), data[1])).verify()


def test_every_pipeline_assumes_that_no_step_was_taken_out(data):
    emptied = behind(StandardScaler()).fit(*data).set_params(front="passthrough")
    assert "no step was replaced" in " ".join(get_certificate(emptied).assumptions)


def test_settings_changed_after_the_fit_hide_nothing(data):
    columns = behind(ColumnTransformer([("pca", PCA(2), [0, 1, 2])])).fit(*data)
    with pytest.raises(ValueError, match="PCA"):
        get_certificate(columns.set_params(front__pca="passthrough"))
    imputing = behind(SimpleImputer()).fit(*data)
    with pytest.raises(ValueError, match="SimpleImputer"):
        get_certificate(imputing.set_params(front__strategy="constant"))


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (LogisticRegression(), "The LogisticRegression has no certificate"),
        (CalibratedClassifierCV(GreedyTreeISCA(), cv=2), "CalibratedClassifierCV has no"),
        (behind(None, LogisticRegression()), "'tree'.*has no certificate"),
        (SlyTree(), "SlyTree is a subclass"),
        (SlyPipeline([("tree", GreedyTreeISCA())]), "SlyPipeline is a subclass"),
        (SlyPipeline([("more", Doubler()), ("tree", GreedyTreeISCA())]), "'more'.*resamples"),
    ],
)
def test_unknown_classifiers_are_refused(model, words, data):
    with pytest.raises(ValueError, match=f"{words}.*HoldoutCertifier"):
        get_certificate(model.fit(*data))


@pytest.mark.parametrize(
    "model", [GreedyTreeISCA(), behind(StandardScaler()), GridSearchCV(GreedyTreeISCA(), {})]
)
def test_unfitted(model):
    with pytest.raises(NotFittedError):
        get_certificate(model)


@pytest.mark.parametrize(
    "argument",
    [{"delta": 0}, {"delta": np.nan}, {"delta": "0.05"}, {"independent": [PCA()]}],
    ids=repr,
)
def test_bad_arguments_are_named(argument, data):
    with pytest.raises(ValueError, match=repr(*argument)):
        get_certificate(GreedyTreeISCA().fit(*data), **argument)


def test_a_pickled_pipeline_gives_the_same_certificate(data):
    pipeline = behind(make_pipeline(FunctionTransformer(np.log), StandardScaler())).fit(*data)
    assert get_certificate(pickle.loads(pickle.dumps(pipeline))) == get_certificate(pipeline)


class OwnPipeline(Pipeline):
    pass


@pytest.mark.parametrize("kind", [Pipeline, OwnPipeline])
@pytest.mark.parametrize("is_wrapped", [False, True])
def test_the_training_rows_are_known_behind_any_pipeline_and_left_alone(kind, is_wrapped, data):
    X, y = data[0][:150].copy(), data[1][:150]
    model = kind([("scale", StandardScaler(copy=False)), ("tree", GreedyTreeISCA())])
    model.fit(X.copy(), y)
    if is_wrapped:
        model = HoldoutCertifier(FrozenEstimator(model)).fit(data[0][150:], data[1][150:])
    with pytest.raises(ValueError, match="no fair test of the GreedyTreeISCA"):
        refuse_training_rows(model, X, y)
    refuse_training_rows(model, X + 1, y)
    assert np.array_equal(X, data[0][:150])
