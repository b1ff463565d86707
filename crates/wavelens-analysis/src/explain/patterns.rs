//! The findings that take the critical path to see.

use wavelens_core::Order;
use wavelens_core::words::{counted, grouped, percent, trimmed};
use wavelens_isa::{Class, mnemonic};
use wavelens_sqtt::Cycles;

use super::bottlenecks::{MOST_SITES, named, whole_occupancy};
use super::route::Route;
use super::schedule::{self, EarlyWait};
use super::{Bottleneck, BottleneckKind, Explanation, Pipe, Site, ratio};
use crate::path::{Gain, Kind, Part, PathTotals, Scenario, Target};
use crate::{DispatchInfo, TypedInstruction};

/// A pattern with less gain than this is not worth naming.
const LEAST_GAIN: f64 = 0.01;
/// Launches, first fetches and last stores take a little of every kernel.
const LEAST_OVERHEAD: f64 = 0.03;
/// With this much of the path in latency, more waves would have something to hide.
const MUCH_LATENCY: f64 = 0.25;
/// How many of the operations that are most waited for are looked at for an early wait.
const WAITS_TRIED: usize = 32;

pub struct Patterns<'a> {
    pub explanation: &'a Explanation,
    pub path: &'a PathTotals,
    pub dispatch: &'a DispatchInfo<'a>,
    pub route: &'a Route<'a>,
}

impl Patterns<'_> {
    pub fn find(&self) -> Vec<Bottleneck> {
        let small = [self.spills(), self.narrow_access(), self.early_wait(), self.low_occupancy()];
        let small = small.into_iter().flatten().filter(|found| found.gain.share >= Some(LEAST_GAIN));
        let overheads = [self.cold_fetch(), self.launch(), self.last_stores()].into_iter().flatten();
        let overheads = overheads.filter(|found| found.gain.share >= Some(LEAST_OVERHEAD));
        self.matrix_bound().into_iter().chain(small).chain(overheads).collect()
    }

    /// A finding on what `scenario` removes, which has so many cycles of the cost.
    fn finding(&self, kind: BottleneckKind, message: String, scenario: &Scenario, cycles: Cycles) -> Bottleneck {
        let mut sites = Vec::new();
        for (place, path_cycles) in self.path.sites_of(scenario).into_iter().take(MOST_SITES) {
            let cycles = self.explanation.instruction(place.pc).map_or(0, |own| own.cycles.cost + own.charged);
            sites.push(Site { place, cycles, path_cycles: Some(path_cycles), note: None });
        }
        Bottleneck {
            kind,
            message,
            cycles,
            share: ratio(cycles, self.explanation.totals.cost).unwrap_or(0.0),
            hidden_cycles: None,
            path_share: Some(self.path.share_of(scenario).share),
            gain: self.path.gain_at_most(scenario),
            sites,
            advice: None,
        }
    }

    /// The instructions of a target that ran.
    fn tally(&self, target: &Target) -> Tally {
        let mut tally = Tally::default();
        for instruction in &self.explanation.instructions {
            if let Some(typed) = self.dispatch.program.at(instruction.place.pc).filter(|typed| target.includes(typed)) {
                tally.add(&typed, instruction.loop_head.is_some());
                tally.cost += instruction.cycles.cost + instruction.charged;
            }
        }
        tally
    }

    fn matrix_bound(&self) -> Option<Bottleneck> {
        let ceiling = self.explanation.ceilings.iter().find(|own| own.pipe == Pipe::Matrix && own.is_reached)?;
        let message = match ceiling.busy_in_hot_loop {
            Some(busy) => format!("The matrix units are {} busy in the hot loop", percent(busy.min(1.0), 1.0)),
            None => format!("The matrix units are {} busy", percent(ceiling.busy?.min(1.0), 1.0)),
        };
        let cost = self.tally(&Target::Class(Class::Matrix)).cost;
        let found =
            self.finding(BottleneckKind::MatrixBound, message, &Scenario::free(Target::Kind(Kind::Matrix)), cost);
        let advice =
            "No other schedule will help. Only fewer matrix cycles would: a narrower type, sparsity, or less padding.";
        Some(Bottleneck { advice: Some(advice.to_owned()), sites: Vec::new(), ..found })
    }

    fn spills(&self) -> Option<Bottleneck> {
        let tally = self.tally(&Target::Spills);
        if tally.cost == 0 {
            return None;
        }
        let message = "Registers are spilled to scratch memory".to_owned();
        let found = self.finding(BottleneckKind::Spills, message, &Scenario::free(Target::Spills), tally.cost);
        let registers = match &self.explanation.occupancy.possible {
            Some(possible) => format!("its {} registers", possible.vgprs),
            None => "its registers".to_owned(),
        };
        let advice = format!(
            "{tally}. The kernel needs more than {registers}, or indexes a local array: use a smaller tile, unroll less, \
             or allow fewer waves with __launch_bounds__."
        );
        Some(Bottleneck { advice: Some(advice), ..found })
    }

    fn narrow_access(&self) -> Option<Bottleneck> {
        let tally = self.tally(&Target::NarrowAccess);
        let message = "Loads or stores move only 1 or 2 bytes a lane".to_owned();
        let found =
            self.finding(BottleneckKind::NarrowAccess, message, &Scenario::free(Target::NarrowAccess), tally.cost);
        let first = &found.sites.first()?.place;
        let bytes = self.dispatch.program.at(first.pc)?.access?.lane_bytes?;
        let advice = format!(
            "{tally}. If each lane took {} neighbouring elements, one instruction of 16 bytes would replace {0} {}.",
            16 / bytes.max(1),
            mnemonic(&first.text)
        );
        Some(Bottleneck { advice: Some(advice), ..found })
    }

    fn early_wait(&self) -> Option<Bottleneck> {
        let awaited = self.path.sites_of(&Scenario::free_part(Target::Everything, Part::Latency));
        let mut sites = Vec::new();
        let mut gain = 0.0;
        for (place, latency) in awaited.into_iter().take(WAITS_TRIED) {
            let Some(producer) = self.explanation.waits.charged.iter().find(|own| own.place.pc == place.pc) else {
                continue;
            };
            let Some(edge) = producer.waits.first() else { continue };
            let Some(early) = schedule::early_wait(self.route, producer, edge) else { continue };
            let Some(wait) = self.explanation.instruction(edge.pc) else { continue };
            // The path runs through the whole latency, of which only the stall can be filled.
            let stall = edge.charge.cycles as f64 / edge.charge.count.max(1) as f64;
            let filled = early.cycles.min(stall);
            let path_cycles = latency as f64 * filled / (stall + edge.charge.distance_cycles).max(1.0);
            gain += path_cycles
                * self.path.yield_of(&Scenario::free_part(Target::Class(producer.group.class), Part::Latency));
            sites.push(Site {
                place: wait.place.clone(),
                cycles: (filled * edge.charge.count as f64) as Cycles,
                path_cycles: Some(path_cycles as Cycles),
                note: Some(early_wait_note(&early, &named(&place))),
            });
        }
        sites.greatest_first(|site| site.path_cycles);
        let cycles = sites.iter().map(|site| site.cycles).sum();
        let path_cycles = sites.iter().filter_map(|site| site.path_cycles).sum();
        sites.truncate(MOST_SITES);
        Some(Bottleneck {
            kind: BottleneckKind::EarlyWait,
            message: "Waits retire loads that are not needed yet".to_owned(),
            cycles,
            share: ratio(cycles, self.explanation.totals.cost)?,
            hidden_cycles: None,
            path_share: Some(self.path.share(path_cycles).share),
            gain: self.path.gain_of(gain as Cycles),
            sites,
            advice: Some("That holds for the way that the traced waves took; check any other branch.".to_owned()),
        })
    }

    fn cold_fetch(&self) -> Option<Bottleneck> {
        let scenario = Scenario::free(Target::Kind(Kind::Fetch));
        let misses = self.path.sites_of(&scenario);
        let idle = misses.iter().filter_map(|(place, _)| self.explanation.instruction(place.pc)?.cycles.idle).sum();
        let message = "Waves wait for code that the compute unit has not run before".to_owned();
        let found = self.finding(BottleneckKind::ColdFetch, message, &scenario, idle);
        let advice = format!(
            "The path waits for {} of code. If this was the kernel's first launch, later ones may not: trace one with \
             --kernel-iteration-range. Otherwise unroll or inline less.",
            counted(misses.len(), "cache line")
        );
        Some(Bottleneck { advice: Some(advice), ..found })
    }

    fn launch(&self) -> Option<Bottleneck> {
        let message = "The compute unit waits for its next workgroup".to_owned();
        let found = self.finding(BottleneckKind::Launch, message, &Scenario::free(Target::Kind(Kind::Launch)), 0);
        let advice = "Give each workgroup more work, or let it take several tiles in a loop.";
        Some(Bottleneck { advice: Some(advice.to_owned()), ..found })
    }

    /// Stores that no wait retires have no cost, so no loss names them.
    fn last_stores(&self) -> Option<Bottleneck> {
        if self.explanation.waits.charged.iter().any(|producer| producer.group.class == Class::VectorStore) {
            return None;
        }
        let message = "Waves cannot end until their stores are done".to_owned();
        let found =
            self.finding(BottleneckKind::Wait, message, &Scenario::of_class(Class::VectorStore, Part::Latency), 0);
        let advice = "Store results as soon as they are ready, or give each wave more work.";
        Some(Bottleneck { advice: Some(advice.to_owned()), ..found })
    }

    fn low_occupancy(&self) -> Option<Bottleneck> {
        let occupancy = &self.explanation.occupancy;
        let measured = whole_occupancy(self.explanation, self.dispatch)?;
        let possible = occupancy.possible.as_ref()?.waves_per_simd;
        let resident = measured.mean_waves_per_simd / (1.0 - measured.empty_share);
        let scenario = Scenario::free_part(Target::Everything, Part::Latency);
        let latency = self.path.share_of(&scenario);
        // Files other than the trace leave out dynamic LDS, so what they allow may never have fitted.
        let is_known = occupancy.possible.as_ref()?.from == "dispatch";
        if !is_known || 2.0 * resident > possible || latency.share < MUCH_LATENCY {
            return None;
        }
        let waves = match trimmed(resident, 2).as_str() {
            "1" => "1 wave".to_owned(),
            count => format!("{count} waves"),
        };
        let message = format!("A SIMD holds {} on average where {possible} fit", waves);
        let cost = self.explanation.waits.total_cycles.unwrap_or(0);
        let found = self.finding(BottleneckKind::LowOccupancy, message, &scenario, cost);
        // With so many more waves, each would have that much less of the work, and of its latency.
        let hidden = (latency.cycles as f64 * (1.0 - resident / possible)) as Cycles;
        let gain: Gain = self.path.gain_of(hidden.min(found.gain.cycles?));
        let advice = format!(
            "Latency is {} of the path, and more waves would hide it. The traced engines got only {} on {}: split the \
             work among more workgroups.",
            percent(latency.share, 1.0),
            counted(measured.waves, "wave"),
            counted(measured.units, "compute unit")
        );
        Some(Bottleneck { gain, sites: Vec::new(), advice: Some(advice), ..found })
    }
}

fn early_wait_note(early: &EarlyWait<'_>, load: &str) -> String {
    let until = early.until.address();
    let remedy = match early.sufficient {
        Some(count) => format!("{}({count}) would do until then", early.counter.name()),
        None => "the wait can move there".to_owned(),
    };
    format!("{load} is not needed before {until:#x}, {} later; {remedy}", counted(early.instructions, "instruction"))
}

/// Some loads and stores.
#[derive(Default)]
struct Tally {
    loads: usize,
    stores: usize,
    in_loops: usize,
    /// With the waits for them.
    cost: Cycles,
}

impl Tally {
    fn add(&mut self, typed: &TypedInstruction, is_in_loop: bool) {
        if typed.access.is_some_and(|access| access.is_store) {
            self.stores += 1;
        } else {
            self.loads += 1;
        }
        self.in_loops += usize::from(is_in_loop);
    }
}

impl std::fmt::Display for Tally {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { loads, stores, in_loops, .. } = self;
        write!(
            f,
            "They are {} and {}, {} of them in loops",
            counted(loads, "load"),
            counted(stores, "store"),
            grouped(in_loops)
        )
    }
}
