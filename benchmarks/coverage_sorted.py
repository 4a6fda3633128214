"""How often the default seed gives a false bound on tables whose order tells of their values."""

import argparse

import numpy as np
from scipy import stats

from tests.validity.sorted_tables import PROBLEMS, count_failures, fixed_positions


def report(name, sizes, runs):
    failures = np.array([count_failures(name, size, runs) for size in sizes])
    allowed = stats.binom.isf(0.05 / len(sizes), runs, 0.05)  # allowing for the number of sizes
    print(
        f"{name}: mean {failures.mean() / runs:.1%}, at most {failures.max()} of {runs} at size "
        f"{sizes[failures.argmax()]}; {(failures > allowed).sum()} sizes above {allowed:.0f}",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems", nargs="*", default=PROBLEMS)
    parser.add_argument("--sizes", type=int, default=30, help="how many, from 200 to 1,650")
    parser.add_argument("--runs", type=int, default=50, help="at each size")
    parser.add_argument("--fixed", action="store_true", help="without the table's key")
    options = parser.parse_args()
    sizes = np.linspace(200, 1650, options.sizes).round().astype(int)
    if options.fixed:
        fixed_positions().start()
    for name in options.problems:
        report(name, sizes, options.runs)


if __name__ == "__main__":
    main()
