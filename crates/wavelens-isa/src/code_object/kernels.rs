//! Kernels and the resources that they need, from their descriptors and the compiler's metadata.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Error;
use super::elf::{Descriptor, Image};
use crate::{Generation, Processor};

/// A function that can be dispatched.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Kernel {
    /// The symbol, which may be mangled.
    #[serde(skip)]
    pub symbol: String,
    /// The ELF address of the first instruction.
    #[serde(skip)]
    pub entry: u64,
    /// Vector registers a lane, without the accumulation registers. Where a kernel of gfx90a or later has both, this is
    /// rounded up to 4. Without metadata it is what the descriptor allocates.
    pub vgprs: u32,
    /// Accumulation registers a lane.
    pub agprs: u32,
    /// Scalar registers a wave; unknown from gfx10 without metadata.
    pub sgprs: Option<u32>,
    /// Bytes of LDS a workgroup, without what the launch adds.
    pub lds_bytes: u32,
    /// Bytes of scratch memory a lane.
    pub scratch_bytes: u32,
    /// Lanes a wave: 32 or 64.
    pub wave_size: u32,
    /// The most work-items a workgroup; unknown without metadata.
    pub max_workgroup_size: Option<u32>,
    /// The workgroup's size, where the source fixes it.
    pub required_workgroup_size: Option<[u32; 3]>,
    /// Whether arguments are preloaded into registers. Waves may then start 256 bytes after the entry.
    pub preloads_arguments: bool,
}

#[derive(Deserialize)]
struct Metadata {
    #[serde(rename = "amdhsa.kernels", default)]
    kernels: Vec<KernelMetadata>,
}

#[derive(Deserialize)]
struct KernelMetadata {
    #[serde(rename = ".symbol")]
    symbol: String,
    #[serde(rename = ".vgpr_count")]
    vgprs: Option<u32>,
    #[serde(rename = ".agpr_count")]
    agprs: Option<u32>,
    #[serde(rename = ".sgpr_count")]
    sgprs: Option<u32>,
    #[serde(rename = ".max_flat_workgroup_size")]
    max_workgroup_size: Option<u32>,
    #[serde(rename = ".reqd_workgroup_size")]
    required_workgroup_size: Option<[u32; 3]>,
}

const DEEPEST_METADATA: usize = 32;

/// Bits of a kernel descriptor.
#[derive(Clone, Copy)]
struct DescriptorField {
    /// The offset of the 32-bit word that holds them.
    offset: usize,
    lowest_bit: u32,
    width: u32,
}

// The layout is that of "Kernel Descriptor" in LLVM's guide to the AMDGPU backend.
const LDS_BYTES: DescriptorField = DescriptorField::word(0);
const SCRATCH_BYTES: DescriptorField = DescriptorField::word(4);
const ENTRY_OFFSET_LOW: DescriptorField = DescriptorField::word(16);
const ENTRY_OFFSET_HIGH: DescriptorField = DescriptorField::word(20);
const ACCUMULATOR_OFFSET: DescriptorField = DescriptorField { offset: 44, lowest_bit: 0, width: 6 };
const VGPR_BLOCKS: DescriptorField = DescriptorField { offset: 48, lowest_bit: 0, width: 6 };
const SGPR_BLOCKS: DescriptorField = DescriptorField { offset: 48, lowest_bit: 6, width: 4 };
const WAVE32: DescriptorField = DescriptorField { offset: 56, lowest_bit: 10, width: 1 };
const PRELOADED_WORDS: DescriptorField = DescriptorField { offset: 56, lowest_bit: 16, width: 7 };

impl DescriptorField {
    const fn word(offset: usize) -> Self {
        Self { offset, lowest_bit: 0, width: u32::BITS }
    }

    fn of(self, descriptor: &Descriptor) -> u32 {
        let word = u32::from_le_bytes(descriptor.bytes.as_chunks().0[self.offset / 4]);
        word >> self.lowest_bit & u32::MAX >> (u32::BITS - self.width)
    }
}

pub(super) fn read(image: &Image) -> Result<Vec<Kernel>, Error> {
    let mut described = FxHashMap::default();
    for document in image.metadata()? {
        let mut reader = rmp_serde::Deserializer::from_read_ref(document);
        reader.set_max_depth(DEEPEST_METADATA);
        let metadata = Metadata::deserialize(&mut reader).map_err(|cause| Error::Metadata(cause.to_string()))?;
        described.extend(metadata.kernels.into_iter().map(|kernel| (kernel.symbol.clone(), kernel)));
    }
    // In an unlinked file a descriptor's offset to the entry is still blank, so the function's symbol gives it.
    let mut unlinked_entries = FxHashMap::default();
    if !image.linked {
        unlinked_entries.extend(image.functions.iter().map(|function| (&*function.symbol, function.address)));
    }
    let mut kernels = Vec::new();
    for descriptor in &image.descriptors {
        let mut kernel = Kernel::allocated(descriptor, image.processor);
        kernel.entry = unlinked_entries.get(&*kernel.symbol).copied().unwrap_or(kernel.entry);
        if let Some(described) = described.get(&format!("{}.kd", kernel.symbol)) {
            kernel.refine(described, image.processor);
        }
        kernels.push(kernel);
    }
    kernels.sort_by_key(|kernel| kernel.entry);
    Ok(kernels)
}

impl Kernel {
    /// What the hardware is told. Registers are counted in blocks there.
    fn allocated(descriptor: &Descriptor, processor: Processor) -> Self {
        let gfx9 = processor.generation() == Generation::Gfx9;
        let wave_size = match processor.generation().wave_sizes() {
            [only] => *only,
            _ if WAVE32.of(descriptor) == 1 => 32,
            _ => 64,
        };
        let block = processor.descriptor_register_block(wave_size);
        let registers = (VGPR_BLOCKS.of(descriptor) + 1) * block;
        let first_accumulator = (ACCUMULATOR_OFFSET.of(descriptor) + 1) * 4;
        let entry_offset =
            u64::from(ENTRY_OFFSET_LOW.of(descriptor)) | u64::from(ENTRY_OFFSET_HIGH.of(descriptor)) << 32;
        let vgprs = if processor.has_unified_registers() { first_accumulator.min(registers) } else { registers };
        Self {
            symbol: descriptor.kernel.clone(),
            entry: descriptor.address.wrapping_add(entry_offset),
            vgprs,
            agprs: registers - vgprs,
            sgprs: gfx9.then_some((SGPR_BLOCKS.of(descriptor) + 1) * 8),
            lds_bytes: LDS_BYTES.of(descriptor),
            scratch_bytes: SCRATCH_BYTES.of(descriptor),
            wave_size,
            max_workgroup_size: None,
            required_workgroup_size: None,
            preloads_arguments: PRELOADED_WORDS.of(descriptor) != 0,
        }
    }

    /// Takes the compiler's exact counts. Hand-written metadata often leaves them 0 or omits the accumulators.
    fn refine(&mut self, described: &KernelMetadata, processor: Processor) {
        if let Some(total) = described.vgprs.filter(|&total| total > 0) {
            // With one register file `.vgpr_count` includes the accumulators.
            match described.agprs {
                Some(agprs) if !processor.has_unified_registers() => {
                    self.vgprs = total;
                    self.agprs = agprs;
                }
                Some(agprs) if agprs < total => {
                    self.vgprs = total - agprs;
                    self.agprs = agprs;
                }
                _ => self.vgprs = self.vgprs.min(total),
            }
        }
        self.sgprs = described.sgprs.or(self.sgprs);
        self.max_workgroup_size = described.max_workgroup_size;
        self.required_workgroup_size = described.required_workgroup_size;
    }
}
