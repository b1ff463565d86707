//! The lanes of the traced compute unit, and the loop that takes its instructions.

use std::array::from_fn;
use std::sync::OnceLock;

use super::lane::Lane;
use super::scan::TimedWord;
use super::token::{self, Token, inst, issue, kind};
use super::wave::{LostIssue, Mode, Op, Place, lag};
use crate::bits::set_bits;
use crate::{Category, Cycles, Rules};

/// Lanes are numbered by 16 times the SIMD plus the slot.
pub const LANES: usize = 64;

/// The category and lag of each ordinary op, by phase and by an INST token's bits from its SIMD to its op.
type Timings = [[(Category, u8); 128]; 4];

fn timings(rules: Rules) -> &'static Timings {
    static TABLES: [OnceLock<Timings>; 2] = [const { OnceLock::new() }; 2];
    TABLES[usize::from(rules == Rules::V0_1)]
        .get_or_init(|| from_fn(|phase| from_fn(|bits| timing(phase, bits, rules))))
}

fn timing(phase: usize, simd_and_op: usize, rules: Rules) -> (Category, u8) {
    let simd = simd_and_op as u8 % 4;
    let code = simd_and_op as u8 / 4;
    match Op::of(code, rules) {
        Op::Plain(category, lead) => (category, lag(lead, simd, phase as u8)),
        _ => (Category::NONE, 0),
    }
}

pub struct Lanes {
    pub all: Box<[Lane; LANES]>,
    /// AMD's estimate of where the engine is in its four-cycle round: see [`lag`].
    pub phase: u8,
    /// Whether lanes stay closed.
    plain: bool,
    timings: &'static Timings,
}

/// For each SIMD, the bits of an ISSUE token's codes that belong to some chosen lanes.
pub type CodeMasks = [u32; 4];

impl Lanes {
    pub fn new(rules: Rules, plain: bool) -> Self {
        // An array would be made on the stack and copied, which shows in a run of many short traces.
        let all: Box<[Lane]> = (0..LANES).map(|_| Lane::default()).collect();
        Self { all: all.try_into().expect("there are so many"), phase: 15, plain, timings: timings(rules) }
    }

    /// Acts on ISSUE tokens that name no lane of `excepted`, and on the INST tokens that lanes take. Returns the first
    /// other token.
    #[inline(always)]
    pub fn run(
        &mut self,
        tokens: &mut std::slice::Iter<'_, TimedWord>,
        base: Cycles,
        excepted: &CodeMasks,
    ) -> Option<TimedWord> {
        let lanes = &mut *self.all;
        let timings = &self.timings[usize::from(self.phase % 4)];
        let mut rest = tokens.clone();
        let other = loop {
            let Some(timed) = rest.next() else { break None };
            let token = u64::from(timed.word);
            let time = base + Cycles::from(timed.time);
            if Token(token).kind() == kind::ISSUE {
                let (simd, codes) = (issue::SIMD.of(token) as usize, issue::CODES.u32(token));
                if codes & excepted[simd] != 0 {
                    break Some(*timed);
                }
                issue(lanes, simd, codes, time);
                continue;
            }
            let (category, lag) = timings[inst::SIMD_AND_OP.of(token) as usize];
            if Token(token).kind() != kind::INST
                || category == Category::NONE
                || !lanes[inst::PLACE.of(token) as usize].resolve(inst::OP.u8(token), category, lag, time)
            {
                break Some(*timed);
            }
        };
        *tokens = rest;
        other
    }

    /// Acts on the codes of an ISSUE token.
    pub fn issue(&mut self, simd: usize, codes: u32, time: Cycles) {
        issue(&mut self.all, simd, codes, time);
    }

    /// An INST token that its lane did not take. The lane stays closed.
    pub fn inst(&mut self, lane: usize, code: u8, time: Cycles, rules: Rules) -> Result<(), LostIssue> {
        self.all[lane].settle().inst(code, Op::of(code, rules), time, &mut self.phase)
    }

    pub fn reopen(&mut self, lane: usize) {
        if !self.plain {
            self.all[lane].reopen();
        }
    }

    /// Settles the lanes that hold a wave.
    pub fn open_places(&mut self) -> impl Iterator<Item = &mut Place> {
        self.all.iter_mut().filter(|lane| lane.place.mode != Mode::Empty).map(Lane::settle)
    }

    /// Must come before a correction of the clock, which may step back.
    pub fn catch_up(&mut self) {
        for lane in self.all.iter_mut().filter(|lane| lane.place.mode != Mode::Empty) {
            lane.place.catch_up();
        }
    }
}

/// The lane that a WAVE_START or WAVE_END names, if it is on the traced compute unit.
pub fn lane_of_wave(token: u64, target_cu: u8) -> Option<usize> {
    use token::wave::{CU, SH, SIMD, SLOT};
    let is_traced = CU.u8(token) == target_cu && !SH.is_set(token);
    is_traced.then(|| usize::from(16 * SIMD.u8(token) + SLOT.u8(token)))
}

#[inline(always)]
fn issue(lanes: &mut [Lane; LANES], simd: usize, codes: u32, time: Cycles) {
    let lanes = &mut lanes.as_chunks_mut::<16>().0[simd];
    // These masks have the low bit of each slot's code: the odd codes, and the code 2.
    let not_issued = codes & issue::LOW_BITS;
    let issued = codes >> 1 & !codes & issue::LOW_BITS;
    for bit in set_bits(issued) {
        let lane = &mut lanes[bit as usize / 2];
        if !lane.issued(time) {
            lane.issued_out_of_turn(time);
        }
    }
    if not_issued != 0 {
        stall_or_wait(lanes, not_issued, codes, time);
    }
}

#[inline(never)]
fn stall_or_wait(lanes: &mut [Lane; 16], slots: u32, codes: u32, time: Cycles) {
    for bit in set_bits(slots) {
        let lane = &mut lanes[bit as usize / 2];
        if codes >> bit & issue::CODE_MASK == issue::STALLED { lane.stalled(time) } else { lane.immediate(time) }
    }
}
