//! Possible occupancy: how many of a kernel's waves fit on a SIMD, and which resource runs out.

use std::num::NonZero;

use wavelens_isa::Kernel;
use wavelens_sqtt::{Dispatch, Generation};

use super::{Possible, Subject};

/// Of a compute unit on gfx9, and of a workgroup processor later.
const SIMDS: u32 = 4;

/// What a kernel needs to run.
#[derive(Debug, Clone, Copy)]
pub struct Resources {
    /// In the launch record, vector and accumulation registers as they are allocated.
    allocated: Option<u32>,
    vgprs: u32,
    agprs: u32,
    sgprs: Option<u32>,
    lds_bytes: u32,
    threads: Option<u32>,
    wave_size: Option<u32>,
}

impl Resources {
    /// From the trace's launch record, or else the code object's metadata.
    pub fn of(launch: Option<&Dispatch>, kernel: Option<&Kernel>) -> Option<Self> {
        // A trace that began after the registers were written has the launch and nothing in it.
        let launch = launch.filter(|launch| launch.threads[0] > 0);
        let shape = launch.map(|launch| launch.threads).or(kernel.and_then(|kernel| kernel.required_workgroup_size));
        Some(Self {
            allocated: launch.map(|launch| launch.vgprs),
            vgprs: kernel.map_or(0, |kernel| kernel.vgprs.min(1 << 16)),
            agprs: kernel.map_or(0, |kernel| kernel.agprs.min(1 << 16)),
            sgprs: kernel.and_then(|kernel| kernel.sgprs),
            lds_bytes: launch.map(|launch| launch.lds_bytes).or(kernel.map(|kernel| kernel.lds_bytes))?,
            threads: shape.map(|shape| shape.iter().fold(1, |all, side| (side & 0xffff).max(1).saturating_mul(all))),
            wave_size: kernel.map(|kernel| kernel.wave_size),
        })
    }
}

/// What a SIMD and its unit have. The figures are LLVM's.
struct Hardware {
    slots: u32,
    /// Registers a lane, for waves of 64 on gfx9 and of 32 later, and the blocks that they are given out in.
    registers: (u32, u32),
    lds_bytes: Option<u32>,
}

fn hardware(subject: &Subject<'_>, needs: &Resources) -> Option<Hardware> {
    let rdna = |slots, registers| Hardware { slots, registers, lds_bytes: Some(128 << 10) };
    let cdna = |lds_bytes| Hardware { slots: 8, registers: (512, 8), lds_bytes };
    // A launch counts LDS in blocks of 1,280 bytes on gfx950, and of 512 before it.
    let launched_lds = needs.allocated.map_or(0, |_| needs.lds_bytes);
    Some(match (subject.generation, subject.processor) {
        (_, Some("gfx950")) => cdna(Some(160 << 10)),
        (_, Some("gfx90a" | "gfx940" | "gfx941" | "gfx942")) => cdna(Some(64 << 10)),
        (Generation::Gfx9, None | Some("gfx9-4-generic")) => cdna(match launched_lds {
            bytes if bytes > 64 << 10 || !bytes.is_multiple_of(512) => Some(160 << 10),
            bytes => (!bytes.is_multiple_of(1280)).then_some(64 << 10),
        }),
        (Generation::Gfx9, _) => Hardware { slots: 10, registers: (256, 4), lds_bytes: Some(64 << 10) },
        (Generation::Gfx10, Some(name)) if name.starts_with("gfx101") => rdna(20, (1024, 8)),
        (Generation::Gfx10, Some(name)) if name.starts_with("gfx103") => rdna(16, (1024, 16)),
        (Generation::Gfx12, _) | (_, Some("gfx1100" | "gfx1101" | "gfx1151")) => rdna(16, (1536, 24)),
        (_, Some("gfx1102" | "gfx1103" | "gfx1150" | "gfx1152" | "gfx1153")) => rdna(16, (1024, 16)),
        _ => return None,
    })
}

pub fn possible(subject: &Subject<'_>) -> Option<Possible> {
    let (needs, is_gfx9) = (subject.resources?, subject.generation == Generation::Gfx9);
    let Hardware { slots, registers: (file, block), lds_bytes } = hardware(subject, &needs)?;
    let wave_size = if is_gfx9 { Some(64) } else { needs.wave_size };
    // On RDNA a wave of 64 takes two of the file's registers for each of its own. The launch counts the file's.
    let width = if !is_gfx9 && wave_size == Some(64) { 2 } else { 1 };
    let vgprs = match needs.allocated {
        Some(allocated) => allocated / width,
        None if subject.processor == Some("gfx908") => needs.vgprs.max(needs.agprs),
        None => needs.vgprs.next_multiple_of(4) + needs.agprs,
    };
    let workgroup_waves = needs.threads.zip(wave_size).map(|(threads, lanes)| threads.div_ceil(lanes));
    let whole_workgroups = |waves: u32| waves - waves % workgroup_waves.unwrap_or(1);
    // In waves a unit.
    let mut limits = vec![
        ("wave slots", SIMDS * slots),
        ("vector registers", SIMDS * (file / (vgprs * width).max(1).next_multiple_of(block))),
    ];
    limits.extend(
        needs.sgprs.filter(|sgprs| is_gfx9 && *sgprs > 80).map(|sgprs| ("scalar registers", SIMDS * (800 / sgprs))),
    );
    if let Some(each) = NonZero::new(needs.lds_bytes) {
        limits.push(("LDS", (lds_bytes? / each).saturating_mul(workgroup_waves?)));
    }
    let waves = limits.iter().map(|(_, waves)| whole_workgroups(*waves)).min().filter(|waves| *waves > 0)?;
    let mut limited_by: Vec<&str> =
        limits.iter().filter(|(_, most)| whole_workgroups(*most) == waves).map(|(name, _)| *name).collect();
    if limited_by[0] == "wave slots" {
        limited_by.truncate(1);
    }
    Some(Possible {
        waves_per_simd: f64::from(waves) / f64::from(SIMDS),
        limited_by,
        vgprs,
        lds_bytes: needs.lds_bytes,
        workgroup_waves,
        from: if needs.allocated.is_some() { "dispatch" } else { "metadata" },
    })
}
