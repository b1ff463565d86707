//! An analysis of one's own: the longest single stall of each instruction, which totals hide.
//!
//!     cargo run --example longest_stalls -- att_output

use std::cmp::Reverse;
use std::collections::BTreeMap;

use wavelens::analysis::{Analysis, Batch, Cycles, DispatchInfo, Program};
use wavelens::trace::Pc;
use wavelens::{Capture, Error, Options};

#[derive(Default)]
struct LongestStalls(BTreeMap<Pc, Cycles>);

impl LongestStalls {
    fn note(&mut self, pc: Pc, stall: Cycles) {
        let longest = self.0.entry(pc).or_default();
        *longest = stall.max(*longest);
    }
}

impl Analysis for LongestStalls {
    type Output = Vec<String>;

    fn accept(&mut self, program: &Program, batch: Batch<'_>) {
        let Batch::Wave(wave) = batch else { return };
        for (record, instruction) in program.executions(wave) {
            self.note(instruction.pc, record.stall());
        }
    }

    fn merge(&mut self, other: Self) {
        for (pc, stall) in other.0 {
            self.note(pc, stall);
        }
    }

    fn finish(self, dispatch: &DispatchInfo<'_>) -> Vec<String> {
        let mut stalls = Vec::from_iter(self.0);
        stalls.sort_by_key(|(_, stall)| Reverse(*stall));
        let longest = stalls.into_iter().filter_map(|(pc, stall)| Some((stall, dispatch.program.at(pc)?))).take(5);
        longest
            .map(|(stall, instruction)| format!("{}: {stall} cycles at {}", dispatch.name, instruction.text))
            .collect()
    }
}

fn main() -> Result<(), Error> {
    let paths: Vec<_> = std::env::args_os().skip(1).collect();
    let answer = Capture::open(&paths, &Options::default())?.all().analyze(|_| LongestStalls::default())?;
    for diagnostic in &answer.diagnostics {
        eprintln!("warning: {diagnostic}");
    }
    for line in answer.value.iter().flatten() {
        println!("{line}");
    }
    Ok(())
}
