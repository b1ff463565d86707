import json

import pytest
import wavelens


def event(category, name, start, length, **arguments):
    return {"ph": "X", "cat": category, "name": name, "pid": 1, "tid": 1, "ts": start, "dur": length, "args": arguments}


@pytest.fixture
def run(tmp_path):
    events = [event("user_annotation", "decode", 100, 300), event("cpu_op", "aten::mm", 0, 150)]
    for number, (name, start, length) in enumerate([("gemm", 10, 90), ("gemm", 110, 10), ("gather", 300, 20)], 1):
        events.append(event("cuda_runtime", "hipLaunchKernel", start - 5, 2, correlation=number))
        events.append(event("kernel", name, start, length, correlation=number))
    (tmp_path / "trace.json").write_text(json.dumps({"traceEvents": events}))
    return wavelens.open(tmp_path)


@pytest.mark.filterwarnings("error")
def test_the_timeline_splits_the_span(run):
    timeline = run.timeline()
    assert [timeline["gpus"][0][key] for key in ("span_ns", "compute_ns", "idle_ns")] == [310_000, 120_000, 190_000]
    assert timeline["conclusion"]["limit"] == "host"
    assert run.timeline(collective="gather")["gpus"][0]["exposed_collective_ns"] == 20_000
    assert len(run.timeline(top=1)["gpus"][0]["gaps"]["longest"]) == 1


@pytest.mark.filterwarnings("error")
def test_every_call_on_tables_takes_a_phase(run):
    assert run.timeline(range="decode")["gpus"][0]["busy_ns"] == 30_000
    assert run.summary(from_="100us", to="0.2ms")["tables"]["runs"][0]["total_ns"] == 10_000
    assert list(run.kernels(range="decode")["total_ns"]) == [20_000, 10_000]
    assert wavelens.diff(run, run, kernel="gemm", to="1us")["pairs"][0]["verdict"]["before"] == 90_000
    for call in (run.counters, lambda **phase: wavelens.rank(run, **phase)):
        with pytest.raises(wavelens.Error, match=r'the ranges are "decode" \(see range=\)'):
            call(range="prefill")
    with pytest.raises(wavelens.Error, match="see from_=, to="):
        run.timeline(from_="1s")
    with pytest.raises(ValueError, match="with its unit"):
        run.timeline(to="15")


def test_kernels_by_operator(run):
    columns = run.kernels(by="operator")
    assert list(columns["operator"]) == ["aten::mm", "(no operator: hipLaunchKernel)"]
    assert list(columns["calls"]) == [2, 1]
