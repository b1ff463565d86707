//! What the analyses need to know of each line of a trace's program.

use wavelens_isa::{Branch, Class, Counter, Increment};
use wavelens_sqtt::{Cycles, LineId, Pc};

use crate::TypedInstruction;

/// Which analysis has to look closer at a line. Most lines are plain, and cost each only this byte.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Plain,
    Unmatched,
    Matrix,
    Producer,
    Wait,
    Branch,
    Barrier,
}

#[derive(Debug, Default)]
pub struct Facts {
    pub pc: Pc,
    pub branch: Option<Branch>,
    pub matrix_cycles: Option<Cycles>,
    pub increments: Vec<Increment>,
    pub waits: Vec<(Counter, u16)>,
}

/// By [`LineId::index`].
#[derive(Debug, Default)]
pub struct Lines {
    roles: Vec<Role>,
    facts: Vec<Facts>,
}

impl Lines {
    pub fn len(&self) -> usize {
        self.roles.len()
    }

    /// Adds the next line. `typed` is `None` where there is no code at `pc`.
    pub fn push(&mut self, pc: Pc, typed: Option<&TypedInstruction>) {
        let Some(TypedInstruction { instruction, matrix_cycles, .. }) = typed else {
            self.roles.push(if self.len() == LineId::UNMATCHED.index() { Role::Unmatched } else { Role::Plain });
            return self.facts.push(Facts { pc, ..Facts::default() });
        };
        let increments: Vec<Increment> = instruction.increments().collect();
        self.roles.push(match instruction.class {
            Class::Matrix => Role::Matrix,
            Class::Wait => Role::Wait,
            Class::Branch => Role::Branch,
            Class::Barrier => Role::Barrier,
            _ if increments.is_empty() => Role::Plain,
            _ => Role::Producer,
        });
        self.facts.push(Facts {
            pc,
            branch: instruction.branch,
            matrix_cycles: matrix_cycles.map(Cycles::from),
            increments,
            waits: instruction.waits().collect(),
        });
    }

    #[inline]
    pub fn role(&self, line: LineId) -> Role {
        self.roles[line.index()]
    }

    #[inline]
    pub fn facts(&self, line: LineId) -> &Facts {
        &self.facts[line.index()]
    }

    #[inline]
    pub fn pc(&self, line: LineId) -> Pc {
        self.facts(line).pc
    }

    /// A table by line, with each line's PC.
    pub fn with_pcs<T>(&self, table: impl IntoIterator<Item = T>) -> impl Iterator<Item = (Pc, T)> {
        self.facts.iter().map(|facts| facts.pc).zip(table).skip(1)
    }
}
