//! `wavelens rank`.

use serde_json::json;
use wavelens::trace::Generation;
use wavelens_synth::tiled_matmul;

use super::support::{Calls, launch, waiting};
use crate::harness::{Folder, each, trace_path};

/// A traced variant for each name, whose load has that latency.
fn with_traces(variants: &[(&str, u32)]) -> Folder {
    let folder = Folder::new();
    for (edits, (name, latency)) in variants.iter().enumerate() {
        folder.write_dispatch(name, 1, &waiting("k", *latency, edits), &launch());
    }
    folder
}

#[test]
fn traces_are_ranked_by_their_spans() {
    let folder = with_traces(&[("slow", 900), ("best", 400), ("close", 420)]);
    let ranking = folder.json("rank slow best close");
    let variants = &ranking["variants"];
    assert_eq!(ranking["figure"], "span");
    assert_eq!(each(variants, "/path"), json!(["best", "close", "slow"]));
    assert_eq!(each(variants, "/within_noise"), json!([true, true, false]));
    assert_eq!(variants[2]["verdict"], folder.diff_json("best slow")["pairs"][0]["verdict"]);
    assert_eq!([&variants[0]["vgprs"], &variants[0]["waves_per_simd"]], [64, 1]);
    assert_eq!(variants[0]["classes"][0]["class"], "wait vmcnt");
    folder.run("rank slow best close").exits(0).begins("Best: best, with 1 within noise").says("vector memory 9");
    folder.run("rank slow best --markdown").exits(0).says("| Rank | Span |");
}

#[test]
fn timed_calls_rank_where_most_variants_have_them() {
    let folder = with_traces(&[("a", 400), ("b", 900), ("untimed", 100)]);
    folder.write_calls("a", &[Calls::new("k", 20, 9000)]).write_calls("b", &[Calls::new("k", 20, 7000)]);
    let ranking = folder.run("rank a b untimed --json").exits(1).json();
    assert_eq!(each(&ranking["variants"], "/path"), json!(["b", "a"]));
    assert_eq!(each(&ranking["unranked"], "/path"), json!(["untimed"]));
}

#[test]
fn every_variant_is_ranked_by_the_same_kernel() {
    let folder = Folder::new();
    let fill = Calls::new("__amd_rocclr_copyBuffer", 10, 900_000);
    for (run, name, ns, norm_ns) in [("a", "mm<1>", 9000, 5000), ("b", "mm<2>", 2000, 6000), ("c", "mm<3>", 8000, 4000)]
    {
        folder.write_calls(run, &[fill, Calls::new("norm", 10, norm_ns), Calls::new(name, 10, ns)]);
    }
    assert_eq!(each(&folder.json("rank b a c")["variants"], "/kernel"), json!(["mm<2>", "mm<3>", "mm<1>"]));
    assert_eq!(each(&folder.json("rank b a c --kernel norm")["variants"], "/path"), json!(["c", "a", "b"]));
    assert!(folder.refusal("rank a b --kernel absent").contains("\"absent\""));
}

#[test]
fn what_cannot_be_read_or_compared_is_listed_and_the_rest_is_ranked() {
    let folder = with_traces(&[("a", 900), ("b", 400), ("cut", 100)]);
    folder.cut(&trace_path("cut", 1)).write("junk/notes.txt", "nothing");
    folder.write_dispatch("rdna", 1, &tiled_matmul(Generation::Gfx12, 1), &launch());
    let arguments = "rank rdna absent a cut junk b";
    let ranking = folder.run(&format!("{arguments} --json")).exits(1).json();
    assert_eq!(each(&ranking["variants"], "/path"), json!(["b", "a"]));
    assert_eq!(each(&ranking["unranked"], "/path"), json!(["absent", "junk", "rdna", "cut"]));
    folder.run(arguments).exits(1).says("Not ranked: rdna: it ran on another GPU").says("Not ranked: cut: its trace");
    assert!(folder.refusal("rank absent junk").contains("no variant can be ranked"));
}
