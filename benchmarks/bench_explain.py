"""`wavelens explain` beside `wavelens decode`, on real captures and on a 2 GB trace made by repeating one."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path

from harness import Bench, Measured, Row, measure

MOST_TIMES_DECODE = 3
MEMORY_TARGET_MB = 1000
LARGE_SIZE = 2_000_000_000
CAPTURES = ["gfx950_aiter_skinny_M128_hack0", "gfx950_aiter_al_BN128_nS2_orig", "gfx950_hipkittens_torch"]
GFX9_HEADER_SIZE = 8


def compare(bench: Bench, work: str, path: Path, rounds: int) -> tuple[Row, Measured]:
    decoded = measure([bench.wavelens, "decode", path, "-o", bench.scratch / "decoded"], rounds)
    explained = measure([bench.wavelens, "explain", path, "--json"], rounds)
    waits = json.loads(explained.output)["waits"]
    charged = sum(producer["cycles"] for producer in waits["charged"])
    assert charged > 0
    assert charged + waits["unattributed_cycles"] == waits["total_cycles"]
    times = explained.seconds / decoded.seconds
    ours, peer = f"{explained.seconds:.3g} s", f"decode {decoded.seconds:.3g} s"
    target = f"at most {MOST_TIMES_DECODE}x"
    return Row(f"explain {work}", ours, peer, f"{times:.1f}x as long", target, times <= MOST_TIMES_DECODE), explained


def write_large(capture: Path, folder: Path) -> None:
    """A gfx9 trace stays valid when all but its header is repeated."""
    folder.mkdir()
    trace = max(capture.rglob("*_shader_engine_*_5.att"), key=lambda path: path.stat().st_size)
    shutil.copy(next(capture.rglob("stats_*_dispatch_5.csv")), folder)
    data = trace.read_bytes()
    header, body = data[:GFX9_HEADER_SIZE], data[GFX9_HEADER_SIZE:]
    with (folder / trace.name).open("wb") as out:
        out.write(header)
        out.writelines(body for _ in range(LARGE_SIZE // len(body)))


def run(bench: Bench) -> Iterator[Row]:
    traces = bench.need_corpus() / "traces"
    for name in CAPTURES:
        yield compare(bench, name, traces / name, rounds=10)[0]
    large = bench.scratch / "large"
    write_large(traces / "gfx950_hipkittens_torch", large)
    row, explained = compare(bench, "a 2 GB trace", large, rounds=2)
    yield row
    assert not json.loads(explained.output)["overlap_is_approximate"]
    peak, met = f"{explained.peak_mb:.0f} MB", explained.peak_mb < MEMORY_TARGET_MB
    yield Row("explain a 2 GB trace, peak memory", peak, "", peak, f"under {MEMORY_TARGET_MB} MB", met)
