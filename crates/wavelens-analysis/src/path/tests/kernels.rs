//! Kernels of different shapes, as data that a test can edit.

use wavelens_sqtt::Generation;
use wavelens_synth::{Amount, Launch, Program, Random};

#[derive(Debug, Clone, Copy)]
pub struct Op {
    pub text: &'static str,
    /// The least and the most.
    pub latency: [u32; 2],
    pub busy: u32,
}

const fn op(text: &'static str, latency: [u32; 2], busy: u32) -> Op {
    Op { text, latency, busy }
}

const fn plain(text: &'static str) -> Op {
    op(text, [0, 0], 1)
}

const LOAD: Op = op("global_load_dwordx4 v[4:7], v0, s[0:1]", [600, 900], 16);
const CACHED_LOAD: Op = op("buffer_load_dword v8, v0, s[4:7], 0 offen", [160, 240], 4);
const STORE: Op = op("global_store_dwordx4 v0, v[4:7], s[2:3]", [300, 400], 32);
const READ: Op = op("ds_read_b128 v[12:15], v1", [64, 120], 8);
const CONFLICTING_READ: Op = op("ds_read_b128 v[12:15], v1", [128, 160], 64);
const WRITE: Op = op("ds_write_b128 v1, v[4:7]", [64, 96], 16);
const SCALAR_LOAD: Op = op("s_load_dwordx4 s[8:11], s[0:1], 0x0", [100, 400], 1);
const MATRIX: Op = op("v_mfma_f32_16x16x16_f16 a[0:3], v[12:13], v[14:15], a[0:3]", [0, 0], 16);
const ADD: Op = plain("v_add_f32_e32 v2, v2, v4");
const COUNT: Op = plain("s_add_u32 s12, s12, 1");
const BARRIER: Op = plain("s_barrier");
const LOADED: Op = plain("s_waitcnt vmcnt(0)");
const ALL_BUT_TWO_LOADED: Op = plain("s_waitcnt vmcnt(2)");
const READY: Op = plain("s_waitcnt lgkmcnt(0)");

/// So many of each instruction, in order.
type Block = &'static [(usize, Op)];

#[derive(Debug, Clone, Copy)]
pub struct Kernel<'a> {
    pub name: &'static str,
    generation: Generation,
    /// The waves of a workgroup, the workgroups at a time, and all workgroups.
    pub shape: [usize; 3],
    prologue: Block,
    trips: u32,
    body: &'a [(usize, Op)],
    epilogue: Block,
}

const BASE: Kernel = Kernel {
    name: "",
    generation: Generation::Gfx9,
    shape: [4, 1, 2],
    prologue: &[(1, SCALAR_LOAD), (1, READY), (8, ADD)],
    trips: 24,
    body: &[],
    epilogue: &[(4, ADD), (2, STORE)],
};

#[rustfmt::skip]
const STAGED_GEMM: Block = &[
    (4, LOAD), (1, LOADED), (4, WRITE), (1, READY), (1, BARRIER),
    (6, READ), (1, READY), (16, MATRIX), (6, READ), (1, READY), (16, MATRIX), (12, ADD), (4, COUNT), (1, BARRIER),
];
#[rustfmt::skip]
const PREFETCHING_GEMM: Block = &[
    (4, LOAD), (8, READ), (1, READY), (24, MATRIX), (16, ADD), (1, BARRIER),
    (1, LOADED), (4, WRITE), (1, READY), (1, BARRIER),
];

#[rustfmt::skip]
pub const KERNELS: &[Kernel] = &[
    Kernel { name: "pointer chase", shape: [1, 1, 2], body: &[(1, LOAD), (1, LOADED), (20, ADD), (6, COUNT)], ..BASE },
    Kernel { name: "copy", shape: [4, 8, 48], trips: 2, body: &[(4, LOAD), (1, LOADED), (8, ADD), (4, STORE)], ..BASE },
    Kernel { name: "arithmetic", shape: [4, 6, 18], trips: 8, body: &[(1, LOAD), (1, LOADED), (120, ADD), (4, COUNT)], ..BASE },
    Kernel { name: "balanced", shape: [4, 3, 9], trips: 12, body: &[(2, LOAD), (1, LOADED), (80, ADD), (10, COUNT)], ..BASE },
    Kernel {
        name: "pipelined stream", shape: [4, 2, 4],
        prologue: &[(2, LOAD)], body: &[(2, LOAD), (1, ALL_BUT_TWO_LOADED), (30, ADD), (4, COUNT)], ..BASE
    },
    Kernel { name: "staged GEMM, one workgroup", shape: [8, 1, 2], trips: 12, body: STAGED_GEMM, ..BASE },
    Kernel { name: "staged GEMM, three workgroups", shape: [4, 3, 9], trips: 12, body: STAGED_GEMM, ..BASE },
    Kernel { name: "prefetching GEMM", shape: [8, 1, 2], trips: 16, body: PREFETCHING_GEMM, ..BASE },
    Kernel {
        name: "saturated matrix unit", shape: [4, 4, 8], trips: 12,
        body: &[(4, READ), (1, READY), (32, MATRIX), (4, COUNT)], ..BASE
    },
    Kernel {
        name: "bank conflicts", shape: [8, 1, 3], trips: 12,
        body: &[(8, CONFLICTING_READ), (1, READY), (8, MATRIX), (10, ADD), (1, BARRIER)], ..BASE
    },
    Kernel {
        name: "reduction", shape: [4, 2, 12], prologue: &[(4, LOAD), (1, LOADED), (16, ADD)], trips: 6,
        body: &[(1, WRITE), (1, READY), (1, BARRIER), (2, READ), (1, READY), (4, ADD), (4, COUNT)], ..BASE
    },
    Kernel {
        name: "gather", shape: [2, 4, 16], trips: 10,
        body: &[(1, SCALAR_LOAD), (1, READY), (12, COUNT), (1, CACHED_LOAD), (1, LOADED), (6, ADD), (1, LOAD), (1, LOADED), (10, ADD)],
        ..BASE
    },
    Kernel {
        name: "attention", shape: [4, 2, 4], trips: 12,
        body: &[(2, LOAD), (4, READ), (1, READY), (16, MATRIX), (90, ADD), (16, MATRIX), (1, LOADED), (2, WRITE), (1, READY), (1, BARRIER)],
        ..BASE
    },
    Kernel {
        name: "stream on gfx11", generation: Generation::Gfx11, shape: [2, 2, 6], trips: 12,
        body: &[(2, LOAD), (1, LOADED), (100, ADD), (2, READ), (1, READY), (20, COUNT)], ..BASE
    },
];

/// What the loops of kernels are made of.
#[rustfmt::skip]
const PHASES: &[Block] = &[
    &[(2, LOAD), (1, LOADED)], &[(4, LOAD), (1, ALL_BUT_TWO_LOADED)], &[(1, CACHED_LOAD), (1, LOADED)],
    &[(4, READ), (1, READY)], &[(2, CONFLICTING_READ), (1, READY)], &[(2, WRITE), (1, READY), (1, BARRIER)],
    &[(8, MATRIX)], &[(20, MATRIX)], &[(10, ADD)], &[(40, ADD)], &[(8, COUNT)], &[(1, SCALAR_LOAD), (1, READY)],
    &[(1, STORE)], &[(1, BARRIER)],
];

/// The body of a loop, drawn at random.
pub fn draw_body(random: &mut Random) -> Vec<(usize, Op)> {
    (0..3 + random.below(4)).flat_map(|_| random.pick(PHASES)).copied().collect()
}

impl<'a> Kernel<'a> {
    /// A kernel around `body`, with a launch that is drawn at random.
    pub fn draw(body: &'a [(usize, Op)], random: &mut Random) -> Self {
        let resident = 1 + random.below(4);
        Self { name: "drawn", shape: [random.pick(&[2, 4, 4, 8]), resident, 2 * resident], trips: 10, body, ..BASE }
    }

    /// The kernel with each instruction as `edit` makes it, or without those of which it makes nothing.
    pub fn program(&self, edit: impl Fn(Op) -> Option<Op>) -> Program {
        let mut program = Program::new(self.generation, "kernel");
        program.push("s_mov_b32 s12, 0");
        append(&mut program, self.prologue, &edit);
        program.repeat(self.trips, |body| append(body, self.body, &edit));
        append(&mut program, self.epilogue, &edit);
        program.push("s_endpgm");
        program
    }

    pub fn launch(&self) -> Launch {
        let [waves_per_workgroup, resident_workgroups, workgroups] = self.shape;
        Launch { waves_per_workgroup, resident_workgroups, workgroups, ..Launch::default() }
    }
}

fn append(program: &mut Program, block: &[(usize, Op)], edit: &impl Fn(Op) -> Option<Op>) {
    for &(count, op) in block {
        let Some(Op { text, latency: [least, most], busy }) = edit(op) else { continue };
        for _ in 0..count {
            program.push(text).latency(Amount::between(least, most)).busy(busy);
        }
    }
}
