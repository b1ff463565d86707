import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def program():
    return Path(os.environ.get("WAVELENS", ROOT / "target/release/wavelens"))


@pytest.fixture
def wavelens(program, tmp_path):
    """Runs the command in the test's own folder. Whatever it unpacks must be gone when it ends."""
    scratch = tmp_path / ".scratch"
    scratch.mkdir()

    def run(*arguments, cwd=tmp_path):
        environment = {**os.environ, "TMPDIR": str(scratch)}
        ran = subprocess.run([program, *arguments], cwd=cwd, env=environment, capture_output=True, text=True)
        assert list(scratch.iterdir()) == []
        return ran

    return run


@pytest.fixture
def runs(wavelens, tmp_path):
    """Two simulated runs, `before` and `after`, each with a trace, its viewer folder, and tables."""
    for name, options, end in (("before", [], 900), ("after", ["--edited"], 600)):
        wavelens("demo", "-o", name, *options)
        wavelens("decode", name, "-o", "viewer", "--format", "viewer")
        (tmp_path / "viewer").rename(tmp_path / f"{name}_viewer")
        tables = tmp_path / name / "tables"
        tables.mkdir()
        header = "Dispatch_Id,Agent_Id,Kernel_Name,Start_Timestamp,End_Timestamp"
        (tables / "9_kernel_trace.csv").write_text(f"Kind,{header}\nKERNEL_DISPATCH,7,Agent 1,fill,100,{end}\n")
        rows = (f"7,Agent 1,fill,100,{end},{counter},{end}\n" for counter in ("TCC_HIT_sum", "TCC_MISS_sum"))
        (tables / "9_counter_collection.csv").write_text(f"{header},Counter_Name,Counter_Value\n{''.join(rows)}")
    return tmp_path


@pytest.fixture
def corpus():
    folder = ROOT.parent / "shared/corpus"
    if not folder.is_dir():
        pytest.skip("no real captures beside the checkout")
    return folder
