"""Error, bound and fit time of the projection histogram."""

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


def on_tables(data, seeds):
    results = {
        name: tables.evaluate_all(ProjectionHistogramISCA(**own), data, seeds, ("error", "bound"))
        for name, own in SETTINGS.items()
    }
    frame = pd.concat(results, axis=1)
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


if __name__ == "__main__":
    parser = tables.parser(__doc__)
    parser.add_argument("study", choices=["tables", "speed"])
    parser.add_argument("--rows", type=int, default=1_000_000, help="of the speed problem")
    arguments = parser.parse_args()
    if arguments.study == "tables":
        on_tables(
            tables.load_tables(arguments.data, arguments.tables, arguments.half), arguments.seeds
        )
    else:
        speed(arguments.rows)
