//! The table of processors. Its figures are those of LLVM 22's AMDGPU backend.

use crate::matrix::{self, Rate};
use crate::{Accumulators, Capacity, Generation, Processor};

/// Each row is the low byte of an ELF's `e_flags`, LLVM's name, and the model.
pub const PROCESSORS: &[Processor] = &[
    row(0x2c, "gfx900", &VEGA),
    row(0x2d, "gfx902", &VEGA),
    row(0x2e, "gfx904", &VEGA),
    row(0x2f, "gfx906", &VEGA),
    row(0x30, "gfx908", &CDNA1),
    row(0x31, "gfx909", &VEGA),
    row(0x3f, "gfx90a", &CDNA2),
    row(0x32, "gfx90c", &VEGA),
    row(0x40, "gfx940", &CDNA3),
    row(0x4b, "gfx941", &CDNA3),
    row(0x4c, "gfx942", &CDNA3),
    row(0x4f, "gfx950", &CDNA4),
    row(0x33, "gfx1010", &RDNA1),
    row(0x34, "gfx1011", &RDNA1),
    row(0x35, "gfx1012", &RDNA1),
    row(0x42, "gfx1013", &RDNA1),
    row(0x36, "gfx1030", &RDNA2),
    row(0x37, "gfx1031", &RDNA2),
    row(0x38, "gfx1032", &RDNA2),
    row(0x39, "gfx1033", &RDNA2),
    row(0x3e, "gfx1034", &RDNA2),
    row(0x3d, "gfx1035", &RDNA2),
    row(0x45, "gfx1036", &RDNA2),
    row(0x41, "gfx1100", &RDNA3_LARGE),
    row(0x46, "gfx1101", &RDNA3_LARGE),
    row(0x47, "gfx1102", &RDNA3),
    row(0x44, "gfx1103", &RDNA3),
    row(0x43, "gfx1150", &RDNA3),
    row(0x4a, "gfx1151", &RDNA3_LARGE),
    row(0x55, "gfx1152", &RDNA3),
    row(0x58, "gfx1153", &RDNA3),
    row(0x48, "gfx1200", &RDNA4),
    row(0x4e, "gfx1201", &RDNA4),
    row(0x49, "gfx1250", &GFX1250),
    row(0x5a, "gfx1251", &GFX1251),
    row(0x51, "gfx9-generic", &VEGA),
    row(0x5f, "gfx9-4-generic", &CDNA3_OR_4),
    row(0x52, "gfx10-1-generic", &RDNA1),
    row(0x53, "gfx10-3-generic", &RDNA2),
    row(0x54, "gfx11-generic", &RDNA3),
    row(0x59, "gfx12-generic", &RDNA4),
];

const fn row(machine: u8, name: &'static str, model: &'static Model) -> Processor {
    Processor { machine, name, model }
}

/// What processors of one design share.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Model {
    pub generation: Generation,
    pub capacity: Option<Capacity>,
    pub accumulators: Accumulators,
    /// The matrix rates that it has besides those of its generation.
    pub own_matrix_rates: &'static [Rate],
    /// Whether the matrix rates of its generation hold for it.
    pub has_generation_rates: bool,
}

const VEGA_UNIT: Capacity = Capacity {
    simds: 4,
    wave_slots: 10,
    vector_registers: 256,
    register_block: 4,
    scalar_registers: Some(800),
    lds_bytes: 64 << 10,
    lds_block: 512,
};
const CDNA2_UNIT: Capacity = Capacity { wave_slots: 8, vector_registers: 512, register_block: 8, ..VEGA_UNIT };
const CDNA4_UNIT: Capacity = Capacity { lds_bytes: 160 << 10, lds_block: 1280, ..CDNA2_UNIT };

const RDNA1_UNIT: Capacity = Capacity {
    simds: 4,
    wave_slots: 20,
    vector_registers: 1024,
    register_block: 8,
    scalar_registers: None,
    lds_bytes: 128 << 10,
    lds_block: 512,
};
const RDNA2_UNIT: Capacity = Capacity { wave_slots: 16, register_block: 16, ..RDNA1_UNIT };
/// With half as many vector registers again.
const RDNA3_LARGE_UNIT: Capacity = Capacity { vector_registers: 1536, register_block: 24, ..RDNA2_UNIT };

const VEGA: Model = model(Generation::Gfx9, Some(VEGA_UNIT));
const CDNA1: Model = Model { accumulators: Accumulators::Separate, ..VEGA };
const CDNA2: Model = Model { capacity: Some(CDNA2_UNIT), accumulators: Accumulators::Unified, ..VEGA };
const CDNA3: Model = Model { own_matrix_rates: matrix::CDNA3, ..CDNA2 };
const CDNA4: Model = Model { capacity: Some(CDNA4_UNIT), own_matrix_rates: matrix::CDNA4, ..CDNA2 };
const CDNA3_OR_4: Model = Model { capacity: None, ..CDNA2 };
const RDNA1: Model = model(Generation::Gfx10, Some(RDNA1_UNIT));
const RDNA2: Model = model(Generation::Gfx10, Some(RDNA2_UNIT));
const RDNA3: Model = model(Generation::Gfx11, Some(RDNA2_UNIT));
const RDNA3_LARGE: Model = model(Generation::Gfx11, Some(RDNA3_LARGE_UNIT));
const RDNA4: Model = model(Generation::Gfx12, Some(RDNA3_LARGE_UNIT));
const GFX1250: Model = model(Generation::Gfx1250, None);
/// LLVM 22 schedules it as gfx1250, but later versions give it a model of its own, so its matrix rates are unknown.
const GFX1251: Model = Model { has_generation_rates: false, ..GFX1250 };

const fn model(generation: Generation, capacity: Option<Capacity>) -> Model {
    Model {
        generation,
        capacity,
        accumulators: Accumulators::Absent,
        own_matrix_rates: &[],
        has_generation_rates: true,
    }
}
