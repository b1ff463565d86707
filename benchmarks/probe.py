"""The C client that drives a decoder library, and the real capture that large traces are made from."""

import csv
import io
import itertools
import subprocess
from pathlib import Path

from harness import ROOT, Bench, Skipped

SHARED = ROOT.parent / "shared"
HEADER_BYTES = 8
COUNTS = ("Hitcount", "Latency", "Stall", "Idle")


def tool(name: str) -> Path:
    if not (SHARED / name).exists():
        raise Skipped(f"needs ../shared/{name}")
    return SHARED / name


def compile_probe(bench: Bench) -> Path:
    probe = bench.scratch / "probe"
    subprocess.run(["cc", "-O2", "-o", probe, tool("tools/decoder_probe.c"), "-ldl"], check=True)
    return probe


def instruction_rows(stats: str) -> list[dict[str, str]]:
    return [row for row in csv.DictReader(io.StringIO(stats)) if not row["Instruction"].startswith(";")]


def counts(stats: str) -> dict[int, list[int]]:
    """The four counts of each address that ran."""
    rows = instruction_rows(stats)
    return {int(row["Vaddr"]): [int(row[name]) for name in COUNTS] for row in rows if row["Hitcount"] != "0"}


def write_isa(listing: Path, path: Path) -> Path:
    """The probe's input: code object, address, size and text."""
    rows = instruction_rows(listing.read_text())
    with path.open("w") as file:
        for row, following in itertools.zip_longest(rows, rows[1:]):
            size = int(following["Vaddr"]) - int(row["Vaddr"]) if following else 4
            print(row["CodeObj"], row["Vaddr"], size, row["Instruction"], sep="\t", file=file)
    return path


def repeat_capture(bench: Bench, copies: int, folder: Path) -> tuple[Path, Path]:
    """Writes a PyTorch dispatch's trace with its tokens repeated, and its listing. Returns the two files."""
    captured = bench.need_corpus() / "traces/gfx950_hipkittens_torch"
    once, stats = next(captured.glob("*/*_shader_engine_0_5.att")), next(captured.glob("stats_*_dispatch_5.csv"))
    folder.mkdir()
    (folder / stats.name).write_bytes(stats.read_bytes())
    whole = once.read_bytes()
    with (folder / once.name).open("wb") as file:
        file.writelines([whole, *itertools.repeat(whole[HEADER_BYTES:], copies - 1)])
    return folder / once.name, folder / stats.name
