//! `code.json`, the listing of a viewer folder.

use std::io::{self, Read};
use std::path::Path;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use wavelens_core::{Counts, Listing, Row};
use wavelens_sqtt::Pc;

use crate::listing_file::{ListingError, finish};
use crate::viewer::{VERSION, json};

#[derive(Deserialize)]
struct Document {
    /// `null` in a dispatch without waves, but never absent.
    #[serde(deserialize_with = "Option::deserialize")]
    code: Option<Vec<Cells>>,
    sqtt_funcmap: Option<Vec<MarkerRow>>,
    sqtt_funcmap_layout: Option<Vec<(u64, u32, u32)>>,
    sqtt_funcmap_payloads: Option<Vec<(u64, u32, u32)>>,
}

/// Text, unused, line number, source, code object, address and the counts, of which the earliest format has two.
#[derive(Deserialize)]
struct Cells(
    String,
    IgnoredAny,
    u64,
    Option<String>,
    u64,
    u64,
    Option<i64>,
    Option<i64>,
    #[serde(default, deserialize_with = "present")] Option<i64>,
    #[serde(default, deserialize_with = "present")] Option<i64>,
);

/// A count that is there, though it may be `null`.
fn present<'de, D: serde::Deserializer<'de>>(cell: D) -> Result<Option<i64>, D::Error> {
    Option::deserialize(cell).map(|count| Some(count.unwrap_or(0)))
}

/// Reads the listing.
pub fn read(source: impl Read) -> Result<Listing, ListingError> {
    read_all(source).map(|contents| contents.listing)
}

/// All that the file has.
#[derive(Debug)]
pub struct Contents {
    /// The rows.
    pub listing: Listing,
    /// For each row, the number by which wave files refer to it.
    pub numbers: Vec<u64>,
    /// Empty for code without markers.
    pub markers: MarkerTables,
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
    let cells = document.code.unwrap_or_default();
    let has_stall_and_idle = cells.first().is_none_or(|cells| cells.8.is_some());
    if let Some(row) =
        cells.iter().position(|cells| [cells.8, cells.9].map(|count| count.is_some()) != [has_stall_and_idle; 2])
    {
        let message =
            format!("row {} has another number of cells than all must: 10, or in the earliest format 8", row + 1);
        return Err(ListingError::Json(serde::de::Error::custom(message)));
    }
    let rows =
        cells.into_iter().map(|Cells(text, _, number, source, code_object, address, hits, latency, stall, idle)| {
            let [hits, latency, stall, idle] = [hits, latency, stall, idle].map(Option::unwrap_or_default);
            let (pc, counts) = (Pc::new(code_object, address), Counts { hits, latency, stall, idle });
            (Row { pc, text: text.trim().to_owned(), source: source.unwrap_or_default(), counts }, number)
        });
    let (rows, numbers) = rows.unzip();
    Ok(Contents { listing: finish(rows, has_stall_and_idle)?, numbers, markers })
}

/// A row of [`MarkerTables::markers`].
pub type MarkerRow = (u64, u32, String, String, String, u64);

/// What the markers of instrumented kernels mean. Each row begins with the code object's id.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct MarkerTables {
    /// Then the marker's id, its kind's letter, its name, its source line, and the address of its symbol or 0.
    #[serde(rename = "sqtt_funcmap", skip_serializing_if = "Vec::is_empty")]
    pub markers: Vec<MarkerRow>,
    /// Then how many bits of the shader clock a marker holds, and the lowest of them.
    #[serde(rename = "sqtt_funcmap_layout", skip_serializing_if = "Vec::is_empty")]
    pub layouts: Vec<(u64, u32, u32)>,
    /// Then a marker's id, and how many words of data follow it.
    #[serde(rename = "sqtt_funcmap_payloads", skip_serializing_if = "Vec::is_empty")]
    pub payloads: Vec<(u64, u32, u32)>,
}

/// Writes `code.json` into `folder`, each row with its line number.
pub fn write(folder: &Path, rows: &[(u32, &Row)], markers: &MarkerTables) -> io::Result<()> {
    #[derive(Serialize)]
    struct Written<'a, C> {
        code: Vec<C>,
        header: &'a str,
        #[serde(flatten)]
        markers: &'a MarkerTables,
        version: &'a str,
    }
    let code = rows.iter().map(|&(number, Row { pc, text, source, counts })| {
        (text, 0, number, source, pc.code_object, pc.address, counts.hits, counts.latency, counts.stall, counts.idle)
    });
    let header = "ISA, _, LineNumber, Source, Codeobj, Vaddr, Hit, Latency, Stall, Idle";
    let document = Written { code: code.collect(), header, markers, version: VERSION };
    json::write(&folder.join("code.json"), |json| _ = json.value(&document))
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

    #[test]
    fn a_row_that_lacks_a_count_is_refused_and_a_null_is_zero() {
        let with_second_row = |counts: &str| {
            read(format!(r#"{{"code":[["s_nop 0",0,0,"",1,0,1,4,4,0],["s_nop 0",0,1,"",1,4,{counts}]]}}"#).as_bytes())
        };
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
