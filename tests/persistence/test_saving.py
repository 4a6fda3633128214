"""Round trips, what a file does and does not hold, and files that must not load."""

import copy
import datetime as dt
import decimal
import enum
import io
import json
import pickle
from dataclasses import replace

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV

import sklearn_isca
from sklearn_isca import (
    BoundedPerceptron,
    DyadicDecisionTreeClassifier,
    GreedyTreeISCA,
    HoldoutCertifier,
    ProjectionHistogramISCA,
    bound_scorer,
    get_certificate,
)
from sklearn_isca._input.table import read_table
from sklearn_isca._persistence import saving, upgrades
from sklearn_isca._persistence.saved_form import Packer, Unpacker
from sklearn_isca._persistence.trimming import with_encoder

from ..tables import disc, mixed, with_new_categories
from .make_saved import draw, fit_models

TREES_AND_TABLE = [GreedyTreeISCA(), DyadicDecisionTreeClassifier(max_depth=2)]
TREES_AND_TABLE += [ProjectionHistogramISCA()]


class Colour(enum.Enum):
    RED, GREEN = 1, "g"


class Renamed(GreedyTreeISCA):
    pass


class PublicNamesOnly(pickle.Unpickler):
    def find_class(self, module, name):
        assert module == "sklearn_isca", f"{module}.{name}"
        assert name in sklearn_isca.__all__
        return super().find_class(module, name)


def through_pickle(model):
    return pickle.loads(pickle.dumps(model))


def through_joblib(model):
    joblib.dump(model, file := io.BytesIO())
    return joblib.load(io.BytesIO(file.getvalue()))


def through_skops(model):
    skops = pytest.importorskip("skops.io")
    data = skops.dumps(model)
    return skops.loads(data, trusted=skops.get_untrusted_types(data=data))


every_route = pytest.mark.parametrize("route", [through_pickle, through_joblib, through_skops])


@pytest.fixture(scope="module")
def models():
    return fit_models()


def restore(state, kind=GreedyTreeISCA):
    model = kind.__new__(kind)
    model.__setstate__(state)
    return model


def signed(state, **changes):
    state = state | changes
    return state | {"checksum": saving.checksum(state["document"], state["arrays"])}


def rewritten(model, edit):
    state = model.__getstate__()
    edit((content := json.loads(state["document"]))["attributes"])
    return signed(state, document=json.dumps(content))


@pytest.mark.parametrize("route", [through_pickle, through_joblib, through_skops, copy.deepcopy])
def test_every_estimator_keeps_its_predictions_and_certificate(models, route):
    for name, (table, model) in models.items():
        again, X = route(model), pd.DataFrame(draw(200, seed=2)[table][0])
        assert_array_equal(again.predict(X), model.predict(X), err_msg=name, strict=True)
        assert again.certificate_ == model.certificate_ == route(model.certificate_)
        assert repr(again) == repr(model)
        assert vars(again).keys() == vars(model).keys()


def test_a_pickle_names_only_public_classes_and_nothing_of_numpy(models):
    for _, model in models.values():
        again = PublicNamesOnly(io.BytesIO(pickle.dumps([model, model.certificate_]))).load()
        assert again[0].certificate_ == again[1]


@every_route
def test_every_kind_of_column(tree, route):
    again, X = route(tree), with_new_categories(mixed(300, seed=1)[0])
    assert_array_equal(again.predict_proba(X), tree.predict_proba(X))
    assert again.export_text() == tree.export_text()
    assert_array_equal(again.feature_importances_, tree.feature_importances_)


@every_route
@pytest.mark.parametrize(
    "levels",
    [
        [dt.date(2024, 1, 1), dt.date(2024, 1, 2)],
        list(pd.date_range("2024-01-01", periods=2, tz="Europe/Oslo")),
        list(pd.to_timedelta([1, 2], unit="h")),
        list(pd.period_range("2024-01", periods=2, freq="M")),
        list(pd.interval_range(0, 2)),
        list(pd.interval_range(pd.Timestamp("2024-01-01"), periods=2)),
        [decimal.Decimal("0.1"), decimal.Decimal("0.2")],
        [dt.time(1), dt.time(2)],
        [b"a", b"\xff"],
        [10**30, -np.inf],
        list(Colour),
    ],
    ids=lambda levels: type(levels[0]).__name__,
)
def test_categories_of_any_type(levels, route):
    X = pd.DataFrame({"x": pd.Categorical(levels * 50)})
    assert route(GreedyTreeISCA().fit(X, [0, 1] * 50)).predict(X[:2]).tolist() == [0, 1]


@every_route
def test_a_stage_of_an_ensemble(route):
    X, y = np.random.default_rng(0).random((300, 2)), np.arange(300) % 5 == 0
    boosted = GradientBoostingClassifier(n_estimators=16, learning_rate=0.5, max_depth=5)
    model = HoldoutCertifier(boosted, choose_stage=True).fit(X, y)
    assert vars(model.estimator_).keys() == {"estimator", "n_stages"}
    assert_array_equal(route(model).predict_proba(X), model.predict_proba(X))
    assert b"FirstStages" not in pickle.dumps(model)


@pytest.mark.parametrize("route", [through_pickle, through_joblib])
def test_a_search(route):
    search = GridSearchCV(GreedyTreeISCA(), {"max_bins": [4, 8]}, scoring=bound_scorer(), cv=2)
    search.fit(*disc(200))
    assert get_certificate(route(search)) == get_certificate(search)


def test_a_tree_2000_levels_deep(deep_tree):
    assert through_pickle(deep_tree).predict([[1999.0], [2000.0]]).tolist() == [1, 0]


@every_route
def test_unfitted_with_any_parameters(route):
    settings = {"delta": "bad", "max_depth": np.int8(3), "class_weight": {(1, 2): 0.5, None: 1}}
    again = route(GreedyTreeISCA(random_state=np.random.RandomState(1), **settings))
    assert repr({name: getattr(clone(again), name) for name in settings}) == repr(settings)
    assert again.random_state.rand() == np.random.RandomState(1).rand()
    with pytest.raises(NotFittedError):
        again.predict([[0]])


def test_a_subclass_with_attributes_of_its_own():
    model = Renamed().fit(*disc(100))
    model.owner = {"ann", "bo"}
    again = through_pickle(model)
    assert (type(again), again.owner) == (Renamed, {"ann", "bo"})


@pytest.mark.parametrize(
    "array",
    [
        np.asfortranarray(np.arange(6.0).reshape(2, 3)),
        np.arange(8)[::-3],
        np.empty((0, 3), dtype=np.int16),
        np.array(["", "\N{SNOWMAN}b"]),
        np.array(["2024-01-01", "NaT"], dtype="M8[D]"),
        np.array([["a", None], [1, 2.5]], dtype=object),
        np.str_(""),
    ],
)
def test_arrays(array):
    packer = Packer()
    form = json.loads(json.dumps(packer.pack(array)))
    again = Unpacker(bytes(packer.arrays), []).unpack(form)
    assert_array_equal(again, array, strict=True)
    assert again.flags.f_contiguous >= array.flags.f_contiguous


@pytest.mark.parametrize("estimator", [*TREES_AND_TABLE, BoundedPerceptron()], ids=repr)
def test_no_training_row_is_stored(estimator):
    X, y = disc(5000)
    arrays = clone(estimator).fit(X, y).__getstate__()["arrays"]
    assert sum(value.tobytes() in arrays for value in X.ravel()) <= 2  # a median, or a named cut
    assert len(arrays) < X.nbytes / 4


@pytest.mark.filterwarnings("ignore:.*are copies")
@pytest.mark.parametrize("estimator", TREES_AND_TABLE, ids=repr)
def test_categories_that_no_rule_names_are_not_stored(estimator):
    patients = [f"Patient {k}" for k in range(20)] * 30
    X = pd.DataFrame({"name": patients, "ward": ["east wing", "west wing", "annex"] * 200})
    data = pickle.dumps(model := clone(estimator).fit(X, X["ward"] == "annex"))
    for level in {*patients, *X["ward"]}:
        assert (level.encode() in data) == (level in model.export_text())
    assert b"Patient" not in data
    assert pickle.loads(data).score(X, X["ward"] == "annex") == 1


def test_a_newer_format_is_refused():
    state = {"format_version": saving.FORMAT_VERSION + 1, "written_by": "9.1"}
    with pytest.raises(ValueError, match=r"saved by sklearn-isca 9\.1 .* Upgrade"):
        restore(state)


def test_an_older_format_is_upgraded_and_new_parameters_take_their_defaults(models, monkeypatch):
    def age(attributes):
        attributes["_tree_"] = attributes.pop("_model_")
        del attributes["lookahead"]

    def rename(attributes):
        attributes["_model_"] = attributes.pop("_tree_")

    model = models["greedy"][1]
    old = rewritten(model, age)
    monkeypatch.setattr(upgrades, "UPGRADES", (*upgrades.UPGRADES, {"GreedyTreeISCA": rename}))
    assert restore(old).export_text() == model.export_text()
    assert restore(old).lookahead == 1


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda s: [], "not a dict"),
        (lambda s: {"delta": 0.05}, "no proper format_version"),
        (lambda s: s | {"format_version": 0}, "below 1"),
        (lambda s: s | {"arrays": s["arrays"][::-1]}, "checksum"),
        (lambda s: s | {"document": s["document"].replace("east", "west")}, "checksum"),
        (lambda s: signed(s, arrays=s["arrays"][:-9]), "damaged or inconsistent"),
        (lambda s: signed(s, document="[" * 10**5), "nested too deeply"),
        (lambda s: BoundedPerceptron().__getstate__(), "state of a BoundedPerceptron"),
    ],
)
def test_damaged_state(models, change, cause):
    with pytest.raises(ValueError, match=cause):
        restore(change(models["greedy"][1].__getstate__()))


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda a: a.update(generalization_bound_=0.01), "not those of its certificate"),
        (lambda a: a.update(n_features_in_=2), "other columns"),
        (lambda a: a["classes_"].update(shape=[2]), "other classes"),
        (lambda a: a["classes_"].update(dtype="O"), "array of object"),
        (lambda a: a.pop("certificate_"), "no certificate"),
        (lambda a: a.pop("_model_"), "no model"),
        (lambda a: a["_model_"].update(name="os:system"), "unknown kind"),
        (lambda a: a["_model_"]["fields"].pop("splits"), "splits"),
        (lambda a: a["_model_"]["fields"]["label"].update(shape=[1]), "label has the wrong"),
        (lambda a: a["_model_"]["fields"]["children"].update(order="F"), "do not form a tree"),
        (lambda a: a["certificate_"]["fields"].update(n_errors=-1), "n_errors"),
    ],
)
def test_inconsistent_state_with_a_right_checksum(models, edit, cause):
    with pytest.raises(ValueError, match=f"damaged or inconsistent.*{cause}"):
        restore(rewritten(models["greedy"][1], edit))


def test_sparse_indexes_are_checked():
    matrix, packer = sparse.csr_array(np.eye(2)), Packer()
    matrix.indices[0] = 99
    form = packer.pack(matrix)
    with pytest.raises(ValueError, match="ind"):
        Unpacker(bytes(packer.arrays), []).unpack(form)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", ["greedy", "polynomial", "histogram", "perceptron", "neighbor"])
def test_whatever_loads_after_a_changed_byte_can_predict(models, name):
    table, model = models[name]
    state, X = model.__getstate__(), pd.DataFrame(draw(20, seed=2)[table][0])
    rng, n_refused = np.random.default_rng(0), 0
    for _ in range(100):
        arrays = bytearray(state["arrays"])
        arrays[rng.integers(len(arrays))] = rng.choice([1, 2, 127, 255])
        try:
            loaded = restore(signed(state, arrays=bytes(arrays)), type(model))
        except ValueError:
            n_refused += 1
        else:
            assert len(loaded.predict(X)) == 20
    assert n_refused > 0


def test_the_trimming_can_be_undone(tree):
    model, unseen = tree._model_, read_table(with_new_categories(mixed(300, seed=1)[0]))
    loaded = through_pickle(tree)._model_
    assert with_encoder(loaded, model.encoder).splits == model.splits
    backwards = {column: levels[:0:-1] for column, levels in model.encoder.categories.items()}
    other = with_encoder(loaded, replace(model.encoder, categories=backwards))
    other.check()
    assert_array_equal(other.apply(unseen), model.apply(unseen))
    with pytest.raises(ValueError, match="same columns for categories"):
        with_encoder(loaded, replace(model.encoder, categories={}))
