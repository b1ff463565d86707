//! gfx9 bytes to timed tokens.

use super::token::{HEADER_BYTES, TICK, TIMESTAMP_VALUE, Token, kind, misc};
use crate::bits::word_at;
use crate::report::Flow;
use crate::{Cycles, Fault, Rules, Source, TraceReport, pipeline};

/// How far past its window a scan may read, and how many unused entries it may write.
pub const SLACK: usize = 80;

/// The four bytes from the start of a token, and its time.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C)]
pub struct TimedWord {
    pub word: u32,
    pub time: u32,
}

/// The tokens of one window, without those that only move the clock.
///
/// A TIMESTAMP here stands for a correction of the clock: its entry in `long` is the new `base`.
#[derive(Debug, Default)]
pub struct Tokens {
    /// The window's offset in bytes.
    pub offset: u64,
    /// The time from which those of the tokens count.
    pub base: Cycles,
    /// How many entries of `room` are in use.
    pub count: usize,
    pub room: Vec<TimedWord>,
    /// The whole of each token that is longer than four bytes.
    pub long: Vec<u64>,
}

impl Tokens {
    fn restart(&mut self, offset: u64, base: Cycles, bytes: usize) {
        self.offset = offset;
        self.base = base;
        self.count = 0;
        self.long.clear();
        self.room.resize(self.room.len().max(bytes / 2 + SLACK), TimedWord::default());
    }

    fn push(&mut self, word: u32, time: u32) {
        self.room[self.count] = TimedWord { word, time };
        self.count += 1;
    }
}

/// A place among [`Tokens`].
#[derive(Debug)]
pub struct Reader<'a> {
    /// The tokens to come.
    pub rest: std::slice::Iter<'a, TimedWord>,
    /// The time from which theirs count.
    pub base: Cycles,
    long: std::slice::Iter<'a, u64>,
}

impl<'a> Reader<'a> {
    pub fn new(tokens: &'a Tokens) -> Self {
        Self { rest: tokens.room[..tokens.count].iter(), base: tokens.base, long: tokens.long.iter() }
    }

    /// The whole of the token that was last taken from `rest`, and its time. `None` for a correction of the clock,
    /// which it follows.
    #[inline]
    pub fn complete(&mut self, TimedWord { word, time }: TimedWord) -> Option<(u64, Cycles)> {
        let start = Token(word.into());
        let token = if start.bytes() > 4 { self.long.next().copied().unwrap_or_default() } else { start.0 };
        if start.kind() == kind::TIMESTAMP {
            self.base = token as Cycles;
            return None;
        }
        Some((token, self.base + Cycles::from(time)))
    }
}

/// Scans a run of common tokens: the bytes, where to stop, the cycles so far. Returns the bytes that it took.
pub type RunScanner = fn(&[u8], usize, &mut u32, &mut Tokens) -> usize;

#[derive(Debug)]
pub struct Scanner {
    window: usize,
    rules: Rules,
    scan_run: Option<RunScanner>,
    offset: u64,
    /// The clock is `base + elapsed`.
    base: Cycles,
    elapsed: u32,
    /// What the hardware's absolute clock read when ours read 0.
    origin: Cycles,
    /// The offset of the token that the last TIME_RESET used up.
    struck: Option<u64>,
    cut_token: Option<u64>,
}

impl Scanner {
    pub fn new(rules: Rules, window: usize, plain: bool) -> Self {
        #[cfg(target_arch = "x86_64")]
        let scan_run = super::scan_avx2::detect();
        #[cfg(not(target_arch = "x86_64"))]
        let scan_run = None;
        let scan_run = scan_run.filter(|_| !plain);
        Self {
            window,
            rules,
            scan_run,
            offset: HEADER_BYTES,
            base: 0,
            elapsed: 0,
            origin: 0,
            struck: None,
            cut_token: None,
        }
    }

    /// Copies up to `count` tokens from the end of the window just scanned, but none from before a correction.
    pub fn copy_end(&self, window: &Tokens, count: usize, end: &mut Tokens) {
        let last = &window.room[window.count.saturating_sub(count)..window.count];
        let is_correction = |timed: &TimedWord| Token(timed.word.into()).kind() == kind::TIMESTAMP;
        end.room.clear();
        end.room.extend_from_slice(last.rsplit(is_correction).next().unwrap_or_default());
        end.count = end.room.len();
        end.base = self.base;
    }

    /// Scans up to offset `end`. Returns true if it stopped earlier, just after a TIME_RESET.
    fn scan_to(&mut self, end: u64, source: &mut dyn Source, tokens: &mut Tokens) -> Flow<bool> {
        let start = self.offset;
        let length = (end - self.offset) as usize;
        let bytes = source.window(start, length + SLACK)?;
        let mut at = 0;
        let mut reset = false;
        while at < length && !reset {
            if let Some(scan_run) = self.scan_run {
                at += scan_run(&bytes[at..], length - at, &mut self.elapsed, tokens);
                if at >= length {
                    break;
                }
            }
            let token = Token(word_at(bytes, at));
            let offset = start + at as u64;
            at += token.bytes();
            if at > bytes.len() {
                self.cut_token = Some(offset);
            }
            // Rules 0.1 complete a token that is cut short with zeros.
            if (at <= bytes.len() || self.rules == Rules::V0_1) && self.struck != Some(offset) {
                check_slot(token, offset)?;
                self.elapsed += token.delta();
                reset = token.is_misc(misc::TIME_RESET);
                if !(reset || token.is_misc(misc::TIME) || token.kind() == kind::TIMESTAMP) {
                    if token.bytes() > 4 {
                        tokens.long.push(token.0);
                    }
                    tokens.push(token.0 as u32, self.elapsed);
                }
            }
        }
        self.offset = start + at as u64;
        Ok(reset)
    }

    /// Looks ahead for the partner of a TIME_RESET, and corrects the clock if that is a TIMESTAMP.
    fn reset_time(&mut self, source: &mut dyn Source, tokens: &mut Tokens) -> Flow {
        let Some(partner) = find_partner(source, self.offset, self.rules)? else { return Ok(()) };
        self.struck = Some(partner.offset);
        let Some(stamp) = partner.stamp else { return Ok(()) };
        if self.origin == 0 {
            self.origin = stamp - (self.base + Cycles::from(self.elapsed)) + Cycles::from(TICK);
        }
        if stamp > self.origin {
            self.base = (stamp - self.origin) & !Cycles::from(TICK - 1);
            self.elapsed = 0;
            tokens.long.push(self.base as u64);
            tokens.push(kind::TIMESTAMP.into(), 0);
        }
        Ok(())
    }
}

fn check_slot(token: Token, offset: u64) -> Result<(), Fault> {
    match token.bad_slot() {
        Some(slot) => Err(Fault::NoSuchSlot { offset, slot }),
        None => Ok(()),
    }
}

/// The token that a TIME_RESET uses up: the next TIMESTAMP or TIME_RESET.
struct Partner {
    offset: u64,
    /// The value, if it is a TIMESTAMP.
    stamp: Option<Cycles>,
}

/// Rules 0.1 read only the low 46 bits of a TIMESTAMP, and take them for a signed number.
fn as_signed_46_bits(stamp: Cycles) -> Cycles {
    const UNREAD_BITS: u32 = Cycles::BITS - 46;
    stamp << UNREAD_BITS >> UNREAD_BITS
}

fn find_partner(source: &mut dyn Source, mut offset: u64, rules: Rules) -> Flow<Option<Partner>> {
    let size = source.size();
    while offset < size {
        let token = Token(word_at(source.window(offset, 8)?, 0));
        let next = offset + token.bytes() as u64;
        if next > size && rules != Rules::V0_1 {
            // AMD's decoder takes a token that is cut short for a TIMESTAMP of 0.
            return Ok(Some(Partner { offset, stamp: Some(0) }));
        }
        check_slot(token, offset)?;
        if token.kind() == kind::TIMESTAMP {
            let value = TIMESTAMP_VALUE.of(token.0) as Cycles;
            let stamp = if rules == Rules::V0_1 { as_signed_46_bits(value) } else { value };
            return Ok(Some(Partner { offset, stamp: Some(stamp) }));
        }
        if token.is_misc(misc::TIME_RESET) {
            return Ok(Some(Partner { offset, stamp: None }));
        }
        offset = next;
    }
    Ok(None)
}

impl pipeline::Scanner for Scanner {
    type Tokens = Tokens;

    fn scan(&mut self, source: &mut dyn Source, tokens: &mut Tokens) -> Flow<bool> {
        let end = source.size().min(self.offset + self.window as u64);
        self.base += Cycles::from(std::mem::take(&mut self.elapsed));
        tokens.restart(self.offset, self.base, (end - self.offset) as usize);
        while self.offset < end {
            if self.scan_to(end, source, tokens)? {
                self.reset_time(source, tokens)?;
            }
        }
        Ok(self.offset < source.size())
    }

    fn describe(&self, report: &mut TraceReport) {
        report.cut_token = self.cut_token;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pipeline::Scanner as _;

    #[test]
    fn a_reset_corrects_the_clock_before_its_time_stamp() {
        let mut trace: &[u8] = &[
            0x11, 0x80, 0, 0, 0, 0, 0, 0, // header
            0xf0, 0x2f, // TIME_RESET, 1,020 cycles on
            0x06, 0x00, // WAVE_END
            0x11, 0x00, 0x51, 0x77, 0xf0, 0xcb, 0x90, 0x04, // TIMESTAMP, whose own delta is lost
            0x16, 0x00, // WAVE_END, 4 cycles on
        ];
        let mut tokens = Tokens::default();
        assert!(!Scanner::new(Rules::V0_2, 64, true).scan(&mut trace, &mut tokens).unwrap());
        let found: Vec<_> = tokens.room[..tokens.count].iter().map(|token| (token.word & 15, token.time)).collect();
        assert_eq!((tokens.long, found), (vec![1016], vec![(1, 0), (6, 0), (6, 4)]));
    }
}
