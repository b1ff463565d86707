use std::collections::BTreeMap;
use std::fs;

use prost::Message;

use super::marked::{HOSTILE, marked_kernel, write_run};
use super::proto::{SLICE_BEGIN, SLICE_END, TracePacket};
use super::refuses;
use crate::harness::Folder;

#[derive(Message)]
struct File {
    #[prost(message, repeated, tag = "1")]
    packets: Vec<TracePacket>,
}

#[derive(Debug)]
struct Slice {
    /// The names of its track and of those above it.
    track: String,
    name: String,
    begin: u64,
    end: u64,
}

/// Exports `run`, and pairs the events as Perfetto does: in the order of time, with a stack for each track.
fn slices(folder: &Folder) -> Vec<Slice> {
    folder.json("export run --format perfetto -o out/trace.pftrace");
    assert_eq!(fs::read_dir(folder.path("out")).unwrap().count(), 1, "no spool is left");
    let mut packets = File::decode(&folder.read("out/trace.pftrace")[..]).unwrap().packets;
    let names: BTreeMap<u64, String> = packets
        .iter_mut()
        .filter_map(|p| p.interned_data.take())
        .map(|d| (d.event_names.iid, d.event_names.name))
        .collect();
    packets.sort_by_key(|packet| packet.timestamp);
    let (mut tracks, mut slices) = (BTreeMap::<u64, (String, Vec<(u64, u64)>)>::new(), Vec::new());
    for TracePacket { timestamp, track_event, track_descriptor, .. } in packets {
        if let Some(track) = track_descriptor {
            let above = track.parent_uuid.map_or("", |parent| &tracks[&parent].0);
            tracks.insert(track.uuid, (format!("{above}/{}", track.name), Vec::new()));
        }
        let Some((time, event)) = timestamp.zip(track_event) else { continue };
        let (track, open) = tracks.get_mut(&event.track_uuid).unwrap();
        if event.r#type == SLICE_BEGIN {
            open.push((time, event.name_iid.unwrap()));
        } else if event.r#type == SLICE_END {
            let (begin, name) = open.pop().unwrap();
            slices.push(Slice { track: track.clone(), name: names[&name].clone(), begin, end: time });
        }
    }
    assert!(tracks.values().all(|(_, open)| open.is_empty()));
    slices
}

fn waves_of(slices: &[Slice], engine: u32) -> Vec<(u64, u64)> {
    let is_wave = |slice: &&Slice| slice.name == HOSTILE && !slice.track.ends_with("markers");
    let own = slices.iter().filter(is_wave).filter(|slice| slice.track.contains(&format!("/Engine {engine}")));
    own.map(|slice| (slice.begin, slice.end)).collect()
}

#[test]
fn engines_with_realtime_records_share_an_axis_in_nanoseconds() {
    let folder = Folder::new();
    let simulated = write_run(&folder.path("run"), &marked_kernel(5), Some(1000));
    let slices = slices(&folder);
    let (waves, cycles) = (waves_of(&slices, 0), simulated.waves[0].end - simulated.waves[0].begin);
    assert_eq!((waves.len(), &waves), (4, &waves_of(&slices, 1)));
    // The simulated shader clock runs at 2 GHz, and a tick of the other is 10 ns.
    assert!((waves[0].1 - waves[0].0).abs_diff(cycles as u64 / 2) <= 20);
    let count = |name: &str, track| slices.iter().filter(|s| s.name == name && s.track.ends_with(track)).count();
    assert_eq!([count("outer", "markers"), count(HOSTILE, "markers"), count("s_waitcnt vmcnt(0)", "")], [8, 40, 40]);
}

#[test]
fn engines_without_them_never_overlap() {
    let folder = Folder::new();
    let simulated = write_run(&folder.path("run"), &marked_kernel(5), None);
    let slices = slices(&folder);
    let [first, second] = [0, 1].map(|engine| waves_of(&slices, engine));
    assert!(first.iter().all(|(_, end)| second.iter().all(|(begin, _)| end < begin)));
    assert_eq!((second[0].1 - second[0].0) as i64, simulated.waves[0].end - simulated.waves[0].begin);
}

#[test]
fn dispatches_that_overlap_or_touch_keep_their_times_in_any_order() {
    let folder = Folder::new();
    let times = [("c", 300, 400), ("b", 150, 350), ("a", 100, 300), ("d", 160, 170)];
    let rows: String =
        times.iter().map(|(name, begin, end)| format!("KERNEL_DISPATCH,{name},{begin},{end}\n")).collect();
    folder.write("run/1_kernel_trace.csv", format!("Kind,Kernel_Name,Start_Timestamp,End_Timestamp\n{rows}"));
    let slices = slices(&folder);
    let found: Vec<_> = slices.iter().map(|slice| (&*slice.name, slice.begin, slice.end)).collect();
    assert_eq!(found, [times[3], times[2], times[1], times[0]]);
}

#[test]
fn counts_alone_are_refused() {
    let folder = Folder::new();
    folder.write("stats.csv", "CodeObj,Vaddr,Instruction,Hitcount,Latency,Stall,Idle\n1,0,s_nop 0,1,4,0,0\n");
    refuses(&folder, "export stats.csv --format perfetto -o out.pftrace", "nothing here has a time");
    assert_eq!(fs::read_dir(folder.root()).unwrap().count(), 1);
}
