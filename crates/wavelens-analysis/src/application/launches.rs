//! How long kernels' launches took, and how long the kernels then waited.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;
use wavelens_core::Order;
use wavelens_core::activity::{Activity, Gpu, Host, Launcher, Moment, Span};
use wavelens_core::statistics::Samples;

use super::Context;
use super::kind::OperationKind;

/// A call that takes longer does more than launch, such as loading code or waiting for room in the queue.
const SLOW_CALL_NS: u64 = 50_000;
/// An idle GPU starts a kernel well within this time of its launch.
pub(super) const LONG_QUEUE_NS: u64 = 100_000;

/// The calls of one function that launched kernels.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct LaunchTimes {
    /// Such as `hipLaunchKernel`.
    pub function: Arc<str>,
    /// How many calls.
    pub calls: u64,
    /// How many kernels they launched. A graph has many.
    pub kernels: u64,
    /// The length of all the calls.
    pub total_call_ns: u64,
    /// The length of a call.
    pub median_call_ns: f64,
    /// From a call's end to the start of its first kernel, or 0. It is long where the host is ahead of the GPU.
    pub median_queue_ns: f64,
    /// The calls that took over 50 us.
    pub slow_calls: u64,
    /// Those whose kernel was queued for over 100 us.
    pub long_queues: u64,
}

/// The calls of a kernel that were over sooner than their own launch, of at most 50 us.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ShortKernel {
    /// As the file spells it.
    pub kernel: Arc<str>,
    /// How many of its calls were so short.
    pub calls: u64,
    /// Their time on the GPU.
    pub kernel_ns: u64,
    /// The time of their launches on the host.
    pub launch_ns: u64,
}

/// What is known of each of a run's calls.
pub(super) struct LaunchCounts {
    /// How many operations it launched, up to 255.
    operations: Vec<u8>,
    is_counted: Vec<bool>,
}

impl LaunchCounts {
    pub fn of(activity: &Activity) -> Self {
        let mut operations = vec![0_u8; activity.host.calls.all().len()];
        for operation in activity.operations() {
            if let Launcher::Call(place) = operation.launcher {
                operations[place as usize] = operations[place as usize].saturating_add(1);
            }
        }
        Self { is_counted: vec![false; operations.len()], operations }
    }

    /// How many launches have no kernel, between the first and the last that have one. A profiler whose buffers are full
    /// drops records. Launches into a graph that is being captured run nothing, so such a run cannot tell.
    pub fn without_kernels(&self, host: &Host) -> u64 {
        let calls = host.calls.all().iter().zip(&self.operations);
        let starts = calls.clone().filter(|(_, operations)| **operations > 0).map(|(call, _)| call.time.start_ns);
        let Some((first_ns, last_ns)) = starts.clone().min().zip(starts.max()) else { return 0 };
        if host.names.iter().any(|name| name.contains("BeginCapture") || name.contains("EndCapture")) {
            return 0;
        }
        let is_launch: Vec<bool> = host.names.iter().map(|name| name.contains("LaunchKernel")).collect();
        let mut lost = 0;
        let mut covered_until = Moment { thread: 0, at_ns: 0 };
        for (place, (call, operations)) in calls.enumerate() {
            // The runtime's launch and the driver's inside it are one, and only one of them has the kernel.
            let is_inside = call.thread == covered_until.thread && call.time.start_ns < covered_until.at_ns;
            if !is_launch[call.name as usize] || is_inside {
                continue;
            }
            covered_until = Moment { thread: call.thread, at_ns: call.time.end_ns };
            let has_kernel = *operations > 0 || self.has_launch_inside(host, place);
            lost += u64::from(!has_kernel && (first_ns..last_ns).contains(&call.time.start_ns));
        }
        lost
    }

    fn has_launch_inside(&self, host: &Host, place: usize) -> bool {
        let outer = host.calls.all()[place];
        let later = host.calls.all()[place..].iter().zip(&self.operations[place..]);
        let mut inside =
            later.take_while(|(call, _)| call.thread == outer.thread && call.time.start_ns < outer.time.end_ns);
        inside.any(|(_, operations)| *operations > 0)
    }
}

#[derive(Default)]
struct FunctionTotals {
    kernels: u64,
    total_call_ns: u64,
    call_times: Samples,
    queue_times: Samples,
    slow_calls: u64,
    long_queues: u64,
}

impl FunctionTotals {
    fn add_call(&mut self, call: Span, first_kernel: Span) {
        let queue_ns = first_kernel.start_ns.saturating_sub(call.end_ns);
        self.total_call_ns = self.total_call_ns.saturating_add(call.duration_ns());
        self.call_times.add(call.duration_ns() as f64);
        self.queue_times.add(queue_ns as f64);
        self.slow_calls += u64::from(call.duration_ns() > SLOW_CALL_NS);
        self.long_queues += u64::from(queue_ns > LONG_QUEUE_NS);
    }

    fn finish(self, function: Arc<str>) -> Option<LaunchTimes> {
        Some(LaunchTimes {
            function,
            calls: self.call_times.count(),
            kernels: self.kernels,
            total_call_ns: self.total_call_ns,
            median_call_ns: self.call_times.distribution()?.median(),
            median_queue_ns: self.queue_times.distribution()?.median(),
            slow_calls: self.slow_calls,
            long_queues: self.long_queues,
        })
    }
}

/// A GPU's launches by function, and its short kernels.
pub(super) fn of_gpu(context: &Context, gpu: &Gpu, counts: &mut LaunchCounts) -> (Vec<LaunchTimes>, Vec<ShortKernel>) {
    let host = &context.activity.host;
    let mut functions = BTreeMap::<u32, FunctionTotals>::new();
    let mut short = BTreeMap::<u32, ShortKernel>::new();
    for kernel in gpu.selected().filter(|operation| context.kinds[operation.work as usize] != OperationKind::Copy) {
        let Launcher::Call(place) = kernel.launcher else { continue };
        let call = &host.calls[place];
        let totals = functions.entry(call.name).or_default();
        totals.kernels += 1;
        if !std::mem::replace(&mut counts.is_counted[place as usize], true) {
            totals.add_call(call.time, kernel.time);
        }
        let call_ns = call.time.duration_ns();
        let is_short = kernel.time.duration_ns() < call_ns && call_ns <= SLOW_CALL_NS;
        if is_short && counts.operations[place as usize] == 1 && context.is_listed[kernel.work as usize] {
            let entry = short.entry(kernel.work).or_insert_with(|| ShortKernel {
                kernel: context.activity.work(kernel).name.clone(),
                calls: 0,
                kernel_ns: 0,
                launch_ns: 0,
            });
            entry.calls += 1;
            entry.kernel_ns += kernel.time.duration_ns();
            entry.launch_ns += call_ns;
        }
    }

    let launches = functions.into_iter().filter_map(|(name, totals)| totals.finish(host.names[name as usize].clone()));
    let mut launches: Vec<LaunchTimes> = launches.collect();
    launches.greatest_first(|launch| launch.kernels);
    launches.truncate(context.settings.top);
    let mut short: Vec<ShortKernel> = short.into_values().collect();
    short.greatest_first(|kernel| kernel.launch_ns);
    short.truncate(context.settings.top);
    (launches, short)
}
