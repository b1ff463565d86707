//! A user's own scenario, as it is typed.

use std::fmt;
use std::str::FromStr;

use super::account::{Kind, Part};
use super::scenario::{Change, Scenario, Target};

/// A scenario to estimate, parsed from `TARGETS[@PART][=SCALE]`. Several of those, joined by `+`, are made together.
///
/// - Targets, with commas between them: a kind (`lds`), an address (`0x212c`), a range of addresses
///   (`0x2000-0x20ff`), a source line (`gemm.hip:97`), the start of a mnemonic (`global_load`), `spills` or
///   `narrow_access`.
/// - The part: `latency`, `stall` or `execution`. By default, all their cycles.
/// - The scale: what is left of those cycles, as `0.5` or `50%`. By default, nothing.
#[derive(Debug, Clone, PartialEq)]
pub struct WhatIf {
    text: String,
    pub(super) scenario: Scenario,
    /// How each change's target was written.
    pub(super) targets: Vec<String>,
}

impl FromStr for WhatIf {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut what_if = Self { text: text.trim().to_owned(), scenario: Scenario::default(), targets: Vec::new() };
        for change in text.split('+') {
            let (subject, scale) = change.split_once('=').unwrap_or((change, "0"));
            let scale = parse_scale(scale)?;
            let (targets, part) = match subject.rsplit_once('@') {
                Some((targets, part)) => (targets, Some(parse_part(part)?)),
                None => (subject, None),
            };
            for target in targets.split(',').map(str::trim) {
                what_if.scenario.0.push(Change { target: parse_target(target)?, part, scale });
                what_if.targets.push(target.to_owned());
            }
        }
        Ok(what_if)
    }
}

impl fmt::Display for WhatIf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

fn parse_scale(text: &str) -> Result<f32, String> {
    let text = text.trim().to_ascii_lowercase();
    let scale = match text.strip_suffix('%') {
        Some(percentage) => percentage.trim().parse::<f32>().ok().map(|percentage| percentage / 100.0),
        None if text == "free" => Some(0.0),
        None => text.parse().ok(),
    };
    scale
        .filter(|scale| (0.0..=1.0).contains(scale))
        .ok_or_else(|| "after = comes what is left of the cycles, from 0 to 1, such as 0.5 or 50%".to_owned())
}

fn parse_part(text: &str) -> Result<Part, String> {
    match text.trim().to_ascii_lowercase().as_str() {
        "latency" => Ok(Part::Latency),
        "stall" => Ok(Part::Stall),
        "execution" => Ok(Part::Execution),
        _ => Err("after @ comes latency, stall or execution".to_owned()),
    }
}

fn parse_target(text: &str) -> Result<Target, String> {
    if let Some((file, line)) = text.rsplit_once(':')
        && let Ok(line) = line.trim().parse()
    {
        return Ok(Target::Source { file: file.trim().to_owned(), line });
    }
    let word = text.to_ascii_lowercase();
    let (first, last) = word.split_once('-').unwrap_or((&word, &word));
    if let Some((first, last)) = parse_address(first).zip(parse_address(last)) {
        return Ok(Target::Addresses(first..=last));
    }
    let name = word.replace([' ', '-'], "_");
    if let Some(kind) = Kind::ALL.into_iter().find(|kind| kind.key() == name) {
        return Ok(Target::Kind(kind));
    }
    match name.trim_end_matches('*') {
        "spills" => Ok(Target::Spills),
        "narrow_access" => Ok(Target::NarrowAccess),
        start if start.contains('_') && start.chars().all(|c| c == '_' || c.is_ascii_alphanumeric()) => {
            Ok(Target::Mnemonic(start.to_owned()))
        }
        _ => Err(format!(
            "a target is an address such as 0x212c, FILE:LINE, the start of a mnemonic such as global_load, spills, \
             narrow_access, or one of the kinds {}",
            Kind::ALL.map(Kind::key).join(", ")
        )),
    }
}

fn parse_address(text: &str) -> Option<u64> {
    let text = text.trim();
    match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => text.parse().ok(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn changes(text: &str) -> Vec<Change> {
        text.parse::<WhatIf>().unwrap().scenario.0
    }

    #[test]
    fn targets_share_their_part_and_scale() {
        let half = |target| Change { target, part: Some(Part::Latency), scale: 0.5 };
        let line = Change { target: Target::Source { file: "src/Gemm.hip".into(), line: 97 }, part: None, scale: 0.0 };
        assert_eq!(
            changes("0x2080, 0X2100-0x212C @ Latency = 50% + src/Gemm.hip:97"),
            [half(Target::Addresses(0x2080..=0x2080)), half(Target::Addresses(0x2100..=0x212c)), line]
        );
        assert_eq!(changes("global_load*@latency=0.5"), [half(Target::Mnemonic("global_load".into()))]);
        assert_eq!(changes("Vector memory=free"), Scenario::free(Target::Kind(Kind::VectorMemory)).0);
    }

    #[test]
    fn a_mistake_is_named() {
        for (text, cause) in [
            ("lds=2", "from 0 to 1"),
            ("lds=0,5", "from 0 to 1"),
            ("lds=nan", "from 0 to 1"),
            ("lds@wait", "latency, stall or execution"),
            ("memory", "vector_memory, lds"),
            ("", "a target is"),
        ] {
            assert!(text.parse::<WhatIf>().unwrap_err().contains(cause), "{text}");
        }
    }
}
