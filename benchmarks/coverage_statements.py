"""How often each statement other than the error bound fails, as it is and with a planted fault."""

import argparse

from tests.coverage import most_failures
from tests.validity import scores, statements, thresholds


def studies(runs, is_wanted):
    """The name of each, its fault, and its failures without the fault and with it."""
    for name, study in (statements.STUDIES | scores.STUDIES).items():
        if is_wanted(name):
            yield name, study.__doc__, *statements.count_failures(study, runs)
    for name, route in thresholds.ROUTES.items():
        if is_wanted(name := f"threshold: {name}"):
            counts = [thresholds.count_failures(route, runs, planted=p) for p in (False, True)]
            yield name, route.fault, *counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument(
        "--studies", nargs="+", default=[""], metavar="TEXT", help="those whose name has one"
    )
    options = parser.parse_args()
    runs, wrong = options.runs, []
    for name, fault, sound, faulty in studies(
        runs, lambda name: any(text in name for text in options.studies)
    ):
        print(f"{name:52}{sound / runs:6.1%} {faulty / runs:6.1%}  {fault}", flush=True)
        wrong += [name] * (not sound <= most_failures(runs) < faulty)
    if wrong:
        raise SystemExit(f"These fail too often, or do not catch their fault: {wrong}")


if __name__ == "__main__":
    main()
