//! The JSON Schema of each command's `--json`, generated from the results' own types.

use schemars::generate::SchemaSettings;
use schemars::transform::transform_subschemas;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::Value;

use crate::Error;
use crate::answer::Envelope;
use crate::brief::Omitted;

/// Gives the schema of one kind of answer.
type Maker = fn(&mut SchemaGenerator) -> Schema;

fn answer<T: JsonSchema + 'static>(generator: &mut SchemaGenerator) -> Schema {
    Envelope::<T>::json_schema(generator)
}

/// Each command, with the answers that its options choose among.
const COMMANDS: &[(&str, &[Maker])] = &[
    ("summary", &[answer::<crate::summary::Summary>]),
    ("decode", &[answer::<crate::decode::Decoding>]),
    ("verify", &[answer::<crate::verify::Verification>]),
    ("diff", &[answer::<crate::diff::Comparison>, answer::<crate::diff::exact::ExactDiff>]),
    ("rank", &[answer::<crate::rank::Ranking>]),
    ("explain", &[answer::<crate::explain::DispatchExplanation>]),
    ("report", &[answer::<crate::report::Report>]),
    ("timeline", &[answer::<crate::timeline::Timeline>]),
    ("kernels", &[answer::<crate::kernels::Kernels>]),
    ("counters", &[answer::<crate::counters::Counters>, answer::<crate::counters::CounterCell>]),
    (
        "metrics",
        &[answer::<crate::metrics::Metrics>, answer::<crate::metrics::MetricList>, answer::<crate::metrics::Plan>],
    ),
    ("check", &[answer::<crate::check::Consistency>]),
    ("export", &[answer::<crate::export::Export>]),
    ("disasm", &[answer::<crate::disasm::Disassembly>]),
    #[cfg(feature = "demo")]
    ("demo", &[answer::<crate::demo::Demonstration>]),
];

/// The commands that have a schema.
pub fn commands() -> impl Iterator<Item = &'static str> {
    COMMANDS.iter().map(|(command, _)| *command)
}

/// The schema of a command's answers, by draft 2020-12. That of `brief` ones requires no key, and adds `omitted`.
pub fn schema(command: &str, brief: bool) -> Result<Value, Error> {
    let Some((_, makers)) = COMMANDS.iter().find(|(name, _)| *name == command) else {
        return Err(Error::unfit(format_args!("there is no command {command:?} with a schema")));
    };
    let mut generator = SchemaSettings::draft2020_12().for_serialize().into_generator();
    let mut answers: Vec<Schema> = makers.iter().map(|make| make(&mut generator)).collect();
    let mut root = if answers.len() == 1 { answers.remove(0) } else { json_schema!({ "anyOf": answers }) };
    if brief {
        let omitted = generator.subschema_for::<Omitted>();
        root.insert("allOf".to_owned(), serde_json::json!([{ "properties": { "omitted": omitted } }]));
    }
    root.insert("$defs".to_owned(), generator.take_definitions(true).into());
    if brief {
        require_nothing(&mut root);
    }
    root.insert("$schema".to_owned(), "https://json-schema.org/draft/2020-12/schema".into());
    root.insert("title".to_owned(), format!("wavelens {command} --json").into());
    root.remove("description");
    Ok(root.to_value())
}

fn require_nothing(schema: &mut Schema) {
    schema.remove("required");
    // Without their required keys, alternatives no longer exclude each other.
    if let Some(alternatives) = schema.remove("oneOf") {
        schema.insert("anyOf".to_owned(), alternatives);
    }
    transform_subschemas(&mut require_nothing, schema);
}
