#!/usr/bin/env python3
"""Stands in for rocprofv3 where there is no GPU: runs the program, then writes a generated run.

The host has two CPU nodes, and of its GPUs only nodes 6 and 7 are visible. STAND_IN_FAULT makes it go wrong.
"""

import argparse
import json
import os
import re
import subprocess
import time
from pathlib import Path

# Type, absolute index, relative index and type index.
AGENTS = [("CPU", 0, 0, 0), ("CPU", 1, 1, 1), ("GPU", 6, 2, 0), ("GPU", 7, 3, 1)]
KERNELS = ["void add<float, 4>(float*, float const*, int)", "transpose(int*, int*)"]


def write_csv(path, header, rows):
    lines = [",".join(f'"{c}"' if isinstance(c, str) else str(c) for c in row) for row in [header.split(), *rows]]
    path.write_text("\n".join(lines) + "\n")


def write_run(folder, prefix, mode, fault="", dispatches=6, start=12_075_943_823_748_053):
    def cell(agent):
        kind, absolute, relative, typed = agent
        return {"absolute": f"Agent {absolute}", "relative": f"Agent {relative}"}.get(mode, f"{kind} {typed}")

    folder.mkdir(parents=True, exist_ok=True)
    cpu, gpu = cell(AGENTS[0]), cell(AGENTS[3])
    agents = [(absolute, relative, kind, "gfx942", "Stand-in") for kind, absolute, relative, _ in AGENTS]
    write_csv(folder / f"{prefix}_agent_info.csv", "Node_Id Logical_Node_Id Agent_Type Name Product_Name", agents)
    keys = ("node_id", "logical_node_id", "logical_node_type_id")
    agents = [
        {"id": {"handle": 100 + numbers[1]}, "type": 1 + (kind == "GPU"), **dict(zip(keys, numbers, strict=True))}
        for kind, *numbers in AGENTS
    ]
    (folder / f"{prefix}_results.json").write_text(json.dumps({"rocprofiler-sdk-tool": [{"agents": agents}]}))

    times = "Correlation_Id Start_Timestamp End_Timestamp"
    on = cpu if fault == "kernel-on-cpu" else gpu
    launches = [(on, n, KERNELS[n % 2], n, start + 5000 * n, start + 5001 * n + 7) for n in range(1, dispatches + 1)]
    if fault != "no-kernels":
        rows = [("KERNEL_DISPATCH", *launch) for launch in launches]
        write_csv(folder / f"{prefix}_kernel_trace.csv", f"Kind Agent_Id Dispatch_Id Kernel_Name {times}", rows)
        rows = [
            (*launch, name, launch[1] * by) for launch in launches for name, by in (("SQ_WAVES", 64), ("Busy", 0.25))
        ]
        header = f"Agent_Id Dispatch_Id Kernel_Name {times} Counter_Name Counter_Value"
        write_csv(folder / f"{prefix}_counter_collection.csv", header, rows)
    ends = (gpu, cpu) if fault == "swapped-copy" else (cpu, gpu)
    rows = [("MEMORY_COPY", "MEMORY_COPY_HOST_TO_DEVICE", *ends, 1, start, start + 900)]
    header = f"Kind Direction Source_Agent_Id Destination_Agent_Id {times}"
    write_csv(folder / f"{prefix}_memory_copy_trace.csv", header, rows)
    rows = [
        ("MEMORY_ALLOCATION", f"MEMORY_ALLOCATION_{operation}", agent, size, "0x00007f0000001000", 1, start, start + 9)
        for operation, agent, size in (("ALLOCATE", gpu, 4096), ("FREE", "", 0))
    ]
    header = f"Kind Operation Agent_Id Allocation_Size Address {times}"
    write_csv(folder / f"{prefix}_memory_allocation_trace.csv", header, rows)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("-i", type=Path, required=True)
    parser.add_argument("-d", type=Path, required=True)
    parser.add_argument("program", nargs="+")
    args = parser.parse_args()
    job = dict(re.findall(r"(\w+): (.+)", args.i.read_text()))
    assert job["sys_trace"] == "true" and "csv" in job["output_format"], job
    subprocess.run(args.program, check=True)
    fault = os.environ.get("STAND_IN_FAULT", "")
    if fault == "hang":
        time.sleep(60)
    if fault != "silent":
        write_run(args.d, job["output_file"], "relative" if fault == "ignores-mode" else job["agent_index"], fault)


if __name__ == "__main__":
    main()
