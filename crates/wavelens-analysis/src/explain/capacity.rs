//! Possible occupancy: how many of a kernel's waves fit on a SIMD, and which resource runs out.

use std::num::NonZero;

use wavelens_isa::{Kernel, Processor};
use wavelens_sqtt::{Dispatch, Generation};

use super::{DispatchInfo, Possible};

/// Of a compute unit on gfx9, and of a workgroup processor later.
const SIMDS: u32 = 4;
/// The scalar registers of a gfx9 SIMD. Later ones have enough for every slot.
const SCALAR_FILE: u32 = 800;

/// What is known of the resources that a kernel needs.
#[derive(Debug, Clone, Copy, Default)]
pub struct Resources<'a> {
    /// The trace's record of its launch.
    pub launch: Option<&'a Dispatch>,
    /// For a gfx9 trace, [`wavelens_sqtt::gfx9_lds_block`].
    pub launch_lds_block: Option<u32>,
    /// Its code object's metadata.
    pub kernel: Option<&'a Kernel>,
}

impl Resources<'_> {
    /// The LDS that the launch took on `processor`.
    ///
    /// A gfx9 launch counts blocks. Most gfx950 traces name an earlier model in their header, whose blocks are smaller.
    pub fn launched_lds_bytes(&self, processor: Option<&str>) -> Option<u32> {
        let counted = self.launch?.lds_bytes;
        match (self.launch_lds_block, processor.and_then(Hardware::of)) {
            (Some(counted_block), Some(hardware)) => {
                counted.checked_div(counted_block)?.checked_mul(hardware.lds_block)
            }
            _ => Some(counted),
        }
    }
}

/// What a SIMD and its unit have, by LLVM's figures.
#[derive(Debug, Clone, Copy)]
struct Hardware {
    slots: u32,
    /// Registers a lane, for waves of 64 on gfx9 and of 32 later.
    registers: u32,
    register_block: u32,
    lds_bytes: u32,
    lds_block: u32,
}

impl Hardware {
    fn of(processor: &str) -> Option<Self> {
        let cdna = Self { slots: 8, registers: 512, register_block: 8, lds_bytes: 64 << 10, lds_block: 512 };
        let rdna = Self { slots: 16, registers: 1024, register_block: 16, lds_bytes: 128 << 10, lds_block: 512 };
        Some(match processor {
            "gfx90a" | "gfx940" | "gfx941" | "gfx942" => cdna,
            "gfx950" => Self { lds_bytes: 160 << 10, lds_block: 1280, ..cdna },
            "gfx1100" | "gfx1101" | "gfx1151" | "gfx1200" | "gfx1201" => {
                Self { registers: 1536, register_block: 24, ..rdna }
            }
            _ if processor.ends_with("generic") || processor == "gfx1250" => return None,
            _ if processor.starts_with("gfx90") => Self { slots: 10, registers: 256, register_block: 4, ..cdna },
            _ if processor.starts_with("gfx101") => Self { slots: 20, register_block: 8, ..rdna },
            _ => rdna,
        })
    }
}

/// Where no file names the processor or the wave size, there is an answer only if all that they could be give it.
pub fn possible(dispatch: &DispatchInfo<'_>) -> Option<Possible> {
    let could_be = |processor: &Processor| match dispatch.program.generation() {
        Generation::Gfx9 => processor.has_unified_registers(),
        Generation::Gfx1250 => false,
        generation => processor.generation().major() == u32::from(generation.major()),
    };
    let processors: Vec<&str> = match dispatch.processor.filter(|name| !name.ends_with("generic")) {
        Some(name) => Vec::from_iter(Processor::from_name(name).map(Processor::name)),
        None => Processor::all().filter(could_be).map(Processor::name).collect(),
    };
    let wave_sizes = match dispatch.resources.kernel {
        _ if dispatch.program.generation() == Generation::Gfx9 => vec![64],
        Some(kernel) => vec![kernel.wave_size],
        None => vec![32, 64],
    };
    let mut answers = Vec::new();
    for (processor, hardware) in processors.into_iter().filter_map(|name| Some((name, Hardware::of(name)?))) {
        answers.extend(wave_sizes.iter().map(|wave_size| fit(dispatch, (processor, hardware), *wave_size)));
    }
    let agree = |a: Option<Possible>, b: Option<Possible>| {
        let (a, b) = a.zip(b).filter(|(a, b)| a.waves_per_simd == b.waves_per_simd)?;
        let lds_bytes = a.lds_bytes.filter(|_| a.lds_bytes == b.lds_bytes);
        Some(Possible {
            lds_bytes,
            workgroup_waves: a.workgroup_waves.filter(|_| a.workgroup_waves == b.workgroup_waves),
            ..a
        })
    };
    answers.into_iter().reduce(agree)?
}

fn fit(dispatch: &DispatchInfo<'_>, (processor, hardware): (&str, Hardware), wave_size: u32) -> Option<Possible> {
    let (Resources { launch, kernel, .. }, is_gfx9) =
        (dispatch.resources, dispatch.program.generation() == Generation::Gfx9);
    // A trace that began after the registers were written has the launch and nothing in it.
    let launch = launch.filter(|launch| launch.threads[0] > 0);
    // On RDNA a wave of 64 takes two of the file's registers for each of its own. The launch counts the file's.
    let width = if !is_gfx9 && wave_size == 64 { 2 } else { 1 };
    let (vgprs, lds_bytes, shape) = match launch {
        Some(launch) => {
            (launch.vgprs / width, dispatch.resources.launched_lds_bytes(Some(processor))?, Some(launch.threads))
        }
        None => kernel.and_then(|kernel| {
            Some((described_vgprs(kernel, processor)?, kernel.lds_bytes, kernel.required_workgroup_size))
        })?,
    };
    // Only the low half of each register is the workgroup's side.
    let threads = shape.map(|shape| shape.iter().fold(1, |all, side| (side & 0xffff).max(1).saturating_mul(all)));
    let workgroup_waves = threads.map(|threads| threads.div_ceil(wave_size));

    let registers = vgprs.checked_mul(width)?.max(1).checked_next_multiple_of(hardware.register_block)?;
    let mut waves_a_unit =
        vec![("wave slots", SIMDS * hardware.slots), ("vector registers", SIMDS * (hardware.registers / registers))];
    let sgprs = kernel.and_then(|kernel| NonZero::new(kernel.sgprs?)).filter(|_| is_gfx9);
    waves_a_unit.extend(sgprs.map(|sgprs| ("scalar registers", SIMDS * (SCALAR_FILE / sgprs))));
    if let Some(each) = NonZero::new(lds_bytes.checked_next_multiple_of(hardware.lds_block)?) {
        waves_a_unit.push(("LDS", (hardware.lds_bytes / each).saturating_mul(workgroup_waves?)));
    }
    waves_a_unit.iter_mut().for_each(|(_, waves)| *waves -= *waves % workgroup_waves.unwrap_or(1));
    let waves = waves_a_unit.iter().map(|(_, waves)| *waves).min().filter(|waves| *waves > 0)?;
    let limits = waves_a_unit.iter().filter(|(_, most)| *most == waves).map(|(name, _)| *name);
    Some(Possible {
        waves_per_simd: f64::from(waves) / f64::from(SIMDS),
        // With every slot filled, no other resource is worth freeing.
        limited_by: limits.take(if waves == waves_a_unit[0].1 { 1 } else { usize::MAX }).collect(),
        vgprs,
        lds_bytes: Some(lds_bytes),
        workgroup_waves,
        from: if launch.is_some() { "dispatch" } else { "metadata" },
    })
}

/// gfx908 has a second file for the accumulation registers. Later they follow the others in one.
fn described_vgprs(kernel: &Kernel, processor: &str) -> Option<u32> {
    match processor {
        "gfx908" => Some(kernel.vgprs.max(kernel.agprs)),
        _ => kernel.vgprs.checked_next_multiple_of(4)?.checked_add(kernel.agprs),
    }
}
