//! Code objects: their kernels, instructions and source lines.
