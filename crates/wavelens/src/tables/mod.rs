//! The tables of every rocprof generation.
