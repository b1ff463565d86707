"""Exports, read back with DuckDB, give the totals that wavelens gives."""

import json
import re
import subprocess
from pathlib import Path

import duckdb
import pytest
from stand_in_rocprofv3 import KERNELS, write_run

ROOT = Path(__file__).parents[2]
REAL = [path for path in sorted((ROOT.parent / "shared/corpus/tables").glob("*")) if path.name != "other_sqlite_rpd"]


def ask(wavelens, *arguments):
    return json.loads(subprocess.run([wavelens, *arguments, "--json"], check=True, stdout=subprocess.PIPE).stdout)


def assert_same_totals(wavelens, source, folder, extension):
    ask(wavelens, "export", source, "--format", extension, "-o", folder)

    def query(table, columns):
        file = str(folder / f"{table}.{extension}")
        if extension == "parquet":
            rows = duckdb.read_parquet(file)
        else:
            types = {"dispatches": {"duration_ns": "BIGINT"}, "counters": {"value": "DOUBLE"}}[table]
            rows = duckdb.read_csv(file, dtype={"run": "VARCHAR", **types})
        return rows.aggregate(columns).fetchall()

    runs = [run for run in ask(wavelens, "kernels", source)["runs"] if run["source"] == "dispatches"]
    times = {(run["run"], k["name"], k["calls"], k["total_ns"]) for run in runs for k in run["kernels"]}
    assert set(query("dispatches", "run, kernel, count(*), sum(duration_ns)")) == times
    totals = {
        (run["run"], kernel["name"], counter): total
        for run in ask(wavelens, "counters", source)["runs"]
        for kernel in run["kernels"]
        for counter, total in kernel["values"].items()
    }
    # A percentage has a mean and no sum.
    expected = {key: total["mean"] if total["sum"] is None else total["sum"] for key, total in totals.items()}
    rows = query("counters", "run, kernel, counter, sum(value), avg(value)")
    read_back = {row[:3]: row[4] if totals[row[:3]]["sum"] is None else row[3] for row in rows}
    assert read_back == pytest.approx(expected, rel=1e-12)


@pytest.fixture
def ranks(tmp_path):
    for rank in range(8):
        # The first rank fills more than one row group.
        write_run(tmp_path / "ranks/host", str(100 + rank), "relative", dispatches=100_000 if rank == 0 else 10)
    return tmp_path / "ranks"


@pytest.mark.parametrize("extension", ["parquet", "csv"])
def test_many_ranks(wavelens, ranks, tmp_path, extension):
    assert_same_totals(wavelens, ranks, tmp_path / "out", extension)
    query = "SELECT count(*), sum(end_ns - start_ns), min(start_ns) FROM '{}' WHERE run::TEXT = '107' AND kernel = ?"
    found = duckdb.execute(query.format(tmp_path / f"out/dispatches.{extension}"), [KERNELS[1]]).fetchall()
    assert found == [(5, 1 + 3 + 5 + 7 + 9 + 5 * 7, 12_075_943_823_753_053)]


def test_a_counter_of_two_passes_is_exported_once(wavelens, tmp_path):
    for number in (1, 2):
        write_run(tmp_path / f"in/pmc_{number}", str(number), "relative")
    assert_same_totals(wavelens, tmp_path / "in", tmp_path / "out", "parquet")
    assert duckdb.sql(f"SELECT count(*) FROM '{tmp_path}/out/counters.parquet'").fetchall() == [(12,)]


def test_the_query_in_the_manual(wavelens, ranks, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ask(wavelens, "export", ranks, "--format", "parquet", "-o", "tidy")
    (query,) = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/export.md").read_text(), re.DOTALL)
    assert [row[:2] for row in duckdb.sql(query).fetchall()] == [(KERNELS[0], "100"), (KERNELS[1], "100")]


@pytest.mark.parametrize("source", REAL, ids=lambda path: path.name)
def test_real_runs(wavelens, source, tmp_path):
    assert_same_totals(wavelens, source, tmp_path, "parquet")
