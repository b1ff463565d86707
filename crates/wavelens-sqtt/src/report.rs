//! What is known of a trace once it has been decoded, and what can go wrong.

use std::io;

use crate::{Cycles, Dispatch, Generation, Load, Pc};

/// Why a trace gave nothing, or could not be read to its end.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Fewer bytes than a header, or a gfx9 header alone.
    #[error("no tokens: the file ends at byte {0}")]
    TooShort(u64),
    /// The first bytes are no header.
    #[error("not a thread trace: the header at byte 0 ({0:#018x}) is of no known GPU")]
    UnknownHeader(u64),
    /// Release 0.1.6 rejects these traces.
    #[error("the header at byte 0 is of gfx1250, which only rules 0.2 decode")]
    NeedsNewerRules,
    /// Reading failed.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Damage after which nothing more can be decoded. Open waves and waiting records are lost, as in AMD's decoder.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    /// A gfx9 token names a wave slot above 9.
    #[error("the token at byte {offset} names wave slot {slot}, and slots end at 9")]
    NoSuchSlot {
        /// The token's offset in bytes.
        offset: u64,
        /// The slot that it names.
        slot: u8,
    },
    /// A gfx9 instruction token belongs to an issue that an earlier token removed.
    #[error("an instruction token at cycle {time}, soon after byte {offset}, has no issue left to belong to")]
    LostIssue {
        /// The offset in bytes of the window that holds the token.
        offset: u64,
        /// The token's time.
        time: Cycles,
    },
    /// A time stamp takes the clock past the limit.
    #[error("the time stamp at byte {offset} takes the clock past the limit of 2^54 cycles")]
    ClockOverflow {
        /// The token's offset in bytes.
        offset: u64,
    },
    /// Waves keep starting and do not end.
    #[error("soon after byte {offset}, more than the limit of 65,536 traced waves have started and not ended")]
    TooManyOpenWaves {
        /// The offset in bytes of the window that holds the token.
        offset: u64,
    },
    /// A wave took a branch to a place for which there is no instruction.
    #[error("a wave took the branch at {branch} to {target}, where the code has no instruction")]
    NoBranchTarget {
        /// The branch.
        branch: Pc,
        /// Where it leads.
        target: Pc,
    },
    /// Under rules 0.1, a gfx9 wave seems to have swapped an instruction with the next, which is not there.
    #[error("a wave does not match the code at {last}, after which the code has no instruction")]
    NoNextInstruction {
        /// The last instruction.
        last: Pc,
    },
}

/// How far a trace was decoded.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Ending {
    /// To its last byte.
    #[default]
    Whole,
    /// Until the sink had enough.
    Stopped,
    /// Until damage.
    Broken(Fault),
}

/// Facts about one trace that hold under either rules, whatever the sink wanted.
#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use = "the trace may have ended early"]
pub struct TraceReport {
    /// The token format.
    pub generation: Generation,
    /// How far it was decoded.
    pub ending: Ending,
    /// The compute unit whose instructions were traced.
    pub traced_cu: u8,
    /// Waves launched on any compute unit.
    pub launches: u64,
    /// How often the hardware reported dropping data.
    pub losses: u64,
    /// The first and last time that it did.
    pub lost_between: Option<(Cycles, Cycles)>,
    /// The offset of a last token that the end of the trace cuts short. This is normal from gfx10.
    pub cut_token: Option<u64>,
    /// How many tokens no GPU writes, which means damage or a foreign file.
    pub undefined_tokens: u64,
    /// The offset of the first of them.
    pub first_undefined: Option<u64>,
    /// The code objects that markers announced and that were still loaded at the end.
    pub loads: Vec<Load>,
    /// The first launch of each entry point, up to 64 of them.
    pub dispatches: Vec<Dispatch>,
}

impl TraceReport {
    /// The report of a trace in which nothing has happened.
    pub fn new(generation: Generation) -> Self {
        Self {
            generation,
            ending: Ending::Whole,
            traced_cu: 0,
            launches: 0,
            losses: 0,
            lost_between: None,
            cut_token: None,
            undefined_tokens: 0,
            first_undefined: None,
            loads: Vec::new(),
            dispatches: Vec::new(),
        }
    }

    pub(crate) fn note_loss(&mut self, time: Cycles) {
        self.losses += 1;
        self.lost_between = Some((self.lost_between.map_or(time, |(first, _)| first), time));
    }

    pub(crate) fn note_dispatch(&mut self, dispatch: Dispatch) {
        if self.dispatches.len() < 64 && self.dispatches.iter().all(|known| known.entry != dispatch.entry) {
            self.dispatches.push(dispatch);
        }
    }
}

/// Why the layers stop before the end of a trace.
#[derive(Debug)]
pub(crate) enum Halt {
    Stopped,
    Fault(Fault),
    Io(io::Error),
}

impl From<Fault> for Halt {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

impl From<io::Error> for Halt {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

/// The result of a step that may end the trace.
pub(crate) type Flow<T = ()> = Result<T, Halt>;
