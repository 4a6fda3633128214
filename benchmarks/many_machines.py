"""One fit from Parquet files on a Dask cluster, beside the fit in memory and LightGBM's."""

import argparse
import resource
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
from distributed import Client, LocalCluster, get_worker
from sklearn.base import clone
from tables import speed_problem

from sklearn_isca import GreedyTreeISCA

FILE_ROWS, LEAVES = 500_000, 64


def frame(n_rows, seed):
    X, y = speed_problem(n_rows, seed=seed)
    return pd.DataFrame(X).add_prefix("x").assign(y=y)


def write_file(folder, number):
    path = Path(folder) / f"{number:05}.parquet"
    frame(FILE_ROWS, seed=number + 1).to_parquet(path, compression=None, use_dictionary=False)


def read_file(path, names):
    """It notes its processor time on the worker, and so does all its work on this thread."""
    start = time.thread_time()
    with pq.ParquetFile(path, pre_buffer=False) as file:
        part = file.read(names, use_threads=False).to_pandas(use_threads=False)
    get_worker().reading.append(time.thread_time() - start)
    return part


def read(folder, n_rows):
    paths, empty = sorted(Path(folder).iterdir())[: n_rows // FILE_ROWS], frame(0, seed=0)
    X, y = (
        dd.from_map(read_file, paths, names=list(meta), meta=meta, enforce_metadata=False)
        for meta in (empty.drop(columns="y"), empty[["y"]])
    )
    return X, y["y"]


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


def fit(client, model, X, y):
    """Print one line, and return the processor's seconds apart from reading."""

    def clocks():
        workers = sum(client.run(time.process_time).values())
        return np.array([time.process_time() + workers, time.perf_counter()])

    client.run(lambda dask_worker: setattr(dask_worker, "reading", []))
    before = clocks()
    model.fit(X, y)
    busy, elapsed = clocks() - before
    reading = sum(client.run(lambda dask_worker: sum(dask_worker.reading)).values())
    print(
        f"{type(model).__name__}, {X.npartitions * FILE_ROWS:,} rows: {elapsed:.1f} s on the "
        f"clock, {busy:.1f} s of processor, {reading:.1f} s of it reading; peaks so far: client "
        f"{peak_megabytes():.0f} MB, worker {max(client.run(peak_megabytes).values()):.0f} MB",
        flush=True,
    )
    return busy - reading


def describe(model):
    test = frame(1_000_000, seed=0)
    error = 1 - model.score(test.drop(columns="y"), test["y"])
    if not isinstance(model, GreedyTreeISCA):
        return f"test error {error:.4f}"
    size = f"{model.get_n_leaves():,} leaves, depth {model.get_depth()}"
    return f"test error {error:.4f}, bound {model.generalization_bound_:.4f}, {size}"


def seconds_in_memory(model, X, y):
    start = time.process_time()
    model.fit(X, y)
    return time.process_time() - start


def beside_lightgbm(client, X, y):
    from lightgbm import DaskLGBMClassifier

    peer = DaskLGBMClassifier(n_estimators=1, learning_rate=1, num_leaves=LEAVES, verbose=-1)
    fit(client, peer, X, y)
    print(describe(peer.to_local()))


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
        fit(client, model, *read(files, 4 * FILE_ROWS))  # each process loads its compiled loops
        X, y = read(files, options.peer_rows)
        small, large = clone(model), clone(model)
        fit(client, small, X, y)
        spread = fit(client, large, *read(files, options.rows)) / options.rows * 1e6
        print(describe(small), describe(large), sep="\n")

        rows, labels = (pd.concat(p.compute() for p in own.to_delayed()) for own in (X, y))
        whole = min(seconds_in_memory(model, rows, labels) for _ in range(3)) / len(labels) * 1e6
        del rows
        print(
            f"Seconds for a million rows: {spread:.2f} spread, {whole:.2f} in memory, ratio "
            f"{spread / whole:.1f}. The same certificate in memory: "
            f"{small.certificate_.to_dict() == model.certificate_.to_dict()}",
            flush=True,
        )
        if options.leaves == LEAVES:
            beside_lightgbm(client, X, y)


if __name__ == "__main__":
    main()
