"""``export_sql`` against ``predict``, on real engines."""

import datetime as dt
import subprocess
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
import sqlglot
from sklearn.exceptions import NotFittedError

from sklearn_isca import (
    BoundedPerceptron,
    DyadicDecisionTreeClassifier,
    GreedyTreeISCA,
    ProjectionHistogramISCA,
)
from sklearn_isca._export.sql.columns import MOST_TERMS
from sklearn_isca._export.sql.dialects import _DIALECTS, get_dialect
from sklearn_isca._models.splits import Cut, IsMissing, WeightedSum
from sklearn_isca._models.tree import Tree
from tests.sql_engines import DIALECTS, edge_rows, select

from ..description.rule_reader import apply_rules
from ..tables import disc, mixed, with_new_categories

# The made-up rows are odd on purpose.
pytestmark = pytest.mark.filterwarnings("ignore::sklearn_isca.InputWarning")

ESTIMATORS = [
    GreedyTreeISCA,
    DyadicDecisionTreeClassifier,
    ProjectionHistogramISCA,
    BoundedPerceptron,
]


def with_tree(X, splits, children, labels):
    """A fitted estimator whose tree is replaced by this one."""
    model = GreedyTreeISCA(reference_size=0.5).fit(X, np.arange(len(X)) % 2)
    counts = np.ones((len(splits), 2))
    model._model_ = Tree.assemble(
        model._model_.encoder, splits, children, labels, counts, np.ones(2)
    )
    return model


def stump(X, split):
    return with_tree(X, [split, None, None], [(1, 2), (0, 0), (0, 0)], [0, 0, 1])


@cache
def fitted_on_mixed(estimator, with_durations):
    X, y = mixed(3000)
    X = X if with_durations else X.drop(columns="wait")
    return estimator(penalty=0.05).fit(X, y), X


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_every_kind_of_column(engine, estimator):
    model, X = fitted_on_mixed(estimator, engine.dialect != "sqlite")
    engine.assert_agrees(model, edge_rows(model, with_new_categories(X), 600), n_classes=3)


def test_learnt_sums(engine):
    X, _ = mixed(3000, clocks=False)
    y = (X["dose (mg)"] - X["visits"] / 3 + X["is member"].astype(float) > -1).fillna(True)
    model = GreedyTreeISCA(max_terms=3).fit(X, y.astype(bool))
    assert any(isinstance(split, WeightedSum) for split in model._model_.splits)
    engine.assert_agrees(model, edge_rows(model, X, 600))


def test_polynomial_leaves(engine):
    X, y = disc(3000)
    X = pd.DataFrame(X, columns=["a", "b"])
    model = DyadicDecisionTreeClassifier(leaf_degree=2).fit(X, y)
    assert model._model_.polynomials
    engine.assert_agrees(model, edge_rows(model, X))


@pytest.mark.parametrize("missing_left", [False, True])
def test_weighted_sums_round_as_in_predict(engine, missing_left):
    values = np.append(np.arange(-5, 11) / 10, [np.nan, np.inf, -np.inf])
    X = pd.MultiIndex.from_product([values] * 3, names=list("abc")).to_frame(index=False)
    split = WeightedSum((2, 0, 1), (0.3, -0.1, 0.7), 0.21, missing_left)
    backwards = replace(split, columns=split.columns[::-1], weights=split.weights[::-1])
    assert (stump(X, split).predict(X) != stump(X, backwards).predict(X)).any()
    engine.assert_agrees(stump(X, split), X)


@pytest.mark.parametrize("split", [IsMissing(0), Cut(0, -np.inf, True), Cut(0, -np.inf, False)])
def test_infinities_are_values(engine, split):
    X = pd.DataFrame({"a": [np.nan, np.nan, -np.inf, np.inf, 0, -1e308] * 2})
    engine.assert_agrees(stump(X, split), X)


def test_ties_between_scores_go_to_the_first_class(engine):
    X = pd.DataFrame(np.random.default_rng(0).integers(-2, 3, (300, 2)), columns=["a", "b"])
    for y in (X["a"] > X["b"], np.sign(X["a"] + X["b"])):
        model = BoundedPerceptron(algorithm="plain", fit_intercept=False).fit(X, y)
        scores = model._model_.scores(model._read(X), len(model.classes_))
        assert ((scores == scores.max(axis=1, keepdims=True)).sum(axis=1) > 1).any()
        engine.assert_agrees(model, X)


def test_the_perceptron_reads_codes_as_missing(engine):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(2000, 2)), columns=["a", "b"])
    y = X["a"] > X["b"]
    X.iloc[::20, 0], X.iloc[1::20, 1] = -999_999, 999_999
    model = BoundedPerceptron().fit(X, y)
    assert len(model._model_.features.valid_ranges) == 2
    engine.assert_agrees(model, edge_rows(model, X, 600))


def test_numbers_are_read_bit_for_bit(engine):
    rng = np.random.default_rng(0)
    numbers = [5e-324, 1.7976931348623157e308, 2.0**53, 1e22, 1e23, -0.1]
    numbers += (rng.normal(size=300) * 10.0 ** rng.integers(-300, 300, 300)).tolist()
    numbers += [round(value, int(rng.integers(17))) for value in rng.normal(size=600).tolist()]
    literals = map(get_dialect(engine.dialect).number, numbers)
    branches = " ".join(f"WHEN {place} THEN {text}" for place, text in enumerate(literals))
    X = pd.DataFrame({"a": numbers})
    assert all(engine.select(f"a = CASE row_order {branches} END", X))


def test_large_integers_are_compared_as_float64(engine):
    X = pd.DataFrame({"b": [2**53 + 1, 2**53 + 2] * 5})
    engine.assert_agrees(stump(X, Cut(0, 2.0**53, False)), X)


def around_float32(values):
    """The values, the float32 numbers next to them, and the doubles where rounding turns."""
    with np.errstate(over="ignore"):
        near = np.float32(values)
        steps = np.float64([np.nextafter(near, np.float32(end)) for end in (-np.inf, np.inf)])
    turns = ((steps + near) / 2).ravel()
    beside = [np.nextafter(turns, end) for end in (-np.inf, np.inf)]
    return np.concatenate([values, near, *steps, turns, *beside, [np.nan, 1e300, -1e300, 1e-300]])


@pytest.mark.parametrize("cut", [5.3, 1.7, 2.5, -0.1, 0.0, 1e-42, 3.4028235e38, -np.inf])
def test_a_fit_on_float32_reads_doubles_as_predict_does(engine, cut):
    values = np.append(around_float32([max(cut, -3.4028235e38)]), [2.0**128 - 2.0**103] * 2)
    X = pd.DataFrame({"a": np.append(values, -values)})
    fitted_on = pd.DataFrame({"a": np.float32(range(10))})
    engine.assert_agrees(stump(fitted_on, Cut(0, cut, False)), X)
    if cut > -np.inf:
        engine.assert_agrees(stump(fitted_on, WeightedSum((0,), (1.0,), cut, False)), X)


def test_rounding_to_float32_is_bit_for_bit(engine):
    rng = np.random.default_rng(0)
    values = around_float32(rng.normal(size=200) * 10.0 ** rng.integers(-46, 39, 200))
    X = pd.DataFrame({"a": values}).dropna()
    with np.errstate(over="ignore"):
        expected = X["a"].to_numpy(np.float32).tolist()
    assert engine.select(get_dialect(engine.dialect).rounded_to_float32("a"), X) == expected


@pytest.mark.parametrize("estimator", [GreedyTreeISCA, BoundedPerceptron])
@pytest.mark.parametrize("precision", ["float32", "float64"])
def test_cuts_and_categories_in_either_precision(engine, estimator, precision):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"dose": rng.choice([5.2, 5.4], 400), "code": rng.choice([1.1, 2.2], 400)})
    y = (X["dose"] > 5.3) * 2 + (X["code"] == 1.1)
    model = estimator().fit(X.astype(precision).astype({"code": "category"}), y)
    if estimator is GreedyTreeISCA:
        X.loc[::3, "dose"] = 5.3
        for given in X, X.astype(precision).astype(float):
            labels = apply_rules(model.export_text(), given.assign(code=X["code"]))[0]
            assert labels.tolist() == model.predict(given).tolist()
    engine.assert_agrees(model, X, n_classes=4)
    if engine.dialect != "sqlite":  # it has no such column
        engine.assert_agrees(model, X.astype("float32"), n_classes=4)


def test_sqlite_reads_every_iso_offset_and_gives_null_for_what_is_no_time():
    X = pd.DataFrame({"t": pd.date_range("2024-03-02", periods=10, freq="h", tz="UTC")})
    noon = pd.Timestamp("2024-03-02 12:00", tz="UTC").timestamp()
    expression = stump(X, Cut(0, noon, True)).export_sql(dialect="sqlite")
    offsets = {"": 12, "Z": 12, "+00": 12, "+0000": 12, " +0200": 14, "-03": 9, "+01:00": 13}
    for offset, hour in offsets.items():
        texts = [f"2024-03-02T{hour:02}:00:00{part}{offset}" for part in ("", ".000", ".001")]
        assert select("sqlite", expression, pd.DataFrame({"t": [*texts, None]})) == [0, 0, 1, 0]
    for odd in ["soon", "", "now", "2025", "03/02/2025", "2025-03-02 12:00:00 CET"], [1.8e9]:
        assert select("sqlite", expression, pd.DataFrame({"t": odd})) == [None] * len(odd)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_sqlite_reads_text_as_a_number_or_gives_null(estimator):
    X = pd.DataFrame({"a": np.arange(200) % 2 * 10.0 - 5})
    expression = estimator().fit(X, np.arange(200) % 2).export_sql(dialect="sqlite")
    texts = pd.DataFrame({"a": ["-5", "5.0", " 5e0", "n/a", "", "5,5", "5 kg"]})
    assert select("sqlite", expression, texts) == [0, 1, 1, None, None, None, None]


def _times():
    steps = pd.to_timedelta([-1, 0, 1, -(10**6), 10**6, 859_999, None], unit="us")
    stamps = pd.Series(pd.Timestamp("2024-03-02 12:00:01.14") + steps)
    yield pytest.param(stamps, id="naive")
    yield pytest.param(stamps.dt.tz_localize("America/St_Johns"), id="zoned")
    yield pytest.param(stamps - pd.DateOffset(years=100), id="before 1970")
    yield pytest.param(stamps.dt.time.where(stamps.notna(), None), id="time of day")
    yield pytest.param(pd.Series(pd.Timedelta("1.14s") + steps), id="duration")
    yield pytest.param(pd.Series(pd.Timedelta("-1.14s") + steps), id="negative duration")
    yield pytest.param(pd.Series([*(dt.date(2024, 3, d) for d in (1, 2, 3)), None]), id="date")


@pytest.mark.parametrize("times", list(_times()))
def test_times_on_a_cut(engine, times):
    X = pd.DataFrame({"t": pd.concat([times] * 4, ignore_index=True)})
    model = stump(X, IsMissing(0))
    seconds = float(model._model_.encoder.encode(model._read(X))[1, 0])
    for cut in (seconds, float(np.nextafter(seconds, -np.inf))):
        for split in (Cut(0, cut, True), WeightedSum((0,), (1.0,), cut, False)):
            if engine.dialect == "sqlite" and times.dtype.kind == "m":
                with pytest.raises(ValueError, match="`t`, which holds a duration"):
                    stump(X, split).export_sql(dialect="sqlite")
            else:
                engine.assert_agrees(stump(X, split), X)


@pytest.mark.parametrize(
    "values",
    [
        pd.Categorical([2**60, 2**60 + 1, 5]),
        pd.Categorical([0.1, 0.2, None]),
        pd.Categorical([True, False, None]),
        pd.Categorical(pd.to_datetime(["2024-01-01", "2024-01-02", None])),
        np.array([True, False, None]),
        np.array(["clerk", "Clerk", "clerk "]),
        np.array(["7", "7.0", "07"]),
        np.array(["NULL", "", None]),
    ],
    ids=repr,
)
def test_categories_that_are_easy_to_confuse(engine, values):
    X = pd.DataFrame({"a": values}).iloc[np.arange(300) % 3]
    engine.assert_agrees(GreedyTreeISCA().fit(X, np.arange(300) % 3), X, n_classes=3)


AWKWARD = ["it's", 'say "so"', "back\\", "\\'", "`tick`", "a\n  b", "-- x", "/* x", "%s ? $1 :a"]
AWKWARD += ["'); DROP TABLE t; --", "select", "a.b", "größe 😀", "{}", "[x]"]


@pytest.mark.parametrize("estimator", [GreedyTreeISCA, BoundedPerceptron])
def test_names_categories_and_labels_stay_text(engine, estimator):
    y = np.tile(AWKWARD, 40)
    X = pd.DataFrame({name: np.where(y == name, name, "other") for name in AWKWARD})
    engine.assert_agrees(estimator(penalty=0).fit(X, y), X, n_classes=len(AWKWARD))


@pytest.mark.parametrize("labels", [[False, True], [-1, 2**40], [1.0, 2.0]])
def test_labels_keep_their_type(engine, labels):
    X = pd.DataFrame({"a": np.arange(100) % 2})
    engine.assert_agrees(GreedyTreeISCA().fit(X, np.take(labels, X["a"])), X)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_a_constant_model(engine, estimator):
    X = pd.DataFrame({"a": np.arange(20.0)})
    engine.assert_agrees(estimator().fit(X, ["only"] * 20), X, n_classes=1)


def test_a_tree_deeper_than_any_engine_nests(engine):
    depth = 1500
    splits = [s for node in range(depth) for s in (Cut(0, node + 0.5, False), None)] + [None]
    children = [(node + 1, node + 2) for node in range(len(splits))]
    X = pd.DataFrame({"a": np.append(np.arange(0, depth + 9, 7.0), np.nan)})
    engine.assert_agrees(with_tree(X, splits, children, np.arange(len(splits)) // 2 % 2), X)


def test_a_tree_that_branches_at_every_level(engine):
    depth = 9
    splits = [Cut((node + 1).bit_length() - 1, 0.5, node % 3 == 0) for node in range(2**depth - 1)]
    splits += [None] * 2**depth
    children = [(2 * node + 1, 2 * node + 2) for node in range(len(splits))]
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.choice([0, 1, np.nan], (1000, depth))).add_prefix("bit")
    engine.assert_agrees(with_tree(X, splits, children, rng.integers(0, 2, len(splits))), X)


def test_columns_without_text_for_a_name():
    X, y = disc(300)
    for given, named in [(X, ["x0", "x1"]), (pd.DataFrame(X, columns=[7, 3]), ["7", "3"])]:
        model = GreedyTreeISCA().fit(given, y)
        found = select("duckdb", model.export_sql(), pd.DataFrame(X, columns=named))
        assert found == model.predict(given).tolist()


def test_a_misspelt_column_is_an_error_in_the_engine(engine):
    X = pd.DataFrame({"a": np.arange(10.0)})
    expression = stump(X, Cut(0, 4.5, False)).export_sql(dialect=engine.dialect)
    with pytest.raises(Exception, match="column"):
        engine.select(expression, X.rename(columns={"a": "b"}))


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"a": ["x", 1]}, "of type int and str"),
        ({"a": [b"x", b"y"]}, "of type bytes"),
        ({"a\0": [0, 1]}, "NUL"),
        ({"": [0, 1]}, "empty name"),
        ({"a": [0, 1], "A": [0, 0]}, "at most in case"),
    ],
)
def test_what_sql_cannot_say_is_refused(columns, message):
    X = pd.DataFrame(columns).iloc[np.arange(200) % 2]
    with pytest.raises(ValueError, match=message):
        GreedyTreeISCA().fit(X, np.arange(200) % 2).export_sql()


def test_the_longest_sum_runs_and_a_longer_one_is_refused(engine):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(12, MOST_TERMS + 1))).add_prefix("c")
    model = BoundedPerceptron(algorithm="plain", penalty=0, fit_intercept=False)
    with pytest.raises(ValueError, match="901 terms"):
        model.fit(X, np.arange(12) % 2).export_sql(dialect=engine.dialect)
    if engine.dialect == "duckdb":  # it takes most of a minute to plan such a sum
        assert engine.select("current_setting('max_expression_depth')", X[:1]) == [1000]
    else:
        engine.assert_agrees(model.fit(X.iloc[:, 1:], np.arange(12) % 2), X.iloc[:, 1:])


@pytest.mark.parametrize("dialect", sorted(_DIALECTS.keys() - set(DIALECTS)))
def test_other_dialects_in_sqlglots_own_form(dialect):
    """sqlglot reads each back, and DuckDB runs that."""
    X, y = mixed(1000, clocks=False)
    y = y == y[0]
    if dialect in ("mysql", "tsql"):
        untested = pytest.warns(UserWarning, match="is tested on")
        with untested, pytest.raises(ValueError, match="differ in case"):
            GreedyTreeISCA(penalty=0).fit(X, y).export_sql(dialect=dialect)
        X = X.select_dtypes(["number", "bool"]).astype("Float64")
    model = GreedyTreeISCA(penalty=0.1).fit(X, y)
    with pytest.warns(UserWarning, match=f"not on '{dialect}'") as caught:
        expression = model.export_sql(dialect=dialect)
    assert caught[0].filename == __file__
    read = sqlglot.parse_one(expression, dialect=dialect)
    assert read.sql(dialect) == expression
    assert ("TRUE" in expression) == (dialect not in ("mysql", "tsql"))
    assert select("duckdb", read.sql("duckdb"), X) == model.predict(X).tolist()


def test_any_other_dialect_is_refused():
    model = GreedyTreeISCA().fit(*disc(100))
    for dialect in "duck", "oracle", "dax", "solr", None:
        with pytest.raises(ValueError, match=f"dialect must be .* Got {dialect!r}"):
            model.export_sql(dialect=dialect)
    with pytest.raises(NotFittedError):
        GreedyTreeISCA().export_sql()


def test_sqlglot_is_optional():
    script = (
        "import sys; sys.modules['sqlglot'] = None; import sklearn_isca; "
        "sklearn_isca.GreedyTreeISCA().export_sql()"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "ImportError: export_sql needs sqlglot" in result.stderr
