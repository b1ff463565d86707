//! What a line of the program can match, from its text alone and by AMD's rules.

use std::sync::LazyLock;

use crate::{Category, Generation, Rules};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Class {
    /// Not fetched, or the fetch failed.
    #[default]
    Missing,
    /// Matches records of this category.
    Is(Category),
    Branch,
    /// Leaves nothing in the trace.
    Skip,
    Unknown,
    /// A gfx9 `s_barrier`: one record on arrival and one on leaving.
    Barrier,
    /// gfx9: a matrix instruction that loads its scales first.
    MfmaScale,
    /// gfx12: takes two cycles and is reported with one.
    MovB64,
    /// A gfx12 `s_barrier_wait` that was judged to leave no token.
    SilentBarrier,
}

/// What the walk needs to know of a line's text.
#[derive(Debug, Clone, Copy, Default)]
pub struct Traits {
    pub class: Class,
    pub is_empty: bool,
    pub is_waitcnt: bool,
    pub is_barrier_wait: bool,
    pub is_unconditional: bool,
    /// The hardware never leaves it out, so a wave that seems to has been lost.
    pub never_missed: bool,
}

/// The beginnings of the mnemonics of one class, separated by commas.
struct KeyList {
    class: Class,
    both: &'static str,
    only_0_1: &'static str,
    only_0_2: &'static str,
}

const KEYS: [KeyList; 8] = [
    KeyList {
        class: Class::Is(Category::IMMED),
        both: "s_waitcnt,s_wait_idle,s_wait_kmcnt,s_wait_loadcnt,s_wait_storecnt,s_wait_bvhcnt,s_wait_expcnt,\
               s_wait_dscnt,s_wait_samplecnt,s_wait_event,s_nop,s_sleep,s_wakeup,s_sendmsg,s_set_inst,s_inst_prefetch,\
               s_setkill,s_version,s_trap,s_barrie,s_endpgm,s_icache_inv,s_incperflvl,s_decperflvl,s_sethalt,\
               s_setvskip,s_ttrace,s_clause",
        only_0_1: "s_setprio",
        only_0_2: "s_setprio ,s_wait_xcnt,s_wait_tensor,s_wait_async,s_monitor",
    },
    KeyList {
        class: Class::Skip,
        both: "s_wait_dep,s_wait_alu,s_delay",
        only_0_1: "",
        only_0_2: "s_set_vgpr,buffer_nop",
    },
    KeyList {
        class: Class::Is(Category::SMEM),
        both: "s_load,s_buffer,s_atomic,s_atc,s_scratch,s_store,s_dcache,s_memrealtime,s_prefetch",
        only_0_1: "",
        only_0_2: "",
    },
    KeyList {
        class: Class::Is(Category::VMEM),
        both: "tbuffer_,global_,scratch_,image_l,image_s,image_a,image_m,image_g",
        only_0_1: "buffer_",
        only_0_2: "buffer_l,buffer_s,buffer_a,buffer_g,buffer_i,buffer_w,buffer_p,buffer_d,cluster_,tensor_,dds_",
    },
    KeyList { class: Class::Is(Category::FLAT), both: "flat_", only_0_1: "", only_0_2: "" },
    KeyList { class: Class::Is(Category::LDS), both: "ds_", only_0_1: "", only_0_2: "lds_" },
    KeyList { class: Class::Is(Category::BVH), both: "image_bvh", only_0_1: "", only_0_2: "" },
    KeyList {
        class: Class::Is(Category::SALU),
        both: "s_call,s_cvt,s_getreg,s_setreg,s_add,s_sub,s_and,s_or,s_pack,s_round,s_denorm,s_ctz,s_cls,s_cmp,s_bit,\
               s_mov,s_mul,s_ash,s_bf,s_lsh,s_min,s_max,s_abs,s_cmov,s_not,s_nor,s_wqm,s_quadmask,s_brev,s_bcnt,s_f,\
               s_sext,s_cselect,s_xor,s_xnor,s_nand,s_getpc,s_setpc,s_swappc",
        only_0_1: "",
        only_0_2: "s_setprio_inc,s_get_pc,s_set_pc,s_swap_pc",
    },
];

/// Finds the key that a text *reaches*: characters that continue no key are passed over, and the shortest key wins.
struct Keys {
    /// For each node and letter the next node, which is the node itself if the letter continues no key.
    next: [[u16; Self::LETTERS]; Self::NODES],
    class: [Class; Self::NODES],
}

impl Keys {
    const LETTERS: usize = 29;
    const NODES: usize = 512;

    fn letter(byte: u8) -> usize {
        match byte {
            b'a'..=b'z' => usize::from(byte - b'a'),
            b'_' => 26,
            b' ' => 27,
            _ => 28,
        }
    }

    fn new(rules: Rules) -> Self {
        let next = std::array::from_fn(|node| [node as u16; Self::LETTERS]);
        let mut keys = Self { next, class: [Class::Missing; Self::NODES] };
        let mut used = 0;
        for KeyList { class, both, only_0_1, only_0_2 } in KEYS {
            let own = if rules == Rules::V0_1 { only_0_1 } else { only_0_2 };
            for key in both.split(',').chain(own.split_terminator(',')) {
                let mut node = 0;
                for byte in key.bytes() {
                    let next = &mut keys.next[usize::from(node)][Self::letter(byte)];
                    if *next == node {
                        used += 1;
                        *next = used;
                    }
                    node = *next;
                }
                keys.class[usize::from(node)] = class;
            }
        }
        keys
    }

    fn reach(text: &[u8], rules: Rules) -> Option<Class> {
        static V0_1: LazyLock<Keys> = LazyLock::new(|| Keys::new(Rules::V0_1));
        static V0_2: LazyLock<Keys> = LazyLock::new(|| Keys::new(Rules::V0_2));
        let keys: &Self = if rules == Rules::V0_1 { &V0_1 } else { &V0_2 };
        let mut node = 0;
        for byte in text {
            node = usize::from(keys.next[node][Self::letter(*byte)]);
            if keys.class[node] != Class::Missing {
                return Some(keys.class[node]);
            }
        }
        None
    }
}

/// The set of letters in a text, each as the bit that its low five bits number. Most texts lack a letter of what is
/// searched for, and so need no search.
#[derive(Clone, Copy)]
struct Letters(u32);

impl Letters {
    const fn of(mut text: &[u8]) -> Self {
        let mut letters = 0;
        while let [first, rest @ ..] = text {
            letters |= 1u32.wrapping_shl(*first as u32);
            text = rest;
        }
        Self(letters)
    }

    /// Whether `text`, whose letters these are, contains `part`.
    #[inline(always)]
    fn find<const N: usize>(self, text: &[u8], part: &[u8; N]) -> bool {
        Self::of(part).0 & !self.0 == 0 && text.array_windows().any(|window| window == part)
    }
}

fn class(text: &[u8], letters: Letters, generation: Generation, rules: Rules) -> Class {
    let gfx9 = generation == Generation::Gfx9;
    let gfx12 = generation >= Generation::Gfx12;
    let from_0_2 = rules != Rules::V0_1;
    if letters.find(text, b"branch") {
        return Class::Branch;
    }
    if text.starts_with(b"v_") {
        if gfx9 && text.starts_with(b"v_mfma_scale_") {
            return Class::MfmaScale;
        }
        if gfx12 && from_0_2 && text.starts_with(b"v_mov_b64") {
            return Class::MovB64;
        }
        return Class::Is(Category::VALU);
    }
    match Keys::reach(text, rules) {
        Some(Class::Is(Category::IMMED)) if gfx9 && from_0_2 && text.starts_with(b"s_barrier") => Class::Barrier,
        Some(Class::Is(Category::LDS)) if gfx12 && from_0_2 && text.starts_with(b"ds_bvh") => Class::Is(Category::BVH),
        Some(class) => class,
        None if text.starts_with(b"s_") => Class::Is(Category::SALU),
        None => Class::Unknown,
    }
}

impl Traits {
    pub fn of(text: &[u8], generation: Generation, rules: Rules) -> Self {
        let is_waitcnt = text.starts_with(b"s_waitcnt");
        let letters = Letters::of(text);
        Self {
            class: class(text, letters, generation, rules),
            is_empty: text.is_empty(),
            is_waitcnt,
            is_barrier_wait: text.starts_with(b"s_barrier_wait"),
            is_unconditional: text.starts_with(b"s_branch"),
            never_missed: (is_waitcnt || letters.find(text, b"_load_")) && !letters.find(text, b"scratch_"),
        }
    }
}

/// The distance in bytes from a branch to its target, from the decimal number that ends its text.
pub fn branch_distance(text: &[u8]) -> Option<i64> {
    let mut quoted = false;
    let mut last_word = 0;
    for (at, byte) in text.iter().enumerate() {
        quoted ^= *byte == b'"';
        if *byte == b' ' && !quoted {
            last_word = at + 1;
        }
    }
    let operand = text[last_word..].trim_ascii_start();
    let signs = usize::from(matches!(operand.first(), Some(b'+' | b'-')));
    let digits = operand[signs..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    let words = i64::from(str::from_utf8(&operand[..signs + digits]).ok()?.parse::<i32>().ok()?);
    // LLVM prints the signed 16-bit count of words as unsigned. It counts from the end of the branch.
    Some(4 + 4 * if words >= 32_768 { words - 65_536 } else { words })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn class_of(text: &str, rules: Rules) -> Class {
        Traits::of(text.as_bytes(), Generation::Gfx9, rules).class
    }

    #[test]
    fn texts_reach_their_keys() {
        assert_eq!(class_of("s_incperflevel 1", Rules::V0_2), Class::Is(Category::IMMED));
        assert_eq!(class_of("s_dcache_inv", Rules::V0_2), Class::Is(Category::SMEM));
        assert_eq!(class_of("s_memtime s[0:1]", Rules::V0_2), Class::Is(Category::SALU));
        assert_eq!(class_of("s_barrier", Rules::V0_2), Class::Barrier);
        assert_eq!(class_of("s_barrier", Rules::V0_1), Class::Is(Category::IMMED));
        assert_eq!(class_of("s_setprio_inc_wg 1", Rules::V0_2), Class::Is(Category::SALU));
        assert_eq!(class_of("s_setprio_inc_wg 1", Rules::V0_1), Class::Is(Category::IMMED));
        assert_eq!(class_of(".long 0x1", Rules::V0_2), Class::Unknown);
    }

    #[test]
    fn branches_end_in_a_decimal_number() {
        assert_eq!(branch_distance(b"s_cbranch_scc0 65443"), Some(-368));
        assert_eq!(branch_distance(b"s_branch -2"), Some(-4));
        assert_eq!(branch_distance(b"s_branch 0x10"), Some(4));
        for text in ["s_branch label", "s_branch 3 ", "s_branch 2147483648"] {
            assert_eq!(branch_distance(text.as_bytes()), None);
        }
    }
}
