//! Compares two decoder libraries on random token sequences, and prints the smallest form of each disagreement.
//!
//! `PROBE LIBRARY records LISTING.tsv TRACE.att` must print a library's records. Cases on which the peer crashes or
//! hangs are counted and not compared.

use std::collections::HashSet;
use std::error::Error;
use std::fs;
use std::path::Path;
use std::process::{Command, ExitCode, Output};

use wavelens_sqtt::Generation::{Gfx9, Gfx10, Gfx11, Gfx12, Gfx1250};
use wavelens_synth::{LOAD, Script};

const USAGE: &str = "usage: compare_with_peer PROBE OURS.so PEER.so GENERATION FIRST_SEED SEEDS";
const MOST_SHOWN: usize = 12;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

struct Libraries<'a> {
    probe: &'a str,
    ours: &'a str,
    peer: &'a str,
    folder: &'a Path,
}

impl Libraries<'_> {
    /// What each prints, or `None` if the peer fails.
    fn decode(&self, script: &Script) -> Result<Option<[String; 2]>> {
        let listing = self.folder.join("listing.tsv");
        let trace = self.folder.join("trace.att");
        let mut rows = String::new();
        for (index, text) in script.listing.iter().enumerate() {
            rows += &format!("{}\t{}\t4\t{text}\n", LOAD.code_object, 4 * index);
        }
        fs::write(&listing, rows)?;
        fs::write(&trace, script.trace())?;
        let ours = self.run(self.ours, &listing, &trace)?;
        let peer = self.run(self.peer, &listing, &trace)?;
        Ok(peer.status.success().then(|| [ours, peer].map(records)))
    }

    fn run(&self, library: &str, listing: &Path, trace: &Path) -> std::io::Result<Output> {
        Command::new("timeout").args(["2", self.probe, library, "records"]).args([listing, trace]).output()
    }

    fn disagree(&self, script: &Script) -> Result<bool> {
        Ok(self.decode(script)?.is_some_and(|[ours, peer]| ours != peer))
    }

    /// Drops runs of elements from one of the script's lists for as long as the libraries still disagree.
    fn shrink<T>(&self, script: &mut Script, list: fn(&mut Script) -> &mut Vec<T>) -> Result<()> {
        for run in [64, 16, 4, 1] {
            for start in (0..list(script).len()).step_by(run).rev() {
                let mut smaller = script.clone();
                let elements = list(&mut smaller);
                elements.drain(start..elements.len().min(start + run));
                if self.disagree(&smaller)? {
                    *script = smaller;
                }
            }
        }
        Ok(())
    }
}

/// Release 0.1.6 leaves the category of a gfx9 issue without an INST token unset: it is seen as 0 or 16.
fn records(output: Output) -> String {
    String::from_utf8_lossy(&output.stdout).replace("inst 16 ", "inst 0 ")
}

fn show(seed: u64, script: &Script, [ours, peer]: &[String; 2]) {
    println!("seed {seed}: cut {:?}, silent barriers {}, {:?}", script.cut, script.silent_barriers, script.listing);
    for (ticks, action) in &script.steps {
        println!("  +{ticks} {action:?}");
    }
    for (name, records) in [("ours", ours), ("peer", peer)] {
        println!("  {name}: {}", records.lines().map(str::trim).collect::<Vec<_>>().join("; "));
    }
}

fn main() -> Result<ExitCode> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [probe, ours, peer, generation, first, seeds] = &arguments[..] else { return Err(USAGE.into()) };
    let generation =
        [Gfx9, Gfx10, Gfx11, Gfx12, Gfx1250].into_iter().find(|known| known.name() == generation).ok_or(USAGE)?;
    let folder = tempfile::tempdir()?;
    let libraries = Libraries { probe, ours, peer, folder: folder.path() };
    let mut same = 0;
    let mut different = 0;
    let mut failed = 0;
    let mut shown = HashSet::new();
    for seed in (first.parse()?..).take(seeds.parse()?) {
        let mut script = Script::random(generation, seed);
        match libraries.decode(&script)? {
            None => failed += 1,
            Some([ours, peer]) if ours == peer => same += 1,
            Some(_) => {
                different += 1;
                if different > 3 * MOST_SHOWN || shown.len() == MOST_SHOWN {
                    continue;
                }
                for _ in 0..2 {
                    libraries.shrink(&mut script, |script| &mut script.listing)?;
                    libraries.shrink(&mut script, |script| &mut script.steps)?;
                }
                let kinds: Vec<_> = script.steps.iter().map(|(_, action)| std::mem::discriminant(action)).collect();
                if let Some(records) = libraries.decode(&script)?
                    && shown.insert(kinds)
                {
                    show(seed, &script, &records);
                }
            }
        }
    }
    println!("{same} the same, {different} different, {failed} on which the peer failed");
    Ok(ExitCode::from(u8::from(different > 0 || same == 0)))
}
