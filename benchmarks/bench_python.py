"""The whole of AMD's csv_test.py on the wheel, against AMD's library driven from C."""

import csv
import io
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from harness import ROOT, Bench, Command, Row, Skipped, measure, speed_row

COPIES = 10
HEADER_BYTES = 8
SHARED = ROOT.parent / "shared"


def install_wheel(environment: Path) -> tuple[Path, str]:
    """Gives the environment's interpreter and the wheel's C library."""
    python = environment / "bin/python"
    subprocess.run([sys.executable, "-m", "venv", environment], check=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", "--no-deps", ROOT], check=True)
    where: Command = [python, "-c", "import wavelens; print(wavelens.library_path())"]
    return python, subprocess.check_output(where, text=True).strip()


def write_isa(listing: Path, path: Path) -> None:
    """The probe's input: code object, address, size and text."""
    rows = [row for row in csv.DictReader(io.StringIO(listing.read_text())) if not row["Instruction"].startswith(";")]
    ends = [int(row["Vaddr"]) for row in rows[1:]] + [int(rows[-1]["Vaddr"]) + 4]
    lines = [
        (row["CodeObj"], row["Vaddr"], ends[at] - int(row["Vaddr"]), row["Instruction"]) for at, row in enumerate(rows)
    ]
    path.write_text("".join("\t".join(map(str, line)) + "\n" for line in lines))


def run(bench: Bench) -> Iterator[Row]:
    peer, captured = bench.need_peer(), bench.need_corpus() / "traces/gfx950_hipkittens_torch"
    if not SHARED.is_dir():
        raise Skipped("needs AMD's csv_test.py and the C probe, in ../shared")
    trace, isa, probe, expected = (bench.scratch / name for name in ("long.att", "isa.tsv", "probe", "expected.csv"))
    once = next(captured.glob("*/*_shader_engine_0_5.att")).read_bytes()
    trace.write_bytes(once[:HEADER_BYTES] + once[HEADER_BYTES:] * COPIES)
    write_isa(next(captured.glob("stats_*_dispatch_5.csv")), isa)
    subprocess.run(["cc", "-O2", "-o", probe, SHARED / "tools/decoder_probe.c", "-ldl"], check=True)
    python, library = install_wheel(bench.scratch / "venv")

    theirs = measure([probe, peer, "stats", isa, trace], rounds=7)
    # The script fails unless every count is the one that AMD's library has just given.
    expected.write_text(theirs.output)
    script: Command = [python, SHARED / "clients/csv_test.py", "--lib", library, trace, expected]
    ours = measure(["env", "WAVELENS_RULES=0.1", *script], rounds=7)
    work = f"csv_test.py, Python's start included, on {trace.stat().st_size / 1e6:.0f} MB"
    yield speed_row(work, ours.seconds, theirs.seconds, target=2)
