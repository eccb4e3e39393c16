"""The real engines. Each takes a model and a frame, and gives what the export predicts."""

import os
import pwd
import shutil
import sqlite3
import subprocess
import tempfile
import warnings
from contextlib import closing
from itertools import cycle, islice
from pathlib import Path

import duckdb
import numpy as np
import onnxruntime
import polars as pl
import psycopg
import pytest

import logitkit
from logitkit import LogitkitWarning
from logitkit.export.onnx import to_onnx
from logitkit.export.sql import to_sql

TYPES = {
    pl.String: "TEXT",
    pl.Float64: "DOUBLE PRECISION",
    pl.Float32: "REAL",
    pl.Int64: "BIGINT",
    pl.Boolean: "BOOLEAN",
}


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def create(frame, table):
    columns = (f"{quoted(name)} {TYPES[kind.base_type()]}" for name, kind in frame.schema.items())
    return f"CREATE TABLE {quoted(table)} ({', '.join(columns)})"


def fetch(cursor):
    names = [column[0] for column in cursor.description]
    return pl.DataFrame(cursor.fetchall(), schema=names, orient="row", infer_schema_length=None)


def in_sqlite(query, frame, table="data"):
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(create(frame, table))
        marks = ", ".join("?" * frame.width)
        database.executemany(f"INSERT INTO {quoted(table)} VALUES ({marks})", frame.iter_rows())
        return fetch(database.execute(query))


def in_duckdb(query, frame, table="data"):
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
        database.from_arrow(frame.to_arrow()).create("loaded")
        database.execute(f"ALTER TABLE loaded RENAME TO {quoted(table)}")
        return fetch(database.execute(query))


@pytest.fixture(scope="session")
def postgresql(unavailable):
    """A connection to a server of our own, which listens only on a socket in a private folder."""
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
    if found[-1] is None:
        unavailable("PostgreSQL is not installed: apt-get install postgresql")
    programs = Path(found[-1]).resolve().parent
    # Not under pytest's folder, which only its owner may enter and is too long for a socket.
    with tempfile.TemporaryDirectory(prefix="logitkit-") as folder:
        account = {}
        if os.geteuid() == 0:  # The server refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
            account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}

        def call(program, *arguments):
            command = [programs / program, "-D", "cluster", *arguments]
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True, **account)
            assert done.returncode == 0, done.stdout + done.stderr

        call("initdb", "-U", "tests", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync")
        settings = f"-c listen_addresses='' -k '{folder}' -p 5432 -c fsync=off"
        call("pg_ctl", "-w", "-l", "log", "-o", settings, "start")
        try:
            with psycopg.connect(host=folder, port=5432, user="tests", dbname="postgres") as server:
                yield server
        finally:
            call("pg_ctl", "-w", "-m", "immediate", "stop")


@pytest.fixture(scope="session", params=["sqlite", "duckdb", "postgresql"])
def database(request):
    """Runs a query on a frame."""
    return open_database(request)


def open_database(request):
    if request.param != "postgresql":
        return {"sqlite": in_sqlite, "duckdb": in_duckdb}[request.param]
    server = request.getfixturevalue("postgresql")

    def in_postgresql(query, frame, table="data"):
        with server.transaction(force_rollback=True), server.cursor() as cursor:
            cursor.execute(create(frame, table))
            with cursor.copy(f"COPY {quoted(table)} FROM STDIN") as copy:
                for row in frame.iter_rows():
                    copy.write_row(row)
            return fetch(cursor.execute(query))

    return in_postgresql


def in_onnxruntime(model, frame):
    session = onnxruntime.InferenceSession(to_onnx(model))
    feed = {}
    for each in session.get_inputs():
        cells = frame[each.name]
        if each.type == "tensor(string)":
            feed[each.name] = cells.cast(pl.String).fill_null("").to_numpy()
            continue
        if cells.dtype == pl.String:  # The graph leaves the reading of numbers to its caller.
            cells = cells.str.strip_chars().str.replace(",", ".")
        feed[each.name] = cells.cast(pl.Float64, strict=False).to_numpy()
    labels, shares = session.run(None, feed)
    names = [f"p_{name}" for name in model.schema.labels.names]
    labels = pl.Series("prediction", [label or None for label in labels], pl.String)
    return pl.DataFrame(shares, schema=names, orient="row").fill_nan(None).insert_column(0, labels)


@pytest.fixture(scope="session", params=["sqlite", "duckdb", "postgresql", "onnxruntime"])
def engine(request):
    """Exports a model and runs it on a frame."""
    if request.param == "onnxruntime":
        return in_onnxruntime
    run = open_database(request)
    return lambda model, frame: run(to_sql(model), frame)


@pytest.fixture(scope="session")
def agree():
    def agree(result, model, frame):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", LogitkitWarning)
            expected = model.predict_table(frame)
        assert result.columns == expected.columns
        ours, theirs = (
            each.drop("prediction").cast(float).to_numpy() for each in (expected, result)
        )
        wrong = ~(np.abs(ours - theirs) < 1e-9).all(axis=1)
        assert not wrong.any(), frame.filter(wrong).head(10).rows()
        assert result["prediction"].to_list() == expected["prediction"].to_list()

    return agree


@pytest.fixture(scope="session")
def made_up():
    """A model of the given columns whose coefficients are all large and all different."""

    def made_up(columns, classes=("no", "yes"), **options):
        count = max(*map(len, columns.values()), 2 * len(classes))
        columns = {**columns, "y": classes}
        frame = pl.DataFrame(
            {name: list(islice(cycle(each), count)) for name, each in columns.items()}
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", LogitkitWarning)
            model = logitkit.fit(frame, "y", C=1, validation=0, **options)
        draws = np.random.default_rng(0).normal(size=model.slopes.shape)
        model.slopes = draws / model.schema.encoder.scales
        return model

    return made_up
