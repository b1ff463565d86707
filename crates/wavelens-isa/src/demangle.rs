//! C++ names.

use std::fmt;

use cpp_demangle::{DemangleOptions, ParseOptions, Symbol};

/// Substitutions let a short symbol stand for an exponentially long name. PyTorch's grow about 20 times.
const MOST_GROWTH: usize = 256;
const DEEPEST_NESTING: u32 = 96;

/// The C++ name that a symbol stands for, spelled as by GNU `c++filt`. `None` if it is not mangled, is nested more than
/// 96 deep, or grows more than 256 times.
pub fn demangle(symbol: &str) -> Option<String> {
    if !symbol.starts_with("_Z") {
        return None;
    }
    let parsed = Symbol::new_with_options(symbol, &ParseOptions::default().recursion_limit(DEEPEST_NESTING)).ok()?;
    let mut name = BoundedText { text: String::new(), limit: symbol.len() * MOST_GROWTH };
    parsed.structured_demangle(&mut name, &DemangleOptions::new().recursion_limit(DEEPEST_NESTING)).ok()?;
    Some(respelled(&name.text))
}

struct BoundedText {
    text: String,
    limit: usize,
}

impl fmt::Write for BoundedText {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.text.push_str(text);
        if self.text.len() > self.limit { Err(fmt::Error) } else { Ok(()) }
    }
}

/// Rewrites what `cpp_demangle` spells differently in the names of kernels.
fn respelled(name: &str) -> String {
    let mut result = String::with_capacity(name.len());
    let mut rest = name;
    while let Some(start) = rest.find(['(', ' ', '<']) {
        result.push_str(&rest[..start]);
        let here = &rest[start..];
        rest = suffixed_number(here, &mut result).or_else(|| const_lambda(here, &mut result)).unwrap_or_else(|| {
            result.push_str(&here[..1]);
            without_return_type(&here[1..])
        });
    }
    result + rest
}

fn split_number(text: &str) -> Option<(&str, &str)> {
    let digits = text.find(|c: char| !c.is_ascii_digit() && c != '-').unwrap_or(text.len());
    (digits > 0).then(|| text.split_at(digits))
}

/// `(unsigned long)2` becomes `2ul`.
fn suffixed_number<'a>(text: &'a str, result: &mut String) -> Option<&'a str> {
    #[rustfmt::skip]
    const SUFFIXES: [(&str, &str); 5] = [
        ("(unsigned int)", "u"), ("(long)", "l"), ("(unsigned long)", "ul"), ("(long long)", "ll"),
        ("(unsigned long long)", "ull"),
    ];
    let (value, suffix) = SUFFIXES.iter().find_map(|&(cast, suffix)| Some((text.strip_prefix(cast)?, suffix)))?;
    let (number, rest) = split_number(value)?;
    result.extend([number, suffix]);
    Some(rest)
}

/// `{lambda(int const)#1}` becomes `{lambda(int)#1} const`: a parameter's own `const` is never mangled.
fn const_lambda<'a>(text: &'a str, result: &mut String) -> Option<&'a str> {
    let (number, rest) = split_number(text.strip_prefix(" const)#")?)?;
    let rest = rest.strip_prefix('}')?;
    result.extend([")#", number, "} const"]);
    Some(rest)
}

/// The function that encloses a lambda is named without its `void`.
fn without_return_type(text: &str) -> &str {
    text.strip_prefix("void ").filter(|rest| starts_with_function(rest)).unwrap_or(text)
}

/// Whether a function's name comes next, and not a qualifier, an address space or a pointer.
fn starts_with_function(text: &str) -> bool {
    let word = text.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default();
    !matches!(word, "" | "const" | "volatile") && !word.starts_with("AS") || text.starts_with("(anonymous")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_spelled_as_by_cxxfilt() {
        let cases = [
            ("_Z1fILm2ELln3ELj4EEvPKv", "void f<2ul, -3l, 4u>(void const*)"),
            ("_Z1gIZ1fIiEvvEUliE_EvRKT_", "void g<f<int>()::{lambda(int)#1}>(f<int>()::{lambda(int)#1} const&)"),
            ("_Z1fPFvvE", "f(void (*)())"),
        ];
        for (symbol, name) in cases {
            assert_eq!(demangle(symbol).as_deref(), Some(name));
        }
        assert_eq!(demangle("gemm"), None);
    }

    #[test]
    fn deep_and_explosive_names_are_refused() {
        assert_eq!(demangle(&format!("_Z1f{}i", "P".repeat(100_000))), None);
        assert_eq!(demangle(&format!("_Z1f{}i{}", "1aI".repeat(5_000), "E".repeat(5_000))), None);
        let doubling: String =
            "0123456789ABCDEFGHIJKLMNOPQRSTUVWXY".chars().map(|n| format!("S_IS{n}_S{n}_E")).collect();
        assert_eq!(demangle(&format!("_Z1f1aIiE{doubling}")), None);
    }
}
