//! Internal to wavelens: the files around a thread trace.

pub mod staged;
