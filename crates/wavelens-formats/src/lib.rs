//! Internal to wavelens: AMD's stats CSV, `code.json` and viewer folder.
//!
//! It reads and writes them. Nothing here searches or analyses.
//!
//! ```
//! let saved = "CodeObj;Vaddr;Instruction;Hitcount;Latency;Stall;Idle\r\n1;0x10;s_endpgm;2;8;0;0\r\n";
//! let listing = wavelens_formats::stats_csv::read(saved.as_bytes())?;
//! assert_eq!(listing.total().latency, 8);
//! # Ok::<(), wavelens_formats::ListingError>(())
//! ```

pub mod code_json;
mod listing_file;
pub mod marker_tables;
pub mod stats_csv;
pub mod viewer;

pub use listing_file::{LISTING_SIZE_LIMIT, ListingError, read_listing};
