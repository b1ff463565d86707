//! An answer as the command's `--json`.

use std::io::{self, BufWriter, Write};

use serde::{Serialize, Serializer};

use crate::{Answer, Diagnostic, Error, Outcome, Trust};

/// The `schema` of every JSON document. Keys may be added without changing it.
pub const SCHEMA: u32 = 1;

/// An answer as JSON has it.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Envelope<'a, T> {
    /// The version of the JSON. Keys may be added without changing it.
    schema: u32,
    #[serde(flatten)]
    value: &'a T,
    /// How far the result can be relied on.
    trust_verdict: Trust,
    /// Everything that limits trust in it.
    diagnostics: &'a [Diagnostic],
}

impl<T: Serialize> Serialize for Answer<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Envelope { schema: SCHEMA, value: &self.value, trust_verdict: self.trust(), diagnostics: &self.diagnostics }
            .serialize(serializer)
    }
}

impl<T: Outcome> Answer<T> {
    /// Writes the command's `--json`, without a line break.
    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut out = BufWriter::with_capacity(1 << 16, out);
        T::write_json(self, &mut out)?;
        out.flush()
    }

    /// The same as a string.
    pub fn json(&self) -> Result<String, Error> {
        let mut json = Vec::new();
        self.write_json(&mut json).map_err(Error::unfit)?;
        String::from_utf8(json).map_err(Error::unfit)
    }
}

/// Any value as JSON. It has the writer of answers, so that the two share the serializers of their parts.
pub(crate) fn to_bytes(value: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut json = Vec::new();
    let mut out: Writer<'_> = BufWriter::new(&mut json);
    serde_json::to_writer(&mut out, value)?;
    out.into_inner()?;
    Ok(json)
}

type Writer<'a> = BufWriter<&'a mut dyn Write>;

/// A result whose serializer is compiled here. A generic one would be compiled again for each crate and each writer.
pub trait WrittenAsJson: Sized {
    fn write_json(answer: &Answer<Self>, out: &mut Writer<'_>) -> serde_json::Result<()>;
}

macro_rules! written_as_json {
    ($($result:ty),+ $(,)?) => {$(
        impl WrittenAsJson for $result {
            fn write_json(answer: &Answer<Self>, out: &mut Writer<'_>) -> serde_json::Result<()> {
                serde_json::to_writer(out, answer)
            }
        }
    )+};
}

written_as_json!(
    crate::check::Consistency,
    crate::counters::CounterCell,
    crate::counters::Counters,
    crate::decode::Decoding,
    crate::diff::Comparison,
    crate::diff::exact::ExactDiff,
    crate::disasm::Disassembly,
    crate::explain::DispatchExplanation,
    crate::export::Export,
    crate::kernels::Kernels,
    crate::metrics::MetricList,
    crate::metrics::Metrics,
    crate::metrics::Plan,
    crate::rank::Ranking,
    crate::report::Report,
    crate::summary::Summary,
    crate::timeline::Timeline,
    crate::verify::Verification,
);
#[cfg(feature = "demo")]
written_as_json!(crate::demo::Demonstration);
