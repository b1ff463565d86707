//! Any bytes decode without a panic, and to the same records by the tuned paths as by the plain ones.
#![no_main]

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::ControlFlow;

use wavelens_analysis::tally::{DispatchTally, Tally};
use wavelens_sqtt::{Batch, Ending, InstructionSource, Options, Parser, Pc, Pool, Rules, Sink};

/// One line of each class that the stitcher knows.
const LINES: [&str; 16] = [
    "v_add_f32 v0, v0, v0",
    "v_add_f32 v1, v1, v1",
    "v_mfma_scale_f32",
    "v_mov_b64 v[0:1], 0",
    "s_add_u32 s0, s0, s0",
    "s_load_dword s0",
    "global_load_dword v0",
    "flat_load_dword v0",
    "ds_read_b32 v0",
    "s_waitcnt vmcnt(0)",
    "s_barrier",
    "s_barrier_wait -1",
    "s_delay_alu 0",
    "s_cbranch_scc0 65531",
    "s_branch 3",
    "s_setpc_b64 s[0:1]",
];

/// A program that repeats after 16 lines, each chosen by four bits.
struct Program(u64);

impl InstructionSource for Program {
    fn instruction(&mut self, pc: Pc) -> Option<(&[u8], u64)> {
        if pc.address % 1024 >= 1000 {
            return None;
        }
        let choice = (self.0 >> (pc.address & 60)) as usize % LINES.len();
        Some((LINES[choice].as_bytes(), 4))
    }
}

#[derive(Default)]
struct Digest {
    hasher: DefaultHasher,
    tally: Tally,
}

impl Sink for Digest {
    fn accept(&mut self, batch: Batch<'_>) -> ControlFlow<()> {
        if let Batch::Wave(wave) = batch {
            format!("{:?}", wave.header).hash(&mut self.hasher);
            for span in wave.timeline {
                (span.state.0, span.duration).hash(&mut self.hasher);
            }
            for (record, pc) in wave.instructions() {
                (record.category(), record.time, record.stall(), record.duration, pc).hash(&mut self.hasher);
            }
        } else {
            format!("{batch:?}").hash(&mut self.hasher);
        }
        self.tally.accept(batch)
    }
}

/// Whether the trace was whole, unless it was refused, and a hash of its records.
fn decode(mut trace: &[u8], mut program: Program, options: Options) -> (Option<bool>, u64) {
    let pool = Pool::new();
    let mut digest = Digest::default();
    let report = Parser::new(options, &pool).decode(&mut trace, &mut program, &mut digest);
    DispatchTally::of(&[&digest.tally]);
    (report.ok().map(|report| report.ending == Ending::Whole), digest.hasher.finish())
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    // The settings come last, so that a real trace with anything appended is a seed.
    let Some((trace, [program @ .., window, rules])) = input.split_last_chunk::<10>() else { return };
    let program = u64::from_le_bytes(*program);
    let rules = if rules % 2 == 0 { Rules::V0_2 } else { Rules::V0_1 };
    let extra_threads = usize::from(window % 4 == 0);
    let tuned = Options { rules, window: Some(1 + 16 * usize::from(*window)), extra_threads, ..Options::default() };
    let plain = Options { rules, plain: true, ..Options::default() };
    assert_eq!(decode(trace, Program(program), tuned), decode(trace, Program(program), plain));
});
