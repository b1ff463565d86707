//! The part of `wavelens summary` that covers tables.
