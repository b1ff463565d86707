//! Folders that rocprofv3 wrote, from `../shared/corpus` beside the checkout.

use super::*;
use crate::harness::corpus;

/// A file without what differs between versions of the format, and with kernels by name.
fn comparable(name: &str, bytes: &[u8]) -> Value {
    let mut value: Value = serde_json::from_slice(bytes).unwrap();
    let fields = value.as_object_mut().unwrap();
    let varying = "version counter_names events occupancy_fields other_simd_filenames shaderdata_filenames";
    for key in varying.split(' ') {
        fields.remove(key);
    }
    if let Some(kernels) = fields.remove("dispatches").filter(|_| name == "occupancy.json") {
        for row in fields.values_mut().flat_map(list) {
            list(row).truncate(6);
            row[5] = kernels[row[5].to_string()].clone();
        }
    }
    value
}

/// Decodes a run, and compares those files of its published folders that are `wanted`. Returns how many they were.
fn compare(run: &str, options: &str, wanted: fn(&str) -> bool) -> usize {
    let folder = Folder::new();
    let mut count = 0;
    std::os::unix::fs::symlink(corpus("traces").join(run), folder.path("run")).unwrap();
    let mut decoded = folder.json(&format!("decode run -o out --format viewer --rules 0.1{options}"));
    for dispatch in list(&mut decoded["dispatches"]) {
        let ours = folder.path(dispatch["viewer"].as_str().unwrap());
        let beside_traces = Path::new(dispatch["traces"][0].as_str().unwrap()).ancestors();
        let mut places = beside_traces.map(|place| place.join(ours.file_name().unwrap()));
        let published = places.find(|place| folder.path(place).is_dir()).unwrap();
        let ours = files(&ours);
        for (name, bytes) in files(&folder.path(&published)).iter().filter(|(name, _)| wanted(name)) {
            assert!(comparable(name, bytes) == comparable(name, &ours[name]), "{}/{name}", published.display());
            count += 1;
        }
        let totals = &folder.summary(published.to_str().unwrap())["totals"];
        for (count, raw) in dispatch["totals"].as_object().unwrap() {
            assert_eq!(totals[count], *raw);
        }
    }
    count
}

#[test]
#[ignore = "needs ../shared"]
fn our_folders_equal_the_published_ones() {
    let count = compare("gfx942_aster_nanobench", "", |_| true);
    assert_eq!(count, 12 * 12);
    // Without code objects, other kernels have no names.
    let count = compare("gfx950_hipkittens_torch", " --dispatch 2,6", |name| name != "occupancy.json");
    assert_eq!(count, 484 + 4 + 2 * 6);
    let count = compare("gfx950_wave_gemm_32se", " --load-address 0x7f081dc6a000", |_| true);
    assert_eq!(count, 16 + 32 + 7);
    let count = compare("gfx950_aiter_al_BN128_nS2_orig", "", |name| name.contains("_wv") || name.contains("wstates"));
    assert_eq!(count, 12 + 4);
}
