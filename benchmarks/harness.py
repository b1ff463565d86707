"""What every benchmark shares. A benchmark is a module `bench_NAME.py` with `run(bench: Bench) -> Iterator[Row]`."""

import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
Command = Sequence[str | Path]


class Skipped(Exception):
    """Something that the benchmark needs is not here."""


@dataclass(frozen=True)
class Bench:
    """Where things are."""

    scratch: Path
    """An empty folder of the benchmark's own, deleted afterwards."""
    corpus: Path | None
    """Real captures, with their code objects."""
    peer: Path | None
    """AMD's librocprof-trace-decoder.so."""
    released: Path | None
    """The `wavelens` program of the last release."""
    clones: Path | None
    """A folder of Git clones, each as OWNER+NAME/repo."""
    wavelens: Path = ROOT / "target/release/wavelens"
    library: Path = ROOT / "target/release/librocprof_trace_decoder.so"

    def need_corpus(self) -> Path:
        if self.corpus is None:
            raise Skipped("needs --corpus")
        return self.corpus

    def need_peer(self) -> Path:
        if self.peer is None:
            raise Skipped("needs --peer")
        return self.peer

    def need_released(self) -> Path:
        if self.released is None:
            raise Skipped("needs --released")
        return self.released

    def need_clones(self) -> Path:
        if self.clones is None:
            raise Skipped("needs --clones")
        return self.clones


@dataclass(frozen=True)
class Row:
    """One line of the results."""

    work: str
    ours: str
    peer: str
    figure: str
    target: str
    met: bool


@dataclass(frozen=True)
class Measured:
    """A process that ran."""

    seconds: float
    peak_mb: float
    output: str


def measure(command: Command, rounds: int = 3) -> Measured:
    """Runs a command that must succeed. Gives its best wall time, its highest resident memory and its output."""
    runs = []
    for _ in range(rounds):
        with tempfile.TemporaryFile() as output, tempfile.NamedTemporaryFile("r") as peak:
            # A child of Python would inherit Python's peak; a child of GNU time does not.
            timed: Command = ["time", "-f", "%M", "-o", peak.name, *command]
            started = time.perf_counter()
            ran = subprocess.run(timed, stdout=output, stderr=subprocess.PIPE, text=True, errors="replace")
            seconds = time.perf_counter() - started
            assert ran.returncode == 0, f"{command} failed: {ran.stderr}"
            output.seek(0)
            runs.append(Measured(seconds, int(peak.read()) * 1024 / 1e6, output.read().decode(errors="replace")))
    return Measured(min(r.seconds for r in runs), max(r.peak_mb for r in runs), runs[-1].output)


def speed_row(work: str, ours: float, peer: float, target: float) -> Row:
    """A row for two times in seconds, of which ours should be `target` times as fast."""
    return Row(work, f"{ours:.3g} s", f"{peer:.3g} s", f"{peer / ours:.1f}x", f"{target:g}x", peer / ours >= target)
