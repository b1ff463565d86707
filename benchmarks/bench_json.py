"""`wavelens kernels` on a real `results.json`, beside pysimdjson only parsing it. Both are whole processes."""

import gzip
import importlib.util
import json
import sys
from collections.abc import Iterator

from harness import Bench, Row, Skipped, measure, speed_row

DISPATCHES = 43_915


def run(bench: Bench) -> Iterator[Row]:
    if importlib.util.find_spec("simdjson") is None:
        raise Skipped("needs pip install pysimdjson")
    [packed] = (bench.need_corpus() / "tables/v3_json_big").glob("*.json.gz")
    path = bench.scratch / packed.stem
    path.write_bytes(gzip.decompress(packed.read_bytes()))
    ours = measure([bench.wavelens, "kernels", path, "--json"], rounds=15)
    assert sum(kernel["calls"] for kernel in json.loads(ours.output)["runs"][0]["kernels"]) == DISPATCHES
    theirs = measure(
        [sys.executable, "-c", "import simdjson, sys; simdjson.Parser().load(sys.argv[1])", path], rounds=15
    )
    work = f"`kernels`, a `results.json` of {path.stat().st_size / 1e6:.0f} MB, beside pysimdjson"
    yield speed_row(work, ours.seconds, theirs.seconds, target=1)
