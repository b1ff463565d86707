"""The CMake module, run by CTest against the stand-in profiler."""

import json
import re
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
MODES = ["absolute", "relative", "type-relative"]


@pytest.fixture
def ctest(wavelens, tmp_path):
    build = tmp_path / "a build"

    def configure_and_run(*arguments, fault="", limit=45):
        settings = {
            "WAVELENS_EXECUTABLE": wavelens,
            "ROCPROFV3_EXECUTABLE": HERE / "stand_in_rocprofv3.py",
            "FAULT": fault,
            "TIME_LIMIT": limit,
        }
        options = [f"-D{name}={value}" for name, value in settings.items()]
        subprocess.run(["cmake", "-S", HERE / "agent_index_project", "-B", build, *options], check=True)
        return subprocess.run(["ctest", *arguments], cwd=build, capture_output=True, text=True).stdout

    return configure_and_run


def results(output):
    return dict(re.findall(r"Test +#\d+: example-(\S+) \.+ *\**(Passed|Failed|Not Run|Timeout)", output))


def checks(output):
    return [results(output)[f"{mode}-check"] for mode in MODES]


def test_a_sound_profiler_passes_in_every_mode(ctest):
    output = ctest("-j4", "--verbose")
    assert list(results(output).values()) == ["Passed"] * 7
    assert output.count(": two words\n") == 3


def test_a_check_brings_the_run_that_it_needs(ctest):
    assert list(results(ctest("-R", "example-absolute-check"))) == ["clean", "absolute-profile", "absolute-check"]


@pytest.mark.parametrize("fault", ["kernel-on-cpu", "swapped-copy", "no-kernels"])
def test_a_fault_fails_in_every_mode(ctest, fault):
    assert checks(ctest(fault=fault)) == ["Failed"] * 3


def test_a_profiler_that_ignores_the_mode_fails(ctest):
    assert checks(ctest(fault="ignores-mode")) == ["Failed", "Passed", "Failed"]


def test_files_of_an_earlier_run_do_not_count(ctest):
    assert checks(ctest()) == ["Passed"] * 3
    assert checks(ctest(fault="silent")) == ["Failed"] * 3


def test_a_hang_is_cut_off_and_its_check_is_not_run(ctest):
    found = results(ctest("-R", "example-absolute", fault="hang", limit=3))
    assert (found["absolute-profile"], found["absolute-check"]) == ("Timeout", "Not Run")


def test_a_failed_check_attaches_the_files_that_the_profiler_wrote(ctest):
    ctest(fault="swapped-copy")
    test = next(t for t in json.loads(ctest("--show-only=json-v1"))["tests"] if t["name"] == "example-relative-check")
    properties = {entry["name"]: entry["value"] for entry in test["properties"]}
    attached = [Path(file) for file in properties["ATTACHED_FILES_ON_FAIL"]]
    assert len(attached) == 6 and all(file.is_file() for file in attached)
    assert (properties["TIMEOUT"], properties["LABELS"]) == (45, ["gpu", "integration"])
