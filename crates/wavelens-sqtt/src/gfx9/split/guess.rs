//! Decoding the instructions of a piece without knowing the state in which the piece before leaves the model.
//!
//! A wave soon forgets its past: after two instructions, its state follows from their tokens alone. So each lane's first
//! tokens, its *head*, are only noted for the model. From there on the guess records a *fragment* of the wave by itself.
//! The phase, which all waves share, is found by running over the end of the piece before.

use std::mem::take;

use crate::gfx9::lanes::{CodeMasks, LANES, Lanes, lane_of_wave};
use crate::gfx9::model::MOST_THREADS;
use crate::gfx9::scan::{Reader, TimedWord, Tokens};
use crate::gfx9::token::{self, SLOTS, Token, inst, issue, kind, misc};
use crate::gfx9::wave::{Edge, Mode, Op, Place};
use crate::{Cycles, Pool, Rules, WaveHeader, with_newer_instructions};

/// How many of a lane's INST tokens its head has at least.
const HEAD_LENGTH: u8 = 2;

/// What the model has to do for a piece, in order.
#[derive(Debug)]
pub enum Step {
    /// A token that is no instruction.
    Token { token: u64, time: Cycles },
    /// A correction of the clock.
    Correction,
    /// In a head: the code of an ISSUE token.
    Issue { lane: u8, code: u32, time: Cycles },
    /// In a head: an INST token, and the phase before and after it.
    Inst { lane: u8, code: u8, time: Cycles, phases: [u8; 2] },
    /// The head is over, and the lane should be at the next of the guess's edges.
    Handover { lane: u8 },
    /// A fragment announces a jump at this position of its own.
    Jump { lane: u8, position: usize },
    /// An INST_PC token came when a fragment had so many records.
    JumpTarget { token: u64, position: usize },
    /// The next of the guess's fragments is over.
    Graft { lane: u8 },
}

/// A piece as decoded under some assumptions, which the model checks before it takes the result.
#[derive(Debug, Default)]
pub struct Guess {
    /// The phase that it assumes at the start, and the one at the end.
    pub phases: [u8; 2],
    /// A bit for each lane that it assumes to begin with a running wave.
    pub running: u64,
    /// And for each that it assumes to begin with none.
    pub vacant: u64,
    pub steps: Vec<Step>,
    pub edges: Vec<Edge>,
    pub fragments: Vec<Place>,
}

/// The piece has something that reaches far back, such as a trap, a context save or a replay, or is damaged.
#[derive(Debug)]
pub struct Unusual;

/// What is the same for all pieces of a trace.
#[derive(Debug, Clone, Copy)]
pub struct Setting<'a> {
    pub rules: Rules,
    pub target_cu: u8,
    pub keeps_timelines: bool,
    pub pool: &'a Pool,
}

pub struct Guesser<'a> {
    setting: Setting<'a>,
    lanes: Lanes,
    /// The lanes whose heads are not over. They stay closed, so that every token of theirs comes here.
    in_head: CodeMasks,
    /// For each lane, the INST tokens in its head.
    head_lengths: [u8; LANES],
}

fn code_mask(lane: usize) -> u32 {
    issue::CODE_MASK << (2 * (lane % 16))
}

fn existing_lanes() -> impl Iterator<Item = usize> {
    (0..LANES).filter(|lane| lane % 16 < usize::from(SLOTS))
}

impl<'a> Guesser<'a> {
    pub fn new(setting: Setting<'a>) -> Self {
        Self { setting, lanes: Lanes::new(setting.rules, false), in_head: [0; 4], head_lengths: [0; LANES] }
    }

    /// Fills `guess` for `piece`. `lead_in` is the end of the piece before, and `phase` one that held not long ago.
    pub fn guess(&mut self, lead_in: &Tokens, piece: &Tokens, phase: u8, guess: &mut Guess) -> Result<(), Unusual> {
        self.lead_in(lead_in, phase);
        guess.clear(self.setting.pool);
        guess.phases[0] = self.lanes.phase;

        let mut reader = Reader::new(piece);
        while let Some(other) = self.run(&mut reader.rest, reader.base) {
            if let Some((token, time)) = reader.complete(other) {
                self.act(token, time, guess)?;
            } else {
                self.lanes.catch_up();
                guess.steps.push(Step::Correction);
            }
        }
        for lane in existing_lanes() {
            self.end_fragment(lane, guess);
        }
        guess.phases[1] = self.lanes.phase;
        Ok(())
    }

    fn run(&mut self, tokens: &mut std::slice::Iter<'_, TimedWord>, base: Cycles) -> Option<TimedWord> {
        let in_head = self.in_head;
        with_newer_instructions(
            #[inline(always)]
            || self.lanes.run(tokens, base, &in_head),
        )
    }

    /// Brings the phase, and the issues that wait, to where they probably are when the piece begins.
    fn lead_in(&mut self, lead_in: &Tokens, phase: u8) {
        self.in_head = [0; 4];
        for lane in existing_lanes() {
            self.open(lane, lead_in.base);
        }
        // At first, INST tokens meet the wrong issues, and the overlaps that follow say nothing of the phase.
        let (first, second) = lead_in.room[..lead_in.count].split_at(lead_in.count / 4);
        for tokens in [first, second] {
            self.lanes.phase = phase;
            let mut rest = tokens.iter();
            while let Some(timed) = self.run(&mut rest, lead_in.base) {
                self.act_in_lead_in(timed.word.into(), lead_in.base + Cycles::from(timed.time));
            }
        }
        for lane in existing_lanes() {
            self.lanes.all[lane].settle();
            self.in_head[lane / 16] |= code_mask(lane);
        }
        self.head_lengths = [0; LANES];
    }

    fn act_in_lead_in(&mut self, token: u64, time: Cycles) {
        let restarted = match Token(token).kind() {
            kind::INST => {
                let lane = inst::PLACE.of(token) as usize;
                self.inst(lane, token, time).is_err().then_some(lane)
            }
            kind::WAVE_START | kind::WAVE_END => lane_of_wave(token, self.setting.target_cu),
            _ => None,
        };
        if let Some(lane) = restarted {
            self.open(lane, time);
        }
    }

    /// Begins a wave, in the buffers of the lane's last one if it still has them.
    fn open(&mut self, lane: usize, begin: Cycles) {
        let Setting { rules, keeps_timelines, pool, .. } = self.setting;
        let place = self.lanes.all[lane].settle();
        let header = WaveHeader { simd: (lane / 16) as u8, begin, ..WaveHeader::default() };
        let wave = match place.mode {
            Mode::Empty => pool.open(header, keeps_timelines),
            _ => take(&mut place.wave).reused(header, keeps_timelines),
        };
        place.open(wave, rules);
    }

    fn is_in_head(&self, lane: usize) -> bool {
        self.in_head[lane / 16] & code_mask(lane) != 0
    }

    fn end_head(&mut self, lane: usize) {
        self.in_head[lane / 16] &= !code_mask(lane);
    }

    fn has_fragment(&self, lane: usize) -> bool {
        !self.is_in_head(lane) && self.lanes.all[lane].place.mode != Mode::Empty
    }

    fn end_fragment(&mut self, lane: usize, guess: &mut Guess) {
        if self.has_fragment(lane) {
            guess.fragments.push(take(self.lanes.all[lane].settle()));
            guess.steps.push(Step::Graft { lane: lane as u8 });
        }
    }

    fn act(&mut self, token: u64, time: Cycles, guess: &mut Guess) -> Result<(), Unusual> {
        match Token(token).kind() {
            kind::ISSUE => self.issue_with_heads(token, time, guess),
            kind::INST => self.noted_inst(token, time, guess)?,
            kind::INST_PC if self.has_fragment(inst::PLACE.of(token) as usize) => {
                let position = self.lanes.all[inst::PLACE.of(token) as usize].settle().wave.records.len();
                guess.steps.push(Step::JumpTarget { token, position });
            }
            _ if Token(token).is_misc(misc::SAVE_CONTEXT) => return Err(Unusual),
            other => {
                match (other, lane_of_wave(token, self.setting.target_cu)) {
                    (kind::WAVE_START, Some(lane)) if token::wave::COUNT.u8(token) <= MOST_THREADS => {
                        self.wave_start(lane, time, guess);
                    }
                    (kind::WAVE_END, Some(lane)) => self.wave_end(lane, guess),
                    _ => {}
                }
                guess.steps.push(Step::Token { token, time });
            }
        }
        Ok(())
    }

    fn issue_with_heads(&mut self, token: u64, time: Cycles, guess: &mut Guess) {
        let (simd, codes) = (issue::SIMD.of(token) as usize, issue::CODES.u32(token));
        self.lanes.issue(simd, codes, time);
        for slot in 0..SLOTS {
            let code = (codes & self.in_head[simd]) >> (2 * slot) & issue::CODE_MASK;
            if code != 0 {
                let lane = 16 * simd as u8 + slot;
                guess.running |= 1 << lane;
                guess.steps.push(Step::Issue { lane, code, time });
            }
        }
    }

    fn inst(&mut self, lane: usize, token: u64, time: Cycles) -> Result<(), Unusual> {
        let (code, rules) = (inst::OP.u8(token), self.setting.rules);
        if matches!(Op::of(code, rules), Op::Trap | Op::Replay(_)) || self.lanes.all[lane].place.mode == Mode::Empty {
            return Err(Unusual);
        }
        self.lanes.inst(lane, code, time, rules).map_err(|_| Unusual)?;
        if !self.is_in_head(lane) {
            self.lanes.reopen(lane);
        }
        Ok(())
    }

    fn noted_inst(&mut self, token: u64, time: Cycles, guess: &mut Guess) -> Result<(), Unusual> {
        let (index, phase) = (inst::PLACE.of(token) as usize, self.lanes.phase);
        let lane = index as u8;
        self.inst(index, token, time)?;
        let jump = self.lanes.all[index].place.wave.anchors.pop();
        if !self.is_in_head(index) {
            guess.steps.extend(jump.map(|jump| Step::Jump { lane, position: jump.position }));
            return Ok(());
        }
        guess.running |= 1 << lane;
        guess.steps.push(Step::Inst { lane, code: inst::OP.u8(token), time, phases: [phase, self.lanes.phase] });
        self.head_lengths[index] = self.head_lengths[index].saturating_add(1);
        let place = &mut self.lanes.all[index].place;
        if self.head_lengths[index] >= HEAD_LENGTH
            && let Some(edge) = place.edge()
        {
            place.begin_fragment();
            guess.edges.push(edge);
            guess.steps.push(Step::Handover { lane });
            self.end_head(index);
            self.lanes.reopen(index);
        }
        Ok(())
    }

    /// As in the model, it does nothing to a lane that holds a wave.
    fn wave_start(&mut self, lane: usize, time: Cycles, guess: &mut Guess) {
        if self.is_in_head(lane) && guess.running & 1 << lane == 0 {
            guess.vacant |= 1 << lane;
            self.end_head(lane);
            self.open(lane, time);
        } else if self.lanes.all[lane].place.mode == Mode::Empty {
            self.open(lane, time);
        }
    }

    fn wave_end(&mut self, lane: usize, guess: &mut Guess) {
        self.end_fragment(lane, guess);
        if self.is_in_head(lane) {
            guess.running |= 1 << lane;
            self.end_head(lane);
            self.setting.pool.recycle(self.lanes.all[lane].place.take());
        }
    }
}

impl Guess {
    fn clear(&mut self, pool: &Pool) {
        self.running = 0;
        self.vacant = 0;
        self.steps.clear();
        self.edges.clear();
        for fragment in self.fragments.drain(..) {
            pool.recycle(fragment.wave);
        }
    }
}
