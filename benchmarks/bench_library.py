"""The C library against AMD's, on one core, on each timed dispatch of the corpus."""

import re
import subprocess
import sys
from collections.abc import Iterator

from harness import Bench, Command, Row
from probe import tool

ROUNDS = 3


def run(bench: Bench) -> Iterator[Row]:
    conformance: Command = [sys.executable, "-B", tool("tools/conformance.py"), bench.library]
    # It exits 1 unless every record of every dispatch is right.
    subprocess.run(conformance, check=True, stdout=subprocess.DEVNULL)
    best: dict[str, tuple[int, int]] = {}
    for _ in range(ROUNDS):
        timed = subprocess.check_output([*conformance, "--peer", bench.need_peer()], text=True)
        for name, ours, peer in re.findall(r"(\S+): (\d+) MB/s, peer (\d+)", timed):
            before = best.get(name, (0, 0))
            best[name] = (max(before[0], int(ours)), max(before[1], int(peer)))
    for name, (ours, peer) in best.items():
        target, ratio = 9 if name.startswith("gfx9") else 5.5, ours / peer
        yield Row(f"C API, `{name}`", f"{ours} MB/s", f"{peer} MB/s", f"{ratio:.1f}x", f"{target}x", ratio >= target)
