//! Making a part of the page fit its room, and saying what did not.

use std::cmp::Reverse;
use std::fmt::Display;
use std::io::Write;
use std::ops::RangeInclusive;

use base64::Engine;
use flate2::Compression;
use flate2::write::GzEncoder;
use serde::Serialize;
use serde_json::Value;
use wavelens_core::words::grouped;
use wavelens_render::text::clip;

use super::shorten::Shorten;
use crate::{Error, ErrorKind, json};

/// A sentence for each thing that the page does not have.
#[derive(Debug, Default, Serialize)]
#[serde(transparent)]
pub struct LeftOut {
    pub notes: Vec<String>,
}

impl LeftOut {
    /// For what is missing from one dispatch, run or other whole.
    pub fn of(&mut self, whole: &str) -> Omissions<'_> {
        Omissions { notes: &mut self.notes, whole: clip(whole, 100) }
    }
}

/// Notes what is missing from one whole.
pub struct Omissions<'a> {
    notes: &'a mut Vec<String>,
    whole: String,
}

impl Omissions<'_> {
    pub fn note(&mut self, what: &str) {
        self.notes.push(format!("{}: {}", self.whole, clip(what, 400)));
    }

    /// The result of a request that the page can do without. If it failed, notes why.
    pub fn unless_failed<T>(&mut self, outcome: Result<T, Error>) -> Result<Option<T>, Error> {
        match outcome {
            Err(error) if error.kind != ErrorKind::Cancelled => {
                self.note(&error.to_string());
                Ok(None)
            }
            outcome => outcome.map(Some),
        }
    }

    /// Notes that only `kept` of `all` things are there, if that is so.
    pub fn note_kept(&mut self, kept: usize, all: usize, things: &str) {
        if kept < all {
            self.note(&format!("{} of {} {things}", grouped(all - kept), grouped(all)));
        }
    }
}

fn unpackable(cause: impl Display) -> Error {
    Error::new(ErrorKind::Unwritable, format_args!("cannot put a result into the page: {cause}"))
}

fn to_bytes(value: &impl Serialize) -> Result<Vec<u8>, Error> {
    json::to_bytes(value).map_err(unpackable)
}

/// JSON that can stand in a script element: without `<`, no text in it can end the element or open a comment.
pub fn embedded(value: &impl Serialize) -> Result<String, Error> {
    Ok(String::from_utf8(to_bytes(value)?).map_err(unpackable)?.replace('<', "\\u003c"))
}

pub fn to_value(value: &impl Serialize) -> Result<Value, Error> {
    serde_json::from_slice(&to_bytes(value)?).map_err(unpackable)
}

/// JSON as gzip in base64, which browsers can undo by themselves.
pub fn packed(value: &impl Serialize) -> Result<String, Error> {
    let mut gzip = GzEncoder::new(Vec::new(), Compression::new(4));
    gzip.write_all(&to_bytes(value)?).map_err(unpackable)?;
    Ok(base64::engine::general_purpose::STANDARD.encode(gzip.finish().map_err(unpackable)?))
}

/// Packs as many of `most` things as fit in `room` bytes, and says how many. `pack` is given the number to keep.
pub fn as_many(
    most: usize,
    room: usize,
    pack: impl Fn(usize) -> Result<String, Error>,
) -> Result<(String, usize), Error> {
    let mut kept = most;
    loop {
        let text = pack(kept)?;
        if text.len() <= room || kept == 0 {
            return Ok((text, kept));
        }
        kept = (kept as f64 * 0.8 * room as f64 / text.len() as f64) as usize;
    }
}

/// The `kept` items with the greatest weights, in their own order.
pub fn greatest<T, W: Ord>(items: &[T], kept: usize, weight: impl Fn(&T) -> W) -> impl Iterator<Item = &T> {
    let mut positions: Vec<usize> = (0..items.len()).collect();
    positions.sort_by_cached_key(|position| Reverse(weight(&items[*position])));
    positions.truncate(kept);
    positions.sort_unstable();
    positions.into_iter().map(|position| &items[position])
}

/// A result with its ranked lists cut to the greatest of `lengths`, halved as often as it takes, that fits.
pub fn ranked(
    result: &mut (impl Shorten + Serialize),
    lengths: RangeInclusive<usize>,
    room: usize,
    left_out: &mut Omissions<'_>,
) -> Result<Value, Error> {
    let (least, mut most) = lengths.into_inner();
    let mut cut = 0;
    loop {
        cut += result.keep_first(most);
        let mut value = to_value(result)?;
        clip_texts(&mut value, 200 + 16 * most);
        if most == least || embedded(&value)?.len() <= room {
            if cut > 0 {
                left_out.note(&format!("{} entries of lists, past the first {} of each", grouped(cut), grouped(most)));
            }
            return Ok(value);
        }
        most = least.max(most / 2);
    }
}

/// Names and source lines have no bound of their own. Each is cut with a mark.
fn clip_texts(value: &mut Value, width: usize) {
    match value {
        Value::String(text) if text.len() > width => *text = clip(text, width),
        Value::Array(items) => {
            for item in items {
                clip_texts(item, width);
            }
        }
        Value::Object(fields) => {
            for field in fields.values_mut() {
                clip_texts(field, width);
            }
        }
        _ => {}
    }
}
