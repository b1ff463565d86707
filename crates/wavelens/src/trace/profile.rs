//! What decoding a dispatch gives.

use std::collections::BTreeSet;
use std::path::PathBuf;

use wavelens_analysis::tally::Merged;
use wavelens_analysis::trust;
use wavelens_sqtt::{self as sqtt, TraceReport};

use super::code::{Code, Listed};
use super::markerless::Placed;
use super::{Dispatch, Error, Finding, FindingKind, Generation, Listing, Load, Pc, Row, Rules, WaveCounts};

/// The kernel that a dispatch ran.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Kernel {
    /// The demangled name where there is one, else the symbol.
    pub name: String,
    /// The symbol, which may be mangled.
    pub symbol: String,
}

impl Kernel {
    fn new(symbol: &str, demangled: Option<String>) -> Self {
        let name =
            demangled.filter(|name| !name.is_empty() && name != symbol).or_else(|| wavelens_isa::demangle(symbol));
        Self { name: name.unwrap_or_else(|| symbol.to_owned()), symbol: symbol.to_owned() }
    }

    /// The function of a listing that holds `pc`.
    fn listed(listing: &Listing, pc: Pc) -> Option<Self> {
        let label = &listing.rows()[listing.function_around(pc)?.start];
        Some(Self::new(label.function()?, Some(label.source.clone())))
    }

    /// Whether the name or the symbol contains `text`.
    pub fn matches(&self, text: &str) -> bool {
        self.name.contains(text) || self.symbol.contains(text)
    }
}

/// A dispatch's counts for each instruction, and how far they can be trusted.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Profile {
    /// Every function that ran, as in rocprofv3's stats CSV.
    pub listing: Listing,
    /// The kernel, where the code or the file names tell.
    pub kernel: Option<Kernel>,
    /// The GPU family, where there are waves.
    pub generation: Option<Generation>,
    /// The processor, such as `gfx942`, where code objects were used.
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
    pub findings: Vec<Finding>,
    /// Where the kernel's waves began.
    #[doc(hidden)]
    pub entry: Option<Pc>,
    /// The kernel's launch, under either rules, where the trace has it.
    #[doc(hidden)]
    pub launch: Option<sqtt::Dispatch>,
}

impl Profile {
    /// Whether a finding says that the counts fall short of what the GPU ran.
    pub fn is_incomplete(&self) -> bool {
        self.findings.iter().any(|finding| finding.kind.spoils_counts())
    }

    pub(super) fn of_listing(dispatch: &Dispatch) -> Result<Self, Error> {
        let mut listed = Listed::read(&dispatch.files.listings, false);
        let Some(listing) = listed.listing.take() else {
            let nothing = || Error::NothingFound { paths: vec![dispatch.files.folder.clone()], code_objects: 0 };
            return Err(listed.errors.into_iter().next().unwrap_or_else(nothing));
        };
        let costliest = listing.instructions().max_by_key(|row| row.counts.cost());
        let mut findings: Vec<Finding> = listed.findings().chain(trust::of_source_lines(&listing)).collect();
        let mut missing = Finding::new(
            FindingKind::MissingTrace,
            "counts only: without the trace, lost data and cut waves cannot be seen",
        );
        if listing.total().hits == 0 {
            missing = Finding::new(
                FindingKind::NoWaves,
                "the listing has no executed instruction: most likely no wave ran on the traced compute unit",
            )
            .advise("choose another with --att-target-cu, or widen --att-shader-engine-mask");
        }
        findings.insert(0, missing);
        let kernel = costliest.and_then(|Row { pc, .. }| Kernel::listed(&listing, *pc));
        Ok(Self { kernel, listing, code_files: listed.paths, findings, ..Self::default() })
    }

    pub(super) fn of_traces(
        dispatch: &Dispatch,
        code: &Code,
        merged: Merged,
        outcomes: Vec<Result<TraceReport, Error>>,
        placed: Placed,
    ) -> Result<Self, Error> {
        let (reports, findings) = sort_out(dispatch, outcomes)?;
        Ok(Self::of_waves(dispatch, code, merged, &reports, findings, placed))
    }

    /// From raw traces or a viewer folder. `findings` are about those files.
    pub(super) fn of_waves(
        dispatch: &Dispatch,
        code: &Code,
        mut merged: Merged,
        reports: &[TraceReport],
        mut findings: Vec<Finding>,
        placed: Placed,
    ) -> Self {
        let is_raw = !dispatch.files.traces.is_empty();
        let ran = merged.entries.iter().filter(|(_, entry)| entry.instructions > 0).map(|(pc, _)| pc);
        let ids: BTreeSet<u64> =
            ran.chain(merged.counts.keys()).map(|pc| pc.code_object).filter(|id| *id != 0).collect();
        let ids: Vec<u64> = ids.into_iter().collect();
        let entry = merged.main_entry();
        let id_matched = |id| merged.counts.range(Pc::new(id, 0)..=Pc::new(id, u64::MAX)).next().is_some();
        findings.extend(code.findings(&ids, id_matched));
        findings.extend(
            no_markers(&merged, code).filter(|_| placed.findings.iter().all(|tie| tie.kind != FindingKind::NoMarkers)),
        );
        findings.extend(placed.findings);
        findings.extend(trust::of_waves(&merged, reports.first().filter(|_| is_raw).map(|report| report.traced_cu)));
        let listing = code.counted(std::mem::take(&mut merged.counts));
        findings.extend(trust::of_source_lines(&listing));
        findings.sort_by_key(|finding| finding.kind);
        findings.dedup();

        let object = entry.and_then(|pc| code.object(pc.code_object));
        let function = entry.zip(object).and_then(|(pc, object)| object.function_at(pc.address));
        let kernel = function
            .map(|function| Kernel::new(&function.symbol, None))
            .or_else(|| Some(Kernel::new(code.saved.symbols.get(&entry?)?, None)))
            .or_else(|| Kernel::listed(&listing, entry?))
            .or_else(|| Some(Kernel::new(dispatch.files.kernel.as_ref()?, None)))
            .or_else(|| Some(Kernel::new(dispatch.tables().kernel(dispatch.number()?)?, None)));
        let launches = reports.iter().flat_map(|report| &report.dispatches);
        Self {
            listing,
            kernel,
            generation: reports.first().map(|report| report.generation),
            processor: object.map(|object| object.processor().name()),
            rules: is_raw.then_some(dispatch.options.rules),
            waves: Some(merged.waves),
            launches: Some(merged.launches),
            span: merged.span,
            assumed_loads: placed.loads,
            code_files: code.files(&ids),
            findings,
            entry,
            launch: launches.copied().find(|launch| Some(launch.entry) == entry),
        }
    }
}

/// The reports of the traces that gave one, and what is wrong with each trace. It is an error if none gave one.
fn sort_out(
    dispatch: &Dispatch,
    outcomes: Vec<Result<TraceReport, Error>>,
) -> Result<(Vec<TraceReport>, Vec<Finding>), Error> {
    if outcomes.iter().all(Result::is_err) {
        return outcomes.into_iter().collect::<Result<_, _>>().map(|reports| (reports, Vec::new()));
    }
    let (mut reports, mut findings) = (Vec::new(), Vec::new());
    for (path, outcome) in dispatch.traces().zip(outcomes) {
        match outcome {
            Ok(report) => {
                findings.extend(trust::of_trace(path.display(), &report));
                reports.push(report);
            }
            Err(error) => findings.push(Finding::new(FindingKind::UnreadableTrace, error.to_string())),
        }
    }
    Ok((reports, findings))
}

fn no_markers(merged: &Merged, code: &Code) -> Option<Finding> {
    let (pc, _) = merged
        .entries
        .iter()
        .find(|(pc, entry)| pc.code_object == 0 && entry.instructions > 0 && entry.matched == 0)?;
    let message =
        format!("the traced waves have no code object markers, so they begin at a GPU address, {:#x}", pc.address);
    let advice = match code.object_ids().next() {
        Some(_) => "no kernel of the code objects fits there; add the right one, or give --load-address ID=ADDRESS",
        None => {
            "put the run's code objects (*.out) beside the traces and the load address is inferred, or give --load-address"
        }
    };
    Some(Finding::new(FindingKind::NoMarkers, message).advise(advice))
}
