//! Possible occupancy: how many of a kernel's waves fit on a SIMD, and which resource runs out.

use std::num::NonZero;

use wavelens_gpu::{Accumulators, Capacity, Generation, Processor};
use wavelens_isa::Kernel;
use wavelens_sqtt::Dispatch;

use super::{DispatchInfo, PossibleOccupancy};
use crate::diff::named_vgprs;

const WAVE_SLOTS: &str = "wave slots";

/// What is known of the resources that a kernel needs.
#[derive(Debug, Clone, Copy, Default)]
pub struct Resources<'a> {
    /// The trace's record of its launch.
    pub launch: Option<&'a Dispatch>,
    /// For a gfx9 trace, [`wavelens_sqtt::gfx9_lds_block`].
    pub launch_lds_block: Option<u32>,
    /// Its code object's metadata.
    pub kernel: Option<&'a Kernel>,
    /// Its row in the run's kernel trace.
    pub listed: Option<ListedLaunch>,
}

/// A launch as a table has it.
#[derive(Debug, Clone, Copy)]
pub struct ListedLaunch {
    /// Architectural vector registers.
    pub vgprs: u32,
    /// Accumulation registers.
    pub agprs: u32,
    /// For each workgroup, perhaps without dynamic LDS.
    pub lds_bytes: u32,
    /// Work-items in a workgroup.
    pub workgroup_size: u32,
}

impl Resources<'_> {
    /// The LDS that the launch took on `processor`.
    ///
    /// A gfx9 launch counts blocks. Most gfx950 traces name an earlier model in their header, whose blocks are smaller.
    pub fn launched_lds_bytes(&self, processor: Option<Processor>) -> Option<u32> {
        let counted = self.launch?.lds_bytes;
        match (self.launch_lds_block, processor.and_then(Processor::capacity)) {
            (Some(counted_block), Some(capacity)) => {
                counted.checked_div(counted_block)?.checked_mul(capacity.lds_block)
            }
            _ => Some(counted),
        }
    }
}

/// By the trace or the code object, and else by the tables.
pub fn possible(dispatch: &DispatchInfo<'_>) -> Option<PossibleOccupancy> {
    by(dispatch, Demand::traced).or_else(|| by(dispatch, Demand::listed))
}

/// Where no file names the processor or the wave size, there is an answer only if all that they could be give it.
fn by(
    dispatch: &DispatchInfo<'_>,
    demand: fn(&DispatchInfo<'_>, Processor, u32) -> Option<Demand>,
) -> Option<PossibleOccupancy> {
    let generation = dispatch.program.generation();
    let wave_sizes = match dispatch.resources.kernel {
        Some(kernel) if generation != Generation::Gfx9 => &[kernel.wave_size],
        _ => generation.wave_sizes(),
    };
    let mut common = None;
    for processor in candidates(dispatch.processor, generation) {
        let Some(capacity) = processor.capacity() else { continue };
        for &wave_size in wave_sizes {
            let answer = fit(&demand(dispatch, processor, wave_size)?, capacity)?;
            common = Some(match common {
                Some(earlier) => agreement(earlier, &answer)?,
                None => answer,
            });
        }
    }
    common
}

/// The processors that a dispatch may have run on. Of gfx9, only MI200 and later are traced.
fn candidates(named: Option<Processor>, generation: Generation) -> Vec<Processor> {
    if let Some(processor) = named.filter(|processor| !processor.is_generic()) {
        return vec![processor];
    }
    Processor::all()
        .filter(|processor| processor.generation() == generation)
        .filter(|processor| generation != Generation::Gfx9 || processor.has_unified_registers())
        .collect()
}

/// What two answers have in common, if they allow as many waves.
fn agreement(first: PossibleOccupancy, second: &PossibleOccupancy) -> Option<PossibleOccupancy> {
    if first.waves_per_simd != second.waves_per_simd {
        return None;
    }
    Some(PossibleOccupancy {
        lds_bytes: first.lds_bytes.filter(|_| first.lds_bytes == second.lds_bytes),
        workgroup_waves: first.workgroup_waves.filter(|_| first.workgroup_waves == second.workgroup_waves),
        ..first
    })
}

/// What a kernel asks of one processor.
struct Demand {
    vgprs: u32,
    /// The registers of the file that each of `vgprs` takes: 2 for a wave of 64 on RDNA, otherwise 1.
    register_width: u32,
    sgprs: Option<NonZero<u32>>,
    lds_bytes: u32,
    workgroup_waves: Option<u32>,
    /// Where the figures are from, as [`PossibleOccupancy::from`] names it.
    from: &'static str,
}

impl Demand {
    fn traced(dispatch: &DispatchInfo<'_>, processor: Processor, wave_size: u32) -> Option<Self> {
        let resources = dispatch.resources;
        let register_width = register_width(processor, wave_size);
        let sgprs = resources.kernel.and_then(|kernel| NonZero::new(kernel.sgprs?));
        // A trace that began after the registers were written has the launch and nothing in it.
        if let Some(launch) = resources.launch.filter(|launch| launch.threads[0] > 0) {
            return Some(Self {
                // The launch counts the file's registers.
                vgprs: launch.vgprs / register_width,
                register_width,
                sgprs,
                lds_bytes: resources.launched_lds_bytes(Some(processor))?,
                workgroup_waves: Some(workgroup_waves(launch.threads, wave_size)),
                from: "dispatch",
            });
        }
        let kernel = resources.kernel?;
        Some(Self {
            vgprs: all_vgprs(kernel.vgprs, kernel.agprs, processor)?,
            register_width,
            sgprs,
            lds_bytes: kernel.lds_bytes,
            workgroup_waves: kernel.required_workgroup_size.map(|shape| workgroup_waves(shape, wave_size)),
            from: "metadata",
        })
    }

    fn listed(dispatch: &DispatchInfo<'_>, processor: Processor, wave_size: u32) -> Option<Self> {
        let listed = dispatch.resources.listed?;
        // Some profilers list half of gfx950's registers, and code cannot have fewer than it names.
        let function = &dispatch.listing.rows()[dispatch.listing.function_around(dispatch.entry?).unwrap_or_default()];
        let named =
            named_vgprs(function.iter().map(|row| row.text.as_str())).filter(|_| processor.has_unified_registers());
        Some(Self {
            vgprs: all_vgprs(listed.vgprs, listed.agprs, processor)?.max(named.unwrap_or(0)),
            register_width: register_width(processor, wave_size),
            sgprs: None,
            lds_bytes: listed.lds_bytes,
            workgroup_waves: Some(listed.workgroup_size.max(1).div_ceil(wave_size)),
            from: "tables",
        })
    }
}

fn register_width(processor: Processor, wave_size: u32) -> u32 {
    if processor.generation() != Generation::Gfx9 && wave_size == 64 { 2 } else { 1 }
}

fn workgroup_waves(shape: [u32; 3], wave_size: u32) -> u32 {
    // Only the low half of each register is the workgroup's side.
    let sides = shape.into_iter().map(|side| (side & 0xffff).max(1));
    sides.fold(1, u32::saturating_mul).div_ceil(wave_size)
}

fn all_vgprs(vgprs: u32, agprs: u32, processor: Processor) -> Option<u32> {
    match processor.accumulators() {
        Accumulators::Separate => Some(vgprs.max(agprs)),
        Accumulators::Unified | Accumulators::Absent => vgprs.checked_next_multiple_of(4)?.checked_add(agprs),
    }
}

/// How many waves one resource of a unit has room for.
struct Limit {
    resource: &'static str,
    waves: u32,
}

fn limits(demand: &Demand, capacity: Capacity) -> Option<Vec<Limit>> {
    let simds = capacity.simds;
    let registers = demand.vgprs.checked_mul(demand.register_width)?.max(1);
    let registers = registers.checked_next_multiple_of(capacity.register_block)?;
    let mut limits = vec![
        Limit { resource: WAVE_SLOTS, waves: simds * capacity.wave_slots },
        Limit { resource: "vector registers", waves: simds * (capacity.vector_registers / registers) },
    ];
    if let Some((file, sgprs)) = capacity.scalar_registers.zip(demand.sgprs) {
        limits.push(Limit { resource: "scalar registers", waves: simds * (file / sgprs) });
    }
    if let Some(each) = NonZero::new(demand.lds_bytes.checked_next_multiple_of(capacity.lds_block)?) {
        let workgroups = capacity.lds_bytes / each;
        limits.push(Limit { resource: "LDS", waves: workgroups.saturating_mul(demand.workgroup_waves?) });
    }
    // A workgroup is resident whole or not at all.
    for limit in &mut limits {
        limit.waves -= limit.waves % demand.workgroup_waves.unwrap_or(1);
    }
    Some(limits)
}

fn fit(demand: &Demand, capacity: Capacity) -> Option<PossibleOccupancy> {
    let limits = limits(demand, capacity)?;
    let waves = limits.iter().map(|limit| limit.waves).min().filter(|waves| *waves > 0)?;
    let mut limited_by: Vec<_> =
        limits.iter().filter(|limit| limit.waves == waves).map(|limit| limit.resource).collect();
    // With every slot filled, no other resource is worth freeing.
    if limited_by.contains(&WAVE_SLOTS) {
        limited_by = vec![WAVE_SLOTS];
    }
    Some(PossibleOccupancy {
        waves_per_simd: f64::from(waves) / f64::from(capacity.simds),
        limited_by,
        vgprs: demand.vgprs,
        lds_bytes: Some(demand.lds_bytes),
        workgroup_waves: demand.workgroup_waves,
        from: demand.from,
    })
}
