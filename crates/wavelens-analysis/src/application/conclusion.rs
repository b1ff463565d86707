//! The one sentence on what limits an application. Something is named only if it takes over half of the span.

use std::collections::BTreeMap;

use serde::Serialize;
use wavelens_core::words::{counted, duration, percent, some_of};
use wavelens_core::{Order, real_key};

use super::coverage::Doubts;
use super::{Gaps, GpuBreakdown, Split};

/// A GPU that is busy for less than one part in this many of its run's busiest has no say in the whole.
const MINOR: u64 = 100;

/// What an application's time hangs on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Limit {
    /// The GPU computes.
    Kernels,
    /// It waits for the host to launch more.
    Host,
    /// It only copies, or waits while the host is in calls that do.
    Copies,
    /// It runs collectives that no compute hides.
    Communication,
}

impl Limit {
    /// Such as `the host`.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Kernels => "kernels",
            Self::Host => "the host",
            Self::Copies => "copies",
            Self::Communication => "communication",
        }
    }
}

/// What limits an application, or one of its GPUs.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Conclusion {
    /// `None` if no one thing does, or the files cannot tell.
    pub limit: Option<Limit>,
    /// The same as a sentence, with its evidence.
    pub message: String,
}

/// Times in nanoseconds, over one GPU or several.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Evidence {
    gpus: usize,
    most_operations: u64,
    span: f64,
    compute: f64,
    collectives: f64,
    copies: f64,
    idle: f64,
    /// Idle until a launch, while the host neither waited nor copied.
    host: f64,
    /// Idle while the host was in a call that copies.
    host_copying: f64,
    kernel_to_kernel: f64,
    /// Idle with work queued, or with the host waiting too.
    blocked: f64,
    unknown: f64,
    unselected: f64,
    may_be_start_up: bool,
    doubts: Doubts,
}

impl Evidence {
    pub fn of(split: &Split, gaps: &Gaps, doubts: Doubts) -> Self {
        let idle = gaps.idle;
        Self {
            gpus: 1,
            most_operations: split.operations,
            span: split.span_ns as f64,
            compute: split.compute_ns as f64,
            collectives: split.exposed_collective_ns as f64,
            copies: split.exposed_copy_ns as f64,
            idle: split.idle_ns as f64,
            host: (idle.host_ns - idle.host_queued_ns - idle.host_waiting_ns - idle.host_copying_ns) as f64,
            host_copying: idle.host_copying_ns as f64,
            kernel_to_kernel: idle.kernel_to_kernel_ns as f64,
            blocked: (idle.other_ns + idle.host_queued_ns + idle.host_waiting_ns) as f64,
            unknown: idle.unknown_ns as f64,
            unselected: idle.unselected_ns as f64,
            may_be_start_up: gaps.quiet_start.end_of_start_up(split).is_some(),
            doubts,
        }
    }

    fn plus(self, other: Self) -> Self {
        Self {
            gpus: self.gpus + other.gpus,
            most_operations: self.most_operations.max(other.most_operations),
            span: self.span + other.span,
            compute: self.compute + other.compute,
            collectives: self.collectives + other.collectives,
            copies: self.copies + other.copies,
            idle: self.idle + other.idle,
            host: self.host + other.host,
            host_copying: self.host_copying + other.host_copying,
            kernel_to_kernel: self.kernel_to_kernel + other.kernel_to_kernel,
            blocked: self.blocked + other.blocked,
            unknown: self.unknown + other.unknown,
            unselected: self.unselected + other.unselected,
            may_be_start_up: self.may_be_start_up || other.may_be_start_up,
            doubts: Doubts {
                serialised_by: self.doubts.serialised_by.or(other.doubts.serialised_by),
                lacks_operations: self.doubts.lacks_operations || other.doubts.lacks_operations,
                lost_kernels: self.doubts.lost_kernels + other.doubts.lost_kernels,
            },
        }
    }

    fn is_most(&self, part: f64) -> bool {
        part > self.span / 2.0
    }

    /// Such as `70.0% of the span of 100.0 us`.
    fn share(&self, part: f64) -> String {
        let share = percent(part, self.span);
        match self.gpus {
            1 => format!("{share} of the span of {}", duration(self.span)),
            gpus => format!("{share} of the spans of {gpus} GPUs"),
        }
    }

    fn limit(&self) -> Option<Limit> {
        match self.doubts {
            Doubts { serialised_by: Some(_), .. } => None,
            _ if self.most_operations < 2 => None,
            // Operations that are missing could only add to compute.
            _ if self.is_most(self.compute) => Some(Limit::Kernels),
            Doubts { lacks_operations: true, .. } => None,
            _ if self.is_most(self.collectives) => Some(Limit::Communication),
            _ if self.is_most(self.copies + self.host_copying) => Some(Limit::Copies),
            _ if self.is_most(self.host) => Some(Limit::Host),
            _ => None,
        }
    }

    pub fn conclusion(&self) -> Conclusion {
        let limit = self.limit();
        let message = match limit {
            Some(Limit::Kernels) => {
                format!("Kernels limit the application: compute takes {}.", self.share(self.compute))
            }
            Some(Limit::Communication) => format!(
                "Communication limits the application: collectives that no compute hides take {}.",
                self.share(self.collectives)
            ),
            Some(Limit::Copies) => format!(
                "Copies limit the application: they and the calls that make them hold up compute for {}.",
                self.share(self.copies + self.host_copying)
            ),
            Some(Limit::Host) => {
                let doubt = if self.may_be_start_up { ", though most of that may be start-up" } else { "" };
                format!(
                    "The host limits the application: waiting for its next launch takes {}{doubt}.",
                    self.share(self.host)
                )
            }
            None => self.without_limit(),
        };
        Conclusion { limit, message }
    }

    fn without_limit(&self) -> String {
        const UNKNOWN: &str = "This capture cannot tell what limits the application";
        if let Some(cause) = self.doubts.serialised_by {
            return format!("{UNKNOWN}: {cause} has changed its timing.");
        }
        if self.most_operations < 2 {
            return format!("{UNKNOWN}: it has a single operation{}.", if self.gpus > 1 { " on each GPU" } else { "" });
        }
        if self.doubts.lacks_operations {
            return format!("{UNKNOWN}: operations are missing from it.");
        }
        let idle = format!("idle time is {}", self.share(self.idle));
        if self.is_most(self.blocked) {
            return format!(
                "{UNKNOWN}: {idle}, most of it waiting not for the host but for another stream, GPU or process, or for \
                 work that was not traced."
            );
        }
        if self.is_most(self.kernel_to_kernel) {
            return format!(
                "Kernels are too short to keep the GPU busy: {idle}, most of it in the pauses between kernels that \
                 were already queued."
            );
        }
        // Were it known, this time might make the host the limit.
        if self.is_most(self.host + self.unknown) {
            return format!("{UNKNOWN}: {idle}, and the launches that would say why were not traced.");
        }
        if self.is_most(self.host + self.unselected) {
            return format!("{UNKNOWN}: {idle}, but operations that are not selected ran in it.");
        }
        self.mixture()
    }

    fn mixture(&self) -> String {
        let mut parts = [
            (self.compute, "compute"),
            (self.collectives, "exposed collectives"),
            (self.copies + self.host_copying, "copies"),
            (self.host, "waiting for the host"),
            (self.idle - self.host - self.host_copying, "other idle time"),
        ];
        parts.greatest_first(|(share, ..)| real_key(*share));
        let notable = parts.iter().filter(|(time, _)| *time >= self.span / 20.0);
        let words: Vec<String> = notable.map(|(time, what)| format!("{} {what}", percent(*time, self.span))).collect();
        format!("No one thing limits the application: its time is {}.", words.join(", "))
    }
}

/// The conclusion of all GPUs if they agree, and else how they differ.
pub(super) fn of_all(gpus: &[GpuBreakdown]) -> Conclusion {
    let mut by_limit = BTreeMap::<Option<Limit>, Vec<&GpuBreakdown>>::new();
    for of_run in gpus.chunk_by(|one, other| one.run == other.run) {
        let busiest_ns = of_run.iter().map(|gpu| gpu.split.busy_ns).max().unwrap_or(0);
        for gpu in of_run.iter().filter(|gpu| gpu.split.busy_ns >= busiest_ns / MINOR) {
            by_limit.entry(gpu.conclusion.limit).or_default().push(gpu);
        }
    }
    let together = by_limit.values().flatten().map(|gpu| gpu.evidence).fold(Evidence::default(), Evidence::plus);
    let conclusion = together.conclusion();
    if by_limit.keys().all(|limit| *limit == conclusion.limit) {
        return conclusion;
    }
    let groups = by_limit.iter().rev().map(|(limit, gpus)| {
        format!("{} on {}", limit.map_or("none that can be named", Limit::noun), counted(gpus.len(), "GPU"))
    });
    Conclusion { limit: None, message: format!("The limit differs between GPUs: {}.", some_of(groups, usize::MAX)) }
}
