//! The unit in which a gfx9 launch counts LDS.

/// The bytes that [`crate::Dispatch::lds_bytes`] counts for each block, in a gfx9 trace that begins with `header`.
///
/// AMD's decoder goes by the model in the header. Real gfx950 traces name an earlier one, whose blocks are smaller, so
/// only the number of blocks can be relied on.
pub fn gfx9_lds_block(header: [u8; 8]) -> u32 {
    crate::gfx9::granules(u64::from_le_bytes(header)).lds_bytes
}
