"""These tests use the installed wheel."""

import handmade
import pytest


@pytest.fixture(autouse=True)
def default_settings(monkeypatch):
    for name in "WAVELENS_RULES", "ROCPROF_TRACE_DECODER_LIB":
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def run_files(tmp_path):
    """The paths of a trace and its code object."""
    (tmp_path / "run").mkdir()
    return handmade.write_run(tmp_path / "run")


@pytest.fixture
def index(tmp_path):
    from rocprof_trace_decoder import CodeIndex

    (tmp_path / "stats.csv").write_text(handmade.stats_csv())
    return CodeIndex.from_stats_csv([tmp_path / "stats.csv"])


@pytest.fixture
def parse(index):
    """Gives the same records anew at each call, not yet looked at."""
    from rocprof_trace_decoder import Decoder

    with Decoder() as decoder:
        yield lambda: decoder.parse(handmade.trace(), isa=index)
