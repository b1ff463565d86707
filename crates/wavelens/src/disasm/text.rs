//! The text of a code object: a table of its functions, or their instructions.

use std::fmt::{self, Write as _};
use std::io::{self, Write};

use wavelens_core::side_by_side;
use wavelens_core::words::{counted, grouped};
use wavelens_render::text::{clip, or_dash, safe};
use wavelens_render::{Document, Format, Table, quote};

use super::{BATCH, CodeBlock, Disassembly};
use crate::code::{Instruction, Kernel, SourceStyle};
use crate::text::View;
use crate::{Abridgement, Outcome};

impl Outcome for Disassembly {
    fn lay_out(&self, document: &mut Document, _: &View) {
        let kernels = self.functions.iter().filter(|block| block.kernel.is_some()).count();
        let others = self.functions.iter().filter(|block| block.symbol.is_some()).count() - kernels;
        let others = if others == 0 { String::new() } else { format!(", {}", counted(others, "other function")) };
        let processor = self.object.processor();
        document.line(format!("{}: {processor}, {}{others}", quote(&self.file), counted(kernels, "kernel")));
        if !self.with_instructions {
            document.paragraph().table(overview(&self.functions));
        }
    }

    fn write_appendix(&self, out: &mut dyn Write, format: Format) -> io::Result<()> {
        if !self.with_instructions {
            return Ok(());
        }
        for batch in self.functions.chunks(BATCH) {
            for text in side_by_side(batch, |block| self.listing(block)) {
                let text = text.map_err(io::Error::other)?;
                // In Markdown, indented lines are code.
                let text = if format == Format::Markdown { text.replace('\n', "\n    ") } else { text };
                out.write_all(text.as_bytes())?;
            }
        }
        Ok(())
    }

    fn abridgement(&self) -> Abridgement {
        Abridgement { main_lists: &["functions", "functions.instructions"], ..Abridgement::default() }
    }
}

fn overview(blocks: &[CodeBlock]) -> Table {
    let mut table =
        Table::new([">Address", ">Bytes", ">VGPRs", ">AGPRs", ">SGPRs", ">LDS", ">Scratch", ">Wave", "Name"]);
    for block in blocks {
        let resources = block.kernel.as_ref().map_or([None; 6], |kernel| {
            let Kernel { vgprs, agprs, sgprs, lds_bytes, scratch_bytes, wave_size, .. } = *kernel;
            [Some(vgprs), Some(agprs), sgprs, Some(lds_bytes), Some(scratch_bytes), Some(wave_size)]
        });
        let place = [format!("{:#x}", block.address), grouped(block.size)];
        let name = block.name.as_ref().map(|name| quote(&clip(name, 90)));
        table.row(place.into_iter().chain(resources.map(or_dash)).chain(name));
    }
    table
}

fn describe(kernel: &Kernel) -> String {
    let mut facts = vec![counted(kernel.vgprs, "VGPR")];
    if kernel.agprs > 0 {
        facts.push(counted(kernel.agprs, "AGPR"));
    }
    facts.extend(kernel.sgprs.map(|count| counted(count, "SGPR")));
    facts.push(format!("LDS {}", counted(kernel.lds_bytes, "byte")));
    facts.push(format!("scratch {}", counted(kernel.scratch_bytes, "byte")));
    facts.push(format!("wave{}", kernel.wave_size));
    if let Some([x, y, z]) = kernel.required_workgroup_size {
        facts.push(format!("workgroup {x}x{y}x{z}"));
    } else if let Some(most) = kernel.max_workgroup_size {
        facts.push(format!("workgroup up to {}", grouped(most)));
    }
    if kernel.preloads_arguments {
        facts.push("arguments preloaded".to_owned());
    }
    facts.join(", ")
}

impl Disassembly {
    fn is_padding(&self, block: &CodeBlock) -> bool {
        self.object.instructions(block.range()).all(|line| matches!(&*line.text, "s_nop 0" | "s_code_end"))
    }

    /// A block's heading and instructions; nothing for the padding between functions.
    fn listing(&self, block: &CodeBlock) -> Result<String, fmt::Error> {
        let mut text = String::with_capacity(block.size as usize * 10);
        match (&block.name, &block.kernel) {
            (None, _) if self.is_padding(block) => return Ok(text),
            (None, _) => writeln!(text, "\noutside any function")?,
            (Some(name), None) => writeln!(text, "\nfunction {}", safe(name))?,
            (Some(name), Some(kernel)) => writeln!(text, "\nkernel {}\n  {}", safe(name), describe(kernel))?,
        }
        let lines = self.source_lines();
        let labels = self.object.labels();
        let mut labels = labels[labels.partition_point(|label| label.address < block.address)..].iter().peekable();
        let mut instructions = self.object.instructions(block.range());
        let mut instruction = String::new();
        let mut shown_range = 0..0;
        let mut shown_source = String::new();
        while let Some((address, _)) = instructions.write_next(&mut instruction) {
            while let Some(label) = labels.next_if(|label| label.address <= address) {
                writeln!(text, "{}:", safe(&label.name))?;
            }
            if !shown_range.contains(&address)
                && let Some(range) = lines.and_then(|lines| lines.at(address))
            {
                let source = range.source(SourceStyle::Rocprofv3);
                if source != shown_source {
                    writeln!(text, "  ; {}", safe(&source))?;
                }
                shown_range = range.addresses();
                shown_source = source;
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
        if !["s_branch", "s_cbranch", "s_call"].iter().any(|start| instruction.starts_with(start)) {
            return None;
        }
        Instruction::parse(instruction, self.object.processor().generation()).branch?.target(address)
    }
}
