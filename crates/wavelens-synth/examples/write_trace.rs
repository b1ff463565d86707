//! Writes a simulated run of a chosen size, with its true counts, for the benchmarks.
//!
//! `short` is many waves of a few thousand instructions; in `persistent` every wave lasts the whole trace.
//! The counts follow the rules that `WAVELENS_RULES` names.

use std::error::Error;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use wavelens_sqtt::{Generation, Rules};
use wavelens_synth::{Launch, Program, Row, simulate, tiled_matmul};

const USAGE: &str = "usage: write_trace FOLDER MEGABYTES [short|persistent] [gfx9|gfx10|gfx11|gfx12|gfx1250]";

/// A run whose size grows in proportion to `scale`.
fn run(generation: Generation, persistent: bool, scale: u32, rules: Rules) -> (Program, Launch) {
    let launch = Launch {
        workgroups: 4 * if persistent { 1 } else { scale as usize },
        waves_per_workgroup: 4,
        resident_workgroups: 4,
        other_units: 7,
        realtime_period: Some(1 << 16),
        silent_barriers: true,
        keep_records: false,
        rules,
        ..Launch::default()
    };
    (tiled_matmul(generation, if persistent { scale } else { 16 }), launch)
}

fn write_stats(path: &Path, program: &Program, rows: &[Row]) -> io::Result<()> {
    let mut out = BufWriter::new(File::create(path)?);
    writeln!(out, r#""CodeObj","Vaddr","Instruction","Hitcount","Latency","Stall","Idle","Source""#)?;
    let source = wavelens_isa::demangle(&program.name).unwrap_or_default();
    let label = Row { pc: rows[0].pc, text: format!("; {}", program.name), source, ..Row::default() };
    for Row { pc, text, source, hits, latency, stall, idle } in [&label].into_iter().chain(rows) {
        writeln!(out, r#"{},{},"{text}",{hits},{latency},{stall},{idle},"{source}""#, pc.code_object, pc.address)?;
    }
    out.flush()
}

fn main() -> Result<(), Box<dyn Error>> {
    use Generation::{Gfx9, Gfx10, Gfx11, Gfx12, Gfx1250};
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [folder, megabytes, choices @ ..] = &arguments[..] else { return Err(USAGE.into()) };
    let mut generation = Gfx9;
    let mut persistent = false;
    for choice in choices {
        match [Gfx9, Gfx10, Gfx11, Gfx12, Gfx1250].into_iter().find(|known| known.name() == choice) {
            Some(named) => generation = named,
            None if choice == "short" || choice == "persistent" => persistent = choice == "persistent",
            None => return Err(USAGE.into()),
        }
    }
    let folder = Path::new(folder);
    let rules = Rules::from_env()?.unwrap_or_default();

    let trial_scale = if persistent { 256 } else { 16 };
    let (program, launch) = run(generation, persistent, trial_scale, rules);
    let bytes_per_scale = simulate(&program, &launch, &mut io::sink())?.bytes as f64 / f64::from(trial_scale);
    let scale = (megabytes.parse::<f64>()? * 1e6 / bytes_per_scale).ceil().max(1.0) as u32;

    let (program, launch) = run(generation, persistent, scale, rules);
    fs::create_dir_all(folder)?;
    let simulated = simulate(&program, &launch, &mut File::create(folder.join("run_1_shader_engine_0_1.att"))?)?;
    write_stats(&folder.join("stats_ui_output_agent_1_dispatch_1.csv"), &program, &simulated.rows)?;
    let records: i64 = simulated.rows.iter().map(|row| row.hits).sum();
    println!("{} bytes, {} waves, {records} instructions", simulated.bytes, 4 * launch.workgroups);
    Ok(())
}
