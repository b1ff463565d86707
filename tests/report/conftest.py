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


@pytest.fixture
def marked_run():
    """Written by `cargo test -p wavelens --test report`. Its kernel and one of its markers have a hostile name."""
    return ROOT / "target/tmp/marked-run"


@pytest.fixture
def corpus():
    folder = ROOT.parent / "shared/corpus"
    if not folder.is_dir():
        pytest.skip("no real captures beside the checkout")
    return folder
