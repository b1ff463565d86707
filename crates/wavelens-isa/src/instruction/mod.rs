//! What an instruction does, as far as the analyses care.

mod counters;
mod matrix;
mod memory;
mod registers;
#[cfg(test)]
mod tests;

pub use counters::{Counter, Increment};
pub use matrix::matrix_operation;
pub use memory::Access;
pub use registers::{RegisterUse, Registers};

use crate::Generation;

/// The kind of work that an instruction does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Class {
    /// MFMA, WMMA and their sparse forms.
    Matrix,
    /// Any other vector arithmetic.
    Valu,
    /// Scalar arithmetic.
    Salu,
    /// A read of vector memory: a load, a sample, a prefetch, or an atomic that returns a value.
    VectorLoad,
    /// A write to vector memory: a store, or an atomic that returns nothing.
    VectorStore,
    /// An operation of the local data share.
    Lds,
    /// An operation of the scalar cache.
    ScalarMemory,
    /// A jump, call or return.
    Branch,
    /// Blocks until other waves arrive: `s_barrier` and `s_barrier_wait`. Signalling a barrier is [`Class::Other`].
    Barrier,
    /// Blocks on memory counters.
    Wait,
    /// Passes time or waits for an ALU: `s_nop`, `s_sleep`, `s_delay_alu`, `s_wait_alu` and the like.
    Delay,
    /// Messages, exports, cache and wave control, and text that is no instruction.
    Other,
}

/// How an instruction changes the program counter.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Branch {
    /// Whether it may fall through.
    pub conditional: bool,
    /// Whether it saves a return address.
    pub call: bool,
    /// In words, from the next instruction. `None` where the target is in a register or is written as a label.
    pub displacement: Option<i16>,
}

impl Branch {
    /// Where the branch at `address` leads.
    pub fn target(self, address: u64) -> Option<u64> {
        address.checked_add_signed(4 + 4 * i64::from(self.displacement?))
    }
}

/// An instruction without its registers. Its name is the [`mnemonic`] of its text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Instruction {
    /// The kind of work.
    pub class: Class,
    /// Set for [`Class::Branch`].
    pub branch: Option<Branch>,
    waits: counters::Waits,
    increments: counters::Increments,
}

impl Instruction {
    /// Reads LLVM's text of an instruction.
    pub fn parse(text: &str, generation: Generation) -> Self {
        let text = Text::new(text);
        let class = text.class();
        Self {
            class,
            branch: (class == Class::Branch).then(|| text.branch()),
            waits: if class == Class::Wait { counters::waits(text, generation) } else { Default::default() },
            increments: counters::increments(text, class, generation),
        }
    }

    /// The counters that a wait names, each with how many operations may stay outstanding.
    pub fn waits(&self) -> impl Iterator<Item = (Counter, u16)> + use<> {
        Counter::ALL.into_iter().zip(self.waits).filter_map(|(counter, value)| Some((counter, value?)))
    }

    /// The counters that an operation increments.
    pub fn increments(&self) -> impl Iterator<Item = Increment> + use<> {
        self.increments.into_iter().flatten()
    }
}

/// The first word of an instruction's text.
pub fn mnemonic(text: &str) -> &str {
    Text::new(text).mnemonic
}

#[derive(Debug, Clone, Copy)]
struct Text<'a> {
    mnemonic: &'a str,
    operands: &'a str,
}

const MATRIX: &[&str] = &["v_mfma", "v_smfma", "v_wmma", "v_swmma"];
const VECTOR_MEMORY: &[&str] =
    &["global_", "scratch_", "flat_", "buffer_", "tbuffer_", "image_", "tensor_", "cluster_"];
const CACHE_CONTROL: &[&str] = &["buffer_inv", "buffer_wb", "buffer_gl", "global_inv", "global_wb"];
#[rustfmt::skip]
const SCALAR_MEMORY: &[&str] = &[
    "s_load", "s_store", "s_buffer_", "s_scratch_", "s_atomic", "s_dcache", "s_gl1_inv", "s_memtime", "s_memrealtime",
    "s_atc_probe", "s_prefetch_", "s_get_waveid",
];
const CALLS: &[&str] = &["s_call_", "s_swappc", "s_swap_pc"];
const CONDITIONAL: &[&str] = &["s_cbranch", "s_subvector_loop"];
const INDIRECT: &[&str] = &["s_setpc", "s_set_pc", "s_add_pc", "s_rfe"];
const DELAYS: &[&str] =
    &["s_nop", "s_sleep", "s_monitor_sleep", "s_delay_alu", "s_wait_alu", "s_waitcnt_depctr", "s_wait_event"];
#[rustfmt::skip]
const CONTROL: &[&str] = &[
    "s_barrier_", "s_get_barrier", "s_wakeup", "s_endpgm", "s_code_end", "s_sendmsg", "s_setprio", "s_sethalt",
    "s_setkill", "s_trap", "s_ttracedata", "s_icache_inv", "s_clause", "s_inst_prefetch", "s_set_inst_prefetch",
    "s_incperflevel", "s_decperflevel", "s_version", "s_set_vgpr_msb", "s_alloc_vgpr",
];

impl<'a> Text<'a> {
    fn new(text: &'a str) -> Self {
        let text = text.trim();
        let (mnemonic, operands) = text.split_once([' ', '\t']).unwrap_or((text, ""));
        Self { mnemonic, operands }
    }

    fn starts(self, prefixes: &[&str]) -> bool {
        prefixes.iter().any(|prefix| self.mnemonic.starts_with(prefix))
    }

    /// Operands and modifiers alike.
    fn words(self) -> impl DoubleEndedIterator<Item = &'a str> {
        self.operands.split([' ', '\t', ',', '&']).filter(|word| !word.is_empty())
    }

    /// The last operand, if it is a 16-bit number.
    fn immediate(self) -> Option<u16> {
        number(self.words().next_back()?)
    }

    fn class(self) -> Class {
        match self.mnemonic.split('_').next() {
            Some("v") if self.starts(MATRIX) => Class::Matrix,
            Some("v") => Class::Valu,
            Some("s") => self.scalar_class(),
            Some("ds" | "lds") => Class::Lds,
            _ if self.starts(CACHE_CONTROL) || !self.starts(VECTOR_MEMORY) => Class::Other,
            _ if self.mnemonic.contains("_atomic") && !self.atomic_returns() => Class::VectorStore,
            _ if self.mnemonic.contains("_store") => Class::VectorStore,
            _ => Class::VectorLoad,
        }
    }

    fn scalar_class(self) -> Class {
        match self.mnemonic {
            "s_barrier" | "s_barrier_wait" => Class::Barrier,
            "s_branch" => Class::Branch,
            _ if self.starts(CONDITIONAL) || self.starts(CALLS) || self.starts(INDIRECT) => Class::Branch,
            _ if self.starts(DELAYS) => Class::Delay,
            _ if self.starts(&["s_wait"]) => Class::Wait,
            _ if self.starts(SCALAR_MEMORY) => Class::ScalarMemory,
            _ if self.starts(CONTROL) => Class::Other,
            _ => Class::Salu,
        }
    }

    /// The bit that asks for the old value is `glc`, on gfx942 and gfx950 `sc0`, and from gfx12 part of `th`.
    fn atomic_returns(self) -> bool {
        self.words().any(|word| matches!(word, "glc" | "sc0") || word.starts_with("th:") && word.ends_with("RETURN"))
    }

    fn branch(self) -> Branch {
        let in_register = self.starts(INDIRECT) || self.starts(&["s_swap", "s_cbranch_g_fork", "s_cbranch_join"]);
        Branch {
            conditional: self.starts(CONDITIONAL),
            call: self.starts(CALLS),
            displacement: self.immediate().filter(|_| !in_register).map(u16::cast_signed),
        }
    }
}

/// A 16-bit field, in hex, decimal or negative decimal.
fn number(word: &str) -> Option<u16> {
    match word.strip_prefix("0x") {
        Some(digits) => u16::from_str_radix(digits, 16).ok(),
        None => word.parse().ok().or_else(|| word.parse().ok().map(i16::cast_unsigned)),
    }
}
