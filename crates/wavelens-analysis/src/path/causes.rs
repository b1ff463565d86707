//! What each step had to wait for, as edges of the graph.
//!
//! A step gets an edge from everything that could have held it back. One of them is as long as the time that passed,
//! so the graph as it is gives every traced time exactly.

use std::ops::ControlFlow;

use wavelens_sqtt::{Cycles, Generation};

use super::account::{Account, Kind, Part};
use super::graph::{Graph, Mark, WaveSlot};
use super::latency::{Latencies, Operation};
use super::launch::{Launches, Workgroup};
use super::lines::{Line, Lines, Role, wait_for_everything};
use super::merge::{Event, Merge};
use super::steps::{Step, WaveSteps, tick};
use super::unit::{Turn, Unit};
use crate::counters::CounterQueues;
use crate::residency::SIMDS_PER_UNIT;

/// More than any compute unit holds. It keeps the marks of all their operations within 16 bits.
const MOST_WAVES: usize = 64;
/// The bytes of code that are fetched together.
const CACHE_LINE: u64 = 64;
/// Waves that start no further apart than this are taken for one workgroup, if no barrier tells.
const LAUNCH_STEP: Cycles = 16;

/// A wave between its start and its end.
#[derive(Debug)]
struct Wave {
    /// Holds its latest step.
    mark: Mark,
    latest: Step,
    simd: usize,
    slot: WaveSlot,
    workgroup: Workgroup,
    first_departure: Option<Cycles>,
    /// Whether it is at a barrier that no wave has left yet.
    is_held: bool,
    outstanding: CounterQueues<Operation>,
}

impl Wave {
    #[inline]
    fn turn(&self, issued: Cycles, account: Account, cycles: Cycles) -> Turn {
        let workgroup = self.first_departure.map(|_| self.workgroup);
        Turn { issued, wave: self.mark, workgroup, account, cycles }
    }
}

/// How long one line's operations have kept a waiting one out of their queue.
#[derive(Debug, Clone, Copy, Default)]
struct Service {
    cycles: Cycles,
    count: i64,
}

/// What the waves of one SIMD share.
#[derive(Debug)]
struct Simd {
    vector: Unit,
    matrix: Unit,
    vector_busy_until: Cycles,
}

#[derive(Debug)]
pub struct Causes {
    pub graph: Graph,
    /// The cycles in which a vector unit had an instruction, summed over the SIMDs.
    pub vector_cycles: Cycles,
    /// Which SIMDs ran any wave.
    pub used_simds: [bool; SIMDS_PER_UNIT],
    pub latencies: Latencies,
    tick: Cycles,
    /// Waves that leave a barrier no further apart than this have met.
    together: Cycles,
    /// By seat.
    waves: Vec<Wave>,
    running: Vec<u32>,
    workgroups: u64,
    simds: [Simd; SIMDS_PER_UNIT],
    vector_memory: Unit,
    lds: Unit,
    launches: Launches,
    /// By line, when it first issued.
    first_issues: Vec<Cycles>,
    /// By line.
    services: Vec<Service>,
}

impl Causes {
    pub fn new(generation: Generation) -> Self {
        let mut graph = Graph::default();
        Self {
            vector_cycles: 0,
            used_simds: Default::default(),
            tick: tick(generation),
            // From gfx10 a departure shows only by the next instruction, which may have to take its turn.
            together: if generation == Generation::Gfx9 { 4 } else { 16 },
            waves: Vec::new(),
            running: Vec::new(),
            workgroups: 0,
            simds: std::array::from_fn(|_| Simd {
                vector: Unit::new(&mut graph),
                matrix: Unit::new(&mut graph),
                vector_busy_until: Cycles::MIN,
            }),
            vector_memory: Unit::new(&mut graph),
            lds: Unit::new(&mut graph),
            launches: Launches::new(&mut graph),
            latencies: Latencies::default(),
            first_issues: Vec::new(),
            services: Vec::new(),
            graph,
        }
    }

    /// Adds the edges of steps of the latest window. It breaks off at a start for which no compute unit has room.
    pub fn add(&mut self, events: &[Event], merge: &Merge, lines: &Lines) -> ControlFlow<()> {
        self.first_issues.resize(lines.len(), Cycles::MAX);
        self.services.resize(lines.len(), Service::default());
        for event in events {
            if let Some(wave) = self.waves.get(event.seat as usize) {
                self.graph.wave = wave.slot;
                if wave.first_departure.is_some() {
                    self.leave_units(event);
                }
            }
            match event.step.role {
                Role::Start if self.running.len() == MOST_WAVES => return ControlFlow::Break(()),
                Role::Start => self.start(event, merge.wave(event.seat)),
                Role::End => self.end(event),
                Role::Departure => self.depart(event),
                _ => self.issue(event, lines),
            }
            let wave = &mut self.waves[event.seat as usize];
            debug_assert_eq!(self.graph.time(wave.mark), event.time);
            wave.latest = event.step;
        }
        ControlFlow::Continue(())
    }

    /// The mark that holds the end of the path, if the waves that are running get no further.
    pub fn conclude(&mut self) -> Mark {
        for seat in &self.running {
            self.graph.join(self.waves[*seat as usize].mark, self.launches.end);
        }
        let end = self.launches.end;
        self.vector_memory.conclude(&mut self.graph, end);
        self.lds.conclude(&mut self.graph, end);
        for simd in &mut self.simds {
            simd.vector.conclude(&mut self.graph, end);
            simd.matrix.conclude(&mut self.graph, end);
            simd.vector_busy_until = Cycles::MIN;
        }
        end
    }

    /// The mark of the wave in a seat.
    #[cfg(test)]
    pub fn mark_of(&self, seat: u32) -> Mark {
        self.waves[seat as usize].mark
    }

    /// The waves to come have a clock of their own. The path so far has been concluded.
    pub fn restart(&mut self) {
        self.launches.restart(&mut self.graph);
        self.first_issues.clear();
    }

    /// Lets the units that a wave took last keep that moment, but for those that it takes again now.
    #[inline]
    fn leave_units(&mut self, event: &Event) {
        let Wave { mark, simd, latest, .. } = self.waves[event.seat as usize];
        let (graph, simd) = (&mut self.graph, &mut self.simds[simd]);
        if latest.role == Role::Queued {
            self.vector_memory.keep_issue(graph, mark);
            self.lds.keep_issue(graph, mark);
        } else if event.step.role != Role::Matrix {
            simd.matrix.keep_issue(graph, mark);
            if event.step.role != Role::Valu {
                simd.vector.keep_issue(graph, mark);
            }
        }
    }

    fn start(&mut self, event: &Event, steps: &WaveSteps) {
        let workgroup = self.workgroup_of(steps);
        let mark = self.graph.take_mark();
        let simd = usize::from(steps.simd) % SIMDS_PER_UNIT;
        let slot = WaveSlot::new(simd, steps.slot);
        self.graph.wave = slot;
        self.launches.start(&mut self.graph, mark, simd, workgroup, event.time);
        self.used_simds[simd] = true;
        self.running.push(event.seat);
        // Seats are given out in the order of the starts, so a new one is the next.
        let wave = Wave {
            mark,
            latest: event.step,
            simd,
            slot,
            workgroup,
            first_departure: steps.first_departure,
            is_held: false,
            outstanding: CounterQueues::default(),
        };
        match self.waves.get_mut(event.seat as usize) {
            Some(earlier) => *earlier = wave,
            None => self.waves.push(wave),
        }
    }

    /// A gfx9 trace does not name workgroups. Their waves leave barriers together, and start one after the other.
    fn workgroup_of(&mut self, steps: &WaveSteps) -> Workgroup {
        let mut newest_first = self.running.iter().rev().map(|seat| &self.waves[*seat as usize]);
        let mate = match steps.first_departure {
            Some(own) => {
                newest_first.find(|wave| wave.first_departure.is_some_and(|other| (other - own).abs() <= self.together))
            }
            None => {
                let latest_start = self.launches.latest_start(&self.graph);
                newest_first.next().filter(|_| latest_start.is_some_and(|start| steps.begin - start <= LAUNCH_STEP))
            }
        };
        if let Some(mate) = mate {
            return mate.workgroup;
        }
        self.workgroups += 1;
        Workgroup(self.workgroups)
    }

    fn end(&mut self, event: &Event) {
        let wave = &mut self.waves[event.seat as usize];
        let account = Account::new(wave.latest.line, Part::Execution);
        // Where `s_endpgm` leaves no record, its wait for the wave's stores shows only here.
        self.graph.advance(wave.mark, event.time.min(self.graph.time(wave.mark) + self.tick), account);
        self.latencies.retire(&mut self.graph, wave.mark, event.time, wave.outstanding.wait(wait_for_everything()));
        self.graph.advance(wave.mark, event.time, account);
        self.running.retain(|seat| *seat != event.seat);
        self.launches.finish(&mut self.graph, wave.mark, wave.simd, wave.workgroup);
    }

    /// The first wave to leave a barrier frees all of its workgroup that are there.
    fn depart(&mut self, event: &Event) {
        let Wave { mark, workgroup, is_held, .. } = self.waves[event.seat as usize];
        if is_held {
            let mut mates = Vec::new();
            for seat in &self.running {
                let wave = &mut self.waves[*seat as usize];
                if wave.workgroup == workgroup && std::mem::take(&mut wave.is_held) && wave.mark != mark {
                    self.graph.join(wave.mark, mark);
                    mates.push(wave.mark);
                }
            }
            for mate in mates {
                self.graph.copy(mark, mate);
            }
        }
        self.graph.advance(mark, event.time, Account::new(event.step.line, Part::Stall));
    }

    #[inline]
    fn issue(&mut self, event: &Event, lines: &Lines) {
        let Event { time, step, seat } = *event;
        let line = &lines[step.line.index()];
        let awaits_code = self.reach_first_attempt(event, lines);
        let wave = &mut self.waves[seat as usize];
        let mark = wave.mark;
        match step.role {
            Role::Valu | Role::Matrix => self.take_vector_unit(event, line),
            Role::Queued => self.enter_queue(event, line),
            Role::Wait | Role::Exit => {
                let retirement = wave.outstanding.wait(line.waits.iter().copied());
                self.latencies.retire(&mut self.graph, mark, time, retirement);
            }
            Role::Arrival => wave.is_held = true,
            _ => {}
        }
        // A stall that nothing explains is the instruction's own.
        let part = if awaits_code { Part::Fetch } else { Part::Stall };
        self.graph.advance(mark, time, Account::new(step.line, part));
        for increment in &line.increments {
            for _ in 0..increment.amount {
                let operation = Operation {
                    issued: time,
                    mark: self.graph.take_mark(),
                    line: step.line,
                    kind: line.kind,
                    is_store: line.is_store,
                };
                self.graph.copy(mark, operation.mark);
                if let Some(forgotten) = self.waves[seat as usize].outstanding.add(operation, *increment) {
                    self.graph.release(forgotten.mark);
                }
            }
        }
    }

    /// Moves a wave on from its latest step to its first attempt at this one. Returns whether the step is an
    /// immediate whose stall is a wait for its code.
    #[inline]
    fn reach_first_attempt(&mut self, event: &Event, lines: &Lines) -> bool {
        let Event { time, step, seat } = *event;
        let Wave { mark, latest, .. } = self.waves[seat as usize];
        // `s_endpgm` is not tried until the wave's stores are done, so the time before it is its wait.
        let free = self.graph.time(mark) + Cycles::from(latest.execution);
        let tried = time - Cycles::from(step.stall);
        let tried = if step.role == Role::Exit { tried.min(free) } else { tried };
        self.graph.advance(mark, free.min(tried), Account::new(latest.line, Part::Execution));

        let first_issue = &mut self.first_issues[step.line.index()];
        *first_issue = time.min(*first_issue);
        let is_cold = free < *first_issue && begins_cache_line(&lines[latest.line.index()], &lines[step.line.index()]);
        let idle = if is_cold { Account::new(step.line, Part::Fetch) } else { Account::new(latest.line, Part::Idle) };
        self.graph.advance(mark, tried, idle);
        is_cold && step.is_immediate
    }

    #[inline]
    fn take_vector_unit(&mut self, event: &Event, line: &Line) {
        let Event { time, step, seat } = *event;
        let graph = &mut self.graph;
        let wave = &self.waves[seat as usize];
        let simd = &mut self.simds[wave.simd];
        let tried = graph.time(wave.mark);
        let turn = wave.turn(time, Account::new(step.line, Part::Execution), self.tick);
        if step.role == Role::Matrix {
            simd.matrix.wait(graph, &turn, false);
        }
        let rival = simd.vector.latest.filter(|earlier| earlier.wave != wave.mark);
        let lost_its_turn = rival.is_some_and(|earlier| earlier.issued >= tried - 3 * self.tick);
        simd.vector.wait(graph, &turn, lost_its_turn && graph.time(wave.mark) < time);
        graph.advance(wave.mark, time, Account::new(step.line, Part::Stall));

        simd.vector.take(graph, turn);
        if step.role == Role::Matrix {
            simd.matrix.take(graph, Turn { cycles: line.matrix_cycles.unwrap_or(step.execution.into()), ..turn });
        }
        let end = time + Cycles::from(step.execution);
        self.vector_cycles += (end - time.max(simd.vector_busy_until)).max(0);
        simd.vector_busy_until = simd.vector_busy_until.max(end);
    }

    /// An operation that stalled while another went into the queue had to wait for that one.
    #[inline]
    fn enter_queue(&mut self, event: &Event, line: &Line) {
        let Event { time, step, seat } = *event;
        let graph = &mut self.graph;
        let wave = &self.waves[seat as usize];
        let queue = if line.kind == Kind::Lds { &mut self.lds } else { &mut self.vector_memory };
        let tried = graph.time(wave.mark);
        let mut was_blocked = false;
        if let Some(earlier) = &mut queue.latest
            && tried < time
            && earlier.issued >= tried
        {
            was_blocked = true;
            earlier.cycles = time - earlier.issued;
            let service = &mut self.services[earlier.account.line().index()];
            service.cycles += earlier.cycles;
            service.count += 1;
        }
        let service = self.services[step.line.index()];
        let account = Account::new(step.line, Part::Stall);
        let turn = wave.turn(time, account, service.cycles / service.count.max(1));
        queue.wait(graph, &turn, was_blocked);
        graph.advance(wave.mark, time, account);
        queue.take(graph, turn);
    }
}

/// Whether `line` lies, or may reach, beyond the code that was fetched for the one before it.
#[inline]
fn begins_cache_line(before: &Line, line: &Line) -> bool {
    before.address / CACHE_LINE != (line.address + 4) / CACHE_LINE
}
