//! The waves and markers of a traced dispatch, placed after all that was written before.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use wavelens_analysis::markers::Slot;
use wavelens_analysis::residency::Residency;
use wavelens_analysis::timeline::Clock;
use wavelens_core::Order;
use wavelens_render::perfetto::{Track, Writer};
use wavelens_sqtt::Cycles;

use super::PerfettoExport;
use super::recorder::{Recorder, Recording};
use super::spool::{Edge, Name, Spool};
use crate::trace::{Code, Decoded, Dispatch, EngineSink, Pc, Profile};

/// Nanoseconds between things whose clocks have nothing to do with each other.
const GAP: u64 = 10_000;

/// Where an engine's cycles lie in the file.
struct Placement {
    /// Without one, a cycle is drawn as a nanosecond.
    clock: Option<Clock>,
    /// The engine's time in nanoseconds that is drawn at `start`.
    origin: i128,
    start: u64,
}

impl Placement {
    fn at(&self, time: Cycles) -> u64 {
        let own = self.clock.as_ref().map_or(time.into(), |clock| clock.nanoseconds(time));
        // Perfetto's times are signed, and those of a damaged trace can be anything.
        self.start.saturating_add(own.saturating_sub(self.origin).clamp(0, 1 << 48) as u64).min(i64::MAX as u64)
    }
}

pub(super) fn write(
    dispatch: &Dispatch,
    decoded: Decoded<Vec<EngineSink<Recorder>>>,
    writer: &mut Writer<'_>,
    export: &mut PerfettoExport,
) -> io::Result<()> {
    let Decoded { profile, code, output: traces, .. } = decoded;
    let recordings = traces.into_iter().map(|trace| trace.sink.finish(trace.engine));
    let mut recordings: Vec<(Cycles, Recording)> = recordings.filter_map(|one| Some((one.first()?, one))).collect();
    if recordings.is_empty() {
        return Ok(());
    }
    recordings.least_first(|(_, recording)| recording.clock.is_none());
    let kernel = profile.kernel.as_ref().map_or(String::new(), |kernel| format!(": {}", kernel.name));
    let parent = writer.track(None, &format!("Trace of {}{kernel}", dispatch.name()))?;
    let realtimes =
        recordings.iter().filter_map(|(first, recording)| Some(recording.clock.as_ref()?.nanoseconds(*first)));
    let shared = realtimes.min().map(|origin| (origin, writer.latest.saturating_add(GAP)));
    for (first, mut recording) in recordings {
        let clock = recording.clock.take();
        let apart = (first.into(), writer.latest.saturating_add(GAP));
        let (origin, start) = shared.filter(|_| clock.is_some()).unwrap_or(apart);
        if clock.is_some() {
            export.engines_aligned += 1;
        } else {
            export.engines_apart += 1;
        }
        let note = if clock.is_some() { "" } else { " (own clock, drawn apart at 1 ns a cycle)" };
        let track = writer.track(Some(parent), &format!("Engine {}{note}", recording.engine))?;
        let placement = Placement { clock, origin, start };
        EngineWriter { profile: &profile, code: &code, placement, track, writer, export }.write(recording)?;
    }
    Ok(())
}

struct EngineWriter<'a, 'w> {
    profile: &'a Profile,
    code: &'a Code,
    placement: Placement,
    track: Track,
    writer: &'a mut Writer<'w>,
    export: &'a mut PerfettoExport,
}

/// A slot's track, and the time of its latest event.
type Lanes = BTreeMap<Slot, (Track, u64)>;

impl EngineWriter<'_, '_> {
    fn write(&mut self, recording: Recording) -> io::Result<()> {
        let Recording { traced, launched, markers, raw_shader_data, slow_left_out, residency, .. } = recording;
        self.export.slow_instructions_left_out += slow_left_out;
        self.export.raw_shader_data += raw_shader_data;
        if let Some(residency) = residency {
            self.write_residency(&residency)?;
        }
        let traced_units: BTreeSet<u8> = traced.slots.iter().map(|slot| slot.cu).collect();
        let mut slots: Vec<Slot> =
            [&traced, &launched, &markers].iter().flat_map(|spool| &spool.slots).copied().collect();
        slots.least_first(|slot| (!traced_units.contains(&slot.cu), *slot));
        slots.dedup();
        let mut traced_lanes = Lanes::new();
        let mut launched_lanes = Lanes::new();
        let mut marker_lanes = Lanes::new();
        for slots in slots.chunk_by(|one, other| one.cu == other.cu) {
            let note = if traced_units.contains(&slots[0].cu) { " (traced)" } else { "" };
            let unit = self.writer.track(Some(self.track), &format!("CU {}{note}", slots[0].cu))?;
            for slot in slots {
                let name = format!("SIMD {} slot {}", slot.simd, slot.slot);
                // A traced wave has occupancy records too, and is written once.
                let lanes = if traced.slots.contains(slot) { &mut traced_lanes } else { &mut launched_lanes };
                lanes.insert(*slot, (self.writer.track(Some(unit), &name)?, 0));
                if markers.slots.contains(slot) {
                    marker_lanes.insert(*slot, (self.writer.track(Some(unit), &format!("{name} markers"))?, 0));
                }
            }
        }
        self.write_spool(traced, traced_lanes)?;
        self.write_spool(launched, launched_lanes)?;
        self.write_spool(markers, marker_lanes)
    }

    fn write_residency(&mut self, residency: &Residency) -> io::Result<()> {
        let track = self.writer.counter_track(self.track, "Resident waves")?;
        for (bin, time) in (residency.begin..residency.end).step_by(residency.step as usize).enumerate() {
            let waves: f32 = residency.units.values().filter_map(|means| means.get(bin)).sum();
            self.writer.count(track, self.placement.at(time), waves.into())?;
        }
        self.writer.count(track, self.placement.at(residency.end), 0.0)
    }

    fn write_spool(&mut self, mut spool: Spool, mut lanes: Lanes) -> io::Result<()> {
        let names: Vec<(String, Name)> = spool.names.drain(..).map(|name| (self.text(&name), name)).collect();
        spool.replay(|event| {
            let Some((track, latest)) = lanes.get_mut(&event.slot) else { return Ok(()) };
            let is_early = self.placement.at(event.time) < *latest;
            *latest = self.placement.at(event.time).max(*latest);
            let Some((text, name)) = names.get(event.name as usize).filter(|_| event.edge != Edge::End) else {
                return self.writer.end(*track, *latest);
            };
            let (count, address) = match name {
                Name::Wave(_) => (&mut self.export.waves, None),
                Name::Instruction(pc) => (&mut self.export.slow_instructions, Some(pc.address)),
                Name::Marker(_) => (&mut self.export.markers, None),
            };
            *count += 1;
            self.export.moved_later += u64::from(is_early);
            let write = if event.edge == Edge::Begin { Writer::begin } else { Writer::instant };
            write(self.writer, *track, *latest, text, &[("cycles", event.cycles), ("address", address)])
        })
    }

    fn text(&self, name: &Name) -> String {
        match name {
            Name::Marker(name) => name.clone(),
            Name::Instruction(pc) => self.profile.listing.get(*pc).map_or(pc.to_string(), |row| row.text.clone()),
            Name::Wave(Pc::NULL) => "wave".to_owned(),
            Name::Wave(entry) => self.kernel_at(*entry).unwrap_or_else(|| format!("wave at {entry}")),
        }
    }

    fn kernel_at(&self, entry: Pc) -> Option<String> {
        if let Some(kernel) = self.profile.kernel.as_ref().filter(|_| self.profile.entry == Some(entry)) {
            return Some(kernel.name.clone());
        }
        let function = self.code.object(entry.code_object)?.function_at(entry.address)?;
        Some(function.demangled().unwrap_or_else(|| function.symbol.clone()))
    }
}
