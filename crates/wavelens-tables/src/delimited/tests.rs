use proptest::prelude::*;

use super::*;

/// Each row as `line:cell|cell`, or `line!` if it is damaged.
fn read(text: impl AsRef<[u8]>) -> Vec<String> {
    let reader = Reader::open(text.as_ref(), &["Name"], |header| header.has(&["Name"])).unwrap().unwrap();
    let columns = reader.header().names().len();
    let mut rows = Vec::new();
    let result = reader.for_each_row(|row| {
        rows.push(match row {
            Ok(row) => format!("{}:{}", row.line(), (0..columns).map(|c| row.text(c)).collect::<Vec<_>>().join("|")),
            Err(damage) => format!("{}!", damage.line),
        });
        io::Result::Ok(())
    });
    result.unwrap();
    rows
}

fn body(rows: &str) -> Vec<String> {
    read(format!("Kind,Id,Name,Start,End\n{rows}"))
}

#[test]
fn saved_forms_give_the_same_cells() {
    assert_eq!(read("Id,Name\n1,\"f(a, b)\""), ["2:1|f(a, b)"]);
    assert_eq!(read("\u{feff}id ; NAME\r\n1;f(a, b)\r\n;\r\n"), ["2:1|f(a, b)"]);
    assert_eq!(read("A title, long\r\rId\tName\t\r\r1\tf(a, b)\t\r"), ["5:1|f(a, b)"]);
    assert_eq!(read("sep=;\nId;Name\n1; \"f(a, b)\" \n\u{feff}\"Id\";Name\n"), ["3:1|f(a, b)"]);
    let utf16: Vec<u8> = "\u{feff}Id|Name\n1|é".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read(utf16), ["2:1|é"]);
}

#[test]
fn unescaped_text_is_recovered() {
    for name in [r#"say "hi" now"#, r#"say "hi""#, r#"a "b", c"#, r#"{"a":"b","c":"d"}"#, r#"5""#, "two\nlines"] {
        assert_eq!(body(&format!("\"MARK\",1,\"{name}\",2,3\n")), [format!("2:MARK|1|{name}|2|3")]);
    }
    assert_eq!(body(r#"MARK,1,"say ""hi""",2,3"#), [r#"2:MARK|1|say "hi"|2|3"#]);
    assert_eq!(read("Name,Id\n\"two\nlines\",1"), ["2:two\nlines|1"]);
    assert_eq!(body("MARK,1,f<a, b>(c, d),2,3"), ["2:MARK|1|f<a, b>(c, d)|2|3"]);
    assert_eq!(read("Id,Name\n1,/a,b.cpp:3\n1,234,\n"), ["2:1|/a,b.cpp:3", "3!"]);
}

#[test]
fn glued_rows_are_parted_only_where_the_joint_shows() {
    let parted = ["2:MARK|1|f|2|3", "2:MARK|4|g|5|6", "3:MARK|7|h|8|9"];
    assert_eq!(body("MARK,1,f,2,3MARK,4,g,5,6\nMARK,7,h,8,9"), parted);
    assert_eq!(body("\"MARK\",1,\"f\",2,3\"MARK\",4,\"g\",5,6\nMARK,7,h,8,9"), parted);
    assert_eq!(body("MARK,1,f,2,3Kind,Id,Name,Start,End\n"), parted[..1]);
    assert_eq!(body("7,1,\"f\",2,37,4,\"g\",5,6\n"), ["2!"]);
    assert_eq!(body("\"MARK\",1,\"cut sho\"MARK\",4,\"g\",5,6\n"), ["2!"]);
}

#[test]
fn a_bad_row_does_not_take_its_neighbour_along() {
    assert_eq!(body(r#""MARK","1","f","2","3","4""#), ["2!"]);
    assert_eq!(body("MARK,1,\"cut sho\nMARK,4,\"g\",5,6\n"), ["2!", "3:MARK|4|g|5|6"]);
    assert_eq!(body("MARK,1,f,2\nMARK,1,234,f,2,3\nMARK,1,f,2,3"), ["2!", "3!", "4:MARK|1|f|2|3"]);
}

#[test]
fn a_stray_quote_costs_only_its_own_row() {
    let sound = ["3:MARK|4|g|5|6", "4:MARK|7|h|8|9"];
    for first in ["\"MARK,1,f,2,3", "MARK,1,\"f,2,3", "MARK,1,f,2,\"3"] {
        for others in ["MARK,4,g,5,6\nMARK,7,h,8,9", "MARK,4,g,5,6\nMARK,7,\"h\",8,9"] {
            assert_eq!(body(&format!("{first}\n{others}")), ["2!", sound[0], sound[1]]);
        }
    }
}

#[test]
fn rows_without_sig_and_obj_are_told_from_rows_cut_short() {
    let rows = read("Name,sig,obj,BeginNs,EndNs,CompleteNs\nf,5,6,0\nf,5,6,0,,\nf,0x0,0x7f,5\nf,0x0,0x7f,5,6,0");
    assert_eq!(rows, ["2:f|||5|6|0", "3:f|||5|6|0", "4!", "5:f|0x0|0x7f|5|6|0"]);
    assert_eq!(read("Name,sig,obj,EndNs,CompleteNs,Note\nf,6.0,0.0,,,slow"), ["2:f|||6.0|0.0|slow"]);
}

#[test]
fn rows_over_several_lines_survive_the_ends_of_blocks() {
    let rows = body(&"MARK,1,\"a\r\n\r\nb\",2,3\r\n".repeat(40_000));
    assert_eq!(rows.len(), 40_000);
    assert!(rows.iter().zip((2..).step_by(3)).all(|(row, line)| *row == format!("{line}:MARK|1|a\r\n\r\nb|2|3")));
}

#[test]
fn an_endless_row_is_refused() {
    let reader = Reader::open(b"Name\n".chain(io::repeat(b'x')), &[], |_| true).unwrap().unwrap();
    assert!(reader.for_each_row(|_| io::Result::Ok(())).unwrap_err().to_string().contains("limit of 4 MiB"));
    assert!(Reader::open(io::repeat(b'x'), &[], |_| true).unwrap().is_none());
}

/// The first cell of `row`, in a table of two columns.
fn first<T>(row: &str, get: impl Fn(Row) -> Result<Option<T>, Damage>) -> Result<Option<T>, Damage> {
    let text = format!("A{}B\n{row}", if row.contains(';') { ';' } else { ',' });
    let (header, _) = Reader::open(text.as_bytes(), &[], |_| true).unwrap().unwrap().into_blocks();
    get(Rows::new(&header, row.as_bytes(), 1).next_row().unwrap().unwrap())
}

fn integer(row: &str) -> Result<Option<u64>, Damage> {
    first(row, |row| row.integer(0))
}

fn real(row: &str) -> Result<Option<f64>, Damage> {
    first(row, |row| row.real(0))
}

#[test]
fn integers_are_read_as_spreadsheets_write_them() {
    assert_eq!(integer("12075943823748053.0,"), Ok(Some(12_075_943_823_748_053)));
    assert_eq!(integer("18446744073709551615,"), Ok(Some(u64::MAX)));
    for row in ["1234,", "1.234E+3,", "\"1,234\",", "1.234;", "1\u{a0}234;", "0x4d2,", " 1234 ,", "1.234,00;"] {
        assert_eq!(integer(row), Ok(Some(1234)), "{row}");
    }
    assert_eq!([integer("1.000;"), integer("1.000,"), integer("None,")], [Ok(Some(1000)), Ok(Some(1)), Ok(None)]);
    for row in ["1.5,", "1.234,", "-1,", "1e30,", "12 34,", "about 3,"] {
        assert!(integer(row).is_err(), "{row}");
    }
}

#[test]
fn a_real_number_is_read_from_its_own_cell() {
    for row in ["1234.5,", "1234,5;", "1.234,5;", "\"1,234.5\",", "1,2345E+03;", "1234.500;", "1234.500000,"] {
        assert_eq!(real(row), Ok(Some(1234.5)), "{row}");
    }
    assert_eq!([real("1.250,\"4,4\""), real("0,250;")], [Ok(Some(1.25)), Ok(Some(0.25))]);
    for row in ["1.250;", "1.250;0,5", "1,250;0,5", "\"1,250\",0.5"] {
        assert!(real(row).unwrap_err().message.contains("thousands"), "{row}");
    }
    assert!(real("NaN,").is_err());
}

#[test]
#[cfg(feature = "sqlite")]
fn a_databases_numbers_keep_their_type() {
    let header = Header::new(Vec::new());
    let mut builder = RowBuilder::default();
    for number in [Number::Integer(u64::MAX), Number::Real(64.0), Number::Real(1.25), Number::Real(f64::INFINITY)] {
        builder.push_number(number);
    }
    let row = builder.row(&header, 1);
    assert_eq!([row.integer(0), row.integer(1)], [Ok(Some(u64::MAX)), Ok(Some(64))]);
    assert_eq!(row.real(2), Ok(Some(1.25)));
    assert_eq!(row.text(2), "1.25");
    assert!(row.integer(2).is_err() && row.integer(3).is_err() && row.real(3).is_err());
}

fn escaped(cell: &str) -> String {
    format!("\"{}\"", cell.replace('"', "\"\""))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn digits_match_the_standard_parser(text in "[0-9]{0,19}|[0-9/:]{8,19}") {
        prop_assert_eq!(number::digits(text.as_bytes()), text.parse().ok());
    }

    #[test]
    fn six_decimals_match_the_standard_parser(text in "[0-9]{1,9}\\.[0-9]{6}|[0-9]{1,19}\\.000000") {
        prop_assert_eq!(number::with_six_decimals(text.as_bytes()), text.parse().ok());
    }

    #[test]
    fn other_numbers_are_left_to_the_standard_parser(text in "[1-9][0-9]{9,18}\\.[0-9]{5}1|-1\\.000001|1[.,][0-9]{5}|1\\.25e-10") {
        prop_assert_eq!(number::with_six_decimals(text.as_bytes()), None);
    }

    #[test]
    fn the_quick_path_splits_as_csv_does(
        lines in prop::collection::vec("(x{40},)?(\"y{40}\",)?([a #-]{0,12},|\"[a,]{0,2}\",){0,3}a{0,9}[a\",]{1,3}a{0,9}", 1..30),
    ) {
        let text = lines.join("\r\n");
        let mut quick = quick::QuickSplitter::default();
        let mut twin = split::Splitter::new(b',');
        let mut start = 0;
        let mut before = Vec::new();
        for line in &lines {
            start += quick.split(&text.as_bytes()[start..], b',');
            prop_assert_eq!(quick.line, line.as_bytes());
            let cells: Vec<&[u8]> = quick.cells.iter().map(|cell| &quick.line[cell.start..cell.end]).collect();
            let expected = twin.split(line.as_bytes());
            if cells.is_empty() {
                prop_assert!(!expected.is_sound || expected.cells.as_slice().contains(&b'"'));
            } else {
                prop_assert!(expected.is_sound);
                prop_assert_eq!(&expected.cells, &cells);
                prop_assert_eq!(&cells[..quick.unchanged], &before[..quick.unchanged]);
            }
            before = cells;
        }
    }

    #[test]
    fn escaped_rows_that_start_alike_come_back_whole(
        rows in prop::collection::vec(prop::array::uniform5("x(y{40})?[a,\"]{0,3}"), 1..12),
    ) {
        let lines: Vec<String> = rows.iter().map(|row| row.each_ref().map(|cell| escaped(cell)).join(",")).collect();
        let expected: Vec<String> = rows.iter().zip(2..).map(|(row, n)| format!("{n}:{}", row.join("|"))).collect();
        prop_assert_eq!(body(&lines.join("\n")), expected);
    }

    #[test]
    fn no_text_panics(text in "[a1,,,\"\" (\n\r]{0,60}") {
        for header in ["Name", "Name,A", "A,Name", "A,B,Name,C"] {
            read(format!("{header}\n{text}"));
        }
    }
}

#[test]
fn digits_are_read_as_the_standard_library_reads_them() {
    const LONGEST: &[u8] = b"9876543210123456789";
    for length in 1..=LONGEST.len() {
        for (place, byte) in (0..length).flat_map(|place| (0..=u8::MAX).map(move |byte| (place, byte))) {
            let mut cell = LONGEST[..length].to_vec();
            cell[place] = byte;
            let expected = str::from_utf8(&cell).ok().filter(|_| byte != b'+').and_then(|text| text.parse().ok());
            assert_eq!(number::digits(&cell), expected);
        }
    }
}
