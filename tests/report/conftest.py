import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def wavelens(tmp_path):
    """Runs the command in the test's own folder."""
    program = os.environ.get("WAVELENS", ROOT / "target/release/wavelens")
    return lambda *arguments: subprocess.run([program, *arguments], cwd=tmp_path, check=True, capture_output=True)


@pytest.fixture(scope="session")
def marked_run(tmp_path_factory):
    """A simulated run whose kernel and one of whose markers have a hostile name."""
    folder = tmp_path_factory.mktemp("marked-run")
    example = ["cargo", "run", "--quiet", "--locked", "--package", "wavelens", "--example", "marked_run"]
    subprocess.run([*example, "--", folder], cwd=ROOT, check=True)
    return folder


@pytest.fixture
def corpus():
    folder = ROOT.parent / "shared/corpus"
    if not folder.is_dir():
        pytest.skip("no real captures beside the checkout")
    return folder
