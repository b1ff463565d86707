//! Tracks and events as Perfetto's packets.

pub mod proto;

use std::io::{self, Write};

use indexmap::IndexSet;
use prost::Message;
use rustc_hash::FxBuildHasher;

use self::proto::{DebugAnnotation, EventName, InternedData, TracePacket, TrackDescriptor, TrackEvent};

/// Names are written once and then numbered, until this many bytes of them are remembered.
const NAME_BYTES: usize = 64 << 20;

/// A track that has been described.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Track(u64);

/// Numbers that are shown with a slice. Those that are unknown are left out.
pub type Notes<'a> = &'a [(&'a str, Option<u64>)];

/// Writes a Perfetto trace, a packet at a time.
pub struct Writer<'a> {
    out: &'a mut dyn Write,
    buffer: Vec<u8>,
    tracks: u64,
    names: IndexSet<String, FxBuildHasher>,
    name_bytes: usize,
    /// The time of the latest event, in nanoseconds like all times here.
    pub latest: u64,
}

impl<'a> Writer<'a> {
    /// Starts a trace.
    pub fn new(out: &'a mut dyn Write) -> io::Result<Self> {
        let mut writer =
            Self { out, buffer: Vec::new(), tracks: 0, names: IndexSet::default(), name_bytes: 0, latest: 0 };
        writer.packet(TracePacket { sequence_flags: proto::INCREMENTAL_STATE_CLEARED, ..TracePacket::default() })?;
        Ok(writer)
    }

    /// Whether `head` begins as a file does that this writer made, with a packet that holds no data.
    pub fn begins_as_ours(head: &[u8]) -> bool {
        let mut opening = Vec::new();
        Writer::new(&mut opening).is_ok() && head.starts_with(&opening)
    }

    /// A track for slices or for other tracks. It is shown below those of its parent that were made before it.
    pub fn track(&mut self, parent: Option<Track>, name: &str) -> io::Result<Track> {
        self.describe(parent, name, None)
    }

    /// A track for [`Self::count`].
    pub fn counter_track(&mut self, parent: Track, name: &str) -> io::Result<Track> {
        self.describe(Some(parent), name, Some(proto::CounterDescriptor {}))
    }

    /// Begins a slice. Those of one track must nest.
    pub fn begin(&mut self, track: Track, time: u64, name: &str, notes: Notes<'_>) -> io::Result<()> {
        self.named(proto::SLICE_BEGIN, track, time, name, notes)
    }

    /// Marks a moment.
    pub fn instant(&mut self, track: Track, time: u64, name: &str, notes: Notes<'_>) -> io::Result<()> {
        self.named(proto::INSTANT, track, time, name, notes)
    }

    /// Ends the innermost slice of a track.
    pub fn end(&mut self, track: Track, time: u64) -> io::Result<()> {
        self.event(track, time, TrackEvent { r#type: proto::SLICE_END, ..TrackEvent::default() }, None)
    }

    /// Sets a counter from `time` on.
    pub fn count(&mut self, track: Track, time: u64, value: f64) -> io::Result<()> {
        let event = TrackEvent { r#type: proto::COUNTER, double_counter_value: Some(value), ..TrackEvent::default() };
        self.event(track, time, event, None)
    }

    fn describe(
        &mut self,
        parent: Option<Track>,
        name: &str,
        counter: Option<proto::CounterDescriptor>,
    ) -> io::Result<Track> {
        self.tracks += 1;
        let descriptor = TrackDescriptor {
            uuid: self.tracks,
            name: name.to_owned(),
            parent_uuid: parent.map(|parent| parent.0),
            counter,
            child_ordering: proto::EXPLICIT_ORDER,
            sibling_order_rank: self.tracks.try_into().unwrap_or(i32::MAX),
        };
        self.packet(TracePacket { track_descriptor: Some(descriptor), ..TracePacket::default() })?;
        Ok(Track(self.tracks))
    }

    fn named(&mut self, kind: i32, track: Track, time: u64, name: &str, notes: Notes<'_>) -> io::Result<()> {
        // Ids count from 1.
        let mut name_iid = self.names.get_index_of(name).map(|index| index as u64 + 1);
        let mut interned = None;
        if name_iid.is_none() && self.name_bytes < NAME_BYTES {
            self.name_bytes += name.len() + size_of::<(String, u64)>();
            self.names.insert(name.to_owned());
            let iid = self.names.len() as u64;
            name_iid = Some(iid);
            interned = Some(InternedData { event_names: EventName { iid, name: name.to_owned() } });
        }
        let known = notes
            .iter()
            .filter_map(|(name, value)| Some(DebugAnnotation { uint_value: (*value)?, name: (*name).to_owned() }));
        let event = TrackEvent {
            r#type: kind,
            name_iid,
            name: name_iid.is_none().then(|| name.to_owned()),
            debug_annotations: known.collect(),
            ..TrackEvent::default()
        };
        self.event(track, time, event, interned)
    }

    fn event(&mut self, track: Track, time: u64, event: TrackEvent, names: Option<InternedData>) -> io::Result<()> {
        self.latest = self.latest.max(time);
        self.packet(TracePacket {
            timestamp: Some(time),
            track_event: Some(TrackEvent { track_uuid: track.0, ..event }),
            interned_data: names,
            sequence_flags: proto::NEEDS_INCREMENTAL_STATE,
            ..TracePacket::default()
        })
    }

    fn packet(&mut self, packet: TracePacket) -> io::Result<()> {
        self.buffer.clear();
        proto::Trace { packet: TracePacket { trusted_packet_sequence_id: 1, ..packet } }.encode(&mut self.buffer)?;
        self.out.write_all(&self.buffer)
    }
}
