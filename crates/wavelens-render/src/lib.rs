//! Internal to wavelens: the forms that results are written in.
//!
//! A [`Document`] becomes text or Markdown, [`tidy`] tables become CSV or Parquet, and [`perfetto`] writes tracks and
//! slices. Nothing here knows how a result is made.
//!
//! ```
//! use wavelens_render::{Document, Format, quote, strong};
//!
//! let mut document = Document::default();
//! document.line(format!("{} {}", strong("Slower:"), quote("gemm")));
//! assert_eq!(document.to_text(Format::Text), "Slower: gemm\n");
//! assert_eq!(document.to_text(Format::Markdown), "**Slower:** `gemm`\n");
//! ```

mod document;
mod markup;
pub mod perfetto;
pub mod text;
pub mod tidy;

pub use document::{Document, Format, Screen, Table};
pub use markup::{Tone, quote, strong, toned};
