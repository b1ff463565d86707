//! The run that `wavelens demo` shows.

use wavelens_sqtt::{Generation, Rules};

use crate::kernels::{SOURCE_NAME, tiled_matmul_loading};
use crate::{Launch, Loading, Program, Row, Simulated, simulate};

/// One simulated dispatch of a tiled matrix multiplication on gfx942.
#[derive(Debug, Clone)]
pub struct Demo {
    /// The kernel's symbol.
    pub symbol: String,
    /// The symbol, demangled.
    pub name: String,
    /// The traces of shader engines 0 and 1.
    pub traces: [Vec<u8>; 2],
    /// Every instruction, with its totals over both engines.
    pub rows: Vec<Row>,
    /// The file that the rows' source lines name.
    pub source_name: &'static str,
    /// Its text, which is invented.
    pub source_text: &'static str,
}

/// The trace of one shader engine, and what happened in it.
fn simulate_engine(program: &Program, seed: u64, rules: Rules) -> (Vec<u8>, Simulated) {
    let launch = Launch {
        workgroups: 6,
        waves_per_workgroup: 4,
        resident_workgroups: 3,
        other_units: 7,
        realtime_period: Some(16_384),
        lds_bytes: 20 << 10,
        keep_records: false,
        seed,
        rules,
        ..Launch::default()
    };
    let mut trace = Vec::new();
    let simulated = simulate(program, &launch, &mut trace).expect("writing to memory cannot fail");
    (trace, simulated)
}

/// Simulates the demo, with the totals that `rules` give.
pub fn demo(rules: Rules, loading: Loading) -> Demo {
    let program = tiled_matmul_loading(Generation::Gfx9, 16, loading);
    let (first_trace, mut first) = simulate_engine(&program, 0, rules);
    let (second_trace, second) = simulate_engine(&program, 1, rules);
    first.add_rows(&second);
    Demo {
        name: wavelens_isa::demangle(&program.name).unwrap_or_default(),
        symbol: program.name,
        traces: [first_trace, second_trace],
        rows: first.rows,
        source_name: SOURCE_NAME,
        source_text: loading.source(),
    }
}
