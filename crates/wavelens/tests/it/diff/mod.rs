//! `wavelens diff`, on generated runs and on real ones where they are at hand.

mod edits;
mod exact;
mod real;
mod support;
mod tables;
mod traces;
