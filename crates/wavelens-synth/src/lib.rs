//! Internal to wavelens: thread traces written from a small wave simulation.
