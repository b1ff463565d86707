//! `kernels.co` is `tests/isa/kernels/kernels.cl`, built in its folder with
//!
//!     clang-22 -target amdgcn-amd-amdhsa -mcpu=gfx942 -nogpulib -cl-std=CL2.0 -O2 -gline-tables-only \
//!         -fdebug-compilation-dir=/src kernels.cl
//!
//! The expected values are those of llvm-readelf, llvm-objdump and llvm-symbolizer, but like rocprofv3, wavelens leaves
//! a relative directory as it is.

#![allow(clippy::unwrap_used, reason = "helpers of tests")]

mod dwarf;

use wavelens_isa::{CodeObject, Error, SourceStyle};

const FILE: &[u8] = include_bytes!("kernels.co");
const TEXT: std::ops::Range<usize> = 0xa00..0x2200;
const DEBUG_INFO: usize = 0x22f8;

fn patched(offset: usize, bytes: &[u8]) -> Result<CodeObject, Error> {
    let mut file = FILE.to_vec();
    file[offset..offset + bytes.len()].copy_from_slice(bytes);
    CodeObject::parse(file)
}

fn symbol_at(object: &CodeObject, address: u64) -> Option<&str> {
    object.function_at(address).map(|function| &*function.symbol)
}

fn error(bytes: &[u8]) -> Error {
    CodeObject::parse(bytes.to_vec()).unwrap_err()
}

#[test]
fn functions_and_instructions() {
    let object = CodeObject::parse(FILE.to_vec()).unwrap();
    assert_eq!((object.processor().name(), object.image_size()), ("gfx942", 0x5000));
    assert_eq!(object.functions().len(), 5);
    let symbols = [0x19fc, 0x1a00, 0x1b4c, 0x1e78].map(|address| symbol_at(&object, address));
    assert_eq!(symbols, [None, Some("halve"), None, Some("reduce")]);
    let line = object.instruction_at(0x1ca4).unwrap();
    assert_eq!((line.size, &*line.text), (8, "s_mov_b32 s0, 0xf800000"));
    assert_eq!(
        [0x1ca6, 0x200, 0x3200, u64::MAX].map(|address| object.instruction_at(address)),
        [None, None, None, None]
    );
    assert_eq!(object.instructions(0x1c00..0x1e7c).last().unwrap().text, "s_endpgm");
    assert_eq!(object.section(".text"), Some(&FILE[TEXT]));
}

#[test]
fn kernels() {
    let object = CodeObject::parse(FILE.to_vec()).unwrap();
    let [reduce, mixed] = object.kernels().unwrap() else { panic!("not two kernels") };
    assert_eq!((reduce.entry, reduce.lds_bytes, reduce.required_workgroup_size), (0x1c00, 512, Some([64, 2, 1])));
    assert_eq!((mixed.vgprs, mixed.sgprs, mixed.scratch_bytes, mixed.wave_size), (20, Some(39), 176, 64));
}

#[test]
fn source_lines_have_their_inlined_callers() {
    let object = CodeObject::parse(FILE.to_vec()).unwrap();
    let lines = object.source_lines().unwrap();
    assert_eq!(
        lines.source(0x1c6c, SourceStyle::Rocprofv3),
        "./helpers.h:2 -> ./helpers.h:8 -> /src/kernels.cl:13 -> /src/kernels.cl:11"
    );
    assert_eq!(
        lines.source(0x1c6c, SourceStyle::Python),
        "helpers.h:2 -> helpers.h:8 -> /src/kernels.cl:13 -> /src/kernels.cl:11"
    );
}

#[test]
fn other_files_are_named_for_what_they_are() {
    assert_eq!(error(b""), Error::Empty);
    assert_eq!(error(b"CodeObj,Vaddr"), Error::NotElf);
    assert_eq!(error(b"__CLANG_OFFLOAD_BUNDLE__"), Error::Bundle);
    assert_eq!(patched(18, &[62]).unwrap_err(), Error::Foreign(62));
    assert_eq!(patched(48, &[0xee]).unwrap_err(), Error::UnknownProcessor(0xee));
    for length in (4..FILE.len()).step_by(37) {
        assert!(matches!(error(&FILE[..length]), Error::Damaged(_)), "{length}");
    }
}

#[test]
fn damaged_dwarf_spares_the_rest() {
    let object = patched(DEBUG_INFO + 4, &[0xee]).unwrap();
    assert!(matches!(object.source_lines(), Err(Error::Dwarf(_))));
    assert_eq!(object.kernels().unwrap().len(), 2);
}

#[test]
fn no_damage_panics() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut opened = 0;
    for _ in 0..5_000 {
        let offset = if rng.u8(..3) == 0 { rng.usize(..TEXT.start) } else { rng.usize(TEXT.end..FILE.len() - 8) };
        let extreme = [0, u64::MAX, u64::MAX - 7, 1 << 63, rng.u64(..)][rng.usize(..5)].to_le_bytes();
        let result = if rng.bool() { patched(offset & !7, &extreme) } else { patched(offset, &[rng.u8(..)]) };
        let Ok(object) = result else { continue };
        opened += 1;
        let _ = object.kernels();
        for function in object.functions() {
            object.function_at(function.range().end);
            object.instructions(function.range()).nth(1);
            let _ = object.source_lines().map(|lines| lines.source(function.address, SourceStyle::Python));
        }
    }
    assert!(opened > 2_500);
}
