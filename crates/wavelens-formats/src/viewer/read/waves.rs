//! Reading the file of one wave.

use std::path::Path;

use memchr::memmem;
use wavelens_core::Error;

use super::rows::{InstructionRow, Timeline, WaveFile, WaveObject};
use super::{Time, parse, read_text};
use crate::viewer::integer_rows;

const KEY: &[u8] = br#""instructions":"#;
/// Takes the place of the instructions while serde reads the rest. Its line shows that the right list was replaced.
const STAND_IN: &[u8] = b"[[0,0,0,0,18446744073709551615]]";

pub fn read<T: Timeline>(path: &Path) -> Result<WaveObject<T>, Error> {
    let text = read_text(path)?;
    match read_quickly(&text, path) {
        Some(wave) => Ok(wave),
        None => Ok(parse::<WaveFile<T>>(&text, path)?.wave),
    }
}

/// For a file as the profiler writes it.
fn read_quickly<T: Timeline>(text: &[u8], path: &Path) -> Option<WaveObject<T>> {
    let (before, list) = text.split_at(memmem::find(text, KEY)? + KEY.len());
    let mut instructions = Vec::with_capacity(list.len() / 20);
    let length = integer_rows::read(list, |[time, category, stall, duration, line]| {
        instructions.push(InstructionRow {
            time: Time::try_from(time.cast_signed()).ok()?,
            category: category.try_into().ok()?,
            stall: stall.try_into().ok()?,
            duration: duration.try_into().ok()?,
            line,
        });
        Some(())
    })?;
    let wave = parse::<WaveFile<T>>(&[before, STAND_IN, &list[length..]].concat(), path).ok()?.wave;
    matches!(wave.instructions[..], [InstructionRow { line: u64::MAX, .. }])
        .then(|| WaveObject { instructions, ..wave })
}
