"""GreedyTreeISCA on real tables, beside tuned CART and an exact tree."""

import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.preprocessing import LabelEncoder
from tables import evaluate_all, is_numeric, load_tables, parser

from sklearn_isca import GreedyTreeISCA, HoldoutCertifier
from sklearn_isca._workflows.cart import TunedCART

DEPTH = 3
FIGURES = ["error", "bound", "steady_bound", "leaves", "log_loss", "auc", "seconds"]


class ExactTree(ClassifierMixin, BaseEstimator):
    """STreeD's tree with the fewest training errors, on ten quantiles of each column."""

    def fit(self, X, y):
        from pystreed import STreeDClassifier

        self.labels_ = LabelEncoder().fit(y)
        self.tree_ = STreeDClassifier(max_depth=DEPTH, n_thresholds=10)
        self.tree_.fit(X.to_numpy(dtype=float), self.labels_.transform(y))
        return self

    def predict(self, X):
        return self.labels_.inverse_transform(self.tree_.predict(X.to_numpy(dtype=float)))


STUDIES = {
    "modes": {
        "default": GreedyTreeISCA(),
        "full": GreedyTreeISCA(bound="full"),
        "full, penalty=1": GreedyTreeISCA(bound="full", penalty=1),
        "holdout": GreedyTreeISCA(bound="holdout"),
    },
    "cart": {
        "tuned CART": TunedCART(),
        "with a hold-out": HoldoutCertifier(TunedCART(), holdout_size=0.3),
    },
    "exact": {
        "greedy": GreedyTreeISCA(max_depth=DEPTH),
        "lookahead=2": GreedyTreeISCA(max_depth=DEPTH, lookahead=2),
        "STreeD": ExactTree(),
    },
}


def main():
    options = parser(__doc__)
    options.add_argument("study", choices=STUDIES)
    arguments = options.parse_args()
    tables = load_tables(arguments.data, arguments.tables, arguments.half)
    if arguments.study == "exact":
        tables = {name: (X, y) for name, (X, y) in tables.items() if is_numeric(X)}
    results = {
        name: evaluate_all(estimator, tables, arguments.seeds, FIGURES)
        for name, estimator in STUDIES[arguments.study].items()
    }
    print(pd.concat(results, axis=1).dropna(axis=1, how="all").round(4).to_csv())


if __name__ == "__main__":
    main()
