//! Internal to wavelens: thread trace bytes to records.
