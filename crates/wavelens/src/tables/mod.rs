//! The tables of every rocprof generation: CSV, JSON, SQLite and text; and PyTorch's traces.
//!
//! [`Tables`] finds the runs under some paths. A [`Run`] gives totals for each kernel, or streams its [`Record`]s,
//! which are the same whichever tool wrote them. [`CsvTable`] reads any one CSV file cell by cell.
//!
//! ```
//! use wavelens::tables::Tables;
//!
//! # let folder = tempfile::tempdir()?;
//! # let trace = "Kind,Kernel_Name,Start_Timestamp,End_Timestamp\nKERNEL_DISPATCH,\"add(int*, int)\",100,350\n";
//! # std::fs::write(folder.path().join("1_kernel_trace.csv"), trace)?;
//! for run in Tables::open(&[folder.path()])?.runs() {
//!     let slowest = &run.kernel_times()?.kernels[0];
//!     assert_eq!((&*slowest.name, slowest.total_ns), ("add(int*, int)", Some(250)));
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod csv_table;
pub(crate) mod selected;

pub use csv_table::{Column, CsvTable, split_line};
pub use wavelens_core::activity::RunOffset;
pub use wavelens_core::statistics::Outliers;
pub use wavelens_core::{Error, Selection, Severity};
pub use wavelens_gpu::CounterUnit;
pub use wavelens_isa::{canonical_name, short_name};
pub use wavelens_tables::totals::{
    CounterTotal, DispatchCounters, GpuModel, GpuTimes, GpuUse, GroupTimes, Grouping, KernelCounters, KernelGroups,
    Overview, Ranked, RankedInstruction, RunCounters, RunDispatchCounters, RunTimes, SampleRanking, TimeSource, Timing,
};
pub use wavelens_tables::{
    Agent, AgentId, AgentKind, Allocation, Call, Collective, Counter, Counters, Dispatch, Kind, ListedResources,
    MemoryCopy, Process, Record, Run, Sample, Span, Subject, Tables, Total, TracedRun, read_bytes,
};
