//! Making a part of the page fit its room, and saying what did not.

use std::cmp::Reverse;
use std::io::{self, Write};
use std::ops::RangeInclusive;

use base64::Engine;
use flate2::Compression;
use flate2::write::GzEncoder;
use serde::Serialize;
use serde_json::Value;

use crate::ui::text::{clip, grouped};

/// A sentence for each thing that the page does not have.
#[derive(Debug, Default, Serialize)]
pub struct LeftOut(Vec<String>);

impl LeftOut {
    /// `of` is the dispatch, run or other whole that it is missing from.
    pub fn note(&mut self, of: &str, what: impl AsRef<str>) {
        self.0.push(format!("{}: {}", clip(of, 100), clip(what.as_ref(), 400)));
    }

    /// Notes that only `kept` of `all` things are there, if that is so.
    pub fn note_kept(&mut self, of: &str, kept: usize, all: usize, things: &str) {
        if kept < all {
            self.note(of, format!("{} of {} {things}", grouped(all - kept), grouped(all)));
        }
    }
}

impl std::ops::Deref for LeftOut {
    type Target = [String];

    fn deref(&self) -> &[String] {
        &self.0
    }
}

/// JSON that can stand in a script element: without `<`, no text in it can end the element or open a comment.
pub fn embedded(value: &impl Serialize) -> serde_json::Result<String> {
    Ok(serde_json::to_string(value)?.replace('<', "\\u003c"))
}

/// JSON as gzip in base64, which browsers can undo by themselves.
pub fn packed(value: &impl Serialize) -> io::Result<String> {
    let mut gzip = GzEncoder::new(Vec::new(), Compression::new(4));
    gzip.write_all(&serde_json::to_vec(value)?)?;
    Ok(base64::engine::general_purpose::STANDARD.encode(gzip.finish()?))
}

/// Packs as many of `most` things as fit in `room` bytes, and says how many. `pack` is given the number to keep.
pub fn as_many(most: usize, room: usize, pack: impl Fn(usize) -> io::Result<String>) -> io::Result<(String, usize)> {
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

/// A result whose lists have their most important entries first, with each list cut to a length that fits.
pub fn ranked(
    result: &impl Serialize,
    lengths: RangeInclusive<usize>,
    room: usize,
    (left_out, of): (&mut LeftOut, &str),
) -> serde_json::Result<Value> {
    let (mut value, mut cut, (least, mut most)) = (serde_json::to_value(result)?, 0, lengths.into_inner());
    loop {
        cut += shorten(&mut value, most);
        if most == least || embedded(&value)?.len() <= room {
            break;
        }
        most = least.max(most / 2);
    }
    if cut > 0 {
        left_out.note(of, format!("{} entries of lists, past the first {} of each", grouped(cut), grouped(most)));
    }
    Ok(value)
}

/// Returns how many entries it removed. Text is shortened in proportion, with a mark at the cut.
fn shorten(value: &mut Value, most: usize) -> usize {
    /// No struct has more fields, so only maps are cut.
    const FIELDS: usize = 64;
    match value {
        Value::String(text) if text.len() > 200 + 16 * most => {
            *text = clip(text, 200 + 16 * most);
            0
        }
        Value::Array(items) => {
            let cut = items.drain(most.min(items.len())..).len();
            cut + items.iter_mut().map(|item| shorten(item, most)).sum::<usize>()
        }
        Value::Object(fields) => {
            let all = fields.len();
            *fields = std::mem::take(fields).into_iter().take(most.max(FIELDS)).collect();
            all - fields.len() + fields.values_mut().map(|field| shorten(field, most)).sum::<usize>()
        }
        _ => 0,
    }
}
