//! Decode, verify, compare and explain AMD GPU thread traces and rocprof tables.

pub mod code;
pub mod tables;
