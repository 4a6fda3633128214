"""How often the default seed gives a false bound on tables that are sorted by label."""

import argparse

import numpy as np

from tests.validity.sorted_tables import MODELS, WORST_SIZES, failure_rate, fixed_positions


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, default=100, help="how many, from 100 to 3,000 rows")
    parser.add_argument("--share", type=float, default=0.3, help="the chance of label 1")
    options = parser.parse_args()
    sizes = np.linspace(100, 3000, options.sizes).round().astype(int)
    for name, model in MODELS.items():
        rates = np.array([failure_rate(model, size, options.share) for size in sizes])
        print(
            f"{name}: mean {rates.mean():.1%}, under 10% at {(rates < 0.1).sum()} of {len(sizes)} "
            f"sizes, at most {rates.max():.1%} ({sizes[rates.argmax()]} rows)"
        )
        size = WORST_SIZES[name]
        with fixed_positions():
            unmixed = failure_rate(model, size, options.share)
        mixed = failure_rate(model, size, options.share)
        print(f"  {size} rows: {mixed:.1%}, and {unmixed:.1%} with fixed positions", flush=True)


if __name__ == "__main__":
    main()
