import multiprocessing

import handmade
import numpy
import pandas
import polars
import pytest
import wavelens

KERNEL_TRACE = "Kind,Dispatch_Id,Kernel_Name,Start_Timestamp,End_Timestamp\n" + "".join(
    f"KERNEL_DISPATCH,{row}\n" for row in ["1,add,100,350", "2,add,400,550", "3,scale,600,700"]
)
COUNTERS = "Dispatch_Id,Kernel_Name,Counter_Name,Counter_Value\n1,add,SQ_WAVES,8\n1,add,VALUBusy,12.5\n"


def total_hits(folder):
    return int(wavelens.open(folder).stats()["hits"].sum())


@pytest.fixture
def folder(run_files):
    folder = run_files[0].parent
    (folder / "9_kernel_trace.csv").write_text(KERNEL_TRACE)
    (folder / "9_counter_collection.csv").write_text(COUNTERS)
    return folder


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("table", ["stats", "waves", "instructions", "kernels", "counters"])
def test_pandas_and_polars_take_each_table(folder, table):
    columns = getattr(wavelens.open(folder), table)()
    as_lists = {name: column.tolist() for name, column in columns.items()}
    assert all(type(column) is numpy.ndarray and len(column) > 1 for column in columns.values())
    numpy.testing.assert_equal(pandas.DataFrame(columns).to_dict("list"), as_lists)
    numpy.testing.assert_equal(polars.DataFrame(columns).to_dict(as_series=False), as_lists)
    assert polars.Object not in polars.DataFrame(columns).dtypes


@pytest.mark.parametrize(
    ("table", "columns"),
    [
        ("stats", "dispatch:O kernel:O code_object:u address:u text:O hits:i latency:i stall:i idle:i source:O"),
        ("waves", "dispatch:O wave:i engine:i cu:i simd:i slot:i begin:i end:i instructions:i unmatched:i"),
        ("instructions", "dispatch:O wave:i code_object:u address:u category:i time:i stall:i duration:i"),
        ("kernels", "run:O kernel:O calls:i total_ns:i min_ns:i max_ns:i mean_ns:f stddev_ns:f percent:f"),
        ("counters", "run:O dispatch_id:i kernel:O duration_ns:f counter:O value:f"),
    ],
)
def test_the_names_order_and_types_of_the_columns(folder, table, columns):
    found = getattr(wavelens.open(folder), table)()
    assert " ".join(f"{name}:{column.dtype.kind}" for name, column in found.items()) == columns
    assert {column.itemsize for column in found.values()} == {8}


def test_the_trace_tables_agree(folder):
    run = wavelens.open(str(folder))
    stats, waves, instructions = (pandas.DataFrame(table) for table in (run.stats(1), run.waves(), run.instructions()))
    assert run.dispatches == ["dispatch 1"] and set(stats.kernel) == {"tiny(float*)"}
    assert {row.address: (row.hits, row.latency, row.stall, row.idle) for row in stats.itertuples()} == handmade.COUNTS
    last = waves[["wave", "slot", "begin", "end", "instructions", "unmatched"]].values[3]
    assert last.tolist() == [3, 1, 432, 580, 4, 0]
    assert instructions.groupby("address").duration.sum().tolist() == stats.latency.tolist()
    assert instructions.groupby("wave").time.min().tolist() == (waves.begin + 8).tolist()


def test_kernels_and_counters(folder):
    kernels, counters = wavelens.open(folder).kernels(), wavelens.open(folder).counters()
    assert [kernels[name].tolist() for name in ("kernel", "calls", "total_ns")] == [
        ["add", "scale"],
        [2, 1],
        [400, 100],
    ]
    assert (counters["counter"].tolist(), counters["value"].tolist()) == (["SQ_WAVES", "VALUBusy"], [8, 12.5])


def test_rules_come_from_the_argument_or_the_environment(folder, monkeypatch):
    monkeypatch.setenv("WAVELENS_RULES", "0.1")
    latencies = [wavelens.open(folder, rules=rules).stats()["latency"][3] for rules in (None, "0.2")]
    assert latencies == [32, handmade.COUNTS[0x1010][1]]
    with pytest.raises(ValueError, match="0.1"):
        wavelens.open(folder, rules="1")


def test_unknown_counts_are_nan_and_missing_waves_are_a_warning(tmp_path):
    (tmp_path / "att_output.csv").write_text(
        "CodeObj, Vaddr, Instruction, Hitcount, Latency, Source\n1,8,s_endpgm,2,8,\n"
    )
    run = wavelens.open(tmp_path / "att_output.csv")
    assert run.stats()["hits"].tolist() == [2] and numpy.isnan(run.stats()["stall"]).all()
    with pytest.warns(wavelens.DataWarning, match="not its waves"):
        assert len(run.waves()["begin"]) == 0


def test_counts_that_fall_short_come_with_a_warning(run_files):
    run_files[1].unlink()
    with pytest.warns(wavelens.DataWarning) as warned:
        assert wavelens.open(run_files[0]).waves()["unmatched"].tolist() == [4] * 4
    assert "code object 7" in str(warned[0].message)


def test_errors_say_what_is_missing(run_files, tmp_path):
    with pytest.raises(FileNotFoundError):
        wavelens.open(tmp_path / "missing")
    (tmp_path / "empty").mkdir()
    with pytest.raises(wavelens.Error, match="nothing usable"):
        wavelens.open(tmp_path / "empty")
    run = wavelens.open(run_files[0].parent)
    with pytest.raises(wavelens.Error, match="no rocprof tables"):
        run.kernels()
    with pytest.raises(wavelens.Error, match=r"no dispatch is called 2; choose from \['dispatch 1'\]"):
        run.stats(2)


def test_a_forked_child_can_decode(folder):
    assert total_hits(folder) == 16
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(total_hits, [folder]).get(60) == 16
