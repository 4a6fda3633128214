"""GreedyTreeISCA on real tables, beside tuned CART, boosting and other trees."""

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import GridSearchCV, ShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, LabelEncoder
from sklearn.tree import DecisionTreeClassifier
from tables import evaluate_all, is_numeric, load_tables, parser

from sklearn_isca import GreedyTreeISCA, HoldoutCertifier
from sklearn_isca._binning.code_book import build_code_book
from sklearn_isca._input.table import read_table
from sklearn_isca._studies.cart import TunedCART

DEPTH, LEAVES = 3, 16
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


class ShapeTree(TunedCART):
    """sgtlearn's tree on one-hot columns, with its size chosen on a quarter of the rows."""

    def fit(self, X, y):
        from sgtlearn import SGTClassifier

        table = read_table(X)
        self.encoder_ = build_code_book(table, np.zeros(len(y), dtype=np.int16)).encoder
        fold = ShuffleSplit(1, test_size=0.25, random_state=self.random_state)
        tree, grid = SGTClassifier(tao_n_runs=2), {"max_leaf_nodes": 2 ** np.arange(1, 11)}
        self.tree_ = GridSearchCV(tree, grid, cv=fold).fit(self._features(table), y)
        self.classes_ = self.tree_.classes_
        return self

    def get_n_leaves(self):
        return self.tree_.best_params_["max_leaf_nodes"]


class SmallCART(TunedCART):
    """``DecisionTreeClassifier`` on one-hot columns, with a given number of leaves."""

    def fit(self, X, y):
        table = read_table(X)
        self.encoder_ = build_code_book(table, np.zeros(len(y), dtype=np.int16)).encoder
        self.tree_ = DecisionTreeClassifier(max_leaf_nodes=LEAVES, random_state=self.random_state)
        self.classes_ = self.tree_.fit(self._features(table), y).classes_
        return self

    def get_n_leaves(self):
        return self.tree_.get_n_leaves()


def with_categories(X):
    return X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))


TAUGHT = {"bound": "holdout", "teacher": "auto"}
STUDIES = {
    "teacher": {
        "teacher": GreedyTreeISCA(**TAUGHT),
        "teacher, max_terms=3": GreedyTreeISCA(**TAUGHT, max_terms=3),
        "teacher, max_terms=None": GreedyTreeISCA(**TAUGHT, max_terms=None),
    },
    "modes": {
        "default": GreedyTreeISCA(),
        "unrefined": GreedyTreeISCA(refine_proba=False),
        "penalty=1": GreedyTreeISCA(penalty=1),
        "max_terms=None": GreedyTreeISCA(max_terms=None),
        "holdout": GreedyTreeISCA(bound="holdout"),
    },
    "small": {
        "teacher": GreedyTreeISCA(**TAUGHT, max_leaf_nodes=LEAVES),
        "all rows": GreedyTreeISCA(max_leaf_nodes=LEAVES),
        "CART": SmallCART(),
    },
    "cart": {
        "tuned CART": TunedCART(),
        "with a hold-out": HoldoutCertifier(TunedCART(), holdout_size=0.3),
    },
    "boosting": {
        "boosting": make_pipeline(
            FunctionTransformer(with_categories), HistGradientBoostingClassifier()
        ),
    },
    "sgtlearn": {"sgtlearn": ShapeTree()},
    "exact": {
        "default": GreedyTreeISCA(max_depth=DEPTH),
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
