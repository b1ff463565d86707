//! What decoding a dispatch gives.

use std::collections::BTreeSet;
use std::path::PathBuf;

use wavelens_analysis::tally::DispatchTally;
use wavelens_analysis::trust;
use wavelens_core::words::some_of;
use wavelens_core::{Diagnostic, DiagnosticKind, Error, Order, Trust};
use wavelens_isa::{KernelName, short_name};
use wavelens_sqtt::TraceReport;

use super::code::{Code, ListingChoice};
use super::markerless::AssumedLoads;
use super::{Dispatch, Generation, Listing, Load, Pc, Rules, TracedKernel, WaveCounts, kernels};
use crate::analysis::Launch;

/// A dispatch's counts for each instruction, and how far they can be trusted.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Profile {
    /// Every function that ran, as in rocprofv3's stats CSV.
    pub listing: Listing,
    /// The kernel, where the code or the file names tell.
    pub kernel: Option<KernelName>,
    /// Every kernel that traced waves ran, by address. With several, the counts and the span are of them all, and
    /// [`Dispatch::by_kernel`] takes them apart.
    pub kernels: Vec<TracedKernel>,
    /// The GPU family, where there are waves.
    pub generation: Option<Generation>,
    /// The processor, such as `gfx942`, where code objects were used. [`Dispatch::gpu`] also asks the run's tables.
    pub processor: Option<&'static str>,
    /// The rules that the traces were decoded by; `None` for counts read from a file.
    pub rules: Option<Rules>,
    /// The traced waves; `None` for counts read from a listing.
    pub waves: Option<WaveCounts>,
    /// Waves of the kernel that were launched on all the traced engines.
    pub launches: Option<u64>,
    /// Shader cycles from an engine's first wave start to its last wave end, averaged over the engines.
    pub span: Option<i64>,
    /// Load addresses that were given or inferred, where the traces have no markers.
    pub assumed_loads: Vec<Load>,
    /// The files that the instruction text came from.
    pub code_files: Vec<PathBuf>,
    /// Reasons for care, the gravest first.
    pub findings: Vec<Diagnostic>,
    /// Where the kernel's waves began.
    pub entry: Option<Pc>,
    /// The kernel's launch, under either rules, where the trace has it.
    pub launch: Option<Launch>,
}

impl Profile {
    /// How far it can be relied on.
    pub fn trust(&self) -> Trust {
        Trust::of(&self.findings)
    }

    /// Whether the counts fall short of what the GPU ran.
    pub fn is_incomplete(&self) -> bool {
        self.trust() == Trust::Incomplete
    }

    pub(super) fn of_listing(dispatch: &Dispatch) -> Result<Self, Error> {
        let mut choice = ListingChoice::read(&dispatch.files.listings, false);
        let Some(listing) = choice.listing.take() else {
            let first = choice.errors.into_iter().next();
            return Err(first.unwrap_or_else(|| Error::unreadable(&dispatch.files.folder, "there is no listing")));
        };
        let mut findings = vec![trust::of_counts_alone(&listing)];
        findings.extend(choice.diagnostics().chain(trust::of_source_lines(&listing)));
        findings.extend(trust::of_work(&listing));
        let costliest = listing.instructions().max_by_key(|row| row.counts.cost());
        let kernel = costliest.and_then(|row| listed_kernel(&listing, row.pc));
        Ok(Self { kernel, listing, code_files: choice.paths().collect(), findings, ..Self::default() })
    }

    /// It is an error if no trace gave a report.
    pub(super) fn of_traces(
        dispatch: &Dispatch,
        code: &Code,
        merged: DispatchTally,
        outcomes: Vec<Result<TraceReport, Error>>,
        assumed: AssumedLoads,
    ) -> Result<Self, Error> {
        if let Some(Err(first)) = outcomes.first().filter(|_| outcomes.iter().all(Result::is_err)) {
            return Err(first.clone());
        }
        let mut reports = Vec::new();
        let mut findings = Vec::new();
        for (path, outcome) in dispatch.traces().zip(outcomes) {
            match outcome {
                Ok(report) => {
                    findings.extend(trust::of_trace(path.display(), &report));
                    reports.push(report);
                }
                Err(error) => findings.push(Diagnostic::new(DiagnosticKind::UnreadableTrace, error.to_string())),
            }
        }
        Ok(Self::of_waves(dispatch, code, merged, &reports, findings, assumed))
    }

    /// From raw traces or a viewer folder. `findings` are about those files.
    pub(super) fn of_waves(
        dispatch: &Dispatch,
        code: &Code,
        mut merged: DispatchTally,
        reports: &[TraceReport],
        mut findings: Vec<Diagnostic>,
        assumed: AssumedLoads,
    ) -> Self {
        let is_raw = dispatch.has_raw_traces();
        let ids = executed_objects(&merged);
        let entry = merged.main_entry();

        findings.extend(
            code.diagnostics(&ids, |id| merged.counts.range(Pc::new(id, 0)..=Pc::new(id, u64::MAX)).next().is_some()),
        );
        if assumed.findings.iter().all(|tie| tie.kind != DiagnosticKind::NoMarkers) {
            findings.extend(no_markers(&merged, code));
        }
        if dispatch.decoder.library.is_some() {
            findings.extend(no_markers_in_library(&mut merged));
        }
        findings.extend(assumed.findings);
        findings.extend(trust::of_waves(&merged, reports.first().filter(|_| is_raw)));
        let listing = code.counted(std::mem::take(&mut merged.counts));
        findings.extend(trust::of_source_lines(&listing));
        findings.extend(trust::of_work(&listing));
        let with_code = merged.entries.iter().filter(|(_, entry)| entry.matched > 0);
        let kernels = kernels::group(with_code.map(|(pc, _)| (*pc, kernel_at(*pc, code, &listing))));
        findings.extend(several_kernels(dispatch, &kernels));
        findings.least_first(|finding| finding.kind);
        findings.dedup();

        let mut launches = reports.iter().flat_map(|report| &report.dispatches).copied();
        Self {
            kernel: entry.and_then(|entry| kernel_at(entry, code, &listing)).or_else(|| named_kernel(dispatch)),
            kernels,
            listing,
            generation: reports.first().map(|report| report.generation),
            processor: entry.and_then(|pc| code.object(pc.code_object)).map(|object| object.processor().name()),
            rules: is_raw.then_some(dispatch.rules),
            waves: Some(merged.waves),
            launches: Some(merged.launches),
            span: merged.span,
            assumed_loads: assumed.loads,
            code_files: code.files(&ids),
            findings,
            entry,
            launch: launches.find(|launch| Some(launch.entry) == entry),
        }
    }
}

/// The ids of the code objects that traced waves began in or reached.
fn executed_objects(merged: &DispatchTally) -> Vec<u64> {
    let entries = merged.entries.iter().filter(|(_, entry)| entry.instructions > 0).map(|(pc, _)| pc);
    let ids: BTreeSet<u64> = entries.chain(merged.counts.keys()).map(|pc| pc.code_object).collect();
    ids.into_iter().filter(|id| *id != 0).collect()
}

/// The kernel whose waves begin at `entry`, by the code.
fn kernel_at(entry: Pc, code: &Code, listing: &Listing) -> Option<KernelName> {
    if let Some(function) = code.object(entry.code_object).and_then(|object| object.function_at(entry.address)) {
        return Some(KernelName::of_symbol(&function.symbol));
    }
    match code.viewer.symbols.get(&entry) {
        Some(symbol) => Some(KernelName::of_symbol(symbol)),
        None => listed_kernel(listing, entry),
    }
}

/// The function of a listing that holds `pc`.
fn listed_kernel(listing: &Listing, pc: Pc) -> Option<KernelName> {
    let label = &listing.rows()[listing.function_around(pc)?.start];
    let symbol = label.function()?;
    if label.source.is_empty() || label.source == symbol {
        return Some(KernelName::of_symbol(symbol));
    }
    Some(KernelName::demangled_as(symbol, &label.source))
}

/// The kernel by the names of the traces, or by the tables beside them.
fn named_kernel(dispatch: &Dispatch) -> Option<KernelName> {
    let symbol = dispatch.files.kernel.as_deref().or_else(|| dispatch.process.tables().kernel(dispatch.number()?))?;
    Some(KernelName::of_symbol(symbol))
}

fn no_markers(merged: &DispatchTally, code: &Code) -> Option<Diagnostic> {
    let mut entries = merged.entries.iter();
    let (pc, _) = entries.find(|(pc, entry)| pc.code_object == 0 && entry.instructions > 0 && entry.matched == 0)?;
    let message =
        format!("the traced waves have no code object markers, so they begin at a GPU address, {:#x}", pc.address);
    let advice = match code.object_ids().next() {
        Some(_) => "no kernel of the code objects fits there; add the right one, or give its load address",
        None => "put the run's code objects (*.out) beside the traces and the load address is inferred, or give it",
    };
    Some(Diagnostic::new(DiagnosticKind::NoMarkers, message).advise(advice).see(&["load-address"]))
}

/// Another library does not say where a wave began. If it matches none, that is known only of the launches.
fn no_markers_in_library(tally: &mut DispatchTally) -> Option<Diagnostic> {
    let launch = *tally.entries.keys().next()?;
    tally.waves.unstarted_waves = 0;
    if tally.waves.matched_instructions > 0 || tally.waves.instructions == 0 || launch.code_object != 0 {
        return None;
    }
    let message =
        format!("the waves have no code object markers, so they begin at a GPU address, {:#x}", launch.address);
    let advice = "another library cannot be told a load address; our own decoder infers it from the code objects";
    Some(Diagnostic::new(DiagnosticKind::NoMarkers, message).advise(advice).see(&["lib"]))
}

fn several_kernels(dispatch: &Dispatch, kernels: &[TracedKernel]) -> Option<Diagnostic> {
    let message = match &dispatch.kernel_filter {
        Some(filter) => format!("its traces hold {} kernels, which are taken one by one", filter.kernels),
        None if kernels.len() < 2 => return None,
        None => {
            let names = kernels.iter().map(|kernel| match &kernel.name {
                Some(kernel) => short_name(&kernel.name, 60),
                None => format!("one at {}", kernel.entries[0]),
            });
            format!("its traces hold {} kernels, whose counts are all here: {}", kernels.len(), some_of(names, 5))
        }
    };
    Some(Diagnostic::new(DiagnosticKind::SeveralKernels, message))
}
