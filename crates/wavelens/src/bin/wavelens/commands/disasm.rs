//! `wavelens disasm`.

use std::fmt::Write as _;
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use rayon::prelude::*;
use serde::ser::{Error as _, SerializeSeq};
use serde::{Serialize, Serializer};
use wavelens::code::{self, CodeObject, Function, Kernel, SourceLines, SourceStyle};
use wavelens_isa::Instruction;

use crate::commands::Outcome;
use crate::ui::table::Table;
use crate::ui::text::{clip, counted, grouped, safe};
use crate::ui::{self, Output, Report};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A code object (.out, .hsaco, .co), or a folder that holds one
    #[arg(value_name = "FILE")]
    path: PathBuf,
    /// Only the function with this name or symbol, or else those whose names contain it
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// List the functions and their resources, without instructions
    #[arg(long)]
    list: bool,
}

/// Functions that are written in parallel before any is printed. It bounds the memory.
const BATCH: usize = 32;

pub fn run(args: Args, output: &Output) -> anyhow::Result<Outcome> {
    let wanted = args.kernel.as_deref();
    let file = if args.path.is_dir() { only_object(&args.path, wanted)? } else { args.path };
    let object = code::open(&file)?;
    let warn = |error: &code::Error| ui::warn(format_args!("{}: {error}", file.display()));
    let kernels = object.kernels().inspect_err(warn).unwrap_or_default();
    let lines = if args.list { None } else { object.source_lines().inspect_err(warn).ok() };
    let mut blocks = blocks(&object, kernels, wanted);
    if let Some(wanted) = wanted.filter(|_| blocks.is_empty()) {
        bail!("{}: no function's name contains \"{wanted}\"; --list shows them", file.display());
    }
    blocks.retain(|block| !args.list || block.symbol.is_some());
    let functions = Blocks { object: &object, lines, blocks, with_code: !args.list };
    let (file, processor) = (file.display().to_string(), object.processor().name());
    output.print(&Disassembly { file, processor, functions })?;
    Ok(Outcome::Fine)
}

/// The one code object under `folder`, or the one that has the wanted function.
fn only_object(folder: &Path, wanted: Option<&str>) -> anyhow::Result<PathBuf> {
    let pattern = format!("{}/**/*", glob::Pattern::escape(folder.to_str().context("the folder's name is not UTF-8")?));
    let named = |path: &PathBuf| {
        path.extension()
            .is_some_and(|ending| ["out", "hsaco", "co"].iter().any(|known| ending.eq_ignore_ascii_case(known)))
    };
    let fits = |path: &PathBuf| {
        code::open(path)
            .inspect_err(|error| ui::warn(error))
            .is_ok_and(|object| !blocks(&object, &[], wanted).is_empty())
    };
    let found: Vec<PathBuf> = glob::glob(&pattern)?.flatten().filter(named).filter(fits).collect();
    let having = wanted.map(|name| format!(" with a function \"{name}\"")).unwrap_or_default();
    match &found[..] {
        [] => bail!("{} holds no code object{having}", folder.display()),
        [only] => Ok(only.clone()),
        [first, ..] => bail!(
            "{} holds {}{having}; name one, such as {}",
            folder.display(),
            counted(found.len(), "code object"),
            first.display()
        ),
    }
}

#[derive(Serialize)]
struct Disassembly<'a> {
    file: String,
    processor: &'static str,
    functions: Blocks<'a>,
}

/// Instructions are decoded as they are printed, since their text is many times the size of the file.
struct Blocks<'a> {
    object: &'a CodeObject,
    lines: Option<&'a SourceLines>,
    blocks: Vec<Block<'a>>,
    with_code: bool,
}

/// A function, or code outside all functions.
#[derive(Serialize)]
struct Block<'a> {
    name: Option<String>,
    symbol: Option<&'a str>,
    address: u64,
    size: u64,
    kernel: Option<&'a Kernel>,
}

impl Block<'_> {
    fn addresses(&self) -> Range<u64> {
        self.address..self.address + self.size
    }
}

/// The wanted functions; or, if none is asked for, all the code.
fn blocks<'a>(object: &'a CodeObject, kernels: &'a [Kernel], wanted: Option<&str>) -> Vec<Block<'a>> {
    let name = |function: &Function| function.demangled().unwrap_or_else(|| function.symbol.clone());
    let mut named: Vec<(&Function, String)> =
        object.functions().par_iter().map(|function| (function, name(function))).collect();
    if let Some(wanted) = wanted {
        let exact = |(function, name): &(&Function, String)| function.symbol == wanted || name == wanted;
        let any_exact = named.iter().any(exact);
        named.retain(|entry| {
            if any_exact { exact(entry) } else { entry.0.symbol.contains(wanted) || entry.1.contains(wanted) }
        });
    }
    named.dedup_by_key(|(function, _)| function.address);
    let mut named = named.into_iter().peekable();
    let mut blocks = Vec::new();
    let unnamed = |gap: Range<u64>| {
        let size = gap.end.saturating_sub(gap.start);
        (size > 0 && wanted.is_none()).then_some(Block {
            name: None,
            symbol: None,
            address: gap.start,
            size,
            kernel: None,
        })
    };
    for section in object.executable_ranges() {
        let mut covered = section.start;
        while let Some((function, name)) = named.next_if(|(function, _)| function.address < section.end) {
            let address = function.address;
            if address < section.start {
                continue;
            }
            blocks.extend(unnamed(covered..address));
            // Hand-written assembly may give no size, or one that runs into the next function.
            let all = object.functions();
            let next =
                all.get(all.partition_point(|other| other.address <= address)).map_or(u64::MAX, |next| next.address);
            covered = next.min(section.end).min(if function.size == 0 { u64::MAX } else { function.range().end });
            let kernel =
                kernels.binary_search_by_key(&address, |kernel| kernel.entry).ok().map(|index| &kernels[index]);
            blocks.push(Block {
                name: Some(name),
                symbol: Some(&function.symbol),
                address,
                size: covered - address,
                kernel,
            });
        }
        blocks.extend(unnamed(covered.saturating_add(3) & !3..section.end));
    }
    blocks
}

impl Serialize for Blocks<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Entry<'a> {
            #[serde(flatten)]
            block: &'a Block<'a>,
            #[serde(skip_serializing_if = "Option::is_none")]
            instructions: Option<Vec<Row>>,
        }
        #[derive(Serialize)]
        struct Row {
            address: u64,
            size: u8,
            text: String,
            #[serde(skip_serializing_if = "Option::is_none")]
            source: Option<String>,
        }
        let row = |code::Line { address, size, text }| {
            let source =
                self.lines.and_then(|lines| lines.at(address)).map(|range| range.source(SourceStyle::Rocprofv3));
            Row { address, size, text, source }
        };
        let entry = |block: &Block<'_>| {
            let instructions = self.with_code.then(|| self.object.instructions(block.addresses()).map(row).collect());
            serde_json::value::to_raw_value(&Entry { block, instructions })
        };
        let mut list = serializer.serialize_seq(None)?;
        for batch in self.blocks.chunks(BATCH) {
            for entry in batch.par_iter().map(entry).collect::<Vec<_>>() {
                list.serialize_element(&entry.map_err(S::Error::custom)?)?;
            }
        }
        list.end()
    }
}

impl Report for Disassembly<'_> {
    fn render(&self, out: &mut dyn Write) -> io::Result<()> {
        let Blocks { blocks, with_code, .. } = &self.functions;
        let kernels = blocks.iter().filter(|block| block.kernel.is_some()).count();
        let others = blocks.iter().filter(|block| block.symbol.is_some()).count() - kernels;
        let others = if others == 0 { String::new() } else { format!(", {}", counted(others, "other function")) };
        writeln!(out, "{}: {}, {}{others}", safe(&self.file), self.processor, counted(kernels, "kernel"))?;
        if !with_code {
            return write!(out, "\n{}", overview(blocks));
        }
        for batch in blocks.chunks(BATCH) {
            for text in batch.par_iter().map(|block| self.functions.listing(block)).collect::<Vec<_>>() {
                out.write_all(text.map_err(io::Error::other)?.as_bytes())?;
            }
        }
        Ok(())
    }
}

fn overview(blocks: &[Block<'_>]) -> Table {
    let mut table =
        Table::new([">Address", ">Bytes", ">VGPRs", ">AGPRs", ">SGPRs", ">LDS", ">Scratch", ">Wave", "Name"]);
    for block in blocks {
        let resources = block.kernel.map_or([None; 6], |kernel| {
            let Kernel { vgprs, agprs, sgprs, lds_bytes, scratch_bytes, wave_size, .. } = *kernel;
            [Some(vgprs), Some(agprs), sgprs, Some(lds_bytes), Some(scratch_bytes), Some(wave_size)]
        });
        let place = [format!("{:#x}", block.address), grouped(block.size)];
        let resources = resources.map(|count| count.map_or_else(|| "-".to_owned(), grouped));
        table.row(place.into_iter().chain(resources).chain(block.name.iter().map(|name| clip(name, 90))));
    }
    table
}

fn describe(kernel: &Kernel) -> String {
    let workgroup = match (kernel.required_workgroup_size, kernel.max_workgroup_size) {
        (Some([x, y, z]), _) => Some(format!("workgroup {x}x{y}x{z}")),
        (None, most) => most.map(|most| format!("workgroup up to {}", grouped(most))),
    };
    let facts = [
        Some(counted(kernel.vgprs, "VGPR")),
        (kernel.agprs > 0).then(|| counted(kernel.agprs, "AGPR")),
        kernel.sgprs.map(|count| counted(count, "SGPR")),
        Some(format!("LDS {}", counted(kernel.lds_bytes, "byte"))),
        Some(format!("scratch {}", counted(kernel.scratch_bytes, "byte"))),
        Some(format!("wave{}", kernel.wave_size)),
        workgroup,
        kernel.preloads_arguments.then(|| "arguments preloaded".to_owned()),
    ];
    facts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

impl Blocks<'_> {
    /// A block's heading and instructions; nothing for the padding between functions.
    fn listing(&self, block: &Block<'_>) -> Result<String, std::fmt::Error> {
        let mut text = String::with_capacity(block.size as usize * 10);
        let is_padding = |line: code::Line| matches!(&*line.text, "s_nop 0" | "s_code_end");
        match (&block.name, block.kernel) {
            (None, _) if self.object.instructions(block.addresses()).all(is_padding) => return Ok(text),
            (None, _) => writeln!(text, "\noutside any function")?,
            (Some(name), None) => writeln!(text, "\nfunction {}", safe(name))?,
            (Some(name), Some(kernel)) => writeln!(text, "\nkernel {}\n  {}", safe(name), describe(kernel))?,
        }
        let labels = self.object.labels();
        let mut labels = labels[labels.partition_point(|label| label.address < block.address)..].iter().peekable();
        let mut instructions = self.object.instructions(block.addresses());
        let (mut instruction, mut shown_range, mut shown_source) = (String::new(), 0..0, String::new());
        while let Some((address, _)) = instructions.write_next(&mut instruction) {
            while let Some(label) = labels.next_if(|label| label.address <= address) {
                writeln!(text, "{}:", safe(&label.name))?;
            }
            if let Some(range) =
                self.lines.filter(|_| !shown_range.contains(&address)).and_then(|lines| lines.at(address))
            {
                let source = range.source(SourceStyle::Rocprofv3);
                if source != shown_source {
                    writeln!(text, "  ; {}", safe(&source))?;
                }
                (shown_range, shown_source) = (range.addresses(), source);
            }
            write!(text, "  {address:#x}  {instruction}")?;
            if let Some(target) = self.branch_target(&instruction, address) {
                write!(text, "  ; to {target:#x}")?;
            }
            text.push('\n');
            instruction.clear();
        }
        Ok(text)
    }

    fn branch_target(&self, instruction: &str, address: u64) -> Option<u64> {
        // Parsing every instruction would take longer than decoding it.
        let likely = ["s_branch", "s_cbranch", "s_call"].iter().any(|start| instruction.starts_with(start));
        likely.then(|| Instruction::parse(instruction, self.object.processor().generation()))?.branch?.target(address)
    }
}
