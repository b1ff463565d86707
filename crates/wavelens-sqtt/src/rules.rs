//! The two releases of AMD's decoder whose results can be reproduced.

use std::fmt;
use std::str::FromStr;

/// Which release of AMD's decoder to agree with.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, serde::Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub enum Rules {
    /// Release 0.1.6, the last closed one.
    #[serde(rename = "0.1")]
    V0_1,
    /// The open releases 0.2.x.
    #[default]
    #[serde(rename = "0.2")]
    V0_2,
}

impl Rules {
    /// The environment variable that chooses the rules.
    pub const VARIABLE: &str = "WAVELENS_RULES";

    /// The rules that `WAVELENS_RULES` names, if it is set and not empty.
    pub fn from_env() -> Result<Option<Self>, UnknownRules> {
        let value = std::env::var_os(Self::VARIABLE).filter(|value| !value.is_empty());
        value.map(|value| value.to_string_lossy().parse()).transpose()
    }
}

/// A name that is neither `0.1` nor `0.2`.
#[derive(Debug, Clone, thiserror::Error)]
#[error("unknown rules {0:?}: they are 0.1 or 0.2")]
pub struct UnknownRules(String);

impl FromStr for Rules {
    type Err = UnknownRules;

    fn from_str(name: &str) -> Result<Self, UnknownRules> {
        match name.trim() {
            "0.1" | "0.1.6" => Ok(Self::V0_1),
            "0.2" => Ok(Self::V0_2),
            _ => Err(UnknownRules(name.to_owned())),
        }
    }
}

impl fmt::Display for Rules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::V0_1 => "0.1",
            Self::V0_2 => "0.2",
        })
    }
}
