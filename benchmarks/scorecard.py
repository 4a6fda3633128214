"""The scorecard beside boosting, the tree and other scorecards.

accuracy: test AUC, log loss and bounds. peers: AUC and time beside optbinning and FasterRisk,
which you must install. small: 400 rows with 40 events of each table. speed: a million rows.
"""

import time
import tracemalloc
import warnings
from functools import partial

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from tables import best_seconds, load_tables, measure, parser, seeded, speed_problem, splits

from sklearn_isca import GreedyTreeISCA, InputWarning, ScorecardISCA, bound_metrics

BOOSTING = HistGradientBoostingClassifier(
    learning_rate=0.06, max_leaf_nodes=15, max_iter=300, early_stopping=True
)
MODELS = {
    "boosting": BOOSTING,
    "tree": GreedyTreeISCA(),
    "card": ScorecardISCA(),
    "full": ScorecardISCA(bound="full"),
    "full-10": ScorecardISCA(bound="full", max_rules=10),
    "taught": ScorecardISCA(teacher="auto"),
    "taught-pairs": ScorecardISCA(teacher="auto", max_conditions=2),
}


def figures(model, split):
    run = measure(model, *split)
    return run | {"rules": len(model.export_rules()) if hasattr(model, "points") else np.nan}


def accuracy(tables, args):
    for name, (X, y) in tables.items():
        X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
        for seed, split in zip(args.seeds, splits(X, y, args.seeds), strict=False):
            for model in args.models:
                yield {"table": name, "model": model} | figures(seeded(MODELS[model], seed), split)


def small(tables, args):
    """The other rows of the table are the test set."""
    logistic = make_pipeline(SimpleImputer(), StandardScaler(), LogisticRegression())
    for name, (X, y) in tables.items():
        is_event = (y == y.value_counts().idxmin()).to_numpy()
        for seed in args.seeds:
            order = np.random.default_rng(seed).permutation(len(y))
            is_kept = np.isin(
                np.arange(len(y)), [*order[is_event[order]][:40], *order[~is_event[order]][:360]]
            )
            split = X[is_kept], X[~is_kept], is_event[is_kept], is_event[~is_kept]
            for label, model in (
                {own: MODELS[own] for own in args.models} | {"logistic": logistic}
            ).items():
                model = seeded(model, seed)
                run = figures(model, split)
                if hasattr(model, "points"):
                    run["auc_limit"] = bound_metrics(model, split[0], split[2], ["auc"])["auc"]
                yield {"table": name, "model": label} | run


def fit_card(name, X, y):
    card = clone(MODELS[name]).fit(X, y)
    return card.points, len(card.export_rules())


def fit_optbinning(X, y):
    from optbinning import BinningProcess, Scorecard

    text = list(X.select_dtypes(exclude="number"))
    binning = BinningProcess(list(X), categorical_variables=text)
    card = Scorecard(binning, LogisticRegression()).fit(X, y)
    return lambda new: card.predict_proba(new)[:, 1], len(card.table())


def fit_fasterrisk(X, y):
    """Ten rules, from the deciles of the numbers and the indicators of the categories."""
    from fasterrisk.fasterrisk import RiskScoreOptimizer

    numbers = X.select_dtypes("number")
    tests = [
        (c, np.less_equal, v) for c in numbers for v in set(X[c].quantile(np.arange(1, 10) / 10))
    ]
    tests += [
        (c, np.equal, v) for c in X.drop(columns=list(numbers)) for v in X[c].dropna().unique()
    ]

    def indicators(rows):
        return np.array([test(rows[c].to_numpy(), v) for c, test, v in tests], dtype=float).T

    is_varied = indicators(X).std(axis=0) > 0
    search = RiskScoreOptimizer(indicators(X)[:, is_varied], 2.0 * y - 1, k=10)
    search.optimize()
    points = search.get_models(0)[2]
    return lambda new: indicators(new)[:, is_varied] @ points, np.count_nonzero(points)


def peers(tables, args):
    fits = {name: partial(fit_card, name) for name in MODELS}
    fits |= {"optbinning": fit_optbinning, "fasterrisk": fit_fasterrisk}
    for name, (X, y) in tables.items():
        for X_train, X_test, y_train, y_test in splits(X, (y == y.max()).to_numpy(int), args.seeds):
            for model in args.models:
                start = time.process_time()
                score, size = fits[model](X_train, y_train)
                seconds, auc = time.process_time() - start, roc_auc_score(y_test, score(X_test))
                yield {"table": name, "model": model, "auc": auc, "rules": size, "seconds": seconds}


def speed(_tables, _args):
    X, y = speed_problem(1_000_000)
    models = {
        "tree": GreedyTreeISCA(max_leaf_nodes=64),
        "card": MODELS["card"],
        "full": MODELS["full"],
    }
    for name, model in models.items():
        seconds = best_seconds(lambda model=model: model.fit(X, y), 2, time.process_time)
        tracemalloc.start()
        model.fit(X, y)
        memory = tracemalloc.get_traced_memory()[1] / X.nbytes
        tracemalloc.stop()
        yield {"table": "speed", "model": name, "seconds": seconds, "memory_over_input": memory}


def main():
    studies = {study.__name__: study for study in (accuracy, peers, small, speed)}
    arguments = parser(__doc__)
    arguments.add_argument("study", choices=studies)
    arguments.add_argument("--models", nargs="+", default=list(MODELS), metavar="NAME")
    args = arguments.parse_args()
    warnings.simplefilter("ignore", InputWarning)
    tables = load_tables(args.data, args.tables, args.half)
    tables = {name: (X, y) for name, (X, y) in tables.items() if y.nunique() == 2}
    X, y = speed_problem(500, 5)
    X = pd.DataFrame(X, columns=list("abcde")).assign(f=np.where(X[:, 0] > 0, "high", "low"))
    for model in MODELS["tree"], MODELS["full"]:  # load the compiled loops
        model.fit(X, y)
    if "optbinning" in args.models:
        fit_optbinning(X, y)
    runs = pd.DataFrame(studies[args.study](tables, args))
    by_table = runs.groupby(["model", "table"], sort=False).mean()
    for figure in by_table.columns.intersection(["auc", "bound", "seconds"]):
        print(f"{figure}\n{by_table[figure].unstack(0).round(3).to_string()}\n")
    print(by_table.groupby("model", sort=False).mean().round(4).to_string())


if __name__ == "__main__":
    main()
