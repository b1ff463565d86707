//! The metrics of a kernel that is known by its name, for the requests that cite them.

use rustc_hash::FxHashMap;
use wavelens_analysis::metrics::Catalogue;
use wavelens_core::{Matcher, side_by_side};
use wavelens_isa::canonical_name;
use wavelens_tables::totals::CallMeans;
use wavelens_tables::{Run, narrowed};

use super::KernelMetrics;
use super::source::{Source, SourceRequest, counters_of};
use super::text::is_main;
use crate::{Capture, KernelName, Selection};

/// The limit and the main metrics of a kernel, if the capture's tables have counters of it that give any.
pub fn of_kernel(capture: &Capture, kernel: &KernelName) -> Option<KernelMetrics> {
    if kernel.name.is_empty() {
        return None;
    }
    let mut selection = Selection::default();
    selection.kernel = Some(kernel.name.clone());
    main_metrics(KernelIndex::read(capture, &Matcher::new(&selection))?.find(kernel)?)
}

/// Without the metrics that are unknown or of little weight. `None` if that leaves none.
pub fn main_metrics(mut kernel: KernelMetrics) -> Option<KernelMetrics> {
    kernel.metrics.retain(|metric| metric.least().is_some() && is_main(&metric.id));
    kernel.metrics.iter().next()?;
    Some(kernel)
}

/// The kernels of a capture that have counters.
#[derive(Debug)]
pub struct KernelIndex {
    catalogue: Catalogue,
    sources: Vec<Source>,
    /// By canonical name, the places of a kernel's source and of its row there.
    places: FxHashMap<String, Vec<[usize; 2]>>,
}

impl KernelIndex {
    /// `None` if there are none. A run that cannot be read is passed over, since the request's own reading tells of it.
    pub fn read(capture: &Capture, matcher: &Matcher) -> Option<Self> {
        if !capture.tables().runs().iter().any(Run::may_have_counters) {
            return None;
        }
        let catalogue = Catalogue::new(&[]).ok()?;
        let request = SourceRequest::of_kernels(capture.tables(), &catalogue);
        let runs =
            side_by_side(capture.tables().runs(), |run| request.read(&*narrowed(run, matcher).ok()?, matcher).ok());
        let sources: Vec<Source> = runs.into_iter().flatten().flat_map(|(sources, _)| sources).collect();
        let mut places = FxHashMap::<String, Vec<[usize; 2]>>::default();
        for (of_source, source) in sources.iter().enumerate() {
            for (of_row, row) in source.rows.iter().enumerate() {
                places.entry(canonical_name(&row.kernel)).or_default().push([of_source, of_row]);
            }
        }
        if places.is_empty() { None } else { Some(Self { catalogue, sources, places }) }
    }

    /// The metrics from the run with the most counters, pooled with the runs that repeat it.
    ///
    /// Runs with other counters are not joined to it, since nothing shows that they did the same work.
    pub fn find(&self, kernel: &KernelName) -> Option<KernelMetrics> {
        let places =
            self.places.get(kernel.canonical()).or_else(|| self.places.get(&canonical_name(&kernel.symbol)))?;
        let fullest = places.iter().rev().max_by_key(|[source, row]| self.sources[*source].rows[*row].values.len())?;
        let model = &self.sources[fullest[0]];
        let mut repeats = Vec::new();
        for [source, row] in places {
            let source = &self.sources[*source];
            if source.gpu == model.gpu && source.counters == model.counters {
                repeats.push(&source.rows[*row]);
            }
        }
        Some(model.evaluator(&self.catalogue).evaluate(counters_of(&CallMeans::pooled(&repeats)?), None))
    }
}
