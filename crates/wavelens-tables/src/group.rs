//! Sorting files into runs and passes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use wavelens_core::paths::{lower_name, shared_depth};

use crate::halt::Halt;
use crate::identify::{Format, Generation};
use crate::model::{Kind, Kinds, Record};
use crate::read::Shape;
use crate::run::{Pass, Run, TableFile};

/// What rocprofv3 puts after a run's prefix. No other tool's files are called so.
pub(crate) const V3_ENDINGS: &[&str] = &[
    "agent_info",
    "kernel_trace",
    "kernel_stats",
    "counter_collection",
    "domain_stats",
    "memory_copy_trace",
    "memory_copy_stats",
    "memory_allocation_trace",
    "memory_allocation_stats",
    "scratch_memory_trace",
    "scratch_memory_stats",
    "hip_api_trace",
    "hip_api_stats",
    "hsa_api_trace",
    "hsa_api_stats",
    "marker_api_trace",
    "marker_api_stats",
    "rccl_api_trace",
    "rccl_api_stats",
    "rocdecode_api_trace",
    "rocdecode_api_stats",
    "rocjpeg_api_trace",
    "rocjpeg_api_stats",
    "regions_trace",
    "pc_sampling_host_trap",
    "pc_sampling_stochastic",
];
const OTHER_ENDINGS: &[&str] = &["results", "hip_stats", "hsa_stats", "copy_stats", "roctx_stats", "marker_stats"];

pub(crate) fn runs(files: Vec<TableFile>) -> Vec<Run> {
    let mut folders = BTreeMap::<PathBuf, Vec<TableFile>>::new();
    for file in files {
        folders.entry(file.path().parent().unwrap_or(Path::new("")).into()).or_default().push(file);
    }
    let mut runs = Vec::new();
    let mut jobs = BTreeMap::<PathBuf, BTreeMap<usize, Vec<Process>>>::new();
    for (folder, files) in folders {
        let (workload, files) = compute_workload(files);
        runs.extend(workload.map(|passes| (folder.clone(), passes)));
        let (job, number) = without_pass(&folder);
        let processes = processes(files);
        match number {
            Some(number) => jobs.entry(job).or_default().entry(number).or_default().extend(processes),
            None => runs.extend(processes.into_iter().map(|(name, files)| (job.join(name), vec![Pass::new(1, files)]))),
        }
    }
    jobs.into_iter().for_each(|(job, passes)| runs.extend(ranks(&job, passes)));
    named(runs)
}

/// A process's file prefix and its files.
type Process = (String, Vec<TableFile>);

/// A file's name as its run's prefix and the ending that says what is in it, which may be empty.
pub(crate) fn prefix_of(path: &Path) -> (String, &'static str) {
    let lower = lower_name(path);
    let stem = lower.rsplit_once('.').map_or(&*lower, |(stem, _)| stem);
    let before = |ending: &'static str| match stem.strip_suffix(ending)? {
        // rocprof v1 calls its files `results.csv`, `results.stats.csv` and so on.
        "" if ending != "results" => Some((0, ending)),
        rest => Some((rest.strip_suffix(['_', '.'])?.len(), ending)),
    };
    let ending = V3_ENDINGS.iter().chain(OTHER_ENDINGS).copied().find_map(before);
    let (length, ending) =
        ending.or_else(|| Some((stem.strip_suffix(".stats")?.len(), "stats"))).unwrap_or((stem.len(), ""));
    (path.file_name().unwrap_or_default().to_string_lossy()[..length].to_owned(), ending)
}

/// One folder's files by prefix.
fn processes(files: Vec<TableFile>) -> Vec<Process> {
    let mut processes = BTreeMap::<String, Vec<TableFile>>::new();
    // Files that were given new names are taken as one run if they include its agents and no two are of a kind.
    let renamed: Vec<Format> = files.iter().filter(|file| is_renamed(file)).map(|file| file.format).collect();
    let is_one_run = renamed.contains(&Format::Csv(Shape::Agents, Generation::V3))
        && renamed.iter().all(|one| renamed.iter().filter(|other| one == *other).count() == 1 || is_calls(*one));
    for file in files {
        let prefix = if is_one_run && is_renamed(&file) { String::new() } else { prefix_of(file.path()).0 };
        let is_twin =
            |other: &TableFile| other.format == file.format && prefix_of(other.path()) == prefix_of(file.path());
        // A packed or saved copy beside a file must not be added to it.
        let has_twin = processes.get(&prefix).is_some_and(|files| files.iter().any(is_twin));
        let name = if has_twin { file.path().file_name().unwrap_or_default().to_string_lossy().into() } else { prefix };
        processes.entry(name).or_default().push(file);
    }
    processes.into_iter().collect()
}

fn is_renamed(file: &TableFile) -> bool {
    matches!(file.format, Format::Csv(_, Generation::V3)) && prefix_of(file.path()).1.is_empty()
}

fn is_calls(format: Format) -> bool {
    matches!(format, Format::Csv(Shape::Calls, _))
}

pub(crate) fn is_merged_passes(path: &Path) -> bool {
    lower_name(path) == "pmc_perf.csv"
}

/// Takes rocprofiler-compute's `pmc_perf.csv` out of a folder's files, with the side files that add counters to it.
fn compute_workload(files: Vec<TableFile>) -> (Option<Vec<Pass>>, Vec<TableFile>) {
    if !files.iter().any(|file| is_merged_passes(file.path())) {
        return (None, files);
    }
    let starts =
        |file: &TableFile, starts: &[&str]| starts.iter().any(|start| file.input.lower_name().starts_with(start));
    let (mut own, mut others): (Vec<_>, Vec<_>) =
        files.into_iter().partition(|file| starts(file, &["pmc_perf.", "sq_", "sqc_"]));
    // These repeat what was merged.
    others.retain(|file| !starts(file, &["pmc_perf_", "pmc_dispatch_info.", "timestamps."]));
    own.sort_by_key(|file| !is_merged_passes(file.path()));
    (Some(own.into_iter().zip(1..).map(|(file, number)| Pass::new(number, vec![file])).collect()), others)
}

/// A folder without its innermost `pmc_N` or `pass_N`, and that number.
fn without_pass(folder: &Path) -> (PathBuf, Option<usize>) {
    let mut parts: Vec<_> = folder.iter().collect();
    let number = |(at, part): (usize, &&std::ffi::OsStr)| {
        let part = part.to_str()?;
        Some((at, part.strip_prefix("pmc_").or(part.strip_prefix("pass_"))?.parse().ok()?))
    };
    let found = parts.iter().enumerate().rev().find_map(number);
    if let Some((at, _)) = found {
        parts.remove(at);
    }
    (parts.iter().collect(), found.map(|(_, number)| number))
}

/// Pairs the processes of a job's passes: by prefix where the passes share it, or else by GPU and then in order.
fn ranks(job: &Path, passes: BTreeMap<usize, Vec<Process>>) -> Vec<(PathBuf, Vec<Pass>)> {
    let mut ranks: Vec<(String, Vec<Pass>)> = Vec::new();
    for (number, processes) in passes {
        let mut processes: Vec<_> =
            processes.into_iter().map(|(name, files)| (name, Pass::new(number, files))).collect();
        if processes.len() > 1 {
            let is_new = |prefix: &String| !ranks.iter().any(|(name, _)| name == prefix);
            processes.sort_by_cached_key(|(prefix, pass)| (is_new(prefix), first_gpu(pass), natural(prefix)));
        }
        for (prefix, pass) in processes {
            let is_free = |passes: &[Pass]| passes.last().is_some_and(|last| last.number != number);
            let is_pid = |name: &str| name.bytes().any(|byte| byte.is_ascii_digit());
            let same = ranks.iter().position(|(name, passes)| *name == prefix && is_free(passes));
            let next = || ranks.iter().position(|(name, passes)| is_free(passes) && is_pid(name) == is_pid(&prefix));
            match same.or_else(next) {
                Some(rank) => ranks[rank].1.push(pass),
                None => ranks.push((prefix, vec![pass])),
            }
        }
    }
    ranks.into_iter().map(|(prefix, passes)| (job.join(prefix), passes)).collect()
}

/// Where a process's first kernel ran. Those that ran none, such as a launcher, sort last.
fn first_gpu(pass: &Pass) -> impl Ord + use<> {
    let mut first = None;
    // A file that cannot be read is reported when its run is.
    let _ = pass.clone().into_run().stream(Kinds::of(&[Kind::Dispatch]), &mut |_, record| {
        if let Record::Dispatch(dispatch) = record {
            first = dispatch.agent;
        }
        Err(Halt::Asked)
    });
    (first.is_none(), first)
}

/// A key that sorts `rank2` before `rank10`.
fn natural(name: &str) -> Vec<(usize, Vec<u8>)> {
    let pieces = name.as_bytes().chunk_by(|one, other| one.is_ascii_digit() && other.is_ascii_digit());
    pieces.map(|piece| (if piece[0].is_ascii_digit() { piece.len() } else { usize::MAX }, piece.to_vec())).collect()
}

/// Names each run by the part of its path that is not common to all.
fn named(found: Vec<(PathBuf, Vec<Pass>)>) -> Vec<Run> {
    let shared = shared_depth(found.iter().map(|(path, _)| path.as_path()));
    let name = |path: PathBuf| {
        let own = path.iter().skip(shared.min(path.iter().count().saturating_sub(1)));
        own.collect::<PathBuf>().display().to_string()
    };
    let mut runs: Vec<Run> = found.into_iter().map(|(path, passes)| Run { name: name(path), passes }).collect();
    runs.sort_by_cached_key(|run| natural(&run.name));
    let mut uses = BTreeMap::<String, usize>::new();
    for run in &mut runs {
        if run.name.is_empty() {
            run.name.push('.');
        }
        let uses = uses.entry(run.name.clone()).and_modify(|uses| *uses += 1).or_insert(1);
        if *uses > 1 {
            run.name += &format!(" ({uses})");
        }
    }
    runs
}
