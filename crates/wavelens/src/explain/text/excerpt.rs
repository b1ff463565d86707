//! The annotated listing near one instruction.

use wavelens_core::words::grouped;
use wavelens_render::text::{clip, or_dash};
use wavelens_render::{Document, Table, quote};

use super::{address, hidden_share, path_share, source_cell};
use crate::explain::{Excerpt, ExcerptRow, Explanation};

pub fn lay_out(document: &mut Document, excerpt: &Excerpt, explanation: &Explanation) {
    for found in explanation.loops.iter().filter(|found| found.contains(excerpt.centre)) {
        let iterations = grouped(found.iterations);
        document.line(format!("In the loop {:#x} to {:#x}, of {iterations} iterations.", found.head, found.end()));
    }
    let mut table =
        Table::new(["", "Address", ">Path", ">Hits", ">Cost", ">Stall", ">Hidden", "Instruction", "Source", ""]);
    for ExcerptRow { place, cycles, path_cycles, notes, .. } in &excerpt.rows {
        table.row([
            if place.pc == excerpt.centre { ">" } else { "" }.to_owned(),
            address(place.pc),
            path_share(path_cycles.filter(|cycles| *cycles > 0), explanation),
            or_dash(cycles.map(|cycles| cycles.hits)),
            or_dash(cycles.map(|cycles| cycles.cost)),
            or_dash(cycles.and_then(|cycles| cycles.stall)),
            hidden_share(&cycles.unwrap_or_default()),
            quote(&clip(&place.text, 52)),
            source_cell(&place.source),
            notes.join("; "),
        ]);
    }
    document.table(table);
}
