//! Writes a simulated run whose kernel and one of whose markers have a hostile name, for the browser's tests.
//!
//!     cargo run -p wavelens --example marked_run -- FOLDER

#[path = "../tests/it/report/marked.rs"]
mod marked;

use std::path::PathBuf;

fn main() {
    let folder = PathBuf::from(std::env::args_os().nth(1).expect("usage: marked_run FOLDER"));
    marked::write_run(&folder, &marked::marked_kernel(5), Some(500));
}
