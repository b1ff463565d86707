"""The analyses of the `wavelens` package, against the command that the wheel holds."""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import handmade
import pytest
import wavelens

pytestmark = pytest.mark.filterwarnings("ignore::wavelens.DataWarning")

KERNEL_TRACE = (
    "Kind,Dispatch_Id,Kernel_Name,Start_Timestamp,End_Timestamp\n"
    "KERNEL_DISPATCH,1,tiny,100,350\n"
    "KERNEL_DISPATCH,2,tiny,400,550\n"
)


def command(*arguments):
    """What the command prints with `--json`."""
    program = shutil.which("wavelens", path=os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]))
    done = subprocess.run([program, *map(str, arguments), "--json"], capture_output=True, text=True, check=False)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


def write_run(folder, dispatches):
    folder.mkdir()
    handmade.write_run(folder)
    for number in range(1, dispatches + 1):
        (folder / f"9_1_shader_engine_0_{number}.att").write_bytes(handmade.trace())
    return folder


@pytest.fixture
def folder(tmp_path):
    folder = write_run(tmp_path / "run", 2)
    (folder / "9_kernel_trace.csv").write_text(KERNEL_TRACE)
    command("decode", folder, "-o", folder)
    return folder


@pytest.fixture
def long_run(tmp_path):
    """A run whose summary lasts for many of the intervals at which signals are looked for."""
    return wavelens.open(write_run(tmp_path / "long", 4000))


@pytest.mark.parametrize(
    ("name", "keywords"),
    [
        ("summary", {}),
        ("summary", {"dispatch": 2, "top": 1}),
        ("explain", {}),
        ("explain", {"dispatch": 2, "kernel": "tiny"}),
        ("explain", {"what_if": "valu=0.5"}),
        ("verify", {}),
        ("verify", {"kernel": "tiny"}),
        ("check", {}),
    ],
)
def test_an_analysis_equals_the_commands_json(folder, name, keywords):
    flags = [f"--{keyword.replace('_', '-')}={value}" for keyword, value in keywords.items()]
    assert getattr(wavelens.open(folder), name)(**keywords) == command(name, folder, *flags)


@pytest.mark.parametrize(
    ("keywords", "flags"),
    [({}, []), ({"tables": True}, ["--tables"]), ({"exact": True}, ["--exact"]), ({"kernel": "ti"}, ["--kernel=ti"])],
)
def test_diff_takes_paths_or_runs(folder, tmp_path, keywords, flags):
    after = shutil.copytree(folder, tmp_path / "after")
    (after / "9_kernel_trace.csv").write_text(KERNEL_TRACE.replace("550", "900"))
    expected = command("diff", folder, after, *flags)
    assert wavelens.diff(folder, str(after), **keywords) == expected
    assert wavelens.diff(wavelens.open(folder), wavelens.open(after), **keywords) == expected


def test_errors_name_keyword_arguments(folder):
    run = wavelens.open(folder)
    for call, keyword in [
        (lambda: run.explain(dispatch=9), "dispatch="),
        (lambda: run.summary(kernel="absent"), "kernel="),
        (lambda: wavelens.open(folder, load_address="3=0x1000"), "load_address="),
    ]:
        with pytest.raises(wavelens.Error) as raised:
            call()
        assert keyword in str(raised.value) and "--" not in str(raised.value)
    with pytest.raises(ValueError, match="load_address="):
        wavelens.open(folder, load_address="nowhere")


def test_an_empty_choice_of_dispatches_is_not_all_of_them(folder):
    with pytest.raises(ValueError, match="dispatch="):
        wavelens.open(folder).summary(dispatch=[])


@pytest.fixture
def no_forced_switches():
    """Another thread then runs only while this one has given up the interpreter's lock."""
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    yield
    sys.setswitchinterval(interval)


def start_at_next_release(action):
    """Starts a thread that does `action` as soon as this one gives up the interpreter's lock."""
    gate = threading.Lock()
    gate.acquire()
    thread = threading.Thread(target=lambda: gate.acquire() and action())
    thread.start()
    gate.release()
    return thread


def test_another_thread_runs_during_a_call(long_run, no_forced_switches):
    events = []
    thread = start_at_next_release(lambda: events.append("other thread"))
    long_run.summary()
    events.append("returned")
    thread.join()
    assert events == ["other thread", "returned"]


def test_ctrl_c_stops_a_call_and_the_run_stays_usable(long_run, no_forced_switches):
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    thread = start_at_next_release(lambda: os.kill(os.getpid(), signal.SIGINT))
    try:
        with pytest.raises(KeyboardInterrupt) as raised:
            long_run.summary()
    finally:
        thread.join()
        signal.signal(signal.SIGINT, handler)
    # It came out of the extension, before there was a result to load.
    assert raised.traceback[-1].name == "summary"
    assert long_run.summary(dispatch=7)["dispatches"][0]["waves"] == handmade.WAVES
