//! Continuing a wave in another place, which knows only its last record, and joining the two afterwards.

use std::mem::swap;

use super::{Mode, NEVER, OPS, Place, Stalls};
use crate::timeline::TimelineEdge;
use crate::wave::RawWave;
use crate::{Cycles, Record};

/// In a fragment that has had no message of its own.
const NO_MESSAGE: Cycles = Cycles::MIN;
/// A place with more waiting than this is damaged, and not worth a copy.
const LONGEST_TAIL: usize = 256;

/// All that the future records of a wave at rest depend on, but for replays and the time of its last message.
#[derive(Debug, PartialEq, Eq)]
pub struct Edge {
    last: Record,
    stalls: Stalls,
    timeline: Option<TimelineEdge>,
}

impl Place {
    /// Its edge, if the wave runs normally, has a record, and has no issue that waits.
    pub fn edge(&mut self) -> Option<Edge> {
        self.end_if_at_rest()?;
        self.catch_up();
        let last = *self.wave.records.last()?;
        Some(Edge { last, stalls: self.stalls.clone(), timeline: self.wave.timeline.edge() })
    }

    /// Forgets all but its edge. What it records from now on is a fragment.
    pub fn begin_fragment(&mut self) {
        let earlier = self.wave.records.len().saturating_sub(1);
        self.wave.records.drain(..earlier);
        self.wave.timeline.keep_edge();
        self.wave.anchors.clear();
        self.last_seen = [0; OPS];
        self.message_time = NO_MESSAGE;
        self.earliest_wait = NEVER;
    }

    /// Whether `fragment`, which began at this place's edge, was right to know nothing of its last message.
    pub fn agrees_with(&self, fragment: &Self) -> bool {
        self.message_time <= fragment.earliest_wait
    }

    /// The position here of a fragment's first record, which is the edge's if there is one.
    pub fn fragment_offset(&self) -> usize {
        self.wave.records.len().saturating_sub(1)
    }

    /// Goes on from where `fragment` is, which began at this place's edge or with its wave. Returns unused buffers.
    pub fn graft(&mut self, mut fragment: Self) -> RawWave {
        let offset = self.fragment_offset();
        if offset == 0 {
            swap(&mut self.wave.records, &mut fragment.wave.records);
        } else {
            self.wave.records.truncate(offset);
            self.wave.records.extend_from_slice(&fragment.wave.records);
        }
        self.catch_up();
        self.wave.timeline.graft(&mut fragment.wave.timeline);
        self.pending.extend(fragment.pending.iter().map(|position| offset + position));
        for (seen, in_fragment) in self.last_seen.iter_mut().zip(fragment.last_seen) {
            if in_fragment != 0 {
                *seen = in_fragment.wrapping_add(offset as u32);
            }
        }
        if fragment.message_time != NO_MESSAGE {
            self.message_time = fragment.message_time;
        }
        self.first_issue = fragment.first_issue;
        self.last_issue = fragment.last_issue;
        self.stalls = fragment.stalls;
        fragment.wave
    }

    /// A copy on which to try the next few tokens of a wave that runs normally. It has only the records that they reach.
    pub fn tail(&self) -> Option<Self> {
        let records = &self.wave.records;
        let first_waiting = self.pending.iter().take(LONGEST_TAIL).fold(records.len(), |first, at| first.min(*at));
        let offset = first_waiting.saturating_sub(2);
        let waiting = self.pending.len() + self.stalls.later.len() + records.len() - offset;
        if self.mode != Mode::Normal || waiting > LONGEST_TAIL {
            return None;
        }
        let mut wave = RawWave::default();
        wave.header = self.wave.header;
        wave.records = records[offset..].to_vec();
        wave.timeline = self.wave.timeline.tail();
        let pending = self.pending.iter().map(|position| position - offset).collect();
        Some(Self { wave, pending, stalls: self.stalls.clone(), ..*self })
    }
}
