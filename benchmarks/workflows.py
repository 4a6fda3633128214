"""Time a grid chosen by the bound beside CART's five-fold search; certify a boosted ensemble."""

import time

import numpy as np
import pandas as pd
import tables
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder
from sklearn.tree import DecisionTreeClassifier

from sklearn_isca import GreedyTreeISCA, HoldoutCertifier, bound_scorer, get_certificate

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


def main():
    parser = tables.parser(__doc__)
    parser.add_argument("study", choices=["grid", "boosting"])
    options = parser.parse_args()
    data = tables.load_tables(options.data, options.tables)
    if options.study == "boosting":
        print(certify_boosting(data).round(4).to_string())
        return
    for name, (X, y) in data.items():
        print(name, time_grids(X, y).round(4).to_string(), sep="\n")


if __name__ == "__main__":
    main()
