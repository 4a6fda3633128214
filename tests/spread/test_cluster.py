"""One fit on the worker processes of a real cluster."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pytest

from sklearn_isca import GreedyTreeISCA
from sklearn_isca._spread.store import BinnedOnDask

from .test_one_fit import assert_same, cut, numbers


@pytest.mark.parametrize("settings", [{}, {"bound": "holdout", "max_terms": 2}], ids=str)
def test_parquet_files_with_an_empty_one_and_labels_cut_elsewhere(
    settings, client, messy, tmp_path
):
    X, y = messy
    cut(X, 400, 400, 2000).to_parquet(tmp_path)
    spread = GreedyTreeISCA(**settings).fit(dd.read_parquet(tmp_path), cut(y, 1, 2500))
    whole = GreedyTreeISCA(**settings).fit(dd.read_parquet(tmp_path).compute(), y)
    assert_same(spread, whole, dd.read_parquet(tmp_path).compute())


def test_unknown_chunk_sizes(client):
    X, y = numbers(3000)
    rows, labels = da.from_array(X, chunks=(500, 3)), da.from_array(y, chunks=700)
    kept = (X[:, 4] < 1) & (np.arange(3000) // 500 != 1)
    rows, labels = rows[da.from_array(kept, chunks=500)], labels[da.from_array(kept, chunks=700)]
    assert np.isnan(rows.shape[0])
    assert_same(GreedyTreeISCA().fit(rows, labels), GreedyTreeISCA().fit(X[kept], y[kept]), X)


def test_two_fits_at_once(client):
    X, y = numbers(3000)
    rows = da.from_array(X, chunks=(800, -1))
    jobs = [(0, y), (1, X[:, 3] > X[:, 4])]
    with ThreadPoolExecutor(2) as pool:
        fits = [pool.submit(GreedyTreeISCA(random_state=s).fit, rows, own) for s, own in jobs]
    for fit, (seed, labels) in zip(fits, jobs, strict=True):
        assert_same(fit.result(), GreedyTreeISCA(random_state=seed).fit(X, labels), X)


def test_a_worker_that_is_killed_changes_nothing(client, monkeypatch):
    X, y = numbers(3000)
    histograms, rounds = BinnedOnDask.histograms, []

    def kill_in_the_third_round(self, requests):
        rounds.append(len(requests))
        if len(rounds) == 3:  # a worker of this test's cluster that holds binned rows
            assert self._shards.batch > 1
            key = self._shards.sources[0][0].key
            holder = client.who_has()[key][0]
            os.kill(client.run(os.getpid, workers=[holder])[holder], signal.SIGKILL)
        return histograms(self, requests)

    monkeypatch.setattr(BinnedOnDask, "histograms", kill_in_the_third_round)
    before = set(client.run(os.getpid).values())
    spread = GreedyTreeISCA().fit(da.from_array(X, chunks=(330, -1)), y)
    assert len(rounds) > 3
    assert before - set(client.run(os.getpid).values())
    assert_same(spread, GreedyTreeISCA().fit(X, y), X)
