//! Telling SQLite files apart, and rocprof v1's database.

#[cfg_attr(not(feature = "sqlite"), path = "sqlite/absent.rs")]
mod database;

use wavelens_core::Input;

pub(super) use self::database::Database;
use super::Sink;
use crate::halt::Halt;
use crate::identify::{Format, Identity};

impl Database {
    pub fn has(&self, table: &str) -> bool {
        self.tables.iter().any(|stored| stored == table)
    }

    fn has_one_starting(&self, start: &str) -> bool {
        self.tables.iter().any(|table| table.starts_with(start))
    }
}

pub(crate) fn identify(input: &Input) -> Result<Identity, Halt> {
    let database = Database::open(input)?;
    if database.has_one_starting("rocpd_kernel_dispatch") && database.has_one_starting("rocpd_info_agent") {
        return Ok(Identity::Table(Format::Rocpd));
    }
    if database.has("KERN") || database.has("OPS") {
        return Ok(Identity::Table(Format::V1Database));
    }
    Ok(Identity::LookAlike(if database.has("rocpd_op") {
        "a rocmProfileData (.rpd) database, which wavelens does not read; its schema is not that of rocprofv3's rocpd"
    } else if database.has("compute_workload") {
        "a rocprofiler-compute analysis database, which wavelens does not read; give the workload's pmc_perf.csv"
    } else {
        "an SQLite database with no rocprof tables"
    }))
}

pub(super) fn read_v1(input: &Input, sink: &mut Sink) -> Result<(), Halt> {
    let mut database = Database::open(input)?;
    let common = r#"pid, tid, BeginNs, EndNs, "Index" AS Correlation_Id"#;
    // After a trace of HIP alone, KERN is empty and the kernels are in OPS.
    let kernels = if database.has("KERN") && database.first_text("SELECT 'a row' FROM KERN")?.is_some() {
        ("KERN", "*".to_owned())
    } else {
        ("OPS", format!(r#"Name AS Kernel_Name, "dev-id" AS GPU_ID, "queue-id", {common}"#))
    };
    let tables = [
        kernels,
        ("COPY", format!("Name AS Direction, {common}")),
        ("HIP", format!("'HIP_API' AS Domain, Name AS Function, {common}")),
        ("HSA", format!("'HSA_API' AS Domain, Name AS Function, {common}")),
        ("rocTX", format!("'MARKER_API' AS Domain, Name AS Function, {common}")),
    ];
    for (table, columns) in tables {
        if database.has(table) {
            database.read(&format!("SELECT rowid, {columns} FROM {table}"), sink)?;
        }
    }
    Ok(())
}
