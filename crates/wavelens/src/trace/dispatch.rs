//! One traced dispatch.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use wavelens_core::{Input, Monitor};
use wavelens_tables::{Agent, ListedResources, TracedRun};

use super::decode::Decoder;
use super::discover::DispatchFiles;
use super::kernels::KernelFilter;
use super::process::Process;
use super::{Generation, Profile, Rules};

/// One kernel launch, with the traces of its shader engines or what was decoded from them. Clones are cheap.
#[derive(Debug, Clone)]
pub struct Dispatch {
    pub(super) name: Arc<str>,
    pub(crate) files: Arc<DispatchFiles>,
    pub(super) process: Arc<Process>,
    pub(super) decoder: Arc<Decoder>,
    pub(super) rules: Rules,
    /// Set if it stands for one of several kernels in its traces.
    pub(super) kernel_filter: Option<Arc<KernelFilter>>,
    /// How many dispatches are decoded at the same time, itself included.
    pub(super) concurrent: usize,
}

/// The GPU that a dispatch ran on, as far as its files tell.
#[derive(Debug, Clone, Default, PartialEq, Eq, serde::Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Gpu {
    /// The family, where there are waves.
    pub generation: Option<Generation>,
    /// Such as `gfx942`: from the code objects, or else from the run's agent table.
    pub processor: Option<String>,
    /// Such as `AMD Instinct MI300X`, from the agent table.
    pub product: Option<String>,
}

impl Gpu {
    /// The processor, or else the family.
    pub fn name(&self) -> Option<&str> {
        self.processor.as_deref().or(self.generation.map(Generation::name))
    }
}

impl Dispatch {
    /// A name that tells it from the others of its run, such as `dispatch 5`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its number within its process, where the file names give one.
    pub fn number(&self) -> Option<u64> {
        self.files.id.as_ref().map(|id| id.number)
    }

    /// Its raw traces, by shader engine.
    pub fn traces(&self) -> impl ExactSizeIterator<Item = &Path> {
        self.files.traces.iter().map(|trace| trace.input.path())
    }

    /// Its stats CSVs and `code.json` files, the best first.
    pub fn listings(&self) -> Vec<PathBuf> {
        self.files.listings.iter().map(|input| input.path().to_owned()).collect()
    }

    /// Whether decoding it gives waves, and not only the counts of a listing.
    pub fn has_waves(&self) -> bool {
        self.has_raw_traces() || self.has_viewer_waves()
    }

    /// The same dispatch under other rules.
    pub fn under(&self, rules: Rules) -> Self {
        Self { rules, ..self.clone() }
    }

    /// The GPU that it ran on, given its profile.
    pub fn gpu(&self, profile: &Profile) -> Gpu {
        Gpu {
            generation: profile.generation,
            processor: self.processor(profile).map(str::to_owned),
            product: self.listed_gpu(profile).map(|gpu| gpu.product_name.clone()).filter(|name| !name.is_empty()),
        }
    }

    pub(super) fn processor(&self, profile: &Profile) -> Option<&str> {
        profile.processor.or_else(|| Some(&self.listed_gpu(profile)?.name))
    }

    fn listed_gpu(&self, profile: &Profile) -> Option<&Agent> {
        self.listed_run(profile)?.gpu(self.number()?)
    }

    /// What the tables of its run say that it was launched with.
    pub(super) fn listed_resources(&self, profile: &Profile) -> Option<ListedResources> {
        self.listed_run(profile)?.resources(self.number()?)
    }

    fn listed_run(&self, profile: &Profile) -> Option<&TracedRun> {
        if self.has_raw_traces() {
            return Some(self.process.tables());
        }
        profile.waves?;
        self.process.run_nearby(self.number()?, profile.kernel.as_ref()?)
    }

    pub(crate) fn monitor(&self) -> &Monitor {
        &self.decoder.monitor
    }

    pub(crate) fn has_raw_traces(&self) -> bool {
        !self.files.traces.is_empty()
    }

    /// Whether decoding it takes instruction text from its listings.
    pub(crate) fn reads_listing(&self) -> bool {
        let has_own_objects = self.files.objects.iter().any(|object| !object.input.is_bundled());
        !self.has_raw_traces() || !has_own_objects || self.decoder.isa == super::Isa::Listing
    }

    /// The same dispatch, to be decoded beside others.
    pub(crate) fn among(&self, concurrent: usize) -> Self {
        Self { concurrent, ..self.clone() }
    }

    /// The size of each raw trace.
    pub(crate) fn trace_sizes(&self) -> Vec<u64> {
        self.files.traces.iter().map(|trace| trace.input.size().unwrap_or(0)).collect()
    }

    /// Its traces, code objects and listings.
    pub(crate) fn inputs(&self) -> impl Iterator<Item = &Input> {
        let traces = self.files.traces.iter().map(|trace| &trace.input);
        traces.chain(self.files.objects.iter().map(|object| &object.input)).chain(&self.files.listings)
    }
}
