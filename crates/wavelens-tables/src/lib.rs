//! Internal to wavelens: every rocprof table format, read into one model.

pub mod delimited;
