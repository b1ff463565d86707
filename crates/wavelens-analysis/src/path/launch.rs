//! The edges from waves' ends to the starts that they make room for, and to the end of the path.

use std::collections::VecDeque;

use wavelens_sqtt::Cycles;

use super::account::Account;
use super::graph::{Graph, Mark};
use crate::residency::SIMDS_PER_UNIT;

/// More than any SIMD has slots.
const MOST_VACANCIES: usize = 32;

/// Tells the waves of one workgroup from the others.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Workgroup(pub u64);

/// The room that a wave has left on its SIMD.
#[derive(Debug)]
struct Vacancy {
    workgroup: Workgroup,
    /// Holds the latest end in that workgroup, whose LDS is free only after the last.
    mark: Mark,
}

#[derive(Debug)]
pub struct Launches {
    /// Holds the latest end.
    pub end: Mark,
    /// Holds the latest start.
    start: Mark,
    /// The workgroup of that start, unless the clock has yet to begin.
    latest: Option<Workgroup>,
    /// The least time from one workgroup's last start to the next one's first, while the unit had room for that.
    least_interval: Option<Cycles>,
    /// For each SIMD, the oldest first.
    vacancies: [VecDeque<Vacancy>; SIMDS_PER_UNIT],
}

impl Launches {
    pub fn new(graph: &mut Graph) -> Self {
        Self {
            end: graph.take_mark(),
            start: graph.take_mark(),
            latest: None,
            least_interval: None,
            vacancies: Default::default(),
        }
    }

    /// When the latest wave started.
    pub fn latest_start(&self, graph: &Graph) -> Option<Cycles> {
        self.latest.map(|_| graph.time(self.start))
    }

    /// Makes `wave` hold its start at `time`.
    pub fn start(&mut self, graph: &mut Graph, wave: Mark, simd: usize, workgroup: Workgroup, time: Cycles) {
        if self.latest.is_none() {
            graph.set_clock(self.end, time);
            graph.copy(self.end, self.start);
        }
        let interval = time - graph.time(self.start);
        let follows_its_workgroup = self.latest.is_none_or(|latest| latest == workgroup);
        match self.vacancies[simd].pop_front() {
            Some(vacancy) if !follows_its_workgroup => {
                graph.link(vacancy.mark, wave, time - graph.time(vacancy.mark), Account::LAUNCH);
                graph.hold_back(self.start, wave, self.least_interval.unwrap_or(0).min(interval), Account::LAUNCH);
                graph.release(vacancy.mark);
            }
            Some(vacancy) => {
                graph.link(self.start, wave, interval, Account::LAUNCH);
                graph.join(vacancy.mark, wave);
                graph.release(vacancy.mark);
            }
            None => {
                graph.link(self.start, wave, interval, Account::LAUNCH);
                if !follows_its_workgroup {
                    self.least_interval = Some(self.least_interval.map_or(interval, |least| least.min(interval)));
                }
            }
        }
        graph.copy(wave, self.start);
        self.latest = Some(workgroup);
    }

    /// Takes over the mark that holds a wave's end.
    pub fn finish(&mut self, graph: &mut Graph, wave: Mark, simd: usize, workgroup: Workgroup) {
        graph.join(wave, self.end);
        for vacancy in self.vacancies.iter().flatten().filter(|vacancy| vacancy.workgroup == workgroup) {
            graph.join(wave, vacancy.mark);
            graph.join(vacancy.mark, wave);
        }
        let vacancies = &mut self.vacancies[simd];
        vacancies.push_back(Vacancy { workgroup, mark: wave });
        if vacancies.len() > MOST_VACANCIES
            && let Some(oldest) = vacancies.pop_front()
        {
            graph.release(oldest.mark);
        }
    }

    /// The next start comes straight after the latest end, whatever its clock says.
    pub fn restart(&mut self, graph: &mut Graph) {
        self.latest = None;
        for vacancy in self.vacancies.iter_mut().flat_map(|vacancies| vacancies.drain(..)) {
            graph.release(vacancy.mark);
        }
    }
}
