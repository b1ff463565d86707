mod kernels;
mod properties;
mod truth;

use std::sync::Arc;

use wavelens_core::{Counts, Listing, Row};
use wavelens_sqtt::{Cycles, Options, Parser, Pool, Sink};
use wavelens_synth::{self as synth, Launch, Simulated};

use super::*;
use crate::{Analysis, DispatchInfo, Driver, Program, TraceInfo};

/// A simulated trace, and what happened in it.
struct Run {
    kernel: synth::Program,
    launch: Launch,
    trace: Vec<u8>,
    simulated: Simulated,
    listing: Listing,
    program: Program,
}

impl Run {
    fn new(kernel: synth::Program, launch: Launch) -> Self {
        let mut trace = Vec::new();
        let simulated = synth::simulate(&kernel, &launch, &mut trace).unwrap();
        let rows = simulated.rows.iter().map(|row| {
            let counts = Counts { hits: row.hits, ..Counts::default() };
            Row { pc: row.pc, text: row.text.clone(), source: row.source.clone(), counts }
        });
        let listing = Listing::new(rows.collect());
        let program = Program::new(Arc::new(listing.clone()), kernel.generation);
        Self { kernel, launch, trace, simulated, listing, program }
    }

    /// By the simulation's own account.
    fn span(&self) -> Cycles {
        let waves = &self.simulated.waves;
        waves.iter().map(|wave| wave.end).max().unwrap() - waves.iter().map(|wave| wave.begin).min().unwrap()
    }

    fn decode(&self, sink: &mut dyn Sink) {
        let options = Options { rules: self.launch.rules, ..Options::default() };
        let report = Parser::new(options, &Pool::new()).decode(&mut &self.trace[..], &mut &self.kernel, sink);
        assert_eq!(report.unwrap().losses, 0);
    }

    /// `share` is the part of the memory for kept edges that the trace gets.
    fn totals(&self, what_ifs: &[WhatIf], share: f64) -> PathTotals {
        let trace = TraceInfo { engine: 0, program: &self.program, share, spare_threads: 0 };
        self.totals_by(PathFinder::with_gains(trace, what_ifs))
    }

    fn path_in_legs(&self, most_legs: usize) -> CriticalPath {
        let trace = TraceInfo { engine: 0, program: &self.program, share: 1.0, spare_threads: 0 };
        self.totals_by(PathFinder::without_gains(trace).with_course(most_legs)).describe(&self.info())
    }

    fn totals_by(&self, finder: PathFinder) -> PathTotals {
        let mut driver = Driver::new(&self.program, finder);
        self.decode(&mut driver);
        driver.analysis.end_trace();
        driver.analysis.finish(&self.info()).unwrap()
    }

    fn info(&self) -> DispatchInfo<'_> {
        DispatchInfo {
            name: "",
            kernel: None,
            program: &self.program,
            listing: &self.listing,
            processor: None,
            entry: None,
            resources: Default::default(),
            diagnostics: &[],
        }
    }
}
