//! Kernel names: one spelling for comparing them, and a short one for showing them.

use std::borrow::Cow;

/// Without the mark of a kernel descriptor, and demangled.
fn readable(name: &str) -> Cow<'_, str> {
    let name = name.trim();
    let name = [" [clone .kd]", " (.kd)", ".kd"].iter().find_map(|mark| name.strip_suffix(mark)).unwrap_or(name);
    wavelens_isa::demangle(name).map_or(Cow::Borrowed(name), Cow::Owned)
}

/// A kernel's name in a form that is the same whichever rocprof generation spelled it. It is for comparing.
///
/// ```
/// # use wavelens::tables::canonical_name;
/// let v1 = canonical_name("run<std::pair<int, int> >(f()::{lambda(int)#2}) [clone .kd]");
/// let v2 = canonical_name("run<std::pair<int, int>>(f()::'lambda0'(int)) (.kd)");
/// assert_eq!(v1, v2);
/// assert_eq!(canonical_name("_Z3addPfi.kd"), canonical_name("add(float*, int)"));
/// ```
pub fn canonical_name(name: &str) -> String {
    let name = with_gnu_lambdas(&readable(name)).replace('"', "'");
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut result = String::with_capacity(name.len());
    for word in name.split_whitespace() {
        if result.ends_with(is_word) && word.starts_with(is_word) {
            result.push(' ');
        }
        result.push_str(word);
    }
    result
}

/// LLVM's `'lambda'(int)` and `'lambda0'(int)` are GNU's `{lambda(int)#1}` and `{lambda(int)#2}`.
fn with_gnu_lambdas(name: &str) -> String {
    let mut result = String::with_capacity(name.len());
    // The lambdas whose parameters are being copied: their number, and the depth at which those end.
    let (mut open, mut depth) = (Vec::new(), 0_i64);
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
/// # use wavelens::tables::short_name;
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
        let scope =
            piece.strip_suffix("::").map(|piece| piece.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_'));
        result.push_str(scope.filter(|scope| scope.len() + 2 < piece.len()).unwrap_or(piece));
    }
    if result.chars().count() <= width {
        return result;
    }
    result.chars().take(width.saturating_sub(1)).chain(['…']).collect()
}

fn without_parameters(name: &str) -> &str {
    let mut depth = 0_i64;
    let closes = |(_, c): &(usize, char)| {
        depth += i64::from(*c == ')') - i64::from(*c == '(');
        depth == 0
    };
    match name.char_indices().rev().find(closes) {
        Some((start, '(')) if start > 0 && !name[..start].ends_with(' ') => &name[..start],
        _ => name,
    }
}
