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

/// The types of an [`AGENT_INFO`] word, whose argument is the value.
const REALTIME_KILOHERTZ: u8 = 0;
const COUNTER_INTERVAL: u8 = 1;

/// The types of a [`CODE_OBJECT`] word. Each but the version says what the next word is.
pub mod payload {
    /// The word that completes a load or an unload.
    pub const TAIL: u8 = 0;
    pub const SIZE_LOW: u8 = 1;
    pub const BASE_LOW: u8 = 2;
    pub const BASE_HIGH: u8 = 3;
    pub const SIZE_HIGH: u8 = 4;
    pub const ID_LOW: u8 = 5;
    pub const ID_HIGH: u8 = 6;
    pub const VERSION: u8 = 7;
}

/// The fields of the word that completes a load or an unload.
pub mod tail {
    use super::Field;

    pub const UNLOAD: Field = Field::bit(0);
    /// The code object was loaded before the trace began.
    pub const FROM_START: Field = Field::bit(1);
    /// The id, or 0 if earlier words gave it.
    pub const SHORT_ID: Field = Field(2, 31);
}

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
    /// For each queue, the load that its words have described so far.
    staged: [Load; Queue::COUNT],
    /// The base of each loaded id.
    active: FxHashMap<u64, u64>,
    live: Ranges,
    /// Objects that were loaded before the trace began, whenever they were announced.
    from_start: Ranges,
    /// Loads that the caller knows of and the trace does not mention.
    assumed: Vec<Load>,
    /// The frequency of the realtime clock, in Hz.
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
        let argument = ARGUMENT.of(word);
        match (OPCODE.u8(word), TYPE.u8(word)) {
            (AGENT_INFO, REALTIME_KILOHERTZ) => self.frequency = argument * 1000,
            (AGENT_INFO, COUNTER_INTERVAL) => return Some(Marker::CounterInterval(argument as Cycles)),
            (CODE_OBJECT, kind) if argument == 0 && kind != payload::VERSION => self.payload_due = Some(kind),
            _ => {}
        }
        None
    }

    fn payload(&mut self, kind: u8, word: u32, queue: Queue) -> Option<Marker> {
        let staged = &mut self.staged[queue.index()];
        match kind {
            payload::TAIL => {
                let load = *staged;
                return self.commit(load, word.into());
            }
            payload::SIZE_LOW | payload::SIZE_HIGH => set_half(&mut staged.size, kind == payload::SIZE_HIGH, word),
            payload::BASE_LOW | payload::BASE_HIGH => set_half(&mut staged.base, kind == payload::BASE_HIGH, word),
            payload::ID_LOW | payload::ID_HIGH => set_half(&mut staged.code_object, kind == payload::ID_HIGH, word),
            _ => {}
        }
        None
    }

    fn commit(&mut self, staged: Load, word: u64) -> Option<Marker> {
        let short_id = tail::SHORT_ID.of(word);
        let id = if short_id == 0 { staged.code_object } else { short_id };
        if tail::UNLOAD.is_set(word) {
            self.live.remove_covering(self.active.remove(&id)?);
            return Some(Marker::Unloaded(id));
        }
        if self.active.contains_key(&id) {
            return None;
        }
        let load = Load { code_object: id, ..staged };
        self.active.insert(id, load.base);
        self.live.enter(load, self.rules);
        if tail::FROM_START.is_set(word) {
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
