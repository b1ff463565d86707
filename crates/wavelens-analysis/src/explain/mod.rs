//! Why a kernel waits.

mod model;

pub use model::*;
use wavelens_listing::Listing;
use wavelens_sqtt::{Generation, Pc};

use crate::class::Group;

fn find(instructions: &[Executed], pc: Pc) -> Option<&Executed> {
    instructions.binary_search_by_key(&pc, |executed| executed.place.pc).ok().map(|index| &instructions[index])
}

/// The instructions that ran, and their total.
pub fn of_listing(listing: &Listing, generation: Generation) -> Explanation {
    let mut explanation = Explanation::default();
    for row in listing.instructions().filter(|row| row.counts.hits > 0) {
        let (class, cycles) =
            (Group::of(&row.text, generation), Cost::new(row.counts, listing.has_stall_and_idle(), None));
        explanation.totals += cycles;
        explanation.instructions.push(Executed { place: row.into(), class, cycles, charged: 0, loop_head: None });
    }
    explanation
}
