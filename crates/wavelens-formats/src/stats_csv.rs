//! The stats CSV: a row for each instruction, with its four counts.

use std::io::{self, Read, Write};

use wavelens_core::words::write_csv_text;
use wavelens_core::{Counts, Listing, Row};
use wavelens_sqtt::Pc;
use wavelens_tables::delimited::{self, Damage, Header, Reader};

use crate::listing_file::{ListingError, finish};

/// The header.
pub const COLUMNS: [&str; 8] = ["CodeObj", "Vaddr", "Instruction", "Hitcount", "Latency", "Stall", "Idle", "Source"];
/// The earliest format has no Stall and Idle, and Source is optional.
const REQUIRED: usize = 5;

fn open<R: Read>(source: R) -> io::Result<Option<Reader<R>>> {
    Reader::open(source, &["Instruction", "Source"], |header: &Header| header.has(&COLUMNS[..REQUIRED]))
}

/// Whether `source` begins as a stats CSV does.
pub fn is_one(source: impl Read) -> bool {
    matches!(open(source), Ok(Some(_)))
}

/// Reads a stats CSV as any of AMD's tools wrote it, or as a spreadsheet saved it again.
pub fn read(source: impl Read) -> Result<Listing, ListingError> {
    let reader = open(source)?.ok_or(ListingError::NoHeader)?;
    let columns = COLUMNS.map(|name| reader.header().find(name).unwrap_or(usize::MAX));
    let has_stall_and_idle = reader.header().has(&["Stall", "Idle"]);
    if !has_stall_and_idle && reader.header().find_any(&["Stall", "Idle"]).is_some() {
        let message = "the header has only one of Stall and Idle".to_owned();
        return Err(Damage { line: reader.header().line(), message }.into());
    }
    let mut rows = Vec::new();
    reader.for_each_row(|row| {
        rows.push(read_row(&row?, columns)?);
        Ok::<(), ListingError>(())
    })?;
    finish(rows, has_stall_and_idle)
}

/// The cells of the columns that AMD's tools do not write, as ` [NAME: CELL]` for each row. Empty if there are none.
pub fn other_cells(source: impl Read) -> Result<Vec<String>, ListingError> {
    let reader = open(source)?.ok_or(ListingError::NoHeader)?;
    let usual = COLUMNS.map(|name| reader.header().find(name));
    let names = reader.header().names().to_vec();
    let others: Vec<usize> =
        (0..names.len()).filter(|&at| !names[at].is_empty() && !usual.contains(&Some(at))).collect();
    let mut rows = Vec::new();
    if !others.is_empty() {
        reader.for_each_row(|row| {
            let row = row?;
            rows.push(others.iter().map(|&at| format!(" [{}: {}]", names[at], row.text(at))).collect());
            Ok::<(), ListingError>(())
        })?;
    }
    Ok(rows)
}

fn read_row(row: &delimited::Row<'_>, columns: [usize; 8]) -> Result<Row, Damage> {
    let [code_object, address, text, hits, latency, stall, idle, source] = columns;
    Ok(Row {
        pc: Pc::new(required(row, code_object)?, required(row, address)?),
        text: row.text(text).into_owned(),
        source: row.text(source).into_owned(),
        counts: Counts {
            hits: count(row, hits)?,
            latency: count(row, latency)?,
            stall: count(row, stall)?,
            idle: count(row, idle)?,
        },
    })
}

fn required(row: &delimited::Row<'_>, column: usize) -> Result<u64, Damage> {
    row.exact_integer(column)?.ok_or_else(|| row.fault(column, "is empty"))
}

fn count(row: &delimited::Row<'_>, column: usize) -> Result<i64, Damage> {
    // A gfx12 barrier wait that left no token can have a negative duration.
    if let Ok(count) = row.text(column).parse() {
        return Ok(count);
    }
    i64::try_from(row.exact_integer(column)?.unwrap_or(0)).map_err(|_| row.fault(column, "is too large"))
}

/// Writes a listing as rocprofv3 does, except that text which a CSV reader or a spreadsheet would misread is escaped.
pub fn write(listing: &Listing, out: &mut impl Write) -> io::Result<()> {
    let mut names = COLUMNS.to_vec();
    if !listing.has_stall_and_idle() {
        names.retain(|name| !matches!(*name, "Stall" | "Idle"));
    }
    writeln!(out, "\"{}\"", names.join("\",\""))?;
    for Row { pc, text, source, counts } in listing.rows() {
        write!(out, "{},{},", pc.code_object, pc.address)?;
        write_csv_text(out, text)?;
        write!(out, ",{},{},", counts.hits, counts.latency)?;
        if listing.has_stall_and_idle() {
            write!(out, "{},{},", counts.stall, counts.idle)?;
        }
        write_csv_text(out, source)?;
        out.write_all(b"\n")?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLEAN: &str = "\"CodeObj\",\"Vaddr\",\"Instruction\",\"Hitcount\",\"Latency\",\"Stall\",\"Idle\",\"Source\"\n\
                         2,4096,\"; _Z1kPf\",0,0,0,0,\"k(float*)\"\n\
                         2,4096,\"v_mov_b32_e32 v0, 0\",1200,-3,0,16,\"k.hip:3\"\n";

    fn written(text: &str) -> String {
        let mut out = Vec::new();
        write(&read(text.as_bytes()).unwrap(), &mut out).unwrap();
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn a_file_saved_again_reads_like_the_original() {
        let saved = "\u{feff}Run 7\r\n\r\ncodeobj;vaddr;instruction;hitcount;latency;stall;idle;source\r\n\
                     2;0x1000;\"; _Z1kPf\";;;;;k(float*)\r\n;;;;;;;\r\n2;4096;v_mov_b32_e32 v0, 0;1200;-3;0;16;k.hip:3";
        assert_eq!([written(CLEAN), written(saved)], [CLEAN; 2]);
    }

    #[test]
    fn a_rounded_address_is_refused() {
        let error = read(CLEAN.replace("4096,\"v", "3.51844E+13,\"v").as_bytes()).unwrap_err().to_string();
        assert!(error.contains("line 3") && error.contains("rounded by a spreadsheet"), "{error}");
    }

    #[test]
    fn text_stays_text() {
        assert!(written(&CLEAN.replace("k.hip", "=a\"b")).ends_with(",\"'=a\"\"b:3\"\n"));
    }
}
