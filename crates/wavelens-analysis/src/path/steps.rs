//! A wave as the moments at which it went on, whatever its generation and the rules that it was decoded by.

use std::hint::select_unpredictable;

use wavelens_sqtt::{Category, Cycles, Generation, LineId, Record, Wave};

use super::lines::{Lines, Role};

/// Over two hours, which is beyond any trace.
const LATEST: Cycles = 1 << 44;

/// The cycles between two moments at which a wave can issue.
pub fn tick(generation: Generation) -> Cycles {
    if generation == Generation::Gfx9 { 4 } else { 1 }
}

/// An issue, or a wave's start or end.
#[derive(Debug, Clone, Copy, Default)]
pub struct Step {
    /// Cycles since the wave's start. They never fall from step to step.
    pub offset: u32,
    /// Cycles since the first attempt.
    pub stall: u32,
    pub line: LineId,
    /// Cycles until the wave is free again.
    pub execution: u16,
    pub role: Role,
    /// Whether it reaches no pipe. The trace then shows the idle time before it as its stall.
    pub is_immediate: bool,
}

/// The steps of one wave.
#[derive(Debug)]
pub struct WaveSteps {
    pub begin: Cycles,
    /// The time of the latest step.
    latest: Cycles,
    pub simd: u8,
    pub slot: u8,
    /// When it first left a barrier, as all the waves of its workgroup did.
    pub first_departure: Option<Cycles>,
    pub steps: Vec<Step>,
    /// From when the trace does not tell what it did, if it was cut off or left the known code.
    pub unknown_from: Option<Cycles>,
}

impl WaveSteps {
    pub fn new(wave: &Wave<'_>, lines: &Lines, generation: Generation) -> Self {
        let header = wave.header;
        let begin = header.begin.clamp(-LATEST, LATEST);
        let mut steps = Self {
            begin,
            latest: begin,
            simd: header.simd,
            slot: header.slot,
            first_departure: None,
            steps: Vec::with_capacity(wave.records.len() + wave.records.len() / 16 + 2),
            unknown_from: None,
        };
        steps.steps.push(Step { role: Role::Start, ..Step::default() });
        let is_whole = steps.add_records(wave, lines, generation).is_some()
            && header.ended
            && steps.add(header.end, Step { role: Role::End, ..Step::default() }).is_some();
        if !is_whole {
            steps.unknown_from = Some(steps.latest + 1);
        }
        steps
    }

    /// Adds a step at `time`, or with the one before if that is later. `None` past the longest wave.
    #[inline]
    fn add(&mut self, time: Cycles, step: Step) -> Option<()> {
        let time = time.max(self.latest);
        let offset = u32::try_from(time.wrapping_sub(self.begin)).ok()?;
        self.latest = time;
        self.steps.push(Step { offset, ..step });
        Some(())
    }

    /// `None` if it stopped at a record that tells nothing.
    fn add_records(&mut self, wave: &Wave<'_>, lines: &Lines, generation: Generation) -> Option<()> {
        let mut position = 0;
        while let Some((record, &line)) = wave.records.get(position).zip(wave.lines.get(position)) {
            let role = lines[line.index()].role;
            match role {
                Role::Unknown => return None,
                Role::Arrival => {
                    position = self.add_barrier(wave, position, generation)?;
                    continue;
                }
                _ => {}
            }
            let is_immediate = record.category() == Category::IMMED;
            // A gfx9 immediate counts its own tick as stall. `s_endpgm` may count its wait as anything.
            let is_all_stall = (role == Role::Exit) | (is_immediate & (generation == Generation::Gfx9));
            let but_for_a_tick = (Cycles::from(record.duration) - tick(generation)).max(0);
            let stall = select_unpredictable(is_all_stall, but_for_a_tick, record.stall());
            let execution = (Cycles::from(record.duration) - stall).clamp(0, u16::MAX.into()) as u16;
            let step = Step { offset: 0, stall: stall as u32, line, execution, role, is_immediate };
            self.add(record.time.saturating_add(stall), step)?;
            position += 1;
        }
        Some(())
    }

    /// Adds the arrival at the barrier whose first record is at `first`, and the departure. Returns the next position.
    fn add_barrier(&mut self, wave: &Wave<'_>, first: usize, generation: Generation) -> Option<usize> {
        let line = wave.lines[first];
        // Under rules 0.2 a gfx9 barrier is two records.
        let last = first + usize::from(wave.lines.get(first + 1) == Some(&line));
        let record = &wave.records[first];
        let (arrived, goes_on) = match generation {
            // Their record runs from the instruction before, and under rules 0.1 ends at the arrival.
            Generation::Gfx10 | Generation::Gfx11 => (
                record.time.saturating_add(record.stall()),
                wave.records.get(last + 1).map_or(end(record), |next| next.time),
            ),
            _ => (record.time, end(&wave.records[last])),
        };
        self.add(arrived, Step { line, role: Role::Arrival, ..Step::default() })?;
        let execution = tick(generation);
        self.add(
            goes_on.saturating_sub(execution),
            Step { line, role: Role::Departure, execution: execution as u16, ..Step::default() },
        )?;
        self.first_departure = self.first_departure.or(Some(self.latest));
        Some(last + 1)
    }
}

fn end(record: &Record) -> Cycles {
    record.time.saturating_add(record.duration.into())
}
