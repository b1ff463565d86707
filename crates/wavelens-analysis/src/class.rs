//! The groups that instructions' cycles are added up in.

use std::fmt;

use wavelens_core::Listing;
use wavelens_isa::{Class, Counter, Instruction};
use wavelens_sqtt::Generation;

/// An instruction class, with waits told apart by their counters. It displays and serializes as its name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema), schemars(with = "String"))]
pub struct Group {
    /// The kind of work.
    pub class: Class,
    /// For a wait, a bit for each counter that it names.
    counters: u16,
}

impl Group {
    /// The group of an instruction.
    pub fn of(instruction: &Instruction) -> Self {
        let counters = instruction.waits().fold(0, |bits, (counter, _)| bits | 1 << counter as u16);
        Self { class: instruction.class, counters }
    }
}

impl fmt::Display for Group {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.class {
            Class::Matrix => "matrix",
            Class::Valu => "VALU",
            Class::Salu => "SALU",
            Class::VectorLoad => "vector load",
            Class::VectorStore => "vector store",
            Class::Lds => "LDS",
            Class::ScalarMemory => "scalar memory",
            Class::Branch => "branch",
            Class::Barrier => "barrier",
            Class::Wait => "wait",
            Class::Delay => "delay",
            Class::Other => "other",
        })?;
        let counters = Counter::ALL.into_iter().filter(|counter| self.counters >> *counter as u16 & 1 == 1);
        for (index, counter) in counters.enumerate() {
            let separator = if index == 0 { ' ' } else { '+' };
            write!(f, "{separator}{}", counter.name())?;
        }
        Ok(())
    }
}

impl serde::Serialize for Group {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// The generation of a listing that came without a trace: the newest whose own spellings it uses.
pub fn generation_of(listing: &Listing) -> Generation {
    const SPELLINGS: [(Generation, &[&str]); 4] = [
        (Generation::Gfx1250, &["s_wait_xcnt", "s_wait_asynccnt", "s_wait_tensorcnt", "s_set_vgpr_msb"]),
        (Generation::Gfx12, &["s_wait_kmcnt", "s_wait_loadcnt", "s_wait_dscnt", "s_barrier_wait"]),
        (Generation::Gfx11, &["s_delay_alu", "s_load_b", "global_load_b", "ds_load_", "v_dual_", "v_wmma"]),
        (Generation::Gfx10, &["s_waitcnt_vscnt", "s_clause", "v_add_nc_", "s_code_end"]),
    ];
    let mut newest = SPELLINGS.len();
    for row in listing.rows() {
        let is_used = |prefixes: &[&str]| prefixes.iter().any(|prefix| row.text.starts_with(prefix));
        newest = SPELLINGS[..newest].iter().position(|(_, prefixes)| is_used(prefixes)).unwrap_or(newest);
    }
    SPELLINGS.get(newest).map_or(Generation::Gfx9, |(generation, _)| *generation)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn name(text: &str, generation: Generation) -> String {
        Group::of(&Instruction::parse(text, generation)).to_string()
    }

    #[test]
    fn waits_are_named_by_their_counters() {
        assert_eq!(name("s_waitcnt vmcnt(3) lgkmcnt(0)", Generation::Gfx9), "wait vmcnt+lgkmcnt");
        assert_eq!(name("s_waitcnt_vscnt null, 0x0", Generation::Gfx11), "wait vscnt");
        assert_eq!(name("s_wait_loadcnt_dscnt 0x0", Generation::Gfx12), "wait loadcnt+dscnt");
        assert_eq!(name("buffer_load_dword v1, s[4:7], 0 offen lds", Generation::Gfx9), "vector load");
    }
}
