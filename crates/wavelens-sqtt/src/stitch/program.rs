//! The lines of the program that a parse has reached, numbered densely.

use rustc_hash::FxHashMap;

use super::class::{Class, Traits, branch_distance};
use super::{InstructionSource, LineId};
use crate::{Generation, Pc, Rules};

#[derive(Debug, Clone, Copy, Default)]
pub struct Line {
    pub traits: Traits,
    /// Whether a record has matched it.
    pub matched: bool,
    pub following: LineId,
    pub target: LineId,
}

/// What the rules did the last time that the cursor stood at a line, for the cases in which they would do it again.
#[derive(Debug, Clone, Copy, Default)]
#[repr(align(32))]
pub struct Shortcut {
    /// One bit for each category that is known to match.
    pub categories: u16,
    /// Whether a VALU record is known to match, with its times corrected.
    pub corrects: bool,
    /// The line that matches, after any that leave no token.
    pub line: LineId,
    /// The cursor afterwards: for any other record, and for a taken branch.
    pub next: [LineId; 2],
    /// For a branch, how often it was not taken, and taken, whether by this shortcut or by the rules.
    pub outcomes: [u64; 2],
}

/// Tables by [`LineId`].
#[derive(Debug)]
pub struct Program {
    pub rules: Rules,
    pub lines: Vec<Line>,
    pub shortcuts: Vec<Shortcut>,
    pcs: Vec<Pc>,
    ids: FxHashMap<Pc, LineId>,
}

impl Program {
    pub fn new(rules: Rules) -> Self {
        let mut program =
            Self { rules, lines: Vec::new(), shortcuts: Vec::new(), pcs: Vec::new(), ids: FxHashMap::default() };
        program.id_of(Pc::NULL);
        program
    }

    /// Makes room for a small kernel. Not done at once, since most engines' traces have no waves.
    pub fn prepare(&mut self) {
        const LINES: usize = 400;
        if self.pcs.capacity() < LINES {
            self.lines.reserve(LINES);
            self.shortcuts.reserve(LINES);
            self.pcs.reserve(LINES);
            self.ids.reserve(LINES);
        }
    }

    pub fn pcs(&self) -> &[Pc] {
        &self.pcs
    }

    pub fn id_of(&mut self, pc: Pc) -> LineId {
        *self.ids.entry(pc).or_insert_with(|| {
            self.lines.push(Line::default());
            self.shortcuts.push(Shortcut::default());
            self.pcs.push(pc);
            LineId(self.pcs.len() as u32 - 1)
        })
    }
}

/// The program, with the means to fetch more of it.
pub struct Code<'a> {
    pub program: &'a mut Program,
    pub generation: Generation,
    source: &'a mut dyn InstructionSource,
}

impl<'a> Code<'a> {
    pub fn new(program: &'a mut Program, generation: Generation, source: &'a mut dyn InstructionSource) -> Self {
        Self { program, generation, source }
    }

    pub fn line(&self, id: LineId) -> Line {
        self.program.lines[id.index()]
    }

    /// Makes sure that the line's text is known.
    #[inline]
    pub fn fetch(&mut self, id: LineId) -> Option<LineId> {
        if self.line(id).traits.class == Class::Missing {
            self.program.lines[id.index()] = self.ask(self.program.pcs[id.index()])?;
        }
        Some(id)
    }

    fn ask(&mut self, pc: Pc) -> Option<Line> {
        let rules = self.program.rules;
        let (text, size) =
            if pc == Pc::NULL && rules == Rules::V0_1 { (&b"s_delay"[..], 4) } else { self.source.instruction(pc)? };
        let traits = Traits::of(text, self.generation, rules);
        let distance = if traits.class == Class::Branch { Some(branch_distance(text)?) } else { None };
        let following = self.program.id_of(Pc::new(pc.code_object, pc.address.wrapping_add(size.max(4))));
        let target = match distance {
            Some(distance) => self.program.id_of(Pc::new(pc.code_object, pc.address.wrapping_add_signed(distance))),
            None => following,
        };
        Some(Line { traits, matched: false, following, target })
    }
}
