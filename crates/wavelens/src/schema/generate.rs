//! Holds the files of this folder to the results' types. To write them again:
//!
//! `INSTA_UPDATE=always cargo test -p wavelens --lib schema`

use std::path::Path;

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

use crate::brief::Omitted;
use crate::json::Envelope;

/// Gives the schema of one kind of answer.
type Maker = fn(&mut SchemaGenerator) -> Schema;

fn answer<T: JsonSchema + 'static>(generator: &mut SchemaGenerator) -> Schema {
    Envelope::<T>::json_schema(generator)
}

/// Each command, with the answers that its options choose among.
const ANSWERS: &[(&str, &[Maker])] = &[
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
    ("demo", &[answer::<crate::demo::Demonstration>]),
];

fn generator() -> SchemaGenerator {
    SchemaSettings::draft2020_12().for_serialize().into_generator()
}

fn of_command(command: &str, makers: &[Maker]) -> Schema {
    let mut generator = generator();
    let mut answers: Vec<Schema> = makers.iter().map(|make| make(&mut generator)).collect();
    let mut root = if answers.len() == 1 { answers.remove(0) } else { json_schema!({ "anyOf": answers }) };
    root.insert("$defs".to_owned(), generator.take_definitions(true).into());
    root.insert("$schema".to_owned(), "https://json-schema.org/draft/2020-12/schema".into());
    root.insert("title".to_owned(), format!("wavelens {command} --json").into());
    root.remove("description");
    root
}

fn check_file(name: &str, schema: &Schema) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("src/schema/{name}.json"));
    let text = format!("{:#}\n", schema.as_value());
    if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        std::fs::write(&path, &text).unwrap();
    }
    let is_current = std::fs::read_to_string(&path).unwrap() == text;
    assert!(is_current, "{name}.json is out of date: run this test with INSTA_UPDATE=always");
}

#[test]
fn the_schemas_are_those_of_the_results() {
    assert!(super::commands().eq(ANSWERS.iter().map(|(command, _)| *command)));
    for (command, makers) in ANSWERS {
        check_file(command, &of_command(command, makers));
    }
    check_file("omitted", &Omitted::json_schema(&mut generator()));
}
