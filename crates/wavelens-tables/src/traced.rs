//! What the tables beside a thread trace say of it.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use wavelens_core::{Error, Monitor};

use crate::find::run_at;
use crate::model::{Agent, AgentId, AgentKind, Kinds, Record};
use crate::totals::{add_agent, gpus_called};

/// The kernels and GPUs of the run that a thread trace is from.
#[derive(Debug, Clone, Default)]
pub struct TracedRun {
    dispatches: FxHashMap<u64, (Arc<str>, Option<AgentId>)>,
    agents: Vec<Agent>,
}

impl TracedRun {
    /// Reads the tables beside `FOLDER/PREFIX_AGENT_shader_engine_SE_DISPATCH.att`. Without any, it knows nothing.
    pub fn beside(folder: &Path, prefix: &str) -> Result<Self, Error> {
        let mut traced = Self::default();
        let Some(run) = run_at(folder, prefix, &Monitor::default()) else { return Ok(traced) };
        run.stream(Kinds::AGENT | Kinds::DISPATCH, &mut |_, record| match record {
            Record::Agent(agent) => add_agent(&mut traced.agents, agent),
            Record::Dispatch(dispatch) => {
                if let Some(id) = dispatch.id {
                    traced.dispatches.insert(id, (dispatch.kernel, dispatch.agent));
                }
                Ok(())
            }
            _ => Ok(()),
        })?;
        Ok(traced)
    }

    /// The kernel that a dispatch ran.
    pub fn kernel(&self, dispatch: u64) -> Option<&str> {
        self.dispatches.get(&dispatch).map(|(kernel, _)| &**kernel)
    }

    /// The GPU that a dispatch ran on, or one of the same model. `None` if it could be one of several models.
    pub fn gpu(&self, dispatch: u64) -> Option<&Agent> {
        let gpus: Vec<&Agent> = match self.dispatches.get(&dispatch) {
            Some((_, Some(id))) => gpus_called(&self.agents, *id).collect(),
            _ => self.agents.iter().filter(|agent| agent.kind == AgentKind::Gpu).collect(),
        };
        let first = *gpus.first()?;
        gpus.iter().all(|gpu| gpu.name == first.name && gpu.product_name == first.product_name).then_some(first)
    }
}
