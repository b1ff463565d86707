//! The command that derives metrics from counters.

use std::path::PathBuf;

use wavelens::metrics::{self, Definition, GpuName, MetricsRequest};
use wavelens::{Capture, Error, Selection, Status};

use crate::flags::{SelectionFlags, plain_options};
use crate::terminal::{Terminal, view};

/// The flags that mean nothing without a capture.
const OF_A_CAPTURE: [&str; 11] =
    ["paths", "per_dispatch", "join", "top", "gpu", "plot", "dispatch", "kernel", "range", "from", "to"];

#[derive(Debug, clap::Args)]
pub struct Metrics {
    /// Files or folders with counters
    #[arg(value_name = "PATH", required_unless_present_any = ["plan", "list", "describe"])]
    paths: Vec<PathBuf>,
    /// Show every metric of every kernel, and why any is unknown
    #[arg(long)]
    full: bool,
    /// Each call instead of each kernel; --dispatch implies it
    #[arg(long, requires = "paths")]
    per_dispatch: bool,
    /// Take all runs as passes of one, for counters collected by separate commands
    #[arg(long, requires = "paths")]
    join: bool,
    /// How many kernels or calls to show for each run [default: a screenful; all in JSON]
    #[arg(long, value_name = "N", requires = "paths")]
    top: Option<usize>,
    /// The GPU, such as MI300X or gfx942, where the files do not name it
    #[arg(long, value_name = "GPU", requires = "paths")]
    gpu: Option<GpuName>,
    /// Show a metric's formula, with the numbers of the paths in it
    #[arg(long, value_name = "ID")]
    describe: Option<String>,
    /// Add a metric, such as 'valu_per_wave=SQ_INSTS_VALU/SQ_WAVES'; may be repeated
    #[arg(long, value_name = "NAME=EXPRESSION")]
    define: Vec<Definition>,
    /// Write the roofline to this file
    #[arg(long, value_name = "FILE.svg", requires = "paths", conflicts_with = "describe")]
    plot: Option<PathBuf>,
    /// Let the plot replace a file that is not an earlier plot
    #[arg(long, requires = "plot")]
    force: bool,
    /// Print the rocprofv3 commands for a first capture on this GPU
    #[arg(long, value_name = "GPU", conflicts_with_all = OF_A_CAPTURE)]
    #[arg(conflicts_with_all = ["list", "describe", "define", "full"])]
    plan: Option<GpuName>,
    /// List the metrics
    #[arg(long, conflicts_with_all = OF_A_CAPTURE, conflicts_with = "describe")]
    list: bool,
    #[command(flatten)]
    selection: SelectionFlags,
}

impl Metrics {
    pub fn run(self, terminal: &Terminal) -> Result<Status, Error> {
        let mut view = view(self.top);
        view.full = self.full;
        if let Some(gpu) = self.plan {
            return terminal.print(&metrics::plan(gpu)?, &view);
        }
        if self.paths.is_empty() {
            if self.selection.selection() != Selection::default() {
                return Err(Error::unfit("a selection applies to a capture, and no path is given"));
            }
            return terminal.print(&metrics::list(&self.define, self.describe.as_deref())?, &view);
        }
        let capture = Capture::open(&self.paths, &plain_options(terminal))?;
        let mut request = MetricsRequest::default();
        request.per_dispatch = self.per_dispatch;
        request.join = self.join;
        request.top = if terminal.is_json() || self.full { self.top } else { self.top.or(Some(metrics::USUAL_ROWS)) };
        request.gpu = self.gpu;
        request.definitions = self.define;
        request.describe = self.describe;
        request.plot = self.plot;
        request.force = self.force;
        terminal.print(&capture.select(&self.selection.selection()).metrics(&request)?, &view)
    }
}
