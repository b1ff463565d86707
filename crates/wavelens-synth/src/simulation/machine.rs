//! The waves of one compute unit, moved from event to event.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::io::{self, Write};

use wavelens_sqtt::{Category, Cycles, Generation, Realtime, Record, Rules, ShaderData};

use super::counters::Outstanding;
use super::encoder::{Encoder, Op};
use super::tally::{Tally, Times};
use super::{Launch, Row, Simulated, SimulatedWave};
use crate::program::{Flow, Kind, Line};
use crate::tokens::{Place, TRACED_CU};
use crate::{Amount, Program, Random};

/// Cycles from the dispatch to the first wave, and from a workgroup's end to its successor.
const LAUNCH_DELAY: Cycles = 200;
/// Cycles by which each other compute unit trails the one before it.
const UNIT_LAG: Cycles = 52;
const REALTIME_AT_START: u64 = 0x3_1000_0000;

/// Something that happens to the wave in a seat. Steps of one cycle happen in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Step {
    Start,
    /// The wave reaches its next line.
    Try,
    ReportStall,
    Issue,
    /// An instruction that reaches no pipe is over.
    Immediate,
    End,
    StartElsewhere(u8),
    EndElsewhere(u8),
    ReadClock,
}

/// A step that is due. The order of the fields is the order in which steps are taken.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Appointment {
    time: Cycles,
    step: Step,
    seat: u8,
}

#[derive(Debug, Default)]
struct Wave {
    line: usize,
    /// When it reached that line.
    tried: Cycles,
    /// The loops that it is in: the line of the closing branch, and the trips left.
    loops: Vec<(usize, Cycles)>,
    outstanding: Outstanding,
    tally: Tally,
}

#[derive(Debug, Default)]
struct Workgroup {
    index: usize,
    running: usize,
    at_barrier: Vec<usize>,
}

fn empty_row(line: &Line) -> Row {
    Row { pc: line.pc(), text: line.text.clone(), source: line.source.clone(), ..Row::default() }
}

pub struct Machine<'a> {
    lines: &'a [Line],
    launch: &'a Launch,
    generation: Generation,
    tick: Cycles,
    silent_barriers: bool,
    now: Cycles,
    agenda: BinaryHeap<Reverse<Appointment>>,
    /// By seat: the waves of each resident workgroup, one after the other.
    waves: Vec<Wave>,
    resident: Vec<Workgroup>,
    launched: usize,
    /// For each SIMD, when each of its units is free.
    free_from: [[Cycles; 5]; 4],
    random: Random,
    encoder: Encoder,
    result: Simulated,
}

impl<'a> Machine<'a> {
    pub fn new(program: &'a Program, launch: &'a Launch) -> Self {
        let generation = program.generation;
        let tick = if generation == Generation::Gfx9 { 4 } else { 1 };
        let slots = if generation == Generation::Gfx9 { 40 } else { 16 };
        let seats = launch.resident_workgroups * launch.waves_per_workgroup;
        assert!(seats <= slots && launch.other_units < 8, "more waves or compute units than the GPU has");
        let silent_barriers = launch.silent_barriers && generation == Generation::Gfx12;
        Self {
            lines: &program.lines,
            launch,
            generation,
            tick,
            silent_barriers,
            now: 0,
            agenda: BinaryHeap::new(),
            waves: (0..seats).map(|_| Wave::default()).collect(),
            resident: (0..launch.resident_workgroups).map(|_| Workgroup::default()).collect(),
            launched: 0,
            free_from: Default::default(),
            random: Random::new(launch.seed),
            encoder: Encoder::new(generation, launch, silent_barriers),
            result: Simulated { rows: program.lines.iter().map(empty_row).collect(), ..Simulated::default() },
        }
    }

    pub fn run(mut self, out: &mut dyn Write) -> io::Result<Simulated> {
        for group in 0..self.resident.len() {
            self.launch_workgroup(group);
        }
        if self.launch.realtime_period.is_some() {
            self.plan(self.tick, Step::ReadClock, 0);
        }
        while let Some(Reverse(Appointment { time, step, seat })) = self.agenda.pop() {
            self.now = time;
            self.encoder.at(time);
            self.take(step, usize::from(seat));
            self.result.bytes += self.encoder.drain(1 << 18, out)?;
        }
        self.encoder.finish();
        self.result.bytes += self.encoder.drain(0, out)?;
        Ok(self.result)
    }

    fn plan(&mut self, time: Cycles, step: Step, seat: usize) {
        self.agenda.push(Reverse(Appointment { time, step, seat: seat as u8 }));
    }

    fn take(&mut self, step: Step, seat: usize) {
        match step {
            Step::Start => self.start(seat),
            Step::Try => self.try_line(seat),
            Step::ReportStall => self.encoder.stalled(self.place(seat)),
            Step::Issue => self.issue(seat),
            Step::Immediate => self.immediate(seat),
            Step::End => self.end(seat),
            Step::StartElsewhere(cu) => self.occupy(Place { cu, ..self.place(seat) }, seat, true),
            Step::EndElsewhere(cu) => self.occupy(Place { cu, ..self.place(seat) }, seat, false),
            Step::ReadClock => self.read_clock(),
        }
    }

    fn place(&self, seat: usize) -> Place {
        let seat = seat as u8;
        if self.generation == Generation::Gfx9 { Place::traced(seat % 4, seat / 4) } else { Place::traced(0, seat) }
    }

    fn group_of(&self, seat: usize) -> usize {
        seat / self.launch.waves_per_workgroup
    }

    fn in_ticks(&self, cycles: Cycles) -> Cycles {
        (cycles + self.tick - 1) & -self.tick
    }

    fn draw_cycles(&mut self, amount: Amount, seat: usize) -> Cycles {
        let cycles = amount.draw(self.waves[seat].tally.wave.number, &mut self.random);
        self.in_ticks(cycles)
    }

    fn read_clock(&mut self) {
        let realtime_clock = REALTIME_AT_START + self.now.unsigned_abs() / 20;
        self.encoder.realtime(realtime_clock);
        if self.launch.keep_records {
            self.result.realtime.push(Realtime { shader_clock: self.now, realtime_clock });
        }
        if let Some(period) = self.launch.realtime_period
            && !self.agenda.is_empty()
        {
            self.plan(self.now + self.in_ticks(period.into()), Step::ReadClock, 0);
        }
    }

    fn launch_workgroup(&mut self, group: usize) {
        if self.launched == self.launch.workgroups {
            return;
        }
        let size = self.launch.waves_per_workgroup;
        self.resident[group] = Workgroup { index: self.launched, running: size, at_barrier: Vec::new() };
        self.launched += 1;
        for seat in group * size..(group + 1) * size {
            self.plan(self.now + LAUNCH_DELAY + 4 * seat as Cycles, Step::Start, seat);
        }
    }

    fn occupy(&mut self, place: Place, seat: usize, start: bool) {
        if start {
            self.encoder.start(place, self.group_of(seat) as u8)
        } else {
            self.encoder.end(place)
        }
        if self.launch.keep_records {
            self.result.occupancy.push((self.now, place, start));
        }
        if place.cu == TRACED_CU {
            let step = if start { Step::StartElsewhere } else { Step::EndElsewhere };
            for (order, cu) in (1..).zip((0..8).filter(|cu| *cu != TRACED_CU).take(self.launch.other_units.into())) {
                self.plan(self.now + order * UNIT_LAG, step(cu), seat);
            }
        }
    }

    fn start(&mut self, seat: usize) {
        let place = self.place(seat);
        let number = seat % self.launch.waves_per_workgroup;
        let workgroup = self.resident[self.group_of(seat)].index;
        let wave = SimulatedWave { place, workgroup, number, begin: self.now, ..SimulatedWave::default() };
        self.waves[seat].tally = Tally::new(wave, self.launch.keep_records);
        self.occupy(place, seat, true);
        self.go_to(seat, 0, self.now + self.tick);
    }

    fn go_to(&mut self, seat: usize, mut line: usize, free_from: Cycles) {
        while self.lines[line].kind == Kind::Untraced {
            line += 1;
        }
        self.waves[seat].line = line;
        let idle = self.draw_cycles(self.lines[line].idle, seat);
        self.plan(free_from + idle, Step::Try, seat);
    }

    fn record(&mut self, seat: usize, category: Category, times: Times) {
        let wave = &mut self.waves[seat];
        wave.tally.add(&mut self.result.rows[wave.line], category, times);
    }

    fn try_line(&mut self, seat: usize) {
        self.waves[seat].tried = self.now;
        let line = &self.lines[self.waves[seat].line];
        let earliest = self.now + self.draw_cycles(line.stall, seat);
        let unit = match line.kind {
            Kind::Immediate => {
                let over = earliest.max(self.waves[seat].outstanding.satisfied(&line.instruction));
                return self.plan(over, Step::Immediate, seat);
            }
            Kind::Barrier => return self.arrive_at_barrier(seat, line),
            Kind::End => return self.end_program(seat, line),
            Kind::Matrix => 0,
            Kind::Valu => 1,
            Kind::LdsRead | Kind::LdsWrite => 2,
            Kind::BufferLoad | Kind::BufferStore | Kind::GlobalLoad | Kind::GlobalStore | Kind::Flat => 3,
            Kind::Salu | Kind::Smem | Kind::Branch | Kind::Indirect | Kind::Signal | Kind::Untraced => 4,
        };
        let simd = usize::from(self.place(seat).simd);
        let busy = self.in_ticks(line.busy.into());
        let free_from = &mut self.free_from[simd][unit];
        // A stall of the wave's own leaves the unit to the others meanwhile.
        let turn = self.now.max(*free_from);
        *free_from = turn + busy;
        let issue = turn.max(earliest);
        if issue == self.now {
            return self.issue(seat);
        }
        let reported_late = matches!(self.generation, Generation::Gfx10 | Generation::Gfx11);
        self.plan(self.now + Cycles::from(reported_late), Step::ReportStall, seat);
        self.plan(issue, Step::Issue, seat);
    }

    /// The line that a jump leads to, if this is a jump.
    fn destination(&mut self, seat: usize, flow: Flow) -> Option<usize> {
        let Wave { line, loops, tally, .. } = &mut self.waves[seat];
        let number = tally.wave.number;
        match flow {
            Flow::Next => None,
            Flow::JumpUnless { target, condition } => (condition.draw(number, &mut self.random) == 0).then_some(target),
            Flow::Loop { head, trips } => {
                let left = match loops.pop_if(|(branch, _)| branch == line) {
                    Some((_, left)) => left,
                    None => trips.draw(number, &mut self.random),
                };
                if left <= 1 {
                    return None;
                }
                loops.push((*line, left - 1));
                Some(head)
            }
        }
    }

    fn issue(&mut self, seat: usize) {
        let place = self.place(seat);
        let Wave { line: index, tried, .. } = self.waves[seat];
        let line = &self.lines[index];
        let destination = self.destination(seat, line.flow);
        let op = Op::of(line, destination.is_some(), self.generation);
        self.encoder.issued(place, op);
        self.leave_barrier(seat, tried, tried < self.now);
        let end = self.now + op.cycles;
        self.record(seat, op.category, Times { tried, issued: self.now, end });
        if line.instruction.increments().next().is_some() {
            let done = self.now + self.draw_cycles(line.latency, seat);
            self.waves[seat].outstanding.add(&line.instruction, self.now, done);
        }
        let next = destination.unwrap_or(index + 1);
        if line.kind == Kind::Indirect {
            self.encoder.jumped(place, self.lines[next].address);
        }
        self.go_to(seat, next, end);
    }

    fn immediate(&mut self, seat: usize) {
        let place = self.place(seat);
        let now = self.now;
        let index = self.waves[seat].line;
        self.encoder.immediate(place);
        self.leave_barrier(seat, now, false);
        let mut from = self.waves[seat].tally.end_or(now);
        let end = now + self.tick;
        if self.generation == Generation::Gfx9 && self.lines[index].kind == Kind::Barrier {
            from = from.min(now).max(self.waves[seat].tried);
        }
        let issued = if self.generation == Generation::Gfx9 { end } else { now };
        self.record(seat, Category::IMMED, Times { tried: from, issued, end });
        if let Some(value) = self.lines[index].data {
            self.encoder.data(place, value);
            let Place { cu, simd, slot } = place;
            if self.launch.keep_records {
                self.result.shader_data.push(ShaderData { time: now, value, cu, simd, slot, flags: 0 });
            }
        }
        self.go_to(seat, index + 1, end);
    }

    /// On gfx9, the message that enters a barrier or ends the program. Rules 0.1 give it no record here.
    fn send_message(&mut self, seat: usize, line: &Line) {
        self.encoder.issued(self.place(seat), Op::of(line, false, self.generation));
        if self.launch.rules != Rules::V0_1 {
            self.record(seat, Category::MESSAGE, Times { tried: self.now, issued: self.now, end: self.now + 4 });
        }
    }

    fn arrive_at_barrier(&mut self, seat: usize, line: &Line) {
        match self.generation {
            Generation::Gfx9 => self.send_message(seat, line),
            Generation::Gfx10 | Generation::Gfx11 => {
                self.encoder.issued(self.place(seat), Op::of(line, false, self.generation));
                self.leave_barrier(seat, self.now, false);
                let from = self.waves[seat].tally.end_or(self.now);
                let wave = &mut self.waves[seat];
                let arrival = Record::new(Category::IMMED, from, self.now - from, self.now - from + 1);
                wave.tally.unfinished = Some((arrival, wave.line));
            }
            _ if self.silent_barriers => {
                let from = self.waves[seat].tally.end_or(self.now);
                let wave = &mut self.waves[seat];
                wave.tally.unfinished = Some((Record::new(Category::IMMED, from, 0, 0), wave.line));
            }
            _ => {}
        }
        let group = self.group_of(seat);
        self.resident[group].at_barrier.push(seat);
        self.release_barrier(group);
    }

    fn release_barrier(&mut self, group: usize) {
        let group = &mut self.resident[group];
        if group.at_barrier.len() < group.running {
            return;
        }
        for seat in std::mem::take(&mut group.at_barrier) {
            if self.waves[seat].tally.unfinished.is_some() {
                self.go_to(seat, self.waves[seat].line + 1, self.now + 2);
            } else {
                self.plan(self.now + self.tick, Step::Immediate, seat);
            }
        }
    }

    /// Records a barrier that leaves no token when it is over, now that the wave is seen again at `time`.
    fn leave_barrier(&mut self, seat: usize, time: Cycles, seen_stalled: bool) {
        let tally = &mut self.waves[seat].tally;
        let Some((arrival, line)) = tally.unfinished.take() else { return };
        let (category, end) = match self.launch.rules {
            _ if self.silent_barriers => (Category::IMMED, time),
            Rules::V0_1 => (Category::IMMED, arrival.end()),
            _ => (Category::MESSAGE, time - Cycles::from(seen_stalled)),
        };
        tally.add(&mut self.result.rows[line], category, Times { end, ..Times::of(arrival) });
    }

    fn end_program(&mut self, seat: usize, line: &Line) {
        if self.generation == Generation::Gfx9 {
            self.send_message(seat, line);
        }
        self.plan(self.now + 4, Step::End, seat);
    }

    fn end(&mut self, seat: usize) {
        let now = self.now;
        let gfx9 = self.generation == Generation::Gfx9;
        let tally = &mut self.waves[seat].tally;
        if let Some((arrival, line)) = tally.unfinished.take() {
            tally.add(&mut self.result.rows[line], Category::IMMED, Times::of(arrival));
        }
        let has_message = gfx9 && self.launch.rules != Rules::V0_1;
        tally.wave.end = if has_message { now + 4 } else { now };
        let from = tally.end_or(now);
        if !has_message && from < now {
            self.record(seat, Category::MESSAGE, Times { tried: from, issued: from, end: now });
        }
        let wave = std::mem::take(&mut self.waves[seat].tally.wave);
        self.occupy(wave.place, seat, false);
        if self.launch.keep_records {
            self.result.waves.push(wave);
        }
        let group = self.group_of(seat);
        self.resident[group].running -= 1;
        if self.resident[group].running == 0 { self.launch_workgroup(group) } else { self.release_barrier(group) }
    }
}
