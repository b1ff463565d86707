//! Following waves through their branches: which were taken, and how long the loops that they close took.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use wavelens_sqtt::{Category, Cycles, LineId, Pc, Wave};

use super::lines::{Lines, Role};

/// Matrix instructions.
#[derive(Debug, Clone, Copy, Default)]
pub struct Work {
    pub cycles: Cycles,
    /// How many have no known cycle count.
    pub unknown: i64,
}

impl Work {
    #[inline]
    fn count(&mut self, line: LineId, lines: &Lines) {
        match lines.facts(line).matrix_cycles {
            Some(cycles) => self.cycles += cycles,
            None => self.unknown += 1,
        }
    }
}

/// What happened from one head.
#[derive(Debug, Clone, Default)]
pub struct LoopTimes {
    pub back_edges: BTreeSet<u64>,
    pub ran_twice_in_a_wave: bool,
    /// How many iterations took each time.
    pub iterations: FxHashMap<Cycles, i64>,
    /// The matrix cycles of those iterations.
    pub timed_matrix_cycles: Cycles,
    /// In all entries of the loop.
    pub work: Work,
    /// The union of those entries on each SIMD, summed.
    pub simd_cycles: Cycles,
}

impl std::ops::AddAssign<LoopTimes> for LoopTimes {
    fn add_assign(&mut self, other: Self) {
        self.back_edges.extend(other.back_edges);
        self.ran_twice_in_a_wave |= other.ran_twice_in_a_wave;
        for (time, count) in other.iterations {
            *self.iterations.entry(time).or_default() += count;
        }
        self.timed_matrix_cycles += other.timed_matrix_cycles;
        self.work.cycles += other.work.cycles;
        self.work.unknown += other.work.unknown;
        self.simd_cycles = self.simd_cycles.saturating_add(other.simd_cycles);
    }
}

/// The branches of one trace.
#[derive(Debug)]
pub struct Flow {
    pub taken: BTreeMap<Pc, i64>,
    pub heads: Vec<(Pc, LoopTimes)>,
}

#[derive(Debug, Default)]
struct Head {
    pc: Pc,
    times: LoopTimes,
    last_wave: u64,
    /// The entries that later waves may yet overlap.
    windows: Vec<Window>,
}

/// A time in which a SIMD had a wave in a loop.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Window {
    simd: u8,
    begin: Cycles,
    end: Cycles,
}

/// A wave's entry of a loop. It lasts until the wave goes below the head, so it survives blocks placed out of line.
#[derive(Debug, Clone, Copy)]
struct Visit {
    head: usize,
    call_depth: usize,
    began: Cycles,
    work_before: Work,
    latest: Arrival,
}

/// A wave at a loop's head.
#[derive(Debug, Clone, Copy)]
struct Arrival {
    /// Of the head's record.
    position: usize,
    /// The wave's matrix work before it.
    work: Work,
}

/// A transfer of control that bears on loops.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Transfer {
    Back,
    Call,
    Return,
}

#[derive(Debug, Default)]
pub struct Iterations {
    taken: Vec<i64>,
    /// By line, whether it is known as a back edge to that head.
    edge_to: Vec<Option<u32>>,
    head_at: Vec<Option<u32>>,
    heads: Vec<Head>,
    waves: u64,
    /// The current wave's, each with the position of the record that it leads to.
    transfers: Vec<(usize, Transfer)>,
    /// By call depth, and then by the head's address.
    visits: Vec<Visit>,
}

impl Iterations {
    pub fn add(&mut self, wave: &Wave<'_>, lines: &Lines) {
        self.taken.resize(lines.len(), 0);
        self.edge_to.resize(lines.len(), None);
        self.head_at.resize(lines.len(), None);
        self.waves += 1;
        self.find_transfers(wave, lines);
        if !self.heads.is_empty() {
            self.time_loops(wave, lines);
        }
    }

    fn find_transfers(&mut self, wave: &Wave<'_>, lines: &Lines) {
        self.transfers.clear();
        let mut calls = Vec::new();
        for (position, &line) in wave.lines.iter().enumerate().filter(|(_, line)| lines.role(**line) == Role::Branch) {
            let Some(branch) = lines.facts(line).branch else { continue };
            let from = lines.pc(line);
            if branch.conditional && wave.records[position].category() != Category::JUMP {
                continue;
            }
            self.taken[line.index()] += 1;
            let Some(&next) = wave.lines.get(position + 1).filter(|next| **next != LineId::UNMATCHED) else { continue };
            // The target itself may leave no record, as `s_delay_alu` does not.
            let to = branch.target(from.address).map_or(lines.pc(next), |address| Pc { address, ..from });
            let is_indirect = branch.displacement.is_none() && !branch.conditional;
            let transfer = if branch.call {
                calls.push(from);
                Transfer::Call
            } else if is_indirect && calls.pop_if(|call| returns_to(*call, to)).is_some() {
                Transfer::Return
            } else if to.code_object == from.code_object && to.address <= from.address {
                let head = self.head_for(next, to);
                self.note_back_edge(line, from, head, to);
                Transfer::Back
            } else {
                continue;
            };
            self.transfers.push((position + 1, transfer));
        }
    }

    /// The index of the head at `pc`, whose first record is of the line `first`.
    fn head_for(&mut self, first: LineId, pc: Pc) -> u32 {
        *self.head_at[first.index()].get_or_insert_with(|| {
            self.heads.push(Head { pc, ..Head::default() });
            self.heads.len() as u32 - 1
        })
    }

    fn note_back_edge(&mut self, branch: LineId, from: Pc, index: u32, to: Pc) {
        if self.edge_to[branch.index()].replace(index) != Some(index) {
            let head = &mut self.heads[index as usize];
            head.pc = head.pc.min(to);
            head.times.back_edges.insert(from.address);
        }
    }

    #[inline]
    fn bears_on_loops(&self, line: LineId, lines: &Lines) -> bool {
        self.head_at[line.index()].is_some() | matches!(lines.role(line), Role::Matrix | Role::Unmatched)
    }

    fn time_loops(&mut self, wave: &Wave<'_>, lines: &Lines) {
        let mut work = Work::default();
        let mut call_depth = 0;
        let transfers = std::mem::take(&mut self.transfers);
        let mut pending = transfers.iter().peekable();
        let mut from = 0;
        while let Some(skipped) = wave.lines[from..].iter().position(|line| self.bears_on_loops(*line, lines)) {
            let position = from + skipped;
            let line = wave.lines[position];
            from = position + 1;
            if let Some(head) = self.head_at[line.index()] {
                let mut by_back_edge = false;
                while let Some(&(to, transfer)) = pending.next_if(|(to, _)| *to <= position) {
                    match transfer {
                        Transfer::Back => by_back_edge = to == position,
                        Transfer::Call => call_depth += 1,
                        Transfer::Return => {
                            self.leave(wave, lines, |visit, _| visit.call_depth == call_depth);
                            call_depth -= 1;
                        }
                    }
                }
                let began = wave.records[position].time;
                let visit = Visit {
                    head: head as usize,
                    call_depth,
                    began,
                    work_before: work,
                    latest: Arrival { position, work },
                };
                self.reach_head(visit, by_back_edge, wave, lines);
            }
            match lines.role(line) {
                Role::Matrix => work.count(line, lines),
                // No iteration is timed across instructions that could be anywhere.
                Role::Unmatched => self.leave(wave, lines, |_, _| true),
                _ => {}
            }
        }
        self.leave(wave, lines, |_, _| true);
        self.transfers = transfers;
    }

    fn reach_head(&mut self, new: Visit, by_back_edge: bool, wave: &Wave<'_>, lines: &Lines) {
        let Arrival { position, work } = new.latest;
        let is_barriers_second_record =
            !by_back_edge && position > 0 && wave.lines[position - 1] == wave.lines[position];
        if is_barriers_second_record {
            return;
        }
        let pc = self.heads[new.head].pc;
        // Loops at later addresses are over, and so is an earlier entry of this one.
        self.leave(wave, lines, |visit, head| {
            visit.call_depth == new.call_depth && (head > pc || head == pc && !by_back_edge)
        });
        let head = &mut self.heads[new.head];
        head.times.ran_twice_in_a_wave |= std::mem::replace(&mut head.last_wave, self.waves) == self.waves;
        match self.visits.last_mut().filter(|visit| visit.head == new.head && visit.call_depth == new.call_depth) {
            Some(visit) => {
                let previous = std::mem::replace(&mut visit.latest, new.latest);
                *head.times.iterations.entry(new.began - wave.records[previous.position].time).or_default() += 1;
                head.times.timed_matrix_cycles += work.cycles - previous.work.cycles;
            }
            None => self.visits.push(new),
        }
    }

    /// Ends the innermost visits for as long as `is_over` says so of them and their head.
    #[inline]
    fn leave(&mut self, wave: &Wave<'_>, lines: &Lines, is_over: impl Fn(&Visit, Pc) -> bool) {
        while let Some(visit) = self.visits.pop_if(|visit| is_over(visit, self.heads[visit.head].pc)) {
            self.heads[visit.head].end_visit(visit, wave, lines);
        }
    }

    /// Adds up the entries that ended before `horizon`.
    pub fn settle(&mut self, horizon: Cycles) {
        for Head { windows, times, .. } in &mut self.heads {
            windows.sort();
            windows.dedup_by(|later, earlier| {
                let overlaps = later.simd == earlier.simd && later.begin <= earlier.end;
                if overlaps {
                    earlier.end = earlier.end.max(later.end);
                }
                overlaps
            });
            for window in windows.extract_if(.., |window| window.end < horizon) {
                times.simd_cycles = times.simd_cycles.saturating_add(window.end - window.begin);
            }
        }
    }

    pub fn finish(mut self, lines: &Lines) -> Flow {
        self.settle(Cycles::MAX);
        Flow {
            taken: lines.with_pcs(self.taken).filter(|(_, count)| *count > 0).collect(),
            heads: self.heads.into_iter().map(|head| (head.pc, head.times)).collect(),
        }
    }
}

impl Head {
    /// Follows the last iteration to where it leaves the loop's addresses other than by a call.
    fn end_visit(&mut self, visit: Visit, wave: &Wave<'_>, lines: &Lines) {
        let last = Pc { address: self.times.back_edges.last().copied().unwrap_or_default(), ..self.pc };
        let Arrival { position, mut work } = visit.latest;
        let mut end = visit.began;
        let mut in_call = false;
        for (record, &line) in wave.records[position..].iter().zip(&wave.lines[position..]) {
            let facts = lines.facts(line);
            if (self.pc..=last).contains(&facts.pc) {
                in_call = facts.branch.is_some_and(|branch| branch.call);
            } else if !in_call || line == LineId::UNMATCHED {
                break;
            }
            end = end.max(record.end());
            if lines.role(line) == Role::Matrix {
                work.count(line, lines);
            }
            if facts.pc == last {
                break;
            }
        }
        self.times.work.cycles += work.cycles - visit.work_before.cycles;
        self.times.work.unknown += work.unknown - visit.work_before.unknown;
        self.windows.push(Window { simd: wave.header.simd, begin: visit.began, end });
    }
}

/// Whether `to` follows the call at `call`, perhaps after a few instructions that leave no record.
fn returns_to(call: Pc, to: Pc) -> bool {
    to.code_object == call.code_object && (4..=24).contains(&to.address.wrapping_sub(call.address))
}
