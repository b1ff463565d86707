//! Writes the simulated runs that the browser's tests open, each in a folder of its own.
//!
//!     cargo run -p wavelens --example browser_runs -- FOLDER

#[path = "../tests/it/report/marked.rs"]
mod marked;

use std::path::PathBuf;

use wavelens::trace::Generation;
use wavelens_synth::{Amount, Launch, Program};

use crate::marked::{marked_kernel, write_dispatch, write_run};

/// Four waves load, wait and meet at a barrier, ten times. Quicker loads are other instructions.
fn loading(name: &str, latency: u32) -> Program {
    let mut program = Program::new(Generation::Gfx9, name);
    program.repeat(10, |body| {
        let load = if latency > 2000 { "flat_load_dword v1, v[2:3]" } else { "global_load_dword v1, v0, s[0:1]" };
        body.push(load).latency(latency);
        body.push("s_waitcnt vmcnt(0)");
        body.push("s_barrier");
        body.push("v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[2:3], v[4:7]");
    });
    program.push("s_endpgm");
    program
}

/// More instructions than a page holds singly. Halfway, the last wave's `v_mul_f32` stalls for 12 cycles, among longer ones.
fn long_kernel() -> Program {
    let mut program = Program::new(Generation::Gfx9, "long");
    for has_product in [true, false] {
        program.repeat(30_000, |body| {
            body.push("v_add_f32_e32 v1, v1, v2");
            body.push("v_add_f32_e32 v3, v3, v2");
        });
        if has_product {
            program.push("ds_write_b32 v0, v1").stall(100);
            program.push("v_mul_f32_e32 v1, v1, v2").stall(Amount::from(0).for_wave(3, 12));
            program.push("ds_write_b32 v0, v1").stall(100);
        }
    }
    program.push("s_endpgm");
    program
}

/// The loop's head leaves no token.
fn tokenless_head() -> Program {
    let mut program = Program::new(Generation::Gfx11, "tokenless");
    program.push("s_mov_b32 s0, 0");
    program.repeat(25, |body| {
        body.push("s_delay_alu instid0(VALU_DEP_1)");
        body.push("v_add_f32_e32 v1, v1, v2").stall(20);
    });
    program.push("s_endpgm");
    program
}

fn main() {
    let folder = PathBuf::from(std::env::args_os().nth(1).expect("usage: browser_runs FOLDER"));
    write_run(&folder.join("marked"), &marked_kernel(5), Some(500));
    let launch = Launch { waves_per_workgroup: 4, ..Launch::default() };
    for (side, latency) in [("before", 4000), ("after", 2000)] {
        write_dispatch(&folder.join(side), 1, &loading("gather(float*)", latency), &launch);
        write_dispatch(&folder.join(side), 2, &loading("scatter(float*)", 1000), &launch);
    }
    write_dispatch(&folder.join("tokenless"), 1, &tokenless_head(), &Launch::default());
    write_dispatch(&folder.join("long"), 1, &long_kernel(), &launch);
}
