//! The `wstates` files: how many waves are in each state, over time.

use std::io;
use std::path::Path;

use wavelens_sqtt::{Cycles, Span};

use crate::viewer::json;

/// Fewer changes than this are not worth merging yet.
const LEAST_MERGED: usize = 1 << 20;

/// The changes to the number of waves in one state, each a time above a signed byte. Times take at most 55 bits.
///
/// Changes at one time are merged as they pile up, so that memory follows the length of the file, not the waves.
#[derive(Debug, Default)]
struct Changes {
    packed: Vec<i64>,
    merged: usize,
}

fn pack(time: Cycles, change: i8) -> i64 {
    time << 8 | i64::from(change.cast_unsigned())
}

impl Changes {
    fn merge_if_large(&mut self) {
        if self.packed.len() >= (2 * self.merged).max(LEAST_MERGED) {
            self.merge();
        }
    }

    fn merge(&mut self) {
        // Each wave added a sorted run, which the stable sort makes use of.
        self.packed.sort();
        self.packed.dedup_by(|next, kept| {
            let sum = (*kept as i8).checked_add(*next as i8).filter(|_| *kept >> 8 == *next >> 8);
            sum.map(|sum| *kept = pack(*kept >> 8, sum)).is_some()
        });
        self.merged = self.packed.len();
    }

    fn write(mut self, folder: &Path, name: &str) -> io::Result<()> {
        self.merge();
        let (moments, mut waves) = (self.packed.chunk_by(|a, b| a >> 8 == b >> 8), 0);
        json::write(&folder.join(name), |json| {
            json.raw(r#"{"name":"#).value(name).raw(r#","state":"#).list(moments.clone(), |json, changes| {
                waves += changes.iter().map(|change| i64::from(*change as i8)).sum::<i64>();
                json.int(waves)
            });
            json.raw(r#","time":"#).list(moments, |json, changes| json.int(changes[0] >> 8)).raw("}");
        })
    }
}

/// By state.
#[derive(Debug, Default)]
pub struct States([Changes; 5]);

impl States {
    pub fn add(&mut self, begin: Cycles, timeline: &[Span]) {
        let mut time = begin;
        for span in timeline {
            let end = time.saturating_add(span.duration.into());
            if let Some(changes) = self.0.get_mut(span.state.0 as usize) {
                changes.packed.extend([pack(time, 1), pack(end, -1)]);
            }
            time = end;
        }
        self.0.iter_mut().for_each(Changes::merge_if_large);
    }

    /// Writes a file for each state that any wave of `engines` was in.
    pub fn write(engines: impl Iterator<Item = Self>, folder: &Path) -> io::Result<()> {
        let mut all = Self::default();
        for engine in engines {
            for (all, mut own) in all.0.iter_mut().zip(engine.0) {
                all.packed.append(&mut own.packed);
                all.merge_if_large();
            }
        }
        let mut used = all.0.into_iter().enumerate().filter(|(_, changes)| !changes.packed.is_empty());
        used.try_for_each(|(state, changes)| changes.write(folder, &format!("wstates{state}.json")))
    }
}

#[cfg(test)]
mod tests {
    use wavelens_sqtt::WaveState;

    use super::*;

    #[test]
    fn more_waves_than_a_byte_counts_can_change_at_once() {
        let (mut states, folder) = (States::default(), tempfile::tempdir().unwrap());
        let wait = |duration| [Span { state: WaveState::WAIT, duration }];
        (0..300).for_each(|_| states.add(-4, &wait(12)));
        states.add(8, &wait(2));
        States::write([states].into_iter(), folder.path()).unwrap();
        let written = std::fs::read_to_string(folder.path().join("wstates3.json")).unwrap();
        assert_eq!(written, r#"{"name":"wstates3.json","state":[300,1,0],"time":[-4,8,10]}"#);
    }
}
