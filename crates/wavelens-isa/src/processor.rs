//! The GPUs, and the generations that they fall into.

use std::fmt;

/// A GPU generation, which is all that a trace or a listing tells.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Generation {
    /// Vega and CDNA.
    Gfx9,
    /// RDNA 1 and 2.
    Gfx10,
    /// RDNA 3.
    Gfx11,
    /// RDNA 4 and gfx1250.
    Gfx12,
}

impl Generation {
    /// The generation with this major version, from 9 to 12.
    pub fn from_major(major: u32) -> Option<Self> {
        [Self::Gfx9, Self::Gfx10, Self::Gfx11, Self::Gfx12].into_iter().find(|generation| generation.major() == major)
    }

    /// The major version.
    pub fn major(self) -> u32 {
        9 + self as u32
    }
}

/// A GPU that code is compiled for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Processor {
    machine: u8,
    name: &'static str,
}

/// The low byte of `e_flags`, and LLVM's name.
#[rustfmt::skip]
const PROCESSORS: [(u8, &str); 40] = [
    (0x2c, "gfx900"), (0x2d, "gfx902"), (0x2e, "gfx904"), (0x2f, "gfx906"), (0x30, "gfx908"), (0x31, "gfx909"),
    (0x3f, "gfx90a"), (0x32, "gfx90c"), (0x40, "gfx940"), (0x4b, "gfx941"), (0x4c, "gfx942"), (0x4f, "gfx950"),
    (0x33, "gfx1010"), (0x34, "gfx1011"), (0x35, "gfx1012"), (0x42, "gfx1013"),
    (0x36, "gfx1030"), (0x37, "gfx1031"), (0x38, "gfx1032"), (0x39, "gfx1033"), (0x3e, "gfx1034"), (0x3d, "gfx1035"),
    (0x45, "gfx1036"),
    (0x41, "gfx1100"), (0x46, "gfx1101"), (0x47, "gfx1102"), (0x44, "gfx1103"),
    (0x43, "gfx1150"), (0x4a, "gfx1151"), (0x55, "gfx1152"), (0x58, "gfx1153"),
    (0x48, "gfx1200"), (0x4e, "gfx1201"), (0x49, "gfx1250"),
    (0x51, "gfx9-generic"), (0x5f, "gfx9-4-generic"), (0x52, "gfx10-1-generic"), (0x53, "gfx10-3-generic"),
    (0x54, "gfx11-generic"), (0x59, "gfx12-generic"),
];

impl Processor {
    /// Every processor that is known.
    pub fn all() -> impl Iterator<Item = Self> {
        PROCESSORS.into_iter().map(|(machine, name)| Self { machine, name })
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
    pub fn machine(self) -> u8 {
        self.machine
    }

    /// LLVM's name, such as `gfx942`.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// The generation.
    pub fn generation(self) -> Generation {
        match self.name.get(3..5) {
            Some("10") => Generation::Gfx10,
            Some("11") => Generation::Gfx11,
            Some("12") => Generation::Gfx12,
            _ => Generation::Gfx9,
        }
    }

    /// Whether vector and accumulation registers are allocated together, from one file of 512.
    pub fn has_unified_registers(self) -> bool {
        matches!(self.name, "gfx90a" | "gfx940" | "gfx941" | "gfx942" | "gfx950" | "gfx9-4-generic")
    }
}

impl fmt::Display for Processor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}
