//! The dispatches, copies, markers and calls of a run's tables, at the times that the profiler gave them.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::io;

use rustc_hash::FxHashMap;
use wavelens_core::Matcher;
use wavelens_render::perfetto::{Notes, Track, Writer};

use super::PerfettoExport;
use crate::tables::{AgentId, Call, Dispatch, Kind, MemoryCopy, Record, Run, Span, selected};
use crate::{Diagnostic, Error};

const KINDS: &[Kind] = &[Kind::Dispatch, Kind::Copy, Kind::Marker, Kind::Call];
/// A slice that overlaps one in each of this many lanes gets a track to itself.
const MOST_LANES: usize = 64;

/// Slices of one track must nest, so those that overlap go to lanes of one name, which Perfetto shows as one track.
struct Lane {
    track: Track,
    /// Ends by start. The rows of a table come in any order.
    taken: BTreeMap<u64, u64>,
}

impl Lane {
    fn take(&mut self, time: Span) -> Option<Track> {
        // Slices that only touch are kept apart too, since their order in the file would decide how they pair up.
        let is_free = self.taken.range(..=time.end_ns).next_back().is_none_or(|(_, end)| *end < time.start_ns);
        if !is_free {
            return None;
        }
        self.taken.insert(time.start_ns, time.end_ns);
        Some(self.track)
    }
}

struct Tracks<'a, 'w> {
    run: &'a Run,
    writer: &'a mut Writer<'w>,
    export: &'a mut PerfettoExport,
    /// Looked for when the first record without a process id comes.
    only_process: OnceCell<Option<u64>>,
    processes: FxHashMap<Option<u64>, Track>,
    lanes: FxHashMap<(Track, String), Vec<Lane>>,
}

pub(super) fn write(
    run: &Run,
    matcher: &Matcher,
    writer: &mut Writer<'_>,
    export: &mut PerfettoExport,
) -> Result<Vec<Diagnostic>, Error> {
    let mut tracks = Tracks {
        run,
        writer,
        export,
        only_process: OnceCell::new(),
        processes: FxHashMap::default(),
        lanes: FxHashMap::default(),
    };
    selected::for_each(run, matcher, KINDS, |record| {
        tracks.add(&record).map_err(|cause| Error::unwritable(&tracks.export.file, cause))
    })
}

/// The process id of a run in which all records that give one agree. Kernel and copy CSVs give none.
fn only_process(run: &Run) -> Option<u64> {
    let mut processes = BTreeSet::new();
    let read = run.for_each(KINDS, |record| {
        let process = match record {
            Record::Dispatch(dispatch) => dispatch.process,
            Record::Copy(copy) => copy.process,
            Record::Call(call) | Record::Marker(call) => call.process,
            _ => None,
        };
        if processes.len() < 2 {
            processes.extend(process);
        }
        Ok::<(), Error>(())
    });
    // A file that cannot be read fails the export when its turn comes.
    processes.first().copied().filter(|_| read.is_ok() && processes.len() == 1)
}

fn agent(id: Option<AgentId>) -> String {
    match id {
        Some(AgentId::Bare(number)) => format!("Agent {number}"),
        id => id.map_or("GPU".to_owned(), |id| id.to_string()),
    }
}

fn numbered(noun: &str, number: Option<u64>) -> String {
    number.map_or(String::new(), |number| format!(", {noun} {number}"))
}

impl Tracks<'_, '_> {
    fn add(&mut self, record: &Record) -> io::Result<()> {
        let Some(time) = record.time() else {
            self.export.without_times += 1;
            return Ok(());
        };
        match record {
            Record::Dispatch(dispatch) => self.dispatch(dispatch, time),
            Record::Copy(copy) => self.copy(copy, time),
            Record::Marker(marker) => {
                self.export.markers += 1;
                self.call("Markers", marker, time)
            }
            Record::Call(call) => {
                self.export.calls += 1;
                self.call(if call.is_driver_event() { "Driver events" } else { "Calls" }, call, time)
            }
            _ => Ok(()),
        }
    }

    fn dispatch(&mut self, dispatch: &Dispatch, time: Span) -> io::Result<()> {
        self.export.dispatches += 1;
        let notes = [
            ("dispatch", dispatch.id),
            ("correlation", dispatch.correlation),
            ("stream", dispatch.stream),
            ("grid_size", dispatch.grid_size),
            ("workgroup_size", dispatch.workgroup_size),
            ("lds_bytes", dispatch.lds_bytes),
            ("vgprs", dispatch.vgprs),
        ];
        let mut track = format!("Kernels on {}{}", agent(dispatch.agent), numbered("queue", dispatch.queue));
        if dispatch.section > 0 {
            track += &format!(", part {} of the file", dispatch.section + 1);
        }
        self.slice(dispatch.process, track, time, &dispatch.kernel, &notes)
    }

    fn copy(&mut self, copy: &MemoryCopy, time: Span) -> io::Result<()> {
        self.export.copies += 1;
        let notes = [("bytes", copy.bytes), ("correlation", copy.correlation), ("stream", copy.stream)];
        let track = copy.destination.map_or("Copies".to_owned(), |to| format!("Copies to {}", agent(Some(to))));
        self.slice(copy.process, track, time, &copy.direction, &notes)
    }

    fn call(&mut self, what: &str, call: &Call, time: Span) -> io::Result<()> {
        let track = format!("{what}{}", numbered("thread", call.thread));
        self.slice(call.process, track, time, &call.name, &[("correlation", call.correlation)])
    }

    fn slice(&mut self, process: Option<u64>, on: String, time: Span, name: &str, notes: Notes<'_>) -> io::Result<()> {
        let process = process.or_else(|| *self.only_process.get_or_init(|| only_process(self.run)));
        let parent = match self.processes.get(&process) {
            Some(parent) => *parent,
            None => {
                let name = format!("Run {}{}", self.run.name(), numbered("process", process));
                *self.processes.entry(process).or_insert(self.writer.track(None, &name)?)
            }
        };
        let lanes = self.lanes.entry((parent, on.clone())).or_default();
        let track = match lanes.iter_mut().find_map(|lane| lane.take(time)) {
            Some(track) => track,
            None => {
                let lane =
                    Lane { track: self.writer.track(Some(parent), &on)?, taken: [(time.start_ns, time.end_ns)].into() };
                let track = lane.track;
                if lanes.len() < MOST_LANES {
                    lanes.push(lane);
                }
                track
            }
        };
        if time.duration_ns() == 0 {
            return self.writer.instant(track, time.start_ns, name, notes);
        }
        self.writer.begin(track, time.start_ns, name, notes)?;
        self.writer.end(track, time.end_ns)
    }
}
