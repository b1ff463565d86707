//! rocprofv2's text: a record on a line as `Key(value), Key(value)`, among the output of the program.

use std::io::{BufRead, BufReader, Read};

use memchr::memmem;
use wavelens_core::{DiagnosticKind, Input};

use super::Sink;
use super::assemble::Feed;
use super::layout::Layout;
use super::shape::Shape;
use crate::delimited::{self, Header, ROW_LIMIT};
use crate::halt::Halt;

type Item<'a> = (&'a [u8], &'a [u8]);

/// The record on a line. A launcher may have put a rank's tag before it.
fn record(line: &[u8]) -> Option<&[u8]> {
    let start = memmem::find(line, b"Dispatch_ID(")
        .or_else(|| memmem::find(line, b"Domain(").filter(|&at| memmem::find(&line[at..], b"_DOMAIN)").is_some()))?;
    Some(line[start..].trim_ascii_end())
}

pub(crate) fn has_record(text: &[u8]) -> bool {
    let items = text.split(|&byte| byte == b'\n' || byte == b'\r').filter_map(|line| items(record(line)?));
    items.take(10).any(|items| Shape::of(&header(&items)).is_some())
}

fn header(items: &[Item]) -> Header {
    Header::new(items.iter().map(|(key, _)| String::from_utf8_lossy(key).into()).collect())
}

fn has_keys(header: &Header, items: &[Item]) -> bool {
    header.names().iter().map(String::as_bytes).eq(items.iter().map(|(key, _)| *key))
}

/// The keys and values of a record, if it is whole.
fn items(mut rest: &[u8]) -> Option<Vec<Item<'_>>> {
    let mut items: Vec<Item> = Vec::new();
    while !rest.is_empty() {
        let open = memchr::memchr(b'(', rest)?;
        let key = &rest[..open];
        let inside = &rest[open + 1..];
        let (value, after) = match key {
            _ if inside.starts_with(b"\"") && key == b"Kernel_Name" => {
                let end = memmem::find(&inside[1..], b"\")")? + 1;
                (&inside[1..end], &inside[end + 2..])
            }
            // Free text without quotes comes last, or before the times.
            b"Kernel_Name" | b"ROCTX_Message" => {
                let end = memmem::rfind(inside, b"), Start_Timestamp(").or_else(|| memchr::memrchr(b')', inside))?;
                (&inside[..end], &inside[end + 1..])
            }
            _ => memchr::memchr(b')', inside).map(|end| (&inside[..end], &inside[end + 1..]))?,
        };
        let is_key = !key.is_empty() && key.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_[]".contains(byte));
        // The first key again means that another rank's record was written into this one.
        if !is_key || items.first().is_some_and(|(first, _)| key.ends_with(first)) {
            return None;
        }
        items.push((key, value));
        rest = if after.is_empty() { after } else { after.strip_prefix(b",")?.trim_ascii_start() };
    }
    items.iter().any(|(key, _)| matches!(*key, b"End_Timestamp" | b"ROCTX_ID")).then_some(items)
}

pub(super) fn read(input: &Input, sink: &mut Sink) -> Result<(), Halt> {
    /// Kinds of record alternate, and working out a layout costs more than reading a row.
    const LAYOUTS_KEPT: usize = 16;
    let mut text = BufReader::new(delimited::text(input.open_unpacked()?));
    let mut feed = Feed::default();
    let mut layouts = Vec::<(Header, Option<Layout>)>::new();
    let mut chunk = Vec::new();
    let mut number = 0;
    while (&mut text).take(ROW_LIMIT as u64).read_until(b'\n', &mut chunk)? > 0 {
        if chunk.len() == ROW_LIMIT {
            return Err(Halt::past_limit(format!("line {}", number + 1), format!("{} MiB", ROW_LIMIT >> 20)));
        }
        number += 1;
        for record in chunk.split(|&byte| byte == b'\r').filter_map(record) {
            let items = items(record).unwrap_or_default();
            let at = layouts.iter().position(|(header, _)| has_keys(header, &items)).unwrap_or_else(|| {
                let header = header(&items);
                let layout = Shape::of(&header).map(|shape| Layout::new(&header, shape, sink.wanted));
                layouts.truncate(LAYOUTS_KEPT);
                layouts.insert(0, (header, layout));
                0
            });
            if let (header, Some(layout)) = &layouts[at] {
                for (_, value) in &items {
                    feed.cells.push(value);
                }
                feed.row(header, layout, number, sink)?;
            } else {
                let message = "this record is cut short or mixed with other output; it is left out";
                sink.findings.add(DiagnosticKind::DamagedRow, number, || message.into());
            }
        }
        chunk.clear();
    }
    feed.finish(sink)
}
