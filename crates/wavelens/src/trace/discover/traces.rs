//! Grouping traces into dispatches, each of which counts once however many copies of it there are.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::PathBuf;

use rustc_hash::FxHashMap;
use wavelens_core::paths::folder_of;
use wavelens_core::{Diagnostic, DiagnosticKind, Input, Order};

use super::names::{DispatchId, TraceName, stem};
use super::{DispatchFiles, TraceFile};

/// What the traces of one dispatch share.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Group<'a> {
    folder: &'a OsStr,
    prefix: String,
    id: DispatchId,
    names_kernel: bool,
}

/// The dispatches by folder, process and number.
pub fn group(traces: &[Input], diagnostics: &mut Vec<Diagnostic>) -> Vec<DispatchFiles> {
    let mut groups = BTreeMap::<Group<'_>, Vec<(Option<u32>, &Input)>>::new();
    for input in traces {
        let TraceName { prefix, id, engine, names_kernel } = TraceName::of(&stem(input.path()));
        let folder = folder_of(input.path()).as_os_str();
        groups.entry(Group { folder, prefix, id, names_kernel }).or_default().push((engine, input));
    }
    let mut dispatches = Vec::new();
    for (group, mut files) in groups {
        files.least_first(|(engine, input)| (*engine, input.path().as_os_str()));
        let mut traces: Vec<TraceFile> = Vec::new();
        let mut unnumbered = FxHashMap::<Option<u64>, Vec<&Input>>::default();
        for (engine, input) in files {
            // A plain file comes before its gzipped twin.
            if let Some(twin) = traces.last().filter(|last| Some(last.engine) == engine) {
                diagnostics.push(second_of_its_engine(input, &twin.input));
                continue;
            }
            // Only the name could make equal bytes the trace of another engine.
            if engine.is_none() {
                let of_its_size = unnumbered.entry(input.size().ok()).or_default();
                if let Some(original) = of_its_size.iter().find(|other| other.has_content_of(input)) {
                    diagnostics.push(Diagnostic::duplicate(input.path().display(), original.path().display()));
                    continue;
                }
                of_its_size.push(input);
            }
            traces.push(TraceFile { input: input.clone(), engine: engine.unwrap_or(traces.len() as u32) });
        }
        dispatches.push(DispatchFiles {
            id: Some(group.id),
            folder: PathBuf::from(group.folder),
            kernel: group.names_kernel.then(|| group.prefix.clone()),
            prefix: group.prefix,
            traces,
            ..DispatchFiles::default()
        });
    }
    dispatches
}

fn second_of_its_engine(second: &Input, first: &Input) -> Diagnostic {
    let [second_path, first_path] = [second, first].map(|input| input.path().display());
    if second.has_content_of(first) {
        return Diagnostic::duplicate(second_path, first_path);
    }
    let message = format!("{second_path} is left out: it differs from {first_path}, which is of the same engine");
    Diagnostic::new(DiagnosticKind::PassedOver, message)
}

/// The process and dispatch that the file names claim. A file manager puts words before a copy's name.
fn identity(dispatch: &DispatchFiles) -> (&str, &Option<DispatchId>) {
    (dispatch.prefix.rsplit(' ').next().unwrap_or_default(), &dispatch.id)
}

/// Whether the names of its traces claim no process or dispatch, as when they were given new ones.
fn is_anonymous(dispatch: &DispatchFiles) -> bool {
    dispatch.traces.iter().all(|trace| TraceName::of(&stem(trace.input.path())).engine.is_none())
}

/// Leaves out each dispatch whose traces and code objects are all copies of another's.
///
/// Equal bytes under another dispatch or process id are other data. Files are read only where ids do not tell.
pub fn drop_copies(dispatches: &mut Vec<DispatchFiles>, diagnostics: &mut Vec<Diagnostic>) {
    let mut is_copy = vec![false; dispatches.len()];
    for (copy, original) in find_copies(dispatches) {
        is_copy[copy] = true;
        let [copy_path, original_path] = [copy, original].map(|at| dispatches[at].traces[0].input.path().display());
        diagnostics.push(Diagnostic::duplicate(copy_path, original_path));
        let folder = dispatches[copy].folder.clone();
        dispatches[original].copy_folders.push(folder);
    }
    let mut is_copy = is_copy.into_iter();
    dispatches.retain(|_| is_copy.next() != Some(true));
}

/// The position of each copy, with that of its original.
fn find_copies(dispatches: &[DispatchFiles]) -> Vec<(usize, usize)> {
    let mut claims = FxHashMap::<_, usize>::default();
    for dispatch in dispatches {
        *claims.entry(identity(dispatch)).or_default() += 1;
    }
    let has_anonymous = dispatches.len() > 1 && dispatches.iter().any(is_anonymous);
    let mut suspects: Vec<usize> =
        (0..dispatches.len()).filter(|at| has_anonymous || claims[&identity(&dispatches[*at])] > 1).collect();
    // The fullest and then the least nested is the original.
    suspects.sort_by_cached_key(|at| {
        let dispatch = &dispatches[*at];
        let files = dispatch.traces.len() + dispatch.objects.len();
        (is_anonymous(dispatch), Reverse(files), dispatch.folder.components().count())
    });

    // By what is known of each of their traces, and once more without their ids for the anonymous to find.
    let mut originals = FxHashMap::<_, Vec<usize>>::default();
    let mut copies = Vec::new();
    for at in suspects {
        let dispatch = &dispatches[at];
        let claim = Some(identity(dispatch)).filter(|_| !is_anonymous(dispatch));
        let marks: Vec<_> = dispatch.traces.iter().filter_map(|trace| mark(&trace.input)).collect();
        let candidates = marks.iter().max().and_then(|largest| originals.get(&(claim, *largest)));
        match candidates.into_iter().flatten().find(|original| holds_all_of(&dispatches[**original], dispatch)) {
            Some(original) => copies.push((at, *original)),
            None => {
                for mark in marks {
                    originals.entry((claim, mark)).or_default().push(at);
                    if has_anonymous && claim.is_some() {
                        originals.entry((None, mark)).or_default().push(at);
                    }
                }
            }
        }
    }
    copies
}

/// A trace's size and a hash of its beginning.
fn mark(input: &Input) -> Option<(u64, u64)> {
    Some((input.size().ok()?, input.fingerprint(16 << 10).ok()?))
}

fn holds_all_of(original: &DispatchFiles, copy: &DispatchFiles) -> bool {
    let has_traces =
        copy.traces.iter().all(|trace| original.traces.iter().any(|own| own.input.has_content_of(&trace.input)));
    has_traces
        && copy.objects.iter().all(|object| {
            original.objects.iter().any(|own| own.id == object.id && own.input.has_content_of(&object.input))
        })
}
