//! Timing the graph again with shorter edges, for several scenarios at once.

use wavelens_sqtt::Cycles;

use super::account::Part;
use super::graph::{Edge, Mark};
use super::lines::Lines;
use super::scenario::Scenario;

/// The scenarios of one replay. They are the lanes of a vector, so they cost little more than one.
pub const LANES: usize = 16;
/// An `f32` is exact up to 2^24. Times are counted from a new origin long before they get there.
const FURTHEST: f32 = (1 << 18) as f32;

type Lanes = [f32; LANES];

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
            times: vec![[f32::NEG_INFINITY; LANES]],
            origin: [0.0; LANES],
            scale_of: Vec::new(),
            scales: Vec::new(),
        }
    }

    /// Takes the next edges of a graph that has had so many marks.
    pub fn follow(&mut self, edges: &[Edge], marks: usize, lines: &Lines) {
        self.learn(lines);
        self.times.resize(marks, self.origin.map(|origin| -origin as f32));
        for edge in edges {
            let weight = edge.weight as f32;
            let scale = &self.scales[self.scale_of[edge.account.index()] as usize];
            let from = &self.times[edge.from.index()];
            let rival = &self.times[edge.rival.index()];
            let time = std::array::from_fn(|lane| later(from[lane] + weight * scale[lane], rival[lane]));
            self.times[edge.to.index()] = time;
        }
        if let Some(last) = edges.last() {
            self.move_origin(self.times[last.to.index()]);
        }
    }

    /// Each scenario, with the cycles from the beginning of the path to a mark.
    pub fn times_at(&self, mark: Mark) -> impl Iterator<Item = (&Scenario, Cycles)> {
        let times = self.times.get(mark.index()).copied().unwrap_or_default();
        let cycles = self.origin.into_iter().zip(times).map(|(origin, time)| (origin + f64::from(time)).round());
        self.scenarios.iter().zip(cycles.map(|cycles| cycles as Cycles))
    }

    /// Works out the scales of the lines that are new.
    fn learn(&mut self, lines: &Lines) {
        for line in &lines[self.scale_of.len() / Part::ALL.len()..] {
            for part in Part::ALL {
                let mut scale = [1.0; LANES];
                for (lane, scenario) in scale.iter_mut().zip(&self.scenarios) {
                    *lane = scenario.scale(line.instruction.as_deref(), part);
                }
                let position = self.scales.iter().position(|known| *known == scale).unwrap_or_else(|| {
                    self.scales.push(scale);
                    self.scales.len() - 1
                });
                self.scale_of.push(position as u32);
            }
        }
    }

    fn move_origin(&mut self, latest: Lanes) {
        if latest.iter().all(|time| time.abs() < FURTHEST) {
            return;
        }
        let shift = latest.map(f32::round);
        for (origin, shift) in self.origin.iter_mut().zip(shift) {
            *origin += f64::from(shift);
        }
        for time in &mut self.times {
            *time = std::array::from_fn(|lane| time[lane] - shift[lane]);
        }
    }
}

/// One instruction of the processor, where `f32::max` takes several for the sake of NaN.
#[inline]
fn later(first: f32, second: f32) -> f32 {
    if first > second { first } else { second }
}
