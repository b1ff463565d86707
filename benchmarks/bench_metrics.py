"""`wavelens metrics` on a generated workload of rocprofiler-compute, and beside `counters` on a 2 GB counter CSV."""

import json
import math
import random
import subprocess
from collections.abc import Iterator
from pathlib import Path

import bench_counters
from harness import Bench, Row, measure

WORKLOAD_TARGET_S = 0.1
RATIO_TARGET = 1.3
MEMORY_TARGET_MB = 300
LEVELS = ["SQ_LEVEL_WAVES", "SQ_IFETCH_LEVEL", "SQ_INST_LEVEL_LDS", "SQ_INST_LEVEL_SMEM", "SQ_INST_LEVEL_VMEM"]
SYSINFO = "gpu_arch,gpu_chip_id,cu_per_gpu,se_per_gpu,max_sclk,num_xcd\ngfx942,29857,304,32,2100,8\n"


def write_wide(path: Path, counters: list[str], dispatches: int) -> None:
    """A row for each dispatch of 30 kernels, and a column for each counter."""
    rng = random.Random(1)
    kernels = [bench_counters.kernel_name(rng, number) for number in range(30)]
    with path.open("w") as out:
        out.write(f"Dispatch_ID,GPU_ID,Kernel_Name,{','.join(counters)},Start_Timestamp,End_Timestamp\n")
        for dispatch in range(dispatches):
            values = ",".join(str(rng.randrange(10**6)) for _ in counters)
            start = 10**15 + dispatch * 10**6
            out.write(f'{dispatch},2,"{kernels[dispatch % len(kernels)]}",{values},{start},{start + 200_000}\n')


def generate_workload(folder: Path, wavelens: Path) -> None:
    """Like a full profile of an MI300X: every counter that the metrics read, among 2,700 columns, in 3 MB."""
    plan = subprocess.run([wavelens, "metrics", "--plan", "MI300X", "--json"], check=True, capture_output=True).stdout
    planned = sorted({counter for one in json.loads(plan)["passes"] for counter in one["counters"]})
    by_channel = [f"TCC_EVENT_{event}[{channel}]" for event in range(19) for channel in range(128)]
    others = [f"SQ_EVENT_{event}" for event in range(200)]
    folder.mkdir()
    (folder / "sysinfo.csv").write_text(SYSINFO)
    write_wide(folder / "pmc_perf.csv", planned + by_channel + others, dispatches=120)
    for level in LEVELS:
        write_wide(folder / f"{level}.csv", [level, "SQ_ACCUM_PREV_HIRES", *by_channel[:128]], dispatches=120)


def workload_row(work: str, bench: Bench, folder: Path) -> Row:
    ours = measure([bench.wavelens, "metrics", folder, "--json"], rounds=5)
    assert json.loads(ours.output)["runs"][0]["kernels"][0]["metrics"]["l2_hit_percent"]["value"] is not None
    seconds = f"{ours.seconds:.3f} s"
    return Row(work, seconds, "", seconds, f"{WORKLOAD_TARGET_S} s", ours.seconds < WORKLOAD_TARGET_S)


def check_hit_rates(metrics: str, counters: str) -> None:
    totals = {kernel["name"]: kernel["values"] for kernel in json.loads(counters)["runs"][0]["kernels"]}
    kernels = json.loads(metrics)["runs"][0]["kernels"]
    assert len(kernels) == len(totals)
    for kernel in kernels:
        hits = totals[kernel["name"]]["TCC_HIT_sum"]["sum"]
        misses = totals[kernel["name"]]["TCC_MISS_sum"]["sum"]
        assert math.isclose(kernel["metrics"]["l2_hit_percent"]["value"], 100 * hits / (hits + misses))


def run(bench: Bench) -> Iterator[Row]:
    generate_workload(bench.scratch / "workload", bench.wavelens)
    yield workload_row("`metrics`, a generated workload", bench, bench.scratch / "workload")
    if bench.corpus is not None:
        real = sorted(path.parent for path in bench.corpus.rglob("pmc_perf.csv"))
        rows = [workload_row(f"`metrics`, the slowest of {len(real)} real workloads", bench, folder) for folder in real]
        yield max(rows, key=lambda row: row.ours)

    path = bench.scratch / "1_counter_collection.csv"
    bench_counters.generate(path, bench_counters.SIZE)
    counters = measure([bench.wavelens, "counters", path, "--json"])
    ours = measure([bench.wavelens, "metrics", path, "--gpu", "MI300X", "--json"])
    check_hit_rates(ours.output, counters.output)
    ratio = ours.seconds / counters.seconds
    times = (f"{ours.seconds:.3g} s", f"{counters.seconds:.3g} s")
    work = "`metrics`, 2 GB CSV, beside `counters`"
    yield Row(work, *times, f"{ratio:.2f} times as long", f"{RATIO_TARGET} at most", ratio <= RATIO_TARGET)
    memory = f"{ours.peak_mb:.0f} MB"
    is_small = ours.peak_mb < MEMORY_TARGET_MB
    yield Row("`metrics`, 2 GB CSV, peak memory", memory, "", memory, f"{MEMORY_TARGET_MB} MB", is_small)
