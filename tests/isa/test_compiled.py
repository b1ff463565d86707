"""Kernels that clang compiles, against llvm-objdump, llvm-symbolizer and llvm-readelf."""

import json
import re
from pathlib import Path

import pytest
from tools import PROCESSORS, assert_same_text, disasm, run

KERNELS = Path(__file__).parent / "kernels"
WAVE64 = [(processor, "-mwavefrontsize64") for processor in ("gfx1010", "gfx1030", "gfx1100", "gfx1201")]


def compiled(folder, processor, *options):
    path = folder / "kernels.co"
    target = ["-target", "amdgcn-amd-amdhsa", f"-mcpu={processor}", "-nogpulib", "-cl-std=CL2.0"]
    # Away from the compilation directory, clang writes absolute paths, which llvm-symbolizer leaves as they are.
    run(
        "clang-22",
        *target,
        "-O2",
        "-w",
        "-fdebug-compilation-dir=/elsewhere",
        *options,
        KERNELS / "kernels.cl",
        "-o",
        path,
    )
    return path


@pytest.mark.parametrize(("processor", "option"), [(processor, "-O2") for processor in PROCESSORS] + WAVE64)
def test_text_and_resources(tmp_path, processor, option):
    path = compiled(tmp_path, processor, option)
    assert_same_text(path)
    kernels = {function["name"]: function["kernel"] for function in disasm(path, "--list")["functions"]}
    assert kernels["halve"] is None
    assert kernels["reduce"]["required_workgroup_size"] == [64, 2, 1]
    described = re.split(r"\n  - ", run("llvm-readelf-22", "--notes", path).split("amdhsa.target")[0])[1:]
    assert len(described) == 2
    for fields in (dict(re.findall(r"^(?:    )?\.(\w+): +(\S+)", text, re.MULTILINE)) for text in described):
        kernel = kernels[fields["name"]]
        assert kernel["vgprs"] + kernel["agprs"] == int(fields["vgpr_count"])
        assert kernel["sgprs"] == int(fields["sgpr_count"])
        assert kernel["lds_bytes"] == int(fields["group_segment_fixed_size"])
        assert kernel["scratch_bytes"] == int(fields["private_segment_fixed_size"])
        assert kernel["wave_size"] == int(fields["wavefront_size"])
        assert kernel["max_workgroup_size"] == int(fields["max_flat_workgroup_size"])


@pytest.mark.parametrize("processor", ["gfx942", "gfx1201"])
@pytest.mark.parametrize(
    "options",
    ["-g", "-gdwarf-4", "-gline-tables-only", "-g -O0", "-g -c", "-g -gz=zlib", "-g -gz=zstd", "-g -gz=zlib -c"],
)
def test_source_lines_and_inlined_callers(tmp_path, processor, options):
    path = compiled(tmp_path, processor, *options.split())
    rows = [row for function in disasm(path)["functions"] if function["name"] for row in function["instructions"]]
    addresses = "\n".join(hex(row["address"]) for row in rows)
    answers = run("llvm-symbolizer-22", "--output-style=JSON", f"--obj={path}", input=addresses).splitlines()
    for row, answer in zip(rows, answers, strict=True):
        frames = [frame for frame in json.loads(answer)["Symbol"] if frame["FileName"]]
        places = [f"{frame['FileName']}:{frame['Line'] or '?'}" for frame in frames]
        assert row.get("source", "") == " -> ".join(places), row
    assert any(row.get("source", "").count(" -> ") >= 2 for row in rows)
