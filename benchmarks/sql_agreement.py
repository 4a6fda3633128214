"""Compare export_sql with predict in three engines, on test rows and on made-up edge rows."""

import warnings

import numpy as np
import pandas as pd

from benchmarks import tables
from sklearn_isca import (
    BoundedPerceptron,
    CertifiedThresholdClassifier,
    DyadicDecisionTreeClassifier,
    GreedyTreeISCA,
    InputWarning,
    ProjectionHistogramISCA,
    ScorecardISCA,
)
from tests.sql_engines import DIALECTS, edge_rows, postgres_server, select

ESTIMATORS = {
    "tree": GreedyTreeISCA(),
    "sums": GreedyTreeISCA(max_terms=None),
    "dyadic": DyadicDecisionTreeClassifier(),
    "histogram": ProjectionHistogramISCA(),
    "perceptron": BoundedPerceptron(),
    "float32": GreedyTreeISCA(max_terms=2),  # it is fitted on float32, and meets doubles
    "scorecard": ScorecardISCA(),
    "threshold": CertifiedThresholdClassifier(GreedyTreeISCA(), target=0.9),
}
FOR_TWO_CLASSES = ("scorecard", "threshold")


def outputs(model, X):
    """The options of export_sql, each with what the estimator itself gives."""
    yield {}, model.predict(X)
    if hasattr(model, "predict_proba"):
        yield (
            {"output": "probability", "pos_label": model.classes_[0]},
            model.predict_proba(X)[:, 0],
        )
    if hasattr(model, "points"):
        yield {"output": "points"}, model.points(X)


def compare(model, X, postgres):
    """How many rows get another label, probability or total, in each engine."""
    found, wanted = {"rows": len(X), "characters": 0}, list(outputs(model, X))
    for dialect in DIALECTS:
        differs = np.zeros(len(X), dtype=bool)
        for options, expected in wanted:
            expression = model.export_sql(dialect=dialect, **options)
            differs |= expected != select(dialect, expression, X, postgres)
            found["characters"] = max(found["characters"], len(expression))
        found[dialect] = int(differs.sum())
    return found


def main():
    parser = tables.parser(__doc__)
    parser.add_argument("--models", nargs="+", choices=ESTIMATORS, default=list(ESTIMATORS))
    args, results = parser.parse_args(), {}
    warnings.simplefilter("ignore", InputWarning)  # the made-up rows are odd on purpose
    with postgres_server() as postgres:
        for table, (X, y) in tables.load_tables(args.data, args.tables, args.half).items():
            X_train, X_test, y_train, _ = next(tables.splits(X, y, args.seeds))
            for name in args.models:
                if name in FOR_TWO_CLASSES and y.nunique() > 2:
                    continue
                floats = X_train.select_dtypes(float).columns if name == "float32" else ()
                given = X_train.astype(dict.fromkeys(floats, "float32"))
                model = ESTIMATORS[name].fit(given, y_train)
                rows = pd.concat([X_test, edge_rows(model, X_test)], ignore_index=True)
                results[name, table] = compare(model, rows, postgres)
                print(name, table, results[name, table], flush=True)
    totals = dict.fromkeys(["rows", *DIALECTS], "sum") | {"characters": "max"}
    print("\nRows on which each engine differs from predict, and the longest expression")
    print(pd.DataFrame(results).T.groupby(level=0).agg(totals))


if __name__ == "__main__":
    main()
