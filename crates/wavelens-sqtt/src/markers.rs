//! What the profiler tells the decoder through the USERDATA2 register: code objects and clock settings.

use rustc_hash::FxHashMap;

use crate::bits::{Field, set_half};
use crate::ranges::{Load, Ranges};
use crate::registers::Queue;
use crate::{Cycles, Event, EventKind, Pc, Rules};

pub const USERDATA2: u32 = 0xC342;

pub const ENABLE: u32 = u32::from_le_bytes(*b"\0ROC");
pub const OPCODE: Field = Field(0, 7);
pub const TYPE: Field = Field(8, 11);
pub const ARGUMENT: Field = Field(12, 31);
pub const CODE_OBJECT: u8 = 4;
const AGENT_INFO: u8 = 6;

/// What a word written to the register completed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Marker {
    Loaded(u64),
    Unloaded(u64),
    CounterInterval(Cycles),
}

impl Marker {
    pub fn event(self, time: Cycles, queue: Queue, flags: u16) -> Option<Event> {
        let (kind, id) = match self {
            Self::Loaded(id) => (EventKind::CODE_OBJECT_LOAD, id),
            Self::Unloaded(id) => (EventKind::CODE_OBJECT_UNLOAD, id),
            Self::CounterInterval(_) => return None,
        };
        Some(Event { flags, payload: u64::from(id as u32), ..queue.event(kind, time) })
    }
}

#[derive(Debug, Clone, Default)]
pub struct Markers {
    rules: Rules,
    enabled: bool,
    /// The type of the payload that the next word is.
    payload_due: Option<u8>,
    staged: [Load; Queue::COUNT],
    /// The base of each loaded id.
    active: FxHashMap<u64, u64>,
    live: Ranges,
    /// Objects that were loaded before the trace began, whenever they were announced.
    from_start: Ranges,
    /// Loads that the caller knows of and the trace does not mention.
    assumed: Vec<Load>,
    /// Of the realtime clock, in Hz.
    pub frequency: u64,
}

impl Markers {
    pub fn new(rules: Rules, assumed: &[Load]) -> Self {
        Self { rules, assumed: assumed.to_vec(), ..Self::default() }
    }

    pub fn enabled(&self) -> bool {
        self.enabled
    }

    pub fn write(&mut self, word: u32, queue: Queue) -> Option<Marker> {
        if !self.enabled {
            self.enabled = word == ENABLE;
            return None;
        }
        if let Some(kind) = self.payload_due.take() {
            return self.payload(kind, word, queue);
        }
        let word = u64::from(word);
        match (OPCODE.u8(word), TYPE.u8(word), ARGUMENT.of(word)) {
            (AGENT_INFO, 0, kilohertz) => self.frequency = kilohertz * 1000,
            (AGENT_INFO, 1, interval) => return Some(Marker::CounterInterval(interval as Cycles)),
            // Type 7 is the word that carries the protocol's version.
            (CODE_OBJECT, kind, 0) if kind != 7 => self.payload_due = Some(kind),
            _ => {}
        }
        None
    }

    fn payload(&mut self, kind: u8, word: u32, queue: Queue) -> Option<Marker> {
        let staged = &mut self.staged[queue.index()];
        match kind {
            0 => {
                let load = *staged;
                return self.commit(load, word);
            }
            1 | 4 => set_half(&mut staged.size, kind == 4, word),
            2 | 3 => set_half(&mut staged.base, kind == 3, word),
            5 | 6 => set_half(&mut staged.code_object, kind == 6, word),
            _ => {}
        }
        None
    }

    fn commit(&mut self, staged: Load, word: u32) -> Option<Marker> {
        let (unload, from_start, short_id) = (word & 1 != 0, word & 2 != 0, u64::from(word >> 2));
        let id = if short_id == 0 { staged.code_object } else { short_id };
        if unload {
            self.live.remove_covering(self.active.remove(&id)?);
            return Some(Marker::Unloaded(id));
        }
        if self.active.contains_key(&id) {
            return None;
        }
        let load = Load { code_object: id, ..staged };
        self.active.insert(id, load.base);
        self.live.enter(load, self.rules);
        if from_start {
            self.from_start.enter(load, self.rules);
        }
        Some(Marker::Loaded(id))
    }

    /// Translates an address at the time of its token.
    pub fn translate(&self, address: u64) -> Pc {
        self.live.translate(address)
    }

    /// Gives an untranslated PC its second chance, at delivery.
    pub fn translate_late(&self, pc: &mut Pc) {
        if pc.code_object == 0 {
            *pc = self.from_start.translate(pc.address);
        }
        self.translate_assumed(pc);
    }

    /// Tries an untranslated PC against the loads that the caller knows of.
    pub fn translate_assumed(&self, pc: &mut Pc) {
        if pc.code_object == 0 && *pc != Pc::NULL {
            *pc = self.assumed.iter().find_map(|load| load.translate(pc.address)).unwrap_or(*pc);
        }
    }

    pub fn loads(&self) -> Vec<Load> {
        self.live.loads()
    }
}
