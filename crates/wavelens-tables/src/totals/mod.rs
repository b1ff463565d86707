//! Results that are added up from a run's records.

mod busy;
pub(crate) mod calls;
mod cell;
mod counters;
mod dispatches;
mod durations;
mod groups;
mod launches;
mod means;
mod overview;
mod samples;
mod times;
mod values;
mod zeros;

use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

pub use busy::GpuUse;
pub(crate) use counters::CounterNames;
pub use counters::{CounterTotal, FirstPass, KernelCounters, RunCounters, counters, is_counter_called};
pub use dispatches::{DispatchCounters, RunDispatchCounters, dispatch_counters};
pub use groups::{GroupTimes, Grouping, KernelGroups, kernel_groups};
pub use means::{CallMeans, GpuMeans, MeansRequest, RunMeans, counter_means};
pub use overview::{GpuModel, Overview, overview};
pub use samples::{Ranked, RankedInstruction, SampleRanking};
pub use times::{GpuTimes, RunTimes, TimeSource, Timing, kernel_times};
pub use zeros::zero_counters;

use crate::halt::Halt;
use crate::model::{Agent, AgentId, AgentKind};

/// The most distinct names of one kind in a run, and the most entries in a table of totals.
pub(crate) const ENTRY_LIMIT: usize = 1 << 20;
const NAME_BYTES_LIMIT: usize = 128 << 20;
const AGENT_LIMIT: usize = 4096;

/// Numbers names in the order in which they come.
#[derive(Debug, Default)]
pub(crate) struct Interner {
    pub names: IndexSet<Arc<str>, FxBuildHasher>,
    bytes: usize,
}

impl Interner {
    #[inline]
    pub fn index(&mut self, name: &Arc<str>) -> Result<u32, Halt> {
        if let Some(index) = self.find(name) {
            return Ok(index);
        }
        self.bytes += name.len();
        if self.bytes > NAME_BYTES_LIMIT {
            return Err(Halt::past_limit("distinct names", format!("{} MiB", NAME_BYTES_LIMIT >> 20)));
        }
        within_limit(self.names.len(), "distinct names")?;
        Ok(self.names.insert_full(name.clone()).0 as u32)
    }

    #[inline]
    pub fn find(&self, name: &str) -> Option<u32> {
        self.names.get_index_of(name).map(|index| index as u32)
    }

    pub fn name(&self, index: u32) -> Arc<str> {
        self.names[index as usize].clone()
    }
}

pub(crate) fn within_limit(entries: usize, what: &str) -> Result<(), Halt> {
    if entries > ENTRY_LIMIT { Err(Halt::past_limit(what, ENTRY_LIMIT)) } else { Ok(()) }
}

/// Adds an agent to a sorted list, once. A file of several processes lists them for each.
pub(crate) fn add_agent(agents: &mut Vec<Agent>, agent: Agent) -> Result<(), Halt> {
    const NAME_LIMIT: usize = 4096;
    if agents.len() > AGENT_LIMIT || agent.name.len() + agent.product_name.len() > NAME_LIMIT {
        return Err(Halt::past_limit("agents", format!("{AGENT_LIMIT}, with names of {NAME_LIMIT} bytes")));
    }
    if let Err(place) = agents.binary_search(&agent) {
        agents.insert(place, agent);
    }
    Ok(())
}

/// The GPUs that `id` can mean, in any agent-index mode.
pub fn gpus_called(agents: &[Agent], id: AgentId) -> impl Iterator<Item = &Agent> {
    agents.iter().filter(|agent| agent.kind == AgentKind::Gpu).filter(move |gpu| match id {
        AgentId::Bare(number) => gpu.relative_index == number,
        AgentId::Numbered(number) => gpu.relative_index == number || gpu.absolute_index == number,
        AgentId::Typed(kind, number) => gpu.kind == kind && gpu.type_index == number,
    })
}
