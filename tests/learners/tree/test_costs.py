import pickle

import numpy as np
import pytest

from sklearn_isca import (
    BoundedPerceptron,
    DyadicDecisionTreeClassifier,
    GreedyTreeISCA,
    InputWarning,
    ProjectionHistogramISCA,
    bound_metrics,
    check_certificate,
)

SHARES = np.array([[0.9, 0.05, 0.05], [0.6, 0.3, 0.1], [0.45, 0.1, 0.45], [0.1, 0.1, 0.8]])
# The middle class is a referral, which is never dear: no weights of the classes could say that.
COSTS = np.array([[0, 2, 9], [3, 0, 3], [9, 2, 0]])
LEVELS = np.arange(4.0)[:, None]


def rows(shares, n_rows=2000):
    labels = [np.repeat(np.arange(len(own)), np.round(own * n_rows).astype(int)) for own in shares]
    return LEVELS.repeat(n_rows, axis=0), np.concatenate(labels)


@pytest.mark.parametrize(
    "settings", [{}, {"bound": "holdout"}, {"max_leaf_nodes": 3}, {"teacher": GreedyTreeISCA()}]
)
def test_the_cheapest_class_is_predicted_and_the_probabilities_stay(settings):
    X, y = rows(SHARES)
    model = GreedyTreeISCA(cost_matrix=COSTS, refine_proba=True, **settings).fit(X, y)
    model = pickle.loads(pickle.dumps(model))
    assert (
        model.predict(LEVELS).tolist() == (SHARES @ COSTS).argmin(axis=1).tolist() == [0, 1, 1, 2]
    )
    np.testing.assert_allclose(model.predict_proba(LEVELS), SHARES, atol=0.02)
    cost = (SHARES @ COSTS).min(axis=1).mean()
    assert cost < model.certificate_.cost_bound < cost + 0.25
    assert model.certificate_.cost_bound == bound_metrics(model, X, y, "cost")["cost"]
    assert check_certificate(model, X, y)


def test_monotone_labels_and_the_copy_follow_the_costs():
    risks = np.array([0.02, 0.3, 0.1, 0.4])
    X, y = rows(np.column_stack([1 - risks, risks]))
    model = GreedyTreeISCA(cost_matrix=[[0, 1], [5, 0]], monotonic_cst=[1]).fit(X, y)
    assert model.predict(LEVELS).tolist() == [0, 1, 1, 1]
    np.testing.assert_allclose(model.predict_proba(LEVELS)[:, 1], [0.02, 0.2, 0.2, 0.4], atol=0.01)
    with pytest.warns(UserWarning, match="its predict_proba differs"):
        assert model.to_sklearn().predict(LEVELS).tolist() == [0, 1, 1, 1]


def test_the_partial_tree_refuses_costs():
    with pytest.raises(ValueError, match="cost_matrix reweighs the errors"):
        GreedyTreeISCA(bound="partial", criterion="error", cost_matrix=COSTS).fit(*rows(SHARES, 20))


RARE = np.array([[0.99, 0.01], [0.95, 0.05], [0.9, 0.1], [0.7, 0.3]])


@pytest.mark.parametrize(
    "kind",
    [GreedyTreeISCA, DyadicDecisionTreeClassifier, ProjectionHistogramISCA, BoundedPerceptron],
)
def test_a_model_that_predicts_one_class_says_so(kind):
    with pytest.warns(InputWarning, match="class 0 for every row.*cost_matrix.*ScorecardISCA"):
        kind().fit(*rows(RARE, 500))


@pytest.mark.filterwarnings("ignore:The model predicts")
def test_one_leaf_ranks_by_default_and_costs_make_it_decide(recwarn):
    X, y = rows(RARE)
    model = GreedyTreeISCA().fit(X, y)
    assert model.get_n_leaves() == 1
    np.testing.assert_allclose(model.predict_proba(LEVELS), RARE, atol=0.01)
    recwarn.clear()
    costly = GreedyTreeISCA(cost_matrix=[[0, 1], [5, 0]]).fit(X, y)
    assert costly.predict(LEVELS).tolist() == [0, 0, 0, 1]
    assert not [own for own in recwarn if "for every row" in str(own.message)]
