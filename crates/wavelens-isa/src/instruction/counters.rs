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
    /// Address translations on gfx1250. All of gfx12 is said to increment it, and only gfx1250 can wait on it.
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

/// The counters in a raw `s_waitcnt` immediate, each with its value and its maximum, which means no wait.
fn waitcnt_fields(immediate: u16, generation: Generation) -> [(Counter, u16, u16); 3] {
    let field = |counter, shift: u16, most: u16| (counter, immediate >> shift & most, most);
    let split_vm = (Counter::Vm, immediate & 15 | immediate >> 14 << 4, 63);
    match generation {
        Generation::Gfx9 => [split_vm, field(Counter::Exp, 4, 7), field(Counter::Lgkm, 8, 15)],
        Generation::Gfx10 => [split_vm, field(Counter::Exp, 4, 7), field(Counter::Lgkm, 8, 63)],
        _ => [field(Counter::Vm, 10, 63), field(Counter::Exp, 0, 7), field(Counter::Lgkm, 4, 63)],
    }
}

pub(super) fn waits(text: Text<'_>, generation: Generation) -> Waits {
    use Counter::{Async, Bvh, Ds, Exp, Km, Lgkm, Load, Sample, Store, Tensor, Vm, Vs};
    let mut waits = Waits::default();
    let mut set = |counter: Counter, value| waits[counter as usize] = Some(value);
    match (text.mnemonic, text.immediate()) {
        // gfx12 keeps `s_waitcnt` only as another name for a wait on everything.
        ("s_wait_idle" | "s_waitcnt", _) if generation == Generation::Gfx12 => {
            [Exp, Load, Store, Sample, Bvh, Ds, Km, Async, Tensor].into_iter().for_each(|counter| set(counter, 0));
        }
        ("s_wait_idle", _) => [Vm, Lgkm, Exp, Vs].into_iter().for_each(|counter| set(counter, 0)),
        ("s_waitcnt", Some(raw)) => {
            let fields = waitcnt_fields(raw, generation).into_iter();
            fields.filter(|(_, value, most)| value < most).for_each(|(counter, value, _)| set(counter, value));
        }
        ("s_waitcnt", None) => {
            let named = |word: &str| {
                let (name, value) = word.strip_suffix(')')?.split_once('(')?;
                Some((Counter::from_name(name)?, number(value)?))
            };
            text.words().filter_map(named).for_each(|(counter, value)| set(counter, value));
        }
        (name @ ("s_wait_loadcnt_dscnt" | "s_wait_storecnt_dscnt"), Some(raw)) => {
            set(if name.contains("load") { Load } else { Store }, raw >> 8 & 63);
            set(Ds, raw & 63);
        }
        (name, value) => {
            if let Some((counter, value)) = name.rsplit('_').next().and_then(Counter::from_name).zip(value) {
                set(counter, value);
            }
        }
    }
    waits
}

pub(super) fn increments(text: Text<'_>, class: Class, generation: Generation) -> Increments {
    let split = generation == Generation::Gfx12;
    let (lds, scalar) = if split { (Counter::Ds, Counter::Km) } else { (Counter::Lgkm, Counter::Lgkm) };
    let ordered = |counter| Some(Increment { counter, amount: 1, in_order: true });
    let unordered = |counter, amount| Some(Increment { counter, amount, in_order: false });
    let translation = |in_order| split.then_some(Increment { counter: Counter::X, amount: 1, in_order });
    let one = |increment| [increment, None, None];
    match class {
        _ if text.mnemonic.contains("_prefetch") => one(None),
        Class::ScalarMemory => [unordered(scalar, 1), translation(false), None],
        Class::Lds if text.starts(&["lds_", "ds_param_load", "ds_direct_load"]) => one(ordered(Counter::Exp)),
        Class::Lds if text.starts(&["ds_atomic_async"]) => one(ordered(Counter::Async)),
        Class::Lds if text.words().any(|word| word == "gds") => one(unordered(lds, 1)),
        Class::Lds => one(ordered(lds)),
        Class::VectorLoad | Class::VectorStore => {
            let counter = vector_counter(text, class == Class::VectorStore, generation);
            // A flat address may lead to LDS or to memory, which answer independently.
            if text.starts(&["flat_"]) {
                [unordered(counter, 1), unordered(lds, 1), translation(true)]
            } else {
                [ordered(counter), translation(true), None]
            }
        }
        Class::Other if text.starts(CACHE_CONTROL) => {
            one(ordered(vector_counter(text, text.starts(&["global_wb"]), generation)))
        }
        Class::Other if text.starts(&["s_sendmsg_rtn"]) => one(unordered(scalar, 2)),
        Class::Other if text.starts(&["s_sendmsg", "s_get_barrier_state", "s_barrier_signal_isfirst"]) => {
            one(unordered(scalar, 1))
        }
        Class::Other if matches!(text.mnemonic, "exp" | "export") => one(ordered(Counter::Exp)),
        _ => one(None),
    }
}

fn vector_counter(text: Text<'_>, writes: bool, generation: Generation) -> Counter {
    match generation {
        Generation::Gfx10 | Generation::Gfx11 if writes => Counter::Vs,
        Generation::Gfx9 | Generation::Gfx10 | Generation::Gfx11 => Counter::Vm,
        Generation::Gfx12 if text.starts(&["tensor_"]) => Counter::Tensor,
        Generation::Gfx12 if text.mnemonic.contains("_async_") => Counter::Async,
        Generation::Gfx12 if writes => Counter::Store,
        Generation::Gfx12 if text.starts(&["image_bvh"]) => Counter::Bvh,
        Generation::Gfx12 if text.starts(&["image_sample", "image_gather", "image_get_lod", "image_msaa"]) => {
            Counter::Sample
        }
        Generation::Gfx12 => Counter::Load,
    }
}
