"""A reader who adds up the printed card gets the model's totals, risks and reasons."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.stats import beta

from sklearn_isca import CertifiedThresholdClassifier, ScorecardISCA, bound_metrics

from ..tables import loans, mixed, with_new_categories
from .rule_reader import meets

X, Y = loans(2500)
NEW = loans(300, seed=1)[0].replace("nurse", "pilot")


@pytest.fixture(scope="module", params=[None, (600, 50, 20)], ids=["plain", "scaled"])
def card(request):
    return ScorecardISCA(pos_label="bad", scale=request.param).fit(X, Y)


def read_points(text, rows):
    """Each row's points by column, from the first block of the text."""
    points, name = {}, None
    for line in text.split("\n\n")[0].splitlines()[1:]:
        heading, *value, own = re.split(r"\s{2,}", line)
        name = heading or name
        given = points.setdefault(name, pd.Series(np.nan, rows.index))
        if not value:
            given[:] = int(own)
            continue
        column, ends = rows[name], [float(end) for end in re.findall(r"-?[\d.]+", value[0])]
        if value[0] == "missing":
            fits = column.isna()
        elif value[0].startswith("any"):
            fits = column.notna() & given.isna()
        elif ends:
            low, high = [-np.inf, *ends] if "most" in value[0] else [*ends, np.inf][:2]
            fits = column.between(low, high, "right")
        else:
            fits = column.isin(value[0].replace("'", "").split(", "))
        assert given[fits].isna().all()
        given[fits] = int(own)
    return pd.DataFrame(points)


def test_the_printed_lines_add_up_to_the_total(card):
    points = read_points(card.export_text(), NEW)
    assert points.sum(axis=1, skipna=False).tolist() == card.points(NEW).tolist()
    assert f"Predict bad from a total of {card.threshold_} on" in card.export_text()


def test_the_rules_add_up_to_the_total_for_every_kind_of_column():
    rows, y = mixed(3000, clocks=False)
    card = ScorecardISCA(bound="full", max_conditions=2).fit(rows, y == "low")
    new, totals = with_new_categories(rows), 0
    for rule in card.export_rules():
        met = [np.all([meets(c, own) for c in rule["conditions"]], axis=0) for own in (rows, new)]
        assert rule["rows"] == met[0].sum()
        totals += rule["points"] * met[1]
    assert totals.tolist() == card.points(new).tolist()


def test_the_table_of_risks_counts_the_held_out_rows(card):
    counted = card._record().counted_rows(X, Y).split.counted
    totals, is_bad, risks = card.points(X), Y == "bad", card.predict_proba(X)[:, 0]
    lines = [re.split(r"\s{2,}", own) for own in card.export_text().split("\n\n")[1].splitlines()]
    starts = [int(line[0].split()[0]) for line in lines[2:]]
    assert card.threshold_ in starts
    assert 5 <= len(starts) <= 11
    for place, (_, risk, observed, limits) in enumerate(lines[1:]):
        inside = np.digitize(totals, starts) == place
        k, n = is_bad[inside & counted].sum(), (inside & counted).sum()
        assert observed == f"{k} of {n}"
        assert float(risk) == pytest.approx(risks[inside & ~counted].mean(), abs=6e-4)
        level = 0.05 / (2 * (len(starts) + 1))
        low = beta.ppf(level, k, n - k + 1) if k else 0
        high = beta.isf(level, k + 1, n - k) if k < n else 1
        shown = [float(end) for end in limits.split(" to ")]
        assert low - 0.0011 < shown[0] <= low < high <= shown[1] < high + 0.0011
    bands = bound_metrics(card, X, Y, ["auc"], bands=True).bands
    assert [band["rows"] for band in bands] == [int(line[2].split()[-1]) for line in lines[1:]]


def test_on_all_rows_each_range_pays_for_its_two_ends():
    card = ScorecardISCA(bound="full", max_rules=2, max_points=3).fit(X, Y)
    n_totals = 1 + sum(abs(rule["points"]) for rule in card.export_rules())
    level = 0.05 * np.exp(-card.certificate_.complexity) / (n_totals * (n_totals + 1))
    found = re.search(r"([\d,]+) of ([\d,]+) +\S+ to (\S+)", card.export_text()).groups()
    k, n, high = (float(own.replace(",", "")) for own in found)
    assert high == pytest.approx(beta.isf(level, k + 1, n - k) + 0.0005, abs=0.0005)


def test_reasons_are_the_columns_furthest_from_their_average_towards_the_prediction(card):
    searched = ~card._record().counted_rows(X, Y).split.counted
    text = card.export_text()
    leads = read_points(text, NEW) - read_points(text, X[searched]).mean()
    leads = leads.mul(np.where(card.predict(NEW) == "bad", 1, -1), axis=0)
    for reasons, (_, own) in zip(card.explain(NEW), leads.iterrows(), strict=True):
        expected = own[own > 1e-9].sort_values(ascending=False).index[:4].tolist()
        assert re.findall(r"(?m)^.*?(debt|age|job|years)", reasons) == expected


def test_there_are_at_most_four_reasons_and_each_is_true_of_its_row():
    rows, y = mixed(3000, clocks=False)
    card = ScorecardISCA().fit(rows, y == "low")
    reasons = [own.splitlines() for own in card.explain(rows[:40])]
    assert max(map(len, reasons)) == 4
    for place, own in enumerate(reasons):
        assert all(meets(line.rpartition(": ")[0], rows[place : place + 1])[0] for line in own)


def test_a_wrapper_gives_reasons_for_its_own_decision():
    wrapper = CertifiedThresholdClassifier(ScorecardISCA(), target=0.95, pos_label="bad").fit(X, Y)
    differs = wrapper.predict(NEW) != wrapper.estimator_.predict(NEW)
    assert differs.any()
    assert ((wrapper.explain(NEW) != wrapper.estimator_.explain(NEW)) == differs).all()


@pytest.mark.usefixtures("figures")
def test_the_picture_has_a_bar_for_each_line_with_points(card):
    bars = [bar.get_width() for bar in card.plot().containers[0] if bar.get_width()]
    lines = re.findall(r"(?m) ([+-]\d+)$", card.export_text().split("\n\n")[0])
    assert bars == [int(own) for own in lines]
