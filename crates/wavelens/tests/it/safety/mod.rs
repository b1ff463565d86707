//! What no command may do to its user: give away a file, lose one, leave litter, or take over the terminal.

mod destinations;
mod sources;
mod stopping;
mod text;

use wavelens::trace::Generation;
use wavelens_synth::{Launch, tiled_matmul};

use crate::harness::Folder;
use crate::samples;

/// The folder `run`, with a traced dispatch, and `tables`, with a kernel trace and counters.
fn captures() -> Folder {
    let folder = Folder::new();
    folder.write_dispatch("run", 1, &tiled_matmul(Generation::Gfx9, 2), &Launch::default());
    folder.write("tables/9_kernel_trace.csv", samples::kernel_trace("Agent 3"));
    folder.write("tables/9_counter_collection.csv", samples::counter_collection(9, "Agent 3", &[("SQ_WAVES", 64.0)]));
    folder
}
