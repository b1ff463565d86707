//! C++ names.

use std::fmt;

use cpp_demangle::{DemangleOptions, ParseOptions, Symbol};

/// Substitutions let a short symbol stand for an exponentially long name.
const LONGEST_NAME: usize = 1 << 20;
const DEEPEST_NESTING: u32 = 256;

/// The C++ name that a symbol stands for; `None` if it is not mangled, is nested more than 256 deep or stands for more
/// than 1 MiB.
pub fn demangle(symbol: &str) -> Option<String> {
    if !symbol.starts_with("_Z") {
        return None;
    }
    let parsed = Symbol::new_with_options(symbol, &ParseOptions::default().recursion_limit(DEEPEST_NESTING)).ok()?;
    let mut name = Bounded(String::new());
    parsed.structured_demangle(&mut name, &DemangleOptions::new().recursion_limit(DEEPEST_NESTING)).ok()?;
    Some(name.0)
}

struct Bounded(String);

impl fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > LONGEST_NAME { Err(fmt::Error) } else { Ok(()) }
    }
}
