"""Commands on 1,000 run folders and on ten times as many."""

import json
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from harness import Bench, Row, measure

MOST_TIMES = 12
CAPTURE = "traces/gfx950_tinygrad_E_3_010125f"
TABLE_HEADER = "Kind,Dispatch_Id,Agent_Id,Kernel_Name,Start_Timestamp,End_Timestamp"


def write_traced(capture: Path, folder: Path, number: int) -> None:
    """A trace and its stats CSV. Tokens that only move the clock make it differ from the others."""
    trace, stats = next(capture.glob("*_engine_0_*.att")), next(capture.glob("stats_*.csv"))
    ticks = b"".join((digit << 4).to_bytes(2, "little") for digit in divmod(number, 256))
    (folder / trace.name).write_bytes(trace.read_bytes() + ticks)
    shutil.copy(stats, folder)


def write_timed(_: Path, folder: Path, number: int) -> None:
    (folder / "7_kernel_trace.csv").write_text(f"{TABLE_HEADER}\nKERNEL_DISPATCH,1,Agent 1,fill,100,{900 + number}\n")


def growth(bench: Bench, write: Callable[[Path, Path, int], None], held: str, command: str, key: str) -> Row:
    runs = []
    for count in (1000, 10_000):
        root = bench.scratch / f"{write.__name__}_{count}"
        for number in range(0 if root.exists() else count):
            (root / f"run_{number}").mkdir(parents=True)
            write(bench.need_corpus() / CAPTURE, root / f"run_{number}", number)
        runs.append(measure([bench.wavelens, command, root, "--json"], rounds=5))
        assert len(json.loads(runs[-1].output)[key]) == count
    few, many = runs
    times, figures = many.seconds / few.seconds, f"{few.seconds:.3g} s, {many.seconds:.3g} s and {many.peak_mb:.0f} MB"
    work = f"`{command}`, 1,000 and 10,000 folders with {held}"
    return Row(work, figures, "", f"{times:.1f}x as long", f"at most {MOST_TIMES}x", times <= MOST_TIMES)


def run(bench: Bench) -> Iterator[Row]:
    yield growth(bench, write_traced, "a trace and a stats CSV", "summary", "dispatches")
    yield growth(bench, write_timed, "a kernel trace", "kernels", "runs")
