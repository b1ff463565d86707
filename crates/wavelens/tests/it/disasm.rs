//! `wavelens disasm`, on the code object of `wavelens-isa`'s tests.

use serde_json::{Value, json};

use crate::harness::{Folder, OBJECT, Outcome};

/// Runs the command in a folder with these files.
fn disasm(files: &[(&str, &[u8])], arguments: &str) -> Outcome {
    let folder = Folder::new();
    for (name, bytes) in files {
        folder.write(name, bytes);
    }
    folder.run(&format!("disasm {arguments}"))
}

#[test]
fn a_kernel_is_listed_with_resources_source_lines_and_branch_targets() {
    let Outcome { status, out: text, .. } = disasm(&[("a.co", OBJECT)], "a.co --kernel reduce");
    assert_eq!(status, 0);
    assert!(text.starts_with("a.co: gfx942, 1 kernel\n\nkernel reduce\n  11 VGPRs, 16 SGPRs, LDS 512 bytes"), "{text}");
    assert!(text.contains("  ; ./helpers.h:2 -> ./helpers.h:8 -> /src/kernels.cl:13"));
    assert!(text.contains("  0x1ca0  s_cbranch_scc1 65508  ; to 0x1c34\n"));
    assert!(text.ends_with("s_endpgm\n"));
}

#[test]
fn json_covers_all_the_code() {
    let document = disasm(&[("a.co", OBJECT)], "a.co --json").json();
    let functions = document["functions"].as_array().unwrap();
    let mut next = 0x1a00;
    for row in functions.iter().flat_map(|function| function["instructions"].as_array().unwrap()) {
        assert_eq!(row["address"], next);
        next += row["size"].as_u64().unwrap();
    }
    assert_eq!(next, 0x3200);
    assert_eq!([&functions[1]["name"], &functions[2]["name"]], [&Value::Null, &json!("reduce")]);
    assert_eq!(functions[2]["instructions"][0]["text"], "s_load_dword s2, s[0:1], 0x10");
}

#[test]
fn a_folder_stands_for_its_one_code_object() {
    let Outcome { status, out: text, err: messages } = disasm(&[("a.hsaco", OBJECT), ("b.out", b"")], ". --list");
    assert_eq!(status, 0);
    assert!(text.contains("2 kernels, 3 other functions") && !text.contains("s_endpgm"), "{text}");
    assert!(messages.contains("b.out: the file is empty"));
    let Outcome { status, err: messages, .. } = disasm(&[("a.hsaco", OBJECT), ("b.out", OBJECT)], ".");
    assert_eq!((status, messages.contains("holds 2 code objects")), (2, true));
}

#[test]
fn what_cannot_be_read_is_named() {
    let files: &[(&str, &[u8])] = &[("a.co", OBJECT), ("cut.co", &OBJECT[..5000])];
    for (arguments, message) in [
        ("cut.co", "cut.co: the ELF file is cut short or damaged"),
        ("absent.co", "absent.co: "),
        ("a.co --kernel gemm", "a.co: no function's name contains \"gemm\""),
    ] {
        let Outcome { status, out: text, err: messages } = disasm(files, arguments);
        assert_eq!((status, &*text), (2, ""));
        assert!(messages.contains(message), "{messages}");
    }
}

#[test]
fn damaged_dwarf_costs_only_the_source_lines() {
    let mut damaged = OBJECT.to_vec();
    let debug_info_version = 0x22fc;
    damaged[debug_info_version] = 0xee;
    let Outcome { status, out: text, err: messages } = disasm(&[("a.co", &damaged)], "a.co");
    assert_eq!((status, text.contains("s_endpgm"), text.contains("kernels.cl")), (0, true, false));
    assert!(messages.starts_with("warning: a.co: the DWARF cannot be read"), "{messages}");
}

#[test]
fn names_cannot_steer_the_terminal() {
    let mut hostile = OBJECT.to_vec();
    for start in (0..OBJECT.len()).filter(|&start| OBJECT[start..].starts_with(b"halve")) {
        hostile[start] = 0x1b;
    }
    let Outcome { out: text, .. } = disasm(&[("a.co", &hostile)], "a.co");
    assert!(text.contains("function \\u{1b}alve") && !text.contains('\u{1b}'));
}
