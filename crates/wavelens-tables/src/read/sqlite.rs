//! SQLite files, opened so that reading can neither change them nor run without end; and rocprof v1's database.

use std::fmt::Write;
use std::io::Read;
use std::path::Path;

use rusqlite::limits::Limit;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode, MAIN_DB, OpenFlags};
use wavelens_core::Input;

use super::Sink;
use super::assemble::Feed;
use super::layout::Layout;
use super::shape::Shape;
use crate::delimited::{Header, ROW_LIMIT};
use crate::halt::Halt;
use crate::identify::{Format, Identity};

/// Reading a real database takes about 2 steps of SQLite's machine for each of its bytes.
const STEPS_PER_BYTE: u64 = 50;
/// A row of 100 bytes may refer to a name of thousands.
const TEXT_PER_BYTE: u64 = 500;

pub(super) struct Database {
    connection: Connection,
    /// The stored tables. Views are never read, since a file can make them do anything.
    pub tables: Vec<String>,
    text_left: u64,
}

/// With `immutable`, SQLite makes no lock or log files beside it, but would miss what a log there holds.
fn uri(path: &Path, has_log: bool) -> String {
    let escaped: String = path.as_os_str().as_encoded_bytes().iter().map(|byte| format!("%{byte:02x}")).collect();
    format!("file:{escaped}?immutable={}", u8::from(!has_log))
}

impl Database {
    pub fn open(input: &Input) -> Result<Self, Halt> {
        let (mut connection, size) = match input.bytes() {
            None => {
                let path = input.path();
                let mut magic = [0; 6];
                std::fs::File::open(path)?.read_exact(&mut magic)?;
                if &magic != b"SQLite" {
                    return Err(Halt::Failed("this is a packed SQLite database; unpack it first".into()));
                }
                let mut log = path.as_os_str().to_owned();
                log.push("-wal");
                let log_size = Path::new(&log).metadata().map_or(0, |log| log.len());
                let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
                let connection = Connection::open_with_flags(uri(path, log_size > 0), flags)?;
                (connection, path.metadata()?.len() + log_size)
            }
            Some(bytes) => {
                let mut connection = Connection::open_in_memory()?;
                connection.deserialize_read_exact(MAIN_DB, bytes, bytes.len(), true)?;
                (connection, bytes.len() as u64)
            }
        };
        const STEPS_BETWEEN_CALLS: u16 = 1000;
        let mut calls_left = size * STEPS_PER_BYTE / u64::from(STEPS_BETWEEN_CALLS);
        let is_spent = move || {
            calls_left = calls_left.saturating_sub(1);
            calls_left == 0
        };
        connection.progress_handler(STEPS_BETWEEN_CALLS.into(), Some(is_spent))?;
        connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, ROW_LIMIT as i32)?;
        let stored = "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0 ORDER BY name";
        let tables = connection.prepare(stored)?.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
        Ok(Self { connection, tables, text_left: size * TEXT_PER_BYTE })
    }

    pub fn has(&self, table: &str) -> bool {
        self.tables.iter().any(|stored| stored == table)
    }

    /// Reads the result of a query whose first column is the row's number and whose others have CSV names.
    pub fn read(&mut self, query: &str, sink: &mut Sink) -> Result<(), Halt> {
        let mut statement = self.connection.prepare(query)?;
        let header = Header::new(statement.column_names().skip(1).map(String::from).collect());
        let Some(shape) = Shape::of(&header).filter(|shape| !shape.may_hold().and(sink.wanted).is_empty()) else {
            return Ok(());
        };
        let layout = Layout::new(&header, shape, sink.wanted);
        let (mut feed, mut number) = (Feed::default(), String::new());
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next().map_err(explain)? {
            for column in 1..=header.names().len() {
                number.clear();
                let bytes = match row.get_ref(column)? {
                    ValueRef::Null => &[],
                    ValueRef::Text(bytes) | ValueRef::Blob(bytes) => bytes,
                    // Unsigned values from 2^63 up are stored as negative ones.
                    ValueRef::Integer(value) => {
                        write!(number, "{}", value.cast_unsigned()).map(|()| number.as_bytes())?
                    }
                    ValueRef::Real(value) => write!(number, "{value}").map(|()| number.as_bytes())?,
                };
                let spent = || Halt::past_limit("the text of its rows", format!("{TEXT_PER_BYTE} times its size"));
                self.text_left = self.text_left.checked_sub(bytes.len() as u64).ok_or_else(spent)?;
                feed.cells.push(bytes);
            }
            feed.row(&header, &layout, row.get(0).map_or(0, i64::cast_unsigned) & u64::MAX >> 1, sink)?;
        }
        feed.finish(sink)
    }
}

fn explain(error: rusqlite::Error) -> Halt {
    match error.sqlite_error_code() {
        Some(ErrorCode::OperationInterrupted) => {
            Halt::past_limit("the work of reading it", format!("{STEPS_PER_BYTE} SQLite steps for each byte"))
        }
        _ => error.into(),
    }
}

pub(crate) fn identify(input: &Input) -> Result<Identity, Halt> {
    let database = Database::open(input)?;
    let has_like = |start: &str| database.tables.iter().any(|table| table.starts_with(start));
    Ok(match () {
        () if has_like("rocpd_kernel_dispatch") && has_like("rocpd_info_agent") => Identity::Table(Format::Rocpd),
        () if ["KERN", "OPS"].iter().any(|table| database.has(table)) => Identity::Table(Format::V1Database),
        () if database.has("rocpd_op") => Identity::LookAlike(
            "a rocmProfileData (.rpd) database, which wavelens does not read; its schema is not that of rocprofv3's rocpd",
        ),
        () if database.has("compute_workload") => Identity::LookAlike(
            "a rocprofiler-compute analysis database, which wavelens does not read; give the workload's pmc_perf.csv",
        ),
        () => Identity::LookAlike("an SQLite database with no rocprof tables"),
    })
}

pub(super) fn read_v1(input: &Input, sink: &mut Sink) -> Result<(), Halt> {
    let mut database = Database::open(input)?;
    let common = r#"pid, tid, BeginNs, EndNs, "Index" AS Correlation_Id"#;
    // After a trace of HIP alone, KERN is empty and the kernels are in OPS.
    let has_kernels = database.has("KERN") && database.connection.prepare("SELECT 1 FROM KERN")?.exists([])?;
    let kernels = match has_kernels {
        true => ("KERN", "*".to_owned()),
        false => ("OPS", format!(r#"Name AS Kernel_Name, "dev-id" AS GPU_ID, "queue-id", {common}"#)),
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
