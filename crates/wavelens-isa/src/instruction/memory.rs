//! What a vector memory or LDS instruction moves.

use super::{Class, Text};

/// A read or write of vector memory or LDS.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Access {
    /// The bytes that each lane asks for, where the mnemonic tells.
    pub lane_bytes: Option<u32>,
    /// Whether it goes to a lane's private memory, where spilled registers and indexed arrays are.
    pub is_scratch: bool,
    /// Whether it writes, and returns nothing.
    pub is_store: bool,
}

const LDS_WITH_RESULT: &[&str] =
    &["ds_read", "ds_load", "ds_swizzle", "ds_permute", "ds_bpermute", "ds_append", "ds_consume", "ds_param", "lds_"];

impl Access {
    /// Reads LLVM's text of an instruction. `None` for any other kind.
    pub fn parse(text: &str) -> Option<Self> {
        Self::of(Text::new(text))
    }

    pub(super) fn of(text: Text<'_>) -> Option<Self> {
        let is_store = match text.class() {
            Class::VectorLoad => false,
            Class::VectorStore => true,
            Class::Lds => !text.starts(LDS_WITH_RESULT) && !text.mnemonic.contains("_rtn"),
            _ => return None,
        };
        Some(Self { lane_bytes: lane_bytes(text), is_scratch: is_scratch(text), is_store })
    }

    /// Whether a lane moves only one or two bytes.
    pub fn is_narrow(self) -> bool {
        self.lane_bytes.is_some_and(|bytes| bytes <= 2)
    }
}

/// Whether it loads from memory straight into LDS.
pub(super) fn goes_to_lds(text: Text<'_>) -> bool {
    text.class() == Class::VectorLoad && (text.mnemonic.contains("_lds") || text.words().any(|word| word == "lds"))
}

fn lane_bytes(text: Text<'_>) -> Option<u32> {
    // The size of these is in a descriptor.
    if text.starts(&["image_", "tensor_", "tbuffer_"]) || text.mnemonic.contains("_format") {
        return None;
    }
    let bytes = text.mnemonic.rsplit('_').find_map(bytes_of_type)?;
    let has_two_addresses = text.starts(&["ds_read2", "ds_write2", "ds_wrxchg2"]) || text.mnemonic.contains("_2addr");
    // `ds_read_b64_tr_b16` moves 64 bits, which it transposes in parts of 16.
    let whole = text.mnemonic.split_once("_tr_").and_then(|(start, _)| start.rsplit('_').find_map(bytes_of_type));
    Some(whole.unwrap_or(bytes) * if has_two_addresses { 2 } else { 1 })
}

fn bytes_of_type(word: &str) -> Option<u32> {
    match word {
        "byte" | "ubyte" | "sbyte" => Some(1),
        "short" | "ushort" | "sshort" => Some(2),
        "dword" => Some(4),
        "dwordx2" => Some(8),
        "dwordx3" => Some(12),
        "dwordx4" => Some(16),
        _ => Some(word.strip_prefix(['b', 'u', 'i', 'f'])?.parse::<u32>().ok()? / 8).filter(|bytes| *bytes <= 16),
    }
}

/// GPUs before gfx942 spill through the buffer in `s[0:3]`, with the same offset for every lane.
fn is_scratch(text: Text<'_>) -> bool {
    text.starts(&["scratch_"]) || text.starts(&["buffer_"]) && text.operands.contains(", off, s[0:3],")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_mnemonic_gives_the_width() {
        for (text, bytes) in [
            ("global_load_ushort v35, v[14:15], off", Some(2)),
            ("global_load_short_d16_hi v1, v0, s[0:1]", Some(2)),
            ("buffer_load_dwordx4 v64, s[16:19], 0 offen lds", Some(16)),
            ("global_store_b96 v0, v[1:3], s[0:1]", Some(12)),
            ("ds_read_u8 v98, v95 offset:8", Some(1)),
            ("ds_read2st64_b64 v[4:7], v1 offset1:8", Some(16)),
            ("ds_load_2addr_b32 v[4:5], v1", Some(8)),
            ("ds_read_b64_tr_b16 v[4:5], v1", Some(8)),
            ("buffer_load_format_xyzw v[0:3], v4, s[0:3], 0 idxen", None),
        ] {
            assert_eq!(Access::parse(text).unwrap().lane_bytes, bytes, "{text}");
        }
        assert_eq!(Access::parse("s_load_dword s0, s[0:1], 0x0"), None);
    }

    #[test]
    fn scratch_is_told_from_other_buffers() {
        assert!(Access::parse("scratch_store_dwordx4 off, v[2:5], off offset:16").unwrap().is_scratch);
        assert!(Access::parse("buffer_load_dword v1, off, s[0:3], s33 offset:4").unwrap().is_scratch);
        assert!(!Access::parse("buffer_load_dword v1, v0, s[0:3], 0 offen").unwrap().is_scratch);
    }
}
