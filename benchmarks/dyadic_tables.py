"""Error, bound and fit time of dyadic trees: on tables, by setting, and beside CART."""

import time

import tables
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeClassifier

from sklearn_isca import DyadicDecisionTreeClassifier

SETTINGS = [
    {},
    {"penalty": 1},
    {"bound": "holdout"},
    {"bound": "adaptive"},
    {"bound": "adaptive", "penalty": 1},
    {"mapping": "quantile"},
    {"mapping": "linear"},
    {"splitter": "cyclic"},
    {"objective": "adaptive"},
    {"objective": "adaptive", "penalty": 1},
    {"objective": "density"},
    {"objective": "uniform"},
    {"objective": "linear"},
    {"leaf_degree": 1},
    {"leaf_degree": 2},
]


def seconds(model, X, y, repeats=1):
    return tables.best_seconds(lambda: model.fit(X, y), repeats, time.process_time)


def defaults(data, seeds):
    frame = tables.evaluate_all(DyadicDecisionTreeClassifier(), data, seeds)
    print(frame.round(4).to_string())


def settings(data, seeds, places):
    for setting in (SETTINGS[place] for place in places or range(len(SETTINGS))):
        means = tables.evaluate_all(DyadicDecisionTreeClassifier(**setting), data, seeds).loc[
            "mean"
        ]
        print(f"{setting!s:45}", means.round(4).to_dict(), flush=True)


def speed():
    def show(what, model, X, y, repeats=1):
        taken, exact = seconds(model, X, y, repeats), getattr(model, "optimal_", "-")
        print(f"{X.shape!s:14} {what:28} {taken:6.2f} s   exact: {exact}", flush=True)

    X, y = tables.speed_problem(1_000_000, 5)
    for objective in ("bound", "adaptive"):
        cyclic = DyadicDecisionTreeClassifier(splitter="cyclic", objective=objective)
        show(f"cyclic, {objective}", cyclic, X, y, repeats=3)
    show("default", DyadicDecisionTreeClassifier(), X, y)
    show("CART", DecisionTreeClassifier(random_state=0), X, y)
    show("default", DyadicDecisionTreeClassifier(), X[:100_000], y[:100_000])
    X, y = X[:10_000, :4], y[:10_000]
    show("free, max_cuts=4", DyadicDecisionTreeClassifier(max_cuts=4), X, y, repeats=3)
    sizes = {"max_leaf_nodes": [2**power for power in range(1, 12)]}
    show(
        "CART, five-fold tuning", GridSearchCV(DecisionTreeClassifier(random_state=0), sizes), X, y
    )


def main():
    parser = tables.parser(__doc__)
    parser.add_argument("part", choices=["defaults", "settings", "speed"])
    parser.add_argument("--only", nargs="+", type=int, metavar="N", help="these settings, from 0")
    options = parser.parse_args()
    DyadicDecisionTreeClassifier(max_cells=500).fit(*tables.speed_problem(300, 5))  # compile
    if options.part == "speed":
        speed()
    elif options.part == "defaults":
        defaults(tables.load_tables(options.data, options.tables, options.half), options.seeds)
    else:
        settings(
            tables.load_tables(options.data, options.tables, options.half),
            options.seeds,
            options.only,
        )


if __name__ == "__main__":
    main()
