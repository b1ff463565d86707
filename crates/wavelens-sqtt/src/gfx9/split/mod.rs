//! One gfx9 trace on several threads, with exactly the records of one.
//!
//! Each thread in turn scans the next piece, and then decodes its instructions from a [guessed](guess) state. The
//! caller's thread [joins](join) the pieces in order: it checks each guess, and decodes a piece again if that was wrong.
//! When the next piece is not ready, it takes one itself.

mod board;
mod guess;
mod join;

use std::mem::swap;
use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{Mutex, PoisonError};
use std::thread;

use self::board::{Board, Task};
use self::guess::{Guess, Guesser, Setting};
use super::scan::Tokens;
use super::{Model, Scanner};
use crate::outlet::Engine;
use crate::pipeline::{Model as _, Scanner as _};
use crate::report::{Flow, Halt};
use crate::{Pool, Source, Wants};

/// How many tokens of the piece before a guess runs over.
const LEAD_IN: usize = 1024;
/// How many pieces may be under way: so many for each thread, and a few more to bridge a slow one.
const PIECES_A_THREAD: usize = 2;
const SPARE_PIECES: usize = 4;

/// How the pieces of a parse were decoded. Unlike the records, this varies with the threads and from run to run.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct PieceCounts {
    /// From a guess that held.
    pub guessed: u64,
    /// Again, since the guess did not.
    pub redone: u64,
}

#[derive(Default)]
struct Piece {
    number: usize,
    lead_in: Tokens,
    tokens: Tokens,
    /// In the last piece, how the scan ended.
    end: Option<Flow>,
    guess: Guess,
    has_guess: bool,
}

/// Cuts the trace into pieces.
struct Cutter<'a> {
    scanner: Scanner,
    source: &'a mut dyn Source,
    next_number: usize,
    next_lead_in: Tokens,
    is_over: bool,
}

impl Cutter<'_> {
    /// Fills `piece` with the next one, if there is one.
    fn cut(&mut self, piece: &mut Piece) -> bool {
        if self.is_over {
            return false;
        }
        let more = self.scanner.scan(self.source, &mut piece.tokens);
        self.is_over = !matches!(more, Ok(true));
        piece.end = self.is_over.then(|| more.map(drop));
        piece.number = self.next_number;
        self.next_number += 1;
        swap(&mut piece.lead_in, &mut self.next_lead_in);
        self.scanner.copy_end(&piece.tokens, LEAD_IN, &mut self.next_lead_in);
        true
    }
}

/// What the threads share.
struct Work<'a> {
    cutter: Mutex<Cutter<'a>>,
    board: Board<Piece>,
    setting: Setting<'a>,
    /// At the end of the last piece that was joined.
    phase: AtomicU8,
}

impl Work<'_> {
    /// Cuts the next piece, guesses at it, and leaves it on the board.
    fn prepare(&self, mut piece: Piece, guesser: &mut Guesser<'_>) {
        if self.cutter.lock().unwrap_or_else(PoisonError::into_inner).cut(&mut piece) {
            let phase = self.phase.load(Ordering::Relaxed);
            piece.has_guess = guesser.guess(&piece.lead_in, &piece.tokens, phase, &mut piece.guess).is_ok();
            self.board.finish(piece.number, piece);
        }
    }

    fn help(&self) {
        let _closer = self.board.closer();
        let mut guesser = Guesser::new(self.setting);
        while let Some(piece) = self.board.await_spare() {
            self.prepare(piece, &mut guesser);
        }
    }

    fn lead(&self, model: &mut Model, engine: &mut Engine<'_>, counts: &mut PieceCounts) -> Flow {
        let _closer = self.board.closer();
        let mut guesser = Guesser::new(self.setting);
        loop {
            // Only a helper's panic closes the board this early, and the scope passes that on.
            let mut piece = match self.board.await_task().ok_or(Halt::Stopped)? {
                Task::Finished(piece) => piece,
                Task::Spare(piece) => {
                    self.prepare(piece, &mut guesser);
                    continue;
                }
            };
            if piece.has_guess && join::holds(&piece.guess, model, engine.rules) {
                counts.guessed += 1;
                join::take(&mut piece.guess, model, self.setting.pool, engine)?;
            } else {
                counts.redone += 1;
                model.act(&piece.tokens, engine)?;
            }
            self.phase.store(model.lanes.phase, Ordering::Relaxed);
            match piece.end.take() {
                Some(end) => return end,
                None => self.board.give_back(piece),
            }
        }
    }
}

/// A trace, and how to split it.
pub struct Split<'a> {
    /// Its window is a piece.
    pub scanner: Scanner,
    pub source: &'a mut dyn Source,
    pub pool: &'a Pool,
    /// How many threads help the caller's.
    pub helpers: usize,
}

impl Split<'_> {
    pub fn run(self, model: &mut Model, engine: &mut Engine<'_>, counts: &mut PieceCounts) -> Flow {
        let Self { scanner, source, pool, helpers } = self;
        let keeps_timelines = engine.wants.any(Wants::TIMELINES);
        let cutter = Cutter { scanner, source, next_number: 0, next_lead_in: Tokens::default(), is_over: false };
        let work = Work {
            cutter: Mutex::new(cutter),
            board: Board::new(PIECES_A_THREAD * (helpers + 1) + SPARE_PIECES),
            setting: Setting { rules: engine.rules, target_cu: model.target_cu, keeps_timelines, pool },
            phase: AtomicU8::new(model.lanes.phase),
        };
        let flow = thread::scope(|scope| {
            for _ in 0..helpers {
                // Where the system has no more threads to give, the others do the work.
                let _ = thread::Builder::new().spawn_scoped(scope, || work.help());
            }
            work.lead(model, engine, counts)
        });
        work.cutter.into_inner().unwrap_or_else(PoisonError::into_inner).scanner.describe(&mut engine.report);
        flow.and_then(|()| model.finish(engine))
    }
}
