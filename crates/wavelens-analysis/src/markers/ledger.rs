//! Opening and closing the scopes of each wave slot, and adding up their time.

use rustc_hash::FxHashMap;
use wavelens_sqtt::Cycles;

use super::words::{Header, Slot};
use super::{Funcmap, MarkerTotal, MarkerTotals};

const DEEPEST: usize = 256;
/// Only words that are not markers at all make more.
const MOST_IDS: usize = 1 << 14;

/// What a marker did. In each slot, entries and exits pair up and times never fall.
#[derive(Debug, Clone, Copy)]
pub enum Mark<'a> {
    /// Opened a scope.
    Enter(&'a MarkerTotal),
    /// Closed the innermost scope.
    Exit,
    /// Noted a moment.
    Point(&'a MarkerTotal),
}

/// Is told of each marker, for more than totals.
pub trait Observer {
    /// A marker at `time`.
    fn mark(&mut self, slot: Slot, time: Cycles, mark: Mark<'_>);
}

impl Observer for () {
    fn mark(&mut self, _: Slot, _: Cycles, _: Mark<'_>) {}
}

/// The open scopes of one wave slot.
pub(super) struct Stack {
    pub slot: Slot,
    pub now: Cycles,
    open: Vec<OpenScope>,
    /// Scopes that are open within the last of `open` and were left out.
    uncounted: u64,
}

impl Stack {
    pub fn new(slot: Slot) -> Self {
        Self { slot, now: Cycles::MIN, open: Vec::new(), uncounted: 0 }
    }
}

struct OpenScope {
    /// Among the totals.
    index: usize,
    begin: Cycles,
    /// The cycles of the scopes that have closed within it.
    within: Cycles,
}

pub(super) struct Ledger<O> {
    pub totals: MarkerTotals,
    /// Where each code object's id is among the totals.
    indices: FxHashMap<(u64, u32), usize>,
    pub observer: O,
}

impl<O: Observer> Ledger<O> {
    pub fn new(observer: O) -> Self {
        Self { totals: MarkerTotals::default(), indices: FxHashMap::default(), observer }
    }

    pub fn follow(&mut self, stack: &mut Stack, header: Header, funcmap: &Funcmap) {
        if header.exits() {
            self.close(stack);
        }
        // Id 0 is reserved, and an exit's id means nothing.
        if header.id() == 0 || header.exits() && !header.enters() {
            return;
        }
        let has_room = stack.uncounted == 0 && stack.open.len() < DEEPEST;
        let Some(index) = self.index(header, funcmap).filter(|_| has_room) else {
            self.totals.left_out += 1;
            stack.uncounted += u64::from(header.enters());
            return;
        };
        let total = &mut self.totals.markers[index];
        total.count += 1;
        if header.enters() {
            stack.open.push(OpenScope { index, begin: stack.now, within: 0 });
            self.observer.mark(stack.slot, stack.now, Mark::Enter(total));
        } else {
            self.observer.mark(stack.slot, stack.now, Mark::Point(total));
        }
    }

    /// Where the marker is among the totals. `None` if it is new and there is no room.
    fn index(&mut self, header: Header, funcmap: &Funcmap) -> Option<usize> {
        let key = (header.code_object, header.id());
        if let Some(index) = self.indices.get(&key) {
            return Some(*index);
        }
        let index = self.totals.markers.len();
        if index >= MOST_IDS {
            return None;
        }
        let marker = funcmap.markers.get(&header.id());
        self.totals.markers.push(MarkerTotal::new(header.code_object, header.id(), marker, header.enters()));
        self.indices.insert(key, index);
        Some(index)
    }

    fn close(&mut self, stack: &mut Stack) {
        if stack.uncounted > 0 {
            stack.uncounted -= 1;
            return;
        }
        let Some(OpenScope { index, begin, within }) = stack.open.pop() else {
            self.totals.stray_exits += 1;
            return;
        };
        let total = &mut self.totals.markers[index];
        let cycles = stack.now.saturating_sub(begin);
        total.own_cycles = total.own_cycles.saturating_add(cycles - within);
        if stack.open.iter().all(|outer| outer.index != index) {
            total.cycles = total.cycles.saturating_add(cycles);
        }
        if let Some(outer) = stack.open.last_mut() {
            outer.within = outer.within.saturating_add(cycles);
        }
        self.observer.mark(stack.slot, stack.now, Mark::Exit);
    }

    pub fn close_all(&mut self, stack: &mut Stack) {
        stack.uncounted = 0;
        self.totals.unclosed += stack.open.len() as u64;
        while !stack.open.is_empty() {
            self.close(stack);
        }
    }
}
