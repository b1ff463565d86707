//! Following the scopes of every wave slot of one trace.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use rustc_hash::FxHashMap;
use wavelens_sqtt::{Batch, Cycles, Pc, Sink, Wants};

use super::words::{Action, Header, Reader, Slot, Step};
use super::{Funcmap, MarkerTotal, MarkerTotals};

/// Words and wave starts are delivered in separate batches, so they are held until they can be put in order.
/// Past this many, the older half is read with what is known by then.
const MOST_HELD: usize = 1 << 19;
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

/// Turns the shader data of one trace into scopes, in bounded memory.
pub struct Scopes<O = ()> {
    read_funcmap: Box<dyn Fn(u64) -> Funcmap + Send>,
    funcmaps: BTreeMap<u64, Funcmap>,
    held: Vec<Step>,
    has_words: bool,
    reader: Reader,
    stacks: FxHashMap<Slot, Stack>,
    ledger: Ledger<O>,
}

impl Scopes {
    /// `read_funcmap` gives the tables of a code object. It is not called for a trace without shader data.
    pub fn new(read_funcmap: impl Fn(u64) -> Funcmap + Send + 'static) -> Self {
        Self::observed(read_funcmap, ())
    }
}

impl<O: Observer> Scopes<O> {
    /// Like [`Scopes::new`], telling `observer` of each marker.
    pub fn observed(read_funcmap: impl Fn(u64) -> Funcmap + Send + 'static, observer: O) -> Self {
        let (funcmaps, held, has_words, reader, stacks, totals, indices) = Default::default();
        let ledger = Ledger { totals, indices, observer };
        Self { read_funcmap: Box::new(read_funcmap), funcmaps, held, has_words, reader, stacks, ledger }
    }

    /// The totals, once the trace has ended.
    pub fn finish(self) -> MarkerTotals {
        self.finish_observed().0
    }

    /// The totals and the observer, once the trace has ended.
    pub fn finish_observed(mut self) -> (MarkerTotals, O) {
        if self.has_words {
            self.read_oldest(self.held.len());
        }
        let mut stacks: Vec<Stack> = self.stacks.into_values().collect();
        stacks.sort_by_key(|stack| stack.slot);
        stacks.iter_mut().for_each(|stack| self.ledger.close_all(stack));
        (MarkerTotals::merged([self.ledger.totals]), self.ledger.observer)
    }

    fn presume(&mut self, entry: Pc) {
        if entry.code_object != 0 {
            self.reader.presumed_object = entry.code_object;
        }
    }

    fn read_oldest(&mut self, count: usize) {
        self.held.sort_by_key(Step::order);
        if self.has_words {
            let started = self.held.iter().filter_map(|step| match step.action {
                Action::Start { code_object } => Some(code_object),
                _ => None,
            });
            for id in started.chain([self.reader.presumed_object]) {
                self.funcmaps.entry(id).or_insert_with(|| (self.read_funcmap)(id));
            }
        }
        // All are read before any is timed, since a later marker can show that an earlier one was delayed.
        let headers: Vec<_> = self.held[..count].iter().map(|step| self.reader.read(step, &self.funcmaps)).collect();
        for (Step { time, slot, action }, header) in self.held.drain(..count).zip(headers) {
            if let Some(header) = header {
                let stack = self.stacks.entry(slot).or_insert_with(|| Stack::new(slot));
                stack.now = stack.now.max(time.saturating_sub(self.reader.delay(slot, header)));
                self.ledger.follow(stack, header, &self.funcmaps);
            } else if let Some(stack) = self.stacks.get_mut(&slot).filter(|stack| time >= stack.now) {
                // A wave's last word can arrive after its end, so only the next start closes what is open.
                match action {
                    Action::Start { .. } => self.ledger.close_all(stack),
                    Action::End => stack.now = time,
                    Action::Word { .. } => {}
                }
            }
        }
    }
}

impl<O: Observer> Sink for Scopes<O> {
    fn wants(&self) -> Wants {
        Wants::SHADER_DATA | Wants::OCCUPANCY_UNORDERED | Wants::EVENTS
    }

    fn accept(&mut self, batch: Batch<'_>) -> ControlFlow<()> {
        match batch {
            Batch::Occupancy(records) => self.held.extend(records.iter().map(Step::from)),
            Batch::ShaderData(records) => {
                self.held.extend(records.iter().map(Step::from));
                self.has_words = true;
            }
            Batch::Dispatch(dispatch) => self.presume(dispatch.entry),
            Batch::Wave(wave) => self.presume(wave.header.start_pc),
            _ => {}
        }
        if self.held.len() >= MOST_HELD {
            self.read_oldest(self.held.len() - MOST_HELD / 2);
        }
        ControlFlow::Continue(())
    }
}

struct Stack {
    slot: Slot,
    now: Cycles,
    open: Vec<Open>,
    /// Scopes that are open within the last of `open` and were left out.
    uncounted: u64,
}

impl Stack {
    fn new(slot: Slot) -> Self {
        Self { slot, now: Cycles::MIN, open: Vec::new(), uncounted: 0 }
    }
}

struct Open {
    index: usize,
    begin: Cycles,
    within: Cycles,
}

struct Ledger<O> {
    totals: MarkerTotals,
    indices: FxHashMap<(u64, u32), usize>,
    observer: O,
}

impl<O: Observer> Ledger<O> {
    fn follow(&mut self, stack: &mut Stack, header: Header, funcmaps: &BTreeMap<u64, Funcmap>) {
        if header.exits() {
            self.close(stack);
        }
        // Id 0 is reserved, and an exit's id means nothing.
        if header.id() == 0 || header.exits() && !header.enters() {
            return;
        }
        let has_room = stack.uncounted == 0 && stack.open.len() < DEEPEST;
        let Some(index) = self.index(header, funcmaps).filter(|_| has_room) else {
            self.totals.left_out += 1;
            stack.uncounted += u64::from(header.enters());
            return;
        };
        let total = &mut self.totals.markers[index];
        total.count += 1;
        stack.open.extend(header.enters().then_some(Open { index, begin: stack.now, within: 0 }));
        let mark = if header.enters() { Mark::Enter(total) } else { Mark::Point(total) };
        self.observer.mark(stack.slot, stack.now, mark);
    }

    fn index(&mut self, header: Header, funcmaps: &BTreeMap<u64, Funcmap>) -> Option<usize> {
        let (key, markers) = ((header.code_object, header.id()), &mut self.totals.markers);
        let has_room = markers.len() < MOST_IDS || self.indices.contains_key(&key);
        let add = || {
            let marker = funcmaps.get(&key.0).and_then(|funcmap| funcmap.markers.get(&key.1));
            markers.push(MarkerTotal::new(key.0, key.1, marker, header.enters()));
            markers.len() - 1
        };
        has_room.then(|| *self.indices.entry(key).or_insert_with(add))
    }

    fn close(&mut self, stack: &mut Stack) {
        if stack.uncounted > 0 {
            stack.uncounted -= 1;
            return;
        }
        let Some(Open { index, begin, within }) = stack.open.pop() else {
            self.totals.stray_exits += 1;
            return;
        };
        let (total, cycles) = (&mut self.totals.markers[index], stack.now.saturating_sub(begin));
        total.own_cycles = total.own_cycles.saturating_add(cycles - within);
        if stack.open.iter().all(|outer| outer.index != index) {
            total.cycles = total.cycles.saturating_add(cycles);
        }
        if let Some(outer) = stack.open.last_mut() {
            outer.within = outer.within.saturating_add(cycles);
        }
        self.observer.mark(stack.slot, stack.now, Mark::Exit);
    }

    fn close_all(&mut self, stack: &mut Stack) {
        stack.uncounted = 0;
        self.totals.unclosed += stack.open.len() as u64;
        while !stack.open.is_empty() {
            self.close(stack);
        }
    }
}
