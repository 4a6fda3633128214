"""An estimator's own bound, where something that it cannot see may have read the counted rows."""

import pickle

import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_isca import (
    GreedyTreeISCA,
    HoldoutCertifier,
    InputWarning,
    ProjectionHistogramISCA,
    ScorecardISCA,
    SelectiveClassifier,
    check_certificate,
    get_certificate,
)


@pytest.fixture
def callbacks():
    pytest.importorskip("sklearn.callback")


def assert_marked(model, names=("generalization_bound_", "class_bounds_", "certificate_")):
    for name in names:
        with pytest.warns(InputWarning, match="UNCHECKED.*get_certificate"):
            getattr(model, name)
    with pytest.warns(InputWarning, match="UNCHECKED"):
        assert str(get_certificate(model)).startswith("UNCHECKED")


@pytest.mark.usefixtures("callbacks")
def test_a_step_behind_others_marks_its_own_bound(data):
    search = GridSearchCV(GreedyTreeISCA(), {"penalty": [1]}, cv=2)
    for last in GreedyTreeISCA(), search, make_pipeline(GreedyTreeISCA()):
        make_pipeline(LinearDiscriminantAnalysis(), last).fit(*data)
        tree = last[-1] if hasattr(last, "steps") else getattr(last, "best_estimator_", last)
        assert_marked(pickle.loads(pickle.dumps(tree)))
        assert "UNCHECKED" not in str(tree.fit(*data).certificate_)
    selective = SelectiveClassifier(GaussianNB(), max_error=0.4)
    make_pipeline(StandardScaler(), selective).fit(*data)
    assert_marked(selective, ["coverage_bound_"])


@pytest.mark.usefixtures("callbacks")
def test_the_pipelines_certificate_has_no_mark(data):
    pipeline = make_pipeline(StandardScaler(), GreedyTreeISCA()).fit(*data)
    assert "UNCHECKED" not in str(get_certificate(pipeline))
    assert check_certificate(pipeline, *data)
    assert pipeline.score(*data) > 0.7
    assert "UNCHECKED" not in str(make_pipeline(GreedyTreeISCA()).fit(*data)[-1].certificate_)


def test_a_frozen_model_of_ours_shows_its_rows_wherever_it_is(data):
    frozen = FrozenEstimator(GreedyTreeISCA().fit(*data))
    for model in (
        GreedyTreeISCA(bound="holdout", teacher=frozen),
        HoldoutCertifier(CalibratedClassifierCV(frozen)),
    ):
        with pytest.raises(ValueError, match="no fair test of the GreedyTreeISCA"):
            model.fit(*data)
    assert GreedyTreeISCA(teacher=frozen).fit(*data).generalization_bound_ < 0.5


def test_another_frozen_teacher_marks_a_hold_out_until_it_is_vouched_for(data):
    teacher = FrozenEstimator(GaussianNB().fit(*data))
    tree = GreedyTreeISCA(bound="holdout", teacher=teacher).fit(*data)
    with pytest.warns(InputWarning, match="UNCHECKED.*teacher"):
        assert np.isfinite(tree.generalization_bound_)
    assert "UNCHECKED" not in str(get_certificate(tree, independent=["teacher"]))


@pytest.mark.usefixtures("callbacks")
@pytest.mark.parametrize("kind", [GreedyTreeISCA, ProjectionHistogramISCA, ScorecardISCA])
def test_printed_limits_carry_the_mark(kind, data):
    last = make_pipeline(StandardScaler(), kind()).fit(*data)[-1]
    with pytest.warns(InputWarning, match="UNCHECKED"):
        assert last.export_text().startswith("UNCHECKED")
