//! The elements of the lists in `results.json`, with the fields that are read.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, de};

/// A string whose bytes need not be UTF-8.
#[derive(Debug, Clone, Default)]
pub(super) struct Text(pub Arc<str>);

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        struct Lossy;
        impl de::Visitor<'_> for Lossy {
            type Value = Text;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a string")
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Text, E> {
                // The strict check is many times as fast as the lossy one.
                Ok(Text(str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes).into(), Arc::from)))
            }
        }
        json.deserialize_bytes(Lossy)
    }
}

#[derive(Debug, Clone, Copy, Deserialize)]
pub(super) struct Handle {
    pub handle: u64,
}

#[derive(Debug, Deserialize)]
pub(super) struct AgentEntry {
    pub id: Handle,
    pub r#type: u64,
    pub node_id: u64,
    pub logical_node_id: Option<u64>,
    pub logical_node_type_id: Option<u64>,
    #[serde(default)]
    pub name: Text,
    #[serde(default)]
    pub product_name: Text,
    pub cu_count: Option<u64>,
    pub simd_count: Option<u64>,
    pub cpu_cores_count: Option<u64>,
    pub device_id: Option<u64>,
    pub num_xcc: Option<u64>,
    pub max_engine_clk_fcompute: Option<u64>,
    pub max_waves_per_cu: Option<u64>,
    pub num_shader_banks: Option<u64>,
    #[serde(default)]
    pub mem_banks: Vec<MemoryBank>,
}

#[derive(Debug, Deserialize)]
pub(super) struct MemoryBank {
    pub width: Option<u64>,
    pub mem_clk_max: Option<u64>,
}

/// What is read of a process's `metadata`.
#[derive(Debug, Deserialize)]
pub(super) struct Metadata {
    pub pid: Option<u64>,
    pub init_time: Option<u64>,
    pub fini_time: Option<u64>,
    pub node: Option<Node>,
}

#[derive(Debug, Deserialize)]
pub(super) struct Node {
    pub hostname: Option<Text>,
}

#[derive(Debug, Deserialize)]
pub(super) struct CounterEntry {
    pub id: Handle,
    pub name: Text,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct KernelEntry {
    pub kernel_id: u64,
    pub kernel_name: Text,
    pub formatted_kernel_name: Text,
    pub arch_vgpr_count: Option<u64>,
    pub accum_vgpr_count: Option<u64>,
    pub sgpr_count: Option<u64>,
}

#[derive(Debug, Deserialize)]
pub(super) struct OperationsEntry {
    pub kind: Text,
    pub operations: Vec<Text>,
}

#[derive(Debug, Deserialize)]
pub(super) struct KeyedEntry {
    pub key: u64,
    pub value: Text,
}

#[derive(Debug, Clone, Copy, Deserialize)]
pub(super) struct Correlation {
    pub internal: u64,
    pub external: Option<u64>,
}

#[derive(Debug, Deserialize)]
pub(super) struct Size {
    pub x: u64,
    pub y: u64,
    pub z: u64,
}

impl Size {
    pub fn volume(self) -> u64 {
        self.x.saturating_mul(self.y).saturating_mul(self.z)
    }
}

#[derive(Debug, Deserialize)]
pub(super) struct DispatchInfo {
    pub agent_id: Handle,
    pub kernel_id: u64,
    pub queue_id: Option<Handle>,
    pub dispatch_id: Option<u64>,
    pub private_segment_size: Option<u64>,
    pub group_segment_size: Option<u64>,
    pub workgroup_size: Option<Size>,
    pub grid_size: Option<Size>,
}

#[derive(Debug, Deserialize)]
pub(super) struct DispatchEntry {
    pub dispatch_info: DispatchInfo,
    pub thread_id: Option<u64>,
    pub correlation_id: Option<Correlation>,
    pub start_timestamp: Option<u64>,
    pub end_timestamp: Option<u64>,
    pub stream_id: Option<Handle>,
}

#[derive(Debug, Deserialize)]
pub(super) struct ValueEntry {
    pub counter_id: Handle,
    pub value: Option<f64>,
}

#[derive(Debug, Deserialize)]
pub(super) struct CountersEntry {
    pub dispatch_data: DispatchEntry,
    pub records: Vec<ValueEntry>,
    pub thread_id: Option<u64>,
    pub stream_id: Option<Handle>,
}

#[derive(Debug, Deserialize)]
#[serde(untagged)]
pub(super) enum Address {
    Hex(String),
    Number(u64),
    Handle(Handle),
}

/// A call, marker, copy or allocation.
#[derive(Debug, Deserialize)]
pub(super) struct EventEntry {
    pub kind: u64,
    pub operation: u64,
    pub start_timestamp: Option<u64>,
    pub end_timestamp: Option<u64>,
    pub thread_id: Option<u64>,
    pub correlation_id: Option<Correlation>,
    pub stream_id: Option<Handle>,
    #[serde(alias = "src_agent_id")]
    pub agent_id: Option<Handle>,
    pub dst_agent_id: Option<Handle>,
    #[serde(alias = "allocation_size")]
    pub bytes: Option<u64>,
    pub address: Option<Address>,
}

#[derive(Debug, Deserialize)]
pub(super) struct Snapshot {
    pub stall_reason: Option<Text>,
}

/// rocprofv3 writes a number and rocprofiler-compute a boolean.
#[derive(Debug, Deserialize)]
#[serde(untagged)]
pub(super) enum Flag {
    Number(u64),
    Boolean(bool),
}

#[derive(Debug, Deserialize)]
pub(super) struct SampleRecord {
    pub timestamp: Option<u64>,
    pub dispatch_id: Option<u64>,
    pub exec_mask: Option<u64>,
    pub wave_issued: Option<Flag>,
    pub snapshot: Option<Snapshot>,
}

#[derive(Debug, Deserialize)]
pub(super) struct SampleEntry {
    pub record: SampleRecord,
    /// Negative if the instruction was not decoded.
    pub inst_index: i64,
}
