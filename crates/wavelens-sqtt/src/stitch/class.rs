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

/// The class, the keys of both rule sets, those of rules 0.1 alone, and those of rules 0.2 alone.
const KEYS: [(Class, &str, &str, &str); 8] = [
    (
        Class::Is(Category::IMMED),
        "s_waitcnt,s_wait_idle,s_wait_kmcnt,s_wait_loadcnt,s_wait_storecnt,s_wait_bvhcnt,s_wait_expcnt,s_wait_dscnt,\
         s_wait_samplecnt,s_wait_event,s_nop,s_sleep,s_wakeup,s_sendmsg,s_set_inst,s_inst_prefetch,s_setkill,\
         s_version,s_trap,s_barrie,s_endpgm,s_icache_inv,s_incperflvl,s_decperflvl,s_sethalt,s_setvskip,s_ttrace,\
         s_clause",
        "s_setprio",
        "s_setprio ,s_wait_xcnt,s_wait_tensor,s_wait_async,s_monitor",
    ),
    (Class::Skip, "s_wait_dep,s_wait_alu,s_delay", "", "s_set_vgpr,buffer_nop"),
    (
        Class::Is(Category::SMEM),
        "s_load,s_buffer,s_atomic,s_atc,s_scratch,s_store,s_dcache,s_memrealtime,s_prefetch",
        "",
        "",
    ),
    (
        Class::Is(Category::VMEM),
        "tbuffer_,global_,scratch_,image_l,image_s,image_a,image_m,image_g",
        "buffer_",
        "buffer_l,buffer_s,buffer_a,buffer_g,buffer_i,buffer_w,buffer_p,buffer_d,cluster_,tensor_,dds_",
    ),
    (Class::Is(Category::FLAT), "flat_", "", ""),
    (Class::Is(Category::LDS), "ds_", "", "lds_"),
    (Class::Is(Category::BVH), "image_bvh", "", ""),
    (
        Class::Is(Category::SALU),
        "s_call,s_cvt,s_getreg,s_setreg,s_add,s_sub,s_and,s_or,s_pack,s_round,s_denorm,s_ctz,s_cls,s_cmp,s_bit,s_mov,\
         s_mul,s_ash,s_bf,s_lsh,s_min,s_max,s_abs,s_cmov,s_not,s_nor,s_wqm,s_quadmask,s_brev,s_bcnt,s_f,s_sext,\
         s_cselect,s_xor,s_xnor,s_nand,s_getpc,s_setpc,s_swappc",
        "",
        "s_setprio_inc,s_get_pc,s_set_pc,s_swap_pc",
    ),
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
        let (mut keys, mut used) = (Self { next, class: [Class::Missing; Self::NODES] }, 0);
        for (class, both, old, new) in KEYS {
            for key in both.split(',').chain(if rules.is_old() { old } else { new }.split_terminator(',')) {
                let end = key.bytes().fold(0, |node, byte| {
                    let next = &mut keys.next[usize::from(node)][Self::letter(byte)];
                    if *next == node {
                        used += 1;
                        *next = used;
                    }
                    *next
                });
                keys.class[usize::from(end)] = class;
            }
        }
        keys
    }

    fn reach(text: &[u8], rules: Rules) -> Option<Class> {
        static OLD: LazyLock<Keys> = LazyLock::new(|| Keys::new(Rules::V0_1));
        static NEW: LazyLock<Keys> = LazyLock::new(|| Keys::new(Rules::V0_2));
        let (keys, mut node): (&Self, _) = (if rules.is_old() { &OLD } else { &NEW }, 0);
        text.iter().find_map(|byte| {
            node = usize::from(keys.next[node][Self::letter(*byte)]);
            Some(keys.class[node]).filter(|class| *class != Class::Missing)
        })
    }
}

/// The letters that a text has, as bits by their low five. Most texts lack a letter of what is searched for.
#[derive(Clone, Copy)]
struct Letters(u32);

impl Letters {
    const fn of(mut text: &[u8]) -> Self {
        let mut letters = 0;
        while let [first, rest @ ..] = text {
            (letters, text) = (letters | 1u32.wrapping_shl(*first as u32), rest);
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
    let (gfx9, gfx12, new) = (generation == Generation::Gfx9, generation >= Generation::Gfx12, !rules.is_old());
    if letters.find(text, b"branch") {
        return Class::Branch;
    }
    if text.starts_with(b"v_") {
        return match () {
            () if gfx9 && text.starts_with(b"v_mfma_scale_") => Class::MfmaScale,
            () if gfx12 && new && text.starts_with(b"v_mov_b64") => Class::MovB64,
            () => Class::Is(Category::VALU),
        };
    }
    match Keys::reach(text, rules) {
        Some(Class::Is(Category::IMMED)) if gfx9 && new && text.starts_with(b"s_barrier") => Class::Barrier,
        Some(Class::Is(Category::LDS)) if gfx12 && new && text.starts_with(b"ds_bvh") => Class::Is(Category::BVH),
        Some(class) => class,
        None if text.starts_with(b"s_") => Class::Is(Category::SALU),
        None => Class::Unknown,
    }
}

impl Traits {
    pub fn of(text: &[u8], generation: Generation, rules: Rules) -> Self {
        let (is_waitcnt, letters) = (text.starts_with(b"s_waitcnt"), Letters::of(text));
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
    let last_space = text.iter().enumerate().fold(None, |last, (at, byte)| {
        quoted ^= *byte == b'"';
        if *byte == b' ' && !quoted { Some(at) } else { last }
    });
    let operand = text[last_space.map_or(0, |at| at + 1)..].trim_ascii_start();
    let signs = usize::from(matches!(operand.first(), Some(b'+' | b'-')));
    let digits = operand[signs..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    let words = i64::from(str::from_utf8(&operand[..signs + digits]).ok()?.parse::<i32>().ok()?);
    Some(4 + 4 * if words >= 32_768 { words - 65_536 } else { words })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texts_reach_their_keys() {
        let of = |text: &str, rules| Traits::of(text.as_bytes(), Generation::Gfx9, rules).class;
        assert_eq!(of("s_incperflevel 1", Rules::V0_2), Class::Is(Category::IMMED));
        assert_eq!(of("s_dcache_inv", Rules::V0_2), Class::Is(Category::SMEM));
        assert_eq!(of("s_memtime s[0:1]", Rules::V0_2), Class::Is(Category::SALU));
        assert_eq!(of("s_barrier", Rules::V0_2), Class::Barrier);
        assert_eq!(of("s_barrier", Rules::V0_1), Class::Is(Category::IMMED));
        assert_eq!(of("s_setprio_inc_wg 1", Rules::V0_2), Class::Is(Category::SALU));
        assert_eq!(of("s_setprio_inc_wg 1", Rules::V0_1), Class::Is(Category::IMMED));
        assert_eq!(of(".long 0x1", Rules::V0_2), Class::Unknown);
    }

    #[test]
    fn branches_end_in_a_decimal_number() {
        let of = |text: &str| branch_distance(text.as_bytes());
        assert_eq!(of("s_cbranch_scc0 65443"), Some(-368));
        assert_eq!(of("s_branch -2"), Some(-4));
        assert_eq!(of("s_branch 0x10"), Some(4));
        assert_eq!([of("s_branch label"), of("s_branch 3 "), of("s_branch 2147483648")], [None; 3]);
    }
}
