//! The sum of one counter for one kernel, from the first pass that has it.

use super::counters::Identity;
use crate::model::{Dispatch, Span};

#[derive(Debug)]
pub(super) struct Cell {
    /// Counted from 0, in the order in which the cells came.
    pub number: usize,
    sum: f64,
    /// What rounding has dropped from the sum, by Neumaier's method.
    lost: f64,
    pub count: u64,
    pub time_ns: u64,
    /// The pass that it is taken from, or `None` once that pass is over.
    pass: Option<usize>,
    first_dispatch: Identity,
    first_time: Option<Span>,
}

impl Cell {
    pub fn new(number: usize, pass: usize, first: &Dispatch) -> Self {
        Self {
            number,
            sum: 0.0,
            lost: 0.0,
            count: 0,
            time_ns: 0,
            pass: Some(pass),
            first_dispatch: Identity::of(first),
            first_time: first.time,
        }
    }

    pub fn sum(&self) -> f64 {
        self.sum + self.lost
    }

    pub fn mean(&self) -> f64 {
        self.sum() / self.count as f64
    }

    /// Whether its pass is still being read, so that the latest value was added.
    #[inline]
    pub fn is_open(&self) -> bool {
        self.pass.is_some()
    }

    #[inline]
    pub fn add(&mut self, pass: usize, dispatch: &Dispatch, value: f64) {
        // Where passes are stacked in one file, the first dispatch comes again at another time.
        let comes_again = dispatch.id == self.first_dispatch.id
            && dispatch.id.is_some()
            && Identity::of(dispatch) == self.first_dispatch
            && dispatch.time != self.first_time;
        if self.pass != Some(pass) || comes_again {
            self.pass = None;
            return;
        }
        let sum = self.sum + value;
        self.lost += if self.sum.abs() >= value.abs() { self.sum - sum + value } else { value - sum + self.sum };
        self.sum = sum;
        self.count += 1;
        self.time_ns = self.time_ns.saturating_add(dispatch.time.map_or(0, Span::duration_ns));
    }
}
