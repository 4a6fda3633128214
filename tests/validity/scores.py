"""The studies of ``statements.py``, for scores, gaps, differences and known class shares.

A population is a log of equally likely rows. Its true metrics are scikit-learn's, on all of them.
"""

import math
from contextlib import nullcontext
from functools import cache

import numpy as np
import pandas as pd
from scipy import special, stats
from sklearn import metrics as scores
from sklearn.tree import DecisionTreeClassifier

from sklearn_isca import GreedyTreeISCA, LoggedClassifier, ScorecardISCA, audit, bound_metrics

from .statements import DELTA, NOISE, SIGNAL, shifted_level, unshared

MODEL, RIVAL = LoggedClassifier("said", "risk"), LoggedClassifier("other", "other_risk")
COSTS = np.array([[0, 1], [5, 0]])
EDGES = np.linspace(0, 1, 9)[1:-1]
Z = stats.norm.isf(DELTA)

TRUTH = {
    "error": lambda y, said, _: np.mean(y != said),
    "cost": lambda y, said, _: COSTS[y, said].mean(),
    "recall": lambda y, said, _: scores.recall_score(y, said),
    "specificity": lambda y, said, _: scores.recall_score(y, said, pos_label=0),
    "precision": lambda y, said, _: scores.precision_score(y, said),
    "npv": lambda y, said, _: scores.precision_score(y, said, pos_label=0),
    "balanced_accuracy": lambda y, said, _: scores.balanced_accuracy_score(y, said),
    "selection_rate": lambda y, said, _: said.mean(),
    "auc": lambda y, _, risk: scores.roc_auc_score(y, risk),
    "brier": lambda y, _, risk: scores.brier_score_loss(y, risk),
}


class Log:
    """Normal scores with this AUC, a fifth of them events. The rival's have more noise."""

    def __init__(self, auc, *, cuts=None, wrong=0.0, noise=0.3):
        rng, shift = np.random.default_rng(0), 2**0.5 * stats.norm.ppf(auc)
        self.y = (np.arange(50_000) < 10_000).astype(int)
        score = rng.normal(size=len(self.y)) + shift * (self.y - 0.5)
        score = np.where((self.y == 1) & (rng.random(len(score)) < wrong), -9, score)
        other = score + noise * rng.normal(size=len(score))
        risks = special.expit(shift * np.array([score, other]) - math.log(4))
        risks = risks if cuts is None else np.digitize(risks, cuts) / len(cuts)
        self.table = pd.DataFrame({"risk": risks[0], "other_risk": risks[1]})
        self.table[["said", "other"]] = (risks.T > 0.3).astype(int)
        self.table["site"] = rng.integers(8, size=len(score))
        self.truths = {}

    def sample(self, n_rows, seed, n_events=None):
        rng = np.random.default_rng([seed, n_rows])
        rows = rng.integers(len(self.y), size=n_rows)
        if n_events is not None:
            rows = np.append(
                rows[:n_events] % 10_000, rng.integers(10_000, 50_000, n_rows - n_events)
            )
        return self.table.iloc[rows], self.y[rows]

    def truth(self, key, columns=("said", "risk")):
        if (key, columns) not in self.truths:
            name, *site = (key,) if isinstance(key, str) else key
            rows = self.table["site"].to_numpy() == site[0] if site else slice(None)
            answers = (self.table[column].to_numpy()[rows] for column in columns)
            self.truths[key, columns] = TRUTH[name](self.y[rows], *answers)
        return self.truths[key, columns]

    def lead(self, key):
        return self.truth(key) - self.truth(key, ("other", "other_risk"))

    def margin(self, bounds):
        """The smallest, over everything that the result states."""
        found = [(self.truth(key), *ends) for key, ends in bounds.intervals.items()]
        found += [(self.lead(key), *ends) for key, ends in (bounds.differences or {}).items()]
        risk = self.table["risk"].to_numpy()
        for band in bounds.bands or ():
            inside = is_in_band(risk, *band["edges"])
            found.append((self.y[inside].mean(), band["low"], band["high"]))
        return margin_of(found)


def is_in_band(risk, start, stop):
    return (start <= risk) & ((risk < stop) | (stop == 1))


def margin_of(truths_and_limits):
    return min(min(truth - low, high - truth) for truth, low, high in truths_and_limits)


population = cache(Log)


def placements(y, risk):
    """Each event's share of the other rows that it outranks, and the mirror of that."""
    ranks, is_event = stats.rankdata(risk), y == 1
    below = [ranks[own] - stats.rankdata(ranks[own]) for own in (is_event, ~is_event)]
    return below[0] / len(below[1]), 1 - below[1] / len(below[0])


def delong(of_events, of_others):
    """The lower limit of DeLong, DeLong and Clarke-Pearson."""
    variance = sum(own.var(ddof=1) / len(own) for own in (of_events, of_others))
    return of_events.mean() - Z * math.sqrt(variance)


def beside_delong(log, n_rows, seed, n_events):
    X, y = log.sample(n_rows, seed, n_events)
    yield log.margin(audit(MODEL, X, y, "auc"))
    yield log.truth("auc") - delong(*placements(y, X["risk"]))


def auc_with_20_events(seed):
    """DeLong's limit"""
    return beside_delong(population(0.95), 220, seed, 20)


def auc_that_is_confidently_wrong_on_one_event_in_20(seed):
    """DeLong's limit"""
    return beside_delong(population(0.98, wrong=0.05), 330, seed, 30)


def auc_of_classes_of_one_size(seed):
    """the pairs are taken for independent"""
    log = population(0.8)
    X, y = log.sample(400, seed, 200)
    bounds = audit(MODEL, X, y, "auc", two_sided=True)
    return log.margin(bounds), log.truth("auc") - (bounds.estimates["auc"] - Z * 0.4 / 200)


def auc_of_tied_scores(seed):
    """ties are broken by the order of the rows"""
    log = population(0.8, cuts=(0.3,))
    X, y = log.sample(600, seed, 100)
    for risk in X["risk"], X["risk"] / 2 + np.linspace(0.1, 0, 600):
        yield log.margin(audit(MODEL, X.assign(risk=risk), y, "auc", two_sided=True))


def brier_that_is_confidently_wrong_on_one_event_in_20(seed):
    """the normal approximation"""
    log = population(0.999, wrong=0.05)
    X, y = log.sample(100, seed)
    losses = (X["risk"] - y) ** 2
    return log.margin(audit(MODEL, X, y, "brier")), losses.mean() + Z * losses.sem() - log.truth(
        "brier"
    )


def shared_and_not():
    for context in nullcontext(), unshared():
        with context:
            yield


def bands_of_risk(seed):
    """delta is not shared among the bands"""
    log = population(0.85)
    X, y = log.sample(3000, seed)
    return [log.margin(audit(MODEL, X, y, bands=EDGES)) for _ in shared_and_not()]


def selection_rates_with_their_gap_and_ratio(seed):
    """delta is not shared among the subgroups"""
    log, name = population(0.85), "selection_rate"
    X, y = log.sample(2000, seed)
    rates = [log.truth((name, site)) for site in range(8)]
    for _ in shared_and_not():
        bounds = audit(MODEL, X, y, name, by="site", two_sided=True)
        between = [
            (np.ptp(rates), *bounds.gap(name)),
            (min(rates) / max(rates), *bounds.ratio(name)),
        ]
        yield min(log.margin(bounds), margin_of(between))


def precision_of_every_class(seed):
    """delta is not shared among the classes"""
    rng = np.random.default_rng(seed)
    said = rng.integers(12, size=2400)
    X, y = pd.DataFrame({"said": said}), np.where(rng.random(2400) < 0.7, said, (said + 1) % 12)
    model = LoggedClassifier("said", classes=range(12))
    return [0.7 - max(audit(model, X, y, "precision").values()) for _ in shared_and_not()]


def difference_of_models_that_seldom_disagree(seed):
    """the normal approximation"""
    log = population(0.85, noise=0.02)
    X, y = log.sample(200, seed)
    leads = (X["said"] != y) * 1 - (X["other"] != y)
    normal = stats.norm.isf(DELTA / 2) * leads.sem() - abs(leads.mean() - log.lead("error"))
    return log.margin(audit(MODEL, X, y, versus=RIVAL)), normal


def differences_of_every_metric(seed):
    """the rows of the two models are shifted by one"""
    log = population(0.85)
    X, y = log.sample(600, seed)
    shifted = X.assign(**{name: np.roll(X[name], 1) for name in ("other", "other_risk")})
    return [
        log.margin(audit(MODEL, t, y, TRUTH, cost_matrix=COSTS, versus=RIVAL)) for t in (X, shifted)
    ]


def difference_of_aucs_with_20_events(seed):
    """DeLong's limit"""
    log = population(0.97, noise=1.0)
    X, y = log.sample(220, seed, 20)
    own, other = (placements(y, X[name]) for name in ("risk", "other_risk"))
    most = -delong(*(b - a for a, b in zip(own, other, strict=True)))
    return log.margin(audit(MODEL, X, y, "auc", versus=RIVAL)), most - log.lead("auc")


def beating_the_best_constant(seed):
    """the estimates are compared"""
    rng = np.random.default_rng(seed)
    said = rng.random(1000) < 0.2
    y = rng.random(1000) < np.where(said, 0.5, 0.1)  # so that the model ties with "never"
    bounds = audit(LoggedClassifier("said"), pd.DataFrame({"said": said}), y)
    return bounds._constants[0]["excess"], bounds.estimates["error"] - y.mean()


def known_shares_of_the_classes(seed):
    """the sample's shares are used"""
    log = population(0.85)
    X, y = log.sample(600, seed, 300)
    options = {"cost_matrix": COSTS, "two_sided": True, "bands": [0.1, 0.4]}
    asked = ["error", "cost", "precision", "npv", "selection_rate", "brier"]
    for prevalence in {0: 0.8, 1: 0.2}, None:
        yield log.margin(audit(MODEL, X, y, asked, prevalence=prevalence, **options))


def true_scores(source, model, bounds):
    """The margin of a result about a ``Population``, whose points have chances of either label."""
    risk = model.predict_proba(source.points)[:, 1]
    both = np.repeat([0, 1], len(risk)), np.tile(risk, 2)
    weights = {"sample_weight": source.chances.T.ravel()}
    truths = {
        "auc": scores.roc_auc_score(*both, **weights),
        "brier": scores.brier_score_loss(*both, **weights),
    }
    found = [(truths[name], *ends) for name, ends in bounds.intervals.items()]
    for band in bounds.bands:
        inside = is_in_band(risk, *band["edges"])
        found.append((source.chances[inside, 1].mean(), band["low"], band["high"]))
    return margin_of(found)


def scores_in_a_holdout(seed):
    """the probabilities are learnt from the counted rows"""
    X, y = NOISE.sample(1000, seed)
    tree = GreedyTreeISCA(bound="holdout", penalty=0, max_leaf_nodes=8, random_state=seed)
    cart = DecisionTreeClassifier(max_leaf_nodes=8, random_state=seed)
    for model, count in (tree, bound_metrics), (cart, audit):
        yield true_scores(NOISE, model.fit(X, y), count(model, X, y, ["auc", "brier"], bands=True))


def scores_of_a_card_on_all_rows(seed):
    """the complexity is not paid"""
    X, y = NOISE.sample(600, seed)
    card = ScorecardISCA(bound="full", penalty=0, max_rules=5, random_state=seed).fit(X, y)
    for context in nullcontext(), shifted_level(lambda _: math.log(DELTA)):
        with context:
            yield true_scores(NOISE, card, bound_metrics(card, X, y, "auc", bands=True))


@cache
def stump():
    """It reads the first column alone, so a study can set its errors."""
    return GreedyTreeISCA(max_leaf_nodes=2).fit(*SIGNAL.sample(2000, 0))


def refutation_of_a_limit_on_a_class(seed):
    """each estimate is compared with its limit"""
    model, limits, rng = stump(), stump().class_bounds_, np.random.default_rng(seed)
    y = (rng.random(1000) < 0.2).astype(int)
    missed = rng.random(1000) < limits[y]
    bounds = audit(model, np.column_stack([y ^ missed, y * 0.0]), y)
    return -bounds.refuted, min(limits - np.bincount(y, missed) / np.bincount(y))


STUDIES = {
    study.__name__.replace("_", " "): study
    for study in (
        auc_with_20_events,
        auc_that_is_confidently_wrong_on_one_event_in_20,
        auc_of_classes_of_one_size,
        auc_of_tied_scores,
        brier_that_is_confidently_wrong_on_one_event_in_20,
        bands_of_risk,
        scores_in_a_holdout,
        scores_of_a_card_on_all_rows,
        selection_rates_with_their_gap_and_ratio,
        precision_of_every_class,
        difference_of_models_that_seldom_disagree,
        difference_of_aucs_with_20_events,
        differences_of_every_metric,
        beating_the_best_constant,
        known_shares_of_the_classes,
        refutation_of_a_limit_on_a_class,
    )
}
