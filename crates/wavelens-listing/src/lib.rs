//! Internal to wavelens: instructions with their counts.
//!
//! A [`Listing`] is what the file formats read and write and what the analyses start from, so it knows of neither.
//!
//! ```
//! use wavelens_listing::{Listing, Row};
//! use wavelens_sqtt::Pc;
//!
//! let row = |address, text: &str| Row { pc: Pc::new(1, address), text: text.into(), ..Row::default() };
//! let listing = Listing::new(vec![row(0, "; kernel"), row(0, "s_load_dword s0, s[0:1], 0x0"), row(8, "s_endpgm")]);
//! assert_eq!(listing.text_and_size(Pc::new(1, 0)), Some(("s_load_dword s0, s[0:1], 0x0", 8)));
//! ```

mod counts;
mod listing;

pub use counts::{Counts, Totals};
pub use listing::{Listing, Row};
