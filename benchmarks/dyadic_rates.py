"""Excess risk of dyadic trees against the number of rows, beside the theory's exponents."""

import argparse
from functools import partial
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from dyadic_problems import Problem, in_ten_dimensions, rough, with_noise_columns
from sklearn.model_selection import KFold
from sklearn.tree import DecisionTreeClassifier

from sklearn_isca import DyadicDecisionTreeClassifier

REPEATS = {1000: 20, 10_000: 8, 100_000: 3, 1_000_000: 1}
CART_LEAVES = 2 ** np.arange(1, 13)


def dyadic(X, y, **settings):
    """The slides' estimator on the unit cube, but for the damping of its penalty."""
    slides = {"splitter": "cyclic", "objective": "adaptive", "delta": 1 / len(y)}
    model = DyadicDecisionTreeClassifier(feature_range=(0, 1), reference_size=0, **slides)
    return model.set_params(**settings).fit(X, y)


def tuned_cart(X, y):
    """Five-fold choice of the size. Best-first trees are nested, so a fold needs one fit."""
    errors = np.zeros(len(CART_LEAVES))
    for train, test in KFold(5).split(X):
        model = DecisionTreeClassifier(max_leaf_nodes=CART_LEAVES[-1], random_state=0)
        tree = model.fit(X[train], y[train]).tree_
        counts = model.decision_path(X[test]).T @ np.c_[y[test], ~y[test]].astype(int)
        missed = counts[np.arange(tree.node_count), tree.value[:, 0].argmax(axis=1)]
        splits = np.argsort(tree.children_left)[tree.n_leaves :]  # in the order they were made
        change = missed[tree.children_left] + missed[tree.children_right] - missed
        errors += np.cumsum(change[splits])[np.minimum(CART_LEAVES - 1, len(splits)) - 1]
    size = CART_LEAVES[errors.argmin()]
    return DecisionTreeClassifier(max_leaf_nodes=size, random_state=0).fit(X, y)


def curve(label, problem=None, exponent=None, fit=dyadic, **settings):
    problem = problem or Problem()
    return label, problem, exponent or problem.exponent, partial(fit, **settings)


PANELS = {
    "smoothness": [
        curve("sine, κ = 1"),
        curve("sine, κ = 2", Problem(kappa=2)),
        curve("rough, κ = 1", Problem(surface=rough, gamma=0.5)),
        curve("3 dimensions, κ = 1", Problem(dimension=3)),
        curve("3 dimensions, κ = 2", Problem(dimension=3, kappa=2)),
    ],
    "penalties": [
        curve("adaptive"),
        curve("adaptive, undamped", penalty=1),
        curve("uniform", exponent=-1 / 3, objective="uniform"),
        curve("uniform, undamped", exponent=-1 / 3, objective="uniform", penalty=1),
        curve("tuned CART", exponent=np.nan, fit=tuned_cart),
    ],
    "dimension": [
        curve("plane, free", splitter="free"),
        curve("8 noise columns, free", Problem(embed=with_noise_columns), splitter="free"),
        curve("8 noise columns, cyclic", Problem(embed=with_noise_columns), exponent=-0.1),
        curve("plane in 10, free", Problem(embed=in_ten_dimensions), splitter="free"),
        curve("plane in 10, cyclic", Problem(embed=in_ten_dimensions)),
    ],
    "polynomials": [
        curve("constant leaves"),
        *(curve(f"degree {degree}", leaf_degree=degree) for degree in (1, 2, 3)),
    ],
}


def draw_rates(ax, curves, sizes):
    print(f"{'rows':26}", *(f"{n:9,}" for n in sizes), "  slope  theory")
    for label, problem, exponent, fit in curves:
        excess_risk = problem.excess_risk_meter()
        risks = [
            np.mean([excess_risk(fit(*problem.draw(n, seed))) for seed in range(REPEATS[n])])
            for n in sizes
        ]
        slope = np.polyfit(np.log(sizes), np.log(risks), 1)[0]
        print(f"{label:26}", *(f"{r:9.5f}" for r in risks), f"{slope:7.2f} {exponent:7.2f}")
        theory = "" if np.isnan(exponent) else f" (theory {exponent:.2f})"
        ax.loglog(sizes, risks, "o-", label=f"{label}: {slope:.2f}{theory}")
    ax.set(xlabel="rows", ylabel="excess risk")


def draw_shapes(ax, n=100_000):
    """The slides' two deviation terms for a uniform density, which need no data."""
    sizes = 2 ** np.arange(1, 11)

    def adaptive(depths):
        return np.sqrt(2 * 0.5**depths * (3 * depths + np.log(n)) / n).sum()

    terms = {
        "uniform, either tree": np.sqrt((3 * sizes + np.log(n)) / (2 * n)),
        "adaptive, balanced": [adaptive(np.full(k, np.log2(k))) for k in sizes],
        "adaptive, unbalanced": [adaptive(np.r_[1:k, k - 1]) for k in sizes],
    }
    print(f"{'leaves':26}", *(f"{k:6}" for k in sizes))
    for label, values in terms.items():
        print(f"{label:26}", *(f"{value:6.3f}" for value in values))
        ax.loglog(sizes, values, "o-", label=label)
    ax.set(xlabel="leaves", ylabel=f"bound less training error, {n:,} rows")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("panel", choices=[*PANELS, "shapes"])
    parser.add_argument("--most-rows", type=int, choices=list(REPEATS)[1:], default=max(REPEATS))
    parser.add_argument("--figure", type=Path, metavar="FILE", help="where to save the plot")
    options = parser.parse_args()
    figure, ax = plt.subplots(figsize=(8, 3.6), layout="constrained")
    if options.panel == "shapes":
        draw_shapes(ax)
    else:
        draw_rates(ax, PANELS[options.panel], [n for n in REPEATS if n <= options.most_rows])
    figure.legend(loc="outside right upper", frameon=False, fontsize=9)
    if options.figure:
        figure.savefig(options.figure, dpi=90)


if __name__ == "__main__":
    main()
