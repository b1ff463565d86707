//! The calls behind a run's counter records: which records are of one call, and how long that took.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::within_limit;
use crate::halt::Halt;
use crate::model::{AgentId, Counters, Dispatch, Span};

/// What the dispatches that are paired between passes have in common.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Launch {
    pub kernel: u32,
    pub agent: Option<AgentId>,
    grid_size: Option<u64>,
}

impl Launch {
    pub fn of(kernel: u32, dispatch: &Dispatch) -> Self {
        Self { kernel, agent: dispatch.agent, grid_size: dispatch.grid_size }
    }
}

/// One counter record of a call.
#[derive(Debug, Clone, Copy)]
pub(super) struct Sighting {
    /// The dispatch id, or else the row.
    pub id: u64,
    /// 0 if it is not known.
    duration_ns: u64,
    /// Its place among all records.
    pub record: u32,
    pub pass: u32,
    /// The number of its section and process.
    origin: u32,
    /// How many counters it has.
    weight: u32,
    /// Which of its launch's calls it is of.
    call: u32,
}

/// What [`Calls::add`] is told of a record besides its dispatch.
#[derive(Debug, Clone, Copy)]
pub(super) struct RecordPlace {
    pub pass: usize,
    pub row: u64,
    /// How much its time counts.
    pub weight: usize,
}

#[derive(Debug, Default)]
pub(super) struct Calls {
    launches: IndexSet<Launch, FxBuildHasher>,
    origins: IndexSet<(u32, Option<u64>), FxBuildHasher>,
    /// By launch.
    sightings: Vec<Vec<Sighting>>,
    records: usize,
    has_times: bool,
}

impl Calls {
    pub fn records(&self) -> usize {
        self.records
    }

    pub fn has_times(&self) -> bool {
        self.has_times
    }

    #[inline]
    pub fn add(&mut self, launch: Launch, dispatch: &Dispatch, place: RecordPlace) -> Result<(), Halt> {
        let launch = self.launches.insert_full(launch).0;
        if launch == self.sightings.len() {
            within_limit(launch, "distinct kernels and grids")?;
            self.sightings.push(Vec::new());
        }
        let duration_ns = dispatch.median_ns.map(u64::from).or(dispatch.time.map(Span::duration_ns));
        let duration_ns = duration_ns.filter(|_| place.weight > 0).unwrap_or(0);
        self.has_times |= duration_ns > 0;
        self.sightings[launch].push(Sighting {
            id: dispatch.id.unwrap_or(place.row),
            duration_ns,
            record: self.records as u32,
            pass: place.pass as u32,
            origin: self.origins.insert_full((dispatch.section, dispatch.process)).0 as u32,
            weight: place.weight.max(1) as u32,
            call: 0,
        });
        self.records += 1;
        Ok(())
    }

    /// The launch and id of each dispatch of the first pass, to be given its time by [`Self::set_times`].
    pub fn untimed(&self) -> FxHashMap<(Launch, u64), u64> {
        let first_pass = self.sightings.iter().flatten().map(|sighting| sighting.pass).min();
        let mut untimed = FxHashMap::default();
        for (launch, sightings) in self.launches.iter().zip(&self.sightings) {
            let of_first_pass = sightings.iter().filter(|sighting| Some(sighting.pass) == first_pass);
            untimed.extend(of_first_pass.map(|sighting| ((*launch, sighting.id), 0)));
        }
        untimed
    }

    pub fn set_times(&mut self, durations_ns: &FxHashMap<(Launch, u64), u64>) {
        for (launch, sightings) in self.launches.iter().zip(&mut self.sightings) {
            for sighting in sightings {
                sighting.duration_ns = durations_ns.get(&(*launch, sighting.id)).copied().unwrap_or(0);
            }
        }
    }

    /// Visits each call with its records, the earliest first. Passes are joined on the n-th call of a launch.
    pub fn visit(self, mut visit: impl FnMut(Launch, &[Sighting])) {
        for (launch, mut sightings) in self.launches.into_iter().zip(self.sightings) {
            sightings.sort_by_key(|sighting| (sighting.pass, dispatch_of(sighting)));
            for pass in sightings.chunk_by_mut(|one, other| one.pass == other.pass) {
                let dispatches = pass.chunk_by_mut(|one, other| dispatch_of(one) == dispatch_of(other));
                for (call, records) in (0..).zip(dispatches) {
                    for sighting in records {
                        sighting.call = call;
                    }
                }
            }
            sightings.sort_by_key(|sighting| sighting.call);
            for call in sightings.chunk_by(|one, other| one.call == other.call) {
                visit(launch, call);
            }
        }
    }
}

fn dispatch_of(sighting: &Sighting) -> (u32, u64) {
    (sighting.origin, sighting.id)
}

/// The time of a call in one pass.
#[derive(Debug, Clone, Copy)]
pub(crate) struct PassTime {
    /// 0 if it is not known.
    duration_ns: u64,
    /// How many counters the pass has.
    weight: u64,
}

impl PassTime {
    pub fn of(counters: &Counters) -> Self {
        let duration_ns = counters.dispatch.time.map_or(0, Span::duration_ns);
        Self { duration_ns, weight: counters.values.len().max(1) as u64 }
    }
}

/// The time of a call with these records.
pub(super) fn time_of_call(call: &[Sighting]) -> Option<f64> {
    if let [only] = call {
        return if only.duration_ns > 0 { Some(only.duration_ns as f64) } else { None };
    }
    median_ns(call.iter().map(|one| PassTime { duration_ns: one.duration_ns, weight: one.weight.into() }).collect())
}

/// The median time of a call over its passes, each of which weighs as much as it has counters.
pub(crate) fn median_ns(mut passes: Vec<PassTime>) -> Option<f64> {
    passes.retain(|pass| pass.duration_ns > 0);
    passes.sort_by_key(|pass| pass.duration_ns);
    let total: u64 = passes.iter().map(|pass| pass.weight).sum();
    let mut passed = 0;
    for (at, pass) in passes.iter().enumerate() {
        passed += pass.weight;
        if 2 * passed >= total {
            let upper = if 2 * passed == total { passes.get(at + 1)? } else { pass };
            return Some((pass.duration_ns as f64 + upper.duration_ns as f64) / 2.0);
        }
    }
    None
}
