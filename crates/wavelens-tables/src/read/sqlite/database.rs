//! An SQLite file, opened so that reading can neither change it nor run without end.

use std::io::Read;
use std::path::Path;

use rusqlite::limits::Limit;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode, MAIN_DB, OpenFlags};
use wavelens_core::{Input, disk};

use crate::delimited::{Header, Number, ROW_LIMIT};
use crate::halt::Halt;
use crate::read::Sink;
use crate::read::assemble::Feed;
use crate::read::layout::Layout;
use crate::read::shape::Shape;

/// Reading a real database takes about 2 steps of SQLite's machine for each of its bytes.
const STEPS_PER_BYTE: u64 = 50;
const STEPS_BETWEEN_CHECKS: u16 = 1000;
/// A row of 100 bytes may refer to a name of thousands.
const TEXT_PER_BYTE: u64 = 500;

pub(in crate::read) struct Database {
    connection: Connection,
    /// The stored tables. Views are never read, since a file can make them do anything.
    pub tables: Vec<String>,
    text_left: u64,
}

impl Database {
    pub fn open(input: &Input) -> Result<Self, Halt> {
        match input.bytes() {
            Some(bytes) => {
                let mut connection = Connection::open_in_memory()?;
                connection.deserialize_read_exact(MAIN_DB, bytes, bytes.len(), true)?;
                Self::with_limits(connection, bytes.len() as u64)
            }
            None => Self::open_file(&disk::place(input.path())?),
        }
    }

    fn open_file(path: &Path) -> Result<Self, Halt> {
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
        Self::with_limits(connection, path.metadata()?.len() + log_size)
    }

    /// The limits follow from the database's `size` in bytes.
    fn with_limits(mut connection: Connection, size: u64) -> Result<Self, Halt> {
        let mut checks_left = size * STEPS_PER_BYTE / u64::from(STEPS_BETWEEN_CHECKS);
        connection.progress_handler(
            STEPS_BETWEEN_CHECKS.into(),
            Some(move || {
                checks_left = checks_left.saturating_sub(1);
                checks_left == 0
            }),
        )?;
        connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, ROW_LIMIT as i32)?;
        let tables = stored_tables(&connection)?;
        Ok(Self { connection, tables, text_left: size * TEXT_PER_BYTE })
    }

    /// The first value of a query's result, if it has a row and that value is text.
    pub fn first_text(&self, query: &str) -> Result<Option<String>, Halt> {
        let mut statement = self.connection.prepare(query)?;
        let mut rows = statement.query([])?;
        let Some(row) = rows.next().map_err(explain)? else { return Ok(None) };
        Ok(row.get_ref(0)?.as_bytes().ok().map(|text| String::from_utf8_lossy(text).into_owned()))
    }

    /// Reads the result of a query whose first column is the row's number and whose others have CSV names.
    pub fn read(&mut self, query: &str, sink: &mut Sink) -> Result<(), Halt> {
        let mut statement = self.connection.prepare(query)?;
        let header = Header::new(statement.column_names().skip(1).map(String::from).collect());
        let Some(shape) = Shape::of(&header).filter(|shape| !shape.may_hold().and(sink.wanted).is_empty()) else {
            return Ok(());
        };
        let layout = Layout::new(&header, shape, sink.wanted);
        let mut feed = Feed::default();
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next().map_err(explain)? {
            for column in 1..=header.names().len() {
                match row.get_ref(column)? {
                    ValueRef::Null => feed.cells.push(b""),
                    // Unsigned values from 2^63 up are stored as negative ones.
                    ValueRef::Integer(value) => feed.cells.push_number(Number::Integer(value.cast_unsigned())),
                    ValueRef::Real(value) => feed.cells.push_number(Number::Real(value)),
                    ValueRef::Text(text) | ValueRef::Blob(text) => {
                        self.text_left = self.text_left.checked_sub(text.len() as u64).ok_or_else(too_much_text)?;
                        feed.cells.push(text);
                    }
                }
            }
            let number = row.get_ref(0)?.as_i64().unwrap_or(0) & i64::MAX;
            feed.row(&header, &layout, number.cast_unsigned(), sink)?;
        }
        feed.finish(sink)
    }
}

/// With `immutable`, SQLite makes no lock or log files beside it, but would miss what a log there holds.
fn uri(path: &Path, has_log: bool) -> String {
    let escaped: String = path.as_os_str().as_encoded_bytes().iter().map(|byte| format!("%{byte:02x}")).collect();
    format!("file:{escaped}?immutable={}", u8::from(!has_log))
}

/// The names of the tables. rusqlite panics on a column name that is not UTF-8, so their definitions are checked here.
fn stored_tables(connection: &Connection) -> Result<Vec<String>, Halt> {
    let query = "SELECT name, CAST(sql AS TEXT), type = 'table' AND rootpage > 0 FROM sqlite_master ORDER BY name";
    let mut statement = connection.prepare(query)?;
    let mut rows = statement.query([])?;
    let mut tables = Vec::new();
    while let Some(row) = rows.next().map_err(explain)? {
        let name = String::from_utf8_lossy(row.get_ref(0)?.as_bytes().unwrap_or_default());
        if row.get_ref(1)?.as_str_or_null().is_err() {
            return Err(Halt::Failed(format!("the database is damaged: the definition of {name:.80} is not UTF-8")));
        }
        if row.get_ref(2)? == ValueRef::Integer(1) {
            tables.push(name.into_owned());
        }
    }
    Ok(tables)
}

fn too_much_text() -> Halt {
    Halt::past_limit("the text of its rows", format!("{TEXT_PER_BYTE} times its size"))
}

fn explain(error: rusqlite::Error) -> Halt {
    match error.sqlite_error_code() {
        Some(ErrorCode::OperationInterrupted) => {
            Halt::past_limit("the work of reading it", format!("{STEPS_PER_BYTE} SQLite steps for each byte"))
        }
        _ => error.into(),
    }
}
