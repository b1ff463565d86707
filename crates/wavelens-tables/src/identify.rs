//! Telling files apart by what is in them.

use std::io::Read;

use memchr::memmem;
use wavelens_core::Input;

use crate::delimited::{self, Header, Reader};
use crate::halt::Halt;
use crate::model::Kinds;
use crate::read::{Shape, pytorch, sqlite, text};

/// How much is looked at to tell JSON, SQLite and binary files from text.
const HEAD: u64 = 16 << 10;
/// rocprofv2's first text record must come within this much of a program's own output, and a Chrome trace's first
/// events within this much of its other keys.
const TEXT_HEAD: u64 = 1 << 20;

/// The tool that wrote a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Profiler {
    V1,
    V2,
    V3,
    /// rocprofiler-compute's own collector of counters, which leaves the kernels' names to the database.
    ComputeCollector,
    Pytorch,
}

/// A format that can be read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    Rocpd,
    Json,
    Csv(Shape, Profiler),
    Text,
    V1Database,
    Pytorch,
}

impl Format {
    pub fn profiler(self) -> Profiler {
        match self {
            Self::Rocpd | Self::Json => Profiler::V3,
            Self::Csv(_, profiler) => profiler,
            Self::Text => Profiler::V2,
            Self::V1Database => Profiler::V1,
            Self::Pytorch => Profiler::Pytorch,
        }
    }

    pub fn may_hold(self) -> Kinds {
        match self {
            Self::Csv(shape, _) => shape.may_hold(),
            Self::Json => Kinds::all() - Kinds::TOTAL,
            Self::Rocpd => Kinds::all() - Kinds::TOTAL - Kinds::PROCESS,
            Self::Text | Self::V1Database => {
                Kinds::all() - Kinds::TOTAL - Kinds::PROCESS - Kinds::AGENT - Kinds::SAMPLE
            }
            Self::Pytorch => Kinds::all() - Kinds::TOTAL - Kinds::COUNTERS - Kinds::ALLOCATION - Kinds::SAMPLE,
        }
    }
}

/// What a file turned out to be.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Identity {
    Table(Format),
    /// Something that a user might take for a table of rocprof's, and what it is.
    LookAlike(&'static str),
    /// A file of a thread trace.
    Trace,
    Unknown,
}

impl Identity {
    pub fn format(self) -> Result<Format, Halt> {
        match self {
            Self::Table(format) => Ok(format),
            Self::LookAlike(what) => Err(Halt::Failed(format!("this is {what}"))),
            Self::Trace | Self::Unknown => Err(Halt::Failed("this is no rocprof table".into())),
        }
    }
}

fn is_trace_header(header: &Header) -> bool {
    header.has(&["Instruction", "Hitcount"])
}

fn is_incomplete_header(header: &Header) -> bool {
    let telling = ["Start_Timestamp", "BeginNs", "Counter_Name", "Counter_Value", "TotalDurationNs", "gpu-id"];
    header.names().len() > 2 && header.find_any(&telling).is_some() && !header.has(&["gpu-id", "gpu_arch"])
}

fn is_known_header(header: &Header) -> bool {
    Shape::of(header).is_some() || is_trace_header(header) || is_incomplete_header(header)
}

fn holds(text: &[u8], needle: &str) -> bool {
    memmem::find(text, needle.as_bytes()).is_some()
}

/// Reads on into `head`, since other keys may come before the events.
fn identify_chrome_trace(head: &mut Vec<u8>, rest: impl Read) -> Option<Identity> {
    // What can be read of a damaged file tells what it is, and its reader reports the damage.
    let _ = rest.take(TEXT_HEAD).read_to_end(head);
    let has_events = holds(head, "\"traceEvents\"") || holds(head, "\"ph\"");
    if (has_events || holds(head, "\"deviceProperties\"")) && pytorch::is_trace(head) {
        return Some(Identity::Table(Format::Pytorch));
    }
    has_events.then_some(Identity::LookAlike(
        "a Chrome trace with no GPU events as PyTorch writes them, which wavelens does not read; open it in \
         ui.perfetto.dev",
    ))
}

pub(crate) fn identify(input: &Input) -> Result<Identity, Halt> {
    let mut head = Vec::new();
    let mut rest = delimited::text(input.open_unpacked()?);
    (&mut rest).take(HEAD).read_to_end(&mut head)?;
    if head.starts_with(b"SQLite format 3\0") {
        return sqlite::identify(input);
    }
    if head.trim_ascii_start().starts_with(b"{") && holds(&head, "\"rocprofiler-sdk-tool\"") {
        return Ok(Identity::Table(Format::Json));
    }
    let is_json = matches!(head.trim_ascii_start().first(), Some(b'{' | b'['));
    if is_json && let Some(identity) = identify_chrome_trace(&mut head, &mut rest) {
        return Ok(identity);
    }
    match input.lower_name().rsplit('.').next() {
        Some("pftrace") => return Ok(Identity::LookAlike("a Perfetto trace, which wavelens does not read")),
        Some("xlsx" | "xls" | "ods") if head.contains(&0) => {
            return Ok(Identity::LookAlike("a spreadsheet; save it as CSV"));
        }
        Some("json") if is_json => return Ok(Identity::Unknown),
        _ if head.iter().take(64).any(|&byte| byte == 0) => return Ok(Identity::Unknown),
        _ => {}
    }
    if let Some(reader) = Reader::open(head.as_slice().chain(&mut rest), &[], is_known_header)? {
        return Ok(match Shape::of(reader.header()) {
            Some(shape) => Identity::Table(Format::Csv(shape, shape.profiler(reader.header()))),
            None if is_trace_header(reader.header()) => Identity::Trace,
            None => Identity::LookAlike(
                "a table with some of rocprof's columns, but without one that its kind needs, such as Kernel_Name",
            ),
        });
    }
    head.clear();
    delimited::text(input.open_unpacked()?).take(TEXT_HEAD).read_to_end(&mut head)?;
    Ok(if text::has_record(&head) { Identity::Table(Format::Text) } else { Identity::Unknown })
}
