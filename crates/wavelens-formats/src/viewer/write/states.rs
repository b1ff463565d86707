//! The `wstates` files: how many waves are in each state, over time.

use std::io;
use std::path::Path;

use serde::Serialize;
use wavelens_sqtt::{Cycles, Span};

use crate::viewer::json::{self, List};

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

fn time_of(packed: i64) -> Cycles {
    packed >> 8
}

fn change_of(packed: i64) -> i8 {
    packed as i8
}

#[derive(Serialize)]
struct StateFile<'a, S, T> {
    name: &'a str,
    state: S,
    time: T,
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
            if time_of(*kept) != time_of(*next) {
                return false;
            }
            let Some(sum) = change_of(*kept).checked_add(change_of(*next)) else { return false };
            *kept = pack(time_of(*kept), sum);
            true
        });
        self.merged = self.packed.len();
    }

    fn write(mut self, folder: &Path, name: &str) -> io::Result<()> {
        self.merge();
        let moments = self.packed.chunk_by(|a, b| time_of(*a) == time_of(*b));
        let waves = moments.clone().scan(0, |waves, changes| {
            *waves += changes.iter().map(|packed| i64::from(change_of(*packed))).sum::<i64>();
            Some(*waves)
        });
        let times = moments.map(|changes| time_of(changes[0]));
        json::write(&folder.join(name), &StateFile { name, state: List(waves), time: List(times) })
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
        for changes in &mut self.0 {
            changes.merge_if_large();
        }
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
        for (state, changes) in all.0.into_iter().enumerate() {
            if !changes.packed.is_empty() {
                changes.write(folder, &format!("wstates{state}.json"))?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use wavelens_sqtt::WaveState;

    use super::*;

    fn wait(duration: i32) -> [Span; 1] {
        [Span { state: WaveState::WAIT, duration }]
    }

    #[test]
    fn more_waves_than_a_byte_counts_can_change_at_once() {
        let mut states = States::default();
        let folder = tempfile::tempdir().unwrap();
        for _ in 0..300 {
            states.add(-4, &wait(12));
        }
        states.add(8, &wait(2));
        States::write([states].into_iter(), folder.path()).unwrap();
        let written = std::fs::read_to_string(folder.path().join("wstates3.json")).unwrap();
        assert_eq!(written, r#"{"name":"wstates3.json","state":[300,1,0],"time":[-4,8,10]}"#);
    }
}
