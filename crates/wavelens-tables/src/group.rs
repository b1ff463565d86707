//! Sorting files into runs and passes.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use wavelens_core::Diagnostic;
use wavelens_core::paths::{folder_of, lower_name, shared_depth};

use crate::copies::Contents;
use crate::halt::Halt;
use crate::identify::{Format, Profiler};
use crate::model::{Kinds, Record};
use crate::read::Shape;
use crate::run::{Pass, Run, TableFile};
use crate::workload::{is_dispatch_list, is_of_workload, take_workload};

/// What rocprofv3 puts after a run's prefix. No other tool's files are called so.
pub(crate) const V3_ENDINGS: &[&str] = &[
    "agent_info",
    "kernel_trace",
    "kernel_stats",
    "native_counter_collection",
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
const OTHER_ENDINGS: &[&str] = &[
    "results",
    "hip_stats",
    "hsa_stats",
    "copy_stats",
    "roctx_stats",
    "marker_stats",
    "kernels_summary",
    "memory_copies_summary",
    "memory_allocations_summary",
    "scratch_memory_summary",
    "hip_summary",
    "hsa_summary",
    "rccl_summary",
    "kfd_summary",
    "markers_summary",
    "domain_summary",
];

/// The files that one process wrote into one folder.
#[derive(Debug)]
pub(crate) struct Process {
    pub folder: PathBuf,
    pub prefix: String,
    pub files: Vec<TableFile>,
}

/// The passes of a run, and the path that it is named after.
type RunFiles = (PathBuf, Vec<Pass>);

/// Sorts files into runs. Each copy is left out, with a note in `findings`.
pub(crate) fn runs(files: Vec<TableFile>, findings: &mut Vec<Diagnostic>) -> Vec<Run> {
    let contents = Contents::of(&files);
    let mut all = Vec::new();
    for (folder, files) in by_folder(files) {
        all.extend(processes(&folder, contents.without_copied_files(files, findings)));
    }
    let mut folders = BTreeMap::<PathBuf, Vec<Process>>::new();
    for process in contents.without_copied_processes(all, findings) {
        folders.entry(process.folder.clone()).or_default().push(process);
    }

    let mut runs = Vec::new();
    let mut workloads = BTreeSet::new();
    let mut jobs = BTreeMap::<PathBuf, BTreeMap<usize, Vec<Process>>>::new();
    for (folder, mut processes) in folders {
        if let Some(passes) = take_workload(&mut processes) {
            runs.push((folder.clone(), passes));
            workloads.insert(folder.clone());
        }
        if folder.ancestors().any(|above| workloads.contains(above)) {
            processes.retain(|process| !is_dispatch_list(process));
        }
        match without_pass(&folder) {
            (job, Some(number)) => jobs.entry(job).or_default().entry(number).or_default().extend(processes),
            (job, None) => {
                runs.extend(processes.into_iter().map(|one| (job.join(one.prefix), vec![Pass::new(1, one.files)])));
            }
        }
    }
    for (job, passes) in jobs {
        runs.extend(ranks(&job, passes));
    }
    named(runs)
}

/// rocprofiler-compute puts a process's counters one folder above its database, and they go with that.
fn by_folder(files: Vec<TableFile>) -> BTreeMap<PathBuf, Vec<TableFile>> {
    let mut databases = BTreeMap::<(PathBuf, String), PathBuf>::new();
    for file in files.iter().filter(|file| file.format.may_hold().contains(Kinds::DISPATCH)) {
        let folder = folder_of(file.path());
        let prefix = prefix_of(file.path()).0;
        databases.insert((folder.to_owned(), prefix.clone()), folder.to_owned());
        databases.entry((folder_of(folder).to_owned(), prefix)).or_insert_with(|| folder.to_owned());
    }
    let mut folders = BTreeMap::<PathBuf, Vec<TableFile>>::new();
    for file in files {
        let mut folder = folder_of(file.path()).to_owned();
        if file.has_bare_counters()
            && let Some(of_database) = databases.get(&(folder.clone(), prefix_of(file.path()).0))
        {
            folder.clone_from(of_database);
        }
        folders.entry(folder).or_default().push(file);
    }
    folders
}

/// A file's name as its run's prefix and the ending that says what is in it, which may be empty.
pub(crate) fn prefix_of(path: &Path) -> (String, &'static str) {
    let lower = lower_name(path);
    let (length, ending) = split_stem(lower.rsplit_once('.').map_or(&*lower, |(stem, _)| stem));
    (path.file_name().unwrap_or_default().to_string_lossy()[..length].to_owned(), ending)
}

/// The length of the prefix in a name without its extension, and the ending.
pub(crate) fn split_stem(stem: &str) -> (usize, &'static str) {
    for &ending in V3_ENDINGS.iter().chain(OTHER_ENDINGS) {
        let Some(rest) = stem.strip_suffix(ending) else { continue };
        // rocprof v1 calls its files `results.csv`, `results.stats.csv` and so on.
        if rest.is_empty() && ending != "results" {
            return (0, ending);
        }
        if let Some(prefix) = rest.strip_suffix(['_', '.']) {
            return (prefix.len(), ending);
        }
    }
    stem.strip_suffix(".stats").map_or((stem.len(), ""), |prefix| (prefix.len(), "stats"))
}

/// One folder's files by prefix.
fn processes(folder: &Path, files: Vec<TableFile>) -> Vec<Process> {
    let mut processes = BTreeMap::<String, Vec<TableFile>>::new();
    // Files that were given new names are taken as one run if they include its agents and no two are of a kind.
    let renamed: Vec<Format> = files.iter().filter(|file| is_renamed(file)).map(|file| file.format).collect();
    let is_one_run = renamed.contains(&Format::Csv(Shape::Agents, Profiler::V3))
        && renamed.iter().all(|one| is_calls(*one) || renamed.iter().filter(|other| one == *other).count() == 1);
    for file in files {
        let prefix = if is_one_run && is_renamed(&file) { String::new() } else { prefix_of(file.path()).0 };
        // An edited version beside a file must not be added to it.
        let has_twin = processes.get(&prefix).is_some_and(|files| files.iter().any(|other| is_twin(&file, other)));
        let stands_alone = has_twin || file.format == Format::Pytorch;
        let name =
            if stands_alone { file.path().file_name().unwrap_or_default().to_string_lossy().into() } else { prefix };
        processes.entry(name).or_default().push(file);
    }
    processes.into_iter().map(|(prefix, files)| Process { folder: folder.to_owned(), prefix, files }).collect()
}

fn is_twin(one: &TableFile, other: &TableFile) -> bool {
    one.format == other.format && prefix_of(one.path()) == prefix_of(other.path())
}

fn is_renamed(file: &TableFile) -> bool {
    matches!(file.format, Format::Csv(_, Profiler::V3))
        && prefix_of(file.path()).1.is_empty()
        && !is_of_workload(&file.input.lower_name())
}

fn is_calls(format: Format) -> bool {
    matches!(format, Format::Csv(Shape::Calls, _))
}

/// A folder without its innermost `pmc_N` or `pass_N`, and that number.
pub(crate) fn without_pass(folder: &Path) -> (PathBuf, Option<usize>) {
    let mut parts: Vec<_> = folder.iter().collect();
    let Some(at) = parts.iter().rposition(|part| pass_number(part).is_some()) else {
        return (parts.iter().collect(), None);
    };
    let number = pass_number(parts.remove(at));
    (parts.iter().collect(), number)
}

fn pass_number(folder_name: &OsStr) -> Option<usize> {
    let name = folder_name.to_str()?;
    name.strip_prefix("pmc_").or(name.strip_prefix("pass_"))?.parse().ok()
}

/// One process of each pass.
struct Rank {
    prefix: String,
    passes: Vec<Pass>,
}

fn has_digit(prefix: &str) -> bool {
    prefix.bytes().any(|byte| byte.is_ascii_digit())
}

/// Pairs the processes of a job's passes: by prefix where the passes share it, or else by GPU and then in order.
fn ranks(job: &Path, passes: BTreeMap<usize, Vec<Process>>) -> Vec<RunFiles> {
    let mut ranks: Vec<Rank> = Vec::new();
    let mut by_prefix = BTreeMap::<String, usize>::new();
    for (number, processes) in passes {
        let mut processes: Vec<_> =
            processes.into_iter().map(|process| (process.prefix, Pass::new(number, process.files))).collect();
        if processes.len() > 1 {
            processes.sort_by_cached_key(|(prefix, pass)| {
                (!by_prefix.contains_key(prefix), first_gpu(pass), natural(prefix))
            });
        }
        // The ranks without a process in this pass. Those with a number in their prefix pair only with each other.
        let mut waiting: BTreeSet<(bool, usize)> = ranks.iter().map(|rank| has_digit(&rank.prefix)).zip(0..).collect();
        for (prefix, pass) in processes {
            let is_numbered = has_digit(&prefix);
            let same = by_prefix.get(&prefix).map(|at| (is_numbered, *at)).filter(|same| waiting.contains(same));
            match same.or_else(|| waiting.range((is_numbered, 0)..=(is_numbered, usize::MAX)).next().copied()) {
                Some(paired) => {
                    waiting.remove(&paired);
                    ranks[paired.1].passes.push(pass);
                }
                None => {
                    by_prefix.entry(prefix.clone()).or_insert(ranks.len());
                    ranks.push(Rank { prefix, passes: vec![pass] });
                }
            }
        }
    }
    ranks.into_iter().map(|rank| (job.join(rank.prefix), rank.passes)).collect()
}

/// Where a process's first kernel ran. Those that ran none, such as a launcher, sort last.
fn first_gpu(pass: &Pass) -> impl Ord + use<> {
    let mut first = None;
    // A file that cannot be read is reported when its run is.
    let _ = pass.clone().into_run().stream(Kinds::DISPATCH, &mut |_, record| {
        if let Record::Dispatch(dispatch) = record {
            first = dispatch.agent;
        }
        Err(Halt::Asked)
    });
    (first.is_none(), first)
}

/// A key that sorts `rank2` before `rank10`.
pub(crate) fn natural(name: &str) -> Vec<(usize, Vec<u8>)> {
    let pieces = name.as_bytes().chunk_by(|one, other| one.is_ascii_digit() && other.is_ascii_digit());
    pieces.map(|piece| (if piece[0].is_ascii_digit() { piece.len() } else { usize::MAX }, piece.to_vec())).collect()
}

/// Names each run by the part of its path that is not common to all.
fn named(found: Vec<RunFiles>) -> Vec<Run> {
    let shared = shared_depth(found.iter().map(|(path, _)| path.as_path()));
    let mut runs = Vec::new();
    for (path, passes) in found {
        let own: PathBuf = path.iter().skip(shared.min(path.iter().count().saturating_sub(1))).collect();
        runs.push(Run::new(own.display().to_string(), passes));
    }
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
