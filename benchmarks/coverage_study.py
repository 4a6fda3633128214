"""How often each route's bound fails, and by how much it exceeds the true error."""

import argparse
import json
import time
from pathlib import Path

import numpy as np
from coverage_routes import DELTA, PROBLEMS, ROUTES, run_once
from scipy import stats


def simulate(results, names, runs, seconds):
    """Add the runs that ``results`` lacks. Return whether there was time for all."""
    end = time.monotonic() + seconds
    for name in names:
        for problem in ROUTES[name].problems:
            done, start = results.setdefault(name, {}).setdefault(problem, []), time.process_time()
            first = len(done)
            for seed in range(first, runs):
                if time.monotonic() > end:
                    return False
                done.append(run_once(ROUTES[name], PROBLEMS[problem], seed))
            if first < runs:
                print(f"{name}, {problem}: {time.process_time() - start:.1f} s", flush=True)
    return True


def report(results, names):
    """Print the table. Return the sound routes that failed more often than chance explains."""
    refuted = []
    print(f"\n{'route':66}{'problem':12}{'runs':>6}{'fails':>8}{'slack':>8}{'classes':>9}")
    for name in names:
        for problem, runs in results[name].items():
            margins = {
                reading: np.array([run[reading] for run in runs if reading in run])
                for reading in ("bound", "classes", "naive")
            }
            failures = {reading: int((found < 0).sum()) for reading, found in margins.items()}
            if max(failures["bound"], failures["classes"]) > stats.binom.ppf(
                0.999, len(runs), DELTA
            ):
                refuted.append(name)
            classes = f"{failures['classes'] / len(runs):.1%}" if len(margins["classes"]) else "-"
            for reading, title, last in [
                ("bound", name, classes),
                ("naive", f"{name}, naive", "-"),
            ]:
                if len(margins[reading]):
                    rate, slack = failures[reading] / len(runs), margins[reading].mean()
                    print(f"{title:66}{problem:12}{len(runs):6}{rate:8.1%}{slack:8.3f}{last:>9}")
    return refuted


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--routes", nargs="+", metavar="TEXT", help="those whose name has one")
    parser.add_argument("--store", type=Path, help="a JSON file that keeps the runs, to go on from")
    parser.add_argument("--seconds", type=float, default=np.inf, help="pause after this long")
    options = parser.parse_args()
    names = [name for name in ROUTES if any(text in name for text in options.routes or [""])]
    if not names or options.runs < 1:
        parser.error("there is nothing to run")
    has_store = options.store is not None and options.store.exists()
    results = json.loads(options.store.read_text()) if has_store else {}
    try:
        is_finished = simulate(results, names, options.runs, options.seconds)
    finally:
        if options.store is not None:
            options.store.write_text(json.dumps(results))
    if not is_finished:
        print("Paused. With --store, the same command goes on from here.")
    elif refuted := report(results, names):
        raise SystemExit(f"These fail significantly more often than {DELTA:.0%}: {refuted}")


if __name__ == "__main__":
    main()
