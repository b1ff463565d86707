//! Which GPU of which process each kernel and copy belongs to.

use std::collections::BTreeMap;

use crate::halt::Halt;
use crate::model::{AgentId, Dispatch, MemoryCopy};

const PLACE_LIMIT: usize = 4096;

/// One process on one GPU.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Place {
    pub agent: Option<AgentId>,
    pub process: Option<u64>,
    pub section: u32,
}

impl Place {
    pub fn of(dispatch: &Dispatch) -> Self {
        Self { agent: dispatch.agent, process: dispatch.process, section: dispatch.section }
    }

    /// What tells it from the rest of `all`.
    pub fn label(self, mut all: impl Iterator<Item = Self> + Clone) -> String {
        let agent = match self.agent {
            Some(AgentId::Bare(number)) => format!("GPU id {number}"),
            Some(agent) => agent.to_string(),
            None => "No GPU".to_owned(),
        };
        let shares_id = all.clone().any(|other| other.process == self.process && other.section != self.section);
        let has_other_ids = all.any(|other| other.process != self.process);
        match self.process {
            Some(process) if shares_id => {
                format!("{agent}, process {process} in part {} of the file", self.section + 1)
            }
            None if shares_id => format!("{agent}, part {} of the file", self.section + 1),
            Some(process) if has_other_ids => format!("{agent}, process {process}"),
            _ => agent,
        }
    }
}

/// What a copy says of where it ran.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Route {
    /// Its ends that are GPUs, the source first.
    gpus: [Option<AgentId>; 2],
    process: Option<u64>,
    section: u32,
}

impl Route {
    /// The first end at which the process ran kernels. A copy that names no end fits only a process with one GPU.
    fn place(self, with_kernels: &[Place]) -> Option<Place> {
        let mut own = with_kernels.to_vec();
        own.retain(|place| {
            place.section == self.section && place.process.zip(self.process).is_none_or(|(one, other)| one == other)
        });
        let mut ends = self.gpus.iter().flatten();
        if let Some(place) = ends.clone().find_map(|end| own.iter().find(|place| place.agent == Some(*end))) {
            return Some(*place);
        }
        let process = self.process.or(own.first().and_then(|place| place.process));
        match (ends.next(), own.as_slice()) {
            (None, [only]) => Some(*only),
            (None, [_, ..]) => None,
            (end, _) => Some(Place { agent: end.copied(), process, section: self.section }),
        }
    }
}

/// Something of each operation, sorted by GPU. Copies are placed last, when it is known where kernels ran.
#[derive(Debug)]
pub(crate) struct ByGpu<T> {
    kernels: BTreeMap<Place, Vec<T>>,
    copies: BTreeMap<Route, Vec<T>>,
}

impl<T> Default for ByGpu<T> {
    fn default() -> Self {
        Self { kernels: BTreeMap::new(), copies: BTreeMap::new() }
    }
}

impl<T> ByGpu<T> {
    pub fn add_kernel(&mut self, dispatch: &Dispatch, item: T) -> Result<(), Halt> {
        self.kernels.entry(Place::of(dispatch)).or_default().push(item);
        self.check_limit()
    }

    /// A copy within the host is on no GPU.
    pub fn add_copy(&mut self, copy: &MemoryCopy, item: T) -> Result<(), Halt> {
        let gpus = match &*copy.direction {
            "HOST_TO_HOST" => return Ok(()),
            "HOST_TO_DEVICE" => [None, copy.destination],
            "DEVICE_TO_HOST" => [copy.source, None],
            _ => [copy.source, copy.destination],
        };
        self.copies.entry(Route { gpus, process: copy.process, section: copy.section }).or_default().push(item);
        self.check_limit()
    }

    fn check_limit(&self) -> Result<(), Halt> {
        if self.kernels.len().max(self.copies.len()) > PLACE_LIMIT {
            return Err(Halt::past_limit("GPUs times processes", PLACE_LIMIT));
        }
        Ok(())
    }

    /// The items of each GPU, and how many copies fit none.
    pub fn finish(mut self) -> (BTreeMap<Place, Vec<T>>, u64) {
        let with_kernels: Vec<Place> = self.kernels.keys().copied().collect();
        let mut unplaced = 0;
        for (route, items) in self.copies {
            match route.place(&with_kernels) {
                Some(place) => self.kernels.entry(place).or_default().extend(items),
                None => unplaced += items.len() as u64,
            }
        }
        (self.kernels, unplaced)
    }
}
