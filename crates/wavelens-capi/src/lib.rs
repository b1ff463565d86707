//! The C interface of rocprof-trace-decoder, served by wavelens.
