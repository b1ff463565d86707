//! Writers of single tokens.
//!
//! A writer has a time, which `at` sets. Each token is preceded by whatever time tokens bring the stream's clock there.
//! The writers check nothing, so that tests can write what no GPU would.

mod gfx9;
mod rdna;

pub use gfx9::{Gfx9, Issue};
pub use rdna::Rdna;

use wavelens_sqtt::Load;

/// Where a wave runs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    /// 128 times the shader array, plus the compute unit or WGP.
    pub cu: u8,
    /// The SIMD.
    pub simd: u8,
    /// The wave slot.
    pub slot: u8,
}

/// The compute unit, or WGP, that the writers' headers name as traced. From gfx10 the traced SIMD is 0.
pub const TRACED_CU: u8 = 1;

impl Place {
    /// A slot of the traced compute unit.
    pub const fn traced(simd: u8, slot: u8) -> Self {
        Self { cu: TRACED_CU, simd, slot }
    }
}

/// The register writes through which the driver and the profiler speak, which mean the same on every generation.
pub trait Registers {
    /// Writes a compute register of the current queue.
    fn compute_register(&mut self, register: u32, data: u32) -> &mut Self;

    /// Writes a register by its full address.
    fn register(&mut self, address: u32, data: u32) -> &mut Self;

    /// Writes what starts a dispatch.
    fn initiate_dispatch(&mut self) -> &mut Self;

    /// Writes to USERDATA2, the channel of the profiler's markers.
    fn marker(&mut self, word: u32) -> &mut Self {
        self.register(0xC342, word)
    }

    /// Writes the word without which markers mean nothing.
    fn enable_markers(&mut self) -> &mut Self {
        self.marker(u32::from_le_bytes(*b"\0ROC"))
    }

    /// Announces the realtime clock's frequency.
    fn frequency(&mut self, kilohertz: u32) -> &mut Self {
        self.marker(6 | kilohertz << 12)
    }

    /// Announces the cycles between counter samples.
    fn counter_interval(&mut self, cycles: u32) -> &mut Self {
        self.marker(6 | 1 << 8 | cycles << 12)
    }

    /// Writes one field of a code object marker.
    fn code_object_field(&mut self, field: u32, value: u32) -> &mut Self {
        self.marker(4 | field << 8).marker(value)
    }

    /// Announces a code object, which was there before the trace began if `from_start`.
    fn load(&mut self, load: Load, from_start: bool) -> &mut Self {
        // Each of these has one field for its low half and one for its high half.
        for ([low, high], value) in [([1, 4], load.size), ([2, 3], load.base), ([5, 6], load.code_object)] {
            self.code_object_field(low, value as u32).code_object_field(high, (value >> 32) as u32);
        }
        self.code_object_field(0, u32::from(from_start) << 1)
    }

    /// Withdraws a code object whose id fits 30 bits.
    fn unload(&mut self, code_object: u32) -> &mut Self {
        self.code_object_field(0, 1 | code_object << 2)
    }

    /// Sets the GPU address, a multiple of 256, at which the current queue's waves begin.
    fn entry(&mut self, address: u64) -> &mut Self {
        self.compute_register(0x0C, (address >> 8) as u32).compute_register(0x0D, (address >> 40) as u32)
    }

    /// Starts a dispatch with these threads in a workgroup and these values of RSRC1 and RSRC2.
    fn dispatch(&mut self, threads: [u32; 3], resources: [u32; 2]) -> &mut Self {
        for (register, data) in [0x07, 0x08, 0x09, 0x12, 0x13].into_iter().zip(threads.into_iter().chain(resources)) {
            self.compute_register(register, data);
        }
        self.initiate_dispatch()
    }
}

/// `value`, moved to start at bit `low`.
fn field(value: impl Into<u64>, low: u32) -> u64 {
    value.into() << low
}
