"""`wavelens counters` on a generated 2 GB counter CSV, beside the same grouping in pandas, Polars and DuckDB."""

import importlib.util
import json
import math
import random
import sys
from collections.abc import Iterator
from pathlib import Path

from harness import Bench, Row, Skipped, measure, speed_row

SIZE = 2_000_000_000
MEMORY_TARGET_MB = 300
HEADER = (
    "Correlation_Id Dispatch_Id Agent_Id Queue_Id Process_Id Thread_Id Grid_Size Kernel_Id Kernel_Name Workgroup_Size "
    "LDS_Block_Size Scratch_Size VGPR_Count Accum_VGPR_Count SGPR_Count Counter_Name Counter_Value Start_Timestamp "
    "End_Timestamp"
)
COUNTS = ["GRBM_GUI_ACTIVE", "SQ_INSTS_VALU", "SQ_WAVES", "TCC_HIT_sum", "TCC_MISS_sum"]
RATES = ["FETCH_SIZE", "L2CacheHit", "VALUBusy"]

# Each prints [kernel, counter, sum, mean] for every pair, as JSON. The timings include starting Python.
PEERS = {
    "pandas": """
table = pandas.read_csv(path, usecols=["Kernel_Name", "Counter_Name", "Counter_Value"])
totals = table.groupby(["Kernel_Name", "Counter_Name"])["Counter_Value"].agg(["sum", "mean"])
rows = totals.reset_index().values.tolist()
""",
    "polars": """
value = polars.col("Counter_Value")
totals = polars.scan_csv(path).group_by("Kernel_Name", "Counter_Name").agg(sum=value.sum(), mean=value.mean())
rows = totals.collect(engine="streaming").rows()
""",
    "duckdb": """
duckdb.execute("SET enable_progress_bar = false")
query = "SELECT Kernel_Name, Counter_Name, sum(Counter_Value), avg(Counter_Value) FROM read_csv(?) GROUP BY ALL"
rows = duckdb.execute(query, [path]).fetchall()
""",
}
TARGETS = {"pandas": 3.0, "polars": 1.0, "duckdb": 1.0}


def kernel_name(rng: random.Random, number: int) -> str:
    """A name in the style of Triton, a HIP kernel, Tensile, PyTorch or Composable Kernel: 20 to 3,000 characters."""
    scalar = rng.choice(["float", "c10::BFloat16", "c10::Half", "long"])
    functor = (
        f"at::native::BinaryFunctor<{scalar}, {scalar}, {scalar}, at::native::binary_internal::Op{number}<float> >"
    )
    tiles = ", ".join(f"ck::Sequence<{rng.randrange(1, 65)}, 64, 1>" for _ in range(rng.randrange(10, 60)))
    styles = [
        f"triton_poi_fused_add_mul_{number}",
        f"void mul_mat_vec_{number}<{scalar}, 4>(void const*, void const*, float*, int, int, unsigned long)",
        f"Cijk_Alik_Bljk_BBS_BH_MT{number}x128x64" + "".join(f"_{tag}{rng.randrange(9)}" for tag in "ABCDEFGHIJ" * 9),
        f"void at::native::vectorized_elementwise_kernel<4, {functor}, std::array<char*, 3ul> >"
        f"(int, {functor}, std::array<char*, 3ul>)",
        f"void ck::kernel_gemm_xdl_{number}<ck::GridwiseGemm<{tiles}>, true>(ck::GridwiseGemm<{tiles}>::Argument)",
    ]
    return rng.choices(styles, weights=[3, 4, 2, 5, 0.5])[0]


def generate(path: Path, size: int) -> None:
    """Writes about `size` bytes as rocprofv3 7.x does: 300 kernels in random order, 8 counters for each dispatch."""
    rng = random.Random(1)
    kernels = [kernel_name(rng, number) for number in range(300)]
    time, dispatch, written = 3_200_098_838_431_081, 0, 0
    with path.open("w") as out:
        out.write(",".join(f'"{name}"' for name in HEADER.split()) + "\n")
        while written < size:
            dispatch += 1
            kernel = rng.randrange(len(kernels))
            start, time = time, time + rng.randrange(2_000, 500_000)
            head = f'{dispatch},{dispatch},"Agent 2",1,4242,4242,1048576,{kernel},"{kernels[kernel]}",256,0,0,32,0,48'
            values = [(name, float(rng.randrange(10**8))) for name in COUNTS]
            values += [(name, rng.uniform(1, 100)) for name in RATES]
            written += out.write("".join(f'{head},"{name}",{value:.6f},{start},{time}\n' for name, value in values))


def run(bench: Bench) -> Iterator[Row]:
    missing = [peer for peer in PEERS if importlib.util.find_spec(peer) is None]
    if missing:
        raise Skipped(f"needs pip install {' '.join(missing)}")
    path = bench.scratch / "1_counter_collection.csv"
    generate(path, SIZE)
    ours = measure([bench.wavelens, "counters", path, "--json"])
    totals = {
        # A percentage has no sum of its own.
        (kernel["name"], counter): (total["sum"] or total["mean"] * total["dispatches"], total["mean"])
        for kernel in json.loads(ours.output)["runs"][0]["kernels"]
        for counter, total in kernel["values"].items()
    }
    peaks = []
    for peer, code in PEERS.items():
        script = f"import json, sys, {peer}\npath = sys.argv[1]\n{code}\nprint(json.dumps(rows))"
        theirs = measure([sys.executable, "-c", script, path], rounds=2)
        rows = json.loads(theirs.output)
        assert len(rows) == len(totals), f"{peer} has other kernels or counters"
        for kernel, counter, *figures in rows:
            assert all(map(math.isclose, figures, totals[kernel, counter])), f"{peer} differs on {counter} of {kernel}"
        peaks.append(f"{peer} {theirs.peak_mb:.0f} MB")
        yield speed_row(f"`counters`, 2 GB CSV, beside {peer}", ours.seconds, theirs.seconds, TARGETS[peer])
    memory = f"{ours.peak_mb:.0f} MB"
    is_small = ours.peak_mb < MEMORY_TARGET_MB
    yield Row("`counters`, 2 GB CSV, peak memory", memory, ", ".join(peaks), memory, f"{MEMORY_TARGET_MB} MB", is_small)
