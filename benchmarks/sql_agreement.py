"""Compare export_sql with predict in three engines, on test rows and on made-up edge rows."""

import warnings

import numpy as np
import pandas as pd

from benchmarks import tables
from sklearn_isca import (
    BoundedPerceptron,
    DyadicDecisionTreeClassifier,
    GreedyTreeISCA,
    InputWarning,
    ProjectionHistogramISCA,
)
from tests.sql_engines import DIALECTS, edge_rows, postgres_server, select

ESTIMATORS = {
    "tree": GreedyTreeISCA(),
    "sums": GreedyTreeISCA(max_terms=None),
    "dyadic": DyadicDecisionTreeClassifier(),
    "histogram": ProjectionHistogramISCA(),
    "perceptron": BoundedPerceptron(),
}


def compare(model, X, postgres):
    """How many rows get another answer than ``predict`` gives, in each engine."""
    expected, found = model.predict(X), {"rows": len(X), "characters": 0}
    for dialect in DIALECTS:
        expression = model.export_sql(dialect=dialect)
        found[dialect] = int(np.sum(expected != select(dialect, expression, X, postgres)))
        found["characters"] = max(found["characters"], len(expression))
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
                model = ESTIMATORS[name].fit(X_train, y_train)
                rows = pd.concat([X_test, edge_rows(model, X_test)], ignore_index=True)
                results[name, table] = compare(model, rows, postgres)
                print(name, table, results[name, table], flush=True)
    totals = dict.fromkeys(["rows", *DIALECTS], "sum") | {"characters": "max"}
    print("\nRows on which each engine differs from predict, and the longest expression")
    print(pd.DataFrame(results).T.groupby(level=0).agg(totals))


if __name__ == "__main__":
    main()
