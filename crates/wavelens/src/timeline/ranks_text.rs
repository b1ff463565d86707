//! The ranks of a timeline as text.

use wavelens_core::Order;
use wavelens_core::words::{counted, grouped, significant};
use wavelens_render::{Document, Table, quote};

use super::text::time;
use super::{RankTimes, Ranks, WaitSource};
use crate::text::rest_line;

pub(super) fn lay_out(document: &mut Document, ranks: &Ranks, top: usize) {
    document.paragraph().line(format!(
        "{} of {}, paired in order: their true time is {}, and their skew {}.",
        counted(ranks.collectives, "collective"),
        counted(ranks.ranks.len(), "rank"),
        time(ranks.true_ns),
        time(ranks.skew_ns)
    ));
    let mut by_wait: Vec<&RankTimes> = ranks.ranks.iter().collect();
    by_wait.least_first(|rank| rank.wait_ns);
    let mut table = Table::new(["Rank", ">Collectives", ">In them", ">Waiting", ">Arrived last"]);
    for rank in by_wait.iter().take(top) {
        let counts = [grouped(rank.collectives), time(rank.total_ns), time(rank.wait_ns), grouped(rank.arrived_last)];
        table.row([quote(&rank.name)].into_iter().chain(counts));
    }
    document.table(table).lines(rest_line(by_wait.len().saturating_sub(top), "--top N"));
    document.line(match &ranks.straggler {
        Some(name) => format!("  The straggler is {}: it waits least, and arrives last most often.", quote(name)),
        None => "  There is no straggler: no rank both waits clearly least and arrives last most often.".to_owned(),
    });
    if ranks.ranks.iter().any(|rank| rank.rank.is_none() && rank.run != ranks.ranks[0].run) {
        document.line("  The files give no rank numbers, so their runs are taken to be the ranks of one job.");
    }
    if ranks.waits_from == WaitSource::Durations {
        document.line("  The ranks may have different clocks, so a wait is a rank's duration minus the shortest.");
    }
    for bandwidth in &ranks.bandwidths {
        document.line(format!(
            "  {}: {} GB/s of bus bandwidth over {}",
            quote(&bandwidth.kind),
            significant(bandwidth.bus_bytes_per_second / 1e9, 3),
            counted(bandwidth.collectives, "collective")
        ));
    }
}
