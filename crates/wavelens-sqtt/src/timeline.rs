//! The states that a wave passes through.

use crate::{Cycles, prefetch};

/// What a wave is doing, by AMD's number.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub struct WaveState(pub i32);

impl WaveState {
    /// It has ended.
    pub const EMPTY: Self = Self(0);
    /// It has nothing to issue.
    pub const IDLE: Self = Self(1);
    /// It is issuing instructions.
    pub const EXEC: Self = Self(2);
    /// It is at a wait or a barrier.
    pub const WAIT: Self = Self(3);
    /// It has an instruction that cannot issue.
    pub const STALL: Self = Self(4);
}

/// A stretch of a wave's timeline. Laid out as AMD's `wave_state_t`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Span {
    /// The state.
    pub state: WaveState,
    /// In cycles; it wraps at 32 bits.
    pub duration: i32,
}

impl Span {
    pub(crate) fn new(state: WaveState, cycles: Cycles) -> Self {
        Self { state, duration: cycles as i32 }
    }

    pub(crate) fn lengthen(&mut self, cycles: Cycles) {
        self.duration = self.duration.wrapping_add(cycles as i32);
    }
}

/// A timeline being written. Time in one state is only counted, and becomes a span when the state changes.
#[derive(Debug, Default)]
pub(crate) struct Timeline {
    pub state: WaveState,
    /// The time up to which states are known.
    pub mark: Cycles,
    /// The time up to which they are in `spans`.
    written: Cycles,
    /// Whether anybody wants the spans.
    pub kept: bool,
    pub spans: Vec<Span>,
}

/// All that the future of a flushed timeline depends on.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct TimelineEdge {
    state: WaveState,
    mark: Cycles,
    last_span: Option<WaveState>,
}

impl Timeline {
    pub fn restart(&mut self, begin: Cycles, kept: bool) {
        self.spans.clear();
        self.state = WaveState::IDLE;
        self.mark = begin;
        self.written = begin;
        self.kept = kept;
    }

    /// Credits the time up to `time` to the state held so far, and changes to `state`.
    #[inline(always)]
    pub fn enter(&mut self, state: WaveState, time: Cycles) {
        self.mark = self.mark.max(time);
        if self.kept && state != self.state {
            self.flush();
        }
        self.state = state;
    }

    /// Brings `spans` up to the mark.
    #[inline(always)]
    pub fn flush(&mut self) {
        let cycles = self.mark - std::mem::replace(&mut self.written, self.mark);
        match self.spans.last_mut() {
            Some(last) if last.state == self.state => last.lengthen(cycles),
            _ if self.kept => {
                // Whether a state took no time cannot be predicted, so the span is taken back instead of not written.
                let count = self.spans.len() + usize::from(cycles > 0);
                self.spans.push(Span::new(self.state, cycles));
                self.spans.truncate(count);
                prefetch::beyond(&self.spans);
            }
            _ => {}
        }
    }

    /// Appends a span from `from` to `to` without merging it, wherever the mark was, and moves the mark to `to`.
    #[inline]
    pub fn append(&mut self, state: WaveState, from: Cycles, to: Cycles) {
        self.flush();
        if self.kept {
            self.spans.push(Span::new(state, to - from));
        }
        self.mark = to;
        self.written = to;
    }

    /// Flushes it, and gives its edge if its spans are kept.
    pub fn edge(&mut self) -> Option<TimelineEdge> {
        self.flush();
        let last_span = self.spans.last().map(|span| span.state);
        self.kept.then_some(TimelineEdge { state: self.state, mark: self.mark, last_span })
    }

    /// Keeps of a flushed timeline only its last span, with no length.
    pub fn keep_edge(&mut self) {
        let last = self.spans.pop();
        self.spans.clear();
        self.spans.extend(last.map(|span| Span::new(span.state, 0)));
    }

    /// Goes on from where `fragment` is, which began at this one's edge.
    pub fn graft(&mut self, fragment: &mut Self) {
        self.flush();
        match (self.spans.last_mut(), fragment.spans.split_first()) {
            (Some(last), Some((first, later))) => {
                last.lengthen(first.duration.into());
                self.spans.extend_from_slice(later);
            }
            _ => std::mem::swap(&mut self.spans, &mut fragment.spans),
        }
        self.state = fragment.state;
        self.mark = fragment.mark;
        self.written = fragment.written;
    }

    /// A copy with only its last span.
    pub fn tail(&self) -> Self {
        Self { spans: self.spans.last().copied().into_iter().collect(), ..*self }
    }

    /// Makes a flushed timeline, whose spans are kept, end at `time`, or at its beginning if no span began by then.
    pub fn rewind(&mut self, time: Cycles) {
        let mut end = self.mark;
        while let Some(dropped) = self.spans.pop_if(|last| end - Cycles::from(last.duration) > time) {
            end -= Cycles::from(dropped.duration);
        }
        if let Some(last) = self.spans.last_mut() {
            last.lengthen(time - std::mem::replace(&mut end, time));
        }
        self.mark = end;
        self.written = end;
    }
}
