"""`wavelens timeline` on a real PyTorch trace enlarged to 1 GB, beside Holistic Trace Analysis, and on generated
kernel traces of one and ten million dispatches."""

import gzip
import importlib.util
import json
import random
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness import Bench, Command, Measured, Row, Skipped, measure, speed_row

TRACE = "pytorch/bert/trace.json.gz"
SIZE = 1_000_000_000
# Each copy of the trace's one step begins this much later, and has ids this much higher.
PERIOD_US = 5_000
ID_STEP = 10_000
IDS = ("correlation", "External id", "Ev Idx", "Python id", "Python parent id")

# It prints the seconds that its imports took, which are not counted, and its span in microseconds.
PEER = """
import json, logging, sys, time
started = time.perf_counter()
from hta.trace_analysis import TraceAnalysis
imported = time.perf_counter() - started
logging.disable(logging.CRITICAL)
analysis = TraceAnalysis(trace_files={0: sys.argv[1]}, trace_dir="/", include_last_profiler_step=True)
breakdown = analysis.get_temporal_breakdown(visualize=False)
print(json.dumps([imported, float(breakdown["kernel_time(us)"][0])]))
"""

HEADER = (
    "Kind Agent_Id Queue_Id Stream_Id Thread_Id Dispatch_Id Kernel_Id Kernel_Name Correlation_Id Start_Timestamp "
    "End_Timestamp LDS_Block_Size Scratch_Size VGPR_Count Accum_VGPR_Count SGPR_Count Workgroup_Size_X "
    "Workgroup_Size_Y Workgroup_Size_Z Grid_Size_X Grid_Size_Y Grid_Size_Z"
)


def template(events: list[dict[str, Any]]) -> tuple[str, list[int], list[int]]:
    """The events as text with a `%d` for each time and id, the values of those, and how much each grows by copy."""
    lines, values, steps = [], [], []

    def hole(value: int, step: int) -> str:
        values.append(value)
        steps.append(step)
        return "@hole@"

    for original in events:
        event = dict(original)
        for key, value in original.items():
            if key == "ts":
                whole, fraction = f"{value:.3f}".split(".")
                event[key] = f"{hole(int(whole), PERIOD_US)}.{fraction}@end@"
            elif key == "id":
                event[key] = hole(value, ID_STEP) + "@end@"
            elif key == "args":
                event[key] = {
                    name: hole(field, ID_STEP) + "@end@" if name in IDS and isinstance(field, int) else field
                    for name, field in value.items()
                }
        lines.append(json.dumps(event).replace("%", "%%").replace('"@hole@', "%d").replace('@end@"', ""))
    return ",\n".join(lines), values, steps


def enlarge(source: Path, path: Path, size: int) -> int:
    """Writes the trace's events again and again until the file has `size` bytes. Returns how many times."""
    with gzip.open(source) as packed:
        trace = json.load(packed)
    events = trace.pop("traceEvents")
    once = [event for event in events if event["ph"] == "M" or event.get("cat") == "Trace"]
    text, values, steps = template([event for event in events if event not in once])
    copies = 0
    with path.open("w") as out:
        written = out.write(json.dumps(trace)[:-1] + ', "traceEvents": ' + json.dumps(once)[:-1])
        while written < size:
            shifted = tuple(value + copies * step for value, step in zip(values, steps, strict=True))
            written += out.write(",\n" + text % shifted)
            copies += 1
        out.write("\n]}\n")
    return copies


def timeline_of_copies(bench: Bench, path: Path, size: int) -> tuple[Measured, int]:
    """Enlarges the trace and reads it. Returns that run, and the span in nanoseconds."""
    source = bench.need_corpus() / TRACE
    copies = enlarge(source, path, size)
    one = json.loads(measure([bench.wavelens, "timeline", source, "--json"], rounds=1).output)["gpus"][0]
    ours = measure([bench.wavelens, "timeline", path, "--json"])
    gpu = json.loads(ours.output)["gpus"][0]
    assert gpu["busy_ns"] == copies * one["busy_ns"], "the copies do not add up"
    return ours, gpu["span_ns"]


def memory_row(ours: Measured, theirs: Measured) -> Row:
    share = ours.peak_mb / theirs.peak_mb
    memory = [f"{measured.peak_mb:,.0f} MB" for measured in (ours, theirs)]
    return Row("The same, peak memory", memory[0], memory[1], f"{share:.1%}", "at most 10%", share <= 0.1)


def beside_peer(bench: Bench) -> Iterator[Row]:
    if importlib.util.find_spec("hta") is None:
        raise Skipped("needs pip install HolisticTraceAnalysis")
    path = bench.scratch / "trace.json"
    ours, span_ns = timeline_of_copies(bench, path, SIZE // 20)
    theirs = measure([sys.executable, "-c", PEER, path], rounds=1)
    imported, span_us = json.loads(theirs.output.splitlines()[-1])
    # It rounds times to microseconds.
    assert abs(span_us - span_ns / 1000) < 5, "Holistic Trace Analysis has another span"
    work = "`timeline`, a real PyTorch trace repeated to 50 MB, beside Holistic Trace Analysis"
    yield speed_row(work, ours.seconds, theirs.seconds - imported, 20)

    # The peer takes over a quarter of an hour for this one. Stopping it leaves its time and memory lower bounds.
    ours, _ = timeline_of_copies(bench, path, SIZE)
    patience = imported + 30 * ours.seconds
    stopped: Command = ["sh", "-c", 'timeout "$@"; test $? = 124', "sh", f"{patience:.1f}"]
    theirs = measure([*stopped, sys.executable, "-c", PEER, path], rounds=1)
    seconds = (f"{ours.seconds:.3g} s", f"stopped after {theirs.seconds - imported:.0f} s")
    ratio = (theirs.seconds - imported) / ours.seconds
    yield Row("The same at 1 GB", *seconds, f"over {ratio:.0f}x", "20x", ratio >= 20)
    yield memory_row(ours, theirs)
    path.unlink()


def generate(path: Path, dispatches: int) -> int:
    """Writes 300 kernels on two streams, with rows a little out of order as in rocprofv3's. Returns the busy time."""
    rng = random.Random(1)
    names = [f"void kernel_{number}<float, {number % 7}>(float const*, float*, int)" for number in range(299)]
    names.append("ncclDevKernel_Generic_1")
    start, busy_until, busy = 3_200_098_838_431_081, 0, 0
    with path.open("w") as out:
        out.write(",".join(f'"{name}"' for name in HEADER.split()) + "\n")
        for first in range(1, dispatches + 1, 100):
            streams: list[list[str]] = [[], []]
            for number in range(first, first + 100):
                bits = rng.getrandbits(48)
                kernel = (bits >> 32) % len(names)
                start += bits & 0x7FFF
                end = start + 1_000 + (bits >> 16 & 0x7FFF)
                busy += max(0, end - max(start, busy_until))
                busy_until = max(busy_until, end)
                stream = number % 2
                streams[stream].append(
                    f'"KERNEL_DISPATCH","Agent 2",{stream + 1},{stream},4242,{number},{kernel},"{names[kernel]}",'
                    f"{number},{start},{end},0,0,32,0,48,256,1,1,1048576,1,1\n"
                )
            out.writelines(streams[0] + streams[1])
    return busy


def many_dispatches(bench: Bench) -> Iterator[Row]:
    path = bench.scratch / "1_kernel_trace.csv"
    results = []
    for dispatches in (1_000_000, 10_000_000):
        busy = generate(path, dispatches)
        results.append(measure([bench.wavelens, "timeline", path, "--json"]))
        assert json.loads(results[-1].output)["gpus"][0]["busy_ns"] == busy, "the busy time is wrong"
    path.unlink()
    few, many = results
    ratio = many.seconds / few.seconds
    times = f"{few.seconds:.3g} s, {many.seconds:.3g} s"
    yield Row("`timeline`, one and ten million dispatches", times, "", f"{ratio:.1f}x", "at most 12x", ratio <= 12)
    memory = f"{many.peak_mb:.0f} MB"
    yield Row("`timeline`, ten million dispatches, peak memory", memory, "", memory, "under 1 GB", many.peak_mb < 1000)


def run(bench: Bench) -> Iterator[Row]:
    yield from many_dispatches(bench)
    yield from beside_peer(bench)
