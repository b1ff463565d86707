//! The folder that rocprofiler-compute writes for a workload, whose files are the passes of one run.

use std::path::Path;

use wavelens_core::paths::lower_name;

use crate::group::{Process, natural};
use crate::run::Pass;

pub(crate) fn is_merged_passes(path: &Path) -> bool {
    lower_name(path) == "pmc_perf.csv"
}

/// Whether a name in lower case is that of rocprofiler-compute's file for one pass.
fn is_pass_file(name: &str) -> bool {
    name.trim_start_matches("results_").starts_with("pmc_perf_")
}

/// Whether a name in lower case is that of a pass for one accumulated counter.
fn is_side_file(name: &str) -> bool {
    let name = name.trim_start_matches("results_");
    name.starts_with("sq_") || name.starts_with("sqc_")
}

/// Whether a name in lower case is one that rocprofiler-compute gives to a table of counters.
pub(crate) fn is_of_workload(name: &str) -> bool {
    name == "pmc_perf.csv" || is_pass_file(name) || is_side_file(name)
}

impl Process {
    fn has_file(&self, is_named_so: impl Fn(&str) -> bool) -> bool {
        self.files.iter().any(|file| is_named_so(&file.input.lower_name()))
    }
}

/// Takes rocprofiler-compute's passes out of a folder's processes: `pmc_perf.csv` with the side files that add counters
/// to it, or else a file for each pass.
pub(crate) fn take_workload(processes: &mut Vec<Process>) -> Option<Vec<Pass>> {
    let is_merged = processes.iter().any(|process| process.has_file(|name| name == "pmc_perf.csv"));
    if is_merged {
        // These repeat what was merged.
        processes.retain(|process| !process.has_file(|name| is_pass_file(name) || name.starts_with("timestamps.")));
    } else if !processes.iter().any(|process| process.has_file(is_pass_file)) {
        return None;
    }
    let mut own: Vec<Process> = processes
        .extract_if(.., |process| process.has_file(|name| is_of_workload(name) || name == "timestamps.csv"))
        .collect();
    own.sort_by_cached_key(|process| {
        let has_times = process.has_file(|name| name == "pmc_perf.csv" || name == "timestamps.csv");
        let is_side = process.has_file(is_side_file);
        ([!has_times, is_side], natural(&process.prefix))
    });
    Some(own.into_iter().zip(1..).map(|(process, number)| Pass::new(number, process.files)).collect())
}

/// rocprofiler-compute's analysis lists the workload's dispatches again, without times or counters.
pub(crate) fn is_dispatch_list(process: &Process) -> bool {
    process.has_file(|name| name.contains("dispatch_list") || name.starts_with("pmc_dispatch_info"))
}
