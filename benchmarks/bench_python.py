"""The whole of AMD's csv_test.py on the wheel, against AMD's library driven from C."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from harness import ROOT, Bench, Command, Row, measure, speed_row
from probe import compile_probe, repeat_capture, tool, write_isa

COPIES = 10


def install_wheel(environment: Path) -> tuple[Path, str]:
    """Gives the environment's interpreter and the wheel's C library."""
    python = environment / "bin/python"
    subprocess.run([sys.executable, "-m", "venv", environment], check=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", "--no-deps", ROOT], check=True)
    where: Command = [python, "-c", "import wavelens; print(wavelens.library_path())"]
    return python, subprocess.check_output(where, text=True).strip()


def run(bench: Bench) -> Iterator[Row]:
    peer, client, probe = bench.need_peer(), tool("clients/csv_test.py"), compile_probe(bench)
    trace, stats = repeat_capture(bench, COPIES, bench.scratch / "run")
    isa, expected = write_isa(stats, bench.scratch / "isa.tsv"), bench.scratch / "expected.csv"
    python, library = install_wheel(bench.scratch / "venv")

    theirs = measure([probe, peer, "stats", isa, trace], rounds=7)
    # The script fails unless every count is the one that AMD's library has just given.
    expected.write_text(theirs.output)
    script: Command = [python, client, "--lib", library, trace, expected]
    ours = measure(["env", "WAVELENS_RULES=0.1", *script], rounds=7)
    work = f"csv_test.py, Python's start included, on {trace.stat().st_size / 1e6:.0f} MB"
    yield speed_row(work, ours.seconds, theirs.seconds, target=2)
