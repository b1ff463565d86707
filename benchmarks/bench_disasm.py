"""`disasm` of a code object of several megabytes, beside llvm-objdump."""

import shutil
from collections.abc import Iterator

from harness import Bench, Row, Skipped, measure, speed_row

OBJDUMP = "llvm-objdump-22"


def run(bench: Bench) -> Iterator[Row]:
    if shutil.which(OBJDUMP) is None:
        raise Skipped(f"needs {OBJDUMP}")
    largest = max(bench.need_corpus().rglob("*.out"), key=lambda path: path.stat().st_size, default=None)
    if largest is None:
        raise Skipped("the corpus has no code objects")
    peer = measure([OBJDUMP, "-d", largest])
    for options in ([], ["--json"]):
        ours = measure([bench.wavelens, "disasm", *options, largest])
        assert ours.output.count("s_endpgm") == peer.output.count("s_endpgm") > 0
        work = f"`{' '.join(['disasm', *options])}` of {largest.stat().st_size / 1e6:.1f} MB, beside llvm-objdump"
        yield speed_row(work, ours.seconds, peer.seconds, 10)
