//! Making a line's cells fit the header, where there is only one way to.

use super::cells::{Cell, Quoting, split};
use super::header::Header;

/// Leaves exactly a cell for each column, or returns false.
#[inline]
pub(super) fn fit(header: &Header, line: &[u8], cells: &mut Vec<Cell>) -> bool {
    (cells.len() == header.names().len() && !is_open(cells)) || refit(header, line, cells)
}

#[inline]
fn is_open(cells: &[Cell]) -> bool {
    cells.last().is_some_and(|cell| cell.quoting == Quoting::Open)
}

#[cold]
fn refit(header: &Header, line: &[u8], cells: &mut Vec<Cell>) -> bool {
    let columns = header.names().len();
    let is_padding = |cell: &Cell| cell.start == cell.end && cell.quoting == Quoting::Bare;
    if cells.len() > columns && cells[columns..].iter().all(is_padding) {
        // A number in a last column of text may have been pushed there by a separator too many.
        if header.free_text.contains(&(columns - 1)) && is_number(&cells[columns - 1], line) {
            return false;
        }
        cells.truncate(columns);
        return true;
    }
    let mut readings = header.free_text.iter().filter_map(|&column| around(header, line, cells, column));
    match (readings.next(), readings.next()) {
        (Some(only), None) => {
            *cells = only;
            true
        }
        _ => false,
    }
}

fn is_number(cell: &Cell, line: &[u8]) -> bool {
    let bytes = cell.bytes(line).trim_ascii();
    bytes.first().is_some_and(u8::is_ascii_digit) && bytes.iter().all(|b| b.is_ascii_digit() || b".eE+-".contains(b))
}

/// The row read with the fixed columns taken from both ends, and all that is between them in `column`.
fn around(header: &Header, line: &[u8], cells: &[Cell], column: usize) -> Option<Vec<Cell>> {
    let first = *cells.get(column)?;
    let following = header.names().len() - 1 - column;
    let end = start_of_last(following, line, header.separator)?;
    let inside = line.get(first.start..end)?.trim_ascii_end();
    let (inside, quoting) = match first.quoting {
        Quoting::Bare if is_one_bare_text(inside, header.separator, following == 0) => (inside, Quoting::Bare),
        Quoting::Bare => return None,
        // Where every quote is in its place, the cell too many could be any of them.
        _ if !cells.iter().any(Cell::is_broken) => return None,
        _ => (inside.strip_suffix(b"\"")?, Quoting::Unescaped),
    };
    let mut row = cells[..column].to_vec();
    row.push(Cell { start: first.start, end: first.start + inside.len(), next: end + 1, quoting });
    split(line, header.separator, &mut row);
    let is_sound = |(at, cell): (usize, &Cell)| at == column || matches!(cell.quoting, Quoting::Bare | Quoting::Plain);
    let sound = row.len() == header.names().len() && row.iter().enumerate().all(is_sound);
    (sound && !hides_a_row(line, cells, &row, column)).then_some(row)
}

/// Where the separator before the last `count` cells is.
fn start_of_last(count: usize, line: &[u8], separator: u8) -> Option<usize> {
    let mut end = line.len();
    for _ in 0..count {
        if let Some(quoted) = line[..end].trim_ascii_end().strip_suffix(b"\"") {
            end = memchr::memrchr(b'"', quoted)?;
        }
        end = memchr::memrchr(separator, &line[..end])?;
    }
    Some(end)
}

/// Whether text without quotes is one cell: a C++ name with its separators in brackets, or a path that ends the row.
fn is_one_bare_text(text: &[u8], separator: u8, is_last: bool) -> bool {
    let mut depth = 0_i64;
    let bracketed = text.iter().all(|&byte| {
        depth += i64::from(b"(<[{".contains(&byte)) - i64::from(b")>]}".contains(&byte));
        byte != separator || depth > 0
    });
    let is_path = is_last && text.split(|&byte| byte == separator).next().is_some_and(|first| first.contains(&b'/'));
    !text.contains(&b'"') && ((bracketed && depth == 0) || is_path)
}

/// Whether the text put in `column` holds the end of one row or the start of another, as when rows are glued.
fn hides_a_row(line: &[u8], cells: &[Cell], row: &[Cell], column: usize) -> bool {
    let Some(surplus) = cells.len().checked_sub(row.len()).filter(|&surplus| surplus > 0) else { return false };
    let alike = |these: &[Cell], those: &[Cell]| {
        these.iter().any(|cell| is_number(cell, line))
            && these.iter().zip(those).all(|(this, that)| is_number(this, line) == is_number(that, line))
    };
    let (head, tail) = (&row[column.min(1)..column], &row[column + 1..row.len().max(column + 2) - 1]);
    let swallowed = &cells[column..=column + surplus];
    let label = row[0].bytes(line);
    (column > 0 && label.len() > 3 && !is_number(&row[0], line) && cells[surplus].bytes(line).ends_with(label))
        || (surplus >= head.len() && alike(head, &cells[surplus + 1..]))
        || (surplus >= tail.len() && alike(tail, &swallowed[1..]))
}

/// Whether a line has as many cells as two or more rows that were glued together.
pub(super) fn has_cells_of_several(header: &Header, cells: usize) -> bool {
    let joints = header.names().len() - 1;
    joints > 0 && cells > 2 * joints && (cells - 1).is_multiple_of(joints)
}

/// Where a second row starts on this line, when a file without a last newline had another appended to it.
pub(super) fn second_row(header: &Header, line: &[u8], cells: &[Cell]) -> Option<usize> {
    if !has_cells_of_several(header, cells.len()) {
        return None;
    }
    let joint = cells[header.names().len() - 1];
    let bytes = joint.bytes(line);
    let length = match joint.quoting {
        Quoting::Doubled | Quoting::Unescaped => memchr::memchr(b'"', bytes)? + 1,
        Quoting::Bare => {
            // Between two numbers there is no telling where one ends.
            let length = bytes.iter().position(|byte| !byte.is_ascii_digit() && *byte != b'.')?;
            (length > 0 && !is_number(&joint, line)).then_some(length)?
        }
        Quoting::Plain | Quoting::Open => return None,
    };
    Some(joint.start + length)
}
