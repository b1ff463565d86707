//! Any bytes as a table of any rocprof generation.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let _ = wavelens_tables::read_bytes(input, drop);
});
