//! The registers that an instruction reads and writes.

use std::fmt;

use super::{Access, Class, Text, memory};

/// Where a register is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum File {
    Vector,
    Accumulator,
    Scalar,
    Vcc,
    Exec,
    M0,
}

/// One or more neighbouring registers. It displays as in assembly: `v4`, `s[0:3]`, `exec`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Registers {
    file: File,
    first: u16,
    last: u16,
}

impl Registers {
    const fn special(file: File) -> Self {
        Self { file, first: 0, last: 0 }
    }

    /// Whether the two have a register in common.
    pub fn overlaps(self, other: Self) -> bool {
        self.file == other.file && self.first <= other.last && other.first <= self.last
    }

    /// Whether it is the execution mask.
    pub fn is_exec(self) -> bool {
        self.file == File::Exec
    }

    /// Reads an operand such as `v[4:7]`, `-|v1|` or `sext(s2)`.
    fn parse(operand: &str) -> Option<Self> {
        let word = operand.split_whitespace().next()?;
        let inner = word.rsplit('(').next()?.trim_start_matches(['-', '|', '[']).trim_end_matches([')', '|', ']']);
        // `.l` and `.h` name a half.
        let name = inner.split('.').next()?;
        match name {
            "vcc" | "vcc_lo" | "vcc_hi" => return Some(Self::special(File::Vcc)),
            "exec" | "exec_lo" | "exec_hi" => return Some(Self::special(File::Exec)),
            "m0" => return Some(Self::special(File::M0)),
            _ => {}
        }
        let file = match name.chars().next()? {
            'v' => File::Vector,
            'a' => File::Accumulator,
            's' => File::Scalar,
            _ => return None,
        };
        let numbers = name[1..].trim_start_matches('[');
        let (first, last) = numbers.split_once(':').unwrap_or((numbers, numbers));
        Some(Self { file, first: first.parse().ok()?, last: last.parse().ok()? })
    }
}

impl fmt::Display for Registers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let letter = match self.file {
            File::Vector => 'v',
            File::Accumulator => 'a',
            File::Scalar => 's',
            File::Vcc => return f.write_str("vcc"),
            File::Exec => return f.write_str("exec"),
            File::M0 => return f.write_str("m0"),
        };
        if self.first == self.last {
            write!(f, "{letter}{}", self.first)
        } else {
            write!(f, "{letter}[{}:{}]", self.first, self.last)
        }
    }
}

/// What an instruction does with registers. The scalar condition code is left out.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct RegisterUse {
    /// Its sources. A destination that it also reads, as `v_fmac_f32` does, is listed only as written.
    pub reads: Vec<Registers>,
    /// Its destinations.
    pub writes: Vec<Registers>,
}

/// These, or what follows them, reach registers that their text does not name.
const INDEXED: &[&str] = &["v_movrel", "s_movrel", "v_swaprel", "s_set_gpr_idx", "s_set_vgpr_msb"];
const NO_DESTINATION: &[&str] = &["s_cmp", "s_bitcmp", "s_setreg", "s_store", "s_buffer_store", "s_scratch_store"];
#[rustfmt::skip]
const TWO_DESTINATIONS: &[&str] = &[
    "v_add_co", "v_sub_co", "v_subrev_co", "v_addc", "v_subb", "v_div_scale", "v_mad_u64", "v_mad_i64", "v_mad_co",
    "v_swap", "v_permlane16_swap", "v_permlane32_swap",
];

impl RegisterUse {
    /// Reads LLVM's text of an instruction. `None` if the text does not tell, as for a call or an indexed move.
    pub fn parse(text: &str) -> Option<Self> {
        let mut registers = Self::default();
        // A dual instruction is two.
        for half in text.split("::") {
            registers.add(Text::new(half))?;
        }
        Some(registers)
    }

    /// The first of `registers` that it reads or writes.
    pub fn touches(&self, registers: &[Registers]) -> Option<Registers> {
        first_shared(registers, &self.reads).or_else(|| self.changes(registers))
    }

    /// The first of `registers` that it writes.
    pub fn changes(&self, registers: &[Registers]) -> Option<Registers> {
        first_shared(registers, &self.writes)
    }

    fn add(&mut self, text: Text<'_>) -> Option<()> {
        let class = text.class();
        if text.starts(INDEXED) || class == Class::Branch && text.branch().call {
            return None;
        }
        let destinations = destinations(text, class);
        for (position, operand) in text.operands.split(',').enumerate() {
            let list = if position < destinations { &mut self.writes } else { &mut self.reads };
            list.extend(Registers::parse(operand));
        }
        if matches!(class, Class::Matrix | Class::Valu | Class::VectorLoad | Class::VectorStore | Class::Lds) {
            self.reads.push(Registers::special(File::Exec));
        }
        if text.starts(&["v_cmpx"]) || text.mnemonic.contains("saveexec") || text.mnemonic.contains("wrexec") {
            self.writes.push(Registers::special(File::Exec));
        }
        if memory::goes_to_lds(text) {
            self.reads.push(Registers::special(File::M0));
        }
        Some(())
    }
}

fn first_shared(wanted: &[Registers], own: &[Registers]) -> Option<Registers> {
    wanted.iter().copied().find(|registers| own.iter().any(|other| other.overlaps(*registers)))
}

/// How many of the first operands are written.
fn destinations(text: Text<'_>, class: Class) -> usize {
    match class {
        Class::Valu if text.starts(TWO_DESTINATIONS) => 2,
        Class::Matrix | Class::Valu => 1,
        Class::Salu | Class::ScalarMemory => usize::from(!text.starts(NO_DESTINATION)),
        Class::VectorLoad => usize::from(!memory::goes_to_lds(text) && !text.mnemonic.contains("_prefetch")),
        Class::Lds => usize::from(Access::of(text).is_some_and(|access| !access.is_store)),
        Class::Other => usize::from(text.starts(&["s_sendmsg_rtn", "s_get_barrier"])),
        Class::VectorStore | Class::Branch | Class::Barrier | Class::Wait | Class::Delay => 0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spelled(registers: &[Registers]) -> String {
        registers.iter().map(Registers::to_string).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn destinations_come_first_and_stores_have_none() {
        for (text, writes, reads) in [
            ("v_fma_f32 v1, -|v2|, s4, 1.0", "v1", "v2 s4 exec"),
            ("v_add_co_u32_e32 v0, vcc, s2, v0", "v0 vcc", "s2 v0 exec"),
            ("v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], a[0:3]", "a[0:3]", "v[0:1] v[2:3] a[0:3] exec"),
            ("v_dual_mov_b32 v0, s1 :: v_dual_add_f32 v3, v4, v5", "v0 v3", "s1 exec v4 v5 exec"),
            ("v_add_f16_e32 v1.l, v2.h, neg(v3.l)", "v1", "v2 v3 exec"),
            ("global_load_dwordx4 v[8:11], v4, s[4:5] offset:16", "v[8:11]", "v4 s[4:5] exec"),
            ("buffer_load_dwordx4 v64, s[16:19], 0 offen sc0 lds", "", "v64 s[16:19] exec m0"),
            ("global_load_lds_dword v[2:3], off", "", "v[2:3] exec m0"),
            ("global_store_dword v[0:1], v2, off", "", "v[0:1] v2 exec"),
            ("ds_read2_b64 v[4:7], v1 offset1:8", "v[4:7]", "v1 exec"),
            ("ds_write_b32 v1, v2", "", "v1 v2 exec"),
            ("ds_add_rtn_u32 v0, v1, v2", "v0", "v1 v2 exec"),
            ("s_and_saveexec_b64 s[2:3], vcc", "s[2:3] exec", "vcc"),
            ("s_cmp_lt_i32 s12, s10", "", "s12 s10"),
            ("s_mov_b32 m0, s35", "m0", "s35"),
            ("s_waitcnt vmcnt(0)", "", ""),
        ] {
            let registers = RegisterUse::parse(text).unwrap();
            assert_eq!([spelled(&registers.writes), spelled(&registers.reads)], [writes, reads], "{text}");
        }
    }

    #[test]
    fn calls_and_indexed_moves_do_not_tell() {
        assert_eq!(RegisterUse::parse("s_swappc_b64 s[30:31], s[4:5]"), None);
        assert_eq!(RegisterUse::parse("v_movrels_b32_e32 v0, v1"), None);
    }
}
