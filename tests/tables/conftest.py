import os
from pathlib import Path

import pytest


@pytest.fixture
def wavelens():
    return Path(os.environ.get("WAVELENS", Path(__file__).parents[2] / "target/release/wavelens"))
