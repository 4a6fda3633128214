"""The time of check_certificate on a model that was saved and loaded, beside that of its fit."""

import pickle
import time
import warnings

import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from tables import best_seconds, is_numeric, load_tables, parser

import sklearn_isca as isca

LOGISTIC = make_pipeline(StandardScaler(), LogisticRegression())
TABLE_READERS = {
    "greedy tree": isca.GreedyTreeISCA(),
    "greedy tree, max_terms=3": isca.GreedyTreeISCA(max_terms=3),
    "greedy tree, hold-out": isca.GreedyTreeISCA(bound="holdout"),
    "decision table": isca.ProjectionHistogramISCA(),
    "dyadic tree": isca.DyadicDecisionTreeClassifier(),
    "perceptron": isca.BoundedPerceptron(),
    "nearest neighbour": isca.BoundedNearestNeighbor(),
}
WRAPPERS = {
    "hold-out, boosting": isca.HoldoutCertifier(HistGradientBoostingClassifier(max_iter=20)),
    "hold-out, 5-NN": isca.HoldoutCertifier(KNeighborsClassifier(algorithm="brute")),
    "refitted SVC": isca.SearchCorrectClassifier(SVC(), max_updates=64),
    "selective, logistic": isca.SelectiveClassifier(LOGISTIC),
}
QUICK_FIT = 0.2  # seconds; a shorter one is timed three times


def ratio(estimator, X, y):
    fit = best_seconds(lambda: estimator.fit(X, y), 1, time.process_time)
    repeats = 3 if fit < QUICK_FIT else 1
    if repeats > 1:
        fit = best_seconds(lambda: estimator.fit(X, y), repeats, time.process_time)
    loaded = pickle.loads(pickle.dumps(estimator))
    check = best_seconds(lambda: isca.check_certificate(loaded, X, y), repeats, time.process_time)
    return check / fit


if __name__ == "__main__":
    arguments = parser(__doc__).parse_args()
    tables = load_tables(arguments.data, arguments.tables, arguments.half)
    warnings.simplefilter("ignore", UserWarning)  # of copied rows, and of targets that are missed
    for estimator in TABLE_READERS.values():  # load the kernels
        estimator.fit(*load_tables(names=["wdbc"])["wdbc"])
    ratios = {}
    for table, (X, y) in tables.items():
        estimators = TABLE_READERS | (WRAPPERS if is_numeric(X) else {})
        ratios[table] = {name: ratio(each, X, y) for name, each in estimators.items()}
    frame = pd.DataFrame(ratios).T
    summary = {"tables": frame.count(), "median": frame.median(), "largest": frame.max()}
    print(pd.DataFrame({**summary, "on": frame.idxmax()}).round(2).to_string())
