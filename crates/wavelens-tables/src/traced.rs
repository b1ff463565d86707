//! What the tables beside a thread trace say of it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use wavelens_core::paths::openable;
use wavelens_core::{Error, Input, Monitor, disk, files_in};

use crate::find::run_at;
use crate::group::prefix_of;
use crate::model::{Agent, AgentId, AgentKind, Dispatch, Kinds, Record};
use crate::totals::{add_agent, gpus_called};

/// A folder with more runs or subfolders than this is no one capture's.
const MOST_NEAR: usize = 16;

/// The kernels and GPUs of the run that a thread trace is from.
#[derive(Debug, Clone, Default)]
pub struct TracedRun {
    dispatches: FxHashMap<u64, Listed>,
    agents: Vec<Agent>,
}

/// What a kernel trace says that a dispatch needs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct ListedResources {
    /// Architectural vector registers.
    pub vgprs: u32,
    /// Accumulation registers.
    pub agprs: u32,
    /// For each workgroup. The CSVs of ROCm 7 leave out dynamic LDS.
    pub lds_bytes: u32,
    /// Work-items in a workgroup.
    pub workgroup_size: u32,
}

#[derive(Debug, Clone)]
struct Listed {
    kernel: Arc<str>,
    agent: Option<AgentId>,
    resources: Option<ListedResources>,
}

impl From<Dispatch> for Listed {
    fn from(dispatch: Dispatch) -> Self {
        Self { resources: resources_of(&dispatch), kernel: dispatch.kernel, agent: dispatch.agent }
    }
}

fn resources_of(dispatch: &Dispatch) -> Option<ListedResources> {
    Some(ListedResources {
        vgprs: dispatch.vgprs?.try_into().ok()?,
        agprs: dispatch.accum_vgprs.unwrap_or(0).try_into().ok()?,
        lds_bytes: dispatch.lds_bytes?.try_into().ok()?,
        workgroup_size: dispatch.workgroup_size?.try_into().ok()?,
    })
}

fn may_list_dispatches(input: &Input) -> bool {
    matches!(prefix_of(input.path()).1, "kernel_trace" | "results")
}

impl TracedRun {
    /// Reads the runs that a viewer folder in `folder` may be from. Its name has no prefix, and rocprofv3 writes
    /// the tables beside it or into a folder with the host's name. A run that cannot be read is left out.
    pub fn near(folder: &Path) -> Vec<Self> {
        let names = disk::names_in(folder).into_iter().filter(|name| !name.as_encoded_bytes().starts_with(b"ui_"));
        let subfolders: BTreeSet<PathBuf> =
            names.map(|name| openable(folder).join(name)).filter(|path| disk::is_folder(path)).collect();
        let mut places = BTreeSet::new();
        for folder in [folder].into_iter().chain(subfolders.iter().map(PathBuf::as_path).take(MOST_NEAR)) {
            for input in files_in(folder, &Monitor::default(), &may_list_dispatches) {
                places.insert((folder, prefix_of(input.path()).0));
            }
        }
        if places.len() > MOST_NEAR {
            return Vec::new();
        }
        places.into_iter().filter_map(|(folder, prefix)| Self::beside(folder, &prefix).ok()).collect()
    }

    /// Reads the tables beside `FOLDER/PREFIX_AGENT_shader_engine_SE_DISPATCH.att`. Without any, it knows nothing.
    pub fn beside(folder: &Path, prefix: &str) -> Result<Self, Error> {
        let mut traced = Self::default();
        let Some(run) = run_at(folder, prefix, &Monitor::default()) else { return Ok(traced) };
        run.stream(Kinds::AGENT | Kinds::DISPATCH, &mut |_, record| match record {
            Record::Agent(agent) => add_agent(&mut traced.agents, agent),
            Record::Dispatch(dispatch) => {
                if let Some(id) = dispatch.id {
                    traced.dispatches.insert(id, Listed::from(dispatch));
                }
                Ok(())
            }
            _ => Ok(()),
        })?;
        Ok(traced)
    }

    /// The kernel that a dispatch ran.
    pub fn kernel(&self, dispatch: u64) -> Option<&str> {
        self.dispatches.get(&dispatch).map(|listed| &*listed.kernel)
    }

    /// What a dispatch was launched with.
    pub fn resources(&self, dispatch: u64) -> Option<ListedResources> {
        self.dispatches.get(&dispatch)?.resources
    }

    /// The GPU that a dispatch ran on, or one of the same model. `None` if it could be one of several models.
    pub fn gpu(&self, dispatch: u64) -> Option<&Agent> {
        let gpus: Vec<&Agent> = match self.dispatches.get(&dispatch) {
            Some(Listed { agent: Some(id), .. }) => gpus_called(&self.agents, *id).collect(),
            _ => self.agents.iter().filter(|agent| agent.kind == AgentKind::Gpu).collect(),
        };
        let first = *gpus.first()?;
        gpus.iter().all(|gpu| gpu.name == first.name && gpu.product_name == first.product_name).then_some(first)
    }
}
