"""Run a SQL expression on a data frame, in SQLite, DuckDB and a PostgreSQL server of our own."""

import datetime as dt
import os
import secrets
import shutil
import socket
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import psycopg
import pyarrow as pa

from sklearn_isca._models.splits import Cut

DIALECTS = ["duckdb", "sqlite", "postgres"]

_POSTGRES_TYPES = [
    (pa.types.is_boolean, "boolean"),
    (pa.types.is_integer, "bigint"),
    (pa.types.is_float32, "real"),
    (pa.types.is_floating, "double precision"),
    (pa.types.is_decimal, "numeric"),
    (pa.types.is_date, "date"),
    (pa.types.is_time, "time"),
    (pa.types.is_duration, "interval"),
    (lambda kind: pa.types.is_timestamp(kind) and kind.tz is not None, "timestamptz"),
    (pa.types.is_timestamp, "timestamp"),
    (lambda kind: True, "text"),
]


def select(dialect, expression, X, postgres=None):
    """The expression's value on each row. ``postgres`` is a connection from ``postgres_server``."""
    table = _as_arrow(X)
    query = f"SELECT {expression} FROM t ORDER BY row_order"
    if dialect == "duckdb":
        with duckdb.connect(config={"threads": 1, "enable_external_access": False}) as connection:
            connection.register("given", table)
            connection.execute("CREATE TABLE t AS SELECT * FROM given")
            return [row[0] for row in connection.execute(query).fetchall()]
    names = ['"{}"'.format(name.replace('"', '""')) for name in table.column_names]
    rows = zip(*(column.to_pylist() for column in table.columns), strict=True)
    if dialect == "sqlite":
        with closing(sqlite3.connect(":memory:")) as connection:
            connection.execute(f"CREATE TABLE t ({', '.join(names)})")
            insert = f"INSERT INTO t VALUES ({', '.join('?' * len(names))})"
            connection.executemany(insert, (list(map(_for_sqlite, row)) for row in rows))
            return [row[0] for row in connection.execute(query)]
    types = [next(name for fits, name in _POSTGRES_TYPES if fits(t)) for t in table.schema.types]
    with postgres.transaction(force_rollback=True), postgres.cursor() as cursor:
        columns = ", ".join(map(" ".join, zip(names, types, strict=True)))
        cursor.execute(f"CREATE TEMPORARY TABLE t ({columns})")
        with cursor.copy("COPY t FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
        return [row[0] for row in cursor.execute(query)]


def _as_arrow(X):
    """Every other NaN stays NaN, and the rest become NULL. Both mean missing."""
    columns = {"row_order": pa.array(np.arange(len(X)))}
    for name, values in X.items():
        if isinstance(values.dtype, np.dtype) and values.dtype.kind == "f":
            is_null = values.isna().to_numpy() & (np.arange(len(X)) % 2 == 0)
            columns[str(name)] = pa.array(values.to_numpy(), mask=is_null)
        else:
            is_category = isinstance(values.dtype, pd.CategoricalDtype)
            columns[str(name)] = pa.array(values.astype(object) if is_category else values)
    return pa.table(columns)


def _for_sqlite(value):
    """Times as ISO text. SQLite has no type for durations."""
    return str(value) if isinstance(value, (dt.date, dt.time, dt.timedelta)) else value


def postgres_folder():
    """Where PostgreSQL's programs are, or None. Debian keeps them off the PATH."""
    debian = map(str, Path("/usr/lib/postgresql").glob("*/bin"))
    path = os.pathsep.join([*os.get_exec_path(), *debian])
    found = shutil.which("initdb", path=path)
    return found and Path(found).resolve().parent


@contextmanager
def postgres_server():
    """Start a server on a free port of the loopback, and yield a connection to it."""
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
    password = secrets.token_hex()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:

        def run(program, *arguments):
            command = [postgres_folder() / program, "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        Path(folder, "password").write_text(password)
        if user:
            shutil.chown(folder, user)
        login = "--username=isca", "--pwfile=password", "--auth=scram-sha-256"
        run("initdb", *login, "--encoding=UTF8", "--locale=C", "--no-sync")
        # A zone far from UTC shows any expression that depends on it.
        options = f"-h 127.0.0.1 -p {port} -k '' -c fsync=off -c jit=off -c timezone=Asia/Kathmandu"
        run("pg_ctl", "start", "--wait", "--log=log", "-o", options)
        try:
            address = f"hostaddr=127.0.0.1 port={port} dbname=postgres"
            with psycopg.connect(address, user="isca", password=password) as connection:
                yield connection
        finally:
            run("pg_ctl", "stop", "--mode=immediate")


def edge_rows(model, X, n_rows=2000, seed=0):
    """Rows of ``X`` in which some values are missing, new, extreme, on a cut or next to one."""
    rng = np.random.default_rng(seed)
    rows = X.sample(n_rows, replace=True, random_state=seed).reset_index(drop=True)
    borders = _borders(getattr(model, "estimator_", model)._model_.finest)
    for place, name in enumerate(X.columns):
        if X[name].dtype.kind in "if":
            cuts = [value for column, value in borders if column == place]
            near = [np.nextafter(cut, side) for cut in cuts if cut for side in (-np.inf, np.inf)]
            extreme = rng.choice([np.nan, np.nan, np.inf, -np.inf, 1e200, -1e200, -0.0], n_rows)
            odd = rng.choice([*cuts, *near, np.nan], n_rows)
            odd, kind = np.where(rng.random(n_rows) < 0.15, extreme, odd), float
        elif pd.api.types.infer_dtype(X[name]) == "string":
            odd, kind = rng.choice(np.array([None, "never seen", ""]), n_rows), object
        else:
            continue
        rows[name] = rows[name].astype(kind).mask(rng.random(n_rows) < 0.25, odd)
    return rows


def _borders(model):
    """The column and value of each cut, and of each end of a perceptron's valid ranges."""
    if hasattr(model, "features"):
        return [(c, end) for c, ends in model.features.valid_ranges.items() for end in ends]
    return [(split.column, split.threshold) for split in model.splits if isinstance(split, Cut)]
