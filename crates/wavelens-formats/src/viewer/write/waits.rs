//! The memory operations that each wait waited for, by rocprofv3's rules.
//!
//! The viewer draws these as arrows. The rules go by the text alone and differ from the hardware's in places, so
//! wavelens's own analyses do not use them, and these queues stay apart from theirs on purpose.

use std::collections::VecDeque;

use wavelens_sqtt::Generation;

/// A queue of outstanding operations. The first nine are in the order that `s_wait_idle` lists them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Queue {
    /// Also `vmcnt`.
    Load,
    /// Also `vscnt`.
    Store,
    Sample,
    /// Also `lgkmcnt`.
    Ds,
    Km,
    Exp,
    Bvh,
    Tensor,
    Async,
    /// On gfx9, flat stores too.
    FlatLoad,
    FlatStore,
}

use Queue::{Async, Bvh, Ds, Exp, FlatLoad, FlatStore, Km, Load, Sample, Store, Tensor};

/// The counters that a wait can name, in the order that it handles them.
fn counters(generation: Generation) -> &'static [(&'static str, Queue)] {
    match generation.major() {
        9 => &[("lgkmcnt", Ds), ("vmcnt", Load)],
        10 | 11 => &[("vscnt", Store), ("vmcnt", Load), ("lgkmcnt", Ds)],
        _ => &[
            ("bvhcnt", Bvh),
            ("expcnt", Exp),
            ("samplecnt", Sample),
            ("kmcnt", Km),
            ("storecnt", Store),
            ("loadcnt", Load),
            ("tensorcnt", Tensor),
            ("asynccnt", Async),
            ("dscnt", Ds),
        ],
    }
}

/// What an instruction does to the queues.
#[derive(Debug)]
pub enum Effect {
    None,
    Join(Queue),
    /// A message that returns a value.
    JoinTwice(Queue),
    /// Scalar memory, which returns out of order.
    JoinUnordered(Queue),
    /// The flat list, and the vector queue that is out of order from then on.
    Flat(Queue, Queue),
    /// How many operations may stay in each queue.
    Wait(Box<[(Queue, usize)]>),
    WaitIdle,
}

impl Effect {
    pub fn of(text: &str, generation: Generation) -> Self {
        let gfx9 = generation == Generation::Gfx9;
        let gfx12 = generation.major() == 12;
        if gfx12 && let Some(effect) = Self::of_gfx12_memory(text) {
            return effect;
        }
        let is_store = !gfx9 && (text.contains("store") || gfx12 && text.starts_with("global_wb"));
        let scalar = if gfx12 { Km } else { Ds };
        if starts_with_any(text, &["s_load", "s_store"]) {
            Self::JoinUnordered(scalar)
        } else if !gfx9 && text.starts_with("s_sendmsg_rtn") {
            Self::JoinTwice(scalar)
        } else if text.starts_with("s_sendmsg") {
            Self::Join(scalar)
        } else if text.starts_with("ds_") {
            Self::Join(Ds)
        } else if starts_with_any(text, &["global_", "scratch_", "buffer_", "tbuffer_"]) {
            Self::Join(if is_store { Store } else { Load })
        } else if text.starts_with("flat_") {
            if is_store { Self::Flat(FlatStore, Store) } else { Self::Flat(FlatLoad, Load) }
        } else if gfx12 && text.starts_with("s_wait_idle") {
            Self::WaitIdle
        } else if text.starts_with("s_wait") {
            Self::of_wait(text, generation)
        } else {
            Self::None
        }
    }

    /// The rules of gfx12 that come before the common ones.
    fn of_gfx12_memory(text: &str) -> Option<Self> {
        if starts_with_any(text, &["s_", "v_"]) {
            None
        } else if text.contains("_bvh") {
            Some(Self::Join(Bvh))
        } else if text.find("ds_").is_some_and(|position| position <= 1) {
            Some(Self::Join(if text.contains("param_load") || text.contains("ds_direct") { Exp } else { Ds }))
        } else if text.starts_with("tensor_") {
            Some(Self::Join(Tensor))
        } else if starts_with_any(text, &["global_load_async_", "global_store_async_"]) {
            Some(Self::Join(Async))
        } else if text.contains("_prefetch_") {
            Some(Self::None)
        } else {
            None
        }
    }

    fn of_wait(text: &str, generation: Generation) -> Self {
        let mut limits = Vec::new();
        for &(name, queue) in counters(generation) {
            if let Some((_, rest)) = text.split_once(name) {
                limits.push((queue, value_after(rest)));
            }
        }
        Self::Wait(limits.into())
    }
}

fn starts_with_any(text: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| text.starts_with(prefix))
}

/// The number that starts one character into `rest`, or 0.
fn value_after(rest: &str) -> usize {
    let rest = rest.get(1..).unwrap_or_default();
    let (digits, radix) = rest.strip_prefix("0x").map_or((rest, 10), |hex| (hex, 16));
    let digits = digits.split(|c: char| !c.is_digit(radix)).next().unwrap_or_default();
    usize::from_str_radix(digits, radix).unwrap_or(0)
}

/// The line numbers of one wave's outstanding operations.
#[derive(Debug, Default)]
pub struct Outstanding {
    queues: [VecDeque<u32>; FlatStore as usize + 1],
    unordered: [bool; FlatStore as usize + 1],
    awaited: Vec<u32>,
}

impl Outstanding {
    /// Runs the instruction on `line`. If it is a wait, `report` gets the lines that each of its counters waited for.
    #[inline]
    pub fn execute(&mut self, effect: &Effect, line: u32, mut report: impl FnMut(&[u32])) {
        match *effect {
            Effect::None => {}
            Effect::Join(queue) => self.queues[queue as usize].push_back(line),
            Effect::JoinTwice(queue) => self.queues[queue as usize].extend([line; 2]),
            Effect::JoinUnordered(queue) => {
                self.queues[queue as usize].push_back(line);
                self.unordered[queue as usize] = true;
            }
            Effect::Flat(list, vector) => {
                self.queues[list as usize].push_back(line);
                self.unordered[Ds as usize] = true;
                self.unordered[vector as usize] = true;
            }
            Effect::Wait(ref counters) => {
                for &(queue, allowed) in counters {
                    self.wait(queue, allowed);
                    self.report(&mut report);
                }
            }
            Effect::WaitIdle => {
                self.awaited.extend(self.queues[..=Async as usize].iter_mut().flat_map(|queue| queue.drain(..)));
                self.report(&mut report);
            }
        }
    }

    fn report(&mut self, report: &mut impl FnMut(&[u32])) {
        if !self.awaited.is_empty() {
            report(&self.awaited);
            self.awaited.clear();
        }
    }

    fn wait(&mut self, queue: Queue, allowed: usize) {
        self.unordered[queue as usize] &= allowed > 0;
        if self.unordered[queue as usize] {
            return;
        }
        match queue {
            Load | Ds => self.retire(FlatLoad, 0),
            Store => self.retire(FlatStore, 0),
            _ => {}
        }
        self.retire(queue, allowed);
        if queue == Ds && !self.awaited.is_empty() {
            self.retire(FlatStore, 0);
        }
    }

    fn retire(&mut self, queue: Queue, allowed: usize) {
        let queue = &mut self.queues[queue as usize];
        self.awaited.extend(queue.drain(..queue.len().saturating_sub(allowed)));
    }
}

#[cfg(test)]
mod tests {
    use wavelens_sqtt::Generation::{Gfx9, Gfx11, Gfx12};

    use super::*;

    /// The entries of a program that runs once, as `wait<awaited,awaited`. Lines count from 0.
    fn entries(generation: Generation, program: &str) -> String {
        let mut outstanding = Outstanding::default();
        let mut entries = Vec::new();
        for (line, text) in (0..).zip(program.split("; ")) {
            outstanding.execute(&Effect::of(text, generation), line, |awaited| {
                entries.push(format!("{line}<{}", awaited.iter().map(u32::to_string).collect::<Vec<_>>().join(",")));
            });
        }
        entries.join(" ")
    }

    #[test]
    fn gfx9_waits_for_the_oldest_unless_the_order_is_unknown() {
        assert_eq!(
            entries(Gfx9, "global_load_dword; buffer_store_dword; s_waitcnt vmcnt(1); s_waitcnt vmcnt(0)"),
            "2<0 3<1"
        );
        assert_eq!(entries(Gfx9, "s_load_dword; ds_read_b32; s_waitcnt lgkmcnt(1); s_waitcnt lgkmcnt(0)"), "3<0,1");
        assert_eq!(entries(Gfx9, "global_load_dword; flat_store_dword; s_waitcnt vmcnt(0) lgkmcnt(0)"), "2<1 2<0");
        assert_eq!(entries(Gfx9, "s_buffer_load_dword; image_sample; s_waitcnt vmcnt(0) lgkmcnt(0)"), "");
    }

    #[test]
    fn gfx11_has_a_queue_for_stores() {
        assert_eq!(entries(Gfx11, "global_store_b32; s_waitcnt vmcnt(0); s_waitcnt_vscnt null, 0x1"), "2<0");
        assert_eq!(
            entries(Gfx11, "flat_store_b32; s_waitcnt lgkmcnt(0); s_sendmsg_rtn_b32; s_waitcnt lgkmcnt(0)"),
            "3<2,2,0"
        );
    }

    #[test]
    fn gfx12_has_a_queue_for_each_kind() {
        assert_eq!(entries(Gfx12, "global_load_b32; ds_load_b32; ds_load_b32; s_wait_loadcnt_dscnt 0x1"), "3<0 3<1");
        assert_eq!(entries(Gfx12, "ds_param_load; s_load_b32; global_wb; global_prefetch_b8; s_wait_idle"), "4<2,1,0");
        assert_eq!(entries(Gfx12, "image_bvh_intersect_ray; tensor_load_to_lds; s_wait_tensorcnt 0x0"), "2<1");
    }
}
