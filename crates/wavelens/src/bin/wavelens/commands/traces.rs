//! The options of every command that reads thread traces, and the steps that they share.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use wavelens::trace::{Dispatch, Finding, FindingKind, Isa, LoadAddress, Options, Profile, Rules, Run};

use crate::ui::{self, progress};

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum IsaArg {
    /// Code objects alone
    Objects,
    /// The stats CSV or code.json alone
    Listing,
}

/// How to decode.
#[derive(Debug, Clone, clap::Args)]
#[command(next_help_heading = "Decoding")]
pub struct DecodeArgs {
    /// Agree with this release of AMD's decoder: 0.1 or 0.2 [default: WAVELENS_RULES, or 0.2]
    #[arg(long, value_name = "RULES")]
    rules: Option<Rules>,
    /// Where instruction text comes from [default: code objects where present, else the listing]
    #[arg(long, value_name = "SOURCE")]
    isa: Option<IsaArg>,
    /// Where a code object was loaded, for traces without markers
    #[arg(long, value_name = "[ID=]ADDRESS")]
    load_address: Vec<LoadAddress>,
}

impl DecodeArgs {
    /// The rules that the user named, by the option or the environment.
    pub fn named_rules(&self) -> anyhow::Result<Option<Rules>> {
        Ok(if self.rules.is_some() { self.rules } else { Rules::from_env().context(Rules::VARIABLE)? })
    }

    pub fn options(&self) -> anyhow::Result<Options> {
        let mut options = Options::default();
        options.rules = self.named_rules()?.unwrap_or_default();
        options.load_addresses.clone_from(&self.load_address);
        options.isa = match self.isa {
            None => Isa::Auto,
            Some(IsaArg::Objects) => Isa::Objects,
            Some(IsaArg::Listing) => Isa::Listing,
        };
        Ok(options)
    }
}

/// Which dispatches.
#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = "Selection")]
pub struct Selection {
    /// Only the dispatches with these numbers
    #[arg(long, value_name = "N", value_delimiter = ',')]
    pub dispatch: Vec<u64>,
    /// Only kernels whose name contains this
    #[arg(long, value_name = "TEXT")]
    pub kernel: Option<String>,
}

impl Selection {
    /// Opens the dispatches under `paths` that `--dispatch` chooses, with a progress bar for their decoding.
    pub fn open(&self, paths: &[PathBuf], except: Option<&Path>, options: Options) -> anyhow::Result<Run> {
        let mut run = Run::open_except(paths, except, options)?;
        if !self.dispatch.is_empty() {
            let numbers: Vec<u64> = run.dispatches().iter().filter_map(Dispatch::number).collect();
            if let Some(missing) = self.dispatch.iter().find(|number| !numbers.contains(number)) {
                let known: Vec<String> = numbers.iter().take(20).map(u64::to_string).collect();
                bail!("there is no dispatch {missing}; the first are: {}", known.join(", "));
            }
            run.retain(|dispatch| dispatch.number().is_some_and(|number| self.dispatch.contains(&number)));
        }
        show_progress(&mut run);
        Ok(run)
    }

    /// Whether `--kernel` chooses a dispatch. Its kernel is known only once it is decoded.
    pub fn chooses(&self, profile: &Profile) -> bool {
        self.kernel.as_ref().is_none_or(|text| profile.kernel.as_ref().is_some_and(|kernel| kernel.matches(text)))
    }

    /// The error for when [`Self::chooses`] chose nothing.
    pub fn no_such_kernel(&self) -> anyhow::Error {
        anyhow::anyhow!("no dispatch ran a kernel whose name contains {:?}", self.kernel.as_deref().unwrap_or_default())
    }
}

/// Shows how much of the run's traces has been read.
pub fn show_progress(run: &mut Run) {
    if progress::is_shown() {
        progress::expect(run.trace_bytes());
        run.watch(progress::advance);
    }
}

/// Warns of the findings that bear on a dispatch's counts.
pub fn warn_of(dispatch: &str, findings: &[Finding]) {
    for finding in
        findings.iter().filter(|finding| !matches!(finding.kind, FindingKind::SourceLines | FindingKind::MissingTrace))
    {
        ui::warn(format_args!("{dispatch}: {finding}"));
    }
}

/// A path as JSON can hold it.
pub fn path_text(path: impl AsRef<Path>) -> String {
    path.as_ref().to_string_lossy().into_owned()
}
