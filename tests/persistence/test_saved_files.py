"""Files of every format so far still open, and give what they gave when they were written."""

import json
import pickle

import joblib
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import sklearn_isca
from sklearn_isca import Certificate, get_certificate
from sklearn_isca._estimators.base import CertifiedClassifier
from sklearn_isca._persistence.saved_parts import PARTS
from sklearn_isca._persistence.saving import FORMAT_VERSION
from sklearn_isca.bounds._records import RECORD_TYPES

from .make_saved import SAVED, fit_models, folders_of

PUBLIC = [f"sklearn_isca.{name}" for name in (*sklearn_isca.__all__, "_BoundScorer")]
RELEASED = [version for version in range(1, FORMAT_VERSION + 1) if folders_of(version)]
FOLDERS = [
    folder.name.removeprefix("format") for version in RELEASED for folder in folders_of(version)
]
once_released = pytest.mark.skipif(
    FORMAT_VERSION not in RELEASED, reason="a format may change until its files are written"
)


def load(version, suffix):
    path = SAVED / f"format{version}" / f"models.{suffix}"
    if suffix == "skops":
        return pytest.importorskip("skops.io").load(path, trusted=PUBLIC)
    return joblib.load(path) if suffix == "joblib" else pickle.loads(path.read_bytes())


def latest(what):
    """The models or the certificates of all the present format's folders."""
    paths = (folder / "models.pickle" for folder in folders_of(FORMAT_VERSION))
    return {k: v for path in paths for k, v in pickle.loads(path.read_bytes())[what].items()}


def layout(model):
    """The names of its fitted attributes, and of each part's fields."""
    names = {("attribute", name) for name in vars(model) if name.endswith("_")}

    def note(form):
        if form.get("is") == "part" and form["name"] != "one_class":  # its fields are sklearn's
            names.update((form["name"], field) for field in form["fields"])

    json.loads(model.__getstate__()["document"], object_hook=lambda form: note(form) or form)
    return names


@pytest.mark.parametrize("suffix", ["pickle", "joblib", "skops"])
@pytest.mark.parametrize("version", FOLDERS)
def test_stored_predictions_and_certificates(version, suffix):
    stored = load(version, suffix)
    expected = json.loads((SAVED / f"format{version}" / "expected.json").read_text())
    assert stored["models"].keys() == expected["models"].keys()
    for name, model in stored["models"].items():
        then = expected["models"][name]
        X = pd.DataFrame(expected["tables"][then["table"]])
        assert model.predict(X).tolist() == then["outputs"].pop("predict"), name
        for method, values in then["outputs"].items():
            assert_allclose(getattr(model, method)(X), values, atol=1e-9, err_msg=name)
        assert model.generalization_bound_ == then["certificate"]["bound"]
        assert model.certificate_ == Certificate.from_dict(then["certificate"])
        assert model.certificate_.verify()
        assert stored["scorer"](model) == -get_certificate(model, delta=0.1).bound
    for name, then in expected.get("monitors", {}).items():
        results = {key: getattr(stored["monitors"][name], key) for key in then}
        assert results.pop("bound_") == pytest.approx(then.pop("bound_"))
        assert results == then
    for name, certificate in stored["certificates"].items():
        assert certificate == Certificate.from_dict(expected["certificates"][name])
        assert certificate.verify()


@pytest.mark.filterwarnings("ignore:If you convert")
@pytest.mark.parametrize("version", RELEASED)
def test_stored_models_can_still_be_reported(version):
    models = load(version, "pickle")["models"]
    for name in "greedy", "dyadic", "histogram":
        assert "east" in models[name].export_text()
        assert models[name].feature_importances_.sum() == pytest.approx(1)
    assert models["greedy"].to_sklearn().classes_.tolist() == ["x", "y", "z"]


@once_released
def test_the_latest_files_hold_every_estimator_part_and_record():
    stored = {what: latest(what) for what in ("models", "certificates")}
    public = [kind for kind in vars(sklearn_isca).values() if isinstance(kind, type)]
    estimators = {kind for kind in public if issubclass(kind, CertifiedClassifier)}
    assert set(map(type, stored["models"].values())) == estimators
    saved = [*stored["models"].values(), *latest("monitors").values()]
    documents = "".join(own.__getstate__()["document"] for own in saved)
    # That part holds an ensemble of scikit-learn's, which cannot be stored for other releases.
    assert [name for name in PARTS if f'"name":"{name}"' not in documents] == ["first_stages"]
    assert '"csr_array"' in documents
    records = {
        type(r) for certificate in stored["certificates"].values() for r in certificate.ledger
    }
    assert records == set(RECORD_TYPES.values())


@once_released
def test_a_change_of_layout_needs_a_new_format():
    """If this fails, add an upgrade in ``_persistence/upgrades.py`` and run ``make_saved``."""
    stored = latest("models")
    for name, (_, model) in fit_models().items():
        assert layout(model) == layout(stored[name]), name
