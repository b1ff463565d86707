//! What the cycles of the path are charged to.

use std::fmt;

use serde::Serialize;
use wavelens_isa::Class;
use wavelens_sqtt::{Cycles, LineId};

/// What the path waited for. It displays as words, and serializes as its [`key`](Self::key).
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// Loads and stores of vector memory.
    VectorMemory,
    /// The local data share.
    Lds,
    /// The scalar cache.
    ScalarMemory,
    /// Matrix instructions.
    Matrix,
    /// Other vector arithmetic.
    Valu,
    /// Scalar arithmetic, branches, delays and all other instructions.
    Scalar,
    /// From the last arrival at a barrier until the waves go on.
    Barrier,
    /// From a wave's end until the next one runs in its place.
    Launch,
    /// Fetching code that the compute unit had not run before.
    Fetch,
}

impl Kind {
    /// Every kind.
    #[rustfmt::skip]
    pub const ALL: [Self; 9] = [
        Self::VectorMemory, Self::Lds, Self::ScalarMemory, Self::Matrix, Self::Valu, Self::Scalar, Self::Barrier,
        Self::Launch, Self::Fetch,
    ];

    /// The kind of an instruction's own cycles.
    pub fn of_class(class: Class) -> Self {
        match class {
            Class::VectorLoad | Class::VectorStore => Self::VectorMemory,
            Class::Lds => Self::Lds,
            Class::ScalarMemory => Self::ScalarMemory,
            Class::Matrix => Self::Matrix,
            Class::Valu => Self::Valu,
            Class::Barrier => Self::Barrier,
            Class::Salu | Class::Branch | Class::Wait | Class::Delay | Class::Other => Self::Scalar,
        }
    }

    /// The kind of one part of an instruction of `class`. Cycles of no instruction are a launch's.
    pub(super) fn of(class: Option<Class>, part: Part) -> Self {
        match class {
            None => Self::Launch,
            Some(_) if part == Part::Fetch => Self::Fetch,
            Some(class) => Self::of_class(class),
        }
    }

    /// Its name in JSON and in a what-if, such as `vector_memory`.
    pub fn key(self) -> &'static str {
        match self {
            Self::VectorMemory => "vector_memory",
            Self::Lds => "lds",
            Self::ScalarMemory => "scalar_memory",
            Self::Matrix => "matrix",
            Self::Valu => "valu",
            Self::Scalar => "scalar",
            Self::Barrier => "barrier",
            Self::Launch => "launch",
            Self::Fetch => "fetch",
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::VectorMemory => "vector memory",
            Self::Lds => "LDS",
            Self::ScalarMemory => "scalar memory",
            Self::Valu => "VALU",
            _ => self.key(),
        })
    }
}

/// Why an instruction held the path.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Part {
    /// A wait waited for its result.
    Latency,
    /// It could not issue, or kept the next operation out of their queue.
    Stall,
    /// It held its wave or its unit.
    Execution,
    /// Its wave tried nothing after it, as after a taken branch.
    Idle,
    /// Its code was not yet there.
    Fetch,
}

impl Part {
    pub(super) const ALL: [Self; 5] = [Self::Latency, Self::Stall, Self::Execution, Self::Idle, Self::Fetch];
}

/// One part of one line of a trace's program, as a small number.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Account(u32);

impl Account {
    /// No instruction has the unmatched line, so launches take its place.
    pub const LAUNCH: Self = Self::new(LineId::UNMATCHED, Part::Idle);

    #[inline]
    pub const fn new(line: LineId, part: Part) -> Self {
        Self(line.0 * Part::ALL.len() as u32 + part as u32)
    }

    pub fn from_index(index: usize) -> Self {
        Self(index as u32)
    }

    /// Accounts are numbered line by line, in the order of [`Part::ALL`].
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn line(self) -> LineId {
        LineId(self.0 / Part::ALL.len() as u32)
    }

    pub fn part(self) -> Part {
        Part::ALL[self.index() % Part::ALL.len()]
    }
}

/// Cycles by account, which cost only as much to read and clear as there are accounts with any.
#[derive(Debug, Default)]
pub(super) struct Sums {
    cycles: Vec<Cycles>,
    used: Vec<Account>,
}

impl Sums {
    /// `cycles` is above 0.
    #[inline]
    pub fn add(&mut self, account: Account, cycles: Cycles) {
        if account.index() >= self.cycles.len() {
            self.cycles.resize(account.index() + 1, 0);
        }
        if self.cycles[account.index()] == 0 {
            self.used.push(account);
        }
        self.cycles[account.index()] += cycles;
    }

    pub fn take(&mut self) -> Vec<(Account, Cycles)> {
        self.used.drain(..).map(|account| (account, std::mem::take(&mut self.cycles[account.index()]))).collect()
    }
}
