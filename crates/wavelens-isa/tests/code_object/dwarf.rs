//! `kernels.co` with debug sections that are generated here.

use std::io::Write;

use gimli::constants::*;
use object::read::elf::FileHeader;
use object::{LittleEndian as Le, elf};
use wavelens_isa::{CodeObject, Error, SourceStyle};

use crate::FILE;

/// The fixture, with new contents for some of its sections.
struct Fixture(Vec<u8>);

impl Fixture {
    fn new() -> Self {
        Self(FILE.to_vec())
    }

    fn with(self, name: &str, contents: &[u8]) -> Self {
        self.with_flags(name, 0, contents)
    }

    /// Appends the contents to the file, and points the section's header at them.
    fn with_flags(mut self, name: &str, flags: u32, contents: &[u8]) -> Self {
        let file_header = elf::FileHeader64::<Le>::parse(FILE).unwrap();
        let (index, _) = file_header.sections(Le, FILE).unwrap().section_by_name(Le, name.as_bytes()).unwrap();
        let at = file_header.e_shoff(Le) as usize + index.0 * size_of::<elf::SectionHeader64<Le>>();
        let end = self.0.len() as u64;
        let (header, _) = object::from_bytes_mut::<elf::SectionHeader64<Le>>(&mut self.0[at..]).unwrap();
        header.sh_flags.set(Le, flags.into());
        header.sh_offset.set(Le, end);
        header.sh_size.set(Le, contents.len() as u64);
        self.0.extend(contents);
        self
    }

    /// Replaces a section with a compressed one, whose header states `size`.
    fn with_compressed(self, name: &str, method: u32, size: usize, contents: &[u8]) -> Self {
        let mut section = [u64::from(method), size as u64, 1].map(u64::to_le_bytes).concat();
        if method == elf::ELFCOMPRESS_ZSTD {
            section.extend(ruzstd::encoding::compress_to_vec(contents, ruzstd::encoding::CompressionLevel::Fastest));
        } else {
            let mut encoder = flate2::write::ZlibEncoder::new(&mut section, flate2::Compression::fast());
            encoder.write_all(contents).unwrap();
            encoder.finish().unwrap();
        }
        self.with_flags(name, elf::SHF_COMPRESSED, &section)
    }

    fn open(self) -> CodeObject {
        CodeObject::parse(self.0).unwrap()
    }
}

fn uleb128(mut value: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
    bytes
}

fn with_length(contents: &[u8]) -> Vec<u8> {
    [&(contents.len() as u32).to_le_bytes(), contents].concat()
}

fn abbreviation(code: u64, tag: DwTag, attributes: &[(DwAt, DwForm)]) -> Vec<u8> {
    let mut bytes = [uleb128(code), uleb128(tag.0.into()), vec![u8::from(tag == DW_TAG_compile_unit)]].concat();
    for (name, form) in attributes {
        bytes.extend(uleb128(name.0.into()));
        bytes.extend(uleb128(form.0.into()));
    }
    bytes.extend([0, 0]);
    bytes
}

/// A DWARF 5 unit with 8-byte addresses.
fn unit(abbreviations_offset: usize, entries: &[u8]) -> Vec<u8> {
    with_length(&[&[5, 0, DW_UT_compile.0, 8], &(abbreviations_offset as u32).to_le_bytes(), entries].concat())
}

/// Abbreviation 1, for an entry that [`ROOT`] is an instance of.
fn root_abbreviation() -> Vec<u8> {
    abbreviation(1, DW_TAG_compile_unit, &[(DW_AT_stmt_list, DW_FORM_sec_offset)])
}

/// The first entry of a unit whose line table is at offset 0.
const ROOT: &[u8] = &[1, 0, 0, 0, 0];

#[track_caller]
fn assert_only_source_lines_are_refused(object: &CodeObject, cause: &str) {
    match object.source_lines() {
        Err(Error::Dwarf(message)) => assert!(message.contains(cause), "{message}"),
        other => panic!("not refused: {:?}", other.err()),
    }
    assert_eq!(object.instruction_at(0x1ca4).unwrap().text, "s_mov_b32 s0, 0xf800000");
    assert_eq!(object.kernels().unwrap().len(), 2);
}

/// A few repeats are read, which shows that the fixture is sound, and thousands are refused.
#[track_caller]
fn assert_is_bounded(fixture: fn(usize) -> Fixture) {
    assert_eq!(fixture(3).open().source_lines().err(), None);
    assert_only_source_lines_are_refused(&fixture(2_000).open(), "past the limit of 16 times its size");
}

#[test]
fn units_at_many_offsets_into_one_table_of_abbreviations() {
    assert_is_bounded(|count| {
        let mut table = Vec::new();
        let mut units = Vec::new();
        for code in 1..=count as u64 {
            units.extend(unit(table.len(), &uleb128(code)));
            table.extend(abbreviation(code, DW_TAG_compile_unit, &[]));
        }
        Fixture::new().with(".debug_abbrev", &table).with(".debug_info", &units)
    });
}

#[test]
fn inlined_calls_that_share_one_list_of_empty_ranges() {
    assert_is_bounded(|count| {
        let call = abbreviation(2, DW_TAG_inlined_subroutine, &[(DW_AT_ranges, DW_FORM_sec_offset)]);
        let ranges = [[DW_RLE_offset_pair.0, 4, 4].repeat(count), vec![DW_RLE_end_of_list.0]].concat();
        Fixture::new()
            .with(".debug_abbrev", &[root_abbreviation(), call].concat())
            .with(".debug_info", &unit(0, &[ROOT, &[2, 0, 0, 0, 0].repeat(count)].concat()))
            .with(".debug_rnglists", &ranges)
    });
}

#[test]
fn entries_with_many_attributes_that_take_no_bytes() {
    assert_is_bounded(|count| {
        let variable = abbreviation(2, DW_TAG_variable, &[(DW_AT_external, DW_FORM_flag_present)].repeat(count));
        Fixture::new()
            .with(".debug_abbrev", &[root_abbreviation(), variable].concat())
            .with(".debug_info", &unit(0, &[ROOT, &[2].repeat(count)].concat()))
    });
}

#[test]
fn units_with_many_attributes_that_take_no_bytes() {
    assert_is_bounded(|count| {
        let root = abbreviation(1, DW_TAG_compile_unit, &[(DW_AT_external, DW_FORM_flag_present)].repeat(count));
        Fixture::new().with(".debug_abbrev", &root).with(".debug_info", &unit(0, &[1]).repeat(count))
    });
}

#[test]
fn units_that_share_one_long_name() {
    assert_is_bounded(|count| {
        Fixture::new()
            .with(".debug_abbrev", &abbreviation(1, DW_TAG_compile_unit, &[(DW_AT_name, DW_FORM_strp)]))
            .with(".debug_info", &unit(0, &[1, 0, 0, 0, 0]).repeat(count))
            .with(".debug_str", &[b"name".repeat(count), vec![0]].concat())
    });
}

#[test]
fn many_units_may_share_one_table_of_abbreviations() {
    let table: Vec<u8> = (1..=2_000).flat_map(|code| abbreviation(code, DW_TAG_compile_unit, &[])).collect();
    let object = Fixture::new().with(".debug_abbrev", &table).with(".debug_info", &unit(0, &[1]).repeat(2_000)).open();
    assert_eq!(object.source_lines().err(), None);
}

/// A DWARF 5 line table without rows, whose files are in `/src/./` and have these names and texts.
fn line_table(files: &[(&str, &str)]) -> Vec<u8> {
    let string = DW_FORM_string.0 as u8;
    // The settings of the line program, which has no standard opcodes; then one directory, of one field.
    let mut header = vec![1, 1, 1, 0, 1, 1, 1, DW_LNCT_path.0 as u8, string, 1];
    header.extend(b"/src/./\0");
    header.extend([2, DW_LNCT_path.0 as u8, string]);
    header.extend(uleb128(DW_LNCT_LLVM_source.0.into()));
    header.extend([string, files.len() as u8]);
    for (name, text) in files {
        header.extend(format!("{name}\0{text}\0").bytes());
    }
    with_length(&[vec![5, 0, 8, 0], with_length(&header)].concat())
}

#[test]
fn embedded_source_is_found_by_its_path_in_either_style() {
    let files = [("add.hip", "int add;\n"), ("/include/add.h", "#pragma once\n"), ("absent.h", "")];
    let object = Fixture::new()
        .with(".debug_abbrev", &root_abbreviation())
        .with(".debug_info", &unit(0, ROOT))
        .with(".debug_line", &line_table(&files))
        .open();
    let lines = object.source_lines().unwrap();
    assert_eq!(lines.embedded_source("/src/./add.hip"), Some("int add;\n"));
    assert_eq!(lines.embedded_source("/src/add.hip"), Some("int add;\n"));
    assert_eq!(lines.embedded_source("/include/add.h"), Some("#pragma once\n"));
    assert_eq!(lines.embedded_source("/src/absent.h"), None);
    assert_eq!(lines.embedded_source("add.hip"), None);
}

const METHODS: [u32; 2] = [elf::ELFCOMPRESS_ZLIB, elf::ELFCOMPRESS_ZSTD];

fn source_cells(object: &CodeObject) -> Vec<String> {
    object.source_lines().unwrap().ranges().map(|range| range.source(SourceStyle::Rocprofv3)).collect()
}

#[test]
fn compressed_sections_give_the_same_lines() {
    let plain = Fixture::new().open();
    assert!(!source_cells(&plain).is_empty());
    for method in METHODS {
        let mut fixture = Fixture::new();
        for name in [".debug_info", ".debug_line", ".debug_line_str"] {
            let contents = plain.section(name).unwrap();
            fixture = fixture.with_compressed(name, method, contents.len(), contents);
        }
        assert_eq!(source_cells(&fixture.open()), source_cells(&plain));
    }
}

#[test]
fn compressed_sections_must_be_of_a_bounded_and_true_size() {
    let zeros = vec![0; 4 << 20];
    for method in METHODS {
        let huge = Fixture::new().with_compressed(".debug_str", method, zeros.len(), &zeros);
        assert_only_source_lines_are_refused(&huge.open(), "32 times the file's size");
        let understated = Fixture::new().with_compressed(".debug_str", method, 100, &zeros);
        assert_only_source_lines_are_refused(&understated.open(), "damaged");
        let overstated = Fixture::new().with_compressed(".debug_str", method, 100, &zeros[..99]);
        assert_only_source_lines_are_refused(&overstated.open(), "damaged");
    }
    let unknown = Fixture::new().with_compressed(".debug_str", 7, 100, &zeros[..100]);
    assert_only_source_lines_are_refused(&unknown.open(), "unknown method 7");
}
