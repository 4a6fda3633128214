"""ProjectionHistogramISCA: its weights, its search and its reports."""

import math
import re
from dataclasses import replace
from functools import reduce
from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.utils.estimator_checks import check_estimator

from sklearn_isca import ProjectionHistogramISCA
from sklearn_isca._learners.questions import list_questions
from sklearn_isca._learners.table import search as histogram_search
from sklearn_isca._learners.table.prior import BitPath, TablePrior
from sklearn_isca._models.splits import CategorySet, Cut
from sklearn_isca.bounds import NamedRows, Weight, certify

from ...coverage import most_failures
from ..partial.problems import mixed_table, noisy_or


def path_after(book, chosen):
    return reduce(BitPath.after, chosen, TablePrior(book).root)


def every_table(prior, n_labels):
    """Each labelling of each sequence of bits, for every label of the cells left out."""
    questions = prior.questions
    for depth in range(len(questions) + 1):
        for chosen in permutations(range(len(questions)), depth):
            known, keys = path_after(prior.book, chosen).known.keys, np.arange(2**depth)
            keys = keys[questions.can_answer(chosen, keys)]
            cells = keys, np.zeros((len(keys), n_labels), dtype=int)
            for labels in product(range(n_labels), repeat=len(keys) + 1):
                if len(known) < len(keys) or labels[-1] == 0:
                    band = prior.book.n_rows > 0
                    yield questions.table(chosen, cells, np.array(labels), cells[1][0], band=band)


@pytest.mark.parametrize(("size", "n_labels"), [(0, 2), (3, 2), (3, 3), (12, 2)])
def test_weights_of_all_histograms_sum_to_at_most_one(trainings, size, n_labels):
    X = np.random.default_rng(0).integers(0, 2, (40, 3))
    ProjectionHistogramISCA(reference_size=size).fit(X, X[:, 0] | X[:, 1])
    book, total = trainings[0].book, 0.0
    n_bits = len(list_questions(book))
    for depth in range(n_bits + 1):
        for chosen in permutations(range(n_bits), depth):
            path = path_after(book, chosen)
            for known in product(range(n_labels), repeat=len(path.known.keys)):
                for exceptions in range(path.n_unknown + 1):
                    ways = math.comb(path.n_unknown, exceptions) * (n_labels - 1) ** exceptions
                    ways *= n_labels if path.n_unknown else 1
                    costs = path.costs(np.array(known, dtype=int), exceptions, n_labels)
                    total += ways * math.exp(-sum(costs.values()))
    # All that is missing is the weight of deeper tables, and of other numbers of classes.
    allowed = math.exp(-book.new_class_nats(n_labels - book.n_classes)) * (1 - 1 / (n_bits + 2))
    assert total == pytest.approx(allowed)


def test_bit_weights_sum_to_one_on_a_mixed_table(trainings):
    ProjectionHistogramISCA().fit(*mixed_table(300, 3))
    for chosen in ([], [4], [4, 5, 12]):
        assert np.exp(-path_after(trainings[0].book, chosen).next_nats).sum() == pytest.approx(1)


def test_cells_are_counted_for_values_that_no_row_has(trainings):
    X, y = mixed_table(300)
    ProjectionHistogramISCA().fit(X, y)
    bits = list_questions(trainings[0].book)
    numbers = [-1, 0, 0.1, 0.2, 0.3, 1, 2, 3, 4, 5, 99, np.nan]
    values = np.array(list(product(numbers, repeat=4)))
    values = values[~np.isin(values[:, 2], (-1, 0.1, 0.2, 0.3))]  # no category has these codes
    rng = np.random.default_rng(0)
    for _ in range(20):
        chosen = rng.permutation(len(bits))[:6].tolist()
        splits = [bits.split(bit, band=False) for bit in chosen]
        keys = 2 ** np.arange(6) @ [split.sends_left(values[:, split.column]) for split in splits]
        assert bits.count_cells(chosen) == len(np.unique(keys))


@pytest.mark.parametrize("penalty", [0, 0.3, 1])
@pytest.mark.parametrize("criterion", ["entropy", "error"])
@pytest.mark.usefixtures("one_key")
def test_the_price_follows_from_the_model_and_the_reference_rows(trainings, penalty, criterion):
    """The book is that of a fit with other counted rows, and another penalty."""
    X, y = mixed_table(400, 3)
    model = ProjectionHistogramISCA(bound="full", penalty=penalty, criterion=criterion).fit(X, y)
    other_X, other_y = mixed_table(400, 3, seed=1)
    rows = trainings[0].reference
    other_X.iloc[rows], other_y[rows] = X.iloc[rows], y[rows]
    ProjectionHistogramISCA(bound="full", penalty=7).fit(other_X, other_y)

    records = TablePrior(trainings[1].book).ledger(model._model_).records
    assert records == [record for record in model.certificate_.ledger if isinstance(record, Weight)]


@pytest.mark.parametrize(("size", "n_labels"), [(0, 1), (3, 2), (3, 3), (20, 2)])
def test_finished_tables_and_their_lone_cells_weigh_at_most_one(trainings, size, n_labels):
    """A pointer stands for all the rows that it could name, so one new class stands for all."""
    X = np.random.default_rng(0).integers(0, 2, (40, 2))
    ProjectionHistogramISCA(reference_size=size).fit(X, X[:, 0] | X[:, 1])
    prior, total, cells = TablePrior(trainings[0].book), 0.0, {}
    for table in every_table(prior, n_labels):
        ledger = prior.ledger(table)
        total += math.exp(-sum(record.nats for record in ledger.records))
        assert (ledger.cell_pointers == (table.label >= prior.book.n_classes)).all()
        for key, label, nats in zip(table.keys, table.label, ledger.cell_nats, strict=False):
            assert cells.setdefault((table.splits, key, label), nats) == nats
    # Deeper tables have a quarter of the weight, and further classes have some.
    assert 0.25 < total <= 0.75
    assert 0.25 < np.exp(-np.array(list(cells.values()))).sum() <= 0.75


def test_a_table_that_the_prior_cannot_produce_is_refused(trainings):
    table = ProjectionHistogramISCA().fit(*mixed_table(600, 3))._model_
    prior, splits = TablePrior(trainings[0].book), list(table.splits)

    def changed(kind, **fields):
        place = list(map(type, splits)).index(kind)
        split = replace(splits[place], **fields)
        return {"splits": (*splits[:place], split, *splits[place + 1 :])}

    forgeries = [
        ("no such question", changed(Cut, threshold=0.151)),
        ("no such question", changed(Cut, rounding_band=None)),
        ("no such question", changed(CategorySet, members=(0, 1, 2, 3))),
        ("twice", {"splits": (splits[0], *splits[:-1])}),
        ("no row can reach", {"keys": table.keys + 2 ** len(splits)}),
        ("lacks the cell", {"keys": table.keys[:1], "label": table.label[:2]}),
        ("categories", {"encoder": replace(table.encoder, categories={2: ["red"]})}),
    ]
    for words, fields in forgeries:
        with pytest.raises(ValueError, match=words):
            prior.ledger(replace(table, **fields))


def test_coverage_with_ten_classes_and_a_planted_price_for_labels():
    rng, failures, planted = np.random.default_rng(0), 0, 0
    for _ in range(20):
        X, y = rng.integers(0, 2, (1280, 6)), rng.integers(0, 10, 1280)
        model = ProjectionHistogramISCA(bound="full", criterion="error", penalty=0, max_bits=6)
        true = model.set_params(reference_size=10).fit(X, y).certificate_
        cheap = [Weight("labels", 64 * math.log(2))]
        failures += true.bound < 0.9
        planted += certify(cheap, n_samples=true.n_samples, n_errors=true.n_errors).bound < 0.9
    assert failures <= most_failures(20) < planted


@pytest.mark.parametrize("bound", ["auto", "holdout"])
def test_coverage_on_continuous_noise(bound):
    rng, model = (
        np.random.default_rng(0),
        ProjectionHistogramISCA(bound=bound, penalty=0, max_bits=2),
    )
    fits = (model.fit(rng.random((300, 30)), rng.random(300) < 0.5) for _ in range(40))
    assert sum(fit.generalization_bound_ < 0.5 for fit in fits) <= most_failures(40)


@pytest.mark.parametrize("bound", ["full", "partial"])
def test_on_bits_the_error_criterion_is_the_reports_algorithm(bound):
    rng = np.random.default_rng(2)
    X = rng.integers(0, 2, (2000, 7))
    y = X @ [1, 2, 3, 4, 5, 6, 7] + 3 * rng.standard_normal(2000) > 14
    settings = {"criterion": "error", "reference_size": 0, "penalty": 0, "max_bits": 5}
    model = ProjectionHistogramISCA(bound=bound, **settings).fit(X, y)

    def errors(columns):
        cells = X[:, columns] @ 2 ** np.arange(len(columns))
        return (len(y) - np.abs(np.bincount(cells, 2 * y - 1)).sum()) // 2

    columns = model._model_.columns.tolist()
    assert len(columns) == 5
    for depth in range(5):
        assert errors(columns[: depth + 1]) == min(errors([*columns[:depth], j]) for j in range(7))
    assert model.certificate_.n_errors == errors(columns)


def test_defaults_are_accurate_and_tight():
    X, y = load_breast_cancer(return_X_y=True)
    model = ProjectionHistogramISCA().fit(X, y)
    assert 1 - model.score(X, y) < 0.06
    assert model.generalization_bound_ < 0.17


def test_revising_drops_a_bit_that_later_ones_made_useless(monkeypatch):
    X, _ = noisy_or(2000, 5)
    y = X[:, :3].any(axis=1)
    X[:, 3] = y ^ (np.random.default_rng(1).random(2000) < 0.1)
    model = ProjectionHistogramISCA(reference_size=0)
    assert sorted(model.fit(X, y)._model_.columns) == [0, 1, 2]
    monkeypatch.setattr(histogram_search, "_MOST_VALUES_TO_REVISE", 0)
    assert model.fit(X, y).get_depth() == 4


@pytest.mark.usefixtures("one_key")
def test_a_class_that_the_reference_rows_lack_is_named(trainings):
    X, y = noisy_or(1000, 5)
    ProjectionHistogramISCA().fit(X, y)
    y = np.where(trainings[0].counted & (X[:, 3] + X[:, 4] == 2), 2, y)
    model = ProjectionHistogramISCA().fit(X, y)
    assert model.predict([[0, 0, 0, 1, 1]]) == 2
    assert [r.times for r in model.certificate_.ledger if isinstance(r, NamedRows)] == [1]


@pytest.mark.filterwarnings("ignore:.*copies of other rows")
def test_many_bits_store_only_the_occupied_cells():
    X = np.eye(40).repeat(3, axis=0)
    model = ProjectionHistogramISCA(reference_size=0, penalty=0, max_bits=62)
    y = np.arange(40).repeat(3)
    assert model.fit(X, y).score(X, y) == 1
    assert (model.get_depth(), model.get_n_leaves()) == (39, 41)
    assert model.apply(np.ones((1, 40))) == 40


@pytest.mark.usefixtures("one_key")
def test_the_holdout_list_ignores_the_penalty_and_the_held_out_rows(trainings, monkeypatch):
    lists, shortlist = [], ProjectionHistogramISCA._shortlist

    def spy(self, training):
        listed = shortlist(self, training)
        models = [candidate.model for candidate in listed]
        lists.append([(repr(m.splits), m.keys.tolist(), m.label.tolist()) for m in models])
        return listed

    monkeypatch.setattr(ProjectionHistogramISCA, "_shortlist", spy)
    X, y = mixed_table(1000)
    held_out = ProjectionHistogramISCA(bound="holdout").fit(X, y)
    assert held_out.generalization_bound_ < 0.15
    y[trainings[0].counted] = 0
    ProjectionHistogramISCA(bound="holdout", penalty=5, delta=0.2).fit(X, y)
    assert lists[0] == lists[1]


def test_class_weight_shifts_the_labels():
    X, y = mixed_table(1000)
    plain, weighted = (ProjectionHistogramISCA(class_weight=w) for w in (None, {0: 1, 1: 50}))
    assert weighted.fit(X, y).predict(X).mean() > plain.fit(X, y).predict(X).mean()


def test_scikit_learns_checks_under_the_error_criterion():
    model = ProjectionHistogramISCA(criterion="error")
    results = check_estimator(model, on_skip=None, on_fail=None)
    assert [result["check_name"] for result in results if result["status"] == "failed"] == []


def meets(condition, row):
    """Read a printed bit as its notes say."""
    name, words = condition.split(" ", 1)
    if pd.isna(value := row[name]):
        return words == "is missing" or words.endswith(" or missing")
    test, operand = re.fullmatch(r"(<=|is not|is|in) \{?(.*?)\}?(?: or missing)?", words).groups()
    if test == "<=":
        return value <= float(operand)
    return (str(value) in operand.split(", ")) != (test == "is not")


@pytest.mark.parametrize(
    "settings",
    [{}, {"penalty": 0}, {"bound": "holdout"}, {"bound": "partial", "criterion": "error"}],
)
def test_the_printed_table_predicts_as_the_model_does(settings):
    model = ProjectionHistogramISCA(**settings).fit(*mixed_table(600, 6))
    bits, table = (part.splitlines() for part in model.export_text().split("\n\n")[:2])
    lines = [line.split()[: len(bits) + 1] for line in table[1:]]
    columns = {
        "size": [-1, 0.05, 0.15, 0.25, 9, np.nan],
        "age": [0, 0.5, 1.5, 7, np.nan],
        "colour": ["red", "green", "blue", "cyan", "grey", "new", None],
        "flag": [False, True],
    }
    X = pd.DataFrame(product(*columns.values()), columns=list(columns))
    answers = [[meets(bit.split(": ")[1], row) for bit in bits] for row in X.to_dict("records")]
    patterns = [line[:-1] for line in lines]
    words = np.where(answers, "yes", "no").tolist()
    places = [patterns.index(row if row in patterns else ["*"] * len(bits)) for row in words]
    assert len(bits) >= 4
    assert len(lines) == model.get_n_leaves()
    assert model.decision_path(X).toarray().tolist() == answers
    assert model.apply(X).tolist() == places
    assert model.predict(X).tolist() == [int(lines[place][-1]) for place in places]
    assert (model.classes_[model.predict_proba(X).argmax(axis=1)] == model.predict(X)).all()


def test_importances_are_shares_of_the_fall_in_impurity():
    X = np.array([[0, 0, 0], [0, 1, 0], [1, 0, 0], [1, 1, 0]] * 100)
    model = ProjectionHistogramISCA(reference_size=0).fit(X, X[:, 0] & X[:, 1])
    assert model.feature_importances_ == pytest.approx([1 / 3, 2 / 3, 0])
    model.fit(X, np.zeros(400))
    assert not model.feature_importances_.any()
    assert model.decision_path(X).shape == (400, 0)


@pytest.mark.parametrize("max_bits", [0, 5])
def test_plot_keeps_names_as_text_and_limits_its_lines(max_bits):
    pyplot = pytest.importorskip("matplotlib.pyplot")
    X, y = mixed_table(600, 3)
    model = ProjectionHistogramISCA(max_bits=max_bits).fit(X.add_prefix(r"$\bad$"), y)
    ax = model.plot(max_leaves=4)
    ax.figure.canvas.draw()
    assert len(ax.get_xticklabels()) == model.get_depth()
    assert ("smaller cells" in str(ax.get_yticklabels())) == (max_bits > 0)
    pyplot.close(ax.figure)
