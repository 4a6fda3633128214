"""The AUC, the Brier score and bands of risk."""

import json
from math import log

import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn import metrics as scores
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sklearn_isca as isca
from sklearn_isca import GreedyTreeISCA, MetricBounds, audit, bound_metrics
from sklearn_isca._fits.record import record_of
from sklearn_isca.bounds import lower_limit, upper_limit

from .test_metrics import ALL, COSTS, NEW_SEX, NEW_X, NEW_Y, X, Y

MODEL = LogisticRegression().fit(X, Y)
RIDGE = RidgeClassifier().fit(X, Y)


@pytest.mark.parametrize("place", [0, 1])
def test_estimates_are_scikit_learns(place):
    label, risk = MODEL.classes_[place], MODEL.predict_proba(NEW_X)[:, place]
    bounds = audit(MODEL, NEW_X, NEW_Y, ["auc", "brier"], pos_label=label, by=NEW_SEX)
    for key, rows in ((), slice(None)), (("f",), NEW_SEX == "f"):
        auc, brier = ((name, *key) if key else name for name in ("auc", "brier"))
        found = label == NEW_Y[rows], risk[rows]
        assert bounds.estimates[auc] == pytest.approx(scores.roc_auc_score(*found))
        assert bounds.estimates[brier] == pytest.approx(scores.brier_score_loss(*found))
        assert 0.02 < bounds.estimates[auc] - bounds[auc] < 0.08
        assert 0.01 < bounds[brier] - bounds.estimates[brier] < 0.05
    assert scores.auc(*bounds._roc) == pytest.approx(bounds.estimates["auc"], abs=1e-3)
    expected = scores.roc_auc_score(NEW_Y, RIDGE.decision_function(NEW_X))
    found = audit(RIDGE, NEW_X, NEW_Y, "auc", pos_label=label)
    assert found.estimates["auc"] == pytest.approx(expected)


def test_each_band_that_holds_rows_gets_two_binomial_limits():
    risk = MODEL.predict_proba(NEW_X)[:, 1]
    edges = [0.2, np.sort(risk)[900], 1 - 1e-12]
    bands = audit(MODEL, NEW_X, NEW_Y, bands=edges).bands
    assert [band["edges"] for band in bands] == [(0, 0.2), tuple(edges[:2]), tuple(edges[1:])]
    rows, level = np.argsort(risk)[900:], log(0.05 / 2 / 3 / 2)  # an edge is in the band above
    ill = np.sum(NEW_Y[rows] == "ill")
    assert {name: bands[2][name] for name in ("rows", "predicted", "observed", "low", "high")} == (
        pytest.approx(
            {
                "rows": 100,
                "predicted": risk[rows].mean(),
                "observed": ill / 100,
                "low": lower_limit(ill, 100, level),
                "high": upper_limit(ill, 100, level),
            }
        )
    )
    assert audit(MODEL, NEW_X, NEW_Y, bands=False).bands is None
    timid = LogisticRegression(C=1e-3).fit(X, Y)
    text = str(audit(timid, NEW_X, NEW_Y, bands=True))
    assert min(text.count("too low"), text.count("too high")) > 0


@pytest.mark.parametrize(
    ("model", "factor"),
    [
        (GreedyTreeISCA(bound="holdout", refine_proba=True), 2),
        (isca.DyadicDecisionTreeClassifier(bound="holdout"), 1),
        (isca.ProjectionHistogramISCA(bound="holdout"), 1),
        (isca.HoldoutCertifier(LogisticRegression()), 1),
    ],
    ids=lambda value: type(value).__name__,
)
@pytest.mark.usefixtures("one_key")
def test_a_holdouts_scores_read_no_counted_row_and_pay_for_its_list(model, factor):
    counted = record_of(model.fit(X, Y)).counted_rows(X, Y).split.counted
    own = bound_metrics(model, X, Y, ["auc", "brier"], bands=True)
    delta = 0.05 * np.exp(-model.certificate_.complexity) / factor
    new = audit(model, X[counted], Y[counted], ["auc", "brier"], bands=True, delta=delta)
    assert dict(own) == pytest.approx(dict(new))
    assert own.bands[0]["high"] == pytest.approx(new.bands[0]["high"])
    before, y, row = model.predict_proba(X), Y.copy(), np.flatnonzero(counted & (Y == "ill"))[0]
    y[row] = "fit"
    assert (model.fit(X, y).predict_proba(X) == before).all()


def test_scores_that_the_weight_does_not_cover_are_refused_with_a_mode_that_does():
    tree = GreedyTreeISCA().fit(X, Y)
    for options in {"metrics": "auc"}, {"metrics": "brier"}, {"bands": True}:
        with pytest.raises(ValueError, match='fit with bound="holdout"'):
            bound_metrics(tree, X, Y, **options)
    scaled = make_pipeline(StandardScaler(), GreedyTreeISCA(bound="holdout")).fit(X, Y)
    with pytest.raises(ValueError, match="remove the scaler"):
        bound_metrics(scaled, X, Y, "auc")


def test_every_class_is_the_positive_one_in_turn():
    y, new_y = (
        np.array(["x", "y", "z"])[np.digitize(t["a"] + t["b"], [-1, 1])] for t in (X, NEW_X)
    )
    model, asked = LogisticRegression().fit(X[["a"]], y), ["error", "auc", "precision"]
    options = {"by": NEW_SEX, "two_sided": True}
    every = audit(model, NEW_X, new_y, asked, **options)
    assert list(every)[2:5] == [("error", "m"), ("auc", "x"), ("auc", "x", "f")]
    assert every.pos_label is None
    one = audit(model, NEW_X, new_y, asked, pos_label="y", delta=0.05 / 3, **options)
    assert every["auc", "y", "m"] == pytest.approx(one["auc", "m"])
    assert every.ratio(("precision", "y")) == pytest.approx(one.ratio("precision"))
    assert every.to_frame()["label"].tolist()[2:4] == [None, "x"]
    assert "the error rate is from" in every._lead()[0]
    with pytest.raises(ValueError, match="bands needs pos_label"):
        audit(model, NEW_X, new_y, bands=True)


def test_a_subgroup_of_one_class_has_no_auc():
    bounds = audit(MODEL, NEW_X, NEW_Y, "auc", by=NEW_Y, two_sided=True, versus=RIDGE)
    assert bounds.intervals["auc", "ill"] == (0, 1)
    assert bounds.differences["auc", "ill"] == (-1, 1)
    assert np.isnan(bounds.estimates["auc", "ill"])


@pytest.fixture(scope="module")
def everything():
    options = {"by": NEW_SEX, "two_sided": True, "bands": True, "versus": RIDGE}
    return audit(MODEL, NEW_X, NEW_Y, ["auc", *ALL], cost_matrix=COSTS, **options)


def test_json_gives_everything_back(everything):
    data = json.loads(json.dumps(everything.to_dict(), allow_nan=False))
    again = MetricBounds.from_dict(data)
    assert (
        vars(again).items() >= {n: v for n, v in vars(everything).items() if n != "_limits"}.items()
    )
    assert str(again) == str(everything)
    for damaged in {}, [], {**data, "format_version": 3}, {**data, "limits": [{}]}:
        with pytest.raises(ValueError, match="to_dict"):
            MetricBounds.from_dict(damaged)


def test_json_of_the_first_format_opens():
    limit = {"metric": "error", "subgroup": [], "estimate": 0.1, "side": "upper", "limit": 0.2}
    unseen = (
        "The model learnt nothing from these rows and was not chosen by them, and its prediction "
        "for a row depends on that row alone."
    )
    data = dict.fromkeys(["pos_label", "cost_matrix", "baseline", "refuted"])
    data |= {"format_version": 1, "limits": [{**limit, "rows": 50, "is_trivial": False}]}
    data |= {
        "delta": 0.05,
        "n_samples": 50,
        "classes": [0, 1],
        "assumptions": [unseen],
        "counts": [],
    }
    bounds = MetricBounds.from_dict(data)
    assert bounds.intervals == {"error": (0, 0.2)}
    assert "never saw" in str(bounds)


def test_the_pictures_show_the_bands_and_the_curve(everything):
    limits, calibration, roc = everything.plot().figure.axes
    assert list(limits.lines[1].get_xdata()) == list(everything.values())
    segments = [line[:, 1].tolist() for line in calibration.collections[0].get_segments()]
    assert segments == [[band["low"], band["high"]] for band in everything.bands]
    assert roc.lines[1].get_xydata()[[0, -1]].tolist() == [[0, 0], [1, 1]]
    assert everything.plot(Figure().subplots(), kind="calibration").get_title() == "Calibration"
    with pytest.raises(ValueError, match="'kind' parameter"):
        audit(MODEL, NEW_X, NEW_Y).plot(kind="roc")


class Overconfident(LogisticRegression):
    def predict_proba(self, X):
        return 2 * super().predict_proba(X)


BAD = {
    "'brier' needs probabilities": {"model": RIDGE, "metrics": ["auc", "brier"]},
    "bands needs probabilities": {"model": RIDGE, "bands": True},
    "and the rival gives none": {"versus": RIDGE, "metrics": "brier"},
    "between 0 and 1, and those of the model": {"model": Overconfident().fit(X, Y), "bands": True},
    "X has 0 rows": {"model": isca.LoggedClassifier("a"), "X": NEW_X[:0], "y": []},
    "must be sorted": {"bands": [0.5, 0.2]},
    "strictly increasing": {"bands": [0.2, 0.2]},
    "strictly between 0 and 1": {"bands": [0, 0.5, 1]},
    "bands must be True": {"bands": 10},
    "only one class": {"y": ["ill"] * 1000, "metrics": "auc"},
    "pos_label='sick' is not": {"pos_label": "sick", "metrics": "auc"},
    "'two_sided' parameter": {"two_sided": "yes"},
}


@pytest.mark.parametrize("cause", BAD)
def test_bad_input_is_named(cause):
    with pytest.raises(ValueError, match=cause):
        audit(**{"model": MODEL, "X": NEW_X, "y": NEW_Y, **BAD[cause]})
