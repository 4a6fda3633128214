"""What the partial search tree saves, where it saves nothing, and what its count costs."""

import math
import time
from functools import partial

import numpy as np
import pandas as pd
import tables

from sklearn_isca import GreedyTreeISCA, ProjectionHistogramISCA, published_bound
from sklearn_isca.bounds import Weight, certify

ROWS = [300, 1000, 3000, 10_000, 30_000]
COLUMNS = [5, 20, 100, 500, 2000]


def noisy_or(rng, n_rows, n_columns):
    """A few columns stand out, and three splits are enough."""
    X = rng.random((n_rows, n_columns)) < np.where(np.arange(n_columns) < 3, 0.2, 0.5)
    return X, X[:, :3].any(axis=1) ^ (rng.random(n_rows) < 0.1)


def majority(rng, n_rows, n_columns):
    """Every column is as good as any other."""
    X = rng.random((n_rows, n_columns)) < 0.5
    return X, X.mean(axis=1) > 0.5


def vc_bound(error, n_rows, dimension, delta=0.05):
    nats = dimension * (math.log(2 * n_rows / dimension) + 1) + math.log(4 / delta)
    return min(error + math.sqrt(nats / n_rows), 1)


def bounds(X, y):
    exact = {"bound": "partial", "criterion": "error", "penalty": 1, "reference_size": 0}
    tree = GreedyTreeISCA(**exact).fit(X, y)
    repaired = GreedyTreeISCA(inequality="hoeffding", **exact).fit(X, y)
    learnt = GreedyTreeISCA(bound="full", penalty=1).fit(X, y)
    leaves, errors = tree.get_n_leaves(), tree.certificate_.n_errors
    nats = (3 * leaves - 1) * math.log(2) + (leaves - 1) * math.log(X.shape[1])
    return {
        # There are at most exp(nats) trees of this size, which limits their VC dimension.
        "VC": vc_bound(errors / len(y), len(y), nats / math.log(2)),
        "published": published_bound(tree, X, y),
        "uniform": certify([Weight("tree", nats)], n_samples=len(y), n_errors=errors).bound,
        "learnt": learnt.generalization_bound_,
        "repaired": repaired.generalization_bound_,
        "paired": tree.generalization_bound_,
    }


def curves(draws, picture):
    panels = {
        "OR of 3 bits among 20": ("rows", {n: (noisy_or, n, 20) for n in ROWS}),
        "OR of 3 bits, 10,000 rows": ("columns", {d: (noisy_or, 10_000, d) for d in COLUMNS}),
        "majority of 9 bits": ("rows", {n: (majority, n, 9) for n in ROWS}),
    }
    frames = {}
    for title, (axis, points) in panels.items():
        means = {}
        for size, (problem, *shape) in points.items():
            runs = [bounds(*problem(np.random.default_rng(seed), *shape)) for seed in range(draws)]
            means[size] = pd.DataFrame(runs).mean()
        frames[title] = pd.DataFrame(means).T.rename_axis(axis)
        print(title, frames[title].round(4).to_string(), sep="\n", flush=True)
    if picture:
        draw(frames, picture)


def draw(frames, path):
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots(1, 3, figsize=(11, 3.8), layout="constrained")
    for ax, (title, frame) in zip(axes, frames.items(), strict=True):
        frame.plot(
            ax=ax,
            title=title,
            loglog=True,
            legend=False,
            style=["x:", "x:", "s--", "^--", "o-", "o-"],
            ms=4,
        )
        ax.set_xticks(frame.index, [f"{size:,}" for size in frame.index])
        ticks = [
            tick
            for tick in (0.03, 0.1, 0.12, 0.15, 0.2, 0.3, 0.5, 1)
            if 0.85 * frame.min(axis=None) < tick < 1.1 * frame.max(axis=None)
        ]
        ax.set_yticks(ticks, map(str, ticks))
        ax.minorticks_off()
    axes[0].set_ylabel("mean bound")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=6)
    figure.savefig(path, dpi=80)


def on_tables(data, seeds):
    results = {
        bound: tables.evaluate_all(
            GreedyTreeISCA(bound=bound, criterion="error", penalty=1), data, seeds
        )
        for bound in ("partial", "full")
    }
    frame = pd.concat({name: own[["error", "bound"]] for name, own in results.items()}, axis=1)
    print(frame.round(4).to_string())


def speed():
    X, y = noisy_or(np.random.default_rng(0), 100_000, 200)
    X = X.astype(np.float64)
    for model in (
        GreedyTreeISCA(),
        GreedyTreeISCA(penalty=0, max_leaf_nodes=64),
        ProjectionHistogramISCA(),
        ProjectionHistogramISCA(penalty=0, max_bits=10),
    ):
        print(model)
        for bound in ("partial", "full"):
            fit = partial(model.set_params(criterion="error", bound=bound).fit, X, y)
            seconds = tables.best_seconds(fit, clock=time.process_time)
            print(f"  {bound:8}{seconds:.2f} s, {model.get_n_leaves()} leaves")


if __name__ == "__main__":
    parser = tables.parser(__doc__)
    parser.add_argument("study", choices=["curves", "tables", "speed"])
    parser.add_argument("--draws", type=int, default=20, help="samples at each point of a curve")
    parser.add_argument("--picture", metavar="PNG", help="where to save the curves")
    arguments = parser.parse_args()
    if arguments.study == "curves":
        curves(arguments.draws, arguments.picture)
    elif arguments.study == "tables":
        on_tables(
            tables.load_tables(arguments.data, arguments.tables, arguments.half), arguments.seeds
        )
    else:
        speed()
