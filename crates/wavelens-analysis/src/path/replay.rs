//! Timing the graph again with shorter edges, for several scenarios at once.

use wavelens_sqtt::{Cycles, with_newer_instructions};

use super::account::{Account, Part};
use super::graph::{Edge, Mark};
use super::lines::Lines;
use super::scenario::Scenario;

/// The scenarios of one replay. They are the lanes of a vector, so they cost little more than one.
pub const LANES: usize = 16;
/// An `f32` is exact up to 2^24. Times are counted from a new origin long before they get there.
const FURTHEST: f32 = (1 << 18) as f32;

const UNLEARNT: u32 = u32::MAX;

/// One line of the cache.
#[derive(Debug, Clone, Copy, Default)]
#[repr(align(64))]
struct Lanes([f32; LANES]);

impl Lanes {
    /// It has no early exit, so that it compiles to vector instructions.
    fn equals(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).fold(true, |all, (own, other)| all & (own == other))
    }
}

#[derive(Debug)]
pub struct Replay {
    scenarios: Vec<Scenario>,
    /// By mark, counted from `origin`.
    times: Vec<Lanes>,
    origin: [f64; LANES],
    /// By account, the position in `scales` of what each scenario leaves of its edges.
    scale_of: Vec<u32>,
    scales: Vec<Lanes>,
}

impl Replay {
    /// A replay of up to [`LANES`] scenarios.
    pub fn new(scenarios: &[Scenario]) -> Self {
        Self {
            scenarios: scenarios.to_vec(),
            times: vec![Lanes([f32::NEG_INFINITY; LANES])],
            origin: [0.0; LANES],
            scale_of: Vec::new(),
            scales: Vec::new(),
        }
    }

    /// Takes the next edges of a graph that has had so many marks.
    pub fn follow(&mut self, edges: &[Edge], marks: usize, lines: &Lines) {
        self.scale_of.resize(lines.len() * Part::ALL.len(), UNLEARNT);
        self.times.resize(marks, Lanes(self.origin.map(|origin| -origin as f32)));
        let mut rest = edges;
        loop {
            let done = with_newer_instructions(
                #[inline(always)]
                || self.time_edges(rest),
            );
            rest = &rest[done..];
            let Some(edge) = rest.first() else { break };
            self.learn(edge.account, lines);
        }
        if let Some(last) = edges.last() {
            self.move_origin(self.times[last.to.index()]);
        }
    }

    /// Stops at an edge whose scales are not learnt yet. Returns how many edges it took.
    #[inline(always)]
    fn time_edges(&mut self, edges: &[Edge]) -> usize {
        let (times, scales, scale_of) = (&mut self.times[..], &self.scales[..], &self.scale_of[..]);
        for (done, edge) in edges.iter().enumerate() {
            let Some(Lanes(scale)) = scales.get(scale_of[edge.account.index()] as usize) else { return done };
            let weight = edge.weight as f32;
            let from = &times[edge.from.index()].0;
            let rival = &times[edge.rival.index()].0;
            let mut time = [0.0; LANES];
            for lane in 0..LANES {
                time[lane] = later(from[lane] + weight * scale[lane], rival[lane]);
            }
            times[edge.to.index()] = Lanes(time);
        }
        edges.len()
    }

    /// Each scenario, with the cycles from the beginning of the path to a mark.
    pub fn times_at(&self, mark: Mark) -> impl Iterator<Item = (&Scenario, Cycles)> {
        let times = self.times.get(mark.index()).copied().unwrap_or_default();
        let cycles = self.origin.into_iter().zip(times.0).map(|(origin, time)| (origin + f64::from(time)).round());
        self.scenarios.iter().zip(cycles.map(|cycles| cycles as Cycles))
    }

    /// Works out an account's scales when its first edge comes, since most accounts never have one.
    #[cold]
    fn learn(&mut self, account: Account, lines: &Lines) {
        let instruction = lines[account.line().index()].instruction.as_deref();
        let mut scale = Lanes([1.0; LANES]);
        for (lane, scenario) in scale.0.iter_mut().zip(&self.scenarios) {
            *lane = scenario.scale(instruction, account.part());
        }
        let position = self.scales.iter().position(|known| known.equals(&scale)).unwrap_or_else(|| {
            self.scales.push(scale);
            self.scales.len() - 1
        });
        self.scale_of[account.index()] = position as u32;
    }

    fn move_origin(&mut self, Lanes(latest): Lanes) {
        if latest.iter().all(|time| time.abs() < FURTHEST) {
            return;
        }
        let shift = latest.map(f32::round);
        for (origin, shift) in self.origin.iter_mut().zip(shift) {
            *origin += f64::from(shift);
        }
        for Lanes(time) in &mut self.times {
            *time = std::array::from_fn(|lane| time[lane] - shift[lane]);
        }
    }
}

/// One instruction of the processor, where `f32::max` takes several for the sake of NaN.
#[inline]
fn later(first: f32, second: f32) -> f32 {
    if first > second { first } else { second }
}
