//! The command that takes a thread trace of the kernel with the most time.

use std::sync::Arc;

use serde::Serialize;
use wavelens_core::activity::{Gpu, Operation};
use wavelens_core::statistics::Samples;

use super::Context;
use super::kind::OperationKind;

/// A call is typical if its duration is within this share of the median.
const TYPICAL: f64 = 0.1;

/// How to trace one call of the top kernel. Collectives, copies and fills are passed over.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct NextStep {
    /// The run in which it has the most time.
    pub run: String,
    /// As the file spells it.
    pub kernel: Arc<str>,
    /// Its selected calls on the GPU where it has the most time.
    pub calls: u64,
    /// Their time.
    pub total_ns: u64,
    /// Which call to trace, counted from 1: the first after the cold one that lasts about as long as most.
    pub call: u64,
    /// Whether that counts from the program's start. A PyTorch trace begins later.
    pub counts_from_start: bool,
    /// What matches its name in rocprofv3, whose regular expressions are ECMAScript's.
    pub regex: String,
    /// For a POSIX shell. `PROGRAM` stands for the application.
    pub command: String,
}

impl NextStep {
    pub(super) fn of(context: &Context, gpu: &Gpu) -> Option<Self> {
        let activity = context.activity;
        // rocprofv3 cannot trace the GPUs of another make.
        if activity.host.names.iter().any(|name| name.starts_with("cudaLaunch") || &**name == "cuLaunchKernel") {
            return None;
        }
        let mut totals = vec![0_u64; activity.works.len()];
        for operation in gpu.selected() {
            let total = &mut totals[operation.work as usize];
            *total = total.saturating_add(operation.time.duration_ns());
        }
        let candidates = (0..totals.len()).filter(|work| totals[*work] > 0 && is_own_kernel(context, *work));
        let top = candidates.rev().max_by_key(|work| totals[*work])?;
        let calls = gpu.operations.iter().filter(|operation| operation.work as usize == top);
        let kernel = &activity.works[top].name;
        let regex = regex_for(kernel, activity.works.iter().map(|work| &*work.name));
        let call = warm_call(calls.clone())?;
        let mangled = if kernel.starts_with("_Z") { " --mangled-kernels" } else { "" };
        Some(Self {
            run: context.run.to_owned(),
            kernel: kernel.clone(),
            calls: calls.filter(|call| call.is_selected()).count() as u64,
            total_ns: totals[top],
            call,
            counts_from_start: !activity.coverage.starts_late,
            command: format!(
                "rocprofv3 --att{mangled} --kernel-include-regex '{}' --kernel-iteration-range {call} -d att_output -- \
                 PROGRAM",
                regex.replace('\'', r"'\''")
            ),
            regex,
        })
    }
}

fn is_own_kernel(context: &Context, work: usize) -> bool {
    let name = &context.activity.works[work].name;
    let is_fill = name.starts_with("__amd_rocclr_") || name.starts_with("Memset (");
    context.kinds[work] == OperationKind::Compute && context.is_listed[work] && !is_fill && !name.is_empty()
}

/// `calls` are all of one kernel's, selected or not.
fn warm_call<'a>(calls: impl Iterator<Item = &'a Operation> + Clone) -> Option<u64> {
    let selected = calls.zip(1..).filter(|(call, _)| call.is_selected());
    let warm = selected.clone().filter(|(_, number)| *number > 1);
    let durations: Samples = warm.clone().map(|(call, _)| call.time.duration_ns() as f64).collect();
    let Some(distribution) = durations.distribution() else {
        return selected.map(|(_, number)| number).next();
    };
    // One that some call has, which the mean of the two in the middle may not be.
    let middle = distribution.at(distribution.count() / 2);
    let typical = middle.low * (1.0 - TYPICAL)..=middle.high * (1.0 + TYPICAL);
    warm.filter(|(call, _)| typical.contains(&(call.time.duration_ns() as f64))).map(|(_, number)| number).next()
}

/// Matches the name as rocprofv3 spells it, whichever profiler wrote it here.
fn regex_for<'a>(kernel: &str, mut all_names: impl Iterator<Item = &'a str>) -> String {
    let name = [" [clone .kd]", " (.kd)", ".kd"].iter().find_map(|mark| kernel.strip_suffix(mark)).unwrap_or(kernel);
    if name.starts_with("_Z") {
        return format!(r"^{}(\.kd)?$", escaped(name));
    }
    // rocprofv2 has its own spelling of lambdas.
    if let Some((start, _)) = name.split_once("'lambda") {
        return format!("^{}", escaped(start));
    }
    // A bare word may be what the profiler was told to cut a longer name down to.
    let is_word = name.chars().all(is_word_character);
    if is_word
        && !all_names.any(|other| other != kernel && other.split(|c| !is_word_character(c)).any(|word| word == name))
    {
        return format!(r"\b{name}\b");
    }
    format!("^{}$", escaped(name))
}

fn is_word_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// What a terminal would not show as it is stands as any bytes.
fn escaped(text: &str) -> String {
    let mut regex = String::new();
    for c in text.chars() {
        match c {
            '\\' | '^' | '$' | '.' | '*' | '+' | '?' | '(' | ')' | '[' | ']' | '{' | '}' | '|' => {
                regex.extend(['\\', c])
            }
            _ if c.is_ascii_graphic() || c == ' ' || c.is_alphanumeric() => regex.push(c),
            _ => regex.push_str(r"[\s\S]{1,4}"),
        }
    }
    regex
}
