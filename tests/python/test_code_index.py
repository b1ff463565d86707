import copy
import json
import pickle

import handmade
import pytest
from handmade import ENTRY, ID
from rocprof_trace_decoder import CodeEntry, CodeIndex, Instruction, Pc, Wave

FIRST = Pc(ENTRY, ID)
DOCUMENT = {
    "version": "kept",
    "code": [
        ["; _k", 0, 1, "k", 2, 16, 0, 0, 0, 0],
        ["v_add_f32 v0, v1, v2", 0, 2, 'a "b".hip:3', 2, 16, 5, None, 1, 2],
        ["label_0", 0, 3, "", 2, 24, 0, 0, 0, 0],
        ["s_endpgm", 0, 4, "", 2, 24, 0, 0, 0, 0],
        ["too short", 0, 5],
    ],
}


def wave_of(*instructions):
    return Wave(0, 0, 0, 0, 0, 0, 0, 0, 64, 100, 200, [], list(instructions))


def counts(entry):
    return entry.hitcount, entry.latency, entry.stall, entry.idle


def test_counts_agree_with_the_csv_and_add_up_over_files(parse, tmp_path):
    twice = CodeIndex.from_stats_csv([tmp_path / "stats.csv", str(tmp_path / "stats.csv")])
    for wave in parse().waves:
        twice.accumulate_wave(wave)
    assert twice.validate_expected()[0] == (
        "s_load_dword s0, s[0:1], 0x0 - PC: 7,4096\nHitcount: 4/8, Stall: 0/0, Latency: 16/32, Idle: 32/64"
    )
    for wave in parse().waves:
        twice.accumulate_wave(wave)
    assert twice.validate_expected() == []
    assert list(twice.line_numbers.values()) == [1, 2, 3, 4]


def test_an_entry_that_a_caller_holds_is_always_current(parse, index):
    first, *others = parse().waves
    index.accumulate_wave(first)
    entry = index.entries[FIRST]
    assert entry.hitcount == 1
    entry.hitcount = 100
    for wave in others:
        index.accumulate_wave(wave)
    assert entry.hitcount == 103
    own = CodeEntry(FIRST, "s_nop 0", 1)
    CodeIndex([own]).accumulate_wave(first)
    assert own.hitcount == 1


def test_a_changed_wave_counts_as_it_is_now(parse, index):
    wave = parse().waves[0]
    wave.begin_time -= 5
    index.accumulate_wave(wave)
    wave.instructions[0].duration = 1000
    del wave.instructions[1:]
    index.accumulate_wave(wave)
    assert counts(index.entries[FIRST]) == (2, 1004, 0, 26)
    assert index.entries[Pc(ENTRY + 8, ID)].hitcount == 1


def test_waves_built_by_hand_create_entries_in_the_order_met():
    index, late, early = CodeIndex.from_document(DOCUMENT), Pc(64, 2), Pc(28, 2)
    unmatched = Instruction(category=6, stall=0, duration=50, time=112, pc=Pc(0, 0))
    index.accumulate_wave(wave_of(Instruction(6, 2, 8, 104, late), unmatched, Instruction(6, 0, 4, 120, early)))
    assert (index.line_number(late), index.line_number(early)) == (5, 6)
    assert [counts(index.entries[pc]) for pc in (late, early)] == [(1, 8, 2, 4), (1, 4, 0, 8)]
    assert [index.isa_for_pc(pc) for pc in (Pc(16, 2), early, late, Pc(0, 0))] == [
        ("v_add_f32 v0, v1, v2", 8),
        ("", 36),
        ("", 4),
        None,
    ]
    with pytest.raises(KeyError):
        index.line_number(Pc(1, 1))
    with pytest.raises(OverflowError, match="24 bits"):
        index.accumulate_wave(wave_of(Instruction(6, 1 << 24, 8, 104, late)))


def test_a_document_is_copied_and_written_with_current_counts(tmp_path):
    original = copy.deepcopy(DOCUMENT)
    assert counts(CodeIndex.from_document(original).entries[Pc(16, 2)]) == (5, 0, 1, 2)
    index = CodeIndex.from_document(original, load_counts=False)
    index.accumulate_wave(wave_of(Instruction(6, 1, 4, 100, Pc(16, 2))))
    index.get_or_create(Pc(8, 9)), index.get_or_create(Pc(99, 1))
    index.write_code_json(tmp_path / "code.json")
    index.write_stats_csv(tmp_path / "stats.csv")
    assert original == DOCUMENT
    assert json.loads((tmp_path / "code.json").read_text())["version"] == "kept"
    assert list(CodeIndex.from_code_json(tmp_path / "code.json").entries.values()) == list(
        CodeIndex(index.entries.values()).entries.values()
    )
    assert (tmp_path / "stats.csv").read_bytes().decode().split("\r\n") == [
        "CodeObj,Vaddr,Instruction,Hitcount,Latency,Stall,Idle,Source",
        "2,16,; _k,0,0,0,0,k",
        '2,16,"v_add_f32 v0, v1, v2",1,4,1,0,"a ""b"".hip:3"',
        "2,24,label_0,0,0,0,0,",
        "2,24,s_endpgm,0,0,0,0,",
        "1,99,,0,0,0,0,",
        "9,8,,0,0,0,0,",
        "",
    ]


def test_an_index_is_copied_with_its_counts(parse, index):
    index.accumulate_wave(parse().waves[0])
    for copied in copy.deepcopy(index), pickle.loads(pickle.dumps(index)):
        copied.accumulate_wave(parse().waves[1])
        assert (copied.entries[FIRST].hitcount, index.entries[FIRST].hitcount) == (2, 1)
    assert CodeIndex([])


def test_a_csv_saved_by_a_spreadsheet_reads_the_same_and_a_bad_one_is_named(index, tmp_path):
    path = tmp_path / "saved.csv"
    rows = [f"7;{at:#x};{text};{';'.join(map(str, counts))}" for at, _, text, counts in handmade.PROGRAM]
    path.write_text("\ufeffcodeobj;vaddr;instruction;hitcount;latency;stall;idle\r\n" + "\r\n".join(rows))
    assert CodeIndex.from_stats_csv([path]).entries == index.entries
    path.write_text("Name,Calls\nk,1\n")
    with pytest.raises(ValueError, match="saved.csv: not a stats CSV"):
        CodeIndex.from_stats_csv([path])
    with pytest.raises(FileNotFoundError, match="missing.csv"):
        CodeIndex.from_stats_csv([tmp_path / "missing.csv"])
