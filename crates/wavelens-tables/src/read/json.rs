//! A walk through rocprofv3's `results.json` that holds one list element at a time.

use std::io::{self, BufRead, BufReader, Read};

use memchr::memmem;
use serde::de::{DeserializeOwned, IgnoredAny};
use wavelens_core::{DiagnosticKind, Input};

use super::Sink;
use super::cursor::{Break, Cursor, Stop};
use super::json_entries::Metadata;
use super::json_records::{List, Names, Process, UnknownReference};
use crate::delimited;
use crate::halt::Halt;
use crate::model::{self, Record, Span};

const CHUNK: usize = 64 << 10;
/// The longest list element, or value outside a list, in bytes.
const VALUE_LIMIT: usize = 16 << 20;
/// How deep objects may lie in each other.
const DEPTH_LIMIT: usize = 128;
/// The most memory for the names that records refer to.
const NAMES_LIMIT: usize = 256 << 20;

/// The parts of a process that its records refer to. The profiler writes them first.
const REFERRED_TO: [&str; 5] = ["metadata", "agents", "counters", "strings", "kernel_symbols"];

pub(super) fn read(input: &Input, sink: &mut Sink) -> Result<(), Halt> {
    let mut walker = Walker { sink, processes: Vec::new(), current: 0, is_second: false, held: 0 };
    walker.walk(input)?;
    // A tool that sorted the keys has put records before their names, which are known now.
    if walker.processes.iter().any(|process| !process.put_off.is_empty()) {
        walker.is_second = true;
        walker.current = 0;
        walker.walk(input)?;
    }
    Ok(())
}

/// The file's text as valid JSON.
struct Mended<R> {
    source: BufReader<R>,
    ready: io::Cursor<Vec<u8>>,
}

impl<R: Read> Read for Mended<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.ready.fill_buf()?.is_empty() {
            // Up to a comma, so that no word is cut in two.
            let mut text = std::mem::take(&mut self.ready).into_inner();
            text.clear();
            (&mut self.source).take(CHUNK as u64).read_to_end(&mut text)?;
            (&mut self.source).take(CHUNK as u64).read_until(b',', &mut text)?;
            self.ready =
                io::Cursor::new(["\":NaN", "\":Infinity", "\":-Infinity"].into_iter().fold(text, with_null_for));
        }
        self.ready.read(buffer)
    }
}

type Json<'r> = Cursor<&'r mut dyn Read>;

/// Has `take` pass each member of the list or object that has begun, and passes the bracket that is its `end`.
fn for_each_member(
    json: &mut Json<'_>,
    end: u8,
    take: &mut dyn FnMut(&mut Json<'_>) -> Result<(), Stop>,
) -> Result<(), Stop> {
    let mut has_ended = json.accept(end)?;
    while !has_ended {
        take(json)?;
        has_ended = json.is_last(end)?;
    }
    Ok(())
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
    processes: Vec<Progress>,
    /// How many processes have been entered.
    current: usize,
    is_second: bool,
    held: usize,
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
        let mut text = Mended { source, ready: io::Cursor::default() };
        let mut json: Json<'_> = Cursor::new(&mut text, VALUE_LIMIT);
        let walked = self.value(&mut json, Place::Root, 0).and_then(|()| Ok(json.expect_end()?));
        match (walked, json.failure.take()) {
            (Ok(()), _) => Ok(()),
            (Err(Stop::Halt(halt)), _) => Err(halt),
            (Err(Stop::Break(Break::Cut)), Some(failure)) => Err(failure.into()),
            (Err(Stop::Break(Break::Cut)), None) => {
                Err(Halt::Failed(format!("the JSON is cut short, in the value at byte {}", json.offset())))
            }
            (Err(Stop::Break(cause)), _) => {
                Err(Halt::Failed(format!("{}, in the value at byte {}", cause.cause(), json.offset())))
            }
        }
    }

    fn hold(&mut self, bytes: usize) -> Result<(), Stop> {
        self.held += bytes;
        if self.held > NAMES_LIMIT {
            return Err(Stop::Halt(Halt::past_limit("its lists of names", format!("{} MiB", NAMES_LIMIT >> 20))));
        }
        Ok(())
    }

    fn enter_process(&mut self) -> Result<(), Stop> {
        self.sink.sections.current = self.current as u32;
        self.current += 1;
        self.processes.resize_with(self.processes.len().max(self.current), Progress::default);
        self.hold(size_of::<Progress>())
    }

    fn add_metadata(&mut self, metadata: Metadata) -> Result<(), Stop> {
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
        self.sink.record(0, Record::Process(process)).map_err(Stop::Halt)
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
    fn each<T: DeserializeOwned>(
        &mut self,
        json: &mut Json<'_>,
        take: impl Fn(&mut Process, T) -> Result<Option<Record>, UnknownReference>,
    ) -> Result<(), Stop> {
        let mut row = 0;
        for_each_member(json, b']', &mut |json| {
            let element = json.value()?;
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
                Ok(Some(record)) => self.sink.record(row, record).map_err(Stop::Halt)?,
                Ok(None) => {}
                Err(unknown) => self.sink.findings.add(DiagnosticKind::DamagedRow, row, || unknown.to_string()),
            }
            Ok(())
        })
    }

    /// What is not read may be any value. It still goes through the walk, since a list of it may be huge.
    fn value(&mut self, json: &mut Json<'_>, place: Place, depth: usize) -> Result<(), Stop> {
        if depth > DEPTH_LIMIT {
            return Err(Stop::Halt(Halt::past_limit("the depth of its JSON", DEPTH_LIMIT)));
        }
        match (json.peek()?, place) {
            (b'{', Place::Metadata) => self.add_metadata(json.value()?),
            (b'{', Place::Names(_) | Place::Records(_)) => Err(Break::Syntax("expected a list".into()).into()),
            // Scripts often unwrap the list of one process.
            (b'{', Place::Processes) => self.object(json, Place::Process, depth),
            (b'{', _) => self.object(json, place, depth),
            (b'[', _) => self.list(json, place, depth),
            (b'n', _) | (_, Place::Unread) => Ok(json.value::<IgnoredAny>().map(drop)?),
            _ => Err(Break::Syntax("expected the object or list that rocprofv3 writes here".into()).into()),
        }
    }

    fn object(&mut self, json: &mut Json<'_>, place: Place, depth: usize) -> Result<(), Stop> {
        json.expect(b'{')?;
        if place == Place::Process {
            self.enter_process()?;
        }
        for_each_member(json, b'}', &mut |json| {
            let key: String = json.value()?;
            json.expect(b':')?;
            let child = self.child(place, &key);
            self.value(json, child, depth + 1)?;
            if let Some(part) = REFERRED_TO.iter().position(|part| *part == key && place == Place::Process) {
                self.processes[self.current - 1].parts_seen[part] = true;
            }
            Ok(())
        })?;
        if place == Place::Process {
            self.leave_process();
        }
        Ok(())
    }

    fn list(&mut self, json: &mut Json<'_>, place: Place, depth: usize) -> Result<(), Stop> {
        json.expect(b'[')?;
        match place {
            Place::Processes => for_each_member(json, b']', &mut |json| self.value(json, Place::Process, depth + 1)),
            Place::Names(Names::Agents) => self.each(json, Process::add_agent),
            Place::Names(Names::Counters) => self.each(json, Process::add_counter),
            Place::Names(Names::Kernels) => self.each(json, Process::add_kernel),
            Place::Names(Names::Operations) => self.each(json, Process::add_operations),
            Place::Names(names @ (Names::Markers | Names::Renamed)) => {
                self.each(json, |process, entry| process.add_keyed(names, entry))
            }
            Place::Names(names) => self.each(json, |process, text| process.add_listed(names, text)),
            Place::Records(List::Dispatches) => self.each(json, Process::dispatch),
            Place::Records(List::Counters) => self.each(json, Process::counters),
            Place::Records(List::Samples) => self.each(json, Process::sample),
            Place::Records(other) => self.each(json, |process, event| process.event(other, event)),
            _ => for_each_member(json, b']', &mut |json| Ok(json.value::<IgnoredAny>().map(drop)?)),
        }
    }
}
