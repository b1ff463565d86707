"""AMD's own scripts, unchanged, on real captures."""

import csv
import os
import subprocess
import sys

import pytest
import wavelens
from handmade import SHARED, needs_shared

pytestmark = needs_shared
CORPUS = SHARED / "corpus"
TRACES = CORPUS / "traces"


def dispatches():
    if not SHARED.is_dir():
        return []
    return list(csv.DictReader((CORPUS / "dispatches.tsv").read_text().splitlines(), delimiter="\t"))


def csv_test(rules, traces, expected):
    command = [sys.executable, SHARED / "clients/csv_test.py", "--lib", wavelens.library_path(), TRACES / traces]
    environment = {**os.environ, "WAVELENS_RULES": rules}
    return subprocess.run([*command, expected], env=environment, capture_output=True, text=True)


def expected_under(rules):
    for dispatch in dispatches():
        path = CORPUS / f"expected/{dispatch['id']}.stats-0.2.csv" if rules == "0.2" else TRACES / dispatch["listing"]
        # Its published counts need a load address that its traces lack, and AMD's interface has no way to give one.
        unplaced = rules == "0.1" and dispatch["id"] == "gfx950_wave_gemm_32se"
        if path.suffix == ".csv" and path.exists() and not unplaced:
            yield pytest.param(rules, dispatch["traces"], path, id=f"{dispatch['id']}-{rules}")


@pytest.mark.parametrize(("rules", "traces", "expected"), [*expected_under("0.2"), *expected_under("0.1")])
def test_csv_test_passes(rules, traces, expected):
    result = csv_test(rules, traces, expected)
    assert (result.returncode, result.stdout) == (0, ""), result.stderr


@pytest.mark.parametrize("column", ["Hitcount", "Latency", "Stall", "Idle"])
def test_csv_test_fails_when_a_count_is_changed(column, tmp_path):
    dispatch = next(dispatch for dispatch in dispatches() if dispatch["id"] == "gfx950_hipkittens_torch_d2")
    rows = list(csv.DictReader((CORPUS / f"expected/{dispatch['id']}.stats-0.2.csv").read_text().splitlines()))
    rows[5][column] = int(rows[5][column]) + 1
    with (tmp_path / "changed.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    result = csv_test("0.2", dispatch["traces"], tmp_path / "changed.csv")
    assert result.returncode == 1 and f"PC: {rows[5]['CodeObj']},{rows[5]['Vaddr']}" in result.stdout
