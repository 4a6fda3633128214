"""Error, bound and fit time of the projection histogram."""

import cProfile
import pstats
import time
from functools import partial

import pandas as pd
import tables

from sklearn_isca import GreedyTreeISCA, ProjectionHistogramISCA

SETTINGS = {
    "default": {},
    "penalty=1": {"penalty": 1},
    "holdout": {"bound": "holdout"},
    "partial": {"bound": "partial", "criterion": "error"},
}


def on_tables(data):
    results = {
        name: tables.evaluate_all(ProjectionHistogramISCA(**setting), data)[["error", "bound"]]
        for name, setting in SETTINGS.items()
    }
    frame = pd.concat(results, axis=1)
    numeric = [name for name, (X, y) in data.items() if tables.is_numeric(X) and y.nunique() <= 10]
    frame.loc[f"{len(numeric)} numeric, up to 10 classes"] = frame.loc[numeric].mean()
    print(frame.round(4).to_string())


def speed(n_rows):
    (X, y), test = tables.speed_problem(n_rows), tables.speed_problem(200_000, seed=1)
    for model in (
        GreedyTreeISCA(max_leaf_nodes=64),
        ProjectionHistogramISCA(max_bits=10),
        ProjectionHistogramISCA(),
    ):
        seconds = tables.best_seconds(partial(model.fit, X, y), clock=time.process_time)
        error, bound = 1 - model.score(*test), model.generalization_bound_
        print(f"{model}: {seconds:.2f} s, depth {model.get_depth()}, {error=:.4f}, {bound=:.4f}")


def profile(n_rows):
    model = ProjectionHistogramISCA(max_bits=10).fit(*tables.speed_problem(10_000))
    profiler = cProfile.Profile(time.process_time)
    profiler.runcall(model.fit, *tables.speed_problem(n_rows))
    pstats.Stats(profiler).strip_dirs().sort_stats("tottime").print_stats(6)


if __name__ == "__main__":
    parser = tables.parser(__doc__)
    parser.add_argument("study", choices=["tables", "speed", "profile"])
    parser.add_argument("--rows", type=int, default=1_000_000, help="of the speed problem")
    arguments = parser.parse_args()
    if arguments.study == "tables":
        on_tables(tables.load_tables(arguments.data, arguments.tables))
    else:
        {"speed": speed, "profile": profile}[arguments.study](arguments.rows)
