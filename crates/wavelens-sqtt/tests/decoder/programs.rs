//! Random runs.

use wavelens_sqtt::{Generation, Rules};
use wavelens_synth::{Program, Simulated, random_kernel, simulate};

/// A program with all that the simulation can do, its trace, and the right answers.
pub fn random_run(generation: Generation, rules: Rules, seed: u64) -> (Program, Vec<u8>, Simulated) {
    let (program, launch) = random_kernel(generation, rules, seed);
    let mut trace = Vec::new();
    let simulated = simulate(&program, &launch, &mut trace).unwrap();
    (program, trace, simulated)
}
