"""Cut and altered copies of real traces, code objects, listings and tables. None may crash or hang a command."""

import os
import random
import shutil
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import Bench, Command, Row

COPIES = int(os.environ.get("WAVELENS_DAMAGED_COPIES", "10000"))
SECONDS = 5
MEMORY_BYTES = 1 << 30
LARGEST_INPUT = 4 << 20
ON_RUNS = (("summary",), ("verify",), ("decode", "--format", "stats,viewer"), ("explain",), ("report",))
ON_TABLES = (("summary",), ("kernels",), ("counters",), ("check",), ("export", "--format", "csv"))


def damage(content: bytes, draw: random.Random) -> bytes:
    altered = bytearray(content)
    for _ in range(draw.choice((1, 1, 2, 8, 40))):
        # Headers matter most, so a third of the changes fall near the start.
        at = draw.randrange((min(len(altered), 512) if draw.random() < 0.3 else len(altered)) + 1)
        length = draw.choice((1, 2, 8, 64, 2048))
        match draw.randrange(8):
            case 0:
                del altered[at:]
            case 1:
                del altered[at : at + length]
            case 2:
                altered[at:at] = altered[draw.randrange(len(altered) + 1) :][:length]
            case 3:
                altered[at : at + length] = bytes([draw.choice(b'\x00\xff\x7f9",\n')]) * length
            case 4:
                altered[at : at + length] = draw.randbytes(length)
            case _:
                altered[at : at + 1] = draw.randbytes(1)
    return bytes(altered)


def files(root: Path, *patterns: str) -> list[Path]:
    found = (path for pattern in patterns for path in root.rglob(pattern))
    return sorted(path for path in found if path.is_file() and path.stat().st_size < LARGEST_INPUT)


def companions(victim: Path) -> list[Path]:
    """The files without which the victim would not be read through: those of one dispatch."""
    folder = victim.parent
    if victim.suffix == ".json":
        return files(folder, "*.json")[:40]
    home = folder if any(folder.glob("stats_*.csv")) else folder.parent
    trace = victim if victim.suffix == ".att" else max(files(home, "*.att"), key=os.path.getsize, default=victim)
    objects = [] if victim.suffix == ".csv" else list(folder.glob("*.out"))
    return [trace, *objects, *home.glob(f"stats_*_{trace.stem.rpartition('_')[2]}.csv")]


def attempt(bench: Bench, number: int, pools: list[list[Path]]) -> str | None:
    """Runs one command on one damaged copy. Returns what went wrong, if anything did."""
    draw, folder = random.Random(number), bench.scratch / str(number)
    victim = draw.choice(draw.choice(pools))
    is_table = bench.need_corpus() / "tables" in victim.parents
    (folder / "in").mkdir(parents=True)
    for path in set() if is_table else set(companions(victim)) - {victim}:
        (folder / "in" / path.name).symlink_to(path)
    (folder / "in" / victim.name).write_bytes(damage(victim.read_bytes(), draw))
    words: Command = [*draw.choice(ON_TABLES if is_table else ON_RUNS), folder / "in"]
    if victim.suffix == ".out" and draw.random() < 0.5:
        words = ["disasm", folder / "in" / victim.name]
    output: Command = ["-o", folder / "out"] if words[0] in ("decode", "report", "export") else []
    capped: Command = ["prlimit", f"--as={MEMORY_BYTES}", bench.wavelens, *words, *output]
    try:
        ran = subprocess.run(capped, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, timeout=SECONDS)
        is_fine = ran.returncode in (0, 1, 2) and b"panicked" not in ran.stderr and b"Usage:" not in ran.stderr
        fault = None if is_fine else f"exit status {ran.returncode}: {ran.stderr[-300:]!r}"
    except subprocess.TimeoutExpired:
        fault = "no end"
    shutil.rmtree(folder)
    return fault and f"copy {number}, `{words[0]}` on {victim}: {fault}"


def run(bench: Bench) -> Iterator[Row]:
    traces, tables = bench.need_corpus() / "traces", bench.need_corpus() / "tables"
    kinds = [files(traces, "*.att")] * 2 + [files(traces, "*.out"), files(traces, "stats_*.csv", "ui_output*/*.json")]
    pools = [pool for pool in [*kinds, files(tables, "*"), files(tables, "*")] if pool]
    with ThreadPoolExecutor(os.cpu_count()) as workers:
        faults = [fault for fault in workers.map(lambda number: attempt(bench, number, pools), range(COPIES)) if fault]
    print(*faults, sep="\n", end="\n" if faults else "", file=sys.stderr)
    work = f"{COPIES:,} cut or altered files, each under 1 GB and {SECONDS} s"
    yield Row(work, "", "", f"{len(faults)} crashes or hangs", "none", not faults)
