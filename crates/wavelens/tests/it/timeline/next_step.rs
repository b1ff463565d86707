//! The command that traces the top kernel.

use std::process::Command;

use serde_json::{Value, json};

use super::fields;
use super::scene::{Scene, inference};

fn next_step(name: &str) -> Value {
    Scene::new().kernel(name, 0..10).kernel(name, 10..20).kernel("gemm<int>", 20..21).timeline("")["next_step"].take()
}

#[test]
fn the_top_kernel_is_no_collective_copy_or_fill_and_its_call_is_warm_and_typical() {
    let mut scene = Scene::new();
    scene.kernel("nccl", 0..900).kernel("__amd_rocclr_fillBufferAligned", 0..900).copy(0..900).kernel("other", 0..1);
    scene.kernel("top", 0..10).kernel("top", 10..60).kernel("top", 60..70).kernel("top", 70..80).kernel("top", 80..90);
    let step = &scene.timeline("")["next_step"];
    assert_eq!(fields(step, "kernel calls total_ns call counts_from_start"), json!(["top", 5, 90_000, 3, true]));
    let command =
        r"rocprofv3 --att --kernel-include-regex '\btop\b' --kernel-iteration-range 3 -d att_output -- PROGRAM";
    assert_eq!(step["command"], command);
    scene.csv().run("timeline .").says(command);
    assert_eq!(fields(&scene.timeline("--kernel other")["next_step"], "kernel call"), json!(["other", 1]));
}

#[test]
fn calls_are_counted_from_before_the_phase() {
    assert_eq!(inference().timeline("--from 800us")["next_step"]["call"], 4);
}

#[test]
fn the_name_is_escaped_as_rocprofv3_spells_it() {
    let cases = [
        ("void f<a[2]>(float*, {lambda()#1}) [clone .kd]", r"^void f<a\[2\]>\(float\*, \{lambda\(\)#1\}\)$"),
        ("run(f()::'lambda'()) (.kd)", r"^run\(f\(\)::"),
        ("gemm", "^gemm$"),
        ("_Z3addPfi", r"^_Z3addPfi(\.kd)?$"),
        ("a\u{1b}b", r"^a[\s\S]{1,4}b$"),
    ];
    for (name, regex) in cases {
        assert_eq!(next_step(name)["regex"], regex);
    }
    assert!(next_step("_Z3addPfi")["command"].to_string().contains("--mangled-kernels"));
}

#[test]
fn a_shell_passes_the_expression_on_as_one_word() {
    let step = next_step("it's $HOME `date` \"k\" \\ !;");
    let script = format!("rocprofv3() {{ printf %s \"$3\"; }}; {}", step["command"].as_str().unwrap());
    let output = Command::new("sh").args(["-c", &script]).output().unwrap();
    assert_eq!(String::from_utf8(output.stdout).unwrap(), "^it's \\$HOME `date` \"k\" \\\\ !;$");
}

#[test]
fn there_is_none_for_a_gpu_of_another_make() {
    let mut scene = Scene::new();
    scene.call("cudaLaunchKernel", 0..1).runs("gemm", 2..10);
    assert_eq!(scene.pytorch().json("timeline .")["next_step"], Value::Null);
}
