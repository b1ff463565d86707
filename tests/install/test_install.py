"""Installing as users do, and decoding away from the checkout. `WAVELENS_WHEEL` names the wheel that was built."""

import csv
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import handmade
import pytest
from handmade import ROOT, SHARED


def run(*command, cwd, **variables):
    environment = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "WAVELENS_RULES")}
    options = {"cwd": cwd, "env": {**environment, **variables}, "stdout": subprocess.PIPE, "text": True}
    return subprocess.run(command, check=True, **options).stdout


def counts(path):
    rows = csv.DictReader(path.read_text().splitlines())
    names = ["Hitcount", "Latency", "Stall", "Idle"]
    return {int(row["Vaddr"]): tuple(int(row[name]) for name in names) for row in rows if row["Hitcount"] != "0"}


def check_command(command, folder):
    """Decodes the handmade run, and a real one if it is there."""
    (folder / "handmade").mkdir()
    handmade.write_run(folder / "handmade")
    run(command, "decode", "handmade", "-o", "handmade-out", cwd=folder)
    assert counts(next(folder.glob("handmade-out/stats_*.csv"))) == handmade.COUNTS
    if SHARED.is_dir():
        run(command, "decode", SHARED / "corpus/traces/gfx950_hipkittens_torch", "-o", "real-out", cwd=folder)
        expected = counts(SHARED / "corpus/expected/gfx950_hipkittens_torch_d5.stats-0.2.csv")
        assert counts(next(folder.glob("real-out/stats_*_5.csv"))) == expected != {}


def test_the_wheel_in_a_new_virtual_environment(tmp_path):
    wheel = Path(os.environ["WAVELENS_WHEEL"]).resolve()
    run(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    run("venv/bin/pip", "install", "--quiet", wheel, cwd=tmp_path)
    check_command("venv/bin/wavelens", tmp_path)
    script = """if True:
        import wavelens, rocprof_trace_decoder
        records = rocprof_trace_decoder.Decoder().parse_file("handmade/9_1_shader_engine_0_1.att")
        print(len(records.waves), wavelens.open("handmade").stats()["hits"].sum())
    """
    assert run("venv/bin/python", "-c", script, cwd=tmp_path) == "4 16\n"
    packages = next(tmp_path.glob("venv/lib/*/site-packages"))
    for name in "wavelens/py.typed", "wavelens/_native.pyi", "rocprof_trace_decoder/py.typed":
        assert (packages / name).is_file()


def test_the_source_distribution_has_all_that_the_backend_builds(tmp_path):
    script = f"import wavelens_backend; wavelens_backend.build_sdist({str(tmp_path)!r})"
    run(sys.executable, "-c", script, cwd=ROOT, PYTHONPATH="python/backend")
    with tarfile.open(next(tmp_path.glob("*.tar.gz"))) as archive:
        archive.extractall(tmp_path / "source")
    source = next(tmp_path.glob("source/*"))
    assert (source / "python/backend/wavelens_backend.py").is_file() and not list(source.rglob("*.so"))
    assert not list(source.glob("python/wheel-data/scripts/*"))
    run("cargo", "tree", "--locked", "--package", "wavelens", "--package", "wavelens-capi", cwd=source)


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="not a git checkout")
def test_cargo_install_from_a_git_url(tmp_path):
    # The debug profile and the checkout's target folder spare a cold build of the dependencies. Cargo assumes that git
    # sources never change, so it would take our own crates from another commit for fresh. The path of a wrapper is
    # part of their hash: a new one that only runs rustc has them built anew, beside the checkout's own.
    wrapper = tmp_path / "env"
    wrapper.symlink_to(shutil.which("env"))
    options = ["--locked", "--debug", "--quiet", "--target-dir", ROOT / "target", "--root", tmp_path]
    revision = run("git", "rev-parse", "HEAD", cwd=ROOT).strip()
    install = ["cargo", "install", "--git", ROOT.as_uri(), "--rev", revision, *options, "wavelens"]
    run(*install, cwd=tmp_path, RUSTC_WORKSPACE_WRAPPER=str(wrapper))
    check_command("bin/wavelens", tmp_path)
