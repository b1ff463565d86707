//! RDNA bytes to timed tokens.
//!
//! AMD's decoder reads the last 16 bytes or so of a trace, the *tail*, by other rules than the *body*. Real traces
//! often stop in the middle of a token, so those rules show in ordinary results.

use std::ops::Range;

use super::order::Tokens;
use super::strides::{BLOCK, Lookup, Measure, OVERHANG, Strides, lookup};
use super::token::{Kind, PackedToken, Shape, Token, shapes};
use crate::bits::{Field, word_at};
use crate::outlet::BATCH;
use crate::report::Flow;
use crate::{Cycles, Fault, Generation, Rules, Source, TraceReport, pipeline, with_newer_instructions};

/// Bytes read beyond a window. It exceeds the tail, so only the last window has one.
const SLACK: usize = 64;
/// Simple tokens are taken in runs up to this many bytes before the end of what was read.
const RUN_MARGIN: usize = 48;
/// Entries that a block's tokens may need: those that are kept are at least a byte long, and one more is written.
const ROOM: usize = (BLOCK + 1).next_power_of_two();
/// Leaves room to add up the times of many waves.
const CLOCK_LIMIT: Cycles = 1 << 54;
/// The low bits of a HEADER token, and their value.
const PREFIX: Field = Field(0, 6);
const HEADER_PREFIX: u64 = 0x11;

/// What a TIMESTAMP token says.
struct TimeStamp {
    /// Whether the value is a reading of the realtime clock, and not cycles to add to the shader clock.
    realtime: bool,
    /// Whether the hardware dropped data before it.
    lost: bool,
    value: u64,
}

impl TimeStamp {
    /// `None` for the types of a gfx10 time stamp that carry neither clock.
    fn of(bits: u64, generation: Generation) -> Option<Self> {
        const GFX10_TYPE: Field = Field(14, 15);
        const GFX10_VALUE: Field = Field(16, 63);
        const GFX11_REALTIME: Field = Field::bit(9);
        const GFX11_VALUE: Field = Field(12, 47);
        const REALTIME: Field = Field::bit(7);
        const LOST: Field = Field::bit(8);
        const VALUE: Field = Field(12, 63);
        match generation {
            Generation::Gfx10 => match GFX10_TYPE.of(bits) {
                1 => Some(Self { realtime: false, lost: false, value: GFX10_VALUE.of(bits) }),
                2 => Some(Self { realtime: true, lost: false, value: GFX10_VALUE.of(bits) }),
                _ => None,
            },
            Generation::Gfx11 => Some(Self {
                realtime: GFX11_REALTIME.is_set(bits),
                lost: LOST.is_set(bits),
                value: GFX11_VALUE.of(bits),
            }),
            _ => Some(Self { realtime: REALTIME.is_set(bits), lost: LOST.is_set(bits), value: VALUE.of(bits) }),
        }
    }
}

/// Positions are in nibbles from the start of the trace.
#[derive(Debug)]
pub struct Scanner {
    generation: Generation,
    rules: Rules,
    shapes: &'static [Shape; 256],
    window: usize,
    plain: bool,
    strides: Box<Strides>,
    measure: Measure,
    lookup: &'static Lookup,
    /// The positions that `strides` are for.
    measured: Range<u64>,
    position: u64,
    end: u64,
    clock: Cycles,
    in_body: bool,
    /// After a START_EXT, until a token begins with a 0 bit.
    extending: bool,
    held: Vec<PackedToken>,
    loss_seen: bool,
    readings: usize,
    cut_token: Option<u64>,
    undefined_tokens: u64,
    first_undefined: Option<u64>,
}

/// Some bytes of the trace, and the position of the first.
#[derive(Clone, Copy)]
pub struct Window<'a> {
    pub bytes: &'a [u8],
    pub start: u64,
}

impl Window<'_> {
    /// The 64 bits from `position`.
    pub fn bits(&self, position: u64) -> u64 {
        let at = ((position - self.start) / 2) as usize;
        match position % 2 {
            0 => word_at(self.bytes, at),
            _ => word_at(self.bytes, at) >> 4 | word_at(self.bytes, at + 8) << 60,
        }
    }
}

impl Scanner {
    pub fn new(generation: Generation, rules: Rules, header: u64, size: u64, window: usize, plain: bool) -> Self {
        let odd_header = PREFIX.of(header) != HEADER_PREFIX;
        Self {
            generation,
            rules,
            shapes: shapes(generation, rules),
            window,
            plain,
            strides: Strides::new(),
            measure: Strides::measure(),
            lookup: lookup(generation, rules, Kind::Timestamp),
            measured: 0..0,
            position: 0,
            end: 2 * size,
            clock: 0,
            in_body: size > if generation == Generation::Gfx1250 { 9 } else { 8 },
            extending: false,
            held: Vec::new(),
            loss_seen: false,
            readings: 0,
            cut_token: None,
            undefined_tokens: odd_header.into(),
            first_undefined: odd_header.then_some(0),
        }
    }

    fn reorders(&self) -> bool {
        self.generation < Generation::Gfx12
    }

    /// Inert tokens have an effect only after a loss or a full batch of clock readings. One that is held acts after
    /// the readings of its cycle, hence the margin.
    fn inert_matters(&self) -> bool {
        self.plain || self.loss_seen || self.readings >= BATCH / 2
    }

    /// Whether a loss still to come could give an inert token an effect, by being raised while the token is held.
    fn inert_may_matter(&self) -> bool {
        self.generation == Generation::Gfx11 && self.rules != Rules::V0_1
    }

    /// The last kind that the model has no use for at present.
    fn last_dropped(&self) -> Kind {
        if self.inert_matters() || self.inert_may_matter() { Kind::Timestamp } else { Kind::Inert }
    }

    /// Takes simple tokens of the body until `stop`, the end of a block, or another token.
    fn scan_run(&mut self, window: Window<'_>, stop: u64, tokens: &mut Tokens) {
        let stop = stop.min(window.start + 2 * window.bytes.len().saturating_sub(RUN_MARGIN) as u64);
        if self.position >= stop {
            return;
        }
        if !self.measured.contains(&self.position) {
            let start = self.position & !1;
            self.lookup = lookup(self.generation, self.rules, self.last_dropped());
            self.measured = start..stop.min(start + 2 * BLOCK as u64);
            let bytes = (self.measured.end - start).div_ceil(2).next_multiple_of(16) as usize + OVERHANG;
            self.strides.bytes[..bytes].copy_from_slice(&window.bytes[(start - window.start) as usize / 2..][..bytes]);
            (self.measure)(bytes, self.lookup, &mut self.strides);
        }
        tokens.make_room(ROOM);
        with_newer_instructions(
            #[inline(always)]
            || self.take_strides(tokens),
        );
    }

    /// No branch depends on the kind of a common token.
    #[inline(always)]
    fn take_strides(&mut self, tokens: &mut Tokens) {
        let stop = ((self.measured.end - self.measured.start) as usize).min(2 * BLOCK);
        let mut at = (self.position - self.measured.start) as usize;
        let mut stamp = self.clock << 8;
        let strides = &*self.strides;
        let steps = &self.lookup.steps;
        let mut count = 0;
        let Some(room) = tokens.room[tokens.count..].first_chunk_mut::<ROOM>() else { return };
        while at < stop {
            let skipped = strides.skipped[at];
            let length = strides.length[at];
            let last = at + usize::from(skipped);
            let mut bits = word_at(&strides.bytes, last / 2) >> (last % 2 * 4);
            stamp += i64::from(strides.cycles[at]) << 8;
            at += usize::from(length);
            if length == skipped {
                let shape = &self.shapes[usize::from(bits as u8)];
                if !shape.simple {
                    break;
                }
                bits |= u64::from(strides.bytes[last / 2 + 8]) << 60 & (last as u64 % 2).wrapping_neg();
                stamp += shape.delta(bits) << 8;
                at += usize::from(shape.bits / 4);
            }
            let [stamp_offset, kept] = steps[usize::from(bits as u8)];
            room[count % ROOM] = PackedToken { stamp: stamp + i64::from(stamp_offset), bits };
            count += kept as usize;
        }
        self.position = self.measured.start + at as u64;
        self.clock = stamp >> 8;
        tokens.count += count;
    }

    /// Takes one token or extension byte of any kind, anywhere. Returns false if the rest is not to be read.
    fn scan_one(&mut self, window: Window<'_>, tokens: &mut Tokens) -> Result<bool, Fault> {
        let start = self.position;
        let bits = window.bits(self.position);
        let shape = self.shapes[usize::from(bits as u8)];
        let is_extension = self.extending && bits & 1 == 1;
        self.position += if is_extension { 2 } else { u64::from(shape.bits / 4) };
        let mut counts_from = start;
        if !is_extension && shape.kind != Kind::Nop {
            if self.position > self.end {
                self.cut_token = Some(start / 2);
                if self.generation == Generation::Gfx12 && self.rules != Rules::V0_1 {
                    return Ok(false);
                }
            }
            self.extending = shape.kind == Kind::StartExt && !self.reorders();
            self.clock += shape.delta(bits);
            let mut token = PackedToken { stamp: (self.clock << 8) + i64::from(shape.stamp_offset), bits }.unpack();
            if shape.kind == Kind::NewPc && self.reads_long_pc_whole(start) {
                token.bits = window.bits(start + 2);
                counts_from += if self.generation == Generation::Gfx12 { 2 } else { 0 };
            }
            self.take(token, start / 2, tokens)?;
        }
        let tail = if self.generation == Generation::Gfx1250 { 34 } else { 32 };
        if !self.in_body || counts_from + tail < self.end {
            return Ok(true);
        }
        self.in_body = false;
        self.release_all(tokens);
        Ok(!(self.reorders() && bits == 0))
    }

    /// A 72-bit NEW_PC has its fields after its first byte. Near the end AMD's decoder forgets to drop that byte.
    fn reads_long_pc_whole(&self, start: u64) -> bool {
        match self.generation {
            Generation::Gfx12 => start + 32 < self.end,
            Generation::Gfx1250 => self.position <= self.end,
            _ => false,
        }
    }

    fn take(&mut self, token: Token, offset: u64, tokens: &mut Tokens) -> Result<(), Fault> {
        if token.kind == Kind::Timestamp {
            self.time_stamp(token.bits, tokens);
            if self.clock >= CLOCK_LIMIT {
                return Err(Fault::ClockOverflow { offset });
            }
        }
        if token.kind == Kind::Undefined {
            self.undefined_tokens += 1;
            self.first_undefined.get_or_insert(offset);
        }
        if token.kind > Kind::Timestamp {
            tokens.push(token.into());
            // The tail acts in runs, each of which ends with the first token of another time.
            if !self.in_body && tokens.first_held().is_some_and(|first| first.time() != token.time) {
                self.release_all(tokens);
            }
        } else if self.generation == Generation::Gfx1250 && !self.in_body {
            tokens.push(Token { time: self.clock, bits: 0, kind: Kind::InertAfterLoss }.into());
        }
        Ok(())
    }

    fn time_stamp(&mut self, bits: u64, tokens: &mut Tokens) {
        let Some(TimeStamp { realtime, lost, value }) = TimeStamp::of(bits, self.generation) else { return };
        if !realtime {
            self.clock += value as Cycles;
        }
        let merges = self.generation == Generation::Gfx1250 || self.in_body != self.reorders();
        let kind = match (realtime, lost) {
            (false, true) => Kind::Loss,
            (true, false) if value != 0 && merges => Kind::MergeRealtime,
            (true, false) if value != 0 => Kind::AppendRealtime,
            _ => return,
        };
        let was_dropped = self.last_dropped();
        self.loss_seen |= lost;
        self.readings += usize::from(realtime);
        if self.last_dropped() != was_dropped {
            self.measured = 0..0;
        }
        if self.clock >= CLOCK_LIMIT {
            return;
        }
        self.release_due(tokens);
        tokens.push_before_held(Token { time: self.clock, bits: value, kind });
    }

    /// Settles the tokens that no later one can overtake.
    fn release_due(&self, tokens: &mut Tokens) {
        if !self.reorders() {
            tokens.release_all();
        } else if self.in_body {
            tokens.sort();
            tokens.release_earlier_cycles();
        }
    }

    fn release_all(&self, tokens: &mut Tokens) {
        if self.reorders() {
            tokens.sort();
        }
        tokens.release_all();
    }

    /// Returns whether more windows follow.
    fn scan_window(&mut self, window: Window<'_>, tokens: &mut Tokens) -> Result<bool, Fault> {
        let is_last = window.start + 2 * window.bytes.len() as u64 == self.end;
        let stop = if is_last { self.end } else { window.start + 2 * self.window as u64 };
        let mut end_marker = true;
        self.measured = 0..0;
        while self.position < stop {
            if !self.plain && !self.extending {
                self.scan_run(window, stop, tokens);
            }
            if self.position < stop && !self.scan_one(window, tokens)? {
                end_marker = !self.reorders();
                break;
            }
        }
        if is_last {
            end_marker &= !self.reorders() || tokens.first_held().is_none();
            self.release_all(tokens);
            if end_marker {
                tokens.push_before_held(Token { time: 0, bits: 0, kind: Kind::Inert });
            }
        }
        Ok(!is_last)
    }
}

impl pipeline::Scanner for Scanner {
    type Tokens = Tokens;

    fn scan(&mut self, source: &mut dyn Source, tokens: &mut Tokens) -> Flow<bool> {
        let offset = self.position / 2;
        tokens.restart(offset, &self.held);
        let bytes = source.window(offset, self.window + SLACK)?;
        let more = self.scan_window(Window { bytes, start: 2 * offset }, tokens);
        if more.is_ok() {
            self.release_due(tokens)
        } else {
            self.release_all(tokens)
        }
        let drop_inert = self.inert_may_matter() && !self.inert_matters();
        tokens.finish(&mut self.held, drop_inert);
        Ok(more?)
    }

    fn describe(&self, report: &mut TraceReport) {
        report.cut_token = self.cut_token;
        report.undefined_tokens = self.undefined_tokens;
        report.first_undefined = self.first_undefined;
    }
}
