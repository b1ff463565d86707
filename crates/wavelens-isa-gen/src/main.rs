//! Learns the disassembler's tables by probing LLVM 22, and writes them to `crates/wavelens-isa/tables`.
//!
//!     cargo run --release -p wavelens-isa-gen [9] [10] [11] [12]
//!
//! For each opcode it finds encodings that LLVM accepts ([`samples`]), cuts their text into operands and modifiers
//! ([`slots`]), finds the fields that each of those depends on and tabulates it ([`learn`]), and folds the tables into
//! ranges ([`ranges`]) of one shared graph ([`graph`]). Each generation has its own tables, and all are learned unless
//! some are named.

mod graph;
mod layout;
mod learn;
mod llvm;
mod opcodes;
mod probe;
mod ranges;
mod samples;
mod slots;

use std::path::Path;

use anyhow::{Context, Result};
use wavelens_isa::disassembler::encoding::Encoding;
use wavelens_isa::{Generation, Processor};

use crate::graph::Id;
use crate::llvm::Llvm;

/// The processor that is probed for `name`: one to which LLVM gives the same instructions, or nearly.
fn representative(name: &str) -> &str {
    match name {
        "gfx902" | "gfx909" | "gfx90c" | "gfx9-generic" => "gfx900",
        "gfx904" => "gfx906",
        "gfx940" | "gfx941" | "gfx9-4-generic" => "gfx942",
        "gfx1010" | "gfx1012" | "gfx10-1-generic" => "gfx1011",
        "gfx1201" | "gfx12-generic" => "gfx1200",
        "gfx1251" => "gfx1250",
        _ if name.starts_with("gfx103") || name == "gfx10-3-generic" => "gfx1030",
        _ if name.starts_with("gfx110") || name == "gfx11-generic" => "gfx1100",
        _ if name.starts_with("gfx115") => "gfx1150",
        _ => name,
    }
}

fn generate(generation: Generation) -> Result<()> {
    let processors: Vec<Processor> =
        Processor::all().filter(|processor| processor.generation().instruction_formats() == generation).collect();
    let mut probed: Vec<(Llvm, Vec<Id>)> = Vec::new();
    for &processor in &processors {
        if representative(processor.name()) == processor.name() {
            probed.push((Llvm::start(processor)?, Vec::new()));
        }
    }
    let mut generator = opcodes::Generator::default();
    for encoding in Encoding::all(generation) {
        eprintln!("gfx{} {:?} {:?}", generation.major(), encoding.format.kind, encoding.extension);
        for (llvm, roots) in &mut probed {
            roots.resize(encoding.index(), Id::INVALID);
            roots.push(generator.encoding(llvm, encoding)?);
        }
    }
    let mut roots = Vec::new();
    for processor in processors {
        let found = probed.iter().find(|(llvm, _)| llvm.processor.name() == representative(processor.name()));
        let (_, nodes) = found.context("a representative is of another generation")?;
        roots.push((processor, &nodes[..]));
    }
    let folder =
        Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../wavelens-isa/tables/gfx{}", generation.major()));
    generator.graph().save(&roots, &folder)
}

fn main() -> Result<()> {
    let mut arguments: Vec<String> = std::env::args().skip(1).collect();
    match &arguments[..] {
        [flag, processor] if flag == llvm::SERVE => return llvm::serve(processor),
        [] => arguments = ["9", "10", "11", "12"].map(String::from).into(),
        _ => {}
    }
    for major in arguments {
        generate(major.parse().ok().and_then(Generation::from_major).context("name generations from 9 to 12")?)?;
    }
    Ok(())
}
