"""Input past a limit is refused by name, in bounded memory. These files are too large for a debug build."""

import gzip
import subprocess

import pytest

JSON = b'{"rocprofiler-sdk-tool":[{'
TRACE = b"Kind,Kernel_Name\n"


def packed(start, repeated, times):
    return gzip.compress(start) + gzip.compress(repeated) * times


CASES = {
    "gzip": (lambda: packed(JSON + b'"summary":[', b'"' + b"x" * 2**20 + b'",', 4000), "limit of 500 times"),
    "nesting": (lambda: JSON + b'"summary":[' + b"[" * (17 << 20), "limit of 16 MiB"),
    "json-names": (lambda: JSON + b'"strings":{"pc_sample_comments":[' + b'"",' * 3_000_000, "limit of 256 MiB"),
    "row": (lambda: TRACE + b"K," + b"x" * (5 << 20), "limit of 4 MiB"),
    "text-line": (lambda: b'Dispatch_ID(1), Kernel_Name("k"), End_Timestamp(2)\n' + b"x" * (5 << 20), "limit of 4 MiB"),
    "kernels": (lambda: TRACE + b"".join(b"K,k%d\n" % n for n in range(1_100_000)), "limit of 1048576"),
    "values": (lambda: b"Kernel_Name,Counter_Name,Counter_Value\n" + b"k,c,1\n" * 600_000, "limit of 262144"),
}


@pytest.mark.parametrize("case", CASES)
def test_refusal(wavelens, tmp_path, case):
    make, message = CASES[case]
    (tmp_path / "input").write_bytes(make())
    command = ["time", "-qf", "%M", "-o", tmp_path / "peak", wavelens, "summary", tmp_path / "input"]
    ran = subprocess.run(command, capture_output=True, text=True)
    assert ran.returncode == 2 and message in ran.stderr
    assert int((tmp_path / "peak").read_text()) < 1_000_000
