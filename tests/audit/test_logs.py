"""``LoggedClassifier``, and answers that are no class."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import skops.io
from sklearn import metrics as scores

import sklearn_isca as isca
from sklearn_isca import LoggedClassifier, audit

RNG = np.random.default_rng(0)
RISK = RNG.random(2000)
Y = np.where(RNG.random(2000) < RISK, "spam", "ham")
LOG = pd.DataFrame({"said": np.where(RISK > 0.5, "spam", "ham"), "risk": RISK, "rest": 1 - RISK})
ASKED = ["error", "auc", "brier", "recall"]


def test_every_form_of_a_log_gives_the_same_limits():
    expected = audit(LoggedClassifier("said", "risk"), LOG, Y, ASKED, bands=True)
    assert expected.estimates["auc"] == pytest.approx(scores.roc_auc_score(Y, RISK))
    assert expected.refuted is None
    models = [
        LoggedClassifier("said", ["rest", "risk"]),
        LoggedClassifier("said", "risk", classes=["ham", "spam"]),
        LoggedClassifier("said", ["risk", "rest"], classes=["spam", "ham"]),
    ]
    for model, X in zip(models, [pl.from_pandas(LOG), pa.table(LOG), LOG], strict=True):
        found = audit(model, X, Y, ASKED, pos_label="spam", bands=True, versus=models[0])
        assert found.estimates == expected.estimates
        assert [band["observed"] for band in found.bands] == [b["observed"] for b in expected.bands]
        assert set(found.to_frame()["difference"].round(12)) == {0}


def test_the_second_of_the_classes_as_listed_is_the_positive_one():
    bounds = audit(LoggedClassifier("said", "rest", classes=["spam", "ham"]), LOG, Y, ASKED)
    assert (bounds.pos_label, bounds.classes) == ("ham", ("spam", "ham"))
    assert bounds.estimates["auc"] > 0.8


@pytest.mark.parametrize("is_listed", [False, True])
@pytest.mark.parametrize(
    ("classes", "answer"),
    [
        (["ham", "spam"], "I cannot answer"),
        (["ham", "spam"], None),
        ([0, 1], np.nan),
        ([0, 1], "?"),
    ],
)
def test_an_answer_that_is_no_class_is_one_error(classes, answer, is_listed):
    y, said = (
        [classes[is_spam] for is_spam in (own == "spam").tolist()] for own in (Y, LOG["said"])
    )
    row = np.flatnonzero((Y == "ham") & (RISK < 0.5))[0]
    model = LoggedClassifier("said", classes=classes if is_listed else None)
    asked = {"metrics": ["error", "cost", "specificity", "balanced_accuracy"]}
    found = []
    for said[row] in answer, classes[1]:
        log = pd.DataFrame({"said": said})
        found.append(audit(model, log, y, cost_matrix=[[0, 1], [5, 0]], **asked))
        assert isca.ErrorMonitor(model).update(log, y).error_ == found[-1].estimates["error"]
    assert found[0] == found[1]
    assert found[0].classes == tuple(classes)
    assert [entry["rows"] for entry in found[0].counts if entry["predicted"] is None] == [1]
    assert "In 1 of them the answer is no class" in str(found[0])


def test_numbers_that_a_file_turned_into_text_are_read_as_the_listed_classes():
    log = pd.DataFrame({"said": ["0", "1", "1", "no idea"]})
    model = LoggedClassifier("said", classes=[0, 1])
    assert audit(model, log, [0, 1, 0, 1]).estimates["error"] == 0.5


@pytest.mark.filterwarnings("error")
def test_the_wrappers_count_every_row_of_a_log():
    log, model = LOG.copy(), LoggedClassifier("said", "risk")
    log.loc[:1, "said"] = [None, "I cannot answer"]
    certified = isca.HoldoutCertifier(model).fit(log, Y)
    assert certified.generalization_bound_ == pytest.approx(audit(model, log, Y)["error"])
    assert "frozen" in " ".join(isca.get_certificate(certified).assumptions)
    own, new = isca.bound_metrics(certified, log, Y, ASKED), audit(model, log, Y, ASKED)
    assert dict(own) == pytest.approx(dict(new))
    assert isca.check_certificate(certified, log, Y)
    threshold = isca.CertifiedThresholdClassifier(model, target=0.9).fit(log, Y)
    selective = isca.SelectiveClassifier(model, max_error=0.15).fit(log, Y)
    assert threshold.target_met_
    assert selective.target_met_
    assert not hasattr(model, "classes_")
    stored = skops.io.dumps(threshold)
    trusted = ["sklearn_isca.CertifiedThresholdClassifier", "sklearn_isca.LoggedClassifier"]
    for copy in pickle.loads(pickle.dumps(threshold)), skops.io.loads(stored, trusted=trusted):
        assert (copy.predict(log) == threshold.predict(log)).all()


def test_the_score_of_one_class_is_not_taken_for_that_of_others():
    rival, y = LoggedClassifier("said", "risk", classes=["ham", "spam"]), np.append(Y[1:], "eggs")
    with pytest.raises(ValueError, match="one score for each class"):
        audit(LoggedClassifier("said", "risk"), LOG, y, "auc", versus=rival)
    assert "no other classes" in str(audit(rival, LOG, Y, "balanced_accuracy"))


BAD = {
    "prediction names the column 'label'": (LoggedClassifier("label", "risk"), LOG),
    "must be a data frame": (LoggedClassifier("said", "risk"), LOG.to_numpy()),
    "probability names the column 'p'": (LoggedClassifier("said", "p"), LOG),
    "'auc' needs probabilities": (LoggedClassifier("said"), LOG),
    "between 0 and 1, and the column 'risk'": (
        LoggedClassifier("said", "risk"),
        LOG.assign(risk=2),
    ),
    "holds nan in row 0": (LoggedClassifier("said", "risk"), LOG.assign(risk=np.nan)),
    "'said' must hold a probability": (LoggedClassifier("said", "said"), LOG),
    "one score for each class": (LoggedClassifier("said", ["risk", "rest", "rest"]), LOG),
    "a column for each class": (
        LoggedClassifier("said", "risk", classes=["ham", "spam", "x"]),
        LOG,
    ),
    "two or more different labels": (LoggedClassifier("said", "risk", classes=["ham", "ham"]), LOG),
}


@pytest.mark.parametrize("cause", BAD)
def test_a_bad_log_is_named(cause):
    with pytest.raises(ValueError, match=cause):
        audit(*BAD[cause], Y, "auc", pos_label="spam")
