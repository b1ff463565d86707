//! The flags that several commands have, and that mean the same on each.

use std::path::PathBuf;

use wavelens::tables::RunOffset;
use wavelens::trace::Rules;
use wavelens::{Capture, Error, Isa, LoadAddress, Options, Selection, SourceAccess, SourceMap};

use crate::terminal::Terminal;

/// Which dispatches, of traces and tables alike.
#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = "Selection")]
pub struct DispatchFlags {
    /// Only the dispatches with these numbers
    #[arg(long, value_name = "N", value_delimiter = ',')]
    dispatch: Vec<u64>,
    /// Only kernels whose name contains this, mangled or not
    #[arg(long, value_name = "TEXT")]
    kernel: Option<String>,
}

impl DispatchFlags {
    pub fn selection(&self) -> Selection {
        let mut selection = Selection::default();
        selection.dispatches.clone_from(&self.dispatch);
        selection.kernel.clone_from(&self.kernel);
        selection
    }
}

/// Which part of a run's time, of tables.
#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = "Selection")]
pub struct PhaseFlags {
    /// Only what was launched in this ROCTx range or PyTorch annotation
    #[arg(long, value_name = "NAME")]
    range: Option<String>,
    /// Only what starts this long after the run's first GPU operation, or later: 1.5s, 20ms, 200us
    #[arg(long, value_name = "TIME")]
    from: Option<RunOffset>,
    /// Only what starts before this time
    #[arg(long, value_name = "TIME")]
    to: Option<RunOffset>,
}

impl PhaseFlags {
    pub fn narrow(&self, mut selection: Selection) -> Selection {
        selection.range.clone_from(&self.range);
        selection.from = self.from;
        selection.to = self.to;
        selection
    }
}

/// The selection of a command that reads tables.
#[derive(Debug, Clone, Default, clap::Args)]
pub struct SelectionFlags {
    #[command(flatten)]
    dispatches: DispatchFlags,
    #[command(flatten)]
    phase: PhaseFlags,
}

impl SelectionFlags {
    pub fn selection(&self) -> Selection {
        self.phase.narrow(self.dispatches.selection())
    }
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum IsaFlag {
    /// Code objects alone
    Objects,
    /// The stats CSV or code.json alone
    Listing,
}

/// How to decode raw traces.
#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = "Decoding")]
pub struct DecodingFlags {
    /// Agree with this release of AMD's decoder: 0.1 or 0.2 [default: WAVELENS_RULES, or 0.2]
    #[arg(long, value_name = "RULES")]
    pub rules: Option<Rules>,
    /// Where instruction text comes from [default: code objects where present, else the listing]
    #[arg(long, value_name = "SOURCE")]
    isa: Option<IsaFlag>,
    /// Where a code object was loaded, for traces without markers
    #[arg(long, value_name = "[ID=]ADDRESS")]
    load_address: Vec<LoadAddress>,
}

impl DecodingFlags {
    /// The rules that the user named, by the flag or the environment.
    pub fn named_rules(&self) -> Result<Option<Rules>, Error> {
        match self.rules {
            None => Rules::from_env().map_err(|cause| Error::unfit(cause).within(Rules::VARIABLE)),
            named => Ok(named),
        }
    }

    pub fn options(&self, terminal: &Terminal) -> Result<Options, Error> {
        let mut options = plain_options(terminal);
        options.rules = self.named_rules()?.unwrap_or_default();
        options.load_addresses.clone_from(&self.load_address);
        options.isa = match self.isa {
            None => Isa::Auto,
            Some(IsaFlag::Objects) => Isa::Objects,
            Some(IsaFlag::Listing) => Isa::Listing,
        };
        Ok(options)
    }

    /// Opens the one capture of a command.
    pub fn open(&self, paths: &[PathBuf], options: &Options) -> Result<Capture, Error> {
        let capture = Capture::open(paths, options)?;
        self.check(&[&capture])?;
        Ok(capture)
    }

    /// An error if a flag applies to none of `captures`. What has nothing in it is left for the request to refuse.
    pub fn check(&self, captures: &[&Capture]) -> Result<(), Error> {
        let given: &[&str] = match self {
            Self { rules: Some(_), .. } => &["rules"],
            Self { isa: Some(_), .. } => &["isa"],
            Self { load_address, .. } if !load_address.is_empty() => &["load-address"],
            _ => return Ok(()),
        };
        if !captures.iter().any(|capture| capture.has_raw_traces()) {
            for capture in captures {
                capture.check_not_empty()?;
            }
            let message = format!("--{} applies to raw thread traces (*.att), and the inputs have none", given[0]);
            return Err(Error::unfit(message));
        }
        Capture::check_load_addresses(captures)
    }
}

/// The options of a command that decodes nothing.
pub fn plain_options(terminal: &Terminal) -> Options {
    let mut options = Options::default();
    options.monitor = terminal.monitor().clone();
    options
}

/// Where source files may be read from. Without these, only what came with the capture is.
#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = "Source files")]
pub struct SourceFlags {
    /// Read source files from under this folder; may be repeated
    #[arg(long, value_name = "DIR")]
    source_dir: Vec<PathBuf>,
    /// Read source files that were under FROM when the code was built from under TO; may be repeated
    #[arg(long, value_name = "FROM=TO")]
    source_map: Vec<SourceMap>,
}

impl SourceFlags {
    pub fn access(self) -> SourceAccess {
        let mut access = SourceAccess::default();
        access.dirs = self.source_dir;
        access.maps = self.source_map;
        access
    }
}
