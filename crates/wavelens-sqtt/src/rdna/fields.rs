//! Where each generation keeps the fields of its tokens.

use crate::bits::Field;
use crate::header::{RDNA_VERSION, generation_of_rdna_version};
use crate::occupancy::Location;
use crate::registers::{Granules, Queue};
use crate::{EventKind, Generation};

pub const VALU_SLOT: Field = Field(7, 11);
pub const VALU_WAVE64: Field = Field::bit(6);
/// One bit for each of slots 0 to 15.
pub const SLOT_MASK: Field = Field(8, 23);
pub const START_COUNT: Field = Field(25, 31);
pub const START_NO_WORKGROUP: Field = Field::bit(32);
pub const START_WORKGROUP: Field = Field(33, 37);

/// The fields of a HEADER token that every generation has in the same place.
mod header {
    use super::Field;

    pub const TARGET_SIMD: Field = Field(13, 14);
    pub const TARGET_ARRAY: Field = Field::bit(19);
    /// One more than the base-2 logarithm of the cycles of a double-precision operation.
    pub const DOUBLE_RATE: Field = Field(28, 30);
    pub const GFX10_DOUBLE_RATE: Field = Field(28, 31);
    pub const DERATE: Field = Field(33, 35);
    pub const DOUBLE_BUFFERED: Field = Field::bit(43);
    pub const SILENT_BARRIERS: Field = Field::bit(59);
    pub const FAST_TRANSCENDENTALS: Field = Field::bit(60);
}

pub mod reg {
    use super::{Field, QueueFields};

    pub const QUEUE: QueueFields = QueueFields { me: Field(9, 10), pipe: Field(7, 8) };
    pub const COMPUTE: Field = Field::bit(15);
    pub const ADDRESS: Field = Field(16, 31);
    pub const DATA: Field = Field(32, 63);
}

/// EVENT and REG_INIT.
pub mod event {
    use super::{Field, QueueFields};

    pub const QUEUE: QueueFields = QueueFields { me: Field(16, 17), pipe: Field(14, 15) };
    pub const BOTTOM_OF_PIPE: Field = Field::bit(11);
    pub const ID: Field = Field(18, 23);
    /// The type of a REG_INIT, and above it the lowest bit of its data.
    const TYPE_AND_ENABLE: Field = Field(18, 20);

    /// Whether a REG_INIT launches a kernel, as one of type 2 whose data is odd does.
    pub fn is_launch(bits: u64) -> bool {
        TYPE_AND_ENABLE.of(bits) == 0b110
    }
}

pub mod cluster {
    use super::Field;

    pub const FIRST: Field = Field::bit(18);
    pub const LAST: Field = Field::bit(19);
    pub const ID: Field = Field(20, 23);
}

#[derive(Debug, Clone, Copy)]
pub struct QueueFields {
    pub me: Field,
    pub pipe: Field,
}

impl QueueFields {
    pub fn of(self, bits: u64) -> Queue {
        Queue { me: self.me.u8(bits), pipe: self.pipe.u8(bits) }
    }
}

/// Where a token says which wave slot of the engine it is about.
#[derive(Debug, Clone, Copy)]
pub struct LocationFields {
    /// The bit of the shader array. Two bits of the SIMD follow it, and then the WGP.
    array: u8,
    wgp_bits: u8,
    /// The lowest of the slot's five bits.
    slot: u8,
}

impl LocationFields {
    pub fn of(self, bits: u64) -> Location {
        let Self { array, wgp_bits, slot } = self;
        Location {
            cu: compute_unit(Field::bit(array).u8(bits), Field(array + 3, array + 2 + wgp_bits).u8(bits)),
            simd: Field(array + 1, array + 2).u8(bits),
            slot: Field(slot, slot + 4).u8(bits),
        }
    }
}

/// The number by which records name a WGP of a shader array.
fn compute_unit(array: u8, wgp: u8) -> u8 {
    128 * array + wgp
}

#[derive(Debug, Clone, Copy)]
pub struct Fields {
    pub inst_wave64: Field,
    /// The lowest bits of five-bit slot numbers.
    pub inst_slot: u8,
    pub immediate_slot: u8,
    pub inst_op: Field,
    pub pc_slot: Field,
    pub pc_words: Field,
    pub start: LocationFields,
    pub start_queue: QueueFields,
    pub end: LocationFields,
    pub data: LocationFields,
    /// The lowest bit of a DATA or DATA_SHORT value.
    pub data_value: u8,
    /// The bits of a MISC token, in the order in which their events are reported.
    pub misc: &'static [(u8, EventKind)],
    target_wgp: Field,
    granules: Granules,
}

const fn misc_bits(save_context: u8, rinse: u8, sample: u8) -> [(u8, EventKind); 7] {
    [
        (save_context, EventKind::SAVE_CONTEXT),
        (save_context + 1, EventKind::TT_STALL_BEGIN),
        (save_context + 2, EventKind::TT_STALL_END),
        (save_context + 3, EventKind::DIDT_STALL_BEGIN),
        (save_context + 4, EventKind::DIDT_STALL_END),
        (rinse, EventKind::GC_RINSE),
        (sample, EventKind::SPM_SAMPLE),
    ]
}

const GFX11: Fields = Fields {
    inst_wave64: Field::bit(7),
    inst_slot: 8,
    inst_op: Field(13, 19),
    immediate_slot: 7,
    pc_slot: Field(11, 15),
    pc_words: Field(16, 61),
    start: LocationFields { array: 7, wgp_bits: 3, slot: 13 },
    start_queue: QueueFields { me: Field::bit(23), pipe: Field(21, 22) },
    end: LocationFields { array: 8, wgp_bits: 3, slot: 15 },
    data: LocationFields { array: 8, wgp_bits: 3, slot: 15 },
    data_value: 20,
    misc: &misc_bits(19, 17, 16),
    target_wgp: Field(15, 17),
    granules: Granules { vgprs: 8, sgprs: None, lds_bytes: 512 },
};

const GFX10: Fields = Fields {
    misc: &{
        let [save, stall, unstall, didt, undidt, rinse, _] = misc_bits(19, 17, 16);
        [(16, EventKind::PACKET_LOSS), save, stall, unstall, didt, undidt, rinse]
    },
    ..GFX11
};

const GFX12: Fields = Fields {
    inst_wave64: Field::bit(6),
    inst_slot: 7,
    inst_op: Field(12, 19),
    // The scanner has dropped the token's first byte.
    pc_slot: Field(3, 7),
    pc_words: Field(8, 62),
    start: LocationFields { array: 7, wgp_bits: 4, slot: 15 },
    start_queue: QueueFields { me: Field::bit(22), pipe: Field(20, 21) },
    end: LocationFields { array: 8, wgp_bits: 4, slot: 15 },
    data: LocationFields { array: 10, wgp_bits: 4, slot: 17 },
    data_value: 22,
    ..GFX11
};

const GFX1250: Fields = Fields {
    inst_op: Field(12, 20),
    immediate_slot: 10,
    end: LocationFields { array: 10, wgp_bits: 4, slot: 17 },
    misc: &misc_bits(12, 11, 10),
    target_wgp: Field(15, 18),
    granules: Granules { vgprs: 16, sgprs: None, lds_bytes: 1024 },
    ..GFX12
};

/// What a HEADER token sets.
#[derive(Debug, Clone, Copy)]
pub struct Settings {
    pub generation: Generation,
    pub fields: Fields,
    pub op_mask: u32,
    /// The bits of a MISC token that do more than give an event.
    pub misc_effects: u64,
    pub granules: Granules,
    pub target_cu: u8,
    pub target_simd: u8,
    /// Cycles of a double-precision operation, and the further factor for the slow ones.
    pub double_cycles: u32,
    pub derate: u32,
    pub double_buffered: bool,
    /// `s_barrier_wait` may leave no token.
    pub silent_barriers: bool,
    pub fast_transcendentals: bool,
}

impl Settings {
    pub fn of_header(header: u64) -> Self {
        let version = RDNA_VERSION.of(header);
        let generation = generation_of_rdna_version(version);
        let fields = match generation {
            Generation::Gfx9 | Generation::Gfx10 => GFX10,
            Generation::Gfx11 => GFX11,
            Generation::Gfx12 => GFX12,
            Generation::Gfx1250 => GFX1250,
        };
        let mut misc_effects = 0;
        for &(bit, kind) in fields.misc {
            if matches!(kind, EventKind::PACKET_LOSS | EventKind::SAVE_CONTEXT) {
                misc_effects |= 1 << bit;
            }
        }
        if generation == Generation::Gfx1250 {
            misc_effects |= 1 << cluster::FIRST.0 | 1 << cluster::LAST.0;
        }
        let rate = if generation == Generation::Gfx10 { header::GFX10_DOUBLE_RATE } else { header::DOUBLE_RATE };
        Self {
            generation,
            fields,
            op_mask: fields.inst_op.u32(u64::MAX),
            misc_effects,
            granules: if version == 1 {
                Granules { vgprs: 8, sgprs: Some(16), lds_bytes: 1280 }
            } else {
                fields.granules
            },
            target_cu: compute_unit(header::TARGET_ARRAY.u8(header), fields.target_wgp.u8(header)),
            target_simd: header::TARGET_SIMD.u8(header),
            double_cycles: 1 << rate.u32(header).saturating_sub(1),
            derate: 1 << header::DERATE.u32(header),
            double_buffered: generation >= Generation::Gfx12 && header::DOUBLE_BUFFERED.is_set(header),
            silent_barriers: generation == Generation::Gfx12 && header::SILENT_BARRIERS.is_set(header),
            fast_transcendentals: header::FAST_TRANSCENDENTALS.is_set(header),
        }
    }

    pub fn is_target(&self, location: Location) -> bool {
        location.cu == self.target_cu && location.simd == self.target_simd
    }
}
