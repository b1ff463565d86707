//! How an exact comparison reads. Equal listings give no text.

use wavelens_analysis::diff::SIDES;
use wavelens_core::words::counted;
use wavelens_render::text::clip;
use wavelens_render::{Document, Table, quote};

use super::{Cells, Difference, ExactDiff, Kind, ListingPair, PairDifference};
use crate::diff::text::words;
use crate::text::View;
use crate::{Outcome, Status};

impl Outcome for ExactDiff {
    fn lay_out(&self, document: &mut Document, view: &View) {
        let most = view.top_or(40);
        let mut room = most;
        for (position, pair) in self.pairs.iter().enumerate().filter(|(_, pair)| !pair.equal) {
            let start = self.rows.partition_point(|row| row.pair < position);
            let end = self.rows.partition_point(|row| row.pair <= position);
            let rows = &self.rows[start..end];
            lay_out_heading(document, pair, rows);
            let mut table =
                Table::new(["Status", ">CodeObj", ">Vaddr", ">Hitcount", ">Latency", ">Stall", ">Idle", "Instruction"]);
            for row in rows.iter().take(room) {
                table.row(cells(&row.difference, pair.stall_and_idle == [true; 2]));
            }
            document.paragraph().table(table);
            room = room.saturating_sub(rows.len());
        }
        document.paragraph().lines(words::not_shown(self.rows.len().saturating_sub(most), "row"));
        for (names, side) in [&self.only_before, &self.only_after].into_iter().zip(SIDES) {
            document.lines(names.iter().map(|name| format!("Only {side}: {}", quote(name))));
        }
    }

    fn status(&self) -> Status {
        Status::finding_if(!self.equal)
    }
}

fn lay_out_heading(document: &mut Document, pair: &ListingPair, rows: &[PairDifference]) {
    let [changed, missing, extra] = [Kind::Changed, Kind::Missing, Kind::Extra]
        .map(|kind| rows.iter().filter(|row| row.difference.status == kind).count());
    let names = format!("{} -> {}", quote(&pair.before), quote(&pair.after));
    document
        .paragraph()
        .line(format!("{names}: {} changed, {missing} missing, {extra} extra", counted(changed, "row")));
    if let Some(side) = (0..2).find(|side| !pair.stall_and_idle[*side] && pair.stall_and_idle[1 - side]) {
        document.line(format!("The {} side has no Stall and Idle columns.", SIDES[side]));
    }
}

/// One cell for both sides.
fn cell(difference: &Difference, spell: impl Fn(&Cells) -> String) -> String {
    match [&difference.before, &difference.after].map(|side| side.as_ref().map(&spell)) {
        [Some(before), Some(after)] => words::once_or_both([before, after]),
        [before, after] => before.or(after).unwrap_or_default(),
    }
}

fn cells(difference: &Difference, has_stall_and_idle: bool) -> [String; 8] {
    let mut stall_and_idle =
        [cell(difference, |side| side.counts.stall.to_string()), cell(difference, |side| side.counts.idle.to_string())];
    if !has_stall_and_idle {
        stall_and_idle = Default::default();
    }
    let [stall, idle] = stall_and_idle;
    [
        format!("{:?}", difference.status).to_lowercase(),
        difference.pc.code_object.to_string(),
        difference.pc.address.to_string(),
        cell(difference, |side| side.counts.hits.to_string()),
        cell(difference, |side| side.counts.latency.to_string()),
        stall,
        idle,
        cell(difference, |side| quote(&clip(&side.text, 200))),
    ]
}
