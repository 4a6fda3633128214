"""One fit from Parquet files on a Dask cluster, beside the fit in memory and LightGBM's."""

import argparse
import resource
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import dask
import dask.dataframe as dd
import pandas as pd
from distributed import Client, LocalCluster
from tables import speed_problem

from sklearn_isca import GreedyTreeISCA

FILE_ROWS, LEAVES = 500_000, 64
PASSES_OVER_X, PASSES_OVER_Y = 4, 2  # of a fit with these settings


def frame(n_rows, seed):
    X, y = speed_problem(n_rows, seed=seed)
    return pd.DataFrame(X).add_prefix("x").assign(y=y)


def write_file(folder, number):
    path = Path(folder) / f"{number:05}.parquet"
    frame(FILE_ROWS, seed=number + 1).to_parquet(path, compression=None, use_dictionary=False)


def read(folder, n_rows):
    table = dd.read_parquet(sorted(map(str, Path(folder).iterdir()))[: n_rows // FILE_ROWS])
    return table.drop(columns="y"), table["y"]


@contextmanager
def cluster(folder):
    """Two workers of one thread and 2 GB. The scheduler runs in the client's process."""
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            memory_limit="2GB",
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            local_directory=folder,
        ) as workers,
        Client(workers) as client,
    ):
        yield client


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000


def seconds(client, work):
    """The processor time of the client and the workers together, and the time on the clock."""

    def clocks():
        workers = sum(client.run(time.process_time).values())
        return time.process_time() + workers, time.perf_counter()

    before = clocks()
    work()
    return [after - start for start, after in zip(before, clocks(), strict=True)]


def spread_fit(client, model, X, y, n_rows):
    """Print one line, and return the processor's seconds for a million rows, reading aside."""

    def one_pass(collection):
        pieces = collection.to_delayed()
        return seconds(client, lambda: dask.compute(*map(dask.delayed(len), pieces)))[0]

    reading = PASSES_OVER_X * one_pass(X) + PASSES_OVER_Y * one_pass(y)
    busy, elapsed = seconds(client, lambda: model.fit(X, y))
    print(
        f"{n_rows:,} rows, {model.get_n_leaves():,} leaves, depth {model.get_depth()}: "
        f"{elapsed:.1f} s on the clock, {busy:.1f} s of processor, {reading:.1f} s of it reading; "
        f"bound {model.generalization_bound_:.4f}; peaks so far: client {peak_megabytes():.0f} MB, "
        f"worker {max(client.run(peak_megabytes).values()):.0f} MB",
        flush=True,
    )
    return (busy - reading) / n_rows * 1e6


def beside_lightgbm(client, ours, X, y):
    from lightgbm import DaskLGBMClassifier

    test = frame(1_000_000, seed=0)
    peer = DaskLGBMClassifier(n_estimators=1, learning_rate=1, num_leaves=LEAVES, verbose=-1)
    busy, elapsed = seconds(client, lambda: peer.fit(X, y))
    errors = [1 - m.score(test.drop(columns="y"), test["y"]) for m in (peer.to_local(), ours)]
    print(
        f"LightGBM: {elapsed:.1f} s on the clock, {busy:.1f} s of processor, worker peak "
        f"{max(client.run(peak_megabytes).values()):.0f} MB; test error {errors[0]:.4f}, "
        f"ours {errors[1]:.4f}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=50_000_000, help="each takes 168 bytes of disk")
    parser.add_argument("--peer-rows", type=int, default=5_000_000, help="in memory and LightGBM")
    parser.add_argument("--leaves", type=int, default=LEAVES, help="0 for no limit")
    parser.add_argument("--folder", help="where the files are written, and then deleted")
    options = parser.parse_args()
    model = GreedyTreeISCA(max_leaf_nodes=options.leaves or None)
    with (
        tempfile.TemporaryDirectory(dir=options.folder) as files,
        tempfile.TemporaryDirectory(dir=options.folder) as scratch,
        cluster(scratch) as client,
    ):
        n_files = options.rows // FILE_ROWS
        client.gather(client.map(write_file, [files] * n_files, range(n_files)))
        model.fit(*read(files, 4 * FILE_ROWS))  # every process loads its compiled loops
        X, y = read(files, options.peer_rows)
        spread_fit(client, model, X, y, options.peer_rows)
        small = model.certificate_
        spread = spread_fit(client, model, *read(files, options.rows), options.rows)

        rows, labels = dask.compute(X, y, scheduler="synchronous")
        start = time.process_time()
        model.fit(rows, labels)
        whole = (time.process_time() - start) / len(labels) * 1e6
        del rows
        print(
            f"Seconds for a million rows: {spread:.2f} spread, {whole:.2f} in memory, ratio "
            f"{spread / whole:.1f}. The same certificate in memory: "
            f"{small.to_dict() == model.certificate_.to_dict()}",
            flush=True,
        )
        if options.leaves == LEAVES:
            beside_lightgbm(client, model, X, y)


if __name__ == "__main__":
    main()
