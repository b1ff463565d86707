"""The command, where it needs the C library."""

import json
import subprocess

import handmade
import wavelens


def test_another_library_on_a_trace_without_markers_is_told_so(run_files, tmp_path):
    run_files[0].write_bytes(handmade.trace(markers=False))
    command = [handmade.ROOT / "target/release/wavelens", "decode", tmp_path / "run", "-o", tmp_path / "out", "--json"]
    printed = subprocess.run([*command, "--lib", wavelens.library_path()], capture_output=True, text=True).stdout
    kinds = [diagnostic["kind"] for diagnostic in json.loads(printed)["diagnostics"]]
    assert "no_markers" in kinds and "cut_waves" not in kinds
