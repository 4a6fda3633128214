"""Time a grid chosen by the bound, and an audit; certify a boosted ensemble, a cost and a rule."""

import time
from functools import partial

import numpy as np
import pandas as pd
import tables
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder
from sklearn.tree import DecisionTreeClassifier

from sklearn_isca import (
    GreedyTreeISCA,
    HoldoutCertifier,
    audit,
    bound_metrics,
    bound_scorer,
    get_certificate,
)

CRITERIA = {"criterion": ["gini", "entropy"]}
SIZES = CRITERIA | {"max_leaf_nodes": [2**power for power in range(2, 12)]}
PENALTIES = CRITERIA | {"penalty": np.linspace(0.1, 1, 10).tolist()}


def time_grids(X, y):
    """Twenty settings each, refit included. CART's one-hot encoding is not timed."""
    one_hot = pd.get_dummies(X).to_numpy(dtype=np.float32)
    train, test, *_ = next(tables.splits(np.arange(len(y)), y))
    by_bound = {"scoring": bound_scorer(), "cv": [(np.arange(len(train)), [0])]}
    searches = {
        "CART, sizes, five folds": GridSearchCV(DecisionTreeClassifier(random_state=0), SIZES),
        "tree, sizes, by bound": GridSearchCV(GreedyTreeISCA(), SIZES, **by_bound),
        "tree, penalties, by bound": GridSearchCV(GreedyTreeISCA(), PENALTIES, **by_bound),
    }
    GreedyTreeISCA().fit(X, y)  # loads the compiled code
    rows = {}
    for name, search in searches.items():
        is_cart = name.startswith("CART")
        parts = [one_hot[part] if is_cart else X.iloc[part] for part in (train, test)]
        start = time.process_time()
        search.fit(parts[0], y.iloc[train])
        rows[name] = {
            "seconds": time.process_time() - start,
            "error": np.mean(search.predict(parts[1]) != y.iloc[test]),
            "bound": np.nan if is_cart else get_certificate(search).bound,
            "leaves": search.best_estimator_.get_n_leaves(),
        }
    frame = pd.DataFrame(rows).T
    return frame.assign(speedup=frame["seconds"].iloc[0] / frame["seconds"])


def certify_boosting(data):
    encoder = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    boosting = make_pipeline(
        make_column_transformer(
            (encoder, make_column_selector(dtype_exclude="number")), remainder="passthrough"
        ),
        HistGradientBoostingClassifier(early_stopping=False),
    )
    models = {
        "boosting": HoldoutCertifier(boosting),
        "stage chosen": HoldoutCertifier(boosting, choose_stage=True),
    }
    figures = {name: tables.evaluate_all(model, data) for name, model in models.items()}
    return pd.concat({name: frame[["error", "bound"]] for name, frame in figures.items()}, axis=1)


def limit_cost_and_rule(X, y, seed):
    """From all the rows of two classes. A false alarm costs 5, and a miss 1."""
    weights = dict(zip(np.unique(y).tolist(), [5, 1], strict=True))
    weighted = GreedyTreeISCA(class_weight=weights, random_state=seed).fit(X, y)
    bounds = bound_metrics(weighted, X, y, ["cost"], cost_matrix=[[0, 5], [1, 0]])
    rule = max(GreedyTreeISCA(random_state=seed).fit(X, y).export_rules(), key=lambda r: r["rows"])
    return {
        "cost": bounds.estimates["cost"],
        "cost limit": bounds["cost"],
        "constant": bounds.baseline["cost"],
        "rule's rows": rule["rows"],
        "rule's error": rule["errors"] / rule["rows"],
        "rule's limit": rule["error_bound"],
    }


def time_audit():
    """CPU time of an audit of the speed problem over that of ``predict``, by kind of label."""
    X, y = tables.speed_problem(1_100_000)
    text = np.where(y, "yes", "no")
    kinds = {"integers": y, "pandas text": pd.Series(text, dtype="string")}
    kinds |= {"NumPy text": text, "Python objects": text.astype(object)}

    def seconds(function, *arguments, **options):
        work = partial(function, *arguments, **options)
        return tables.best_seconds(work, 5, time.process_time)

    rows, X_new, by = {}, X[100_000:], X[100_000:, 5] > 0
    for name, labels in kinds.items():
        tree = GreedyTreeISCA(max_leaf_nodes=64).fit(X[:100_000], labels[:100_000])
        new, predict = (tree, X_new, labels[100_000:]), seconds(tree.predict, X_new)
        rows[name] = {
            "predict": predict,
            "error": seconds(audit, *new) / predict,
            "by subgroup": seconds(audit, *new, ["error", "recall", "precision"], by=by) / predict,
        }
    return pd.DataFrame(rows).T


def main():
    parser = tables.parser(__doc__)
    parser.add_argument("study", choices=["grid", "boosting", "cost", "audit"])
    options = parser.parse_args()
    if options.study == "audit":
        print(time_audit().round(3).to_string())
        return
    data = tables.load_tables(options.data, options.tables)
    if options.study == "boosting":
        print(certify_boosting(data).round(4).to_string())
        return
    for name, (X, y) in data.items():
        if options.study == "cost":
            frame = pd.DataFrame([limit_cost_and_rule(X, y, seed) for seed in range(10)])
        else:
            frame = time_grids(X, y)
        print(name, frame.round(4).to_string(), sep="\n")


if __name__ == "__main__":
    main()
