//! Running a program on one shader engine.

mod counters;
mod encoder;
mod machine;
mod tally;

use std::io::{self, Write};

use wavelens_sqtt::{Cycles, Load, Pc, Realtime, Record, Rules, ShaderData};

use crate::Program;
use crate::tokens::Place;

/// Where every simulated program's code object lies.
pub const LOAD: Load = Load { code_object: 1, base: 0x7f3a_5c40_0000, size: 1 << 24 };

/// How a program is run and traced.
#[derive(Debug, Clone)]
pub struct Launch {
    /// The workgroups that the traced compute unit runs. By default 1.
    pub workgroups: usize,
    /// By default 1.
    pub waves_per_workgroup: usize,
    /// How many workgroups run at a time, in up to 40 waves on gfx9 and 16 later. By default 1.
    pub resident_workgroups: usize,
    /// Up to 7 other compute units that run as many waves, each a little later. Only their occupancy is traced.
    pub other_units: u8,
    /// Whether the trace announces [`LOAD`], as by default. The answers give PCs as if it did.
    pub code_object_markers: bool,
    /// Cycles between readings of the realtime clock, at least 100. By default there are none.
    pub realtime_period: Option<u32>,
    /// On gfx12, whether `s_barrier_wait` leaves no token, as on real GPUs. By default it leaves one.
    pub silent_barriers: bool,
    /// The dispatch's vector registers, a multiple of 8. By default 64.
    pub vgprs: u32,
    /// The dispatch's LDS for each workgroup, a multiple of 1,024. By default 0.
    pub lds_bytes: u32,
    /// Fixes every [`crate::Amount`] that is drawn.
    pub seed: u64,
    /// Whose way of recording barriers and wave ends the answers follow. The trace is the same under both.
    pub rules: Rules,
    /// Whether the answers hold every record, as by default, or only [`Simulated::rows`].
    pub keep_records: bool,
}

impl Default for Launch {
    fn default() -> Self {
        Self {
            workgroups: 1,
            waves_per_workgroup: 1,
            resident_workgroups: 1,
            other_units: 0,
            code_object_markers: true,
            realtime_period: None,
            silent_barriers: false,
            vgprs: 64,
            lds_bytes: 0,
            seed: 0,
            rules: Rules::default(),
            keep_records: true,
        }
    }
}

/// An instruction with its totals over all waves: a row of a stats file.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Row {
    /// Where it is.
    pub pc: Pc,
    /// In LLVM's syntax.
    pub text: String,
    /// Its source line, or nothing.
    pub source: String,
    /// Its records.
    pub hits: i64,
    /// The sum of their durations.
    pub latency: Cycles,
    /// The sum of their stalls.
    pub stall: Cycles,
    /// The sum of the gaps before them.
    pub idle: Cycles,
}

/// A wave of the traced compute unit, as a decoder should report it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct SimulatedWave {
    /// Where it ran.
    pub place: Place,
    /// Its workgroup, counted from 0 in the order of launch.
    pub workgroup: usize,
    /// Its number in the workgroup.
    pub number: usize,
    /// When it started.
    pub begin: Cycles,
    /// When it ended.
    pub end: Cycles,
    /// What it executed.
    pub instructions: Vec<(Record, Pc)>,
}

/// What happened in a simulation.
#[derive(Debug, Clone, Default)]
pub struct Simulated {
    /// Every line of the program, in order.
    pub rows: Vec<Row>,
    /// The traced waves, in the order that they ended.
    pub waves: Vec<SimulatedWave>,
    /// When and where a wave of any compute unit started (`true`) or ended.
    pub occupancy: Vec<(Cycles, Place, bool)>,
    /// What [`Program::marker`] wrote.
    pub shader_data: Vec<ShaderData>,
    /// The readings of a realtime clock of 100 MHz, against a shader clock of 2 GHz.
    pub realtime: Vec<Realtime>,
    /// The length of the trace.
    pub bytes: u64,
}

impl Simulated {
    /// Adds the totals of another engine that ran the same program.
    pub fn add_rows(&mut self, other: &Self) {
        for (row, more) in self.rows.iter_mut().zip(&other.rows) {
            row.hits += more.hits;
            row.latency += more.latency;
            row.stall += more.stall;
            row.idle += more.idle;
        }
    }
}

/// Runs `program`, and writes its trace to `out` in large pieces as it goes.
pub fn simulate(program: &Program, launch: &Launch, out: &mut dyn Write) -> io::Result<Simulated> {
    machine::Machine::new(program, launch).run(out)
}
