//! A walk through rocprofv3's `results.json` that holds one list element at a time.

use std::cell::Cell;
use std::collections::VecDeque;
use std::fmt;
use std::io::{self, BufRead, BufReader, Read};

use memchr::memmem;
use serde::Deserialize;
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, DeserializeOwned, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use wavelens_core::{DiagnosticKind, Input};

use super::Sink;
use super::json_entries::Metadata;
use super::json_records::{List, Names, Process, UnknownReference};
use crate::delimited;
use crate::halt::Halt;
use crate::model::{self, Record, Span};

const CHUNK: usize = 64 << 10;
/// The longest list element, or value outside a list, in bytes.
const VALUE_LIMIT: usize = 16 << 20;
/// The most memory for the names that records refer to.
const NAMES_LIMIT: usize = 256 << 20;

/// The parts of a process that its records refer to. The profiler writes them first.
const REFERRED_TO: [&str; 5] = ["metadata", "agents", "counters", "strings", "kernel_symbols"];

pub(super) fn read(input: &Input, sink: &mut Sink) -> Result<(), Halt> {
    let unbroken = Cell::new(0);
    let mut walker =
        Walker { sink, unbroken: &unbroken, processes: Vec::new(), current: 0, is_second: false, held: 0, halt: None };
    walker.walk(input)?;
    // A tool that sorted the keys has put records before their names, which are known now.
    if walker.processes.iter().any(|process| !process.put_off.is_empty()) {
        walker.is_second = true;
        walker.current = 0;
        walker.walk(input)?;
    }
    Ok(())
}

/// The file's text as valid JSON. It fails when too much is read without the walk getting on.
struct Guard<'a, R> {
    source: BufReader<R>,
    unbroken: &'a Cell<usize>,
    ready: VecDeque<u8>,
}

impl<R: Read> Read for Guard<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unbroken.get() > VALUE_LIMIT {
            return Err(io::Error::other(format!("a value is longer than the limit of {} MiB", VALUE_LIMIT >> 20)));
        }
        if self.ready.is_empty() {
            // Up to a comma, so that no word is cut in two.
            let mut text = Vec::with_capacity(2 * CHUNK);
            (&mut self.source).take(CHUNK as u64).read_to_end(&mut text)?;
            (&mut self.source).take(CHUNK as u64).read_until(b',', &mut text)?;
            self.unbroken.set(self.unbroken.get() + text.len());
            self.ready = ["\":NaN", "\":Infinity", "\":-Infinity"].into_iter().fold(text, with_null_for).into();
        }
        self.ready.read(buffer)
    }
}

/// A derived counter may divide by zero, and JSON has no spelling for the result.
fn with_null_for(text: Vec<u8>, undefined: &str) -> Vec<u8> {
    let mut result = Vec::new();
    let mut copied = 0;
    for at in memmem::find_iter(&text, undefined) {
        result.extend_from_slice(&text[copied..at]);
        result.extend_from_slice(b"\":null");
        copied = at + undefined.len();
    }
    if copied == 0 { text } else { [&result, &text[copied..]].concat() }
}

#[derive(Default)]
struct Progress {
    process: Process,
    parts_seen: [bool; REFERRED_TO.len()],
    /// The groups of records that came before their names.
    put_off: Vec<Place>,
}

struct Walker<'a, 's> {
    sink: &'a mut Sink<'s>,
    unbroken: &'a Cell<usize>,
    processes: Vec<Progress>,
    /// How many processes have been entered.
    current: usize,
    is_second: bool,
    held: usize,
    halt: Option<Halt>,
}

/// What a value is, by the keys that lead to it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Place {
    Root,
    Processes,
    Process,
    Metadata,
    Strings,
    CorrelationStrings,
    BufferRecords,
    CallbackRecords,
    Names(Names),
    Records(List),
    Unread,
}

impl Walker<'_, '_> {
    fn walk(&mut self, input: &Input) -> Result<(), Halt> {
        let source = BufReader::new(delimited::text(input.open_unpacked()?));
        let guard = Guard { source, unbroken: self.unbroken, ready: VecDeque::new() };
        let mut json = serde_json::Deserializer::from_reader(BufReader::with_capacity(CHUNK, guard));
        let result = Walk { walker: self, place: Place::Root }.deserialize(&mut json).and_then(|()| json.end());
        result.map_err(|error| match self.halt.take() {
            Some(halt) => halt,
            None if error.is_eof() => Halt::Failed(format!("the JSON is cut short: {error}")),
            None => error.into(),
        })
    }

    fn stop<E: de::Error>(&mut self, halt: Halt) -> E {
        self.halt = Some(halt);
        E::custom("stopped")
    }

    fn hold<E: de::Error>(&mut self, bytes: usize) -> Result<(), E> {
        self.held += bytes;
        if self.held > NAMES_LIMIT {
            return Err(self.stop(Halt::past_limit("its lists of names", format!("{} MiB", NAMES_LIMIT >> 20))));
        }
        Ok(())
    }

    fn enter_process<E: de::Error>(&mut self) -> Result<(), E> {
        self.sink.sections.current = self.current as u32;
        self.current += 1;
        self.processes.resize_with(self.processes.len().max(self.current), Progress::default);
        self.hold(size_of::<Progress>())
    }

    fn add_metadata<E: de::Error>(&mut self, metadata: Metadata) -> Result<(), E> {
        self.processes[self.current - 1].process.id = metadata.pid;
        if self.is_second {
            return Ok(());
        }
        let life = metadata.init_time.zip(metadata.fini_time).map(|(start_ns, end_ns)| Span { start_ns, end_ns });
        let process = model::Process {
            host: metadata.node.and_then(|node| node.hostname).map(|name| name.0).filter(|name| !name.is_empty()),
            life: life.filter(|life| life.start_ns > 0 && life.duration_ns() > 0),
            ..model::Process::default()
        };
        self.sink.record(0, Record::Process(process)).map_err(|halt| self.stop(halt))
    }

    /// Frees a process's names once its records are read, so that memory does not grow with the ranks.
    fn leave_process(&mut self) {
        let progress = &mut self.processes[self.current - 1];
        if progress.put_off.is_empty() {
            self.held -= std::mem::take(&mut progress.process).held;
        }
    }

    fn child(&mut self, parent: Place, key: &str) -> Place {
        match (parent, key) {
            (Place::Root, "rocprofiler-sdk-tool") => Place::Processes,
            (Place::Process, "metadata") => Place::Metadata,
            (Place::Process, "agents") => self.first_time(Names::Agents),
            (Place::Process, "counters") => self.first_time(Names::Counters),
            (Place::Process, "kernel_symbols") => self.first_time(Names::Kernels),
            (Place::Process, "strings") => Place::Strings,
            (Place::Process, "buffer_records") => self.now_or_later(Place::BufferRecords),
            (Place::Process, "callback_records") => self.now_or_later(Place::CallbackRecords),
            (Place::Strings, "buffer_records") => self.first_time(Names::Operations),
            (Place::Strings, "marker_api") => self.first_time(Names::Markers),
            (Place::Strings, "pc_sample_instructions") => self.first_time(Names::Instructions),
            (Place::Strings, "pc_sample_comments") => self.first_time(Names::Comments),
            (Place::Strings, "correlation_id") => Place::CorrelationStrings,
            (Place::CorrelationStrings, "external") => self.first_time(Names::Renamed),
            (Place::BufferRecords | Place::CallbackRecords, key) => {
                List::called(key).filter(|list| self.sink.wanted.has(list.kind())).map_or(Place::Unread, Place::Records)
            }
            _ => Place::Unread,
        }
    }

    /// Names are read in the first walk only.
    fn first_time(&self, names: Names) -> Place {
        if self.is_second { Place::Unread } else { Place::Names(names) }
    }

    fn now_or_later(&mut self, records: Place) -> Place {
        let progress = &mut self.processes[self.current - 1];
        let is_put_off = progress.put_off.contains(&records);
        let is_now = if self.is_second { is_put_off } else { !progress.parts_seen.contains(&false) };
        if !is_now && !self.is_second && !is_put_off {
            progress.put_off.push(records);
        }
        if is_now { records } else { Place::Unread }
    }

    /// Hands each element of a list to `take`, and the record that it may make of it to the sink.
    fn each<'de, T: DeserializeOwned, A: SeqAccess<'de>>(
        &mut self,
        mut list: A,
        take: impl Fn(&mut Process, T) -> Result<Option<Record>, UnknownReference>,
    ) -> Result<(), A::Error> {
        let mut row = 0;
        while let Some(element) = list.next_element()? {
            self.unbroken.set(0);
            row += 1;
            let process = &mut self.processes[self.current - 1].process;
            let held_before = process.held;
            let record = take(process, element);
            let notes = std::mem::take(&mut process.notes);
            let added = process.held - held_before;
            self.hold(added)?;
            for (code, message) in notes {
                self.sink.findings.add(code, row, || message);
            }
            match record {
                Ok(Some(record)) => self.sink.record(row, record).map_err(|halt| self.stop(halt))?,
                Ok(None) => {}
                Err(unknown) => self.sink.findings.add(DiagnosticKind::DamagedRow, row, || unknown.to_string()),
            }
        }
        Ok(())
    }
}

struct Walk<'w, 'a, 's> {
    walker: &'w mut Walker<'a, 's>,
    place: Place,
}

impl Walk<'_, '_, '_> {
    fn scalar<E: de::Error>(self) -> Result<(), E> {
        if self.place == Place::Unread { Ok(()) } else { Err(E::invalid_type(de::Unexpected::Other("value"), &self)) }
    }
}

impl<'de> DeserializeSeed<'de> for Walk<'_, '_, '_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Walk<'_, '_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("the object or list that rocprofv3 writes here")
    }

    // What is not read may be any value. It still goes through the walk, since a list of it may be huge.
    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_bool<E: de::Error>(self, _: bool) -> Result<(), E> {
        self.scalar()
    }

    fn visit_i64<E: de::Error>(self, _: i64) -> Result<(), E> {
        self.scalar()
    }

    fn visit_u64<E: de::Error>(self, _: u64) -> Result<(), E> {
        self.scalar()
    }

    fn visit_f64<E: de::Error>(self, _: f64) -> Result<(), E> {
        self.scalar()
    }

    fn visit_str<E: de::Error>(self, _: &str) -> Result<(), E> {
        self.scalar()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let walker = self.walker;
        // Scripts often unwrap the list of one process.
        let place = if self.place == Place::Processes { Place::Process } else { self.place };
        match place {
            Place::Process => walker.enter_process()?,
            Place::Metadata => return walker.add_metadata(Metadata::deserialize(MapAccessDeserializer::new(map))?),
            Place::Names(_) | Place::Records(_) => return Err(de::Error::invalid_type(de::Unexpected::Map, &"a list")),
            _ => {}
        }
        while let Some(key) = map.next_key::<String>()? {
            walker.unbroken.set(0);
            let child = walker.child(place, &key);
            map.next_value_seed(Walk { walker, place: child })?;
            if let Some(part) = REFERRED_TO.iter().position(|part| *part == key && place == Place::Process) {
                walker.processes[walker.current - 1].parts_seen[part] = true;
            }
        }
        if place == Place::Process {
            walker.leave_process();
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        let walker = self.walker;
        match self.place {
            Place::Processes => {
                while list.next_element_seed(Walk { walker, place: Place::Process })?.is_some() {}
                Ok(())
            }
            Place::Names(Names::Agents) => walker.each(list, Process::add_agent),
            Place::Names(Names::Counters) => walker.each(list, Process::add_counter),
            Place::Names(Names::Kernels) => walker.each(list, Process::add_kernel),
            Place::Names(Names::Operations) => walker.each(list, Process::add_operations),
            Place::Names(names @ (Names::Markers | Names::Renamed)) => {
                walker.each(list, |process, entry| process.add_keyed(names, entry))
            }
            Place::Names(names) => walker.each(list, |process, text| process.add_listed(names, text)),
            Place::Records(List::Dispatches) => walker.each(list, Process::dispatch),
            Place::Records(List::Counters) => walker.each(list, Process::counters),
            Place::Records(List::Samples) => walker.each(list, Process::sample),
            Place::Records(other) => walker.each(list, |process, event| process.event(other, event)),
            _ => {
                while list.next_element::<IgnoredAny>()?.is_some() {
                    walker.unbroken.set(0);
                }
                Ok(())
            }
        }
    }
}
