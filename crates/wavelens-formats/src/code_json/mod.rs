//! `code.json`, the listing of a viewer folder.

mod markers;
mod rocprofv2;
mod samples;

use std::io::{self, Read};
use std::path::Path;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use wavelens_core::{Counts, Listing, Row};
use wavelens_sqtt::Pc;

pub use self::markers::{LayoutRow, MarkerRow, MarkerTables, PayloadRow};
pub use self::samples::{STALL_REASONS, SampleCounts, has_sample_cells};
use crate::listing_file::{ListingError, finish};
use crate::viewer::{VERSION, json};

#[derive(Deserialize)]
struct Document {
    /// `null` in a dispatch without waves, but never absent.
    #[serde(deserialize_with = "Option::deserialize")]
    code: Option<Vec<Cells>>,
    sqtt_funcmap: Option<Vec<MarkerRow>>,
    sqtt_funcmap_layout: Option<Vec<LayoutRow>>,
    sqtt_funcmap_payloads: Option<Vec<PayloadRow>>,
    /// Only rocprofv2 writes it.
    top_n: Option<IgnoredAny>,
}

/// A row, which is a list of these in order. The earliest formats end after `latency`, and thread traces after `idle`.
#[derive(Deserialize)]
struct Cells {
    text: String,
    _unused: IgnoredAny,
    number: u64,
    source: Option<String>,
    code_object: u64,
    address: u64,
    #[serde(deserialize_with = "Option::deserialize")]
    hits: Option<i64>,
    #[serde(deserialize_with = "Option::deserialize")]
    latency: Option<i64>,
    #[serde(default, deserialize_with = "present")]
    stall: Option<i64>,
    #[serde(default, deserialize_with = "present")]
    idle: Option<i64>,
    #[serde(default)]
    issued_samples: Option<u32>,
    #[serde(default)]
    stalled_samples: Option<u32>,
    #[serde(default)]
    stall_reasons: Option<Vec<u32>>,
}

impl Cells {
    fn take_samples(&mut self) -> SampleCounts {
        SampleCounts {
            issued: self.issued_samples.unwrap_or(0),
            stalled: self.stalled_samples.unwrap_or(0),
            stall_reasons: self.stall_reasons.take().unwrap_or_default(),
        }
    }

    fn into_row(self) -> Row {
        Row {
            pc: Pc::new(self.code_object, self.address),
            text: self.text.trim().to_owned(),
            source: self.source.unwrap_or_default(),
            counts: Counts {
                hits: self.hits.unwrap_or(0),
                latency: self.latency.unwrap_or(0),
                stall: self.stall.unwrap_or(0),
                idle: self.idle.unwrap_or(0),
            },
        }
    }
}

/// A count that is there, though it may be `null`.
fn present<'de, D: serde::Deserializer<'de>>(cell: D) -> Result<Option<i64>, D::Error> {
    Option::deserialize(cell).map(|count| Some(count.unwrap_or(0)))
}

/// Reads the listing of a thread trace.
pub fn read(source: impl Read) -> Result<Listing, ListingError> {
    let contents = read_all(source)?;
    if contents.has_only_samples() {
        return Err(ListingError::OnlySamples);
    }
    Ok(contents.listing)
}

/// All that the file has.
#[derive(Debug)]
pub struct Contents {
    /// The rows.
    pub listing: Listing,
    /// For each row, the number by which wave files refer to it.
    pub numbers: Vec<u64>,
    /// The rows that PC samples fell on, by their positions.
    pub samples: Vec<(usize, SampleCounts)>,
    /// Empty for code without markers.
    pub markers: MarkerTables,
    /// rocprofv2 keeps no addresses, so its rows have their line numbers instead.
    pub is_of_rocprofv2: bool,
}

impl Contents {
    /// Whether it has PC samples and no counts of a thread trace.
    pub fn has_only_samples(&self) -> bool {
        !self.samples.is_empty() && self.listing.total().hits == 0
    }
}

/// Reads all of it.
pub fn read_all(mut source: impl Read) -> Result<Contents, ListingError> {
    let mut bytes = Vec::new();
    source.read_to_end(&mut bytes)?;
    let text = String::from_utf8_lossy(&bytes);
    let document: Document = serde_json::from_str(text.trim_start_matches('\u{feff}'))?;
    let markers = MarkerTables {
        markers: document.sqtt_funcmap.unwrap_or_default(),
        layouts: document.sqtt_funcmap_layout.unwrap_or_default(),
        payloads: document.sqtt_funcmap_payloads.unwrap_or_default(),
    };
    let code = document.code.unwrap_or_default();
    let has_stall_and_idle = code.first().is_none_or(|cells| cells.stall.is_some());
    let mut rows = Vec::new();
    let mut numbers = Vec::new();
    let mut samples = Vec::new();
    for (position, mut cells) in code.into_iter().enumerate() {
        if cells.stall.is_some() != has_stall_and_idle || cells.idle.is_some() != has_stall_and_idle {
            let row = position + 1;
            let message =
                format!("row {row} has another number of cells than all must: 10, or in the earliest format 8");
            return Err(ListingError::Json(serde::de::Error::custom(message)));
        }
        let counts = cells.take_samples();
        if counts.total() > 0 {
            samples.push((position, counts));
        }
        numbers.push(cells.number);
        rows.push(cells.into_row());
    }
    let is_of_rocprofv2 = document.top_n.is_some() && !has_stall_and_idle;
    if is_of_rocprofv2 {
        numbers = (0..rows.len() as u64).collect();
        rocprofv2::place_rows(&mut rows);
    }
    Ok(Contents { listing: finish(rows, has_stall_and_idle)?, numbers, samples, markers, is_of_rocprofv2 })
}

#[derive(Serialize)]
struct CodeFile<'a, C> {
    code: C,
    header: &'a str,
    #[serde(flatten)]
    markers: &'a MarkerTables,
    version: &'a str,
}

/// Writes `code.json` into `folder`, each row with its line number.
pub fn write(folder: &Path, rows: &[(u32, &Row)], markers: &MarkerTables) -> io::Result<()> {
    let code = rows.iter().map(|&(number, Row { pc, text, source, counts })| {
        (text, 0, number, source, pc.code_object, pc.address, counts.hits, counts.latency, counts.stall, counts.idle)
    });
    let header = "ISA, _, LineNumber, Source, Codeobj, Vaddr, Hit, Latency, Stall, Idle";
    json::write(&folder.join("code.json"), &CodeFile { code: json::List(code), header, markers, version: VERSION })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_earliest_format_has_no_stall_and_idle() {
        let listing =
            read(&br#"{"code":[["; k",100,0,"",4,256,0,0],["s_endpgm",0,1,"k.py:9",4,256,3,12]]}"#[..]).unwrap();
        assert!(!listing.has_stall_and_idle());
        assert_eq!(listing.total(), Counts { hits: 3, latency: 12, stall: 0, idle: 0 });
    }

    fn with_second_row(counts: &str) -> Result<Listing, ListingError> {
        read(format!(r#"{{"code":[["s_nop 0",0,0,"",1,0,1,4,4,0],["s_nop 0",0,1,"",1,4,{counts}]]}}"#).as_bytes())
    }

    #[test]
    fn a_row_that_lacks_a_count_is_refused_and_a_null_is_zero() {
        assert_eq!(with_second_row("1,4,null,2").unwrap().total(), Counts { hits: 2, latency: 8, stall: 4, idle: 2 });
        for counts in ["1,4,4", "1,4"] {
            assert!(with_second_row(counts).unwrap_err().to_string().contains("row 2"));
        }
    }

    #[test]
    fn other_json_is_refused() {
        assert!(read(&br#"{"code":null}"#[..]).unwrap().rows().is_empty());
        assert!(read(&br#"{"traceEvents":[]}"#[..]).is_err());
    }
}
