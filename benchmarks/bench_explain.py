"""`wavelens explain` beside `wavelens decode`, on real captures and on a 2 GB trace made by repeating one."""

import json
from collections.abc import Iterator
from pathlib import Path

from harness import Bench, Measured, Row, measure
from probe import repeat_capture

MOST_TIMES_DECODE = 3
MEMORY_TARGET_MB = 1000
COPIES_IN_2_GB = 756
CAPTURES = ["gfx950_aiter_skinny_M128_hack0", "gfx950_aiter_al_BN128_nS2_orig", "gfx950_hipkittens_torch"]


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


def run(bench: Bench) -> Iterator[Row]:
    traces = bench.need_corpus() / "traces"
    for name in CAPTURES:
        yield compare(bench, name, traces / name, rounds=10)[0]
    large = bench.scratch / "large"
    repeat_capture(bench, COPIES_IN_2_GB, large)
    row, explained = compare(bench, "a 2 GB trace", large, rounds=1)
    yield row
    assert not json.loads(explained.output)["overlap_is_approximate"]
    peak, met = f"{explained.peak_mb:.0f} MB", explained.peak_mb < MEMORY_TARGET_MB
    yield Row("explain a 2 GB trace, peak memory", peak, "", peak, f"under {MEMORY_TARGET_MB} MB", met)
