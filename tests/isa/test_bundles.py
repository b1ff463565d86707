"""Code objects in what clang builds from HIP source: bundles, libraries and programs, plain and compressed."""

import json
import os
import subprocess
from pathlib import Path

import jsonschema
import pytest

WAVELENS = os.environ.get("WAVELENS", Path(__file__).parents[2] / "target/release/wavelens")
SOURCE = """
struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void*, dim3, dim3, void**, unsigned long, void*);
extern "C" int __hipPushCallConfiguration(dim3, dim3, unsigned long, void*);
extern "C" __attribute__((global)) void NAME(float* p, int i) { p[i] *= 3; }
"""
HIP = "clang-22 -x hip -O2 -fPIC -nogpulib -nogpuinc -no-hip-rt --offload-arch=gfx942 --offload-arch=gfx1100"
LINKED = "one.hip two.hip -Wl,--unresolved-symbols=ignore-all"


def run(folder, command, **variables):
    environment = {**os.environ, "PATH": f"/usr/lib/llvm-22/bin:{os.environ['PATH']}", **variables}
    return subprocess.run(command.split(), cwd=folder, env=environment, capture_output=True, text=True)


@pytest.fixture
def build(tmp_path):
    for name in ("one", "two"):
        (tmp_path / f"{name}.hip").write_text(SOURCE.replace("NAME", name) + ("int main() {}" if name == "two" else ""))

    def build(options, **variables):
        built = run(tmp_path, f"{HIP} {options}", **variables)
        assert built.returncode == 0, built.stderr

    return build


def instructions(folder, path):
    answer = json.loads(run(folder, f"{WAVELENS} disasm {path} --json").stdout)
    return [line["text"] for function in answer["functions"] for line in function["instructions"]]


@pytest.mark.parametrize("packing, version", [("", "3"), ("--offload-compress", "2"), ("--offload-compress", "3")])
@pytest.mark.parametrize("kind", ["--cuda-device-only one.hip", f"-shared {LINKED}", LINKED])
def test_each_targets_code_is_that_of_a_build_for_it_alone(build, tmp_path, kind, packing, version):
    build("--no-offload-arch=gfx1100 --cuda-device-only --no-gpu-bundle-output one.hip -o alone.co")
    build(f"{kind} {packing} -o built", COMPRESSED_BUNDLE_FORMAT_VERSION=version)
    assert (b"CCOB" in (tmp_path / "built").read_bytes()) == bool(packing)
    choice = run(tmp_path, f"{WAVELENS} disasm built --kernel one").stderr
    assert "built holds 2 code objects" in choice
    [member] = [word.strip(",") for word in choice.split() if "gfx942" in word]
    assert instructions(tmp_path, member) == instructions(tmp_path, "alone.co") != []
    if "two.hip" in kind:
        assert "built holds 4 code objects" in run(tmp_path, f"{WAVELENS} disasm built").stderr


@pytest.mark.parametrize("packing", ["", "--offload-compress"])
def test_a_cut_bundle_is_refused(build, tmp_path, packing):
    build(f"--cuda-device-only one.hip {packing} -o one.hsaco")
    whole = (tmp_path / "one.hsaco").read_bytes()
    for length in (30, 100, len(whole) - 100):
        (tmp_path / "cut.hsaco").write_bytes(whole[:length])
        ran = run(tmp_path, f"{WAVELENS} disasm cut.hsaco")
        assert (ran.returncode, "damaged" in ran.stderr) == (2, True), ran.stderr


@pytest.mark.parametrize("form", ["--json", "--brief"])
def test_a_disassembly_fits_its_schema(build, tmp_path, form):
    build("--no-offload-arch=gfx1100 --cuda-device-only -g one.hip -o one.hsaco")
    schema = json.loads(run(tmp_path, f"{WAVELENS} schema disasm {form}").stdout)
    answer = json.loads(run(tmp_path, f"{WAVELENS} disasm one.hsaco {form}").stdout)
    assert answer["functions"]
    jsonschema.validate(answer, schema)
