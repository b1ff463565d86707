"""`wavelens explain` beside the last release's, which had no critical path, on real captures and on a 2 GB trace."""

import json
from collections.abc import Iterator
from pathlib import Path

from harness import Bench, Measured, Row, measure
from probe import repeat_capture

MOST_TIMES_RELEASED = 2
MEMORY_TARGET_MB = 256
COPIES_IN_2_GB = 756
CAPTURES = ["gfx950_aiter_skinny_M128_hack0", "gfx950_aiter_al_BN128_nS2_orig", "gfx950_hipkittens_torch"]


def check_sums(output: str) -> None:
    result = json.loads(output)
    waits = result["waits"]
    charged = sum(producer["cycles"] for producer in waits["charged"])
    assert charged > 0
    assert charged + waits["unattributed_cycles"] == waits["total_cycles"]
    path = result["critical_path"]
    assert sum(kind["cycles"] for kind in path["kinds"]) == path["cycles"]
    assert not path["partial"]
    assert not result["overlap_is_approximate"]


def compare(bench: Bench, work: str, path: Path, rounds: int) -> tuple[Row, Measured]:
    released = measure([bench.need_released(), "explain", path, "--json"], rounds)
    explained = measure([bench.wavelens, "explain", path, "--json"], rounds)
    check_sums(explained.output)
    times = explained.seconds / released.seconds
    seconds = (f"{explained.seconds:.3g} s", f"{released.seconds:.3g} s")
    target = f"at most {MOST_TIMES_RELEASED}x"
    return Row(f"`explain`, {work}", *seconds, f"{times:.1f}x as long", target, times <= MOST_TIMES_RELEASED), explained


def run(bench: Bench) -> Iterator[Row]:
    traces = bench.need_corpus() / "traces"
    for name in CAPTURES:
        yield compare(bench, f"`{name}`", traces / name, rounds=20)[0]
    large = bench.scratch / "large"
    repeat_capture(bench, COPIES_IN_2_GB, large)
    row, explained = compare(bench, "a real trace repeated to 2 GB", large, rounds=1)
    yield row
    peak = f"{explained.peak_mb:.0f} MB"
    yield Row(
        "The same, peak memory", peak, "", peak, f"under {MEMORY_TARGET_MB} MB", explained.peak_mb < MEMORY_TARGET_MB
    )
