//! What the path needs to know of each line of a trace's program.

use std::sync::Arc;

use wavelens_isa::{Class, Counter, Increment};
use wavelens_sqtt::{Cycles, Pc, Wave};

use super::account::Kind;
use crate::{Program, TypedInstruction};

/// What a step can have waited for, besides the step before it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Role {
    /// Nothing that the trace shows.
    #[default]
    Plain,
    /// Anything: there is no code for it.
    Unknown,
    /// The SIMD's vector unit.
    Valu,
    /// Its vector and matrix units.
    Matrix,
    /// The compute unit's queue for vector memory or for LDS.
    Queued,
    /// The wave's earlier operations.
    Wait,
    /// `s_endpgm`, which waits for all of those.
    Exit,
    /// Nothing: the wave reaches a barrier.
    Arrival,
    /// The other waves of its workgroup.
    Departure,
    /// A place on the SIMD.
    Start,
    /// Nothing: the wave is gone.
    End,
}

#[derive(Debug, Clone)]
pub struct Line {
    /// `None` where there is no code.
    pub instruction: Option<Arc<TypedInstruction>>,
    pub role: Role,
    pub kind: Kind,
    pub is_store: bool,
    pub address: u64,
    pub matrix_cycles: Option<Cycles>,
    pub increments: Vec<Increment>,
    pub waits: Vec<(Counter, u16)>,
}

/// By [`wavelens_sqtt::LineId::index`].
pub type Lines = Vec<Line>;

/// Adds the lines that the trace has met since the wave before.
pub fn extend(lines: &mut Lines, program: &Program, wave: &Wave<'_>) {
    for &pc in wave.pcs.iter().skip(lines.len()) {
        lines.push(Line::new(if pc == Pc::NULL { None } else { program.at(pc) }));
    }
}

impl Line {
    fn new(instruction: Option<Arc<TypedInstruction>>) -> Self {
        let mut line = Self {
            instruction: instruction.clone(),
            role: Role::Unknown,
            kind: Kind::Launch,
            is_store: false,
            address: 0,
            matrix_cycles: None,
            increments: Vec::new(),
            waits: Vec::new(),
        };
        if let Some(typed) = instruction {
            line.role = role(&typed);
            line.kind = Kind::of_class(typed.instruction.class);
            line.is_store = typed.access.is_some_and(|access| access.is_store);
            line.address = typed.pc.address;
            line.matrix_cycles = typed.matrix_cycles.map(Cycles::from);
            line.increments = typed.instruction.increments().collect();
            line.waits = match line.role {
                Role::Exit => wait_for_everything().to_vec(),
                _ => typed.instruction.waits().collect(),
            };
        }
        line
    }
}

pub fn wait_for_everything() -> [(Counter, u16); Counter::ALL.len()] {
    Counter::ALL.map(|counter| (counter, 0))
}

fn role(typed: &TypedInstruction) -> Role {
    match typed.instruction.class {
        Class::Valu => Role::Valu,
        Class::Matrix => Role::Matrix,
        Class::VectorLoad | Class::VectorStore | Class::Lds => Role::Queued,
        Class::Wait => Role::Wait,
        Class::Barrier => Role::Arrival,
        Class::Other if typed.text.starts_with("s_endpgm") => Role::Exit,
        _ => Role::Plain,
    }
}
