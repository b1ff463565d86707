//! The JSON Schema of each command's `--json`.
//!
//! The files here are generated from the results' own types by a test, which fails while one is out of date. So a change
//! of the JSON shows in review, and an ordinary build need not compile the generators.

#[cfg(test)]
#[cfg(feature = "demo")]
mod generate;

use serde_json::{Value, json};

use crate::Error;

const COMMANDS: &[(&str, &str)] = &[
    ("summary", include_str!("summary.json")),
    ("decode", include_str!("decode.json")),
    ("verify", include_str!("verify.json")),
    ("diff", include_str!("diff.json")),
    ("rank", include_str!("rank.json")),
    ("explain", include_str!("explain.json")),
    ("report", include_str!("report.json")),
    ("timeline", include_str!("timeline.json")),
    ("kernels", include_str!("kernels.json")),
    ("counters", include_str!("counters.json")),
    ("metrics", include_str!("metrics.json")),
    ("check", include_str!("check.json")),
    ("export", include_str!("export.json")),
    ("disasm", include_str!("disasm.json")),
    #[cfg(feature = "demo")]
    ("demo", include_str!("demo.json")),
];
/// What a brief answer adds.
const OMITTED: &str = include_str!("omitted.json");

/// The commands that have a schema.
pub fn commands() -> impl Iterator<Item = &'static str> {
    COMMANDS.iter().map(|(command, _)| *command)
}

/// The schema of a command's answers, by draft 2020-12. That of `brief` ones requires no key, and adds `omitted`.
pub fn schema(command: &str, brief: bool) -> Result<Value, Error> {
    let Some((_, text)) = COMMANDS.iter().find(|(name, _)| *name == command) else {
        return Err(Error::unfit(format_args!("there is no command {command:?} with a schema")));
    };
    let mut schema: Value = serde_json::from_str(text).map_err(Error::unfit)?;
    if brief {
        let omitted: Value = serde_json::from_str(OMITTED).map_err(Error::unfit)?;
        schema["allOf"] = json!([{ "properties": { "omitted": omitted } }]);
        require_nothing(&mut schema);
    }
    Ok(schema)
}

fn require_nothing(schema: &mut Value) {
    match schema {
        Value::Object(keywords) => {
            // A property of that name would be an object.
            keywords.retain(|keyword, value| keyword != "required" || !value.is_array());
            // Without their required keys, alternatives no longer exclude each other.
            if let Some(alternatives) = keywords.remove("oneOf") {
                keywords.insert("anyOf".to_owned(), alternatives);
            }
            keywords.values_mut().for_each(require_nothing);
        }
        Value::Array(schemas) => schemas.iter_mut().for_each(require_nothing),
        _ => {}
    }
}
