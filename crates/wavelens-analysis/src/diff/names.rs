//! What a kernel's name says: whose kernel it is, and which other name it may have had.

use wavelens_isa::{KernelName, short_name};

/// The name without return type, template arguments and parameters.
pub(super) fn base(name: &KernelName) -> String {
    let short = short_name(&name.name, usize::MAX);
    let mut depth = 0_usize;
    let mut base = String::new();
    for c in short.chars() {
        match c {
            '<' => depth += 1,
            '>' => depth = depth.saturating_sub(1),
            _ if depth == 0 => base.push(c),
            _ => {}
        }
    }
    base.rsplit(' ').next().unwrap_or_default().to_owned()
}

/// A name, taken apart to be held against others.
#[derive(Debug)]
pub(super) struct NameParts {
    /// The words of its [`base`].
    words: Vec<String>,
    /// All the words of the name, with those of its template arguments and parameters.
    tokens: Vec<String>,
}

impl NameParts {
    pub fn of(name: &KernelName) -> Self {
        let words = base(name).split('_').filter(|word| !word.is_empty()).map(str::to_owned).collect();
        let tokens = name.canonical().split(|c: char| !c.is_alphanumeric()).filter(|token| !token.is_empty());
        Self { words, tokens: tokens.map(str::to_owned).collect() }
    }

    /// What all the forms of a kernel share.
    pub fn family(&self) -> &str {
        self.words.first().map_or("", |word| without_number(word))
    }

    /// How closely two names agree, if they differ only in template arguments, parameters or an autotuner's settings.
    pub fn likeness(&self, other: &Self) -> Option<Likeness> {
        let shared = self.words.iter().zip(&other.words).take_while(|(a, b)| a == b).count();
        let has_same_base = self.words == other.words;
        let has_other_suffix = shared > 0 && is_settings(&self.words[shared..]) && is_settings(&other.words[shared..]);
        if !has_same_base && !has_other_suffix && !self.differs_only_in_numbers(other) {
            return None;
        }
        let from_start = self.tokens.iter().zip(&other.tokens).filter(|(a, b)| a == b).count();
        let from_end = self.tokens.iter().rev().zip(other.tokens.iter().rev()).filter(|(a, b)| a == b).count();
        Some(Likeness { has_same_base, equal_tokens: from_start + from_end })
    }

    fn differs_only_in_numbers(&self, other: &Self) -> bool {
        self.words.iter().map(|word| without_number(word)).eq(other.words.iter().map(|word| without_number(word)))
    }
}

/// The greater, the more alike.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Likeness {
    has_same_base: bool,
    equal_tokens: usize,
}

fn without_number(word: &str) -> &str {
    word.trim_end_matches(|c: char| c.is_ascii_digit())
}

/// Whether the last words of a name are such as an autotuner adds: `BLOCK_M_64`, `128x128_IGLP`, `num_warps_4`.
fn is_settings(words: &[String]) -> bool {
    const OF_TUNERS: [&str; 12] =
        ["autotune", "autotuned", "tuned", "config", "cfg", "num", "warps", "waves", "stages", "block", "tile", "v"];
    words.first().is_none_or(|word| {
        word.contains(|c: char| c.is_ascii_digit())
            || !word.contains(char::is_lowercase)
            || OF_TUNERS.contains(&word.as_str())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn are_forms(before: &str, after: &str) -> bool {
        let [before, after] = [before, after].map(|name| NameParts::of(&KernelName::spelled(name)));
        before.family() == after.family() && before.likeness(&after).is_some()
    }

    #[test]
    fn settings_make_another_form_and_words_another_kernel() {
        assert!(are_forms("void ns::gemm<128, a<b>>(int*)", "ns::gemm<256>(float*, int) [clone .kd]"));
        assert!(are_forms("_attn_BLOCK_M_64_mode_fast", "_attn_BLOCK_M_128_mode_slow"));
        assert!(are_forms("matmul_kernel", "matmul_kernel_num_warps_8"));
        assert!(are_forms("Cijk_Ailk_MT64x64_SN", "Cijk_Ailk_MT128x32_SE_K1"));
        assert!(are_forms("gemm128", "gemm256"));
        assert!(!are_forms("attn_fwd_64", "attn_bwd_64"));
        assert!(!are_forms("gemm", "gemm_reduce"));
        assert!(!are_forms("ns::gemm<1>", "ns::norm<1>"));
    }
}
