//! A tiled matrix multiplication in each generation's instructions. It looks like compiled code but computes nothing.

use wavelens_sqtt::Generation;

use crate::{Amount, Program};

/// The name of the invented source file.
pub(crate) const SOURCE_NAME: &str = "tiled_matmul.hip";

/// When the kernel loads a pair of tiles.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Loading {
    /// Just before it needs them.
    InTurn,
    /// While it multiplies the pair before.
    Ahead,
}

impl Loading {
    /// The text of the invented source file.
    pub(crate) fn source(self) -> &'static str {
        match self {
            Self::InTurn => include_str!("tiled_matmul.hip"),
            Self::Ahead => include_str!("tiled_matmul_ahead.hip"),
        }
    }
}

/// How a generation spells the instructions that differ.
struct Dialect {
    scalar_load: &'static str,
    global_load: &'static str,
    global_store: &'static str,
    lds_write: &'static str,
    lds_read: &'static str,
    add: &'static str,
    matrix: &'static str,
    barrier: &'static [&'static str],
    /// Waits for scalar loads, vector loads and LDS, with `#` for the count.
    waits: [&'static str; 3],
}

const GFX9: Dialect = Dialect {
    scalar_load: "s_load_dwordx4",
    global_load: "global_load_dwordx4",
    global_store: "global_store_dwordx4",
    lds_write: "ds_write_b128",
    lds_read: "ds_read_b128",
    add: "v_add_u32_e32",
    matrix: "v_mfma_f32_16x16x16_f16",
    barrier: &["s_barrier"],
    waits: ["s_waitcnt lgkmcnt(#)", "s_waitcnt vmcnt(#)", "s_waitcnt lgkmcnt(#)"],
};
const GFX10: Dialect = Dialect { add: "v_add_nc_u32_e32", matrix: "v_dot2_f32_f16", ..GFX9 };
const GFX11: Dialect = Dialect {
    scalar_load: "s_load_b128",
    global_load: "global_load_b128",
    global_store: "global_store_b128",
    lds_write: "ds_store_b128",
    lds_read: "ds_load_b128",
    matrix: "v_wmma_f32_16x16x16_f16",
    ..GFX10
};
const GFX12: Dialect = Dialect {
    barrier: &["s_barrier_signal -1", "s_barrier_wait -1"],
    waits: ["s_wait_kmcnt 0x#", "s_wait_loadcnt 0x#", "s_wait_dscnt 0x#"],
    ..GFX11
};

/// The loads of one matrix's tile.
struct TileLoad {
    statement: &'static str,
    /// The registers that hold the matrix's address.
    base: &'static str,
    latency: Amount,
}

fn quad(first: u32) -> String {
    format!("v[{first}:{}]", first + 3)
}

/// Writes one variant of the kernel in one generation's instructions.
struct Writer {
    dialect: Dialect,
    loading: Loading,
}

impl Writer {
    /// Attributes the next instructions to the line of the source that holds `statement`.
    fn at<'p>(&self, program: &'p mut Program, statement: &str) -> &'p mut Program {
        let index = self.loading.source().lines().position(|line| line.contains(statement)).unwrap_or_default();
        program.source(&format!("{SOURCE_NAME}:{}", index + 1))
    }

    fn wait(&self, program: &mut Program, counter: usize, left: u32) {
        program.push(&self.dialect.waits[counter].replace('#', &left.to_string()));
    }

    fn synchronise(&self, program: &mut Program) {
        for text in self.dialect.barrier {
            program.push(text);
        }
    }

    fn prologue(&self, program: &mut Program) {
        self.at(program, "__global__");
        program.push(&format!("{} s[4:7], s[0:1], 0x0", self.dialect.scalar_load)).idle(Amount::between(20, 90));
        program.push(&format!("{} s[8:11], s[0:1], 0x10", self.dialect.scalar_load)).latency(Amount::between(120, 420));
        self.at(program, "const int row").push("v_lshrrev_b32_e32 v1, 3, v0");
        program.push("s_lshl_b32 s2, s2, 6");
        program.push(&format!("{} v1, s2, v1", self.dialect.add));
        self.at(program, "const int column").push("v_and_b32_e32 v2, 7, v0");
        program.push("v_lshlrev_b32_e32 v2, 4, v2");
        self.wait(program, 0, 0);
        program.push("v_mul_lo_u32 v3, v1, s10").busy(16);
        self.at(program, "float4 sum");
        for register in 48..64 {
            program.push(&format!("v_mov_b32_e32 v{register}, 0"));
        }
    }

    /// Loads two tiles, by these statements. The reads of B are strided, and miss the cache.
    fn load_tiles(&self, program: &mut Program, statements: [&'static str; 2]) {
        let tiles = [
            TileLoad { statement: statements[0], base: "s[4:5]", latency: Amount::between(260, 420) },
            TileLoad { statement: statements[1], base: "s[6:7]", latency: Amount::between(700, 1500) },
        ];
        for (tile, TileLoad { statement, base, latency }) in (0..).zip(tiles) {
            self.at(program, statement).push(&format!("{} v{}, s12, v3", self.dialect.add, 4 + tile));
            for (half, offset) in (0..).zip(["", " offset:2048"]) {
                let text = format!(
                    "{} {}, v{}, {base}{offset}",
                    self.dialect.global_load,
                    quad(8 + 8 * tile + 4 * half),
                    4 + tile
                );
                program.push(&text).latency(latency).busy(16);
            }
        }
    }

    /// Copies them to LDS.
    fn stage_tiles(&self, program: &mut Program) {
        for (part, statement) in (0..).zip(["= a0", "= a0", "= b0", "= b0"]) {
            self.wait(self.at(program, statement), 1, 3 - part);
            let text = format!("{} v2, {} offset:{}", self.dialect.lds_write, quad(8 + 4 * part), 4096 * (part + 1));
            program.push(&text).busy(20).stall(Amount::between(0, 4 + 12 * (part / 2)));
        }
        self.wait(self.at(program, "// tiles are whole"), 2, 0);
        self.synchronise(program);
    }

    fn multiply_tiles(&self, program: &mut Program) {
        self.at(program, "for (int step").push("s_mov_b32 s13, 0");
        program.repeat(4, |program| {
            self.at(program, "half8 a =").push(&format!("{} v6, s13, v2", self.dialect.add));
            for (part, statement) in (0..).zip(["half8 a =", "half8 b =", "half8 b ="]) {
                let text =
                    format!("{} {}, v6 offset:{}", self.dialect.lds_read, quad(24 + 4 * part), 4096 * (part + 1));
                self.at(program, statement).push(&text).latency(Amount::between(56, 96)).busy(8);
            }
            for product in 0..8 {
                self.at(program, "mfma");
                if product % 4 == 0 {
                    self.wait(program, 2, 1 - product / 4);
                }
                let sum = quad(48 + 4 * (product % 4));
                let a = 24 + 2 * (product % 2);
                let b = 28 + 2 * (product / 2);
                program.push(&format!("{} {sum}, v[{a}:{}], v[{b}:{}], {sum}", self.dialect.matrix, a + 1, b + 1));
            }
            self.at(program, "for (int step").push("s_add_i32 s13, s13, 32");
            program.push("s_cmpk_lt_u32 s13, 0x80");
        });
        self.synchronise(self.at(program, "// tiles are free"));
    }
}

/// The kernel of the demo, with `tiles` trips of its outer loop. Its timing is random, as memory's is.
pub fn tiled_matmul(generation: Generation, tiles: u32) -> Program {
    tiled_matmul_loading(generation, tiles, Loading::InTurn)
}

pub(crate) fn tiled_matmul_loading(generation: Generation, tiles: u32, loading: Loading) -> Program {
    const FIRST_LOADS: [&str; 2] = ["half8 a0", "half8 b0"];
    let dialect = match generation {
        Generation::Gfx9 => GFX9,
        Generation::Gfx10 => GFX10,
        Generation::Gfx11 => GFX11,
        Generation::Gfx12 | Generation::Gfx1250 => GFX12,
    };
    let mut program = Program::new(generation, "_Z12tiled_matmulPKDF16_S0_Pfi");
    let writer = Writer { dialect, loading };
    writer.prologue(&mut program);
    if loading == Loading::Ahead {
        writer.load_tiles(&mut program, FIRST_LOADS);
    }
    writer.at(&mut program, "for (int k").push("s_mov_b32 s12, 0");
    program.repeat(tiles, |program| {
        if loading == Loading::InTurn {
            writer.load_tiles(program, FIRST_LOADS);
        }
        writer.stage_tiles(program);
        if loading == Loading::Ahead {
            writer.load_tiles(program, ["a0 = load(A, row, next", "b0 = load(B, next"]);
        }
        writer.multiply_tiles(program);
        writer.at(program, "for (int k").push("s_addk_i32 s12, 0x80");
        program.push("s_cmp_lt_i32 s12, s10");
    });
    writer.at(&mut program, "= sum[").push("v_lshlrev_b32_e32 v3, 2, v3");
    for part in 0..4 {
        program
            .push(&format!(
                "{} v3, {}, s[8:9] offset:{}",
                writer.dialect.global_store,
                quad(48 + 4 * part),
                16 * part + 16
            ))
            .busy(32);
    }
    writer.at(&mut program, "} // tiled_matmul").push("s_endpgm");
    program
}
