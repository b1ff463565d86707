//! Code objects in place of listings, with and without markers in the trace.

use wavelens_synth::LOAD;

use super::*;

const SCALAR: (&str, u32) = ("s_mov_b32 s0, 0", 0xbe80_0080);
const VECTOR: (&str, u32) = ("v_mov_b32_e32 v0, 0", 0x7e00_0280);
const END: (&str, u32) = ("s_endpgm", 0xbf81_0000);
const KERNEL: [(&str, u32); 6] = [SCALAR, VECTOR, VECTOR, SCALAR, VECTOR, END];
const OTHER_KERNEL: [(&str, u32); 6] = [SCALAR, SCALAR, SCALAR, VECTOR, VECTOR, END];

/// A gfx942 code object with one function, `kernel`.
fn elf(address: u64, code: &[(&str, u32)]) -> Vec<u8> {
    let pack = |fields: &[(u64, usize)]| -> Vec<u8> {
        fields.iter().flat_map(|(value, size)| value.to_le_bytes()[..*size].to_vec()).collect()
    };
    let text: Vec<u8> = code.iter().flat_map(|(_, word)| word.to_le_bytes()).collect();
    let symbols = [vec![0; 24], pack(&[(7, 4), (0x12, 2), (1, 2), (address, 8), (text.len() as u64, 8)])].concat();
    let names = b"\0.text\0kernel\0\0\0".to_vec();
    let (mut body, mut sections) = (Vec::new(), vec![0; 64]);
    // Name, type, flags, address, link and entry size.
    for (bytes, [name, kind, flags, at, link, entry]) in
        [(text, [1, 1, 6, address, 0, 0]), (symbols, [0, 2, 0, 0, 3, 24]), (names, [0, 3, 0, 0, 0, 0])]
    {
        let (offset, size) = (64 + body.len() as u64, bytes.len() as u64);
        sections.extend(pack(&[
            (name, 4),
            (kind, 4),
            (flags, 8),
            (at, 8),
            (offset, 8),
            (size, 8),
            (link, 4),
            (0, 4),
            (4, 8),
            (entry, 8),
        ]));
        body.extend(bytes);
    }
    let start = pack(&[(3, 2), (224, 2), (1, 4), (0, 8), (0, 8), (64 + body.len() as u64, 8), (0x4c, 4)]);
    let sizes = pack(&[(64, 2), (56, 2), (0, 2), (64, 2), (4, 2), (3, 2)]);
    [&b"\x7fELF\x02\x01\x01\x40\x03\0\0\0\0\0\0\0"[..], &start, &sizes, &body, &sections].concat()
}

fn object_name(id: u64) -> String {
    format!("run/host/7_gfx942_code_object_id_{id}.out")
}

/// A run with its code object and no listing, the stats CSV that it should give, and the kernel's address.
fn raw_run(code_object_markers: bool) -> (Folder, Vec<u8>, u64) {
    let (folder, mut program, stats) =
        (Folder::new(), Program::new(Generation::Gfx9, "kernel"), format!("run/{STATS}"));
    KERNEL.iter().for_each(|(text, _)| _ = program.push(text));
    folder.simulate("run", &program, &Launch { code_object_markers, ..launch() });
    let (expected, address) = (folder.read(&stats), folder.listing(&stats).rows()[0].pc.address);
    fs::remove_file(folder.path(stats)).unwrap();
    folder.write(&object_name(LOAD.code_object), elf(address, &KERNEL));
    (folder, expected, address)
}

#[test]
fn a_code_object_is_enough_and_others_need_not_be_readable() {
    let (folder, expected, _) = raw_run(true);
    folder.write(&object_name(90), "");
    folder.run("decode run -o out").exits(0);
    assert!(folder.read(&format!("out/{STATS}")) == expected);
    folder.run("decode run -o out --isa listing").exits(1).says("no file or listing");
}

/// An offload bundle with one code object for gfx942.
fn bundle(object: &[u8]) -> Vec<u8> {
    let target = b"hipv4-amdgcn-amd-amdhsa--gfx942";
    let numbers = [1, 56 + target.len(), object.len(), target.len()].map(|number| (number as u64).to_le_bytes());
    [b"__CLANG_OFFLOAD_BUNDLE__", numbers.as_flattened(), target, object].concat()
}

#[test]
fn of_bundled_code_objects_the_one_that_fits_the_waves_is_used() {
    for has_markers in [true, false] {
        let (folder, expected, address) = raw_run(has_markers);
        fs::remove_file(folder.path(object_name(LOAD.code_object))).unwrap();
        folder.write("other.hsaco", bundle(&elf(address, &OTHER_KERNEL)));
        folder.write("right.hsaco", bundle(&elf(address, &KERNEL)));
        folder.run("decode run other.hsaco -o out").exits(1);
        folder.run("decode run other.hsaco right.hsaco -o out").exits(0).says("right.hsaco");
        let counts = |stats: &str| folder.listing(stats).rows().iter().map(|row| row.counts).collect::<Vec<_>>();
        folder.write("expected.csv", expected);
        assert_eq!(counts(&format!("out/{STATS}")), counts("expected.csv"));
    }
}

#[test]
fn an_unreadable_code_object_is_named_and_the_listing_stands_in() {
    let (folder, expected, _) = raw_run(true);
    folder.write(&object_name(LOAD.code_object), "not code");
    folder.run("decode run -o out").exits(1).says(&object_name(LOAD.code_object)).says("not an ELF file");
    folder.write(&format!("run/{STATS}"), expected);
    folder.run("verify run").exits(0).says("not an ELF file");
    folder.run("verify run --isa objects").exits(1);
}

#[test]
fn the_load_address_is_inferred_from_the_code_that_fits() {
    let (folder, expected, address) = raw_run(false);
    folder.write(&object_name(90), elf(address, &OTHER_KERNEL));
    folder.write(&object_name(91), elf(address + 256, &KERNEL));
    folder.run("decode run -o out").exits(0).says(&format!("was loaded at {:#x}", LOAD.base));
    assert!(folder.read(&format!("out/{STATS}")) == expected);

    folder.write(&format!("run/{STATS}"), expected);
    let to_gpu_address = |row: &mut Row| row.pc = wavelens::trace::Pc::new(0, LOAD.base + row.pc.address);
    folder.edit_rows(&format!("run/{STATS}"), |rows| rows.iter_mut().for_each(to_gpu_address));
    folder.run("verify run").exits(0).says("inferred");
    assert_eq!(folder.run("verify run --isa listing").exits(0).err, "");
}

#[test]
fn equal_choices_are_named_and_left_to_the_user() {
    let (folder, expected, address) = raw_run(false);
    folder.write(&object_name(90), elf(address + 4096, &KERNEL));
    let choices = [format!("{}={:#x}", LOAD.code_object, LOAD.base), format!("90={:#x}", LOAD.base - 4096)];
    folder.run("decode run -o out").exits(1).says(&choices[0]).says(&choices[1]).says("--load-address");
    for choice in [&choices[0], &LOAD.base.to_string()] {
        folder.run(&format!("decode run -o out --load-address {choice}")).exits(0);
        assert!(folder.read(&format!("out/{STATS}")) == expected);
    }
}

#[test]
fn without_markers_or_code_objects_nothing_matches_and_it_says_why() {
    let (folder, expected, _) = raw_run(false);
    fs::remove_file(folder.path(object_name(LOAD.code_object))).unwrap();
    folder.write(&format!("run/{STATS}"), expected);
    folder.run("verify run").exits(1).says("no code object markers").says("nothing matched");
    folder.run(&format!("verify run --load-address {:#x}", LOAD.base)).exits(0);
}
