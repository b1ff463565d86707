//! `wavelens diff` and `wavelens rank`, on generated runs and on real ones where they are at hand.

mod edits;
mod exact;
mod rank;
mod real;
mod support;
mod tables;
mod traces;
mod verdict;
