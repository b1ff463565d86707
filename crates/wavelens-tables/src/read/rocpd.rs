//! rocprofv3's database. Each process has its own set of tables, whose names end in its UUID.
//!
//! `rocpd_info_process` holds the process's environment, which may hold secrets. Only its `pid` is ever selected.

use wavelens_core::{DiagnosticKind, Input};

use super::Sink;
use super::sqlite::Database;
use crate::halt::Halt;
use crate::model::Kinds;

/// The major version of the schema that the queries are for. The next one moves columns.
const SCHEMA: &str = "3";

/// The tables that the queries name in braces.
const TABLES: [&str; 14] = [
    "info_agent",
    "info_process",
    "info_thread",
    "info_kernel_symbol",
    "info_pmc",
    "string",
    "event",
    "track",
    "kernel_dispatch",
    "pmc_event",
    "memory_copy",
    "memory_allocate",
    "region",
    "sample",
];

const AGENTS: &str = "
    SELECT rowid, absolute_index AS Node_Id, logical_index AS Logical_Node_Id, type AS Agent_Type, name AS Name,
        product_name AS Product_Name,
        iif(json_valid(extdata), extdata ->> 'cu_count', NULL) AS Cu_Count,
        iif(json_valid(extdata), extdata ->> 'simd_count', NULL) AS Simd_Count,
        iif(json_valid(extdata), extdata ->> 'cpu_cores_count', NULL) AS Cpu_Cores_Count,
        iif(json_valid(extdata), extdata ->> 'device_id', NULL) AS Device_Id,
        iif(json_valid(extdata), extdata ->> 'num_xcc', NULL) AS Num_Xcc,
        iif(json_valid(extdata), extdata ->> 'max_engine_clk_fcompute', NULL) AS Max_Engine_Clk_Fcompute,
        iif(json_valid(extdata), extdata ->> 'max_waves_per_cu', NULL) AS Max_Waves_Per_Cu,
        iif(json_valid(extdata), extdata ->> 'num_shader_banks', NULL) AS Num_Shader_Banks,
        iif(json_valid(extdata), extdata ->> '$.mem_banks[0].width', NULL) AS Mem_Bank_Width,
        iif(json_valid(extdata), extdata ->> '$.mem_banks[0].mem_clk_max', NULL) AS Mem_Clk_Max
    FROM {info_agent}";

/// Of a record `r`. What the CSVs call the correlation id is the stack id here.
const COMMON: &str = "p.pid AS Process_Id, t.tid AS Thread_Id, e.stack_id AS Correlation_Id";
const TIMES: &str = "r.start AS Start_Timestamp, r.end AS End_Timestamp";
const COMMON_JOINS: &str = "
    LEFT JOIN {info_process} p ON p.rowid = r.pid
    LEFT JOIN {info_thread} t ON t.rowid = r.tid
    LEFT JOIN {event} e ON e.rowid = r.event_id";

const DISPATCH: &str = "
    r.dispatch_id AS Dispatch_Id, 
    coalesce(nullif(renamed.string, ''), nullif(k.display_name, ''), k.kernel_name) AS Kernel_Name,
    'Agent ' || a.logical_index AS Agent_Id, r.queue_id AS Queue_Id, r.stream_id AS Stream_Id,
    r.grid_size_x * r.grid_size_y * r.grid_size_z AS Grid_Size,
    r.workgroup_size_x * r.workgroup_size_y * r.workgroup_size_z AS Workgroup_Size,
    r.group_segment_size AS Group_Segment_Size, r.private_segment_size AS Private_Segment_Size,
    k.arch_vgpr_count AS VGPR_Count, k.accum_vgpr_count AS Accum_VGPR_Count, k.sgpr_count AS SGPR_Count";
const DISPATCH_JOINS: &str = "
    LEFT JOIN {string} renamed ON renamed.rowid = {region_name_id}
    LEFT JOIN {info_kernel_symbol} k ON k.rowid = r.kernel_id
    LEFT JOIN {info_agent} a ON a.rowid = r.agent_id";

/// A counter has a row for each hardware instance, and these follow each other.
const COUNTER_SUMS: &str = "
    WITH v AS (
        SELECT event_id, pmc_id, sum(value) AS total, min(rowid) AS first_row, max(rowid) AS last_row,
            max(rowid) - min(rowid) < count(*) AS is_together
        FROM {pmc_event} GROUP BY event_id, pmc_id)";
/// Kernel replay puts all passes under one event. A counter of several passes then comes again after others that come
/// only once, and its first rows are taken. Where all counters of an event take turns, they are samples, which add up.
const COUNTER: &str = "
    c.name AS Counter_Name,
    CASE WHEN v.is_together THEN v.total
        WHEN v.event_id NOT IN (SELECT event_id FROM v WHERE is_together) THEN v.total
        ELSE (SELECT sum(own.value) FROM {pmc_event} own
            WHERE own.event_id = v.event_id AND own.pmc_id = v.pmc_id AND own.rowid BETWEEN v.first_row AND coalesce(
                (SELECT min(other.rowid) FROM {pmc_event} other WHERE other.rowid BETWEEN v.first_row AND v.last_row
                    AND other.event_id = v.event_id AND other.pmc_id <> v.pmc_id),
                v.last_row))
    END AS Counter_Value";
const COUNTERS: &str = "
    v CROSS JOIN {kernel_dispatch} r ON r.event_id = v.event_id
    LEFT JOIN {info_pmc} c ON c.rowid = v.pmc_id";

const COPY: &str = "
    n.string AS Direction, 'Agent ' || s.logical_index AS Source_Agent_Id,
    'Agent ' || d.logical_index AS Destination_Agent_Id, r.size AS Bytes, r.stream_id AS Stream_Id";
const COPIES: &str = "
    {memory_copy} r
    LEFT JOIN {string} n ON n.rowid = r.name_id
    LEFT JOIN {info_agent} s ON s.rowid = r.src_agent_id
    LEFT JOIN {info_agent} d ON d.rowid = r.dst_agent_id";

const ALLOCATION: &str = "
    CASE r.level WHEN 'VIRTUAL' THEN 'VMEM_' WHEN 'SCRATCH' THEN 'SCRATCH_' ELSE '' END || r.type AS Operation,
    'Agent ' || a.logical_index AS Agent_Id, r.address AS Address, r.size AS Allocation_Size";
const ALLOCATIONS: &str = "{memory_allocate} r LEFT JOIN {info_agent} a ON a.rowid = r.agent_id";

/// A marker's message is in its event, and its name is that of the ROCTx function.
const CALL: &str = "
    c.string AS Domain,
    coalesce(iif(c.string LIKE 'MARKER%' AND json_valid(e.extdata), e.extdata ->> 'message', NULL), n.string) AS Function";
const CALL_JOINS: &str = "LEFT JOIN {string} c ON c.rowid = e.category_id LEFT JOIN {string} n ON n.rowid = r.name_id";

/// A call that takes no time, such as a mark, is stored as a sample on a track.
const INSTANTS: &str = "
    (SELECT s.rowid AS rowid, s.timestamp AS start, s.timestamp AS end, s.event_id, k.pid, k.tid, k.name_id
     FROM {sample} s LEFT JOIN {track} k ON k.rowid = s.track_id) r";

fn query(columns: &str, from: &str, rest: &str) -> String {
    format!("SELECT r.rowid, {columns}, {COMMON}, {TIMES} FROM {from} {COMMON_JOINS} {rest}")
}

fn queries() -> [String; 7] {
    [
        AGENTS.to_owned(),
        query(DISPATCH, "{kernel_dispatch} r", DISPATCH_JOINS),
        format!("{COUNTER_SUMS} {}", query(&format!("{DISPATCH}, {COUNTER}"), COUNTERS, DISPATCH_JOINS)),
        query(COPY, COPIES, ""),
        query(ALLOCATION, ALLOCATIONS, ""),
        query(CALL, "{region} r", CALL_JOINS),
        query(CALL, INSTANTS, &format!("{CALL_JOINS} WHERE c.string LIKE '%API%' OR c.string LIKE 'KFD%'")),
    ]
}

fn quoted(table: &str) -> String {
    format!("\"{}\"", table.replace('"', "\"\""))
}

pub(super) fn read(input: &Input, sink: &mut Sink) -> Result<(), Halt> {
    let mut database = Database::open(input)?;
    check_version(&database)?;
    let suffixes = database.tables.iter().filter_map(|table| table.strip_prefix("rocpd_kernel_dispatch"));
    let suffixes = suffixes.filter(|suffix| database.has(&format!("rocpd_info_agent{suffix}")));
    let suffixes: Vec<String> = suffixes.map(String::from).collect();
    for (section, suffix) in (0..).zip(suffixes) {
        sink.sections.current = section;
        read_process(&mut database, &suffix, sink)?;
    }
    Ok(())
}

fn read_process(database: &mut Database, suffix: &str, sink: &mut Sink) -> Result<(), Halt> {
    let dispatches = format!("rocpd_kernel_dispatch{suffix}").replace('\'', "''");
    let column = database
        .first_text(&format!("SELECT name FROM pragma_table_info('{dispatches}') WHERE name = 'region_name_id'"))?;
    let region_name_id = if column.is_some() { "r.region_name_id" } else { "NULL" };
    for query in queries() {
        let mut query = query.replace("{region_name_id}", region_name_id);
        for table in TABLES {
            let placeholder = format!("{{{table}}}");
            let stored = format!("rocpd_{table}{suffix}");
            if query.contains(&placeholder) && !database.has(&stored) {
                return Err(Halt::Failed(format!("the table {stored} is missing")));
            }
            query = query.replace(&placeholder, &quoted(&stored));
        }
        database.read(&query, sink)?;
    }

    let samples = format!("rocpd_gpu_pc_sample{suffix}");
    if sink.wanted.contains(Kinds::SAMPLE)
        && database.has(&samples)
        && database.first_text(&format!("SELECT 'a row' FROM {}", quoted(&samples)))?.is_some()
    {
        let message = "the PC samples in rocpd_gpu_pc_sample are not read; have rocprofv3 write them as CSV or JSON";
        sink.findings.add(DiagnosticKind::UnreadRecords, None, || message.into());
    }
    Ok(())
}

fn check_version(database: &Database) -> Result<(), Halt> {
    let tables = database.tables.iter().filter(|table| table.starts_with("rocpd_metadata"));
    let tables: Vec<String> = tables.map(|table| quoted(table)).collect();
    for table in tables {
        let query = format!("SELECT CAST(value AS TEXT) FROM {table} WHERE tag = 'schema_version'");
        if let Some(version) = database.first_text(&query)?
            && version.split('.').next() != Some(SCHEMA)
        {
            let message = format!("its rocpd schema has version {version:.20}, and only version {SCHEMA} is read");
            return Err(Halt::Failed(message));
        }
    }
    Ok(())
}
