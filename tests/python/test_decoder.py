import pickle
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import handmade
import pytest
import rocprof_trace_decoder as rtd
import wavelens
from handmade import ENTRY, ID, LOAD_ADDRESS, LOAD_SIZE
from rocprof_trace_decoder import Decoder, DecoderError, Pc, RecordType
from rocprof_trace_decoder.bindings import merge_records

TRACE = handmade.trace()


def pcs(records):
    return [instruction.pc for instruction in records.waves[0].instructions]


@pytest.fixture(scope="module")
def other_library(tmp_path_factory):
    library = tmp_path_factory.mktemp("other") / "librocprof-trace-decoder.so"
    headers = handmade.ROOT / "crates/wavelens-capi/prefix/include/rocprof-trace-decoder"
    flags = ["-shared", "-fPIC", f"-I{headers}", f'-DREAL="{wavelens.library_path()}"']
    subprocess.run(["cc", *flags, "-o", library, Path(__file__).with_name("other_decoder.c"), "-ldl"], check=True)
    return library


def test_every_field_of_the_records(parse):
    records, entry = parse(), Pc(ENTRY, ID)
    assert (records.gfxip, records.info, records.realtime_frequency, records.other_simd) == (9, [], None, [])
    assert records.dispatches[1] == rtd.Dispatch(80, 288, 0, 0, 0, 0, 32, 16, 0, 128, 1, 1, 0, 0, entry)
    assert records.events[0] == rtd.Event(40, 0, 7, 0, 0, 1, rtd.EventPayload(ID, ID, ID, 0), 0)
    assert records.occupancy[2] == rtd.Occupancy(entry, 144, 0, 0, 0, 1, 1, 0, 0, 1, 0, 0)
    assert records.shaderdata[1] == rtd.ShaderData(288, 43, 0, 0, 1, 0, 0)
    wave = records.waves[1]
    assert wave == rtd.Wave(0, 0, 1, 0, 0, 64, 0, 0, 64, 144, 292, wave.timeline, wave.instructions)
    assert wave.timeline[2] == rtd.WaveState(rtd.WaveStateType.WAIT, 104)
    assert wave.instructions[2] == rtd.Instruction(rtd.InstCategory.VALU, 8, 12, 264, Pc(ENTRY + 12, ID))
    assert type(wave.instructions[2].category) is int


def test_any_kind_of_input_gives_the_same(parse, index, run_files):
    decoder = Decoder(None)
    for data in bytearray(TRACE), memoryview(b"x" + TRACE)[1:]:
        assert decoder.parse(data, index) == parse()
    assert decoder.parse_file(str(run_files[0]), isa=index) == parse()
    assert decoder.parse_chunks(iter([TRACE, b"", TRACE]), isa=index) == merge_records(parse(), parse())
    assert decoder.parse(b"") == rtd.TraceRecords()
    with pytest.raises(TypeError):
        decoder.parse(str(run_files[0]))


def test_loaded_code_objects_supply_the_instructions(parse, run_files):
    decoder, elf = Decoder(), handmade.code_object()
    for load in [
        lambda: decoder.load_code_object(bytearray(elf), ID, LOAD_ADDRESS, LOAD_SIZE),
        lambda: decoder.load_code_object(str(run_files[1]), ID, LOAD_ADDRESS, LOAD_SIZE),
        lambda: decoder.load_code_object_file(run_files[1], ID, LOAD_ADDRESS, LOAD_SIZE),
        lambda: decoder.load_code_object_data(ID, LOAD_ADDRESS, LOAD_SIZE, elf),
    ]:
        load()
        assert decoder.parse(TRACE) == parse()
        assert pcs(decoder.parse(handmade.trace(markers=False))) == [Pc(LOAD_ADDRESS + at, 0) for at in handmade.COUNTS]
        decoder.unload_code_object(ID)
        assert pcs(decoder.parse(TRACE)) == [Pc(0, 0)] * 4
        assert decoder.parse(TRACE).info == [rtd.DecoderInfo.STITCH_INCOMPLETE]


def test_batches_hold_the_objects_of_the_lists(index):
    seen = []
    records = Decoder().parse(TRACE, index, lambda *batch: seen.append(batch))
    assert seen == records.batches and seen[0] == (RecordType.GFXIP, 9)
    for kind, listed in (RecordType.WAVE, records.waves), (RecordType.EVENT, records.events):
        batched = [record for batch_kind, batch in seen if batch_kind is kind for record in batch]
        assert list(map(id, batched)) == list(map(id, listed)) != []


def test_the_first_exception_of_on_batch_comes_out():
    def fail(kind, value):
        raise LookupError(kind.name)

    with pytest.raises(LookupError, match="GFXIP"):
        Decoder().parse(TRACE, on_batch=fail)


def test_a_failing_provider_means_no_instruction_but_an_interrupt_is_kept(monkeypatch):
    class Failing:
        def __init__(self, error):
            self.error = error

        def isa_for_pc(self, pc):
            raise self.error

    shown = []
    monkeypatch.setattr(sys, "unraisablehook", shown.append)
    assert pcs(Decoder().parse(TRACE, Failing(KeyError()))) == [Pc(0, 0)] * 4
    assert [report.exc_type for report in shown] == [KeyError]
    with pytest.raises(KeyboardInterrupt):
        Decoder().parse(TRACE, Failing(KeyboardInterrupt()))


def test_failures_have_amds_statuses():
    with Decoder() as decoder:
        for status, call in [
            (4, lambda: decoder.parse(b"not a trace at all")),
            (1, lambda: decoder.load_code_object(TRACE, 1, 0, 0)),
            (1, lambda: decoder.unload_code_object(1)),
        ]:
            with pytest.raises(DecoderError, match=f"STATUS_{rtd.DecoderStatus(status).name}$") as caught:
                call()
            assert pickle.loads(pickle.dumps(caught.value)).status == status
    decoder.close()
    for call in lambda: decoder.parse(b""), lambda: decoder.load_code_object(b"", 1, 0, 0):
        with pytest.raises(DecoderError, match="^Decoder handle is closed$") as caught:
            call()
        assert caught.value.status == 3
    assert decoder.info_string(rtd.DecoderInfo.DATA_LOST).startswith("Data Lost")
    assert str(DecoderError(2)) == "rocprof-trace-decoder returned status 2"


def test_a_damaged_trace_gives_records_or_status_4(index):
    decoder, seeded, outcomes = Decoder(), random.Random(1), set()
    for _ in range(500):
        damaged = bytearray(TRACE[: seeded.randrange(1, len(TRACE))])
        damaged[seeded.randrange(len(damaged))] = seeded.randrange(256)
        try:
            repr(decoder.parse(damaged, index))
            outcomes.add(0)
        except DecoderError as error:
            outcomes.add(error.status)
    assert outcomes == {0, 4}


def test_the_rules_come_from_the_environment(parse, monkeypatch):
    monkeypatch.setenv("WAVELENS_RULES", "0.1")
    assert (parse().dispatches, parse().waves[0].instructions[3].duration) == ([], 8)
    monkeypatch.setenv("WAVELENS_RULES", "0.3")
    with pytest.raises(ValueError, match="WAVELENS_RULES"):
        parse()


def test_threads_share_a_decoder(parse):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: parse(), range(40))) == [parse()] * 40


def test_a_library_that_cannot_be_used_is_an_error(tmp_path, monkeypatch):
    (tmp_path / "text.so").write_text("not a library")
    for path in tmp_path / "missing.so", tmp_path / "text.so", tmp_path:
        with pytest.raises(OSError, match=path.name):
            Decoder(path)
    with pytest.raises(AttributeError, match="rocprof_trace_decoder_parse_data"):
        Decoder(wavelens._native.__file__)
    monkeypatch.setenv("ROCPROF_TRACE_DECODER_LIB", str(tmp_path / "missing.so"))
    with pytest.raises(OSError):
        Decoder()


def test_another_library_really_decodes(other_library, parse, index):
    decoder, expected = Decoder(other_library), parse()
    assert decoder.lib_path == str(other_library)
    assert Decoder()._library.is_own and not decoder._library.is_own
    for wave in expected.waves:
        wave.instructions[0].duration += 1
        wave.workgroup_id = 0
    for record in expected.occupancy:
        record.is_ext = 0
    assert decoder.parse(TRACE, index) == expected
    decoder.load_code_object(handmade.code_object(), ID, 0, 0)
    assert decoder.parse(TRACE) == expected
    with pytest.raises(DecoderError, match="the other decoder gave up"):
        decoder.parse(b"not a trace at all")
    assert decoder.status_string(0) == ""


def test_importing_leaves_numpy_out():
    script = (
        "import sys, rocprof_trace_decoder as r, wavelens; r.Decoder(); print('numpy' in sys.modules, r.__version__)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False 0.2.2\n"
