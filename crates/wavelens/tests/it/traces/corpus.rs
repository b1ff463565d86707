//! Real captures, from `../shared/corpus` beside the checkout.

use super::*;

#[test]
#[ignore = "needs ../shared"]
fn every_capture_with_markers_or_a_matching_listing_verifies() {
    let folder = Folder::with_corpus();
    let result = folder.run("verify traces --json").exits(1).json();
    let checks = result["checks"].as_array().unwrap();
    assert!(checks.len() > 60);
    for check in checks.iter().filter(|check| check["passed"] == false) {
        assert!(check["name"].as_str().unwrap().contains("gfx950_wave_gemm_32se"), "{}", check["name"]);
        assert!(check["reason"].as_str().unwrap().contains("no code object markers"));
    }
}

#[test]
#[ignore = "needs ../shared"]
fn decode_gives_the_published_files_byte_for_byte() {
    let folder = Folder::with_corpus();
    let command = "decode traces/gfx950_hipkittens_torch traces/gfx942_aster_nanobench --rules 0.1 -o out --json";
    let result = folder.run(command).exits(0).json();
    assert_eq!(result["dispatches"].as_array().unwrap().len(), 16);
    for dispatch in result["dispatches"].as_array().unwrap() {
        let [published, ours] =
            [&dispatch["code"][0], &dispatch["stats"]].map(|path| folder.read(path.as_str().unwrap()));
        assert!(published == ours, "{}", dispatch["name"]);
    }
}
