"""The commands that do much with the 265 MB trace, beside AMD's library only decoding it."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import Bench, Row, measure, speed_row
from probe import compile_probe, counts, repeat_capture, write_isa

OLD_RULES = ("--rules", "0.1")
MEMORY_BACKED = "/dev/shm"


def viewer_folder(bench: Bench, run: Path, peer_seconds: float, hits: int) -> Iterator[Row]:
    with tempfile.TemporaryDirectory(dir=MEMORY_BACKED) as scratch:
        output, times = Path(scratch) / "decoded", []
        for _ in range(3):
            shutil.rmtree(output, ignore_errors=True)
            times.append(
                measure([bench.wavelens, "decode", run, "-o", output, "--format=viewer", *OLD_RULES], 1).seconds
            )
        megabytes = sum(path.stat().st_size for path in output.glob("*/*")) / 1e6
        yield speed_row(
            f"Its viewer folder of {megabytes:.0f} MB, written to memory", min(times), peer_seconds, target=3
        )

        ours, released = (
            measure([program, "summary", output, "--json"]) for program in (bench.wavelens, bench.need_released())
        )
        assert json.loads(ours.output)["dispatches"][0]["totals"]["hits"] == hits
        rates = (f"{megabytes / ours.seconds:.0f} MB/s", f"{megabytes / released.seconds:.0f} MB/s")
        times_released = released.seconds / ours.seconds
        yield Row(
            "Reading that folder, beside the last release", *rates, f"{times_released:.1f}x", "3x", times_released >= 3
        )


def run(bench: Bench) -> Iterator[Row]:
    trace, stats = repeat_capture(bench, 100, bench.scratch / "repeated")
    isa = write_isa(stats, bench.scratch / "isa.tsv")
    peer = measure([compile_probe(bench), bench.need_peer(), "stats", isa, trace], rounds=2)
    hits = sum(row[0] for row in counts(peer.output).values())

    explained = measure([bench.wavelens, "explain", trace.parent, "--json", *OLD_RULES])
    assert not json.loads(explained.output)["critical_path"]["partial"]
    yield speed_row("`explain` of the 265 MB trace, with its critical path", explained.seconds, peer.seconds, target=5)
    reported = measure([bench.wavelens, "report", trace.parent, "-o", bench.scratch / "report.html", *OLD_RULES])
    yield speed_row("`report` of it", reported.seconds, peer.seconds, target=4)
    yield from viewer_folder(bench, trace.parent, peer.seconds, hits)
