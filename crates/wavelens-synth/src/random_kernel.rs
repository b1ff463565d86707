//! Random programs and launches, for property tests.

use wavelens_sqtt::{Generation, Rules};

use crate::{Amount, Launch, Program, Random};

const PLAIN: &[&str] = &[
    "v_add_f32_e32 v0, v1, v2",
    "v_fma_f32 v0, v1, v2, v3",
    "v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], a[0:3]",
    "s_add_u32 s0, s1, s2",
    "s_load_dword s0, s[0:1], 0x0",
    "global_load_dword v0, v1, s[0:1]",
    "global_store_dword v0, v1, s[0:1]",
    "buffer_load_dword v0, v1, s[0:3], 0 offen",
    "buffer_store_dword v0, v1, s[0:3], 0 offen",
    "flat_load_dword v0, v[0:1]",
    "ds_read_b32 v0, v1",
    "ds_write_b32 v0, v1",
    "s_cbranch_vccz 0",
    "s_nop 0",
    "s_waitcnt vmcnt(1)",
    "s_waitcnt vmcnt(0) lgkmcnt(0)",
    "s_delay_alu instid0(VALU_DEP_1)",
];

fn mostly_zero(random: &mut Random) -> Amount {
    Amount::between(0, random.pick(&[0, 0, 0, 3, 40, 3000]))
}

fn block(program: &mut Program, random: &mut Random, depth: u32) {
    for _ in 0..=random.below(8) {
        match random.below(if depth < 3 { 20 } else { 16 }) {
            0 if program.generation < Generation::Gfx12 => _ = program.push("s_barrier"),
            0 => {
                for text in ["s_barrier_signal -1", "s_barrier_wait -1", PLAIN[0]] {
                    program.push(text);
                }
            }
            1 => _ = program.marker(random.bits() as u32),
            16 | 17 => _ = program.repeat(Amount::between(1, 5), |body| block(body, random, depth + 1)),
            18 => program.when(Amount::between(0, 2), |body| block(body, random, depth + 1)),
            19 => program.call(|body| block(body, random, depth + 1)),
            _ => {
                let idle = mostly_zero(random);
                let stall = mostly_zero(random);
                let latency = mostly_zero(random);
                program.push(random.pick(PLAIN)).idle(idle).stall(stall).latency(latency);
            }
        }
    }
}

/// A program with all that the simulation can do, and a launch of it.
pub fn random_kernel(generation: Generation, rules: Rules, seed: u64) -> (Program, Launch) {
    let mut random = Random::new(seed);
    let mut program = Program::new(generation, "random");
    program.push(PLAIN[3]);
    for _ in 0..3 {
        block(&mut program, &mut random, 0);
    }
    program.push("s_endpgm").idle(Amount::between(0, 20));
    let launch = Launch {
        workgroups: 1 + random.below(6),
        waves_per_workgroup: 1 + random.below(4),
        resident_workgroups: 1 + random.below(4),
        other_units: random.pick(&[0, 2, 7]),
        realtime_period: random.pick(&[None, Some(1000)]),
        silent_barriers: random.pick(&[false, true]),
        seed,
        rules,
        ..Launch::default()
    };
    (program, launch)
}
