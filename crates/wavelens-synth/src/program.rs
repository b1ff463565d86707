//! What simulated waves execute.

use wavelens_isa::{Class, Instruction, mnemonic};
use wavelens_sqtt::{Cycles, Generation, InstructionSource, Pc};

use crate::{LOAD, Random};

/// A number of cycles or trips that may differ between waves and between executions. Plain numbers convert to it.
#[derive(Debug, Clone, Copy, Default)]
pub struct Amount {
    base: u32,
    jitter: u32,
    /// A wave's number in its workgroup, and its own base.
    exception: Option<(usize, u32)>,
}

impl From<u32> for Amount {
    fn from(base: u32) -> Self {
        Self { base, ..Self::default() }
    }
}

impl Amount {
    /// Anything from `least` to `most`, drawn afresh each time.
    pub fn between(least: u32, most: u32) -> Self {
        Self { base: least, jitter: most - least, exception: None }
    }

    /// Gives wave number `wave` of every workgroup another least amount.
    pub fn for_wave(self, wave: usize, amount: u32) -> Self {
        Self { exception: Some((wave, amount)), ..self }
    }

    pub(crate) fn draw(self, wave: usize, random: &mut Random) -> Cycles {
        let base = self.exception.filter(|(number, _)| *number == wave).map_or(self.base, |(_, base)| base);
        Cycles::from(base) + if self.jitter == 0 { 0 } else { random.below(self.jitter as usize + 1) as Cycles }
    }
}

/// The kinds of instruction that a trace tells apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Salu,
    Smem,
    Valu,
    Matrix,
    BufferLoad,
    BufferStore,
    GlobalLoad,
    GlobalStore,
    Flat,
    LdsRead,
    LdsWrite,
    Branch,
    Indirect,
    /// `s_barrier_signal`.
    Signal,
    Barrier,
    /// Reaches no pipe.
    Immediate,
    /// Leaves no token.
    Untraced,
    End,
}

fn starts_with_any(text: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| text.starts_with(prefix))
}

impl Kind {
    fn of(text: &str, class: Class) -> Self {
        if starts_with_any(text, &["s_delay_alu", "s_wait_alu", "s_set_vgpr"]) {
            return Self::Untraced;
        }
        if text.starts_with("s_endpgm") {
            return Self::End;
        }
        if text.starts_with("s_barrier_signal") {
            return Self::Signal;
        }
        if text.starts_with("flat_") {
            return Self::Flat;
        }
        let is_global = starts_with_any(text, &["global_", "scratch_"]);
        match class {
            Class::Matrix => Self::Matrix,
            Class::Valu => Self::Valu,
            Class::Salu => Self::Salu,
            Class::ScalarMemory => Self::Smem,
            Class::VectorLoad if is_global => Self::GlobalLoad,
            Class::VectorLoad => Self::BufferLoad,
            Class::VectorStore if is_global => Self::GlobalStore,
            Class::Lds if starts_with_any(text, &["ds_write", "ds_store"]) => Self::LdsWrite,
            Class::Lds => Self::LdsRead,
            Class::Branch if text.contains("branch") => Self::Branch,
            Class::Branch => Self::Indirect,
            Class::Barrier => Self::Barrier,
            Class::Wait | Class::Delay | Class::Other if text.starts_with("s_") => Self::Immediate,
            _ => Self::BufferStore,
        }
    }
}

/// Where a wave goes after a line. Targets are indices of lines.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Flow {
    Next,
    Loop { head: usize, trips: Amount },
    JumpUnless { target: usize, condition: Amount },
}

impl Flow {
    fn always(target: usize) -> Self {
        Self::JumpUnless { target, condition: Amount::from(0) }
    }
}

/// One instruction, and how long it takes.
#[derive(Debug, Clone)]
pub struct Line {
    pub(crate) text: String,
    pub(crate) source: String,
    pub(crate) address: u64,
    size: u64,
    pub(crate) kind: Kind,
    pub(crate) instruction: Instruction,
    pub(crate) flow: Flow,
    pub(crate) idle: Amount,
    pub(crate) stall: Amount,
    pub(crate) latency: Amount,
    pub(crate) busy: u32,
    pub(crate) data: Option<u32>,
}

impl Line {
    /// Where it is.
    pub fn pc(&self) -> Pc {
        Pc::new(LOAD.code_object, self.address)
    }

    /// Cycles before a wave first tries it. A trace counts those before a wait as part of the wait. By default 0.
    pub fn idle(&mut self, cycles: impl Into<Amount>) -> &mut Self {
        self.idle = cycles.into();
        self
    }

    /// Cycles for which it cannot issue; for a wait, `s_nop` and the like, the least that they wait. By default 0.
    pub fn stall(&mut self, cycles: impl Into<Amount>) -> &mut Self {
        self.stall = cycles.into();
        self
    }

    /// Cycles from its issue until it leaves its counters. By default 400 for vector memory and 64 for the rest.
    pub fn latency(&mut self, cycles: impl Into<Amount>) -> &mut Self {
        self.latency = cycles.into();
        self
    }

    /// Cycles for which its unit takes no other instruction. By default 16 for the matrix unit and a tick for the rest.
    pub fn busy(&mut self, cycles: u32) -> &mut Self {
        self.busy = cycles;
        self
    }
}

/// A kernel for one generation, in the code object of [`LOAD`]. Addresses follow from the order of its lines.
#[derive(Debug, Clone)]
pub struct Program {
    /// The GPUs that it is for.
    pub generation: Generation,
    /// Its symbol.
    pub name: String,
    pub(crate) lines: Vec<Line>,
    source: String,
}

impl Program {
    /// The ELF address of the first line.
    pub const ENTRY: u64 = 0x1900;

    /// A program without lines. The last that is pushed must be `s_endpgm`.
    pub fn new(generation: Generation, name: &str) -> Self {
        Self { generation, name: name.to_owned(), lines: Vec::new(), source: String::new() }
    }

    /// Sets the Source cell of the lines that follow, such as `kernel.hip:12`.
    pub fn source(&mut self, source: &str) -> &mut Self {
        source.clone_into(&mut self.source);
        self
    }

    /// Appends an instruction in LLVM's syntax. A branch that is pushed this way is never taken.
    pub fn push(&mut self, text: &str) -> &mut Line {
        let instruction = Instruction::parse(text, self.generation);
        let kind = Kind::of(text, instruction.class);
        let short = mnemonic(text).ends_with("_e32") || text.starts_with("s_") && kind != Kind::Smem;
        let far = matches!(instruction.class, Class::VectorLoad | Class::VectorStore);
        self.lines.push_mut(Line {
            text: text.to_owned(),
            source: self.source.clone(),
            address: self.next_address(),
            size: if short { 4 } else { 8 },
            kind,
            instruction,
            flow: Flow::Next,
            idle: Amount::default(),
            stall: Amount::default(),
            latency: Amount::from(if far { 400 } else { 64 }),
            busy: if kind == Kind::Matrix { 16 } else { 1 },
            data: None,
        })
    }

    /// Appends `s_mov_b32 m0` and the `s_ttracedata` that writes `value` to the trace, and returns the latter.
    pub fn marker(&mut self, value: u32) -> &mut Line {
        self.push(&format!("s_mov_b32 m0, {value:#x}"));
        let line = self.push("s_ttracedata");
        line.data = Some(value);
        line
    }

    /// Appends a loop whose body runs `trips` times, and at least once. Returns the branch that closes it.
    pub fn repeat(&mut self, trips: impl Into<Amount>, body: impl FnOnce(&mut Self)) -> &mut Line {
        let head = self.lines.len();
        let address = self.next_address();
        body(self);
        let line = self.push(&format!("s_cbranch_scc1 {}", displacement(self.next_address(), address)));
        line.flow = Flow::Loop { head, trips: trips.into() };
        line
    }

    /// Appends a branch that jumps over `body` whenever `condition` comes out as 0.
    pub fn when(&mut self, condition: impl Into<Amount>, body: impl FnOnce(&mut Self)) {
        self.jump_over("s_cbranch_execz", condition.into(), body);
    }

    /// Appends a call through `s_swappc_b64`, and out of line the function, which returns through `s_setpc_b64`.
    pub fn call(&mut self, function: impl FnOnce(&mut Self)) {
        let call = self.lines.len();
        self.push("s_swappc_b64 s[30:31], s[4:5]").flow = Flow::always(call + 2);
        self.jump_over("s_branch", Amount::from(0), |program| {
            function(program);
            program.push("s_setpc_b64 s[30:31]").flow = Flow::always(call + 1);
        });
    }

    /// Each instruction's place, size in bytes and text.
    pub fn instructions(&self) -> impl Iterator<Item = (Pc, u64, &str)> {
        self.lines.iter().map(|line| (line.pc(), line.size, line.text.as_str()))
    }

    fn jump_over(&mut self, branch: &str, condition: Amount, body: impl FnOnce(&mut Self)) {
        let index = self.lines.len();
        let from = self.push(branch).address;
        body(self);
        self.lines[index].text = format!("{branch} {}", displacement(from, self.next_address()));
        self.lines[index].flow = Flow::JumpUnless { target: self.lines.len(), condition };
    }

    fn next_address(&self) -> u64 {
        self.lines.last().map_or(Self::ENTRY, |last| last.address + last.size)
    }
}

/// A branch's operand as LLVM prints it: words from the next instruction, in 16 bits.
fn displacement(branch: u64, target: u64) -> u16 {
    (target.wrapping_sub(branch + 4) >> 2) as u16
}

impl InstructionSource for &Program {
    fn instruction(&mut self, pc: Pc) -> Option<(&[u8], u64)> {
        let line = &self.lines[self.lines.binary_search_by_key(&pc, Line::pc).ok()?];
        Some((line.text.as_bytes(), line.size))
    }
}
