//! The Chrome trace that `torch.profiler` writes, read one event at a time.
//!
//! The profiler writes names and numbers without checking that they are valid JSON, and a killed job leaves half a
//! file. So an event that cannot be parsed costs only itself, and a file that breaks off gives the events before that.

mod event;
mod records;

use std::io::Read;

use memchr::memmem;
use serde::de::IgnoredAny;
use serde_json::Value;
use wavelens_core::words::{counted, grouped};
use wavelens_core::{DiagnosticKind, Input};

use self::event::{Category, Event};
use self::records::Converter;
use super::Sink;
use super::cursor::{Break, Cursor, Stop, parse};
use crate::delimited;
use crate::halt::Halt;
use crate::model::{Agent, AgentKind, Process, Record};

/// The longest event, or value outside the list of events, in bytes.
const VALUE_LIMIT: usize = 64 << 20;

/// Whether the start of a JSON file is that of a PyTorch trace.
pub(crate) fn is_trace(head: &[u8]) -> bool {
    let has_own_keys = holds(head, "\"schemaVersion\"")
        && ["\"deviceProperties\"", "\"distributedInfo\"", "\"traceEvents\""].iter().any(|key| holds(head, key));
    has_own_keys || categories(head).any(|name| name == b"python_function" || Category::called(name).is_some())
}

fn holds(text: &[u8], needle: &str) -> bool {
    memmem::find(text, needle.as_bytes()).is_some()
}

/// The value of each `cat` in a text that need not be valid.
fn categories(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    const KEY: &[u8] = b"\"cat\"";
    memmem::find_iter(text, KEY).filter_map(|at| text[at + KEY.len()..].split(|byte| *byte == b'"').nth(1))
}

pub(super) fn read(input: &Input, sink: &mut Sink) -> Result<(), Halt> {
    let mut cursor = Cursor::new(delimited::text(input.open_unpacked()?), VALUE_LIMIT);
    let mut trace = Trace {
        sink,
        converter: Converter::default(),
        process: Process::default(),
        first_key: Vec::new(),
        searched: 0,
        events: 0,
        gpu_events: 0,
    };
    match trace.read(&mut cursor) {
        Err(Stop::Halt(halt)) => return Err(halt),
        Err(Stop::Break(cause)) => {
            input.monitor().check()?;
            trace.report_break(&cause, &cursor)?;
        }
        Ok(()) if trace.gpu_events == 0 => trace.sink.findings.add(DiagnosticKind::NoGpuEvents, None, || {
            "this Chrome trace has no GPU events; torch.profiler records them with ProfilerActivity.CUDA".into()
        }),
        Ok(()) => {}
    }
    trace.sink.record(0, Record::Process(trace.process))
}

struct Trace<'a, 's> {
    sink: &'a mut Sink<'s>,
    converter: Converter,
    process: Process,
    /// The key that events begin with, in its quotes.
    first_key: Vec<u8>,
    /// How many bytes were searched for the ends of invalid events.
    searched: u64,
    events: u64,
    gpu_events: u64,
}

impl Trace<'_, '_> {
    fn read(&mut self, cursor: &mut Cursor<impl Read>) -> Result<(), Stop> {
        // A Chrome trace may be the bare list.
        if cursor.peek()? == b'[' {
            return self.read_events(cursor);
        }
        cursor.expect(b'{')?;
        while has_more(cursor, b'}')? {
            let key: String = cursor.value()?;
            cursor.expect(b':')?;
            match key.as_str() {
                "traceEvents" => self.read_events(cursor)?,
                "distributedInfo" => {
                    let job: Job = cursor.value::<Option<Job>>()?.unwrap_or_default();
                    self.process.rank = job.rank.as_u64();
                    self.process.world_size = job.world_size.as_u64();
                }
                "deviceProperties" => self.add_devices(cursor.value::<Option<_>>()?.unwrap_or_default())?,
                "host_name" => self.process.host = cursor.value::<Value>()?.as_str().map(Into::into),
                "baseTimeNanoseconds" => self.process.clock_base_ns = cursor.value::<Value>()?.as_u64(),
                _ => _ = cursor.value::<IgnoredAny>()?,
            }
        }
        Ok(cursor.expect_end()?)
    }

    fn add_devices(&mut self, devices: Vec<Device>) -> Result<(), Stop> {
        for (index, device) in (0..).zip(devices) {
            let agent = Agent {
                relative_index: index,
                absolute_index: index,
                type_index: index,
                kind: AgentKind::Gpu,
                name: String::new(),
                product_name: device.name.as_str().unwrap_or_default().to_owned(),
                compute_units: device.compute_units.as_u64(),
                simds: None,
                cpu_cores: None,
                hardware: Box::default(),
            };
            self.sink.record(index + 1, Record::Agent(agent)).map_err(Stop::Halt)?;
        }
        Ok(())
    }

    fn read_events(&mut self, cursor: &mut Cursor<impl Read>) -> Result<(), Stop> {
        cursor.expect(b'[')?;
        while has_more(cursor, b']')? {
            match parse(cursor.rest()) {
                Ok((event, length)) => {
                    self.add(&event)?;
                    if self.first_key.is_empty() {
                        self.first_key = first_key(&cursor.rest()[..length]);
                    }
                    cursor.advance(length);
                }
                Err(Break::Cut) => cursor.fill()?,
                Err(cause) => self.recover(cursor, cause)?,
            }
        }
        Ok(())
    }

    fn add(&mut self, event: &Event) -> Result<(), Stop> {
        self.events += 1;
        let category = event.category.text().and_then(|name| Category::called(name.as_bytes()));
        let Some(category) = category.filter(|_| event.phase.text().is_none_or(|phase| phase == "X")) else {
            return Ok(());
        };
        self.gpu_events += u64::from(matches!(category, Category::Kernel | Category::Copy));
        if !self.sink.wanted.has(category.kind()) {
            return Ok(());
        }
        let time = match records::time(event) {
            Ok(time) => Some(time),
            Err((kind, message)) => {
                self.sink.findings.add(kind, self.events, || message);
                None
            }
        };
        self.sink.record(self.events, self.converter.record(category, event, time)).map_err(Stop::Halt)
    }

    /// Passes an event that is not valid, and reads it if it can be mended.
    #[cold]
    fn recover(&mut self, cursor: &mut Cursor<impl Read>, cause: Break) -> Result<(), Stop> {
        if self.first_key.is_empty() {
            self.first_key = first_key(cursor.rest());
        }
        let next = match cursor.distance_to_object(&self.first_key) {
            Ok(distance) => Some(distance),
            Err(Break::Cut) => None,
            Err(_) => return Err(cause.into()),
        };
        let text = &cursor.rest()[..next.unwrap_or(cursor.rest().len())];
        // Where events begin with different keys, each search may go far.
        self.searched += text.len() as u64;
        if self.searched > 2 * (cursor.offset() + VALUE_LIMIT as u64) {
            return Err(cause.into());
        }
        if let Ok((event, length)) = parse(&mended(text)) {
            self.add(&event)?;
            cursor.advance(length);
            return Ok(());
        }
        let Some(next) = next else { return Err(cause.into()) };
        self.events += 1;
        let is_unread = categories(text).map(Category::called).eq([None]);
        if !is_unread {
            self.sink.findings.add(DiagnosticKind::DamagedRow, self.events, || {
                format!("the event at byte {} is left out, since {}", grouped(cursor.offset()), cause.cause())
            });
        }
        cursor.advance(next);
        Ok(())
    }

    fn report_break(&mut self, cause: &Break, cursor: &Cursor<impl Read>) -> Result<(), Halt> {
        let mut text = cause.cause();
        if let (Break::Cut, Some(failure)) = (cause, &cursor.failure) {
            text = format!("the rest cannot be read ({failure})");
        }
        let offset = grouped(cursor.offset());
        if self.events == 0 || matches!(cause, Break::TooLong(_)) {
            return Err(Halt::Failed(format!("this PyTorch trace stops at byte {offset}, since {text}")));
        }
        let events = counted(self.events, "whole event");
        let on_gpu = grouped(self.gpu_events);
        self.sink.findings.add(DiagnosticKind::CutTable, None, || {
            format!("the trace ends at byte {offset}, since {text}; it gives {events}, {on_gpu} of them on a GPU")
        });
        Ok(())
    }
}

/// `distributedInfo`.
#[derive(Debug, Default, serde::Deserialize)]
#[serde(default)]
struct Job {
    rank: Value,
    world_size: Value,
}

/// An element of `deviceProperties`.
#[derive(Debug, Default, serde::Deserialize)]
#[serde(default)]
struct Device {
    name: Value,
    #[serde(rename = "numSms")]
    compute_units: Value,
}

/// Whether a list or an object goes on. If not, it passes the bracket that is its `end`. Commas are not counted, since
/// passing an invalid event may pass its comma too.
fn has_more(cursor: &mut Cursor<impl Read>, end: u8) -> Result<bool, Break> {
    while cursor.accept(b',')? {}
    Ok(!cursor.accept(end)?)
}

fn first_key(event: &[u8]) -> Vec<u8> {
    let key = event.split(|byte| *byte == b'"').nth(1).unwrap_or(b"ph");
    [b"\"", key, b"\""].concat()
}

/// The same text, of the same length, with a 0 for each number that JSON cannot spell and a space for each control
/// character. The bandwidth of a copy that took no time is written as `inf`.
fn mended(event: &[u8]) -> Vec<u8> {
    let mut text: Vec<u8> = event.iter().map(|byte| if byte.is_ascii_control() { b' ' } else { *byte }).collect();
    for key_end in memmem::find_iter(event, b"\":") {
        let value = event[key_end + 2..].trim_ascii_start();
        let length = value.iter().take_while(|byte| byte.is_ascii_alphabetic() || **byte == b'-').count();
        let word = value[..length].strip_prefix(b"-").unwrap_or(&value[..length]);
        if ["inf", "infinity", "nan"].iter().any(|undefined| word.eq_ignore_ascii_case(undefined.as_bytes())) {
            let start = event.len() - value.len();
            text[start..start + length].fill(b' ');
            text[start] = b'0';
        }
    }
    text
}
