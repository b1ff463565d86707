"""`decode` and `summary` on large traces and on many small ones. Rules 0.1, as the peer has."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from harness import ROOT, Bench, Command, Measured, Row, measure, speed_row
from probe import HEADER_BYTES, compile_probe, counts, repeat_capture, write_isa

OLD_RULES = ("--rules", "0.1")
PIECE_BYTES = 256 << 10
GFX9_TOKEN_BYTES = [2, 8, 8, 4, 2, 6, 2, 2, 2, 2, 2, 8, 6, 4, 8, 6]
GFX9_INST = 10


def decode(bench: Bench, run: Path, *options: str, rounds: int = 5) -> tuple[Measured, dict[int, list[int]]]:
    command: Command = [bench.wavelens, "decode", run, "-o", bench.scratch / "out", "--json", *OLD_RULES, *options]
    measured = measure(command, rounds)
    return measured, counts(Path(json.loads(measured.output)["dispatches"][0]["stats"]).read_text())


def beside_peer(bench: Bench, probe: Path, trace: Path, stats: Path) -> tuple[Measured, Measured]:
    """Decodes a run with both, and checks that they agree on every count."""
    isa = write_isa(stats, bench.scratch / "isa.tsv")
    ours, found = decode(bench, trace.parent)
    theirs = measure([probe, bench.need_peer(), "stats", isa, trace], rounds=2)
    assert found and found == counts(theirs.output), "the counts differ from the peer's"
    return ours, theirs


def simulate(folder: Path, megabytes: int, waves: str) -> tuple[Path, Path]:
    writer: Command = ["cargo", "run", "-q", "--release", "-p", "wavelens-synth", "--example", "write_trace"]
    environment = {**os.environ, "WAVELENS_RULES": "0.1"}
    subprocess.run([*writer, folder, str(megabytes), waves], cwd=ROOT, env=environment, check=True, capture_output=True)
    return next(folder.glob("*.att")), next(folder.glob("*.csv"))


def size(trace: Path) -> str:
    return f"{trace.stat().st_size / 1e6:,.0f} MB"


def memory_row(work: str, measured: Measured, limit_mb: int) -> Row:
    peak = measured.peak_mb
    return Row(work, f"{measured.seconds:.3g} s", "", f"{peak:.0f} MB", f"under {limit_mb:,} MB", peak < limit_mb)


def one_large_trace(bench: Bench, probe: Path) -> Iterator[Row]:
    trace, stats = repeat_capture(bench, 100, bench.scratch / "repeated")
    ours, theirs = beside_peer(bench, probe, trace, stats)
    yield speed_row(f"`decode`, a real trace repeated to {size(trace)}", ours.seconds, theirs.seconds, target=18)
    alone, _ = decode(bench, trace.parent, "-j1")
    yield speed_row("The same, beside our own `-j 1`", ours.seconds, alone.seconds, target=1.7)

    small, _ = repeat_capture(bench, 10, bench.scratch / "tenth")
    tenth, _ = decode(bench, small.parent)
    ratio, times = ours.seconds / tenth.seconds, f"{tenth.seconds:.3g} s, {ours.seconds:.3g} s"
    yield Row(f"`decode`, {size(small)} and 10 times that", times, "", f"{ratio:.1f}x", "at most 11x", ratio <= 11)

    trace, stats = simulate(bench.scratch / "random", 265, "short")
    ours, theirs = beside_peer(bench, probe, trace, stats)
    yield speed_row(f"`decode`, {size(trace)} simulated with random timing", ours.seconds, theirs.seconds, target=13)


def with_replays(trace: Path) -> None:
    """Puts a replay, which no guess survives, near the end of every piece, on a slot that the kernel leaves empty."""
    replay = (GFX9_INST | 9 << 5 | 19 << 11).to_bytes(2, "little")
    tokens = trace.read_bytes()
    with trace.open("wb") as file:
        start, at = 0, HEADER_BYTES
        while at < len(tokens):
            at += GFX9_TOKEN_BYTES[tokens[at] & 15]
            if at - start >= PIECE_BYTES - 64:
                file.write(tokens[start:at] + replay)
                start = at
        file.write(tokens[start:])


def failing_guesses(bench: Bench) -> Iterator[Row]:
    trace, _ = repeat_capture(bench, 30, bench.scratch / "unguessable")
    with_replays(trace)
    alone, expected = decode(bench, trace.parent, "-j1")
    for threads in (2, 16):
        split, found = decode(bench, trace.parent, f"-j{threads}")
        assert found == expected
        times, seconds = split.seconds / alone.seconds, (f"{split.seconds:.3g} s", f"{alone.seconds:.3g} s")
        work = f"`decode -j {threads}` of {size(trace)} in which every guess fails, beside `-j 1`"
        yield Row(work, *seconds, f"{times:.2f}x as long", "at most 2x", times <= 2)


def persistent_waves(bench: Bench, probe: Path) -> Iterator[Row]:
    trace, stats = simulate(bench.scratch / "persistent", 256, "persistent")
    ours, theirs = (measured.peak_mb for measured in beside_peer(bench, probe, trace, stats))
    work = f"`decode`, {size(trace)} simulated with waves that last throughout"
    yield Row(work, f"{ours:,.0f} MB", f"{theirs:,.0f} MB", f"{ours / theirs:.0%}", "at most 50%", ours <= theirs / 2)


def largest_trace(bench: Bench) -> Iterator[Row]:
    copies = 756
    trace, _ = repeat_capture(bench, copies, bench.scratch / "largest")
    # Where two copies meet, four cycles of one instruction's latency become idle.
    seams = 4 * (copies - 1)
    expected = [317_652 * copies, 17_268_184 * copies - seams, 15_489_052 * copies, 510_516 * copies + seams]
    decoded, found = decode(bench, trace.parent, rounds=1)
    assert [sum(column) for column in zip(*found.values(), strict=True)] == expected
    yield memory_row(f"`decode`, a real trace repeated to {size(trace)}", decoded, 256)
    decoded, found_by_16 = decode(bench, trace.parent, "-j16", rounds=1)
    assert found_by_16 == found
    yield memory_row("The same with 16 threads", decoded, 256)

    summary = measure([bench.wavelens, "summary", trace.parent, "--json", *OLD_RULES], rounds=1)
    totals = json.loads(summary.output)["dispatches"][0]["totals"]
    assert [totals[name] for name in ("hits", "latency", "stall", "idle")] == expected
    yield memory_row("`summary` of it", summary, 256)

    archive = bench.scratch / "largest.tar.gz"
    subprocess.run(["tar", "cf", archive, "-I", "gzip -1", "-C", bench.scratch, trace.parent.name], check=True)
    unpacked = measure([bench.wavelens, "summary", archive, "--json", *OLD_RULES], rounds=1)
    assert json.loads(unpacked.output)["dispatches"][0]["totals"] == totals
    yield memory_row("`summary` of it in a `.tar.gz`", unpacked, 256)

    archive.unlink()
    shutil.rmtree(trace.parent)


def many_dispatches(bench: Bench, probe: Path) -> Iterator[Row]:
    captured, run = bench.need_corpus() / "traces/gfx950_wave_gemm_32se", bench.scratch / "many"
    stats, objects = next(captured.glob("stats_*.csv")), list(captured.glob("*/*.out"))
    assert objects, "the corpus has no code objects"
    run.mkdir()
    for path in objects:
        shutil.copy(path, run / f"p_{path.name.partition('_')[2]}")
    names = []
    for trace in captured.glob("*/*.att"):
        engine, content = trace.stem.split("_")[-2], trace.read_bytes()
        for number in range(1, 1001):
            names.append(f"p_1_shader_engine_{engine}_{number}.att")
            (run / names[-1]).write_bytes(content)
    ours = measure([bench.wavelens, "summary", run, "--json", *OLD_RULES])
    hits = sum(row[0] for row in counts(stats.read_text()).values())
    assert [dispatch["totals"]["hits"] for dispatch in json.loads(ours.output)["dispatches"]] == [hits] * 1000
    # The peer matches nothing in these traces, which have no markers, and so has less to do.
    isa = write_isa(stats, bench.scratch / "isa.tsv")
    theirs = measure(["env", "-C", run, probe, bench.need_peer(), "stats", isa, *names], rounds=2)
    yield speed_row("`summary`, 1,000 dispatches of 32 traces", ours.seconds, theirs.seconds, target=2)


def run(bench: Bench) -> Iterator[Row]:
    probe = compile_probe(bench)
    yield from one_large_trace(bench, probe)
    yield from failing_guesses(bench)
    yield from largest_trace(bench)
    yield from persistent_waves(bench, probe)
    yield from many_dispatches(bench, probe)
