//! The command that says where a whole application's time goes.

use std::path::PathBuf;

use wavelens::timeline::TimelineRequest;
use wavelens::{Capture, Error, Selection, Status};

use crate::flags::{PhaseFlags, plain_options};
use crate::terminal::{Terminal, view};

#[derive(Debug, clap::Args)]
pub struct Timeline {
    /// Files or folders that rocprof or torch.profiler wrote; for a distributed job, those of every rank
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Take kernels whose name contains this as collectives too; may be repeated
    #[arg(long, value_name = "TEXT")]
    collective: Vec<String>,
    /// Rows in each table [default: 5; in JSON, 20 gaps and all of the rest]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Show the details of every GPU
    #[arg(long)]
    full: bool,
    /// Only kernels whose name contains this, among the short ones and for the next step
    #[arg(long, value_name = "TEXT", help_heading = "Selection")]
    kernel: Option<String>,
    #[command(flatten)]
    phase: PhaseFlags,
}

impl Timeline {
    pub fn run(self, terminal: &Terminal) -> Result<Status, Error> {
        let capture = Capture::open(&self.paths, &plain_options(terminal))?;
        let mut selection = self.phase.narrow(Selection::default());
        selection.kernel = self.kernel;
        let mut request = TimelineRequest::default();
        request.collectives = self.collective;
        request.longest = self.top.unwrap_or(request.longest);
        request.top = terminal.top_in_json(self.top);
        let mut view = view(self.top);
        view.full = self.full;
        terminal.print(&capture.select(&selection).timeline(&request)?, &view)
    }
}
