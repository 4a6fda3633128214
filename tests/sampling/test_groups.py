"""Rows that come in groups, and other parameters of ``fit``."""

import warnings

import numpy as np
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_isca import GreedyTreeISCA, HoldoutCertifier, InputWarning, get_certificate
from sklearn_isca import SearchCorrectClassifier as SearchCorrect
from sklearn_isca._estimators.base import TableClassifier
from sklearn_isca._fits.record import record_of
from sklearn_isca._fits.rows import LabelledRows
from sklearn_isca._sampling import row_split
from sklearn_isca._sampling.row_split import RowDraw
from sklearn_isca.bounds._records import Groups
from tests.coverage import most_failures
from tests.fitted import recount
from tests.validity.routes import MODES, PROBLEMS, ROUTES, run_once

GROUPS = np.random.default_rng(0).permutation(np.arange(300) % 120)


def has_groups(model):
    return Groups in map(type, get_certificate(model).ledger)


class Listener(LogisticRegression):
    def fit(self, X, y, groups=None, sample_weight=None, note=None):
        self.heard_ = X, groups, sample_weight, note
        return super().fit(X, y)


def test_reference_rows_are_whole_groups_and_one_row_stands_for_each_other(data):
    split = RowDraw(0, GROUPS).split(LabelledRows.read(*data), lambda n: n // 4)
    reference, counted = np.unique(GROUPS[split.reference]), GROUPS[split.counted]
    assert (len(reference), len(counted)) == (30, 90)
    assert np.isin(GROUPS, reference).sum() == len(split.reference)
    assert sorted([*reference, *counted]) == list(range(120))


@pytest.mark.parametrize("model", MODES.values(), ids=MODES)
@pytest.mark.usefixtures("one_key")
def test_every_mode_counts_groups_and_reads_no_other_row_for_its_bound(model, data):
    X, y = data
    fitted = clone(model).fit(X, y, GROUPS)
    certificate, tallied = fitted.certificate_, recount(fitted, X, y, GROUPS)
    assert certificate.verify()
    assert certificate.n_samples == len(np.unique(GROUPS[~tallied.is_reference]))
    assert "The groups are independent" in certificate.assumptions[0]
    assert tallied.counted[tallied.named].all()

    others = ~tallied.counted & ~tallied.is_reference
    X, y = np.where(others[:, None], 100 * X, X), np.where(others, 1 - y, y)
    again = fitted._fit_again(X, y, GROUPS, reprice=True)
    assert again.certificate_.ledger == certificate.ledger
    # A card's threshold is paid for, and is worked out again from all the rows that it learnt from.
    if getattr(again, "threshold_", None) == getattr(fitted, "threshold_", None):
        assert again.certificate_.bound == certificate.bound


def test_a_search_that_any_bound_covers_learns_from_all_rows(data, monkeypatch):
    sizes = []
    for model in MODES.values():
        if isinstance(model, TableClassifier) and model.bound == "auto":
            search = type(model)._search
            with monkeypatch.context() as patch:
                patch.setattr(
                    type(model),
                    "_search",
                    lambda self, rows, search=search: (
                        sizes.append(len(rows.labels)) or search(self, rows)
                    ),
                )
                clone(model).fit(*data, GROUPS)
            assert (sizes[0] == 300) == model._plan().covers_any_search
            sizes.clear()


def test_the_bound_is_about_a_random_row_of_a_new_group(monkeypatch):
    """A group's first visit is the easy one, so a fit that counts those is too hopeful."""

    def failures():
        for seed in range(40):
            rng = np.random.default_rng(seed)
            X = np.repeat(rng.integers(2, size=(150, 1)), 3, axis=0)
            y = X[:, 0] ^ (rng.random(450) < np.tile([0, 0.3, 0.3], 150))
            tree = GreedyTreeISCA(bound="holdout", random_state=seed)
            yield tree.fit(X, y, np.arange(450) // 3).generalization_bound_ < 0.2

    assert sum(failures()) <= most_failures(40)
    first_rows = lambda groups, *_: np.unique(groups, return_index=True)[1]  # noqa: E731
    monkeypatch.setattr(row_split, "draw_representatives", first_rows)
    assert sum(failures()) > 30


def test_copies_void_the_bound_unless_they_are_declared():
    def failures(route):
        return sum(run_once(route, PROBLEMS["noise"], seed)["bound"] < 0 for seed in range(30))

    route = ROUTES["copies as groups, hold-out"]
    with warnings.catch_warnings(action="ignore", category=InputWarning):
        assert failures(route._replace(passes_groups=False)) > most_failures(30)
    assert failures(route) <= most_failures(30)


def test_the_names_and_containers_of_groups_do_not_matter(data):
    pd, pl = pytest.importorskip("pandas"), pytest.importorskip("polars")
    names = [f"patient {119 - group}" for group in GROUPS]
    forms = [GROUPS, names, GROUPS[:, None] / 2, pd.Series(names, index=GROUPS, dtype="category")]
    forms += [pl.Series(names), pd.DataFrame({"id": names}), GROUPS.astype("datetime64[D]")]
    subjects = {GreedyTreeISCA().fit(*data, groups).certificate_.subject for groups in forms}
    assert len(subjects) == 1


@pytest.mark.parametrize("model", [GreedyTreeISCA(), HoldoutCertifier(LogisticRegression())])
@pytest.mark.parametrize(
    ("groups", "words"),
    [
        (GROUPS[1:], "300 rows and 299 values in groups"),
        (np.where(GROUPS[7] == GROUPS, np.nan, GROUPS), "groups has . missing values"),
        (["a", "b"] * 149 + [None, np.nan], "2 missing values, the first in row 298"),
        (np.ma.masked_equal(GROUPS, 3), "missing values"),
        (np.zeros(300), "only one group"),
        ("patient", "one column with a value for each row"),
        (np.zeros((300, 2)), r"shape \(300, 2\)"),
    ],
)
def test_bad_groups_are_named(model, groups, words, data):
    with pytest.raises(ValueError, match=words):
        model.fit(*data, groups=groups)


def test_sizes_count_groups(data):
    tree = GreedyTreeISCA(bound="holdout", holdout_size=0.25)
    assert tree.fit(*data, GROUPS).certificate_.n_samples == 30
    with pytest.raises(ValueError, match="counts groups and not rows"):
        tree.set_params(holdout_size=150).fit(*data, GROUPS)


@pytest.mark.parametrize("model", [GreedyTreeISCA(), HoldoutCertifier(LogisticRegression())])
def test_routing_brings_groups_to_the_estimator_unasked(model, data):
    is_wrapper = isinstance(model, HoldoutCertifier)
    pipeline = make_pipeline("passthrough" if is_wrapper else StandardScaler(), model)
    search = GridSearchCV(pipeline, {f"{pipeline.steps[1][0]}__delta": [0.05]}, cv=GroupKFold(2))
    with pytest.warns(InputWarning, match="GroupKFold.*enable_metadata_routing"):
        assert not has_groups(search.fit(*data, groups=GROUPS))
    assert has_groups(pipeline.fit(*data, **{f"{pipeline.steps[1][0]}__groups": GROUPS}))
    with config_context(enable_metadata_routing=True), warnings.catch_warnings(action="error"):
        assert has_groups(pipeline.fit(*data, groups=GROUPS))
        assert has_groups(search.fit(*data, groups=GROUPS))
        folds = cross_validate(model, *data, params={"groups": GROUPS}, cv=2, return_estimator=True)
        assert all(map(has_groups, folds["estimator"]))


@pytest.mark.parametrize("routes", [False, True])
@pytest.mark.parametrize("wrapper", [HoldoutCertifier, SearchCorrect])
def test_a_wrapper_passes_on_the_parameters_of_the_rows_that_it_fits(wrapper, routes, data):
    X, y = np.column_stack([np.arange(300), data[0]]), data[1]
    with config_context(enable_metadata_routing=routes):
        inner = Listener(solver="liblinear")
        if routes:
            inner.set_fit_request(groups=True, sample_weight=True, note=True)
        model = wrapper(inner).fit(X, y, GROUPS, sample_weight=list(X[:, 1]), note="text")
    seen, groups, weights, note = model.estimator_.heard_
    assert np.array_equal(groups, GROUPS[seen[:, 0].astype(int)])
    assert (weights, note) == (list(seen[:, 1]), "text")
    assert "['note', 'sample_weight'] carry nothing" in " ".join(model.certificate_.assumptions)


@pytest.mark.parametrize("routes", [False, True])
def test_a_wrapped_search_gets_the_groups_that_it_splits_by(routes, data):
    for cv in GroupKFold(2), 2:
        search = GridSearchCV(LogisticRegression(), {"C": [1, 2]}, cv=cv)
        with config_context(enable_metadata_routing=routes):
            for wrapped in search, make_pipeline(StandardScaler(), "passthrough", search):
                model = HoldoutCertifier(wrapped).fit(*data, groups=GROUPS)
                assert has_groups(model)
                assert not record_of(model).had_fit_parameters


def test_groups_for_one_step_alone_are_refused(data):
    search = GridSearchCV(LogisticRegression(), {"C": [1, 2]}, cv=GroupKFold(2))
    with pytest.raises(ValueError, match="gridsearchcv__groups would give the groups to that step"):
        HoldoutCertifier(make_pipeline(search)).fit(*data, gridsearchcv__groups=GROUPS)
