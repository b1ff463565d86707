//! What a program did, in microseconds, written as rocprofv3's CSVs or as a PyTorch trace.

use std::fmt::Write;
use std::ops::Range;

use serde_json::{Value, json};

use crate::harness::Folder;

/// In microseconds, and too large for a double to hold to the nanosecond.
pub const ORIGIN_US: u64 = 1_700_000_000_000_000;
pub const MAIN_THREAD: u64 = 70;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Kernel,
    Copy,
    Call,
    Range,
    Operator,
}

#[derive(Clone)]
struct Entry {
    role: Role,
    name: String,
    time: Range<u64>,
    thread: u64,
    gpu: u64,
    correlation: u64,
    /// More of a PyTorch event's `args`.
    arguments: Value,
}

#[derive(Clone)]
pub struct Scene {
    entries: Vec<Entry>,
    /// Of what is added next.
    thread: u64,
    gpu: u64,
    correlation: u64,
}

impl Scene {
    pub fn new() -> Self {
        Self { entries: Vec::new(), thread: MAIN_THREAD, gpu: 2, correlation: 0 }
    }

    pub fn on_thread(&mut self, thread: u64) -> &mut Self {
        self.thread = thread;
        self
    }

    pub fn on_gpu(&mut self, gpu: u64) -> &mut Self {
        self.gpu = gpu;
        self
    }

    /// Adds an entry with the correlation id of the one before.
    fn add_with_same_id(&mut self, role: Role, name: &str, time: Range<u64>) -> &mut Self {
        let Self { thread, gpu, correlation, .. } = *self;
        self.entries.push(Entry { role, name: name.to_owned(), time, thread, gpu, correlation, arguments: json!({}) });
        self
    }

    fn add(&mut self, role: Role, name: &str, time: Range<u64>) -> &mut Self {
        self.correlation += 1;
        self.add_with_same_id(role, name, time)
    }

    /// A kernel whose launch was not traced.
    pub fn kernel(&mut self, name: &str, time: Range<u64>) -> &mut Self {
        self.add(Role::Kernel, name, time)
    }

    /// A copy to the GPU whose call was not traced.
    pub fn copy(&mut self, time: Range<u64>) -> &mut Self {
        self.add(Role::Copy, "Memcpy HtoD (Host -> Device)", time)
    }

    pub fn call(&mut self, function: &str, time: Range<u64>) -> &mut Self {
        self.add(Role::Call, function, time)
    }

    /// A kernel with the correlation id of the last call or range.
    pub fn runs(&mut self, name: &str, time: Range<u64>) -> &mut Self {
        self.add_with_same_id(Role::Kernel, name, time)
    }

    /// A copy that the last call made.
    pub fn copies(&mut self, time: Range<u64>) -> &mut Self {
        self.add_with_same_id(Role::Copy, "Memcpy HtoD (Host -> Device)", time)
    }

    pub fn launch(&mut self, call: Range<u64>, name: &str, time: Range<u64>) -> &mut Self {
        self.call("hipLaunchKernel", call).runs(name, time)
    }

    pub fn range(&mut self, name: &str, time: Range<u64>) -> &mut Self {
        self.add(Role::Range, name, time)
    }

    /// Only a PyTorch trace has it.
    pub fn operator(&mut self, name: &str, time: Range<u64>) -> &mut Self {
        self.add(Role::Operator, name, time)
    }

    /// Gives the last entry more `args`.
    pub fn with(&mut self, arguments: Value) -> &mut Self {
        self.entries.last_mut().unwrap().arguments = arguments;
        self
    }

    fn table(&self, role: Role, header: &str, cells: impl Fn(&Entry, usize) -> String) -> Option<String> {
        let mut rows = String::new();
        for (entry, number) in self.entries.iter().filter(|entry| entry.role == role).zip(1..) {
            let [start, end] = [entry.time.start, entry.time.end].map(|us| (ORIGIN_US + us) * 1000);
            writeln!(rows, "{},{},{start},{end}", cells(entry, number), entry.correlation).unwrap();
        }
        (!rows.is_empty()).then(|| format!("{header},Correlation_Id,Start_Timestamp,End_Timestamp\n{rows}"))
    }

    pub fn kernel_trace(&self) -> String {
        let header = "Kind,Agent_Id,Thread_Id,Dispatch_Id,Kernel_Name";
        let table = self.table(Role::Kernel, header, |kernel, id| {
            format!(
                "KERNEL_DISPATCH,Agent {},{},{id},\"{}\"",
                kernel.gpu,
                kernel.thread,
                kernel.name.replace('"', "\"\"")
            )
        });
        table.unwrap()
    }

    /// Writes the CSVs that have rows, with names that begin with `prefix`.
    pub fn write_csv(&self, folder: &Folder, prefix: &str) {
        const CALLS: &str = "Domain,Function,Process_Id,Thread_Id";
        let copies = self.table(Role::Copy, "Kind,Direction,Source_Agent_Id,Destination_Agent_Id", |copy, _| {
            format!("MEMORY_COPY,MEMORY_COPY_HOST_TO_DEVICE,Agent 0,Agent {}", copy.gpu)
        });
        let calls =
            self.table(Role::Call, CALLS, |call, _| format!("HIP_RUNTIME_API,{},70,{}", call.name, call.thread));
        let ranges = self
            .table(Role::Range, CALLS, |range, _| format!("MARKER_CORE_RANGE_API,{},70,{}", range.name, range.thread));
        let tables = [
            ("kernel", Some(self.kernel_trace())),
            ("memory_copy", copies),
            ("hip_api", calls),
            ("marker_api", ranges),
        ];
        for (kind, table) in tables {
            if let Some(table) = table {
                folder.write(&format!("{prefix}_{kind}_trace.csv"), table);
            }
        }
    }

    /// A folder with the CSVs.
    pub fn csv(&self) -> Folder {
        let folder = Folder::new();
        self.write_csv(&folder, "70");
        folder
    }

    /// A PyTorch trace, with `keys` before its events. Each event has a line.
    pub fn pytorch_text(&self, keys: &str) -> String {
        let mut events = vec![r#"{"ph": "M", "name": "process_name", "pid": "Spans", "tid": ""}"#.to_owned()];
        for Entry { role, name, time, thread, gpu, correlation, arguments } in &self.entries {
            let mut arguments = arguments.clone();
            let on_gpu = format!(r#""pid": {gpu}, "tid": 0"#);
            let on_host = format!(r#""pid": 70, "tid": {thread}"#);
            let (category, place) = match role {
                Role::Kernel => ("kernel", on_gpu),
                Role::Copy => ("gpu_memcpy", on_gpu),
                Role::Call => ("cuda_runtime", on_host),
                Role::Range => ("user_annotation", on_host),
                Role::Operator => ("cpu_op", on_host),
            };
            if !matches!(role, Role::Range | Role::Operator) {
                arguments["correlation"] = json!(correlation);
            }
            events.push(format!(
                r#"{{"ph": "X", "cat": "{category}", "name": {}, {place}, "ts": {}.000, "dur": {}.000, "args": {arguments}}}"#,
                json!(name),
                ORIGIN_US + time.start,
                time.end - time.start
            ));
        }
        format!(
            "{{\"schemaVersion\": 1, {keys} \"traceEvents\": [\n{}\n], \"traceName\": \"t\"}}\n",
            events.join(",\n")
        )
    }

    /// A folder with the PyTorch trace.
    pub fn pytorch(&self) -> Folder {
        Folder::with("trace.json", self.pytorch_text(""))
    }

    /// The timeline of the CSVs, which must have the split, gaps and launches of the PyTorch trace.
    #[track_caller]
    pub fn timeline(&self, options: &str) -> Value {
        let [ours, pytorch] = [self.csv(), self.pytorch()].map(|folder| folder.json(&format!("timeline . {options}")));
        let keys = format!("{} conclusion launches short_kernels slices", super::SPLIT);
        assert_eq!(super::rows(&ours["gpus"], &keys), super::rows(&pytorch["gpus"], &keys));
        ours
    }
}

/// Two steps of inference. The host is ahead in `prefill`, and too slow in `decode`.
pub fn inference() -> Scene {
    let mut scene = Scene::new();
    scene.range("prefill", 0..30).call("hipMemcpyAsync", 1..4).copies(10..20);
    scene.operator("aten::mm", 5..12).launch(6..10, "gemm", 20..220);
    scene.operator("aten::add", 13..20).launch(14..18, "void add<float, 4>(float*, int)", 222..230);
    scene.launch(22..26, "ncclDevKernel_Generic_1", 200..260);
    scene.call("hipDeviceSynchronize", 31..262);
    for start in [300, 600, 900] {
        scene.range("decode", start..start + 280);
        scene.operator("aten::mm", start + 5..start + 20).launch(start + 6..start + 12, "gemm", start + 15..start + 35);
        scene.operator("aten::add", start + 40..start + 270).call("hipMalloc", start + 45..start + 250);
        scene.launch(start + 255..start + 262, "void add<float, 4>(float*, int)", start + 265..start + 268);
    }
    scene
}

/// A rank whose `n`-th all-reduce begins `lateness[n]` after the earliest that it could, and ends with the others'.
pub fn rank(lateness: [u64; 3]) -> Scene {
    let mut scene = Scene::new();
    for (start, late) in [0, 1000, 2000].into_iter().zip(lateness) {
        scene.launch(start..start + 2, "gemm", start + 5..start + 100 + late);
        scene.launch(start + 3..start + 5, "ncclDevKernel_Generic_1", start + 100 + late..start + 1000);
    }
    scene
}
