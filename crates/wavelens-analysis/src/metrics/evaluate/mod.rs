//! The metrics of a call on one GPU.

mod scope;

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use wavelens_core::words::some_of;
use wavelens_gpu::{Device, plain_counter_name};

pub(super) use self::scope::Scope;
use self::scope::{Derivation, Gap};
use super::KernelMetrics;
use super::catalogue::{Catalogue, Entry};
use super::constants::CONSTANTS;
use super::limit::Judgement;
use super::measurement::{Measurement, Measurements};
use super::range::Range;
use super::roofline::Ceilings;
use super::row::Excess;

/// A metric is not said to be above its peak for less than this factor.
const PEAK_TOLERANCE: f64 = 1.02;

/// The counters of one call, or the means over a kernel's calls.
#[derive(Debug, Clone, Copy)]
pub struct CallCounters<'a> {
    /// As the file spells it.
    pub kernel: &'a Arc<str>,
    /// How many calls they are the means of.
    pub calls: u64,
    /// The time of a call.
    pub time_ns: Option<f64>,
    /// By the names that the file gives them.
    pub values: &'a [(Arc<str>, f64)],
}

/// Applies a catalogue to calls on one GPU.
#[derive(Debug)]
pub struct Evaluator<'a> {
    catalogue: &'a Catalogue,
    device: &'a Device,
    constants: Vec<Option<f64>>,
    ceilings: Ceilings,
    /// For each counter of the catalogue, whether it is zero throughout on a GPU where that may mean nothing.
    is_dead: Vec<bool>,
    /// The counters of the catalogue whose lack has left a metric without a value.
    missing: BTreeSet<usize>,
    /// The sentence for each gap, so that the kernels share it.
    reasons: FxHashMap<Gap, Arc<str>>,
}

impl<'a> Evaluator<'a> {
    /// `measured` are the ceilings of `roofline.csv`, and `zero_counters` those that are zero throughout the run.
    pub fn new(
        catalogue: &'a Catalogue,
        device: &'a Device,
        measured: &[(&str, f64)],
        zero_counters: &[Arc<str>],
    ) -> Self {
        let mut is_dead = vec![false; catalogue.counters.len()];
        if device.family.is_some_and(|family| family.is_rdna()) {
            for counter in zero_counters.iter().filter_map(|name| place_of_counter(catalogue, name)) {
                is_dead[counter] = true;
            }
        }
        let mut evaluator = Self {
            catalogue,
            device,
            constants: CONSTANTS.iter().map(|constant| (constant.of)(device)).collect(),
            ceilings: Ceilings::default(),
            is_dead,
            missing: BTreeSet::new(),
            reasons: FxHashMap::default(),
        };
        let peaks = evaluator.measure(&evaluator.scope(None, &[]));
        evaluator.ceilings = Ceilings::new(device, &peaks, measured);
        evaluator
    }

    /// The roofline of the GPU.
    pub fn ceilings(&self) -> &Ceilings {
        &self.ceilings
    }

    /// Whether the lack of the counter with this plain name has left a metric of some call without a value.
    pub fn has_missed(&self, counter: &str) -> bool {
        self.catalogue.counters.get_index_of(counter).is_some_and(|counter| self.missing.contains(&counter))
    }

    /// Whether a metric of some call is unknown because its counters are zero throughout.
    pub fn has_doubted_zeros(&self) -> bool {
        self.reasons.contains_key(&Gap::DeadCounters)
    }

    /// Every metric of a call. With `described`, also the steps that lead to the metric of that id.
    pub fn evaluate(&mut self, call: CallCounters<'_>, described: Option<&str>) -> KernelMetrics {
        let scope = self.scope(call.time_ns, call.values);
        self.missing.extend(&scope.missing);
        let metrics = self.measure(&scope);
        let described = described.and_then(|id| self.catalogue.place_of(id));
        KernelMetrics {
            name: Arc::clone(call.kernel),
            id: None,
            agent: None,
            calls: call.calls,
            time_ns: call.time_ns,
            percent: None,
            judgement: Judgement::new(&metrics, self.device, &self.ceilings),
            roofline: self.ceilings.place(&metrics),
            steps: described.map_or_else(Vec::new, |place| self.catalogue.steps(place, &scope, &metrics)),
            metrics,
        }
    }

    fn scope(&self, time_ns: Option<f64>, values: &[(Arc<str>, f64)]) -> Scope {
        let mut counters = vec![None; self.catalogue.counters.len()];
        for (name, value) in values {
            let Some(counter) = place_of_counter(self.catalogue, name) else { continue };
            // A file may list only some of the instances beside their total.
            if counters[counter].is_none() || name.ends_with("_sum") {
                counters[counter] = Some(*value);
            }
        }
        let mut scope = Scope::new(time_ns, self.constants.clone(), counters, self.is_dead.clone());
        for entry in &self.catalogue.entries {
            scope.derive(entry, self.device.family);
        }
        scope
    }

    fn measure(&mut self, scope: &Scope) -> Measurements {
        let entries = self.catalogue.entries.iter().zip(&scope.metrics);
        Measurements(entries.map(|(entry, derivation)| self.measurement(entry, derivation, scope)).collect())
    }

    fn measurement(&mut self, entry: &Entry, derivation: &Derivation, scope: &Scope) -> Measurement {
        let has_formula = entry.rules.iter().any(|rule| rule.families.has(self.device.family));
        let peak = entry.peak.as_ref().filter(|_| has_formula).and_then(|peak| scope.apply(peak).ok()?.exact());
        let range = derivation.outcome.as_ref().ok();
        let value = range.and_then(|range| range.exact());
        let bounds = range.filter(|_| value.is_none());
        let is_above_peak = range.zip(peak).is_some_and(|(range, peak)| range.low > PEAK_TOLERANCE * peak);
        Measurement {
            id: Arc::clone(&entry.id),
            title: Arc::clone(&entry.title),
            topic: entry.topic,
            value,
            unit: entry.unit,
            peak,
            at_least: bounds.map(|bounds| bounds.low),
            at_most: bounds.map(|bounds| bounds.high).filter(|high| high.is_finite()),
            unknown: match &derivation.outcome {
                Err(gap) => Some(self.reason(gap)),
                Ok(Range { low, high }) if low < high => Some(self.reason(&Gap::OnlyBounds)),
                Ok(_) => None,
            },
            note: if is_above_peak { Some(excess_note(entry.excess)) } else { derivation.note },
        }
    }

    fn reason(&mut self, gap: &Gap) -> Arc<str> {
        if let Some(reason) = self.reasons.get(gap) {
            return Arc::clone(reason);
        }
        let reason: Arc<str> = self.explain(gap).into();
        self.reasons.insert(gap.clone(), Arc::clone(&reason));
        reason
    }

    fn explain(&self, gap: &Gap) -> String {
        const NAMED: usize = 6;
        match gap {
            Gap::NotOnFamily => format!("{} has no counters for it", self.device.processor.as_deref().unwrap_or("it")),
            Gap::Counters(counters) => {
                let names = counters.iter().map(|counter| &self.catalogue.counters[*counter]);
                format!("not collected: {}", some_of(names, NAMED))
            }
            Gap::DeadCounters => "its counters are 0 throughout, which on RDNA may mean that they do not count".into(),
            Gap::Family => "its formula depends on the GPU, which is not known".into(),
            Gap::Time => "the calls have no times".into(),
            Gap::Constant(constant) => format!("{} is not known", CONSTANTS[*constant].title),
            Gap::Impossible(percent) => format!("it comes to {percent}%, so its counters are not of the same work"),
            Gap::ZeroDivisor => "it divides by 0".into(),
            Gap::Overflow => "it is too large for a number".into(),
            Gap::OnlyBounds => "the counters give only bounds".into(),
        }
    }
}

fn place_of_counter(catalogue: &Catalogue, name: &str) -> Option<usize> {
    catalogue.counters.get_index_of(&*plain_counter_name(name))
}

fn excess_note(excess: Excess) -> &'static str {
    match excess {
        Excess::DualIssue => "the vector unit is above its peak, as it can be when it issues two instructions at once",
        _ => "a rate is above its peak: its counters and its time are of different passes, or a cache served it",
    }
}
