import numpy as np
import pytest

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")
pd = pytest.importorskip("pandas")


@pytest.fixture(scope="package")
def cluster(tmp_path_factory):
    """Two worker processes, on the loopback interface."""
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            scheduler_port=0,
            dashboard_address=None,
            # Even without a dashboard, the scheduler serves HTTP: keep that on loopback too.
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            worker_dashboard_address=None,
            local_directory=str(tmp_path_factory.mktemp("dask")),
        ) as cluster,
    ):
        yield cluster


@pytest.fixture
def client(cluster):
    with distributed.Client(cluster) as client:
        client.wait_for_workers(2)
        yield client


@pytest.fixture
def one_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.fixture(scope="package")
def messy():
    """Text, categories, times and missing values; one category and one class come late."""
    rng, n = np.random.default_rng(0), 3000
    a, b, town = rng.normal(size=n), rng.normal(size=n), rng.integers(60, size=n)
    X = pd.DataFrame(
        {
            "a": np.where(rng.random(n) < 0.1, np.nan, a),
            "b": b.astype(np.float32),
            "town": np.where(rng.random(n) < 0.05, None, np.char.add("t", town.astype(str))),
            "code": pd.Categorical(rng.choice([30, 10, 20], n)),
            "visits": pd.array(rng.poisson(2, n), dtype="Int64"),
            "day": pd.Timestamp("2020") + pd.to_timedelta(rng.integers(400, size=n), "D"),
        }
    )
    score = a + b + (town % 3 == 0) + (X["code"] == 10) + rng.normal(size=n) / 3
    y = pd.Series(np.where(score > 0.6, "yes", "no"))
    X.loc[2980:, "town"], y[2980:] = "late", "rare"
    return X, y
