//! Any bytes as a stats CSV, a `code.json` and a table of markers. What is read and written again keeps its counts.
#![no_main]

use wavelens_analysis::markers::Funcmap;
use wavelens_formats::{code_json, stats_csv};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    Funcmap::parse(input);
    for listing in [stats_csv::read(input), code_json::read(input)].into_iter().flatten() {
        for row in listing.rows().iter().take(16) {
            let _ = (listing.text_and_size(row.pc), listing.function_around(row.pc));
        }
        let mut written = Vec::new();
        stats_csv::write(&listing, &mut written).unwrap();
        if !listing.rows().iter().any(|row| row.text.contains(['\n', '\r']) || row.source.contains(['\n', '\r'])) {
            let again = stats_csv::read(&written[..]).unwrap();
            assert!(
                again
                    .rows()
                    .iter()
                    .map(|row| (row.pc, row.counts))
                    .eq(listing.rows().iter().map(|row| (row.pc, row.counts)))
            );
        }
    }
});
