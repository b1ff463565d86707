"""The installed C library, as programs built against it see it. Needs a release build."""

import os
import re
import subprocess
from pathlib import Path

import handmade
import pytest

HERE = Path(__file__).parent
NAME = "librocprof-trace-decoder.so"
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]


def run(*command, **variables):
    environment = {**os.environ, "WAVELENS_RULES": "0.2", **{name: str(value) for name, value in variables.items()}}
    return subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Installed twice, as an upgrade is, and then moved."""
    folder = tmp_path_factory.mktemp("c")
    for _ in range(2):
        run(handmade.ROOT / "crates/wavelens-capi/install", folder / "first place", handmade.BUILT_LIBRARY)
    return (folder / "first place").rename(folder / "moved")


def pkg_config(prefix, *flags):
    return run("pkg-config", *flags, "rocprof-trace-decoder", PKG_CONFIG_PATH=prefix / "lib/pkgconfig").split()


def check_under_valgrind(client, folder, **variables):
    valgrind = ["valgrind", "--quiet", "--error-exitcode=9", "--leak-check=full", "--errors-for-leak-kinds=all"]
    for runner in [], [*valgrind, "--show-leak-kinds=all"]:
        assert run(*runner, client, *handmade.write_run(folder), **variables) == "passed\n"


def test_a_program_built_with_pkg_config(prefix, tmp_path):
    flags = pkg_config(prefix, "--cflags", "--libs")
    run("cc", "-std=c11", "-g", *STRICT, "-pthread", "-o", tmp_path / "client", *HERE.glob("*.c"), *flags)
    check_under_valgrind(tmp_path / "client", tmp_path, LD_LIBRARY_PATH=prefix / "lib")


def test_a_program_built_with_cmake(prefix, tmp_path):
    run("cmake", "-S", HERE, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path)
    check_under_valgrind(tmp_path / "client", tmp_path)


def test_each_header_compiles_alone_as_c_and_as_cpp(prefix):
    headers = list(prefix.glob("include/rocprof-trace-decoder/rocprof_trace_decoder/*.h"))
    assert len(headers) == 3
    for header in headers:
        run("cc", "-xc", "-std=c99", "-fsyntax-only", *STRICT, header)
        run("c++", "-xc++", "-std=c++11", "-fsyntax-only", *STRICT, header)


def test_the_names_that_clients_look_for(prefix):
    library = prefix / "lib" / f"{NAME}.{pkg_config(prefix, '--modversion')[0]}"
    assert [(prefix / "lib" / f"{NAME}{end}").resolve() for end in ["", ".0", ".0.2", ".0.2.2"]] == [library] * 4
    assert f"[{NAME}.0.2]" in run("readelf", "--dynamic", library)


def test_only_the_functions_of_the_header_are_exported(prefix):
    header = next(prefix.glob("include/*/*/rocprof_trace_decoder.h")).read_text()
    declared = set(re.findall(r" (rocprof_trace_decoder_\w+)\(", header))
    exported = run("nm", "--dynamic", "--defined-only", "--format=just-symbols", prefix / "lib" / NAME).split()
    assert len(declared) == 13
    assert set(exported) == declared
