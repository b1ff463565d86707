//! An instruction as a few hashes that are equal where instructions are alike.

use std::hash::{BuildHasher, Hash, Hasher};

use rustc_hash::{FxBuildHasher, FxHasher};
use wavelens_isa::{Class, SourceLocation, mnemonic};

use crate::diff::exact::respelled;
use crate::diff::traced::Line;

/// What alignment knows of an instruction.
#[derive(Debug, Clone, Copy)]
pub struct Key {
    /// Its class, and its mnemonic without the encoding. Only instructions that agree in this are linked.
    pub opcode: u64,
    /// That, and its operands without register numbers and branch distances.
    pub shape: u64,
    /// That, and its register numbers.
    pub text: u64,
    /// Its source line, without folders, which differ between checkouts.
    pub source: u64,
    /// The nearest power of two to its executions in a wave, which tells a loop from the code around it.
    pub heat: u64,
}

impl Key {
    /// Whether a wave runs it several times.
    pub fn is_in_loop(&self) -> bool {
        self.heat.cast_signed() > 0
    }

    /// The key of a line of a side with this many waves.
    pub fn of(line: &Line, waves: f64) -> Self {
        let text = line.row.text.trim_start();
        let name = mnemonic(text);
        // Which encoding the assembler takes depends on the registers.
        let bare = ["_e32", "_e64"].iter().find_map(|encoding| name.strip_suffix(encoding)).unwrap_or(name);
        let opcode = FxBuildHasher.hash_one((line.class, bare));
        let operands = if line.class.class == Class::Branch { "" } else { &text[name.len()..] };
        let mut shape = FxHasher::with_seed(opcode as usize);
        for word in respelled(operands).split([' ', '\t', ',']).filter(|word| !word.is_empty()) {
            register_file(word).unwrap_or(word).hash(&mut shape);
        }
        Self {
            opcode,
            shape: shape.finish(),
            text: FxBuildHasher.hash_one((opcode, operands)),
            source: FxBuildHasher.hash_one(SourceLocation::innermost(&line.row.source).without_folders()),
            heat: (line.executions as f64 / waves).log2().round() as i64 as u64,
        }
    }
}

/// `v` for `v7`, `-|v7|` or `v[4:7]`, and likewise for the other registers.
fn register_file(operand: &str) -> Option<&str> {
    let operand = operand.trim_start_matches(['-', '|']);
    if operand.starts_with("vcc") {
        return Some("s");
    }
    let file = &operand[..operand.find(|c: char| c.is_ascii_digit() || c == '[')?];
    matches!(file, "v" | "s" | "a" | "acc" | "ttmp").then_some(file)
}

/// How many vector and accumulation registers some instructions need, by the highest of each that they name.
pub fn named_vgprs<'a>(texts: impl Iterator<Item = &'a str>) -> Option<u32> {
    let mut vector = 0;
    let mut accumulation = 0;
    for operand in texts.flat_map(|text| text.split(' ').skip(1)) {
        let count = match register_file(operand) {
            Some("v") => &mut vector,
            Some("a" | "acc") => &mut accumulation,
            _ => continue,
        };
        let last = operand.rsplit(|c: char| !c.is_ascii_digit()).find_map(|digits| digits.parse::<u16>().ok());
        *count = last.map_or(0, |last| u32::from(last) + 1).max(*count);
    }
    // Accumulation registers follow the others, from a multiple of four.
    let all = if accumulation == 0 { vector } else { vector.next_multiple_of(4) + accumulation };
    (all > 0).then_some(all)
}
