"""`codegen`, `att`, `rcv` and hidden latency."""

import csv
import json
import os
import subprocess
import sys

import handmade
import pytest
import rocprof_trace_decoder as rtd
from handmade import ENTRY, ID, SYMBOL
from rocprof_trace_decoder import AttTrace, CodeObject, HiddenLatency, Instruction, Pc, codegen, rcv
from rocprof_trace_decoder.analysis.rcv import RcvOutputWriter


def read(path):
    return json.loads(path.read_text())


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_document_of_a_code_object(tmp_path):
    path = tmp_path / "kernel.hsaco"
    path.write_bytes(handmade.code_object(f"K:{SYMBOL}\nP:3:tick@k.hip:9\nR:3:extra_payload_count=2\n".encode()))
    artifacts = rtd.generate_code_artifacts([CodeObject(path, 5), CodeObject(str(path), 2)])
    document = artifacts.code_index.document
    assert document["code"][:2] == [
        [f"; {SYMBOL}", 0, 1, SYMBOL, 5, ENTRY, 0, 0, 0, 0],
        ["s_load_dword s0, s[0:1], 0x0", 0, 2, "", 5, ENTRY, 0, 0, 0, 0],
    ]
    assert document["kernels"][1] == {"address": ENTRY, "codeobj": 2, "name": SYMBOL, "demangled": SYMBOL}
    assert (document["hsaco"], artifacts.source_paths) == ([str(path)] * 2, ())
    assert sorted(document["sqtt_funcmap"][:2]) == [[5, 0, "K", SYMBOL, "", ENTRY], [5, 3, "P", "tick", "k.hip:9", 0]]
    assert document["sqtt_funcmap_payloads"] == [[5, 3, 2], [2, 3, 2]] and "sqtt_funcmap_layout" not in document
    assert artifacts.code_index.line_number(Pc(ENTRY, 2)) == 7
    assert codegen.parse_disassembly(path) == [(address, text) for address, _, text, _ in handmade.PROGRAM]
    assert codegen.read_symbol_labels(path) == ({ENTRY: (SYMBOL, SYMBOL)}, {})


def test_bad_code_objects(run_files, tmp_path):
    trace, elf = run_files
    assert [codegen.is_elf(path) for path in (elf, trace, tmp_path)] == [True, False, False]
    for error, objects in [
        (FileNotFoundError, [CodeObject(tmp_path, 1)]),
        (ValueError, [CodeObject(trace, 1)]),
        (ValueError, [CodeObject(elf, 1), CodeObject(elf, 1)]),
        (ValueError, []),
    ]:
        with pytest.raises(error):
            rtd.generate_code_index(objects)


def test_source_lines():
    ranges = [(4, 8, "a.h:1 -> /b.hip:?"), (12, 16, "a.h:2")]
    found = [codegen.lookup_range(ranges, address) for address in (0, 4, 8, 12, 16)]
    assert found == ["", ranges[0][2], "", "a.h:2", ""]
    assert codegen.extract_paths_from_comments(found) == ["a.h", "/b.hip"]


def test_a_run_gives_its_folder_and_its_csv(run_files, tmp_path):
    trace, elf = run_files
    source = tmp_path / "k.hip"
    source.write_text("kernel")
    os.mkfifo(tmp_path / "pipe")
    folders = rtd.generate_att_outputs(
        [AttTrace(trace, 3, run=2), AttTrace(str(trace), 0), AttTrace(trace, 1, run=2)],
        code_objects=[CodeObject(elf, ID)],
        source_paths=[tmp_path / "pipe", tmp_path / "missing", source],
    )
    assert folders == [trace.parent / "ui_output_att1", trace.parent / "ui_output_att2"]
    for traces, folder in enumerate(folders, start=1):
        rows = read(folder / "code.json")["code"][1:]
        assert {row[5]: tuple(count // traces for count in row[6:]) for row in rows} == handmade.COUNTS
        stats = rtd.CodeIndex.from_stats_csv([trace.parent / f"stats_{folder.name}.csv"])
        assert [entry.expected_latency for entry in stats.entries.values()] == [row[7] for row in rows]
    wave = read(folders[1] / "se3_sm0_sl1_wv0.json")["wave"]
    assert (wave["begin"], wave["instructions"][2], wave["waitcnt"]) == (144, [264, 6, 8, 12, 4], [])
    assert read(folders[1] / "occupancy.json")["dispatches"]["1"] == SYMBOL
    assert list(read(folders[1] / "filenames.json")["wave_filenames"]) == ["1", "3"]
    assert [path.name for path in folders[0].glob("source_*")] == ["source_0_k.hip"]


def test_a_code_object_gets_no_file_copied_that_the_caller_did_not_name(run_files, tmp_path, monkeypatch):
    objects = [CodeObject(handmade.ROOT / "crates/wavelens-isa/tests/code_object/kernels.co", 4)]
    traces = [AttTrace(run_files[0], 0)]
    monkeypatch.chdir(tmp_path)
    (named,) = [path for path in rtd.generate_code_artifacts(objects).source_paths if path.name == "helpers.h"]
    assert named.resolve().parent == tmp_path.resolve()
    named.write_text("private")
    rtd.generate_att_outputs(traces, code_objects=objects, output_dir="default")
    assert not any(b"private" in content for content in contents(tmp_path / "default").values())
    rtd.generate_att_outputs(traces, code_objects=objects, output_dir="named", source_paths=[named])
    assert (tmp_path / "named/source_0_helpers.h").read_text() == "private"


def test_a_stats_csv_holds_no_formula(tmp_path):
    entry = rtd.CodeEntry(Pc(4, 1), "=1+1", 1, source="@SUM(A1:A2)")
    rtd.CodeIndex([entry]).write_stats_csv(tmp_path / "stats.csv")
    (row,) = csv.DictReader((tmp_path / "stats.csv").read_text().splitlines())
    assert (row["Instruction"], row["Source"]) == ("'=1+1", "'@SUM(A1:A2)")


def test_one_run_goes_into_output_dir_and_leaves_the_index_alone(run_files, tmp_path):
    index, traces = rtd.generate_code_index([CodeObject(run_files[1], ID)]), [AttTrace(run_files[0], 0)]
    out = tmp_path / "out/here"
    assert rtd.generate_att_outputs(traces, code_index=index, output_dir=out, formats=["CSV"]) == [out]
    assert list(contents(out)) == ["code.json"] and (tmp_path / "out/stats_here.csv").is_file()
    assert index.entries[Pc(ENTRY, ID)].hitcount == 0
    for arguments in [{"formats": " ,"}, {"formats": "json,xml"}, {"code_index": index, "code_objects": []}]:
        with pytest.raises(ValueError):
            rtd.generate_att_outputs(traces, **arguments)
    with pytest.raises(ValueError):
        rtd.generate_att_outputs([])


def test_unmatched_instructions_get_a_row_and_a_warning(run_files, tmp_path):
    warnings = []
    traces, out = [AttTrace(run_files[0], 0)], tmp_path / "out"
    rtd.generate_att_outputs(traces, output_dir=out, on_warning=lambda *warning: warnings.append(warning))
    assert read(out / "code.json")["code"] == [["", 0, 1, "", 0, 0, 0, 0, 0, 0]]
    assert [row[4] for row in read(out / "se0_sm0_sl0_wv0.json")["wave"]["instructions"]] == [1] * 4
    assert [(path, text[:17]) for path, text in warnings] == [(run_files[0], "Stitch Incomplete")]


@pytest.mark.parametrize(("decode_markers", "value"), [(True, 42), (False, 42 | 1 << 31)])
def test_the_clock_is_taken_out_of_markers(tmp_path, decode_markers, value):
    plain, packed = ((12 | word << 16).to_bytes(6, "little") for word in (42, 42 | 1 << 31))
    (tmp_path / "trace").write_bytes(handmade.trace().replace(plain, packed))
    (tmp_path / "elf").write_bytes(handmade.code_object(b"U:10:scope\nM:shader_clock_bits=4;shader_clock_shift=8\n"))
    traces, objects = [AttTrace(tmp_path / "trace", 0)], [CodeObject(tmp_path / "elf", ID)]
    (out,) = rtd.generate_att_outputs(traces, code_objects=objects, decode_markers=decode_markers)
    assert {record[1] for record in read(out / "shaderdata_0_0.json")["records"]} == {value, 43}


def test_records_that_python_has_made_are_written_the_same(parse, index, tmp_path):
    looked_at = parse()
    repr(looked_at)
    for name, records in ("lazy", parse()), ("made", looked_at):
        writer = RcvOutputWriter(tmp_path / name, index, formats="json")
        writer.add_shader_records(0, records)
        writer.add_shader_records(0, records)
        writer.finish()
    assert contents(tmp_path / "lazy") == contents(tmp_path / "made")
    assert "se0_sm0_sl1_wv3.json" in contents(tmp_path / "made")


def test_snapshots_are_copied_without_following_links(tmp_path):
    (tmp_path / "a.hip").write_text("a")
    assert rcv.write_source_snapshots([tmp_path / "a.hip", tmp_path], tmp_path / "from") == 1
    (tmp_path / "from/source_1_link").symlink_to(tmp_path / "a.hip")
    for destination in "to", "from":
        rcv.copy_source_snapshots(tmp_path / "from", tmp_path / destination)
    assert sorted(contents(tmp_path / "to")) == ["snapshots.json", "source_0_a.hip"]


def test_hidden_latency_of_records_built_by_hand():
    def wave(simd, *instructions):
        return rtd.Wave(0, simd, 0, 0, 0, 0, 0, 0, 64, 0, 200, [], list(instructions))

    wait, matrix, valu = Pc(0, 1), Pc(4, 1), Pc(8, 1)
    waiting, busy = Instruction(9, 100, 100, 0, wait), Instruction(6, 0, 40, 10, matrix)
    waves = [wave(0, waiting), wave(0, busy), wave(0, Instruction(6, 0, 4, 42, valu)), wave(1, waiting)]
    records = rtd.TraceRecords(waves=waves, other_simd=[rtd.OtherSimdInstruction(24, 90, 5, 0, 3)])
    index = rtd.CodeIndex([rtd.CodeEntry(matrix, "v_mfma_f32_4x4x1f32 a[0:3], v0, v1, a[0:3]", 1)])

    result = rtd.analyze_hidden_latency({2: records}, code_index=index)
    assert result.by_scope[2, 0] == {
        wait: HiddenLatency(stall=45),
        matrix: HiddenLatency(),
        valu: HiddenLatency(32, 0, 4),
    }
    assert result.by_scope[2, 1] == {wait: HiddenLatency(stall=5)}
    assert result.by_pc[wait].total() == 50
    # As plain vector work the two queue, for 44 cycles, and neither hides the other's issue.
    plain = rtd.analyze_hidden_latency({2: records}).by_scope[2, 0]
    assert (plain[wait], plain[valu]) == (HiddenLatency(stall=49), HiddenLatency(idle=32))


@handmade.needs_shared
@pytest.mark.parametrize("case", ["gfx950_hipkittens_torch", "gfx942_aster_nanobench"])
def test_diff_py_finds_no_difference_from_the_published_csvs(case, tmp_path, monkeypatch):
    monkeypatch.setenv("WAVELENS_RULES", "0.1")
    traces = list((handmade.SHARED / "corpus/traces" / case).rglob("*.att"))
    assert traces
    for trace in traces:
        _, agent, _, _, _, dispatch = trace.stem.split("_")
        published = trace.parents[1] / f"stats_ui_output_agent_{agent}_dispatch_{dispatch}.csv"
        entries = rtd.CodeIndex.from_stats_csv([published]).entries.values()
        rtd.CodeIndex(entries).write_code_json(tmp_path / "code.json")
        index = rtd.CodeIndex.from_code_json(tmp_path / "code.json")
        engines = [AttTrace(path, 0) for path in trace.parent.glob(f"*_{agent}_shader_engine_*_{dispatch}.att")]
        rtd.generate_att_outputs(engines, code_index=index, output_dir=tmp_path / "out", formats="csv")
        command = [sys.executable, handmade.SHARED / "clients/diff.py", tmp_path / "stats_out.csv", published]
        assert subprocess.check_output(command, text=True) == ""
