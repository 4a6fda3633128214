"""How often each route's bound fails, and by how much it exceeds the true error."""

import argparse
import json
import time
from pathlib import Path

import numpy as np

from tests.coverage import most_failures
from tests.validity.routes import DELTA, PROBLEMS, ROUTES, run_once

FURTHER = ("classes", "rules")  # the statements that a fit makes beside its bound


def simulate(results, names, runs, seconds):
    """Add the runs that ``results`` lacks. Return whether there was time for all."""
    end = time.monotonic() + seconds
    for name in names:
        for problem in ROUTES[name].problems:
            done, start = results.setdefault(name, {}).setdefault(problem, []), time.process_time()
            first, share = len(done), -(-runs // len(ROUTES[name].problems))
            for seed in range(first, share):
                if time.monotonic() > end:
                    return False
                done.append(run_once(ROUTES[name], PROBLEMS[problem], seed))
            if first < share:
                print(f"{name}, {problem}: {time.process_time() - start:.1f} s", flush=True)
    return True


def margins(runs, reading):
    return np.array([run[reading] for run in runs if reading in run])


def failure_rate(found):
    return f"{np.mean(found < 0):.1%}" if len(found) else "n/a"


def print_table(results, names):
    width = max(map(len, names)) + len(", naive")
    line = f"{{:{width}}} {{:10}} {{:>6}} {{:>6}} {{:>6}} {{:>7}} {{:>6}}".format
    print("", line("route", "problem", "runs", "fails", "slack", *FURTHER), sep="\n")
    for name in names:
        for problem, runs in results[name].items():
            for reading, title in [("bound", name), ("naive", f"{name}, naive")]:
                if len(found := margins(runs, reading)):
                    sound = runs if reading == "bound" else []
                    further = [failure_rate(margins(sound, other)) for other in FURTHER]
                    slack = f"{found.mean():.3f}"
                    print(line(title, problem, len(found), failure_rate(found), slack, *further))


def is_refuted(runs):
    """A true bound fails this often in one study of a thousand."""
    sound = [margins(runs, reading) for reading in ("bound", *FURTHER)]
    return any((found < 0).sum() > most_failures(len(found), DELTA) for found in sound)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000, help="for a route, over its problems")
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
        return
    print_table(results, names)
    if refuted := [name for name in names if any(map(is_refuted, results[name].values()))]:
        raise SystemExit(f"These fail significantly more often than {DELTA:.0%}: {refuted}")


if __name__ == "__main__":
    main()
