//! Kernels and the resources that they need, from their descriptors and the compiler's metadata.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Error;
use super::elf::{Descriptor, Image};
use crate::{Generation, Processor};

/// A function that can be dispatched.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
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
    kernels: Vec<Described>,
}

#[derive(Deserialize)]
struct Described {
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

pub(super) fn read(image: &Image) -> Result<Vec<Kernel>, Error> {
    let mut described = FxHashMap::default();
    for document in image.metadata()? {
        let mut reader = rmp_serde::Deserializer::from_read_ref(document);
        reader.set_max_depth(DEEPEST_METADATA);
        let metadata = Metadata::deserialize(&mut reader).map_err(|cause| Error::Metadata(cause.to_string()))?;
        described.extend(metadata.kernels.into_iter().map(|kernel| (kernel.symbol.clone(), kernel)));
    }
    let unlinked = image.functions.iter().filter(|_| !image.linked);
    let unlinked_entries: FxHashMap<&str, u64> =
        unlinked.map(|function| (&*function.symbol, function.address)).collect();
    let kernel = |descriptor: &Descriptor| {
        let mut kernel = Kernel::allocated(descriptor, image.processor);
        kernel.entry = unlinked_entries.get(&*kernel.symbol).copied().unwrap_or(kernel.entry);
        if let Some(described) = described.get(&format!("{}.kd", kernel.symbol)) {
            kernel.refine(described, image.processor);
        }
        kernel
    };
    let mut kernels: Vec<Kernel> = image.descriptors.iter().map(kernel).collect();
    kernels.sort_by_key(|kernel| kernel.entry);
    Ok(kernels)
}

impl Kernel {
    /// What the hardware is told. Registers are counted in blocks there.
    fn allocated(descriptor: &Descriptor, processor: Processor) -> Self {
        let word = |offset: usize| u32::from_le_bytes(descriptor.bytes.as_chunks().0[offset / 4]);
        let (resources_3, resources_1, properties) = (word(44), word(48), word(56));
        let gfx9 = processor.generation() == Generation::Gfx9;
        let wave32 = !gfx9 && properties >> 10 & 1 == 1 || processor.name() == "gfx1250";
        let block = match processor.name() {
            "gfx1250" => 16,
            _ if wave32 || processor.has_unified_registers() => 8,
            _ => 4,
        };
        let registers = ((resources_1 & 63) + 1) * block;
        let first_accumulator = ((resources_3 & 63) + 1) * 4;
        let vgprs = if processor.has_unified_registers() { first_accumulator.min(registers) } else { registers };
        Self {
            symbol: descriptor.kernel.clone(),
            entry: descriptor.address.wrapping_add(u64::from(word(16)) | u64::from(word(20)) << 32),
            vgprs,
            agprs: registers - vgprs,
            sgprs: gfx9.then_some(((resources_1 >> 6 & 15) + 1) * 8),
            lds_bytes: word(0),
            scratch_bytes: word(4),
            wave_size: if wave32 { 32 } else { 64 },
            max_workgroup_size: None,
            required_workgroup_size: None,
            preloads_arguments: properties >> 16 & 127 != 0,
        }
    }

    /// Takes the compiler's exact counts. Hand-written metadata often leaves them 0 or omits the accumulators.
    fn refine(&mut self, described: &Described, processor: Processor) {
        if let Some(total) = described.vgprs.filter(|&total| total > 0) {
            // With one register file `.vgpr_count` includes the accumulators.
            match described.agprs {
                Some(agprs) if !processor.has_unified_registers() => (self.vgprs, self.agprs) = (total, agprs),
                Some(agprs) if agprs < total => (self.vgprs, self.agprs) = (total - agprs, agprs),
                _ => self.vgprs = self.vgprs.min(total),
            }
        }
        self.sgprs = described.sgprs.or(self.sgprs);
        self.max_workgroup_size = described.max_workgroup_size;
        self.required_workgroup_size = described.required_workgroup_size;
    }
}
