//! The marker tables of a `code.json`. In the file, each row is a list of its fields in order.

use serde::{Deserialize, Serialize, Serializer};

/// What the markers of instrumented kernels mean.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct MarkerTables {
    /// The markers and kernels.
    #[serde(rename = "sqtt_funcmap", skip_serializing_if = "Vec::is_empty")]
    pub markers: Vec<MarkerRow>,
    /// Of the code objects whose markers carry the shader clock.
    #[serde(rename = "sqtt_funcmap_layout", skip_serializing_if = "Vec::is_empty")]
    pub layouts: Vec<LayoutRow>,
    /// Of the markers that data follows.
    #[serde(rename = "sqtt_funcmap_payloads", skip_serializing_if = "Vec::is_empty")]
    pub payloads: Vec<PayloadRow>,
}

/// A marker, or an instrumented kernel.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct MarkerRow {
    /// The code object's id.
    pub code_object: u64,
    /// The marker's id; 0 for a kernel.
    pub id: u32,
    /// The letter of its kind.
    pub kind: String,
    /// Its name.
    pub name: String,
    /// Its source line.
    pub location: String,
    /// The address of its symbol, or 0.
    pub address: u64,
}

/// The part of the shader clock that the markers of a code object hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
pub struct LayoutRow {
    /// The code object's id.
    pub code_object: u64,
    /// How many bits.
    pub bits: u32,
    /// The lowest of them.
    pub shift: u32,
}

/// The data that follows a marker.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
pub struct PayloadRow {
    /// The code object's id.
    pub code_object: u64,
    /// The marker's id.
    pub id: u32,
    /// How many words.
    pub words: u32,
}

impl Serialize for MarkerRow {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.code_object, self.id, &self.kind, &self.name, &self.location, self.address).serialize(serializer)
    }
}

impl Serialize for LayoutRow {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        [self.code_object, self.bits.into(), self.shift.into()].serialize(serializer)
    }
}

impl Serialize for PayloadRow {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        [self.code_object, self.id.into(), self.words.into()].serialize(serializer)
    }
}
