//! The hardware's counters of outstanding operations: who increments them, and who waits on them.

use super::{CACHE_CONTROL, Class, Text, number};
use crate::Generation;

/// A counter of a wave's outstanding operations.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Counter {
    /// Vector memory on gfx9; only its reads on gfx10 and gfx11.
    Vm,
    /// LDS, scalar memory and messages, before gfx12.
    Lgkm,
    /// Exports and parameter loads.
    Exp,
    /// Vector stores on gfx10 and gfx11.
    Vs,
    /// Vector loads on gfx12.
    Load,
    /// Vector stores on gfx12.
    Store,
    /// Image samples on gfx12.
    Sample,
    /// Ray intersections on gfx12.
    Bvh,
    /// LDS on gfx12.
    Ds,
    /// Scalar memory and messages on gfx12.
    Km,
    /// Copies between memory and LDS on gfx1250.
    Async,
    /// Tensor copies on gfx1250.
    Tensor,
    /// Address translations on gfx1250.
    X,
}

impl Counter {
    /// Every counter, at the index `counter as usize`.
    #[rustfmt::skip]
    pub const ALL: [Self; 13] = [
        Self::Vm, Self::Lgkm, Self::Exp, Self::Vs, Self::Load, Self::Store, Self::Sample, Self::Bvh, Self::Ds, Self::Km,
        Self::Async, Self::Tensor, Self::X,
    ];

    /// The name in assembly, such as `vmcnt`.
    pub fn name(self) -> &'static str {
        #[rustfmt::skip]
        const NAMES: [&str; Counter::ALL.len()] = [
            "vmcnt", "lgkmcnt", "expcnt", "vscnt", "loadcnt", "storecnt", "samplecnt", "bvhcnt", "dscnt", "kmcnt",
            "asynccnt", "tensorcnt", "xcnt",
        ];
        NAMES[self as usize]
    }

    fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|counter| counter.name() == name)
    }
}

/// An operation's effect on one counter.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Increment {
    /// The counter.
    pub counter: Counter,
    /// How much it rises: 1, but 2 for a message that returns a value.
    pub amount: u8,
    /// Whether the operation retires in the order of issue. While one that does not is outstanding, only a wait for
    /// zero says what has finished.
    pub in_order: bool,
}

pub(super) type Waits = [Option<u16>; Counter::ALL.len()];
pub(super) type Increments = [Option<Increment>; 3];

/// Where a raw `s_waitcnt` immediate has one counter.
struct WaitcntField {
    counter: Counter,
    value: u16,
    /// The largest value, which means no wait.
    most: u16,
}

impl WaitcntField {
    fn new(counter: Counter, bits: u16, most: u16) -> Self {
        Self { counter, value: bits & most, most }
    }

    fn all(immediate: u16, generation: Generation) -> [Self; 3] {
        use Counter::{Exp, Lgkm, Vm};
        if generation >= Generation::Gfx11 {
            return [
                Self::new(Vm, immediate >> 10, 63),
                Self::new(Exp, immediate, 7),
                Self::new(Lgkm, immediate >> 4, 63),
            ];
        }
        // The two high bits of vmcnt were added later, at the top of the immediate.
        let vm = immediate & 15 | immediate >> 14 << 4;
        let most_lgkm = if generation == Generation::Gfx9 { 15 } else { 63 };
        [Self::new(Vm, vm, 63), Self::new(Exp, immediate >> 4, 7), Self::new(Lgkm, immediate >> 8, most_lgkm)]
    }
}

pub(super) fn waits(text: Text<'_>, generation: Generation) -> Waits {
    use Counter::{Async, Bvh, Ds, Exp, Km, Lgkm, Load, Sample, Store, Tensor, Vm, Vs};
    let mut waits = Waits::default();
    match (text.mnemonic, text.immediate()) {
        // gfx12 keeps `s_waitcnt` only as another name for a wait on everything.
        ("s_wait_idle" | "s_waitcnt", _) if generation >= Generation::Gfx12 => {
            return waits_for_zero(&[Exp, Load, Store, Sample, Bvh, Ds, Km, Async, Tensor]);
        }
        ("s_wait_idle", _) => return waits_for_zero(&[Vm, Lgkm, Exp, Vs]),
        ("s_waitcnt", Some(raw)) => {
            for field in WaitcntField::all(raw, generation) {
                if field.value < field.most {
                    waits[field.counter as usize] = Some(field.value);
                }
            }
        }
        ("s_waitcnt", None) => {
            for (counter, value) in text.words().filter_map(named_wait) {
                waits[counter as usize] = Some(value);
            }
        }
        (name @ ("s_wait_loadcnt_dscnt" | "s_wait_storecnt_dscnt"), Some(raw)) => {
            let memory = if name.contains("load") { Load } else { Store };
            waits[memory as usize] = Some(raw >> 8 & 63);
            waits[Ds as usize] = Some(raw & 63);
        }
        (name, value) => {
            if let Some(counter) = name.rsplit('_').next().and_then(Counter::from_name) {
                waits[counter as usize] = value;
            }
        }
    }
    waits
}

fn waits_for_zero(counters: &[Counter]) -> Waits {
    Counter::ALL.map(|counter| counters.contains(&counter).then_some(0))
}

/// Reads an operand such as `vmcnt(3)`.
fn named_wait(word: &str) -> Option<(Counter, u16)> {
    let (name, value) = word.strip_suffix(')')?.split_once('(')?;
    Some((Counter::from_name(name)?, number(value)?))
}

fn ordered(counter: Counter) -> Option<Increment> {
    Some(Increment { counter, amount: 1, in_order: true })
}

fn unordered(counter: Counter, amount: u8) -> Option<Increment> {
    Some(Increment { counter, amount, in_order: false })
}

/// The translation of a memory operation's address, which only gfx1250 counts.
fn translation(generation: Generation, in_order: bool) -> Option<Increment> {
    (generation == Generation::Gfx1250).then_some(Increment { counter: Counter::X, amount: 1, in_order })
}

pub(super) fn increments(text: Text<'_>, class: Class, generation: Generation) -> Increments {
    let lds = if generation >= Generation::Gfx12 { Counter::Ds } else { Counter::Lgkm };
    let scalar = if generation >= Generation::Gfx12 { Counter::Km } else { Counter::Lgkm };
    let only = match class {
        _ if text.mnemonic.contains("_prefetch") => None,
        Class::ScalarMemory => return [unordered(scalar, 1), translation(generation, false), None],
        Class::VectorLoad | Class::VectorStore => {
            let counter = vector_counter(text, class == Class::VectorStore, generation);
            // A flat address may lead to LDS or to memory, which answer independently.
            if text.starts(&["flat_"]) {
                return [unordered(counter, 1), unordered(lds, 1), translation(generation, true)];
            }
            return [ordered(counter), translation(generation, true), None];
        }
        Class::Lds if text.starts(&["lds_", "ds_param_load", "ds_direct_load"]) => ordered(Counter::Exp),
        Class::Lds if text.starts(&["ds_atomic_async"]) => ordered(Counter::Async),
        Class::Lds if text.words().any(|word| word == "gds") => unordered(lds, 1),
        Class::Lds => ordered(lds),
        Class::Other if text.starts(CACHE_CONTROL) => {
            ordered(vector_counter(text, text.starts(&["global_wb"]), generation))
        }
        Class::Other if text.starts(&["s_sendmsg_rtn"]) => unordered(scalar, 2),
        Class::Other if text.starts(&["s_sendmsg", "s_get_barrier_state", "s_barrier_signal_isfirst"]) => {
            unordered(scalar, 1)
        }
        Class::Other if matches!(text.mnemonic, "exp" | "export") => ordered(Counter::Exp),
        _ => None,
    };
    [only, None, None]
}

fn vector_counter(text: Text<'_>, writes: bool, generation: Generation) -> Counter {
    match generation {
        Generation::Gfx10 | Generation::Gfx11 if writes => Counter::Vs,
        Generation::Gfx9 | Generation::Gfx10 | Generation::Gfx11 => Counter::Vm,
        _ if text.starts(&["tensor_"]) => Counter::Tensor,
        _ if text.mnemonic.contains("_async_") => Counter::Async,
        _ if writes => Counter::Store,
        _ if text.starts(&["image_bvh"]) => Counter::Bvh,
        _ if text.starts(&["image_sample", "image_gather", "image_get_lod", "image_msaa"]) => Counter::Sample,
        _ => Counter::Load,
    }
}
