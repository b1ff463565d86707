"""The export, read with Perfetto's own protobuf definitions."""

from collections import defaultdict

import pytest
from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace, TrackEvent


@pytest.fixture
def export(wavelens, tmp_path):
    """Gives the slices as (the names of the tracks above, name, begin, end, notes), and the counter values."""

    def read(path):
        wavelens("export", path, "--format", "perfetto", "-o", "out.pftrace")
        trace = Trace.FromString((tmp_path / "out.pftrace").read_bytes())
        size = trace.ByteSize()
        trace.DiscardUnknownFields()
        assert trace.ByteSize() == size, "every field is one that Perfetto defines"
        names = {name.iid: name.name for packet in trace.packet for name in packet.interned_data.event_names}
        tracks, stacks, slices, counts = {0: ()}, defaultdict(list), [], []
        for packet in sorted(trace.packet, key=lambda packet: packet.timestamp):
            track, event = packet.track_descriptor, packet.track_event
            if packet.HasField("track_descriptor"):
                tracks[track.uuid] = (*tracks[track.parent_uuid], track.name)
            elif event.type == TrackEvent.TYPE_SLICE_BEGIN:
                notes = {note.name: note.uint_value for note in event.debug_annotations}
                stacks[event.track_uuid].append((names[event.name_iid], packet.timestamp, notes))
            elif event.type == TrackEvent.TYPE_SLICE_END:
                name, begin, notes = stacks[event.track_uuid].pop()
                slices.append((tracks[event.track_uuid], name, begin, packet.timestamp, notes))
            elif event.type == TrackEvent.TYPE_COUNTER:
                counts.append(event.double_counter_value)
        assert not any(stacks.values())
        return slices, counts

    return read


def test_waves_markers_and_occupancy(export, marked_run):
    slices, counts = export(marked_run)
    waves = [slice for slice in slices if slice[4].keys() == {"cycles"}]
    assert len(waves) == 8
    assert all(end - begin == pytest.approx(notes["cycles"] / 2, abs=20) for _, _, begin, end, notes in waves)
    assert sum(name == "outer" for _, name, *_ in slices) == 8
    assert max(counts) == 4


def test_dispatches_and_copies(export, tmp_path):
    (tmp_path / "1_kernel_trace.csv").write_text(
        "Kind,Agent_Id,Queue_Id,Kernel_Name,Start_Timestamp,End_Timestamp\nKERNEL_DISPATCH,Agent 2,1,add,100,350\n"
    )
    (tmp_path / "1_memory_copy_trace.csv").write_text(
        "Kind,Direction,Source_Agent_Id,Destination_Agent_Id,Start_Timestamp,End_Timestamp\n"
        "MEMORY_COPY,MEMORY_COPY_HOST_TO_DEVICE,Agent 0,Agent 2,20,90\n"
    )
    assert [(tracks[-1], *rest) for tracks, *rest, _ in export(".")[0]] == [
        ("Copies to Agent 2", "HOST_TO_DEVICE", 20, 90),
        ("Kernels on Agent 2, queue 1", "add", 100, 350),
    ]


def test_real_dispatches_add_up_to_the_profilers_total(export, corpus):
    slices, _ = export(corpus / "tables/v3_trace_stats_wave")
    assert sum(end - begin for tracks, _, begin, end, _ in slices if tracks[-1].startswith("Kernels")) == 4_927_545


def test_real_engines_overlap_only_where_their_clocks_are_aligned(export, corpus):
    times = defaultdict(list)
    for tracks, _, begin, end, _ in export(corpus / "traces/gfx950_wave_gemm_32se")[0]:
        times[tracks[1] if tracks[0].startswith("Trace") else "tables"] += [begin, end]
    extents = {engine: (min(all_times), max(all_times)) for engine, all_times in times.items()}
    overlapping = {a for a in extents for b in extents if a != b and extents[a][0] <= extents[b][0] < extents[a][1]}
    assert len(extents) == 33 and overlapping
    assert not any("own clock" in engine or engine == "tables" for engine in overlapping)
