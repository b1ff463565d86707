//! One spelling for the words that each generation writes in its own way, and one copy of each name.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::delimited::{key, number};
use crate::model::{AgentId, AgentKind, Counter, Subject};

/// Marker messages may all differ, so the cache starts again when it holds this many bytes.
const CACHE_LIMIT: usize = 8 << 20;

/// What was made of each text, so that it is made once.
#[derive(Debug)]
pub(super) struct Cache<T> {
    known: FxHashMap<Box<[u8]>, T>,
    bytes: usize,
}

impl<T> Default for Cache<T> {
    fn default() -> Self {
        Self { known: FxHashMap::default(), bytes: 0 }
    }
}

impl<T: Clone> Cache<T> {
    #[inline]
    pub fn get(&mut self, text: &[u8], make: impl FnOnce() -> T) -> T {
        if let Some(known) = self.known.get(text) {
            return known.clone();
        }
        if self.bytes > CACHE_LIMIT {
            *self = Self::default();
        }
        self.bytes += text.len() + size_of::<(Box<[u8]>, T)>();
        self.known.entry(text.into()).or_insert(make()).clone()
    }
}

pub(super) fn agent_kind(word: &[u8]) -> AgentKind {
    if word.eq_ignore_ascii_case(b"CPU") {
        AgentKind::Cpu
    } else if word.eq_ignore_ascii_case(b"GPU") {
        AgentKind::Gpu
    } else {
        AgentKind::Other
    }
}

/// `Agent 4`, `GPU 0` or `CPU 0`.
#[inline]
pub(super) fn labelled_agent(cell: &[u8]) -> Option<AgentId> {
    let cell = cell.trim_ascii();
    let (label, digits) = cell.split_at(cell.iter().position(|&byte| byte == b' ')?);
    let number = number::digits(digits.trim_ascii())?;
    match agent_kind(label) {
        AgentKind::Other => label.eq_ignore_ascii_case(b"Agent").then_some(AgentId::Numbered(number)),
        kind => Some(AgentId::Typed(kind, number)),
    }
}

/// From `MEMORY_COPY_HOST_TO_DEVICE` or `CopyHostToDevice`.
pub(super) fn direction(word: &str) -> &str {
    let letters: Vec<u8> = key(word.as_bytes()).collect();
    ["HOST_TO_DEVICE", "DEVICE_TO_HOST", "DEVICE_TO_DEVICE", "HOST_TO_HOST"]
        .into_iter()
        .find(|direction| letters.ends_with(&key(direction.as_bytes()).collect::<Vec<u8>>()))
        .unwrap_or(word)
}

pub(super) fn memory_operation(word: &str) -> String {
    let word = word.to_ascii_uppercase().replace("MEMORY_ALLOCATION_", "").replace("SCRATCH_MEMORY_", "SCRATCH_");
    if word.ends_with("ALLOC") { word + "ATE" } else { word }
}

/// Whether the agent that a record of this operation gives is real. Older files say 0 for a free.
pub(super) fn has_agent(operation: &str) -> bool {
    operation.starts_with("SCRATCH") || !operation.ends_with("FREE")
}

pub(super) fn stall_reason(word: &str) -> &str {
    word.rsplit("NOT_ISSUED_REASON_").next().unwrap_or(word)
}

pub(super) fn is_marker_domain(domain: &str) -> bool {
    domain.get(..7).is_some_and(|start| start.eq_ignore_ascii_case("MARKER_"))
}

/// A counter with no value yet, from `TCC_HIT` or `TCC_HIT[3]`.
pub(super) fn counter(name: &str) -> Counter {
    let indexed = name.strip_suffix(']').and_then(|name| name.split_once('['));
    match indexed.and_then(|(name, index)| Some((name, index.parse().ok()?))) {
        Some((name, instance)) => Counter { name: Arc::from(name), instance: Some(instance), value: 0.0 },
        None => Counter { name: Arc::from(name), instance: None, value: 0.0 },
    }
}

/// A counter's name as the profilers spell it, from a header whose letter case was changed.
pub(super) fn usual_spelling(name: &str) -> String {
    const DERIVED: &str = "ALUStalledByLDS FetchSize FlatLDSInsts FlatVMemInsts GDSInsts GPUBusy L2CacheHit \
        LDSBankConflict LDSInsts MemUnitBusy MemUnitStalled MemWrites32B MfmaUtil OccupancyPercent SALUBusy SALUInsts \
        SFetchInsts VALUBusy VALUInsts VALUUtilization VFetchInsts VWriteInsts Wavefronts WriteSize WriteUnitStalled";
    let name = name.replace(' ', "_").to_ascii_uppercase();
    if let Some(derived) = DERIVED.split(' ').find(|derived| derived.eq_ignore_ascii_case(&name)) {
        return derived.into();
    }
    match name.rsplit_once('_') {
        Some((base, over @ ("SUM" | "AVR" | "MIN" | "MAX"))) => format!("{base}_{}", over.to_ascii_lowercase()),
        _ => name,
    }
}

/// What a statistics file is about. Only its name says so; if that was changed, its first row is the best evidence.
pub(super) fn subject(file_name: &str, first_row: &str) -> Subject {
    let stem = file_name.rsplit_once('.').map_or(file_name, |(stem, _)| stem);
    let before_ending = ["_stats", "_summary", "_summary_by_rank"].iter().find_map(|ending| stem.strip_suffix(ending));
    match before_ending.and_then(|stem| stem.rsplit(['_', '.']).next()) {
        Some("kernel" | "kernels") => Subject::Kernel,
        Some("copy" | "copies") => Subject::Copy,
        Some("api") if stem.ends_with("marker_api_stats") => Subject::Marker,
        Some("marker" | "markers" | "roctx") => Subject::Marker,
        Some("api" | "hip" | "hsa" | "rccl" | "rocdecode" | "rocjpeg" | "ompt") => Subject::Call,
        Some("domain" | "allocation" | "allocations" | "memory" | "kfd") => Subject::Other,
        _ if stem.ends_with(".stats") => Subject::Kernel,
        _ if is_api_function(first_row) => Subject::Call,
        _ if direction(first_row) != first_row => Subject::Copy,
        _ if first_row.ends_with("_API") || first_row == "KERNEL_DISPATCH" => Subject::Other,
        _ => Subject::Kernel,
    }
}

fn is_api_function(name: &str) -> bool {
    let after_hip = name.strip_prefix("__hip").or(name.strip_prefix("hip"));
    let is_hip = after_hip.is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_uppercase()));
    (is_hip && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')) || name.starts_with("hsa_")
}
