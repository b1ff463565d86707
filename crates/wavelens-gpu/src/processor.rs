//! A processor, and what can be asked of it.

use std::fmt;

use crate::Generation;
use crate::table::{Model, PROCESSORS};

/// A GPU that code is compiled for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Processor {
    pub(crate) machine: u8,
    pub(crate) name: &'static str,
    pub(crate) model: &'static Model,
}

/// What waves compete for: the slots and registers of a SIMD, and the LDS of its unit.
///
/// A unit is a compute unit on gfx9, and a workgroup processor later.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Capacity {
    /// SIMDs a unit.
    pub simds: u32,
    /// The most waves on a SIMD.
    pub wave_slots: u32,
    /// A SIMD's vector registers a lane, for waves of 64 on gfx9 and of 32 later.
    pub vector_registers: u32,
    /// Vector registers are allocated in multiples of this.
    pub register_block: u32,
    /// A SIMD's scalar registers. `None` from gfx10, which has enough for every slot.
    pub scalar_registers: Option<u32>,
    /// Bytes of LDS a unit.
    pub lds_bytes: u32,
    /// LDS is allocated in multiples of this many bytes.
    pub lds_block: u32,
}

/// Where a processor keeps the accumulation registers of matrix instructions.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Accumulators {
    /// It has none.
    Absent,
    /// In a file of their own, as large as that of the other vector registers.
    Separate,
    /// After the other vector registers, in one file.
    Unified,
}

impl Processor {
    /// Every processor that is known.
    pub fn all() -> impl Iterator<Item = Self> {
        PROCESSORS.iter().copied()
    }

    /// The processor with a name such as `gfx942`.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::all().find(|processor| processor.name == name)
    }

    /// The processor that the low byte of an ELF's `e_flags` stands for.
    pub fn from_machine(machine: u8) -> Option<Self> {
        Self::all().find(|processor| processor.machine == machine)
    }

    /// The low byte of `e_flags`.
    #[inline]
    pub fn machine(self) -> u8 {
        self.machine
    }

    /// LLVM's name, such as `gfx942`.
    #[inline]
    pub fn name(self) -> &'static str {
        self.name
    }

    /// The generation.
    #[inline]
    pub fn generation(self) -> Generation {
        self.model.generation
    }

    /// Whether it stands for several GPUs, as `gfx11-generic` does.
    pub fn is_generic(self) -> bool {
        self.name.ends_with("-generic")
    }

    /// What waves compete for. `None` for a generic processor, and where it is not known.
    pub fn capacity(self) -> Option<Capacity> {
        if self.is_generic() { None } else { self.model.capacity }
    }

    /// Where it keeps accumulation registers.
    pub fn accumulators(self) -> Accumulators {
        self.model.accumulators
    }

    /// Whether vector and accumulation registers are allocated together, from one file of 512.
    pub fn has_unified_registers(self) -> bool {
        self.accumulators() == Accumulators::Unified
    }

    /// The vector registers that one block in a kernel descriptor stands for, for waves of `wave_size` lanes.
    ///
    /// The hardware may round further, to [`Capacity::register_block`].
    pub fn descriptor_register_block(self, wave_size: u32) -> u32 {
        match self.generation() {
            Generation::Gfx1250 => 16,
            _ if wave_size == 32 || self.has_unified_registers() => 8,
            _ => 4,
        }
    }
}

impl fmt::Display for Processor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

impl fmt::Debug for Processor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_or_a_machine_finds_one_row() {
        for processor in Processor::all() {
            assert_eq!(Processor::from_name(processor.name()), Some(processor));
            assert_eq!(Processor::from_machine(processor.machine()), Some(processor));
            assert!(processor.name().starts_with(&format!("gfx{}", processor.generation().major())), "{processor}");
        }
    }

    #[test]
    fn gfx1251_is_of_the_generation_of_gfx1250() {
        let processor = Processor::from_machine(0x5a).unwrap();
        assert_eq!(processor.name(), "gfx1251");
        assert_eq!(processor.generation(), Generation::Gfx1250);
    }
}
