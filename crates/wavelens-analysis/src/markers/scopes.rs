//! Following the scopes of every wave slot of one trace.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use rustc_hash::FxHashMap;
use wavelens_sqtt::{Batch, Pc, Sink, Wants};

use super::ledger::{Ledger, Observer, Stack};
use super::words::{Action, Header, Reader, Slot, Step};
use super::{Funcmap, MarkerTotals};

/// Words and wave starts are delivered in separate batches, so they are held until they can be put in order.
/// Past this many, the older half is read with what is known by then.
const MOST_HELD: usize = 1 << 19;

/// Turns the shader data of one trace into scopes, in bounded memory.
pub struct Scopes<O = ()> {
    read_funcmap: Box<dyn Fn(u64) -> Funcmap + Send>,
    funcmaps: BTreeMap<u64, Funcmap>,
    held: Vec<Step>,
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
        Self {
            read_funcmap: Box::new(read_funcmap),
            funcmaps: BTreeMap::new(),
            held: Vec::new(),
            reader: Reader::default(),
            stacks: FxHashMap::default(),
            ledger: Ledger::new(observer),
        }
    }

    /// The totals, once the trace has ended.
    pub fn finish(self) -> MarkerTotals {
        self.finish_observed().0
    }

    /// The totals and the observer, once the trace has ended.
    pub fn finish_observed(mut self) -> (MarkerTotals, O) {
        if self.has_words() {
            self.read_oldest(self.held.len());
        }
        let mut stacks: Vec<Stack> = self.stacks.into_values().collect();
        stacks.sort_by_key(|stack| stack.slot);
        for stack in &mut stacks {
            self.ledger.close_all(stack);
        }
        (MarkerTotals::merged([self.ledger.totals]), self.ledger.observer)
    }

    fn has_words(&self) -> bool {
        self.ledger.totals.shader_data_records > 0
    }

    fn presume(&mut self, entry: Pc) {
        if entry.code_object != 0 {
            self.reader.presumed_object = entry.code_object;
        }
    }

    fn read_oldest(&mut self, count: usize) {
        self.held.sort_by_key(Step::order);
        if self.has_words() {
            self.read_funcmaps();
        }
        let steps: Vec<Step> = self.held.drain(..count).collect();
        // All are read before any is timed, since a later marker can show that an earlier one was delayed.
        let headers: Vec<_> = steps.iter().map(|step| self.reader.read(step, &self.funcmaps)).collect();
        for (step, header) in steps.iter().zip(headers) {
            match header {
                Some(header) => self.follow_word(step, header),
                None => self.follow_wave(step),
            }
        }
    }

    /// Reads the tables of the code objects that the held words can be from.
    fn read_funcmaps(&mut self) {
        let started = self.held.iter().filter_map(|step| match step.action {
            Action::Start { code_object } => Some(code_object),
            _ => None,
        });
        for id in started.chain([self.reader.presumed_object]) {
            self.funcmaps.entry(id).or_insert_with(|| (self.read_funcmap)(id));
        }
    }

    fn follow_word(&mut self, step: &Step, header: Header) {
        let Some(funcmap) = self.funcmaps.get(&header.code_object).filter(|funcmap| !funcmap.markers.is_empty()) else {
            self.ledger.totals.raw_records += 1;
            return;
        };
        let stack = self.stacks.entry(step.slot).or_insert_with(|| Stack::new(step.slot));
        stack.now = stack.now.max(step.time.saturating_sub(self.reader.delay(step.slot, header)));
        self.ledger.follow(stack, header, funcmap);
    }

    fn follow_wave(&mut self, step: &Step) {
        let Some(stack) = self.stacks.get_mut(&step.slot).filter(|stack| step.time >= stack.now) else { return };
        // A wave's last word can arrive after its end, so only the next start closes what is open.
        match step.action {
            Action::Start { .. } => self.ledger.close_all(stack),
            Action::End => stack.now = step.time,
            Action::Word { .. } => {}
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
                self.ledger.totals.shader_data_records += records.len() as u64;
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
