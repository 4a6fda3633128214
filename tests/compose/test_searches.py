import math
import pickle

import numpy as np
import pytest
from scipy import stats
from sklearn.dummy import DummyClassifier
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    HalvingGridSearchCV,
    HalvingRandomSearchCV,
    RandomizedSearchCV,
)
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, StandardScaler

from sklearn_isca import GreedyTreeISCA, HoldoutCertifier, bound_scorer, get_certificate
from sklearn_isca.bounds import Alternatives

ALL_ROWS = [(np.arange(300), np.arange(300))]
PENALTIES = {"penalty": [0.1, 1.0]}
SEEDS = {"random_state": [0, 1, 2]}


def grid(estimator, settings, **more):
    return GridSearchCV(estimator, settings, **{"cv": ALL_ROWS, **more})


def scaled(last):
    return Pipeline([("front", StandardScaler()), ("tree", last)])


def charge(search):
    ledger = get_certificate(search, delta=0.05).ledger
    paid = [r for r in ledger if isinstance(r, Alternatives) and r.what.startswith("settings")]
    return math.prod(record.count for record in paid)


def test_tuning_the_penalty_is_free(data):
    search = GridSearchCV(GreedyTreeISCA(), PENALTIES, cv=3).fit(*data)
    assert get_certificate(search) is search.best_estimator_.certificate_


def test_three_seeds_cost_a_third_of_delta(data):
    search = grid(GreedyTreeISCA(), SEEDS | PENALTIES).fit(*data)
    certificate, own = get_certificate(search), search.best_estimator_.certificate_
    third = own.restate(delta=0.05 / 3)
    assert certificate.delta == 0.05
    assert certificate.bound == pytest.approx(third.bound)
    assert certificate.class_bounds == pytest.approx(third.class_bounds)
    assert certificate.verify()
    assert "no other search" in certificate.assumptions[-1]


@pytest.mark.parametrize(
    ("estimator", "settings", "count"),
    [
        (GreedyTreeISCA(), {"max_depth": [1, 2], "criterion": ["gini", "entropy"]}, 1),
        (GreedyTreeISCA(), {"criterion": ["gini", "entropy", "error"]}, 1),
        (GreedyTreeISCA(criterion="error"), {"bound": ["full", "partial"], "max_depth": [1, 2]}, 3),
        (GreedyTreeISCA(bound="holdout"), {"max_depth": [1, 2], **PENALTIES}, 2),
        (GreedyTreeISCA(), {"bound": ["full", "holdout"], "max_depth": [1, 2, 3]}, 1 + 3),
        (GreedyTreeISCA(), {"max_bins": [8, 16, 8]}, 2),
        (GreedyTreeISCA(), {"reference_size": [0.1, 0.2], "delta": [0.05, 0.1]}, 2),
        (GreedyTreeISCA(), {"inequality": ["binomial", "hoeffding"]}, 2),
        (GreedyTreeISCA(), [{"max_bins": [8]}, PENALTIES, {"max_bins": [255]}], 2),
        (GreedyTreeISCA(), {"categorical_features": [np.array([0]), np.array([1])]}, 2),
        (GreedyTreeISCA(random_state=None), PENALTIES, 1),
        (GreedyTreeISCA(random_state=np.random.RandomState(0)), PENALTIES, 1),
        (GreedyTreeISCA(), {"random_state": list(map(np.random.RandomState, (0, 1)))}, 2),
        (scaled(GreedyTreeISCA()), {"tree__penalty": [0, 1]}, 1),
        (scaled(GreedyTreeISCA()), {"front": [MinMaxScaler(), None], "tree__penalty": [0, 1]}, 2),
        (scaled(GreedyTreeISCA()), {"front__with_mean": [True, False]}, 2),
        (scaled(GreedyTreeISCA()), {"front": map(FunctionTransformer, (np.log, np.exp))}, 2),
        (scaled(DummyClassifier()), {"tree": [GreedyTreeISCA(), GreedyTreeISCA(penalty=1)]}, 1),
        (scaled(DummyClassifier()), {"tree": [GreedyTreeISCA(), DummyClassifier()]}, 2),
        (HoldoutCertifier(LogisticRegression()), {"estimator__C": [1, 2], "delta": [0.1, 0.2]}, 2),
        (HoldoutCertifier(GreedyTreeISCA()), {"estimator__penalty": [0, 1]}, 2),
        (HoldoutCertifier(LogisticRegression()), {"holdout_size": [1, 0.5]}, 2),
        (grid(GreedyTreeISCA(), SEEDS), {"estimator__penalty": [0, 1]}, 3),
        (grid(GreedyTreeISCA(), SEEDS), {"estimator__max_bins": [8, 16]}, 2 * 3),
        (grid(GreedyTreeISCA(), {"bound": ["holdout"]}), {"estimator__max_depth": [1, 2]}, 2),
        (scaled(grid(GreedyTreeISCA(), SEEDS)), {"front__with_std": [True, False]}, 2 * 3),
    ],
)
def test_families_are_counted(estimator, settings, count, data):
    if isinstance(settings, dict):
        settings = {name: list(values) for name, values in settings.items()}
    search = grid(estimator, settings).fit(*data)
    assert charge(search) == count
    assert charge(pickle.loads(pickle.dumps(search))) == count


def test_the_refit_draws_one_seed_whichever_candidate_wins(data):
    """This is why `random_state=None` does not part the candidates of a free grid."""
    tree, tallies = GreedyTreeISCA(bound="holdout", random_state=None), []
    for state, winner in [(0, 0), (0, 1), (1, 0)]:
        np.random.seed(state)  # noqa: NPY002
        search = grid(tree, PENALTIES, refit=lambda _, winner=winner: winner).fit(*data)
        tallies.append([tally.rows for tally in get_certificate(search).class_tallies])
    assert tallies[0] == tallies[1] != tallies[2]


def test_frozen_candidates_each_count(data):
    frozen = [FrozenEstimator(GreedyTreeISCA(random_state=None).fit(*data)) for _ in range(3)]
    assert charge(grid(Pipeline([("tree", frozen[0])]), {"tree": frozen}).fit(*data)) == 3


def test_a_custom_refit_pays_for_the_whole_list(data):
    assert charge(grid(GreedyTreeISCA(), SEEDS, refit=lambda results: 2).fit(*data)) == 3


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.FitFailedWarning", "ignore:One or more")
def test_failed_candidates_do_not_set_the_level(data):
    search = grid(GreedyTreeISCA(), {"delta": [0, "low", 0.1]}).fit(*data)
    assert get_certificate(search).delta == 0.1


def test_a_randomized_search_pays_for_what_it_drew(data):
    def drawn(**distributions):
        search = RandomizedSearchCV(GreedyTreeISCA(), distributions, n_iter=4, cv=ALL_ROWS)
        return search.set_params(random_state=0).fit(*data)

    assert charge(drawn(penalty=stats.uniform())) == 1
    assert charge(drawn(penalty=stats.uniform(), reference_size=stats.uniform(0.1, 0.3))) == 4


def test_a_halving_search_pays_for_its_first_round(data):
    settings = {"random_state": [0, 1, 2, 3]}
    by_rows = HalvingGridSearchCV(GreedyTreeISCA(), settings, cv=2, random_state=0)
    by_bins = HalvingGridSearchCV(
        GreedyTreeISCA(), settings, cv=2, resource="max_bins", min_resources=4, max_resources=12
    )
    for search in (by_rows, by_bins):
        assert search.fit(*data).n_candidates_ == [4, 2]
        assert charge(search) == 4

    record = getattr(by_rows, "all_cv_results_", by_rows.cv_results_)
    record["iter"][0] = 1
    with pytest.raises(ValueError, match="cannot be counted"):
        get_certificate(by_rows)


def test_a_list_whose_length_came_from_the_labels_is_refused(data):
    def halving(settings, **more):
        more |= {"cv": 2, "max_resources": 32, "random_state": 0}
        return HalvingRandomSearchCV(GreedyTreeISCA(), settings, **more).fit(*data)

    seeds = {"random_state": stats.randint(0, 10**6)}
    with pytest.raises(ValueError, match="Set n_candidates"):
        get_certificate(halving(seeds))
    assert charge(halving(seeds, n_candidates=3)) == 3
    assert charge(halving({"penalty": stats.uniform()})) == 1


def test_the_level_is_the_smallest_tried_whoever_wins(data):
    lax_wins = grid(GreedyTreeISCA(), {"delta": [0.5, 0.01]}, refit=lambda results: 0).fit(*data)
    certificate = get_certificate(lax_wins)
    assert certificate == lax_wins.best_estimator_.certificate_.restate(delta=0.01)
    assert get_certificate(lax_wins, delta=0.2).delta == 0.2

    inner_grids = {"param_grid": [{"delta": [0.5]}, {"delta": [0.2, 0.02]}]}
    nested = grid(grid(GreedyTreeISCA(), {}), inner_grids, refit=lambda results: 0).fit(*data)
    assert get_certificate(nested).delta == 0.02


def test_a_level_that_left_no_record_must_be_given(data):
    inner = RandomizedSearchCV(GreedyTreeISCA(), {"delta": stats.uniform()}, n_iter=2, cv=ALL_ROWS)
    search = grid(inner, {"estimator__max_bins": [8, 16]}).fit(*data)
    with pytest.raises(ValueError, match="Pass delta"):
        get_certificate(search)
    assert charge(search) == 2


def test_the_winner_is_judged_as_a_pipeline(data):
    settings = {"front": [StandardScaler(), SelectKBest(k=2)]}
    assert charge(grid(scaled(GreedyTreeISCA()), settings, refit=lambda _: 0).fit(*data)) == 2
    with pytest.raises(ValueError, match="SelectKBest"):
        get_certificate(grid(scaled(GreedyTreeISCA()), settings, refit=lambda _: 1).fit(*data))
    no_book = grid(GreedyTreeISCA(), {"reference_size": [30, 0]}, refit=lambda _: 1)
    with pytest.raises(ValueError, match="scales that 'front' learnt"):
        get_certificate(scaled(no_book).fit(*data))


def test_a_search_without_a_refit_is_refused(data):
    search = grid(GreedyTreeISCA(), PENALTIES).fit(*data)
    for model in (search.set_params(refit=False), grid(GreedyTreeISCA(), SEEDS, refit=False)):
        with pytest.raises(ValueError, match="Set refit=True"):
            get_certificate(model.fit(*data))


def test_a_search_by_groups_casts_doubt_on_the_rows(data):
    search = grid(GreedyTreeISCA(), PENALTIES, cv=GroupKFold(2))
    with pytest.warns(UserWarning, match="splits by GroupKFold") as caught:
        get_certificate(search.fit(*data, groups=np.arange(300) // 5))
    assert caught[0].filename == __file__


def test_an_unknown_search_is_refused(data):
    class Adaptive(GridSearchCV):
        pass

    with pytest.raises(ValueError, match="Adaptive is an unknown kind of search"):
        get_certificate(Adaptive(GreedyTreeISCA(), PENALTIES, cv=ALL_ROWS).fit(*data))


def test_changes_after_the_fit_do_not_lower_the_charge(data):
    def search():
        return grid(GreedyTreeISCA(bound="holdout"), {"max_depth": [1, 2]}).fit(*data)

    assert charge(search().set_params(param_grid={})) == 2
    refitted = search()
    refitted.best_estimator_.set_params(random_state=7).fit(*data)
    for changed in (
        search().set_params(estimator__bound="full"),
        search().set_params(estimator=LogisticRegression()),
        refitted,
    ):
        with pytest.raises(ValueError, match="changed after its fit"):
            get_certificate(changed)


def test_the_scorer_picks_the_lowest_bound_without_cross_validation(data):
    bins = [2, 4, 32]
    search = grid(GreedyTreeISCA(), {"max_bins": bins}, scoring=bound_scorer()).fit(*data)
    bounds = [GreedyTreeISCA(max_bins=b).fit(*data).generalization_bound_ for b in bins]
    assert search.cv_results_["mean_test_score"].tolist() == [-bound for bound in bounds]
    assert search.best_estimator_.generalization_bound_ == min(bounds)
    assert get_certificate(search).bound > min(bounds)


def test_a_lax_delta_wins_nothing(data):
    stump = GreedyTreeISCA(max_depth=1, penalty=0)
    search = grid(stump, {"delta": [0.001, 0.9]}, scoring=bound_scorer(0.1)).fit(*data)
    strict, lax = search.cv_results_["mean_test_score"]
    assert strict == lax == -stump.set_params(delta=0.1).fit(*data).generalization_bound_


def test_the_scorer_stands_beside_others_and_passes_on_what_is_vouched(data):
    scorer = pickle.loads(pickle.dumps(bound_scorer(independent=["front"])))
    assert repr(scorer) == "bound_scorer(delta=0.05, independent=['front'])"
    model = scaled(GreedyTreeISCA()).set_params(front=FunctionTransformer(lambda X: -X))
    scoring = {"bound": scorer, "accuracy": "accuracy"}
    search = grid(model, {"tree__penalty": [0, 1]}, scoring=scoring, refit="bound").fit(*data)
    assert get_certificate(search, independent="front").bound == -search.best_score_
    with pytest.raises(ValueError, match="independent="):
        bound_scorer()(search.best_estimator_, *data)
    with pytest.raises(ValueError, match="'delta'"):
        bound_scorer(1)
