//! Kernel names: one spelling for comparing them, and a short one for showing them.

use std::borrow::Cow;

use crate::demangle;

/// The name of a kernel, wherever it comes from: a code object, a listing, a table or the user.
#[derive(Debug, Clone, Default, PartialEq, Eq, serde::Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct KernelName {
    /// As it is shown. Empty if nothing names the kernel.
    pub name: String,
    /// The symbol, which may be mangled. Where that is not known, the name.
    pub symbol: String,
    #[serde(skip)]
    canonical: String,
}

impl KernelName {
    /// The kernel with this symbol, shown demangled.
    pub fn of_symbol(symbol: &str) -> Self {
        Self::demangled_as(symbol, &demangle(symbol).unwrap_or_else(|| symbol.to_owned()))
    }

    /// The kernel with this symbol, shown as another tool has demangled it.
    pub fn demangled_as(symbol: &str, name: &str) -> Self {
        Self { name: name.to_owned(), symbol: symbol.to_owned(), canonical: canonical_name(name) }
    }

    /// A name, or part of one, shown just as a table or the user spells it.
    pub fn spelled(name: &str) -> Self {
        Self::demangled_as(name, name)
    }

    /// Its [`canonical_name`].
    pub fn canonical(&self) -> &str {
        &self.canonical
    }

    /// Whether it is one of the fill and copy kernels that the HIP runtime launches by itself.
    pub fn is_runtime(&self) -> bool {
        self.name.starts_with("__amd_rocclr_")
    }

    /// Whether `part` is in it, mangled or not, in the spelling of any profiler.
    pub fn contains(&self, part: &Self) -> bool {
        self.name.contains(&part.name)
            || self.symbol.contains(&part.name)
            || (!part.canonical.is_empty() && self.canonical.contains(&part.canonical))
    }

    /// Like [`Self::contains`], for text.
    ///
    /// ```
    /// assert!(wavelens_isa::KernelName::spelled("_Z3addPfi.kd").matches("add(float *"));
    /// ```
    pub fn matches(&self, text: &str) -> bool {
        self.contains(&Self::spelled(text))
    }
}

/// Without the mark of a kernel descriptor, and demangled.
fn readable(name: &str) -> Cow<'_, str> {
    let name = name.trim();
    let name = [" [clone .kd]", " (.kd)", ".kd"].iter().find_map(|mark| name.strip_suffix(mark)).unwrap_or(name);
    demangle(name).map_or(Cow::Borrowed(name), Cow::Owned)
}

/// A kernel's name in a form that is the same whichever rocprof generation spelled it. It is for comparing.
///
/// ```
/// # use wavelens_isa::canonical_name;
/// let v1 = canonical_name("run<std::pair<int, int> >(f()::{lambda(int)#2}) [clone .kd]");
/// let v2 = canonical_name("run<std::pair<int, int>>(f()::'lambda0'(int)) (.kd)");
/// assert_eq!(v1, v2);
/// assert_eq!(canonical_name("_Z3addPfi.kd"), canonical_name("add(float*, int)"));
/// ```
pub fn canonical_name(name: &str) -> String {
    let name = with_gnu_lambdas(&readable(name)).replace('"', "'");
    let mut result = String::with_capacity(name.len());
    for word in name.split_whitespace() {
        if result.ends_with(is_word) && word.starts_with(is_word) {
            result.push(' ');
        }
        result.push_str(word);
    }
    result
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// LLVM's `'lambda'(int)` and `'lambda0'(int)` are GNU's `{lambda(int)#1}` and `{lambda(int)#2}`.
fn with_gnu_lambdas(name: &str) -> String {
    let mut result = String::with_capacity(name.len());
    // The lambdas whose parameters are being copied: their number, and the depth at which those end.
    let mut open = Vec::new();
    let mut depth = 0_i64;
    let mut rest = name;
    while let Some(c) = rest.chars().next() {
        if let Some(digits) = rest.strip_prefix("'lambda")
            && let Some(after) = digits.trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix('\'')
        {
            let number = digits[..digits.len() - after.len() - 1].parse().map_or(1, |n: u32| u64::from(n) + 2);
            open.push((number, depth));
            result.push_str("{lambda");
            rest = after;
            continue;
        }
        result.push(c);
        rest = &rest[c.len_utf8()..];
        depth += i64::from(c == '(') - i64::from(c == ')');
        if let Some((number, _)) = open.pop_if(|(_, ends_at)| c == ')' && *ends_at == depth) {
            result.push_str(&format!("#{number}}}"));
        }
    }
    result
}

/// At most `width` characters that keep the most telling parts of a kernel's name.
///
/// The parameters go first, then the namespaces, and then the end.
///
/// ```
/// # use wavelens_isa::short_name;
/// let name = "void at::native::(anonymous namespace)::fill<4, at::native::Set<int> >(int, char*) [clone .kd]";
/// assert_eq!(short_name(name, 60), "at::native::fill<4, at::native::Set<int> >");
/// assert_eq!(short_name(name, 30), "fill<4, Set<int> >");
/// assert_eq!(short_name(name, 10), "fill<4, S…");
/// ```
pub fn short_name(name: &str, width: usize) -> String {
    let name = readable(name).replace("(anonymous namespace)::", "");
    let name = without_parameters(name.strip_prefix("void ").unwrap_or(&name));
    if name.chars().count() <= width {
        return name.to_owned();
    }
    let mut result = String::new();
    for piece in name.split_inclusive("::") {
        let scope = piece.strip_suffix("::").map(|piece| piece.trim_end_matches(is_word));
        result.push_str(scope.filter(|scope| scope.len() + 2 < piece.len()).unwrap_or(piece));
    }
    if result.chars().count() <= width {
        return result;
    }
    result.chars().take(width.saturating_sub(1)).chain(['…']).collect()
}

fn without_parameters(name: &str) -> &str {
    let mut depth = 0_i64;
    for (position, c) in name.char_indices().rev() {
        depth += i64::from(c == ')') - i64::from(c == '(');
        if depth == 0 {
            let opens_parameters = c == '(' && position > 0 && !name[..position].ends_with(' ');
            return if opens_parameters { &name[..position] } else { name };
        }
    }
    name
}
