//! The code that a dispatch ran, with each instruction typed once.

use std::fmt;
use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use rustc_hash::FxHashMap;
use wavelens_core::{Listing, Row};
use wavelens_isa::{Access, Instruction, Processor, matrix_operation};
use wavelens_sqtt::{Batch, Generation, LineId, Pc, Record, Wave};

use crate::class::Group;
use crate::markers::Funcmap;

/// Where a [`Program`] gets its instructions from.
pub trait CodeSource: Send + Sync {
    /// The text and source line at `pc`.
    fn row(&self, pc: Pc) -> Option<Row>;

    /// The processor that a code object runs on.
    fn processor(&self, _code_object: u64) -> Option<Processor> {
        None
    }

    /// The marker table of a code object, which is empty if it has no markers.
    fn funcmap(&self, _code_object: u64) -> Funcmap {
        Funcmap::default()
    }
}

impl CodeSource for Listing {
    fn row(&self, pc: Pc) -> Option<Row> {
        self.get(pc).cloned()
    }
}

/// An instruction of a [`Program`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct TypedInstruction {
    /// Where it is.
    pub pc: Pc,
    /// LLVM's text.
    pub text: String,
    /// `FILE:LINE`, then ` -> FILE:LINE` for each inlined caller.
    pub source: String,
    /// Its class, with waits told apart by their counters.
    pub group: Group,
    /// What it does: its class, where it branches, and the counters that it raises or waits for.
    pub instruction: Instruction,
    /// How long it keeps the matrix unit busy, if it is a matrix instruction whose rate is known.
    pub matrix_cycles: Option<u32>,
    /// What it moves, if it reads or writes vector memory or LDS.
    pub access: Option<Access>,
}

/// The code that a dispatch ran. An instruction is typed when it is first asked for, and all clones share the result.
#[derive(Clone)]
pub struct Program {
    store: Arc<Store>,
    generation: Generation,
    /// By the line ids of the one trace that this clone follows, so that waves need no look-up by address.
    by_line: Vec<OnceLock<Option<Arc<TypedInstruction>>>>,
}

/// What the clones of a [`Program`] share.
struct Store {
    source: Arc<dyn CodeSource>,
    typed: RwLock<FxHashMap<Pc, Arc<TypedInstruction>>>,
}

impl Program {
    /// The program of some code. It is taken to be for `generation` until a trace that it follows says otherwise.
    pub fn new(source: Arc<dyn CodeSource>, generation: Generation) -> Self {
        Self { store: Arc::new(Store { source, typed: RwLock::default() }), generation, by_line: Vec::new() }
    }

    /// The GPU family that it is for.
    pub fn generation(&self) -> Generation {
        self.generation
    }

    /// The instruction at `pc`.
    pub fn at(&self, pc: Pc) -> Option<Arc<TypedInstruction>> {
        self.known(pc).or_else(|| Some(self.add(self.store.source.row(pc)?)))
    }

    /// The group and matrix cycles of a row of the dispatch's listing. Nothing is kept, since a listing is read once.
    pub fn classify(&self, row: &Row) -> (Group, Option<u32>) {
        (Group::of(&Instruction::parse(&row.text, self.generation)), self.matrix_cycles(row))
    }

    /// Each execution in a wave with its instruction, in order. Those that matched no code are left out.
    ///
    /// It is for the program and the wave that [`Analysis::accept`](crate::Analysis::accept) is given together.
    pub fn executions<'a>(&'a self, wave: &'a Wave<'a>) -> impl Iterator<Item = (&'a Record, &'a TypedInstruction)> {
        wave.records.iter().zip(wave.lines).filter_map(|(record, line)| Some((record, self.line(wave, *line)?)))
    }

    fn line(&self, wave: &Wave<'_>, line: LineId) -> Option<&TypedInstruction> {
        if line == LineId::UNMATCHED {
            return None;
        }
        self.by_line.get(line.index())?.get_or_init(|| self.at(wave.pcs[line.index()])).as_deref()
    }

    /// The marker table of a code object, which is empty if it has no markers.
    pub fn funcmap(&self, code_object: u64) -> Funcmap {
        self.store.source.funcmap(code_object)
    }

    /// Keeps up with a trace. Whoever drives an analysis calls it with each batch, before the analysis gets that.
    pub fn follow(&mut self, batch: Batch<'_>) {
        match batch {
            Batch::Generation(generation) => self.generation = generation,
            Batch::Wave(wave) => self.by_line.resize_with(wave.pcs.len(), OnceLock::new),
            _ => {}
        }
    }

    fn known(&self, pc: Pc) -> Option<Arc<TypedInstruction>> {
        self.store.typed.read().unwrap_or_else(PoisonError::into_inner).get(&pc).cloned()
    }

    fn matrix_cycles(&self, row: &Row) -> Option<u32> {
        matrix_operation(&row.text)?.cycles(self.generation, self.store.source.processor(row.pc.code_object))
    }

    fn add(&self, row: Row) -> Arc<TypedInstruction> {
        let matrix_cycles = self.matrix_cycles(&row);
        let Row { pc, text, source, .. } = row;
        let instruction = Instruction::parse(&text, self.generation);
        let group = Group::of(&instruction);
        let access = Access::parse(&text);
        let typed = Arc::new(TypedInstruction { pc, text, source, group, instruction, matrix_cycles, access });
        self.store.typed.write().unwrap_or_else(PoisonError::into_inner).insert(pc, Arc::clone(&typed));
        typed
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Program").field("generation", &self.generation).finish_non_exhaustive()
    }
}
